"""Laws of the documents' topic weights and lengths."""

import numpy as np
from scipy.special import softmax

from topicrates.simulate.model import MAX_LENGTH, Model
from topicrates.simulate.truth import Floats, Ints

LOGIT_SD = 2.0  # about as many nearly pure documents as under the default Dirichlet law


def draw_weights(model: Model, rng: np.random.Generator) -> Floats:
    """n x K weights. The documents of `pure_share` come first and take the topics in turn."""
    n_topics = model.n_topics
    weights = _draw_mixtures(model, rng)
    n_pure = round(model.pure_share * model.n_docs)
    weights[:n_pure] = np.eye(n_topics)[np.arange(n_pure) % n_topics]
    if model.max_weight == 1:
        return weights
    floor = (1 - model.max_weight) / (n_topics - 1)
    return floor + (model.max_weight - floor) * weights


def _draw_mixtures(model: Model, rng: np.random.Generator) -> Floats:
    n_docs, n_topics = model.n_docs, model.n_topics
    if model.weights == "dirichlet":
        return rng.dirichlet(np.full(n_topics, model.alpha), n_docs)
    if model.weights == "single":
        return np.eye(n_topics)[rng.integers(n_topics, size=n_docs)]
    if model.weights == "ke-wang":
        uniform = rng.random((n_docs, n_topics))
        return uniform / uniform.sum(axis=1, keepdims=True)
    # Correlation decays with the distance between topics: one common to all would cancel in the softmax.
    topic = np.arange(n_topics)
    covariance = LOGIT_SD**2 * model.correlation ** np.abs(topic[:, None] - topic)
    logits = rng.multivariate_normal(np.zeros(n_topics), covariance, n_docs, method="cholesky")
    return softmax(logits, axis=1)


def draw_lengths(model: Model, weights: Floats, rng: np.random.Generator) -> Ints:
    """n lengths of mean `doc_length`, up to rounding and a floor of two words."""
    n_docs = len(weights)
    short = 2 / (1 + model.length_ratio)
    long = short * model.length_ratio
    relative = np.ones(n_docs)
    if model.lengths == "bounded":
        relative = rng.uniform(short, long, n_docs)
    elif model.lengths == "lognormal":
        relative = rng.lognormal(-(model.length_sd**2) / 2, model.length_sd, n_docs)
    elif model.lengths == "by-topic":
        relative = np.where(weights[:, 0] > weights[:, 0].mean(), long, short)
        relative /= relative.mean()
    return np.clip(np.rint(model.doc_length * relative), 2, MAX_LENGTH).astype(np.int64)
