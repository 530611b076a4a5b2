"""A claim's verdict, by equivalence test. docs/verdicts.md gives the rules and their calibration."""

from dataclasses import dataclass, replace
from functools import partial
from math import ceil

import numpy as np
import pandas as pd

from topicrates.analysis.bends import LOWER_HALF, UPPER_HALF, Stretch, slope_over, slopes_across, stretches
from topicrates.analysis.claims import HOLDING, Claim
from topicrates.analysis.decisions import INCONCLUSIVE, Margin, decide, growth_needed, worst_point
from topicrates.analysis.designs import Designs, Sweep, find_designs, other_sweeps
from topicrates.analysis.failures import largest_share
from topicrates.analysis.phrases import rounded
from topicrates.analysis.points import Points, gather_points
from topicrates.analysis.proportions import proportion_interval
from topicrates.analysis.regression import Estimates, Interval, Regression, regress
from topicrates.analysis.results import MISSING, OK, Results
from topicrates.analysis.samples import select_runs, shortfall

UNKNOWN = Interval(np.nan, np.nan, np.nan)
LARGE_BEND = 2  # margins, between a stretch's slope and the target
SWEEP = 3  # values of a setting: two cannot tell a change of rate from a change of level
HALF_MARGINS = 3  # half of a curve gives a slope with about three times the standard error
FAILURES_IN_A_CELL = 5  # with so many, a cell's own mean allows for them
MOST_REPLICATES = 100_000


@dataclass(frozen=True, eq=False)
class Finding:
    """A claim with its measurement. `note` says what decided the verdict, if the interval did not.

    For an inconclusive claim, `replicates_needed` is the number in each cell that would probably decide it.
    It is infinite if no number would.
    """

    claim: Claim
    interval: Interval
    verdict: str
    note: str = ""
    points: Points | None = None
    regression: Regression | None = None
    replicates_needed: float | None = None
    fitted_designs: Designs | None = None

    @property
    def is_expected(self) -> bool:
        return self.verdict in (HOLDING if self.claim.expected == "holds" else [self.claim.expected])

    def __str__(self) -> str:
        parts = [f"{self.claim.statement}: measured {self.measured}, {self.verdict}", self.note, self.advice]
        return "; ".join(filter(None, parts))

    @property
    def measured(self) -> str:
        """The estimate and its interval, as text."""
        return "no estimate" if np.isnan(self.interval.estimate) else _shown(self.interval, self.claim)

    @property
    def advice(self) -> str:
        if self.replicates_needed is None:
            return ""
        if self.replicates_needed > MOST_REPLICATES:
            return "no number of replicates would decide it"
        return f"about {rounded(self.replicates_needed)} replicates would decide it"

    @property
    def failures_excluded(self) -> float | None:
        """The most that the share of gross failures can be, if it is the same in every cell."""
        if self.points is None or self.points.gross is None:
            return None
        return largest_share(self.points.gross, sum(self.points.replicates))


def judge(claim: Claim, results: Results) -> Finding:
    """Measure a claim. With any failed or missing fit in its cells, it is inconclusive."""
    runs = select_runs(claim, results)
    try:
        finding = _measure(claim, gather_points(claim, results, runs), results.settings)
    except ValueError as error:
        finding = Finding(claim, UNKNOWN, INCONCLUSIVE, str(error), replicates_needed=np.inf)
    if lacking := shortfall(runs):
        needed = None if runs["status"].isin([OK, MISSING]).all() else np.inf
        return replace(finding, verdict=INCONCLUSIVE, note=lacking, replicates_needed=needed)
    return finding


def margin_of(claim: Claim) -> Margin:
    """A level's margin is a fraction of it. That of a slope or a proportion is absolute."""
    half = claim.margin * (claim.target if claim.kind.endswith("level") else 1)
    return Margin(claim.target - half, claim.target + half, {"max": 1, "min": -1}.get(claim.kind[:3], 0))


def verdict_table(findings: list[Finding]) -> pd.DataFrame:
    """A row for each claim."""
    columns = ["claim", "estimate", "low", "high", "expected", "verdict", "kind", "target", "margin"]
    columns += ["points", "lack_of_fit_p", "worst_residual", "note", "origin", "designs"]
    columns += ["failures_excluded", "replicates_needed"]
    rows = []
    for finding in findings:
        claim, fit = finding.claim, finding.regression
        row = [claim.name, *vars(finding.interval).values(), claim.expected, finding.verdict]
        row += [claim.kind, claim.target, claim.margin, len(finding.points.columns) if finding.points else 0]
        row += [fit and fit.lack_of_fit_p, fit and fit.worst_residual, finding.note, claim.origin]
        rows.append(
            [*row, fit and fit.designs.max() + 1, finding.failures_excluded, finding.replicates_needed]
        )
    return pd.DataFrame(rows, columns=columns)


def _measure(claim: Claim, points: Points, settings: list[str]) -> Finding:
    if claim.kind == "tolerance":
        worst = float(np.exp(points.estimates.values.max()))
        verdict = "confirmed" if worst <= claim.target else "refuted"
        return Finding(claim, Interval(worst, worst, worst), verdict, points=points)
    if claim.is_proportion:
        return _decided(claim, points, [_proportion(claim, points)])
    if not np.isfinite(points.estimates.values).all():
        raise ValueError(f"{claim.metric} must be positive and finite in every cell, for its logarithm")
    if min(points.replicates) < claim.least_replicates:
        note = f"an interval needs at least {claim.least_replicates} replicates in every cell"
        return Finding(claim, UNKNOWN, INCONCLUSIVE, note, replicates_needed=claim.least_replicates)
    readings = [points.estimates, *points.doubts]
    if not claim.is_slope:
        return _decided(claim, points, [_level(claim, reading) for reading in readings])
    designs = find_designs(claim, points.columns, settings)
    regression = regress(points.estimates, designs.regressors, designs.numbers)
    finding = _decided(claim, points, [reading.interval(regression.contrast) for reading in readings])
    finding = _along_the_curve(
        replace(finding, regression=regression, fitted_designs=designs), points, designs
    )
    return _across_designs(finding, points, other_sweeps(claim, points.columns, settings, designs))


