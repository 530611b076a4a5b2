"""Figures that set estimators side by side."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from topicrates.analysis.comparisons import BY_DESIGN, BY_ESTIMATOR, Comparison, Panel, panel_runs
from topicrates.analysis.figures.curves import draw_curves, label_ends
from topicrates.analysis.figures.looks import MOST_IN_COLOUR, Looks, estimator_looks, greyed, in_colour
from topicrates.analysis.figures.naming import Names, is_share
from topicrates.analysis.figures.rows import (
    draw_designs,
    draw_rows,
    draw_times,
    explain_gaps,
    finish_rows,
    ratios_to_baseline,
)
from topicrates.analysis.figures.settings import DEFAULT_STYLE, Style
from topicrates.analysis.figures.sheet import Sheet, panels
from topicrates.analysis.figures.ticks import tidy_axis
from topicrates.analysis.formula import evaluate, names_in
from topicrates.analysis.phrases import listed
from topicrates.analysis.ranking import LOWEST, is_yes_or_no, on_common_cells
from topicrates.analysis.results import OK, Results, count_faults, failed_draws_text, is_undrawn
from topicrates.analysis.samples import column

CURVES, TIMES, ROWS = "curves", "times", "rows"  # with BY_DESIGN and BY_ESTIMATOR, the kinds of panel
NAME_EMS, ROWS_EMS, LABELLED_EMS = 11, 10, 25  # room for estimators' names, and the narrowest panels
MOST_NAMED = 3  # settings in a remark under a title


@dataclass(frozen=True)
class Field:
    """The estimators of a figure: their looks, and their names with their failures."""

    looks: Looks
    texts: dict[str, str]

    @property
    def is_crowded(self) -> bool:
        return len(self.looks) > MOST_IN_COLOUR


def panel_kinds(comparison: Comparison, results: Results) -> list[str]:
    """How each panel is drawn. A crowd's errors and times take a row for each estimator."""
    all_runs = [panel_runs(comparison, panel, results) for panel in comparison.panels]
    return _kinds(comparison, results, len(_failures(all_runs)) > MOST_IN_COLOUR)


def _kinds(comparison: Comparison, results: Results, is_crowded: bool) -> list[str]:
    kinds: dict[str | None, str] = {None: ROWS if is_crowded else TIMES, BY_ESTIMATOR: BY_ESTIMATOR}
    kinds |= {} if BY_DESIGN in results.settings else {BY_DESIGN: BY_DESIGN}
    return [kinds.get(panel.against, CURVES) for panel in comparison.panels]


def draw_comparison(comparison: Comparison, results: Results, style: Style = DEFAULT_STYLE) -> Figure:
    """A panel for each set of cells. Each estimator's failures stand beside its name."""
    all_runs = [panel_runs(comparison, panel, results) for panel in comparison.panels]
    failed, names = _failures(all_runs), Names(style.labels)
    labels, looks = list(failed.index), estimator_looks(list(results.runs["estimator"].unique()))
    field = Field(
        greyed(
            {label: looks[label] for label in labels}, in_colour(labels, comparison.baseline, style.highlight)
        ),
        {
            label: names.estimator(label) + f" ({failed[label]} failed)" * bool(failed[label])
            for label in labels
        },
    )
    kinds = _kinds(comparison, results, field.is_crowded)
    ranks = pd.concat(
        r.groupby(["cell", "estimator"])["value"].mean().groupby("cell").rank(pct=True) for r in all_runs
    )
    order = list(ranks.groupby("estimator").mean().reindex(labels).sort_values(kind="stable").index)
    with panels(len(all_runs), style, **_room(kinds, all_runs, field, style)) as sheet:
        for index, (panel, kind, runs) in enumerate(zip(comparison.panels, kinds, all_runs, strict=True)):
            axes, metric = sheet.axes[index], panel.y_label or names.axis(panel.metric)
            if runs["value"].isna().all():
                sheet.title(axes, panel.title)
                sheet.say(
                    axes,
                    "Every estimator was given K" if runs["was_given_k"].any() else "No fit gave this metric",
                )
            elif kind == BY_DESIGN:
                sheet.title(axes, panel.title)
                stars = " (* some fits failed)" * bool(count_faults(runs)[0])
                key = f"{metric}, as a multiple of the best{stars}"
                draw_designs(sheet, axes, runs, results.settings, panel.x_label or key)
            elif kind == BY_ESTIMATOR:
                _draw_ratios(sheet, axes, panel, runs, field, str(comparison.baseline))
            else:
                _draw_means(
                    sheet, axes, panel, runs, field, results.settings, order if kind == ROWS else None
                )
                if set(kinds) == {ROWS} and index % sheet.columns:
                    axes.tick_params(labelleft=False)
        _fill_legend(sheet, kinds, field, _each_once(all_runs))
    return sheet.figure


