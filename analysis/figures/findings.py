"""A panel for each claim: points with error bars, the fit, the theory and the verdict."""

import re
from dataclasses import astuple, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from topicrates.analysis.claims import HOLDING, Claim
from topicrates.analysis.designs import labels
from topicrates.analysis.figures.curves import CATEGORY_WIDTH
from topicrates.analysis.figures.naming import Names, is_share
from topicrates.analysis.figures.settings import Style
from topicrates.analysis.figures.sheet import Sheet, panels
from topicrates.analysis.figures.style import COLOURS, series_style
from topicrates.analysis.figures.ticks import tidy_axis
from topicrates.analysis.formula import evaluate, names_in
from topicrates.analysis.points import Points
from topicrates.analysis.regression import ALPHA, Floats
from topicrates.analysis.verdicts import Finding, cell_proportions, margin_of

CURVE_DASHES = (":", "-.", (0, (9, 2)))
SERIES_GAP = 0.025  # of the x axis, between series that would hide one another
SMALLEST = 1e-17  # where an exact zero is drawn on a log axis
LEAST_RANGE = 1.5  # a level result must look level, so a log axis spans at least this factor


def draw_findings(findings: list[Finding], **style: Any) -> Figure:
    """One figure, with a panel for each finding. `style` takes the keys of a study's `[style]`."""
    if not findings:
        raise ValueError("there are no findings to draw")
    chosen = Style(**style)
    chosen.check([str(finding.claim.estimator) for finding in findings])
    formulas = [formula for finding in findings for formula in finding.claim.formulas]
    names = [*formulas, *(name for formula in formulas for name in names_in(formula))]
    names += [
        str(label) for finding in findings for label in (finding.claim.estimator, *finding.claim.rivals)
    ]
    chosen.warn_of_idle_labels(names, [finding.points.columns for finding in findings if finding.points])
    return draw_claims(findings, chosen)


def draw_claims(findings: list[Finding], style: Style) -> Figure:
    """The panels share a legend, so a series or a curve looks the same in all of them."""
    with panels(len(findings), style) as sheet:
        parted = [_with_series(finding) for finding in findings]
        findings = parted if len(_all_series(parted, sheet.names)) <= len(COLOURS) else findings
        drawn = [(finding.claim, finding.points) for finding in findings if finding.points is not None]
        looks = {label: series_style(index) for index, label in enumerate(_all_series(findings, sheet.names))}
        sheet.legend |= {label: Line2D([], [], ls="", **look) for label, look in looks.items()}
        looks[""] = {"color": "0.2", "marker": "o"} if looks else series_style(0)
        curves = dict.fromkeys(name for claim, _ in drawn for name in {**claim.curves, **claim.scaled_curves})
        dashes = {name: CURVE_DASHES[index % len(CURVE_DASHES)] for index, name in enumerate(curves)}
        for finding, axes in zip(findings, sheet.axes, strict=True):
            # A claim's name is for files, and is shown only to tell panels apart.
            title = _title(finding) if finding.claim.title or len(findings) > 1 else ""
            sheet.title(axes, title, *_verdict_lines(finding, sheet.names) * style.verdict)
            sheet.label(axes, x_label(finding.claim, sheet.names), y_label(finding.claim, sheet.names))
            if finding.points is None:
                sheet.say(axes, "Nothing to draw" if style.verdict else finding.note)
            else:
                _draw_panel(sheet, axes, finding, finding.points, looks, dashes)
        if designs := [finding.regression.designs.max() for finding in findings if finding.regression]:
            fitted = "fitted lines, with a common slope" if max(designs) else "fitted line"
            sheet.legend[fitted] = Line2D([], [], c="0.55")
        if drawn:
            sheet.legend[_claimed([claim for claim, _ in drawn])] = Line2D([], [], c="k", ls="--")
        sheet.legend |= {name: Line2D([], [], c="0.2", ls=dash) for name, dash in dashes.items()}
    return sheet.figure


def x_label(claim: Claim, names: Names) -> str:
    return claim.x_label or names.axis(claim.against)


