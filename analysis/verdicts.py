"""Verdicts by equivalence test: where a 90% interval lies against a margin fixed beforehand."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from topicrates.analysis.claims import Claim
from topicrates.analysis.points import Points, design_matrix, gather_points, select_runs, shortfall
from topicrates.analysis.regression import ALPHA, Estimates, Interval, Regression, regress
from topicrates.analysis.results import Results

INCONCLUSIVE = "inconclusive"
UNKNOWN = Interval(np.nan, np.nan, np.nan)


@dataclass(frozen=True, eq=False)
class Finding:
    """A claim with its measurement. `note` says why there is no verdict, if data are lacking."""

    claim: Claim
    interval: Interval
    verdict: str
    note: str = ""
    points: Points | None = None
    regression: Regression | None = None

    @property
    def is_expected(self) -> bool:
        if self.claim.expected == "holds":
            return self.verdict in ("tight", "loose")
        return self.verdict == self.claim.expected and not self.note

    def __str__(self) -> str:
        return f"{self.claim.statement}: measured {self.measured}, {self.verdict}. {self.note}".strip()

    @property
    def measured(self) -> str:
        """The estimate and its interval, as text."""
        if np.isnan(self.interval.estimate):
            return "no estimate"
        style = ".3f" if self.claim.is_slope else "#.3g"
        estimate, low, high = (format(value, style) for value in vars(self.interval).values())
        is_exact = not self.interval.low < self.interval.high
        return estimate if is_exact else f"{estimate} [{low}, {high}]"


def judge(claim: Claim, results: Results) -> Finding:
    """Measure a claim. With any failed or missing fit in its cells, it is inconclusive."""
    runs = select_runs(claim, results)
    lacking = shortfall(runs)
    try:
        finding = _measure(claim, gather_points(claim, results, runs))
    except ValueError as error:
        return Finding(claim, UNKNOWN, INCONCLUSIVE, lacking or str(error))
    return replace(finding, verdict=INCONCLUSIVE, note=lacking) if lacking else finding


def decide(interval: Interval, low: float, high: float, is_bound: bool) -> str:
    """The verdict for an interval against the margin from `low` to `high`."""
    if low <= interval.low and interval.high <= high:
        return "tight" if is_bound else "confirmed"
    if interval.high < low:
        return "loose" if is_bound else "refuted"
    if interval.low > high:
        return "violated" if is_bound else "refuted"
    return INCONCLUSIVE


def verdict_table(findings: list[Finding]) -> pd.DataFrame:
    """A row for each claim."""
    columns = ["claim", "estimate", "low", "high", "expected", "verdict", "kind", "target", "margin"]
    columns += ["points", "lack_of_fit_p", "worst_residual", "note"]
    rows = []
    for finding in findings:
        claim, fit = finding.claim, finding.regression
        row = [claim.name, *vars(finding.interval).values(), claim.expected, finding.verdict]
        row += [claim.kind, claim.target, claim.margin, len(finding.points.columns) if finding.points else 0]
        rows.append([*row, fit and fit.lack_of_fit_p, fit and fit.worst_residual, finding.note])
    return pd.DataFrame(rows, columns=columns)


def _measure(claim: Claim, points: Points) -> Finding:
    estimates = points.estimates
    if claim.kind == "tolerance":
        worst = float(np.exp(estimates.values.max()))
        verdict = "confirmed" if worst <= claim.target else "refuted"
        return Finding(claim, Interval(worst, worst, worst), verdict, points=points)
    if not np.isfinite(estimates.values).all():
        raise ValueError(f"{claim.metric} must be positive and finite in every cell, for its logarithm")
    if min(cell.n_replicates for cell in estimates.cells) < 2:
        raise ValueError("an interval needs at least 2 replicates in every cell")
    if claim.is_slope:
        regression = regress(estimates, design_matrix(claim, points.columns))
        slope = regression.coefficients[0]
        verdict = decide(slope, claim.target - claim.margin, claim.target + claim.margin, claim.is_bound)
        return Finding(claim, slope, verdict, points=points, regression=regression)
    size = estimates.values.size
    logs = _worst_point(claim, estimates) if claim.every_cell else estimates.interval(np.full(size, 1 / size))
    level = Interval(*np.exp([logs.estimate, logs.low, logs.high]).tolist())
    verdict = decide(level, *level_margin(claim), claim.is_bound)
    return Finding(claim, level, verdict, points=points)


def level_margin(claim: Claim) -> tuple[float, float]:
    """The levels that count as equal to the target."""
    return claim.target * (1 - claim.margin), claim.target * (1 + claim.margin)


def _worst_point(claim: Claim, estimates: Estimates) -> Interval:
    """The highest point for a bound; for an equality, the point farthest from the target.

    To pass, every point must pass its own test, which needs no correction. To fail, one point is enough,
    so that takes Bonferroni's.
    """
    values, own = estimates.values, estimates.half_widths()
    joint = estimates.half_widths(ALPHA / values.size)
    if claim.is_bound:
        return Interval(values.max(), (values - joint).max(), (values + own).max())
    low, high = level_margin(claim)
    outside = np.maximum(np.exp(values - joint) - high, low - np.exp(values + joint))
    if outside.max() > 0:
        worst = outside.argmax()
        return Interval(values[worst], values[worst] - joint[worst], values[worst] + joint[worst])
    farthest = np.abs(np.exp(values) - claim.target).argmax()
    return Interval(values[farthest], (values - own).min(), (values + own).max())
