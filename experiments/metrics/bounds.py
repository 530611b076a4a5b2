"""Proven lower bounds on every estimator's mean error. Each stays empty where its proof does not apply."""

import numpy as np

from topicrates.experiments.metrics.trial import NotApplicableError, Trial
from topicrates.simulate.least_favourable import TopicPrior
from topicrates.simulate.lower_bounds import topics_bound, weights_bound
from topicrates.simulate.model import Model

# The settings that each proof covers. Any other, such as burstiness, must have its default.
SIZES = {"n_topics", "n_words", "n_docs", "doc_length", "lengths", "length_ratio", "length_sd"}
SIGNAL = {"topics", "target_beta", "n_anchors", "anchor_mass"}
OTHER_FAMILIES = {
    "topic_alpha",
    "topic_shape",
    "topic_sd",
    "topic_similarity",
    "stop_word_mass",
    "anchor_leak",
    "anchored_topics",
    "anchor_rarity",
    "frequencies",
    "zipf_exponent",
    "frequency_ratio",
    "frequent_rate",
}


def l1_bayes_floor(trial: Trial) -> float:
    """No estimator's mean l1 is below this, on least-favourable topics with one topic a document."""
    model = _model_within(trial, SIZES | SIGNAL | {"weights", "pure_share", "rare_topic"})
    if (model.topics, model.weights) != ("least-favourable", "single"):
        raise NotApplicableError("l1_bayes_floor")
    tokens = trial.truth.lengths @ trial.truth.weights.astype(np.int64)
    return topics_bound(TopicPrior.of(model), tokens).value


def w_bayes_floor(trial: Trial) -> float:
    """No estimator's mean w_mean is below this, on any topics with Dirichlet weights."""
    model = _model_within(trial, SIZES | SIGNAL | OTHER_FAMILIES | {"alpha"})
    if model.lengths == "by-topic":  # a length then tells something of the weights
        raise NotApplicableError("w_bayes_floor")
    return weights_bound(trial.truth.topics, np.full(model.n_topics, model.alpha), trial.truth.lengths)


def _model_within(trial: Trial, covered: set[str]) -> Model:
    if trial.model is None or not set(trial.model.model_dump(exclude_defaults=True)) <= covered:
        raise NotApplicableError("a lower bound needs the law of the truth")
    return trial.model
