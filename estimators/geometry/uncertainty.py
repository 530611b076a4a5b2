"""Intervals for the topics from the words' cloud. docs/intervals.md has the formulas.

They surround the unbiased estimate, before any word is clipped or denoised. Its error has two parts: the
word's own noise, and the error of the simplex, which matters most for frequent words.
"""

import numpy as np

from topicrates.estimators.corpus import Corpus
from topicrates.estimators.geometry.choice import choose_simplex
from topicrates.estimators.geometry.cloud import Clouds
from topicrates.estimators.geometry.mixture import Mixture
from topicrates.estimators.geometry.simplices import Simplex
from topicrates.estimators.intervals import score_interval
from topicrates.estimators.numerics.arrays import Bounds, Floats
from topicrates.estimators.spectral.span import find_span


def formula_intervals(corpus: Corpus, n_topics: int, level: float, rng: np.random.Generator) -> Bounds | None:
    """K x p bounds, with the topics in any order. None if the singular values have no gap."""
    span = find_span(corpus, n_topics, rng)
    if not span.has_gap:
        return None
    words, simplex, _ = choose_simplex(span.corpus, Clouds.of(span), rng)
    return _bounds(words, simplex, corpus.kept_words, level)


def _bounds(words: Mixture, simplex: Simplex, kept_words: np.ndarray, level: float) -> Bounds:
    """K x p bounds, also for the words that `kept_words` marks as unseen."""
    size, mass = words.size, 1 / words.cloud.noise
    sizes = (words.seen @ mass).clip(1e-9)
    unbiased, denoised = np.zeros((2, size, kept_words.size))
    unbiased[:, kept_words], denoised[:, kept_words] = (
        rows * mass / sizes[:, None] for rows in (words.seen, words.profiles)
    )
    # Entry (l, k): the variance of a word's rate in topic k, for each unit of its rate in topic l.
    unit = words.vertex_variances * (size - 1) / size + np.eye(size) / words.cloud.n_tokens
    unit *= sizes[:, None] / sizes**2
    own = np.diag(unit)[:, None]
    from_others = unit.T @ denoised - own * denoised + _from_simplex(simplex, sizes, denoised)
    return score_interval(unbiased.clip(0), (from_others, own, 0.0), level)


def _from_simplex(simplex: Simplex, sizes: Floats, topics: Floats) -> Floats:
    """The variance of each rate because topic k takes in a little of every other topic, or sheds it."""
    size, mixing = len(sizes), simplex.variances * (sizes[:, None] / sizes) ** 2
    own, rest = np.trace(simplex.variances), simplex.variances.sum() - np.trace(simplex.variances)
    # The errors of one vertex add up to 0, so the diagonal tells how far the others move together.
    together = np.clip((own / max(rest, 1e-300) - 1) / max(size - 2, 1), 0, 1)
    variances = np.empty_like(topics)
    for k, topic in enumerate(topics):
        gaps = topics - topic
        variances[k] = (1 - together) * (mixing[:, k] @ gaps**2) + together * (
            np.sqrt(mixing[:, k]) @ gaps
        ) ** 2
    return variances
