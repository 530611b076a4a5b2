"""Estimates of the documents' weights, given the topics."""

import numpy as np
from scipy.sparse import csr_array

from topicrates.estimators.numerics.arrays import Floats, Ints, Numbers, clip_to_simplex
from topicrates.estimators.numerics.compiling import compiled
from topicrates.estimators.numerics.mixture import maximise_mixture
from topicrates.estimators.numerics.simplex import simplex_least_squares

EM_STEPS = 5  # cheap, and they bring the rates near enough for whole Newton steps


def weighted_least_squares(counts: csr_array, topics: Floats, noise: Floats) -> Floats:
    """Equation 12: argmin_w |M^(-1/2) (d_i - A w)|, clipped at 0 and rescaled to sum to one.

    `noise` is the diagonal of M; words where it is 0 are ignored. An empty document gets equal weights.
    """
    # The rescaling cancels each document's length, so counts serve in place of frequencies.
    return clip_to_simplex(counts @ dual_topics(topics, noise))


def dual_topics(topics: Floats, noise: Floats) -> Floats:
    """p x K: the row of a token's word is an unbiased estimate of its document's weights."""
    scaled = topics / np.where(noise > 0, noise, np.inf)
    return scaled.T @ np.linalg.pinv(scaled @ topics.T, hermitian=True)


def least_squares_on_simplex(counts: csr_array, topics: Floats, noise: Floats) -> Floats:
    """The loss of equation 12, minimised over probability vectors instead of clipped afterwards.

    Words where `noise` is 0 are ignored. A document with no other word gets equal weights.
    """
    scaled = topics / np.where(noise > 0, noise, np.inf)
    lengths = counts @ (noise > 0).astype(float)
    targets = (counts @ scaled.T) / np.where(lengths > 0, lengths, 1)[:, None]
    weights = simplex_least_squares(scaled @ topics.T, targets)
    weights[lengths == 0] = 1 / len(topics)
    return weights


def maximum_likelihood(counts: csr_array, topics: Floats, noise: Floats) -> Floats:
    """argmax_w sum_j X_ij log (A w)_j over probability vectors (Wu, Zhang and Cai 2023).

    Solved by Newton's method on the simplex, not by gradient ascent. Words that no topic uses are
    ignored, and a document with no other word gets equal weights. `noise` is not used.
    """
    peaks = topics.max(axis=0)
    if not peaks.all():
        counts, topics, peaks = counts[:, peaks > 0], topics[:, peaks > 0], peaks[peaks > 0]
    # A word's scale does not move the maximum, and dividing it out prevents underflow.
    by_word = np.ascontiguousarray((topics / peaks).T)
    return clip_to_simplex(_maximise_rows(counts.indptr, counts.indices, counts.data, by_word))


@compiled(error_model="numpy")
def _maximise_rows(indptr: Ints, indices: Ints, data: Numbers, by_word: Floats) -> Floats:
    n_words, n_topics = by_word.shape
    weights = np.full((indptr.size - 1, n_topics), 1 / n_topics)
    local, shares = np.empty((n_topics, n_words)), np.empty(n_words)
    for i in range(len(weights)):
        start, size, length = indptr[i], indptr[i + 1] - indptr[i], 0.0
        for t in range(size):
            length += data[start + t]
        for t in range(size):
            shares[t] = data[start + t] / length
            for k in range(n_topics):
                local[k, t] = by_word[indices[start + t], k]
        if length > 0:
            maximise_mixture(local, shares[:size], weights[i], EM_STEPS)
    return weights


WEIGHT_METHODS = {
    "weighted-least-squares": weighted_least_squares,
    "simplex-least-squares": least_squares_on_simplex,
    "likelihood": maximum_likelihood,
}