def y_label(claim: Claim, names: Names) -> str:
    label = names.axis(claim.metric)
    if not isinstance(claim.statistic, str):
        label = f"{100 * claim.statistic:g}% quantile of {label}"
    if claim.rivals:
        rival = names.estimator(claim.rivals[0]) if len(claim.rivals) == 1 else "the best rival"
        label += f", relative to {rival}"
    if claim.controls:
        label += f", adjusted for {' and '.join(map(names.formula, claim.controls))}"
    return claim.y_label or label


def _with_series(finding: Finding) -> Finding:
    """A claim that names no series gets one for each design, if their settings can name them."""
    claim, designs, points = finding.claim, finding.fitted_designs, finding.points
    if claim.series or designs is None or points is None:
        return finding
    if len(set(labels(designs.formulas, points.columns))) != len(designs.names):
        return finding
    return replace(finding, claim=claim.model_copy(update={"series": designs.formulas}))


def _title(finding: Finding) -> str:
    """A title that the data do not support must not read as a fact."""
    title = finding.claim.title
    is_safe = finding.verdict in ("confirmed", *HOLDING) or not title or title.rstrip().endswith("?")
    return (title or finding.claim.name) if is_safe else f"Tested: {title}"


def _verdict_lines(finding: Finding, names: Names) -> list[str]:
    claim = finding.claim
    quantity = "largest" if claim.kind == "tolerance" else "worst " * claim.every_cell + claim.quantity
    note = names.sentence(finding.note)
    lines = [f"Claim: {claim.statement}", f"{quantity.capitalize()} {finding.measured}: {finding.verdict}"]
    return [_with_minus(line) for line in [*lines, re.sub("^the ", "The ", note)]]


def _with_minus(text: str) -> str:
    return re.sub(r"(?<!\w)-(?=\d)", "−", text)


def _claimed(claims: list[Claim]) -> str:
    """The legend's name for the dashed lines, with as much as their claims have in common."""
    what = {f"claimed {'bound on the ' * claim.is_bound}{claim.quantity}" for claim in claims}
    if len(what) > 1:
        return "claimed slope" if all(claim.is_slope for claim in claims) else "claim"
    targets = {claim.target for claim in claims}
    return what.pop() + (_with_minus(f", {targets.pop():g}") if len(targets) == 1 else "")


def _all_series(findings: list[Finding], names: Names) -> list[str]:
    series = (s for f in findings if f.points for s in _series_in_order(f.claim, f.points, names))
    return list(dict.fromkeys(filter(None, series)))


def _series_in_order(claim: Claim, points: Points, names: Names) -> list[str]:
    """Each point's series, with numbers rising and words as the study gives them."""
    values = [
        np.broadcast_to(evaluate(formula, points.columns), len(points.columns)) for formula in claim.series
    ]
    keys = [each if each.dtype.kind in "biuf" else pd.factorize(each)[0] for each in values]
    return names.settings(claim.series, points.columns.iloc[np.lexsort(keys[::-1]) if keys else []])


def _draw_panel(
    sheet: Sheet, axes: Axes, finding: Finding, points: Points, looks: dict[str, Any], dashes: dict[str, Any]
) -> None:
    claim, shift = finding.claim, _control_effects(finding, points)
    x, categories = _positions(claim, points, sheet.names)
    y, low, high = _heights(claim, points, shift)
    series = np.array(sheet.names.settings(claim.series, points.columns))
    groups = {label: _in_order(series == label, x) for label in dict.fromkeys(series.tolist())}
    places = _side_by_side(claim, x, list(groups.values()), bool(categories))
    for label, members in groups.items():
        bars = np.abs([y - low, high - y])[:, members]
        axes.errorbar(places[members], y[members], bars, ls="", elinewidth=0.7, **looks[label])
    if finding.regression is None:
        _draw_level(sheet, axes, claim)
    else:
        designs = finding.regression.designs
        lines = [_in_order(designs == number, x) for number in range(designs.max() + 1)]
        is_own = len(groups) > 1 and all(len(set(series[members])) == 1 for members in lines)
        coloured = [(members, looks[series[members[0]]]["color"] if is_own else "0.55") for members in lines]
        _draw_slopes(axes, claim, x, np.exp(finding.regression.fitted - shift), coloured)
    for name, formula in {**claim.curves, **claim.scaled_curves}.items():
        curve = points.values(formula)
        for label, members in groups.items():
            scale = y[members[0]] / curve[members[0]] if name in claim.scaled_curves else 1
            colour = looks[label]["color"] if len(groups) > 1 else "0.2"
            axes.plot(x[members], scale * curve[members], ls=dashes[name], c=colour)
    _set_scales(axes, claim, x, is_categorical=bool(categories))
    if categories:
        sheet.categories(axes, categories)


