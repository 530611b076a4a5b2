"""Least squares on log errors, with intervals from the spread between replicates.

Cells are independent, and their variances differ. Points within a cell (bins of words, say) come from
the same replicates, so they are correlated. `Estimates` carries both facts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.special import fdtrc, ndtri, stdtrit

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]

ALPHA = 0.05  # each one-sided test; the intervals are 90%
LEAST_VARIATION = 1e-2  # of a log regressor: rounding n_docs to a whole number must not pass for a sweep


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float

    def covering(self, others: Sequence["Interval"]) -> "Interval":
        """The same estimate, with limits that hold every one of `others` too."""
        whole = [self, *others]
        return Interval(self.estimate, min(each.low for each in whole), max(each.high for each in whole))


@dataclass(frozen=True, eq=False)
class CellEstimate:
    """The log statistic of each point of a cell.

    `spread` has each replicate's influence on them, so that spread' spread estimates their covariance.
    """

    values: Floats
    spread: Floats
    n_replicates: int


def estimate_cell(samples: Floats, statistic: str | float, baseline: Floats | None = None) -> CellEstimate:
    """Summarise replicates x points, and take logs afterwards: the mean of a log is not the log of a mean.

    `statistic` is "mean", "rms", "max" or a quantile. With `baseline`, from the same replicates, the
    result is the paired log ratio.
    """
    with np.errstate(all="ignore"):
        values, spread = _log_statistic(samples, statistic)
        if baseline is not None:
            other_values, other_spread = _log_statistic(baseline, statistic)
            values, spread = values - other_values, spread - other_spread
        return CellEstimate(values, spread / np.sqrt(max(len(samples) * (len(samples) - 1), 1)), len(samples))


def _log_statistic(samples: Floats, statistic: str | float) -> tuple[Floats, Floats]:
    """The statistic and its influence function: the delta method."""
    if statistic == "max":
        return np.log(samples.max(axis=0)), np.zeros_like(samples)
    if isinstance(statistic, str):
        power = 2 if statistic == "rms" else 1
        mean = (samples**power).mean(axis=0)
        return np.log(mean) / power, (samples**power / mean - 1) / power
    # Woodruff's method: the quantiles at the ends of a binomial interval give the density's inverse.
    step = ndtri(1 - ALPHA) * np.sqrt(statistic * (1 - statistic) / len(samples))
    levels = np.clip([statistic - step, statistic, statistic + step], 0, 1)
    low, middle, high = np.quantile(samples, levels, axis=0, method="median_unbiased")
    is_above = samples > middle
    return np.log(middle), (is_above - is_above.mean(axis=0)) * np.log(high / low) / np.ptp(levels)


class Estimates:
    """The log statistics of all points, cell after cell."""

    def __init__(self, cells: Sequence[CellEstimate]) -> None:
        self.cells = cells
        self.values = np.concatenate([cell.values for cell in cells])
        self.variances = np.concatenate([(cell.spread**2).sum(axis=0) for cell in cells])
        sizes = [cell.values.size for cell in cells]
        self.starts = np.cumsum([0, *sizes])
        self._cell_of = np.repeat(np.arange(len(cells)), sizes)
        self._freedom = np.array([cell.n_replicates - 1 for cell in cells])

    def interval(self, contrast: Floats, points: Ints | None = None, alpha: float = ALPHA) -> Interval:
        """contrast @ values[points], with a t interval on Satterthwaite's degrees of freedom.

        `points` are in rising order; by default, all.
        """
        points = np.arange(self.values.size) if points is None else points
        cells, firsts = np.unique(self._cell_of[points], return_index=True)
        covariances = contrast * self.variances[points]  # of each point with the result
        ends = np.append(firsts[1:], points.size)
        for i in np.flatnonzero(ends - firsts > 1):  # where points are correlated
            part = slice(firsts[i], ends[i])
            spread = self.cells[cells[i]].spread[:, points[part] - self.starts[cells[i]]]
            covariances[part] = spread.T @ (spread @ contrast[part])
        shares = np.maximum(np.add.reduceat(contrast * covariances, firsts), 0)
        estimate, variance = float(contrast @ self.values[points]), shares.sum()
        half = float(stdtrit(self.freedom(shares, cells), 1 - alpha) * np.sqrt(variance))
        # The log of a mean is too low by half its variance, and a sample that misses the tail understates
        # its spread. One end allows for both, as for lognormal errors. In a slope they mostly cancel.
        tail = ndtri(alpha) ** 2 * contrast @ covariances**2 / (variance or 1)
        skew = float(contrast @ self.variances[points] + tail) / 2
        return Interval(estimate, estimate - half + min(skew, 0), estimate + half + max(skew, 0))

    def geometric_mean(self, points: Ints | None = None, alpha: float = ALPHA) -> Interval:
        """Of the statistics of `points` (by default, all), on their own scale and not in logs."""
        size = self.values.size if points is None else points.size
        logs = self.interval(np.full(size, 1 / size), points, alpha)
        return Interval(*np.exp([logs.estimate, logs.low, logs.high]).tolist())

    def half_widths(self, alpha: float = ALPHA) -> Floats:
        """Half the width of each point's own interval."""
        return stdtrit(self._freedom[self._cell_of], 1 - alpha) * np.sqrt(self.variances)

    def freedom(self, shares: Floats, cells: Any = ...) -> float:
        """Degrees of freedom of a variance that is the sum of the `shares` of `cells`."""
        if not shares.sum() > 0:
            return np.inf
        return float(1 / ((shares / shares.sum()) ** 2 / self._freedom[cells]).sum())


