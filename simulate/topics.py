"""Families of topic matrices. Anchor words come first in the vocabulary, topic by topic."""

import numpy as np
from scipy.optimize import brentq

from topicrates.simulate.ke_wang import ke_wang_topics, ke_wang_zipf_anchors
from topicrates.simulate.least_favourable import TopicPrior
from topicrates.simulate.model import ZIPF_SHIFT, Model
from topicrates.simulate.population import overlap_matrix
from topicrates.simulate.truth import Floats


def draw_topics(model: Model, rng: np.random.Generator) -> Floats:
    """K x p topics: a block of anchor words, then the words that topics share."""
    if model.topics == "ke-wang":
        return ke_wang_topics(model, rng)
    if model.topics == "ke-wang-zipf":
        return ke_wang_zipf_anchors(model, rng)
    if model.topics == "least-favourable":
        return TopicPrior.of(model).draw(rng)
    n_topics = model.n_topics
    count, mass = model.anchor_plan
    anchors = _anchor_block(n_topics, count, mass, model.anchor_leak)[:, : model.n_anchored * count]
    frequencies = word_frequencies(model, model.n_words - anchors.shape[1] - model.n_stop_words)
    if model.topics == "dirichlet":
        shared = _normalize(
            frequencies * rng.dirichlet(np.full(frequencies.size, model.topic_alpha), n_topics)
        )
    elif model.topics == "gamma":
        shared = _normalize(frequencies * rng.gamma(model.topic_shape, size=(n_topics, frequencies.size)))
    elif model.topics == "lognormal":
        shared = _normalize(frequencies * rng.lognormal(0, model.topic_sd, (n_topics, frequencies.size)))
    elif model.target_beta is None:
        shared = _normalize(frequencies * rng.dirichlet(np.ones(n_topics), frequencies.size).T)
    elif model.topics == "weak-anchors":
        shared = np.tile(frequencies, (n_topics, 1))
    else:
        # Sigma_A = mass I + (1 - mass) Sigma_shared, so the shared words supply the rest of beta.
        shared = _dense_signal(frequencies, n_topics, (model.target_beta - mass) / (1 - mass))
    topics = np.hstack([anchors, (1 - anchors.sum(axis=1, keepdims=True)) * shared])
    # Moving towards a distribution without anchors thins the anchors out and keeps them exact.
    topics[-2:] *= 1 - model.topic_similarity
    topics[-2:, anchors.shape[1] :] += model.topic_similarity * shared[-2:].mean(axis=0)
    return (
        _with_stop_words(topics, model.n_stop_words, model.stop_word_mass) if model.stop_word_mass else topics
    )


def _with_stop_words(topics: Floats, count: int, mass: float) -> Floats:
    return np.hstack([(1 - mass) * topics, np.full((len(topics), count), mass / count)])


def word_frequencies(model: Model, size: int) -> Floats:
    """A distribution over `size` words, most frequent first."""
    rank = np.arange(1, size + 1)
    if model.frequencies == "zipf":
        return _normalize((rank + ZIPF_SHIFT) ** -model.zipf_exponent)
    if model.frequencies == "two-scale":
        return _normalize(np.where(rank <= np.ceil(size / 10), model.frequency_ratio, 1.0))
    return np.full(size, 1 / size)


def _anchor_block(n_topics: int, count: int, mass: float, leak: float) -> Floats:
    # A leak spreads an anchor over the topics and leaves its overall frequency as it was.
    profile = _normalize(leak + (1 - leak) * np.eye(n_topics))
    return np.repeat(profile, count, axis=1) * mass / max(count, 1)


def _dense_signal(frequencies: Floats, n_topics: int, beta: float) -> Floats:
    """Every word leans towards one topic, by the amount that gives `beta`."""
    favoured = np.arange(frequencies.size) % n_topics == np.arange(n_topics)[:, None]
    disjoint = _normalize(frequencies * favoured)

    def leaning(amount: float) -> Floats:
        return (1 - amount) * frequencies + amount * disjoint

    def excess(amount: float) -> float:
        return float(np.linalg.eigvalsh(overlap_matrix(leaning(amount)))[0]) - beta

    return leaning(brentq(excess, 0.0, 1.0, xtol=1e-14))


def _normalize(values: Floats) -> Floats:
    return values / values.sum(axis=-1, keepdims=True)
