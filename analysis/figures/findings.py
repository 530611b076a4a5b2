"""A panel for each claim: points with error bars, the fit, the theory and the verdict."""

import textwrap
from dataclasses import astuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from topicrates.analysis.claims import Claim
from topicrates.analysis.designs import labels
from topicrates.analysis.figures.style import label_panel, panels, readable, series_style, tidy_log_axis
from topicrates.analysis.formula import evaluate
from topicrates.analysis.points import Points
from topicrates.analysis.regression import ALPHA, Floats
from topicrates.analysis.verdicts import Finding, cell_proportions, margin_of

CURVE_DASHES = (":", "-.", (0, (5, 1, 1, 1, 1, 1)))
SMALLEST = 1e-17  # where an exact zero is drawn on a log axis


def draw_findings(findings: list[Finding]) -> Figure:
    """One figure, with a panel for each finding."""
    with panels(len(findings)) as (figure, all_axes):
        for finding, axes in zip(findings, all_axes, strict=True):
            claim = finding.claim
            label_panel(axes, claim.title or claim.name, x_label(claim), y_label(claim))
            headline = f"{claim.quantity} {finding.measured}: {finding.verdict}"
            if claim.kind == "tolerance":
                headline = f"largest {finding.measured}: {finding.verdict}"
            headline = "\n".join([headline, *textwrap.wrap(finding.note, 50)])
            if finding.points is None:
                axes.text(0.5, 0.5, headline, ha="center", transform=axes.transAxes)
            else:
                _draw_panel(axes, finding, finding.points, headline)
    return figure


def x_label(claim: Claim) -> str:
    return claim.x_label or readable(claim.against)


def y_label(claim: Claim) -> str:
    label = readable(claim.metric)
    if not isinstance(claim.statistic, str):
        label = f"{100 * claim.statistic:g}% quantile of {label}"
    if claim.rivals:
        label += f", relative to {claim.rivals[0] if len(claim.rivals) == 1 else 'the best rival'}"
    if claim.controls:
        label += f", adjusted for {' and '.join(map(readable, claim.controls))}"
    return claim.y_label or label


def _draw_panel(axes: Axes, finding: Finding, points: Points, headline: str) -> None:
    claim, shift = finding.claim, _control_effects(finding, points)
    x, categories = _positions(claim, points)
    y, low, high = _heights(claim, points, shift)
    series = np.array(labels(claim.series, points.columns))
    groups = {label: _in_order(series == label, x) for label in dict.fromkeys(series.tolist())}
    for index, (label, members) in enumerate(groups.items()):
        bars, name = np.abs([y - low, high - y])[:, members], readable(label) or None
        beside = 0.5 * (index - (len(groups) - 1) / 2) / len(groups) if categories else 0
        axes.errorbar(
            x[members] + beside, y[members], bars, ls="", elinewidth=0.8, label=name, **series_style(index)
        )
    if finding.regression is None:
        _draw_level(axes, claim)
    else:
        designs = finding.regression.designs
        lines = [_in_order(designs == number, x) for number in range(designs.max() + 1)]
        colours = {label: series_style(index)["color"] for index, label in enumerate(groups)}
        is_own = len(lines) > 1 and all(len(set(series[members])) == 1 for members in lines)
        fitted = np.exp(finding.regression.fitted - shift)
        _draw_slopes(
            axes, claim, x, fitted, [(m, colours[series[m[0]]] if is_own else "0.55") for m in lines]
        )
    _draw_curves(axes, claim, points, x, y, list(groups.values()))
    axes.set(xscale="log" if x.min() > 0 else "linear", yscale="linear" if claim.is_proportion else "log")
    if categories:
        axes.set_xticks(range(len(categories)), categories, rotation=20, ha="right")
        axes.set_xlim(-0.5, len(categories) - 0.5)
    _add_legend(axes, headline)
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":
            tidy_log_axis(axis)


def _in_order(is_member: np.ndarray, x: Floats) -> np.ndarray:
    members = np.flatnonzero(is_member)
    return members[np.argsort(x[members], kind="stable")]


def _positions(claim: Claim, points: Points) -> tuple[Floats, list[str]]:
    """Each point's x. For a setting given in words that is the word's number, and the words come too."""
    if np.asarray(evaluate(claim.against, points.columns)).dtype.kind in "biuf":
        return points.values(claim.against), []
    numbers, words = pd.factorize(np.array(labels([claim.against], points.columns)))
    return numbers.astype(float), words.tolist()


