"""Gross failures: fits that end without an error, but far worse than the others of their cell.

A rare failure barely moves the mean where errors are large, and rules it where they are small. One that
was seen in any cell must therefore be allowed for in every cell.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaincinv

from topicrates.analysis.regression import ALPHA, Floats

GROSS_RATIO = 1.5  # over the cell's median
GROSS_DEVIATIONS = 5  # of the log error
SD_PER_MAD = 1.4826


def gross_failures(cells: Sequence[Floats]) -> list[np.ndarray]:
    """For each cell's positive values, a mask of those that its ordinary spread cannot explain."""
    gaps = [logs - np.median(logs) for logs in map(np.log, cells)]
    # A cell's own spread is often too small by chance, so that of all cells is a floor under it.
    typical = np.median(np.abs(np.concatenate(gaps)))
    limits = [GROSS_DEVIATIONS * SD_PER_MAD * max(np.median(np.abs(gap)), typical) for gap in gaps]
    return [gap > max(limit, np.log(GROSS_RATIO)) for gap, limit in zip(gaps, limits, strict=True)]


def largest_share(seen: int, fits: int) -> float:
    """Clopper and Pearson's upper limit on the share of failures.

    >>> round(largest_share(0, 40), 3)
    0.072
    """
    return float(betaincinv(seen + 1, fits - seen, 1 - ALPHA)) if seen < fits else 1.0


def hidden_increase(values: Floats, failures: Floats, share: float, power: int) -> float:
    """How far a cell's log mean (or, with power 2, root mean square) would rise if it had the failures too.

    Failures within the range of its own `values` are already counted. The others get no greater share
    than its replicates could have missed.
    """
    unseen = failures[failures > values.max()]
    if not unseen.size:
        return 0.0
    weight = min(share * unseen.size / failures.size, largest_share(0, values.size))
    return float(np.log1p(weight * ((unseen**power).mean() / (values**power).mean() - 1))) / power
