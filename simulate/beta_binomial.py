"""The least mean absolute error with which a Beta-distributed rate can be learnt from a binomial count."""

from functools import lru_cache

import numpy as np
from scipy.special import betaincinv, betaln

from topicrates.simulate.truth import Floats

NEGLIGIBLE = 1e-9  # the chance of counts that the sum leaves out, which only lowers it
MOST_TERMS = 10**7
NEARLY_NORMAL = 1000  # beyond this, the mode costs under 0.05% against the median and is far quicker


@lru_cache(maxsize=4096)
def bayes_risk(alpha: float, beta: float, trials: int) -> float:
    """E|theta - its posterior median|, for theta ~ Beta(alpha, beta) and a Binomial(trials, theta) count.

    Every shortcut errs downwards, by under 0.05% in all.

    >>> round(bayes_risk(1.0, 1.0, 0), 6)
    0.25
    """
    likely = trials * betaincinv(alpha, beta, [NEGLIGIBLE, 1 - NEGLIGIBLE])
    spread = 6 * np.sqrt(likely) + 20
    first, last = int(max(0, likely[0] - spread[0])), int(min(trials, likely[1] + spread[1]))
    if last - first > MOST_TERMS:
        raise ValueError(f"the Bayes risk of {trials:,} tokens needs over {MOST_TERMS:,} terms: use fewer")
    hits = np.arange(first, last + 1.0)
    misses = trials - hits
    log_choices = -np.log1p(trials) - betaln(hits + 1, misses + 1)
    chances = np.exp(log_choices + betaln(alpha + hits, beta + misses) - betaln(alpha, beta))
    return float(chances @ _deviation(alpha + hits, beta + misses))


def _deviation(alpha: Floats, beta: Floats) -> Floats:
    """The mean absolute deviation of Beta(alpha, beta) about its median, or slightly less."""
    # By symmetry the centre is at most 1/2, where floating point is finest.
    alpha, beta = np.minimum(alpha, beta), np.maximum(alpha, beta)
    # The mode can stand in for the median: it is smaller, and the formula below rises up to the mean.
    centre, skewed = np.empty_like(alpha), alpha < NEARLY_NORMAL
    centre[skewed] = betaincinv(alpha[skewed], beta[skewed], 0.5)
    centre[~skewed] = (alpha - 1)[~skewed] / (alpha + beta - 2)[~skewed]
    # A median that underflows leaves the deviation about zero, which is the mean.
    is_zero = centre < 1e-300
    centre[is_zero] = 0.5
    log_height = alpha * np.log(centre) + beta * np.log1p(-centre) - betaln(alpha, beta)
    return np.where(is_zero, alpha, 2 * np.exp(log_height)) / (alpha + beta)


def mean_difference(alpha: float, beta: float) -> float:
    """E|theta - theta'| for two independent Beta(alpha, beta) variables."""
    total = alpha + beta
    return float(4 / total * np.exp(betaln(total, total) - betaln(alpha, alpha) - betaln(beta, beta)))