def _decided(claim: Claim, points: Points, readings: list[Interval]) -> Finding:
    """The verdict of an interval that covers every reading of the data."""
    interval, margin = readings[0].covering(readings[1:]), margin_of(claim)
    finding = Finding(claim, interval, decide(interval, margin), points=points)
    if points.gross:
        note = (
            f"{points.gross} of {sum(points.replicates)} fits failed grossly, which the interval allows for"
        )
        finding = replace(finding, note=note)
    if finding.verdict != INCONCLUSIVE:
        return finding
    if points.gross and decide(readings[0], margin) != INCONCLUSIVE:
        needed = max(FAILURES_IN_A_CELL * sum(points.replicates) / points.gross, 2 * min(points.replicates))
        return replace(finding, replicates_needed=ceil(needed))
    return _undecided(finding, points, growth_needed(interval, margin))


def _undecided(finding: Finding, points: Points, growth: float) -> Finding:
    needed = max(np.ceil(growth * min(points.replicates)), finding.replicates_needed or 0)
    return replace(
        finding, verdict=INCONCLUSIVE, replicates_needed=np.inf if needed > MOST_REPLICATES else needed
    )


def _along_the_curve(finding: Finding, points: Points, designs: Designs) -> Finding:
    """A rate must hold in every design and over every stretch. A bound must hold as x grows."""
    claim, margin = finding.claim, margin_of(finding.claim)
    if margin.excludes(finding.interval):
        return finding
    bends = [s for s in stretches(points.estimates, designs, claim.against) if _is_bend(s, margin.two_sided)]
    bends.sort(key=lambda stretch: -abs(stretch.slope.estimate - claim.target))
    for bend in (s for s in bends if margin.excludes(s.slope) and (s.reaches_top or not claim.is_bound)):
        return _decided_by(bend, finding)
    wide = margin.widened(HALF_MARGINS)
    for name, part in {"upper": UPPER_HALF, "lower": LOWER_HALF}.items():
        half = slope_over(points.estimates, designs, part)
        if half is None:
            continue
        if not wide.admits(half) and (part == UPPER_HALF or not claim.is_bound):
            note = f"the slope is {_shown(half, claim)} over the {name} half of {claim.against}"
            finding = _undecided(
                replace(finding, note=finding.note or note), points, growth_needed(half, wide)
            )
        elif finding.verdict == "tight" and not wide.two_sided.admits(half):
            finding = replace(finding, verdict="holds")
    if finding.verdict == "tight" and bends:
        return replace(finding, verdict="holds", note=_described(bends[0], claim))
    return finding


def _across_designs(finding: Finding, points: Points, sweeps: list[Sweep]) -> Finding:
    """A rate must also hold along the other settings of its formula, wherever the grid sweeps them."""
    claim, margin = finding.claim, margin_of(finding.claim)
    if finding.verdict in ("refuted", "violated"):
        return finding
    for bend in (s for s in slopes_across(points.estimates, sweeps, SWEEP) if _is_bend(s, margin)):
        return _decided_by(bend, finding)
    for step in (s for s in slopes_across(points.estimates, sweeps, 2) if _is_bend(s, margin)):
        note = f"{_described(step, claim)}, but pairs of values cannot decide that"
        return replace(finding, note=finding.note or note)
    return finding


def _decided_by(bend: Stretch, finding: Finding) -> Finding:
    verdict = decide(bend.slope, margin_of(finding.claim))
    return replace(finding, verdict=verdict, note=_described(bend, finding.claim), replicates_needed=None)


def _described(stretch: Stretch, claim: Claim) -> str:
    return f"the slope is {_shown(stretch.slope, claim)} {stretch.place}"


def _is_bend(stretch: Stretch, margin: Margin) -> bool:
    """Whether the stretch departs from the target both significantly and by much."""
    estimate = stretch.slope.estimate
    return margin.excludes(stretch.slope) and margin.widened(LARGE_BEND).excludes(
        Interval(estimate, estimate, estimate)
    )


def _level(claim: Claim, estimates: Estimates) -> Interval:
    def each_point(alpha: float) -> list[Interval]:
        return [estimates.geometric_mean(np.array([i]), alpha) for i in range(estimates.values.size)]

    return worst_point(each_point, margin_of(claim)) if claim.every_cell else estimates.geometric_mean()


def _proportion(claim: Claim, points: Points) -> Interval:
    if not all(((values >= 0) & (values <= 1)).all() for values in points.shares):
        raise ValueError(f"{claim.metric} must lie between 0 and 1, to be a proportion")
    if claim.every_cell:
        return worst_point(partial(cell_proportions, points), margin_of(claim))
    return proportion_interval(points.shares)


def cell_proportions(points: Points, alpha: float) -> list[Interval]:
    return [proportion_interval([values], alpha) for values in points.shares]


def _shown(interval: Interval, claim: Claim) -> str:
    style = ".3f" if claim.is_slope or claim.is_proportion else "#.3g"
    estimate, low, high = (format(value, style) for value in vars(interval).values())
    return f"{estimate} [{low}, {high}]" if interval.low < interval.high else estimate
