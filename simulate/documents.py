"""Laws of the documents' topic weights and lengths."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from topicrates.simulate.model import MAX_LENGTH, Model
from topicrates.simulate.truth import Floats, Ints

LOGIT_SD = 2.0  # about as many nearly pure documents as under the default Dirichlet law


def draw_weights(model: Model, rng: np.random.Generator) -> Floats:
    """n x K weights. The documents of `pure_share` come first and take the topics in turn."""
    n_topics, n_pure = model.n_topics, model.n_pure
    weights = _draw_mixtures(model, rng)
    weights[:, :2] += model.topic_coupling * (weights[:, :2].mean(axis=1, keepdims=True) - weights[:, :2])
    weights[:n_pure] = np.eye(n_topics)[np.arange(n_pure) % n_topics]
    if model.max_weight == 1:
        return weights
    floor = (1 - model.max_weight) / (n_topics - 1)
    return floor + (model.max_weight - floor) * weights


def _draw_mixtures(model: Model, rng: np.random.Generator) -> Floats:
    n_docs, n_topics = model.n_docs, model.n_topics
    shares = np.array(model.topic_shares)
    if model.weights == "dirichlet":
        return rng.dirichlet(shares * model.alpha, n_docs)
    if model.weights == "single":
        chances = None if model.rare_topic == 1 else shares / shares.sum()
        return np.eye(n_topics)[rng.choice(n_topics, n_docs, p=chances)]
    if model.weights == "clustered":
        centres = _thin_last_topic(rng.dirichlet(np.ones(n_topics), model.n_clusters), model.rare_topic)
        sizes = rng.multinomial(n_docs, np.full(model.n_clusters, 1 / model.n_clusters))
        clusters = map(rng.dirichlet, model.cluster_concentration * centres, sizes)
        return rng.permutation(np.vstack(list(clusters)))
    if model.weights == "ke-wang":
        uniform = rng.random((n_docs, n_topics))
        return _thin_last_topic(uniform / uniform.sum(axis=1, keepdims=True), model.rare_topic)
    # Correlation decays with the distance between topics: one common to all would cancel in the softmax.
    topic = np.arange(n_topics)
    covariance = LOGIT_SD**2 * model.correlation ** np.abs(topic[:, None] - topic)
    logits = rng.multivariate_normal(np.zeros(n_topics), covariance, n_docs, method="cholesky")
    return _thin_last_topic(softmax(logits, axis=1), model.rare_topic)


def _thin_last_topic(weights: Floats, factor: float) -> Floats:
    """Scale the last topic's odds alike in every row, so that its overall odds fall by `factor`."""
    if factor == 1:
        return weights
    last, others = weights[:, -1], weights[:, :-1].sum(axis=1)

    def log_odds(log_scale: float) -> float:
        totals = others + np.exp(log_scale) * last
        return float(log_scale + np.log((last / totals).sum() / (others / totals).sum()))

    wanted = log_odds(0) + np.log(factor)
    # At the lower end even the row with the highest odds is below what is wanted.
    log_scale = brentq(lambda x: log_odds(x) - wanted, wanted - np.log((last / others).max()) - 1, 0)
    thinned = np.column_stack([weights[:, :-1], np.exp(log_scale) * last])
    return thinned / thinned.sum(axis=1, keepdims=True)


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
    return whole_lengths(model.doc_length * relative)


def whole_lengths(lengths: Floats) -> Ints:
    """Lengths rounded to whole numbers, and kept within the limits of a model."""
    return np.clip(np.rint(lengths), 2, MAX_LENGTH).astype(np.int64)
