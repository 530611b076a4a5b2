"""Estimates of the documents' weights, given the topics."""

import numpy as np
from scipy.sparse import csr_array

from topicrates.estimators.numerics.arrays import Floats, Ints, Numbers, clip_to_simplex
from topicrates.estimators.numerics.compiling import compiled
from topicrates.estimators.numerics.simplex import simplex_least_squares, solve_rows

LIKELIHOOD_GAP = 1e-8  # how far a document's log-likelihood per token may end below its maximum
EM_STEPS = 5  # cheap, and they bring the rates near enough for whole Newton steps
MAX_NEWTON_STEPS = 200  # about five are needed
DAMPING = 1e-9  # keeps the step defined in a document with fewer distinct words than topics
FAST = {"contract", "reassoc"}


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
            _maximise(local, shares[:size], weights[i])
    return weights


@compiled(error_model="numpy", fastmath=FAST)
def _maximise(topics: Floats, shares: Floats, w: Floats) -> None:
    """Move `w` to the maximum for one document, whose words are the first columns of `topics`."""
    n_topics, size = len(w), len(shares)
    rates, ahead, pulls, gradient = np.empty(size), np.empty(size), np.empty(size), np.empty(n_topics)
    _mix(topics, w, rates)
    for _ in range(EM_STEPS):
        _fill_gradient(topics, shares, rates, pulls, gradient)
        for k in range(n_topics):
            w[k] *= gradient[k]
        _mix(topics, w, rates)
    for _ in range(MAX_NEWTON_STEPS):
        # The gradient has mean 1 under w, so by concavity this bounds what is left to gain.
        if _fill_gradient(topics, shares, rates, pulls, gradient) - 1 <= LIKELIHOOD_GAP:
            return
        for t in range(size):
            pulls[t] /= rates[t]
        proposal = _newton_proposal(topics, pulls, gradient, w)
        _mix(topics, proposal, ahead)
        # A step that at most halves each word's rate always gains, so no line search is needed.
        fall = 0.5
        for t in range(size):
            fall = max(fall, 1 - ahead[t] / rates[t])
        for k in range(n_topics):
            w[k] += 0.5 / fall * (proposal[k] - w[k])
        for t in range(size):
            rates[t] += 0.5 / fall * (ahead[t] - rates[t])


@compiled(error_model="numpy", fastmath=FAST)
def _fill_gradient(topics: Floats, shares: Floats, rates: Floats, ratios: Floats, gradient: Floats) -> float:
    """Set `ratios` to shares / rates, and `gradient` to that of the log-likelihood. Returns its largest."""
    for t in range(len(shares)):
        ratios[t] = shares[t] / rates[t]
    steepest = 0.0
    for k in range(len(gradient)):
        slope = 0.0
        for t in range(len(shares)):
            slope += ratios[t] * topics[k, t]
        gradient[k], steepest = slope, max(steepest, slope)
    return steepest


@compiled(fastmath=FAST)
def _newton_proposal(topics: Floats, curvatures: Floats, gradient: Floats, w: Floats) -> Floats:
    """The maximum of the quadratic model, over the topics that are in use or would gain: often few."""
    chosen, count = np.empty(len(w), np.uint32), 0
    for k in range(len(w)):
        chosen[count] = k
        count += (w[k] > 0) | (gradient[k] > 1)
    gram, target = np.empty((count, count)), np.empty((1, count))
    for a in range(count):
        k = chosen[a]
        target[0, a] = 2 * gradient[k] + DAMPING * w[k]
        for b in range(a + 1):
            m, entry = chosen[b], 0.0
            for t in range(len(curvatures)):
                entry += curvatures[t] * topics[k, t] * topics[m, t]
            gram[a, b] = gram[b, a] = entry
        gram[a, a] += DAMPING
    solution, proposal = solve_rows(gram, target), np.zeros(len(w))
    for a in range(count):
        proposal[chosen[a]] = solution[0, a]
    return proposal


@compiled
def _mix(topics: Floats, w: Floats, rates: Floats) -> None:
    for t in range(len(rates)):
        rates[t] = 0.0
    for k in range(len(w)):
        weight = w[k]
        if weight > 0:
            for t in range(len(rates)):
                rates[t] += weight * topics[k, t]


WEIGHT_METHODS = {
    "weighted-least-squares": weighted_least_squares,
    "simplex-least-squares": least_squares_on_simplex,
    "likelihood": maximum_likelihood,
}
