"""Least squares on log errors, with intervals from the spread between replicates.

Cells are independent, and their variances differ. Points within a cell (bins of words, say) come from
the same replicates, so they are correlated. `Estimates` carries both facts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc, stdtrit

Floats = NDArray[np.floating[Any]]

ALPHA = 0.05  # each one-sided test; the intervals are 90%
N_RESAMPLES = 1000


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class CellEstimate:
    """The log statistic of each point of a cell. spread' spread estimates their covariance."""

    values: Floats
    spread: Floats
    n_replicates: int


def estimate_cell(
    samples: Floats, statistic: str | float, rng: np.random.Generator, baseline: Floats | None = None
) -> CellEstimate:
    """Summarise replicates x points, and take logs afterwards: the mean of a log is not the log of a mean.

    `statistic` is "mean", "rms", "max" or a quantile. With `baseline`, from the same replicates, the
    result is the paired log ratio.
    """
    count = len(samples)
    picks = None if isinstance(statistic, str) else rng.integers(count, size=(N_RESAMPLES, count))
    with np.errstate(all="ignore"):
        values, spread = _log_statistic(samples, statistic, picks)
        if baseline is not None:
            other_values, other_spread = _log_statistic(baseline, statistic, picks)
            values, spread = values - other_values, spread - other_spread
    return CellEstimate(values, spread, count)


def _log_statistic(samples: Floats, statistic: str | float, picks: Any) -> tuple[Floats, Floats]:
    count = len(samples)
    if statistic == "max":
        return np.log(samples.max(axis=0)), np.zeros((1, samples.shape[1]))
    if isinstance(statistic, str):
        # The delta method: what resampling whole replicates tends to, without its noise.
        power = 2 if statistic == "rms" else 1
        mean = (samples**power).mean(axis=0)
        return np.log(mean) / power, (samples**power / mean - 1) / (power * np.sqrt(count * (count - 1)))
    resampled = np.log([np.quantile(point[picks], statistic, axis=1) for point in samples.T]).T
    scale = np.sqrt(np.divide(count, (count - 1) * N_RESAMPLES))
    return np.log(np.quantile(samples, statistic, axis=0)), (resampled - resampled.mean(axis=0)) * scale


class Estimates:
    """The log statistics of all points, cell after cell."""

    def __init__(self, cells: Sequence[CellEstimate]) -> None:
        self.cells = cells
        self.values = np.concatenate([cell.values for cell in cells])
        self.variances = np.concatenate([(cell.spread**2).sum(axis=0) for cell in cells])
        self._sizes = [cell.values.size for cell in cells]
        self._freedom = np.array([cell.n_replicates - 1 for cell in cells])

    def interval(self, contrast: Floats) -> Interval:
        """contrast @ values, with a t interval on Satterthwaite's degrees of freedom."""
        shares = np.array([(part**2).sum() for part in self.spreads_of(contrast)])
        estimate = float(contrast @ self.values)
        half = float(stdtrit(self.freedom(shares), 1 - ALPHA) * np.sqrt(shares.sum()))
        return Interval(estimate, estimate - half, estimate + half)

    def half_widths(self, alpha: float = ALPHA) -> Floats:
        """Half the width of each point's own interval."""
        return stdtrit(np.repeat(self._freedom, self._sizes), 1 - alpha) * np.sqrt(self.variances)

    def spreads_of(self, contrasts: Floats) -> list[Floats]:
        """Each cell's spread, applied to its rows of `contrasts`."""
        parts = np.split(contrasts, np.cumsum(self._sizes)[:-1])
        return [cell.spread @ part for cell, part in zip(self.cells, parts, strict=True)]

    def freedom(self, shares: Floats) -> float:
        """Degrees of freedom of a variance that is the sum of the cells' `shares`."""
        if not shares.sum() > 0:
            return np.inf
        return float(1 / ((shares / shares.sum()) ** 2 / self._freedom).sum())


@dataclass(frozen=True, eq=False)
class Regression:
    coefficients: list[Interval]
    fitted: Floats
    lack_of_fit_p: float  # NaN when no point is left over to test with
    worst_residual: float  # the largest relative gap between a point and the fit


def regress(estimates: Estimates, design: Floats) -> Regression:
    """Fit the points by the columns of `design`.

    Points have equal weight, so that the slope aimed at does not depend on which cells are noisy.
    """
    check_design(design)
    coefficients = [estimates.interval(row) for row in np.linalg.pinv(design)]
    fitted = design @ np.array([coefficient.estimate for coefficient in coefficients])
    residuals = estimates.values - fitted
    worst = float(np.abs(np.expm1(residuals)).max())
    return Regression(coefficients, fitted, _lack_of_fit(estimates, design, residuals), worst)


def check_design(design: Floats) -> None:
    """Raise ValueError unless every coefficient can be estimated."""
    if not np.isfinite(design).all():
        raise ValueError("the slope needs positive, finite values to regress on")
    # Rounding n_docs to a whole number must not pass for a sweep.
    if np.linalg.matrix_rank(design, tol=1e-2) < design.shape[1]:
        raise ValueError("the slope is not identified: what it is taken against must vary on its own")


def _lack_of_fit(estimates: Estimates, design: Floats, residuals: Floats) -> float:
    """The p-value of a pure-error F test, with Box's degrees of freedom for unequal variances."""
    basis = np.linalg.qr(design)[0]
    spreads, along = [cell.spread for cell in estimates.cells], estimates.spreads_of(basis)
    shares = np.array([(s**2).sum() - (a**2).sum() for s, a in zip(spreads, along, strict=True)])
    if len(design) == design.shape[1] or not shares.sum() > 0:
        return np.nan
    # With S the covariance and P the residual projector, this is the trace of (PS)^2.
    squared_trace = (
        sum((np.linalg.svd(s, compute_uv=False) ** 4).sum() for s in spreads)
        - 2 * sum(((s.T @ a) ** 2).sum() for s, a in zip(spreads, along, strict=True))
        + (np.sum([a.T @ a for a in along], axis=0) ** 2).sum()
    )
    ratio = residuals @ residuals / shares.sum()
    return float(fdtrc(shares.sum() ** 2 / squared_trace, estimates.freedom(shares), ratio))
