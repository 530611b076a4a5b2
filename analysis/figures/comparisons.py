"""Figures that set estimators side by side."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from topicrates.analysis.comparisons import Comparison, Panel, panel_runs
from topicrates.analysis.figures.style import label_panel, panels, readable, series_style, tidy_log_axis
from topicrates.analysis.results import OK, Results
from topicrates.analysis.samples import column

LEGEND_INCHES = 2.3


def draw_comparison(comparison: Comparison, results: Results) -> Figure:
    """A panel for each set of cells, and one legend that counts each estimator's failures."""
    all_runs = [panel_runs(comparison, panel, results) for panel in comparison.panels]
    shown = pd.concat(all_runs).drop_duplicates(["cell", "replicate", "estimator"])
    failed = (shown["status"] != OK).groupby(shown["estimator"], sort=False).sum()
    styles = {str(label): series_style(index) for index, label in enumerate(failed.index)}
    with panels(len(all_runs)) as (figure, all_axes):
        for panel, runs, axes in zip(comparison.panels, all_runs, all_axes, strict=True):
            _draw_panel(axes, panel, runs, styles)
        handles = [
            Line2D([], [], label=f"{label} ({count} failed)" if count else label, **styles[str(label)])
            for label, count in failed.items()
        ]
        figure.set_figwidth(figure.get_figwidth() + LEGEND_INCHES)
        figure.legend(handles=handles, loc="outside right center")
    return figure


def _draw_panel(axes: Axes, panel: Panel, runs: pd.DataFrame, styles: dict[str, dict[str, Any]]) -> None:
    against = panel.against or "seconds"
    runs = runs.assign(x=column(against, runs)).dropna(subset="value")
    title = panel.title
    if panel.against is None:
        # One point an estimator is fair only on the cells that all of them ran.
        counts = runs.groupby("cell")["estimator"].transform("nunique")
        runs = runs[counts == counts.max()]
        title += f" ({runs['cell'].nunique()} shared cells)" * (counts.nunique() > 1)
    label_panel(axes, title, readable(against), readable(panel.metric))
    if runs.empty:
        return
    # Cells that share an x are averaged, and the errors of their means add up.
    x = runs.groupby("cell")["x"].transform("mean").round(12) if panel.against else 0
    groups = runs.assign(at=x).groupby(["estimator", "at", "cell"], sort=False)
    cells = groups.agg(x=("x", "mean"), y=("value", "mean"), se=("value", "sem"))
    for label, own in cells.assign(variance=cells["se"] ** 2).groupby("estimator", sort=False):
        points = own.groupby("at").agg(
            x=("x", "mean"), y=("y", "mean"), v=("variance", "mean"), n=("y", "size")
        )
        bars = (points["v"] / points["n"]) ** 0.5
        axes.errorbar(points["x"], points["y"], bars, lw=0.8, elinewidth=0.6, **styles[str(label)])
    axes.set_xscale("log" if cells["x"].min() > 0 else "symlog")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_yscale("log" if cells["y"].min() > 0 else "linear")
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":
            tidy_log_axis(axis)
