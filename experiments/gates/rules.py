"""What the gates make of one estimator's rows. docs/gate.md gives the rules and their calibration."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from topicrates.analysis.claims import Claim
from topicrates.analysis.formula import evaluate
from topicrates.analysis.regression import Estimates, Interval, estimate_cell
from topicrates.analysis.results import OK, Results, failed_draws_text, faults, is_undrawn
from topicrates.analysis.verdicts import Finding, judge
from topicrates.experiments.gates.designs import with_designs

MARGIN = 0.05
MAX_EXCESS = 1.3  # Topic-SCORE's vertices cost it up to 1.2, and half the documents would cost 1.41
# Both are multiples of a cell's median error. Sound code gives twice that now and then, which the judge
# would take for a gross failure. So the slope is of capped errors, and useless fits have their own rule.
CAP, USELESS = 1.4, 4
DESIGN_MARGINS = 2  # one design has a fifth of the fits, and so about twice the standard error


@dataclass(frozen=True, eq=False)
class Problem:
    """A reason to fail, with the row of the fit that shows it best."""

    text: str
    fit: pd.Series


@dataclass(frozen=True, eq=False, kw_only=True)
class Rate(Finding):
    """The finding on the slope, with the level: the error over against^slope.

    `designs` has each design's slope, its level, and its excess: the error over the predicted one.
    """

    level: Interval
    designs: pd.DataFrame

    @property
    def slope(self) -> Interval:
        return self.interval

    def __str__(self) -> str:
        return f"{super().__str__()}\nlevel {shown(self.level)}\n{_as_text(self.designs)}"


@dataclass(frozen=True, eq=False)
class Ratio:
    """The error over the baseline's, on all designs together and on each."""

    interval: Interval
    designs: pd.DataFrame

    def __str__(self) -> str:
        return f"error over the baseline's: {shown(self.interval)}\n{_as_text(self.designs)}"


def failed_fits(runs: pd.DataFrame) -> list[Problem]:
    """A problem for each estimator and design with a fit that gave no answer."""
    problems = []
    if len(draws := faults(runs[is_undrawn(runs)])):
        problems.append(
            Problem(f"{failed_draws_text(len(draws))} ({draws['status'].iloc[0]})", draws.iloc[0])
        )
        runs = runs[~is_undrawn(runs)]
    for (label, design), rows in with_designs(runs).groupby(["estimator", "design"], sort=False):
        if len(failed := rows[rows["status"] != OK]):
            first = failed.iloc[0]
            text = f"{len(failed)} of the {label}'s {len(rows)} fits failed with {design} ({first['status']})"
            problems.append(Problem(text, first))
    return problems


def judge_rate(
    results: Results, claim: Claim, max_level: float | None, max_excess: float | None
) -> tuple[Rate, list[Problem]]:
    """Judge successful fits by the claim on their slope, and by the two limits on their level."""
    runs = with_designs(results.runs)
    medians = runs.groupby("cell")["l1"].transform("median")
    finding = judge(claim, replace(results, runs=runs.assign(l1=runs["l1"].clip(upper=CAP * medians))))
    x = pd.Series(evaluate(claim.against, runs), runs.index)
    level, levels = ratios(runs, x**claim.target)
    excesses = ratios(runs, runs["l1_predicted"])[1]
    slopes = {name: _slope(x[rows.index], rows) for name, rows in runs.groupby("design", sort=False)}
    table = pd.DataFrame({"slope": slopes, "level": _estimates(levels), "excess": _estimates(excesses)})
    found: dict[str, Any] = {}
    for design, count in runs["design"][runs["l1"] > USELESS * medians].value_counts().items():
        found[f"with {design}, {count} of the fits had over {USELESS} times their cell's median error"] = (
            design
        )
    if not finding.is_expected:
        design = (table["slope"] - claim.target).abs().fillna(0).idxmax()
        found[f"the slope is {finding.verdict}, and is farthest off with {design}"] = design
    if max_level is not None and level.high > max_level:
        design = table["level"].idxmax()
        found[
            f"the level is not shown to be under max_level = {max_level:g}; it is highest with {design}"
        ] = design
    for design, excess in excesses.items():
        if max_excess is not None and excess.high > max_excess:
            text = f"the error is {shown(excess)} times the predicted one with {design}"
            text += f", where max_excess = {max_excess:g}"
            if excess.high == max(each.high for each in excesses.values()):
                text += f". If the method is sound but less efficient, raise that above {excess.high:.3f}"
            found[text] = design
    return Rate(**vars(finding), level=level, designs=table), _problems(found, runs, runs["l1_predicted"])


def judge_ratio(runs: pd.DataFrame, baseline: np.ndarray, margin: float) -> tuple[Ratio, list[Problem]]:
    """Judge successful fits by the `baseline`'s errors on the same corpora."""
    runs = with_designs(runs)
    reference = pd.Series(baseline, runs.index)
    whole, designs = ratios(runs, reference)
    table = pd.DataFrame.from_dict({name: vars(ratio) for name, ratio in designs.items()}, orient="index")
    found: dict[str, Any] = {}
    for design, ratio in sorted(designs.items(), key=lambda item: -item[1].estimate):
        if ratio.low > 1 + margin or ratio.high > 1 + DESIGN_MARGINS * margin:
            found[f"with {design}, {_against_margin(ratio, margin)}"] = design
    if whole.high > 1 + margin:
        design = str(table["estimate"].idxmax())
        found[f"over all designs, {_against_margin(whole, margin)}; it is worst with {design}"] = design
    return Ratio(whole, table.rename(columns={"estimate": "ratio"})), _problems(found, runs, reference)


def ratios(runs: pd.DataFrame, reference: pd.Series) -> tuple[Interval, dict[str, Interval]]:
    """The geometric mean over cells of (mean error / mean reference): of all cells, and of each design's."""
    cells = list(runs.groupby("cell").indices.values())
    errors, others = (column.to_numpy(float)[:, None] for column in (runs["l1"], reference))
    estimates = Estimates([estimate_cell(errors[rows], "mean", others[rows]) for rows in cells])
    names = runs["design"].to_numpy()[[rows[0] for rows in cells]]
    designs = {name: estimates.geometric_mean(np.flatnonzero(names == name)) for name in dict.fromkeys(names)}
    return estimates.geometric_mean(), designs


def shown(interval: Interval) -> str:
    return "{:.3f} [{:.3f}, {:.3f}]".format(*vars(interval).values())


def _against_margin(ratio: Interval, margin: float) -> str:
    remark = "over the margin" if ratio.low > 1 + margin else "too uncertain to pass without more replicates"
    return f"the error is {shown(ratio)} times the baseline's, which is {remark}"


def _problems(found: dict[str, str], runs: pd.DataFrame, reference: pd.Series) -> list[Problem]:
    """Each text, with the worst fit of its design."""
    worst = (runs["l1"] / reference).groupby(runs["design"]).idxmax()
    return [Problem(text, runs.loc[worst[design]]) for text, design in found.items()]


def _slope(x: pd.Series, rows: pd.DataFrame) -> float:
    means = pd.DataFrame({"x": x, "y": rows["l1"]}).groupby(rows["cell"]).mean().apply(np.log)
    return np.polyfit(means["x"], means["y"], 1)[0] if means["x"].nunique() > 1 else np.nan


def _estimates(intervals: dict[str, Interval]) -> dict[str, float]:
    return {name: interval.estimate for name, interval in intervals.items()}


def _as_text(table: pd.DataFrame) -> str:
    return table.to_string(float_format="{:.3f}".format)
