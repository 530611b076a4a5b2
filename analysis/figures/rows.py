"""Panels with a row for each estimator or design, which stay legible however many there are."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm

from topicrates.analysis.figures.looks import Looks
from topicrates.analysis.figures.naming import Names
from topicrates.analysis.figures.sheet import Sheet
from topicrates.analysis.figures.ticks import tidy_axis
from topicrates.analysis.figures.typesetting import typeset, width_of
from topicrates.analysis.ranking import is_oracle
from topicrates.analysis.results import OK, is_undrawn

DARKEST = 10  # the ratio to the best at which the shading stops
SHADES = ListedColormap(colormaps["Oranges"](np.linspace(0, 0.67, 64)))  # light enough for black type


def draw_rows(sheet: Sheet, axes: Axes, points: pd.DataFrame, rows: dict[str, str], looks: Looks) -> None:
    """Each estimator's `y` and `se` along its row. `rows` has the rows' texts, from the top."""
    for row, label in enumerate(rows):
        own = points[points["estimator"] == label]
        axes.errorbar(own["y"], [row] * len(own), xerr=own.get("se"), ls="", elinewidth=0.6, **looks[label])
    axes.set_yticks(range(len(rows)), [typeset(text, size=sheet.small) for text in rows.values()])
    axes.set_ylim(max(len(rows), 1) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", color="0.92", lw=0.5)


def draw_times(sheet: Sheet, axes: Axes, points: pd.DataFrame, labels: list[str]) -> None:
    """A column of seconds beside the rows."""
    for label, seconds in zip(points["estimator"], points["x"], strict=True):
        place: Any = {"xycoords": axes.get_yaxis_transform(), "textcoords": "offset points", "va": "center"}
        text = f"{float(f'{seconds:.1g}' if seconds < 1 else f'{seconds:.2g}'):g} s"
        axes.annotate(text, (1, labels.index(label)), (2, 0), size=0.9 * sheet.small, color="0.25", **place)


def explain_gaps(sheet: Sheet, axes: Axes, labels: list[str], drawn: set[str], partial: set[str]) -> None:
    """Say why a row is empty: its estimator has values in only some of the cells (`partial`), or in none."""
    for row, label in enumerate(labels):
        if label not in drawn:
            text = "lacks some cells" if label in partial else "no value"
            font: Any = {"size": 0.9 * sheet.small, "color": "0.45", "style": "italic"}
            axes.text(0.03, row, text, transform=axes.get_yaxis_transform(), va="center", **font)


def ratios_to_baseline(runs: pd.DataFrame, baseline: str) -> pd.DataFrame:
    """Each other estimator's ratio `y` in each of its cells, on the corpora that both fitted."""
    others = runs.loc[runs["estimator"] == baseline, ["cell", "replicate", "value"]]
    pairs = runs[runs["estimator"] != baseline].merge(others.rename(columns={"value": "baseline"}))
    means = (
        pairs.dropna(subset=["value", "baseline"])
        .groupby(["estimator", "cell"])[["value", "baseline"]]
        .mean()
    )
    return (means["value"] / means["baseline"]).rename("y").reset_index()


def ratios_to_best(runs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Cells by estimators: the mean over the best mean, and whether any fit failed.

    An estimator that sees the truth, or that failed in the cell, cannot be its best.
    """
    runs = runs[~is_undrawn(runs)]
    places = runs.assign(failed=runs["status"] != OK).groupby(["cell", "estimator"])
    means, failed = places["value"].mean().unstack(), places["failed"].sum().unstack(fill_value=0) > 0
    rivals = means.mask(failed).drop(columns=[label for label in means.columns if is_oracle(label)])
    best = rivals.min(axis=1)
    ratios = means.div(best.where(best > 0), axis=0)
    order = ratios.median().sort_values(kind="stable").index
    return ratios[order], failed[order]


def design_names(runs: pd.DataFrame, settings: list[str], names: Names) -> list[str]:
    """Each cell's name or, if names do not tell them apart, the settings in which it is unusual."""
    cells = runs.groupby("cell")[settings].first()
    if "cell_name" in cells and cells["cell_name"].is_unique and cells["cell_name"].notna().all():
        return names.settings(["cell_name"], cells)
    varied = [name for name in settings if cells[name].nunique() > 1]
    for name in varied:
        counts = cells[name].value_counts()
        if counts.iloc[0] > len(cells) / 2:
            cells[name] = cells[name].astype(object).mask(cells[name] == counts.index[0])
    return [text or "the usual settings" for text in names.settings(varied, cells)]


def draw_designs(sheet: Sheet, axes: Axes, runs: pd.DataFrame, settings: list[str], key: str) -> None:
    """A row for each design and a column for each estimator, shaded by its ratio to the best.

    The ratios are printed if they fit. If not, a colour bar gives them.
    """
    ratios, failed = ratios_to_best(runs)
    width, size = sheet.style.width / sheet.columns, 0.88 * sheet.small
    names = design_names(runs[~is_undrawn(runs)], settings, sheet.names)
    rows = [typeset(name, 0.46 * width, sheet.small) for name in names]
    columns = [sheet.names.estimator(label) for label in ratios.columns]
    room = width - max(width_of(row, sheet.small) for row in rows) - 0.2
    has_numbers = room / len(columns) > width_of("1.00", size)
    shades = np.ma.masked_invalid(ratios.to_numpy(float).clip(1, DARKEST))
    edges = (np.arange(count + 1) - 0.5 for count in shades.shape[::-1])
    mesh = axes.pcolormesh(*edges, shades, norm=LogNorm(1, DARKEST), cmap=SHADES, edgecolors="white", lw=0.5)
    for (row, place), ratio in np.ndenumerate(ratios.to_numpy(float)):
        if text := _ratio_text(ratio) * has_numbers + "*" * bool(failed.to_numpy()[row, place]):
            font: Any = {"size": size, "weight": "bold" if ratio == 1 else "normal"}
            axes.text(place, row + 0.04, text, ha="center", va="center", in_layout=False, **font)
    if has_numbers:
        sheet.categories(axes, columns, room)
    else:
        tidy_axis(sheet.figure.colorbar(mesh, ax=axes, location="top", extend="max").ax.xaxis)
        texts = [typeset(column, size=sheet.small) for column in columns]
        axes.set_xticks(range(len(texts)), texts, rotation=90, size=min(sheet.small, 72 * room / len(texts)))
        sheet.add_height(axes, 0.5 + max(width_of(text, sheet.small) for text in texts))
    axes.set_yticks(range(len(rows)), rows)
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel=typeset(key, room))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    sheet.add_height(axes, 0.6 * max(row.count("\n") for row in rows) * len(rows) * sheet.small / 72)


def finish_rows(axes: Axes, is_log: bool) -> None:
    axes.set_xscale("log" if is_log else "linear")
    tidy_axis(axes.xaxis)


def _ratio_text(ratio: float) -> str:
    if np.isnan(ratio):
        return ""
    return ">999" if ratio > 999 else f"{ratio:.{2 if ratio < 1.995 else 1 if ratio < 9.95 else 0}f}"
