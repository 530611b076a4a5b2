"""Intervals for a metric between 0 and 1, such as a coverage, which may be exactly 0 or 1."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from topicrates.analysis.regression import ALPHA, Floats, Interval

ROUNDING = 1e-12  # shares that differ by less are alike


def proportion_interval(cells: Sequence[Floats], alpha: float = ALPHA) -> Interval:
    """The mean of the cells' means, with Clopper and Pearson's interval.

    Values of 0 or 1 count as one trial each. Shares vary less, so they count as the number of trials that
    would have their variance (Korn and Graubard 1998). Shares that happen to be all alike, as when no corpus
    has a miss, say nothing of that variance: the next corpus could miss everywhere. They too count once.
    """
    sizes = np.array([cell.size for cell in cells])
    mean, trials = float(np.mean([cell.mean() for cell in cells])), len(cells) ** 2 / (1 / sizes).sum()
    has_shares = any(((cell > 0) & (cell < 1)).any() for cell in cells)
    if sizes.min() > 1 and has_shares and any(np.ptp(cell) > ROUNDING for cell in cells):
        parts = np.array([cell.var(ddof=1) / cell.size for cell in cells]) / len(cells) ** 2
        freedom = parts.sum() ** 2 / (parts**2 / (sizes - 1)).sum()
        trials = max(trials, mean * (1 - mean) / parts.sum() * (ndtri(alpha) / stdtrit(freedom, alpha)) ** 2)
    hits, misses = mean * trials, (1 - mean) * trials
    low = betaincinv(hits, misses + 1, alpha) if hits else 0
    high = betaincinv(hits + 1, misses, 1 - alpha) if misses else 1
    return Interval(mean, float(low), float(high))
