"""The mixture of given distributions under which observed shares are likeliest, by Newton's method."""

import numpy as np

from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.numerics.compiling import compiled
from topicrates.estimators.numerics.simplex import solve_rows

LIKELIHOOD_GAP = 1e-8  # how far the log-likelihood per token may end below its maximum
MAX_NEWTON_STEPS = 200  # about five are needed
DAMPING = 1e-9  # keeps the step defined when there are fewer distinct words than topics
FAST = {"contract", "reassoc"}


@compiled(error_model="numpy", fastmath=FAST)
def maximise_mixture(topics: Floats, shares: Floats, w: Floats, em_steps: int) -> bool:
    """Move `w` to the maximum of sum_t shares_t log (w @ topics)_t on the simplex. Returns if it got there.

    `shares` sum to one and belong to the first columns of `topics`, to which `w` must give positive rates.
    """
    n_topics, size = len(w), len(shares)
    rates, ahead, pulls, gradient = np.empty(size), np.empty(size), np.empty(size), np.empty(n_topics)
    _mix(topics, w, rates)
    for _ in range(em_steps):
        _fill_gradient(topics, shares, rates, pulls, gradient)
        for k in range(n_topics):
            w[k] *= gradient[k]
        _mix(topics, w, rates)
    for _ in range(MAX_NEWTON_STEPS):
        # The gradient has mean 1 under w, so by concavity this bounds what is left to gain.
        if _fill_gradient(topics, shares, rates, pulls, gradient) - 1 <= LIKELIHOOD_GAP:
            return True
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
    return False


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