@dataclass(frozen=True, eq=False)
class Regression:
    coefficients: list[Interval]
    contrast: Floats  # the weights on the points that give the first coefficient
    fitted: Floats
    designs: Ints  # the number of each point's design
    lack_of_fit_p: float  # NaN when no point is left over to test with
    worst_residual: float  # the largest relative gap between a point and the fit


def regress(estimates: Estimates, regressors: Floats, designs: Ints) -> Regression:
    """Fit the points by the columns of `regressors`, with a level of its own for each design.

    Points have equal weight, so that the slope aimed at does not depend on which cells are noisy.
    """
    check_design(centred := within(regressors, designs))
    contrasts = np.linalg.pinv(centred)
    coefficients = [estimates.interval(row) for row in contrasts]
    slopes = np.array([coefficient.estimate for coefficient in coefficients])
    residuals = within(estimates.values[:, None], designs)[:, 0] - centred @ slopes
    worst = float(np.abs(np.expm1(residuals)).max())
    p_value = _lack_of_fit(estimates, centred, designs, residuals)
    return Regression(coefficients, contrasts[0], estimates.values - residuals, designs, p_value, worst)


def within(columns: Floats, designs: Ints) -> Floats:
    """Each column less its mean in each design."""
    _, groups, sizes = np.unique(designs, return_inverse=True, return_counts=True)
    means = np.column_stack([np.bincount(groups, column) / sizes for column in columns.T])
    return columns - means[groups]


def own_variation(regressors: Floats, designs: Ints) -> Floats:
    """The part of the first regressor that neither the designs' levels nor the other regressors explain."""
    centred = within(regressors, designs)
    return centred[:, 0] - centred[:, 1:] @ np.linalg.lstsq(centred[:, 1:], centred[:, 0])[0]


def slope_contrast(regressors: Floats, designs: Ints) -> Floats | None:
    """The weights on the points that give the first regressor's slope, or None if it is not identified."""
    variation = own_variation(regressors, designs)
    size = np.linalg.norm(variation)
    return variation / size**2 if size > LEAST_VARIATION else None


def check_design(design: Floats) -> None:
    """Raise ValueError unless every column's coefficient can be estimated."""
    if not np.isfinite(design).all():
        raise ValueError("the slope needs positive, finite values to regress on")
    if not has_full_rank(design):
        raise ValueError("the slope is not identified: what it is taken against must vary on its own")


def has_full_rank(design: Floats) -> bool:
    return bool(np.linalg.matrix_rank(design, tol=LEAST_VARIATION) == design.shape[1])


def _lack_of_fit(estimates: Estimates, centred: Floats, designs: Ints, residuals: Floats) -> float:
    """The p-value of a pure-error F test, with Box's degrees of freedom for unequal variances."""
    basis, sizes = np.linalg.qr(centred)[0], np.bincount(designs)
    shares, entries, squared_trace = [], [], 0.0
    for cell, start in zip(estimates.cells, estimates.starts, strict=False):
        # The cell's rows of an orthonormal basis of the model, less the columns of other designs.
        rows = slice(start, start + cell.values.size)
        used = np.unique(designs[rows])
        along = cell.spread @ np.hstack([(designs[rows, None] == used) / np.sqrt(sizes[used]), basis[rows]])
        shares.append((cell.spread**2).sum() - (along**2).sum())
        # With S the covariance and P the residual projector, these add up to the trace of (PS)^2.
        squared_trace += (np.linalg.svd(cell.spread, compute_uv=False) ** 4).sum()
        squared_trace -= 2 * ((cell.spread.T @ along) ** 2).sum()
        places = np.append(used, sizes.size + np.arange(basis.shape[1]))
        entries.append([(along.T @ along).ravel(), places.repeat(places.size), np.tile(places, places.size)])
    if len(designs) == sizes.size + basis.shape[1] or not (total := sum(shares)) > 0:
        return np.nan
    values, first, second = map(np.concatenate, zip(*entries, strict=True))
    squared_trace += (coo_array((values, (first, second))).tocsr().data ** 2).sum()
    freedom = total**2 / squared_trace, estimates.freedom(np.array(shares))
    return float(fdtrc(*freedom, residuals @ residuals / total))
