"""Estimates of the documents' weights, given the topics."""

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from topicrates.estimators.arrays import Floats, Ints, Numbers, clip_to_simplex
from topicrates.estimators.simplex import simplex_least_squares, solve_rows

LIKELIHOOD_GAP = 1e-8  # how far a document's log-likelihood per token may end below its maximum
MAX_NEWTON_STEPS = 200  # about ten are needed
DAMPING = 1e-9  # keeps the step defined in a document with fewer distinct words than topics


def weighted_least_squares(counts: csr_array, topics: Floats, noise: Floats) -> Floats:
    """Equation 12: argmin_w |M^(-1/2) (d_i - A w)|, clipped at 0 and rescaled to sum to one.

    `noise` is the diagonal of M; words where it is 0 are ignored. An empty document gets equal weights.
    """
    scaled = topics / np.where(noise > 0, noise, np.inf)
    # The rescaling cancels each document's length, so counts serve in place of frequencies.
    return clip_to_simplex(counts @ (scaled.T @ np.linalg.pinv(scaled @ topics.T, hermitian=True)))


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


@njit(cache=True, error_model="numpy")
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
            _maximise(local, shares[:size], weights[i])
    return weights


@njit(cache=True, error_model="numpy", fastmath={"contract", "reassoc"})
def _maximise(topics: Floats, shares: Floats, w: Floats) -> None:
    """Move `w` to the maximum for one document, whose words are the first columns of `topics`."""
    n_topics, size = len(w), len(shares)
    rates, ahead, pulls = np.empty(size), np.empty(size), np.empty(size)
    gram, target = np.empty((n_topics, n_topics)), np.empty((1, n_topics))
    _mix(topics, w, rates)
    for _ in range(MAX_NEWTON_STEPS):
        steepest = 0.0
        for k in range(n_topics):
            gradient = 0.0
            for t in range(size):
                ratio = shares[t] * topics[k, t] / rates[t]
                gradient += ratio
                pulls[t] = ratio / rates[t]
            steepest, target[0, k] = max(steepest, gradient), 2 * gradient + DAMPING * w[k]
            for m in range(k + 1):
                curvature = 0.0
                for t in range(size):
                    curvature += pulls[t] * topics[m, t]
                gram[k, m] = gram[m, k] = curvature
            gram[k, k] += DAMPING
        # The gradient has mean 1 under w, so by concavity this bounds what is left to gain.
        if steepest - 1 <= LIKELIHOOD_GAP:
            return
        proposal = solve_rows(gram, target)[0]
        _mix(topics, proposal, ahead)
        # A step that at most halves each word's rate always gains, so no line search is needed.
        fall = 0.5
        for t in range(size):
            fall = max(fall, 1 - ahead[t] / rates[t])
        for k in range(n_topics):
            w[k] += 0.5 / fall * (proposal[k] - w[k])
        for t in range(size):
            rates[t] += 0.5 / fall * (ahead[t] - rates[t])


@njit(cache=True)
def _mix(topics: Floats, w: Floats, rates: Floats) -> None:
    for t in range(len(rates)):
        rates[t] = 0.0
    for k in range(len(w)):
        for t in range(len(rates)):
            rates[t] += w[k] * topics[k, t]


WEIGHT_METHODS = {
    "weighted-least-squares": weighted_least_squares,
    "simplex-least-squares": least_squares_on_simplex,
    "likelihood": maximum_likelihood,
}
