"""A panel with a curve for each estimator."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.optimize import isotonic_regression

from topicrates.analysis.figures.looks import GREY, Looks
from topicrates.analysis.figures.sheet import Sheet
from topicrates.analysis.figures.typesetting import typeset

CATEGORY_WIDTH = 0.5  # the estimators stand side by side in this share of a category's room
HIDDEN = 0.015  # of the y axis: a curve that is on average so near another would hide it
DASH_POINTS = 14


def draw_curves(axes: Axes, points: pd.DataFrame, looks: Looks, is_categorical: bool) -> None:
    """Set the y scale first, since it decides which curves coincide."""
    shifts = (np.arange(len(looks)) - (len(looks) - 1) / 2) * CATEGORY_WIDTH / len(looks) * is_categorical
    coloured = [label for label, look in looks.items() if look["color"] != GREY]
    layers = {} if is_categorical else _layers(axes, points, coloured)
    for (label, look), shift in zip(looks.items(), shifts, strict=True):
        own, line = points[points["estimator"] == label], "none" if is_categorical else "-"
        weight: Any = {"lw": 1.0} if label in coloured else {"lw": 0.5, "ms": 2.5, "mew": 0.5}
        weight |= {"ls": line, "elinewidth": 0.5} | layers.get(label, {})
        axes.errorbar(own["x"] + shift, own["y"], own["se"], **look, **weight)


def _layers(axes: Axes, points: pd.DataFrame, labels: list[str]) -> Looks:
    """A curve over earlier ones is dashed, more briefly for each, so that all their colours show."""
    heights = points.assign(y=axes.yaxis.get_transform().transform(points["y"].to_numpy(float)))
    table = heights.pivot(index="at", columns="estimator", values="y").reindex(columns=labels)
    layers = {}
    for index, label in enumerate(labels):
        is_near = table.sub(table[label], axis=0).abs().mean() < HIDDEN * np.ptp(heights["y"])
        if beneath := is_near.iloc[:index].sum():
            gap = DASH_POINTS * beneath / is_near.sum()
            layers[label] = {"ls": (0, (DASH_POINTS - gap, gap))}
    return layers


def label_ends(sheet: Sheet, axes: Axes, points: pd.DataFrame, texts: dict[str, str], looks: Looks) -> None:
    """Name each curve beside the panel, as near its last point as the others allow. Set the scales first."""
    ends = points.sort_values("x").groupby("estimator").last().sort_values("y")
    axes.autoscale_view()
    heights = (axes.transScale + axes.transLimits).transform(ends[["x", "y"]].to_numpy(float))[:, 1]
    size = 0.9 * sheet.small
    gap = min(1.08 * size / 72 / (sheet.height - 3.5 * sheet.style.font_size / 72), 1 / len(ends))
    steps = gap * np.arange(len(ends))
    places = isotonic_regression(heights - steps).x.clip(gap / 2, 1 - gap / 2 - steps[-1]) + steps
    for (label, end), place in zip(ends.iterrows(), places, strict=True):
        colour = looks[str(label)]["color"]
        leader = {"arrowstyle": "-", "color": colour, "lw": 0.4, "ls": ":", "relpos": (0, 0.5)}
        axes.annotate(
            typeset(texts[str(label)], size=size),
            (end["x"], end["y"]),
            (1.08, place),
            textcoords="axes fraction",
            va="center_baseline",
            size=size,
            color="0.35" if colour == GREY else colour,
            arrowprops=leader | {"shrinkA": 0, "shrinkB": 2, "patchA": None},
        )