def _set_scales(axes: Axes, claim: Claim, x: Floats, is_categorical: bool) -> None:
    """A slope is that of logarithms. Without one, a proportion has a linear axis."""
    if not is_categorical:
        axes.set_xscale("log" if _is_log_x(claim, x) else "linear")
        tidy_axis(axes.xaxis, x)
        if np.ptp(x) == 0 and x[0] > 0:
            axes.set_xlim(x[0] / 2, x[0] * 2)
    if claim.is_proportion or (not claim.is_slope and is_share(claim.metric)):
        axes.set_ylim(*np.clip(axes.get_ylim(), -0.02, 1.02))
        return
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    padding = max(LEAST_RANGE * low / high, 1) ** 0.5
    axes.set_ylim(low / padding, high * padding)
    tidy_axis(axes.yaxis)


def _is_log_x(claim: Claim, x: Floats) -> bool:
    return claim.is_slope or bool(x.min() > 0 and not is_share(claim.against))


def _side_by_side(claim: Claim, x: Floats, groups: list[np.ndarray], is_categorical: bool) -> Floats:
    """Where to draw each point. Series that share every x stand a little apart, unless a line is fitted."""
    if claim.is_slope or not (is_categorical or all(set(x[members]) == set(x) for members in groups)):
        return x
    steps = np.zeros(x.size)
    for index, members in enumerate(groups):
        steps[members] = index - (len(groups) - 1) / 2
    if is_categorical:
        return x + CATEGORY_WIDTH * steps / len(groups)
    steps *= min(SERIES_GAP, 0.1 / len(groups))
    return x * (x.max() / x.min()) ** steps if _is_log_x(claim, x) else x + np.ptp(x) * steps


def _in_order(is_member: np.ndarray, x: Floats) -> np.ndarray:
    members = np.flatnonzero(is_member)
    return members[np.argsort(x[members], kind="stable")]


def _positions(claim: Claim, points: Points, names: Names) -> tuple[Floats, list[str]]:
    """Each point's x. For a setting given in words that is the word's number, and the words come too."""
    if np.asarray(evaluate(claim.against, points.columns)).dtype.kind in "biuf":
        return points.values(claim.against), []
    numbers, words = pd.factorize(np.array(names.settings([claim.against], points.columns)))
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
    for members, colour in lines:
        axes.plot(x[members], fitted[members], color=colour, lw=0.7, zorder=1)
    # Theory gives no constant, so it is drawn through the centre of the longest fit. A bound is drawn from
    # the start of the fit that puts it highest, so that no design seems to break it by its constant alone.
    constants = np.log(fitted) - claim.target * np.log(x)
    if claim.is_bound:
        constant = max(constants[members[0]] for members, _ in lines)
    else:
        longest = max((members for members, _ in lines), key=lambda members: np.ptp(np.log(x[members])))
        constant = constants[longest].mean()
    span = np.sort(x)
    axes.plot(span, np.exp(constant + claim.target * np.log(span)), "k--", zorder=1)


def _draw_level(sheet: Sheet, axes: Axes, claim: Claim) -> None:
    axes.axhline(max(claim.target, SMALLEST), color="k", ls="--", zorder=1)
    if claim.kind in ("level", "proportion"):
        margin = margin_of(claim)
        low = max(margin.low, 0 if claim.is_proportion else claim.target / 10)
        axes.axhspan(low, margin.high, color="0.92", zorder=0)
        sheet.legend["margin"] = Patch(color="0.92")
