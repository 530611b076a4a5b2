"""Score intervals, and those for the weights of documents given fitted topics.

A count's variance grows with its mean, so each candidate value is judged by the variance that it would have
(Wilson 1927). An interval around an estimate of 0 then still has a width.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from topicrates.estimators.numerics.arrays import Bounds, Floats, clip_to_simplex
from topicrates.estimators.numerics.products import doc_sums
from topicrates.estimators.weights import dual_topics


def score_interval(
    estimates: Floats, variance: tuple[Floats, Floats, Floats | float], level: float
) -> Bounds:
    """The t in [0, 1] with (estimate - t)^2 <= z^2 (a + b t - c t^2), where `variance` is (a, b, c)."""
    a, b, c = (ndtri((1 + level) / 2) ** 2 * part for part in variance)
    middle = (estimates + b / 2) / (1 + c)
    half = np.sqrt((middle**2 - (estimates**2 - a) / (1 + c)).clip(0))
    return (middle - half).clip(0, 1), (middle + half).clip(0, 1)


def weight_intervals(
    counts: csr_array, topics: Floats, noise: Floats, mixing: Floats, level: float
) -> Bounds:
    """n x K bounds around the unbiased least-squares weights of equation 12.

    Entry (l, k) of `mixing` is the variance that the topics' error gives weight k of a document of topic l.
    """
    duals, is_known = dual_topics(topics, noise), (noise > 0).astype(float)
    sums = doc_sums(counts, np.column_stack([is_known, duals]))
    lengths = sums[:, :1]
    estimates = sums[:, 1:] / lengths.clip(1e-300)
    weights, squares = clip_to_simplex(estimates), topics @ duals**2
    scale = (
        1 + (lengths - 1).clip(0) * _burstiness(counts, lengths[:, 0], weights, topics, noise)
    ) / lengths.clip(1e-9)
    # A token's mean square is linear in the weights. As one weight varies, the others keep their ratios.
    others = weights + 1e-9
    rest = (others @ squares - others * np.diag(squares)) / (others.sum(axis=1, keepdims=True) - others)
    variance = scale * rest + weights**2 @ mixing, scale * (np.diag(squares) - rest), scale
    low, high = score_interval(estimates.clip(0, 1), variance, level)
    return np.where(lengths > 0, low, 0), np.where(lengths > 0, high, 1)


def mixing_variances(vertex_variances: Floats, sizes: Floats) -> Floats:
    """`mixing` from the variance of coordinate k of the words' vertex l, and the topics' sizes."""
    sizes = sizes.clip(1e-9)
    return vertex_variances.T * (sizes / sizes[:, None]) ** 2


def mixing_between(halves: Floats, noise: Floats) -> Floats:
    """`mixing` from pairs of fits to disjoint halves: the weights that one gives to the other's topics."""
    maps = np.array(
        [first @ dual_topics(second, noise) - second @ dual_topics(first, noise) for first, second in halves]
    )
    return ((maps / 4) ** 2).mean(axis=0)


def _burstiness(counts: csr_array, lengths: Floats, weights: Floats, topics: Floats, noise: Floats) -> float:
    """How much likelier than chance two tokens of a document are to be the same word, as a correlation."""
    inverse = np.divide(1, noise, out=np.zeros_like(noise), where=noise > 0)
    pairs, expected = (
        lengths * (lengths - 1).clip(0),
        ((weights @ ((topics * inverse) @ topics.T)) * weights).sum(axis=1),
    )
    repeats = (counts.data * (counts.data - 1.0)) @ inverse[counts.indices]
    return max(
        float((repeats - pairs @ expected) / max(pairs @ (weights @ (topics @ inverse) - expected), 1e-300)),
        0,
    )