def _each_once(all_runs: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(all_runs).drop_duplicates(["cell", "replicate", "estimator"])


def _failures(all_runs: list[pd.DataFrame]) -> pd.Series:
    """The failed fits of each estimator that the figure shows."""
    shown = _each_once(all_runs)
    failed = ((shown["status"] != OK) & ~is_undrawn(shown)).groupby(shown["estimator"], sort=False).sum()
    drawn = pd.concat(all_runs).groupby("estimator")[["value", "was_given_k"]].max()
    return failed.drop(drawn.index[drawn["was_given_k"] & drawn["value"].isna()])


def _room(kinds: list[str], all_runs: list[pd.DataFrame], field: Field, style: Style) -> dict[str, Any]:
    """What `panels` must know of panels that hold names."""
    em, count = style.font_size / 72, len(field.looks)
    if BY_DESIGN in kinds:
        cells = max(
            runs["cell"].nunique() for kind, runs in zip(kinds, all_runs, strict=True) if kind == BY_DESIGN
        )
        return {"columns": 1, "lines": 1.45 * cells, "is_table": set(kinds) == {BY_DESIGN}}
    if set(kinds) == {ROWS}:
        margin = min(NAME_EMS * em, style.width / 2)
        return {
            "columns": max(int((style.width - margin) / (ROWS_EMS * em)), 1),
            "lines": 1.15 * count,
            "margin": margin,
        }
    if field.is_crowded or BY_ESTIMATOR in kinds:
        lines = (1.2 if BY_ESTIMATOR in kinds else 1.0) * count
        return {"columns": max(int(style.width / (LABELLED_EMS * em)), 1), "lines": lines}
    return {}


def _fill_legend(sheet: Sheet, kinds: list[str], field: Field, shown: pd.DataFrame) -> None:
    """A crowd is named in its panels, so its legend has only the estimators without a single point."""
    drawn = set(shown.dropna(subset="value")["estimator"])
    for label, look in field.looks.items():
        if {CURVES, TIMES} & set(kinds) and not (field.is_crowded and label in drawn):
            sheet.legend[field.texts[label]] = Line2D([], [], **look)
    if draws := count_faults(shown)[1]:
        sheet.legend[failed_draws_text(draws)] = Line2D([], [], ls="none")


def _draw_means(
    sheet: Sheet,
    axes: Axes,
    panel: Panel,
    runs: pd.DataFrame,
    field: Field,
    settings: list[str],
    rows: list[str] | None,
) -> None:
    """Curves along `against`, or the metric and the time. With `rows`, those estimators get a row each."""
    against, metric = panel.against or "seconds", panel.y_label or sheet.names.axis(panel.metric)
    done = runs.assign(x=evaluate(against, runs)).dropna(subset=["value", "x"])
    if done.empty:
        sheet.title(axes, panel.title)
        return sheet.say(axes, f"No fit gave {sheet.names.formula(against)}")
    if is_categorical := done["x"].dtype.kind not in "iuf":
        codes, categories = pd.factorize(done["x"])
        done = done.assign(x=codes)
        sheet.categories(axes, [sheet.names.word(str(word)) for word in categories])
    # Cells that share an x make one point, which is fair only if they are the same for every estimator.
    at = done.groupby("cell")["x"].transform("mean").round(12) if panel.against else 0
    shown = pd.concat(on_common_cells(part) for _, part in done.assign(at=at).groupby("at"))
    lacking = set(done["estimator"]) - set(shown["estimator"]) if panel.against is None else set()
    remarks = [_mixing(panel, shown, done["cell"].nunique(), settings, sheet.names)]
    remarks += [f"{len(lacking)} not drawn, for lack of some cells"] * bool(lacking and rows is None)
    sheet.title(axes, panel.title, *remarks)
    points = _points(shown)
    is_log = points["y"].min() > 0 and suits_log_axis(panel, shown["value"])
    if rows is not None:
        sheet.label(axes, panel.x_label or metric, "")
        draw_rows(sheet, axes, points, {label: field.texts[label] for label in rows}, field.looks)
        draw_times(sheet, axes, points, rows)
        explain_gaps(sheet, axes, rows, set(shown["estimator"]), lacking)
        return finish_rows(axes, is_log)
    sheet.label(axes, panel.x_label or ("" if is_categorical else sheet.names.axis(against)), metric)
    axes.set_yscale("log" if is_log else "linear")
    draw_curves(axes, points, field.looks, is_categorical)
    if panel.target and (targets := np.unique(column(panel.target, shown))).size == 1:
        sheet.legend["target"] = axes.axhline(targets[0], color="k", ls="--", lw=0.7, zorder=1)
    if not is_categorical:
        axes.set_xscale("log" if points["x"].min() > 0 and not is_share(against) else "linear")
        tidy_axis(axes.xaxis, points["x"])
    if is_yes_or_no(shown["value"]):
        axes.set_ylim(-0.05, 1.05)
    is_count = panel.metric.strip() == "topics_found"
    tidy_axis(axes.yaxis, np.arange(shown["value"].max() + 2) if is_count else ())
    if field.is_crowded:
        label_ends(sheet, axes, points, field.texts, field.looks)


def _mixing(panel: Panel, shown: pd.DataFrame, n_cells: int, settings: list[str], names: Names) -> str:
    """What a reader must know if a point, or a line, does not belong to one design."""
    if panel.against is None:
        count = shown["cell"].nunique()
        return f"Means over {count}{f' of {n_cells}' * (count < n_cells)} cells" * (n_cells > 1)
    counts = shown.groupby("at")[settings].nunique(dropna=False).max()
    moving = [name for name in names_in(panel.against) & set(settings) if shown[name].nunique() > 1]
    is_joined = len(moving) > 1
    mixed = [names.formula(name) for name in settings if counts[name] > 1 or (is_joined and name in moving)]
    if not mixed:
        return ""
    start = "Curves mix cells that differ in" if is_joined else "Points average over"
    return f"{start} {listed(mixed) if len(mixed) <= MOST_NAMED else 'several settings'}"


def _draw_ratios(
    sheet: Sheet, axes: Axes, panel: Panel, runs: pd.DataFrame, field: Field, baseline: str
) -> None:
    """A row for each estimator, with its ratio to the baseline in each of its cells."""
    metric = panel.y_label or sheet.names.axis(panel.metric)
    sheet.title(axes, panel.title)
    sheet.label(axes, panel.x_label or f"{metric}, relative to {sheet.names.estimator(baseline)}", "")
    ratios = ratios_to_baseline(runs, baseline)
    labels = [label for label in runs["estimator"].unique() if label != baseline and label in field.texts]
    order = ratios.groupby("estimator")["y"].max().reindex(labels).sort_values().index
    draw_rows(sheet, axes, ratios, {label: field.texts[label] for label in order}, field.looks)
    axes.axvline(1, color="k", ls="--")
    finish_rows(axes, bool((ratios["y"] > 0).all()))


def suits_log_axis(panel: Panel, values: pd.Series) -> bool:
    """Errors do. A metric that stays near a target does not, nor does any that may be a proportion."""
    if is_share(panel.metric) or is_yes_or_no(values):
        return False
    is_free = panel.target is None or values.max() > 10 * values.min()
    return panel.standard == LOWEST or (is_free and values.max() > 1)


def _points(runs: pd.DataFrame) -> pd.DataFrame:
    """For each estimator and `at`, the mean of the cells' means and its standard error."""
    groups = runs.groupby(["estimator", "at", "cell"])
    cells = groups.agg(x=("x", "mean"), y=("value", "mean"), se=("value", "sem"))
    places = cells.assign(variance=cells["se"] ** 2).groupby(["estimator", "at"])
    errors = (places["variance"].mean() / places.size()) ** 0.5
    return places[["x", "y"]].mean().assign(se=errors).reset_index()