def _heights(claim: Claim, points: Points, shift: Floats) -> tuple[Floats, ...]:
    """Each point's value, and the ends of its interval."""
    if claim.is_proportion:
        return tuple(np.array([astuple(interval) for interval in cell_proportions(points, ALPHA)]).T)
    y = np.maximum(np.exp(points.estimates.values - shift), SMALLEST)
    factor = np.exp(np.nan_to_num(points.estimates.half_widths()))
    return y, y / factor, y * factor


def _control_effects(finding: Finding, points: Points) -> Floats:
    """What the controls add to each log value, so that the panel can show the partial slope."""
    shift = np.zeros(len(points.columns))
    if finding.regression is not None:
        for control, effect in zip(finding.claim.controls, finding.regression.coefficients[1:], strict=False):
            logs = np.log(points.values(control))
            shift += effect.estimate * (logs - logs.mean())
    return shift


def _draw_slopes(
    axes: Axes, claim: Claim, x: Floats, fitted: Floats, lines: list[tuple[np.ndarray, str]]
) -> None:
    for index, (members, colour) in enumerate(lines):
        axes.plot(x[members], fitted[members], color=colour, lw=0.8, zorder=1, label=None if index else "fit")
    # Theory gives no constant: an equality is drawn through a fit's centre, a bound from its start.
    longest = max((members for members, _ in lines), key=lambda members: np.ptp(np.log(x[members])))
    x, fitted = x[longest], fitted[longest]
    pivot = np.log([x[0], fitted[0]]) if claim.is_bound else np.log([x, fitted]).mean(axis=1)
    theory = np.exp(pivot[1] + claim.target * (np.log(x) - pivot[0]))
    axes.plot(x, theory, "k--", zorder=1, label=f"claim: {claim.statement}")


def _draw_level(axes: Axes, claim: Claim) -> None:
    axes.axhline(max(claim.target, SMALLEST), color="k", ls="--", zorder=1, label=f"claim: {claim.statement}")
    if claim.kind in ("level", "proportion"):
        margin = margin_of(claim)
        axes.axhspan(
            max(margin.low, 0 if claim.is_proportion else claim.target / 10),
            margin.high,
            color="0.92",
            zorder=0,
        )


def _draw_curves(
    axes: Axes, claim: Claim, points: Points, x: Floats, y: Floats, groups: list[np.ndarray]
) -> None:
    for number, (name, formula) in enumerate({**claim.curves, **claim.scaled_curves}.items()):
        curve, dashes = points.values(formula), CURVE_DASHES[number % len(CURVE_DASHES)]
        for index, members in enumerate(groups):
            scale = y[members[0]] / curve[members[0]] if name in claim.scaled_curves else 1
            colour = series_style(index)["color"] if len(groups) > 1 else "0.2"
            axes.plot(x[members], scale * curve[members], ls=dashes, c=colour, label=None if index else name)


def _add_legend(axes: Axes, headline: str) -> None:
    """Put the verdict and the legend in a band above the data, where they hide nothing."""
    count = len(axes.get_legend_handles_labels()[1])
    longest = max(map(len, axes.get_legend_handles_labels()[1]))
    n_columns = 2 if count > 2 and longest < 32 else 1
    band = min(0.09 + 0.06 * (headline.count("\n") - (-count // n_columns)), 0.6)
    if axes.get_yscale() == "log":
        low, high = np.log(axes.get_ylim())
        # A level result must look level, so the data get at least a factor of 1.5.
        padding = max(np.log(1.5) - (high - low), 0) / 2
        low, high = low - padding, high + padding
        axes.set_ylim(np.exp(low), np.exp(low + (high - low) / (1 - band)))
    else:
        low, high = axes.get_ylim()
        axes.set_yticks([tick for tick in axes.get_yticks() if max(low, 0) <= tick <= min(high, 1 + 1e-9)])
        axes.set_ylim(low, low + (high - low) / (1 - band))
    axes.legend(
        loc="upper left",
        ncols=n_columns,
        title=headline,
        alignment="left",
        title_fontproperties={"weight": "bold", "size": 7.5},
        borderaxespad=0.2,
        columnspacing=1,
    )
