"""Drawing phase diagrams."""

from typing import Any

import numpy as np
import pandas as pd
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import Normal, Stroke

from topicrates.analysis.comparisons import Panel
from topicrates.analysis.figures.comparisons import suits_log_axis
from topicrates.analysis.figures.naming import is_share
from topicrates.analysis.figures.settings import DEFAULT_STYLE, Style
from topicrates.analysis.figures.sheet import Sheet, panels
from topicrates.analysis.figures.ticks import tidy_axis
from topicrates.analysis.maps import Map
from topicrates.analysis.results import OK, Results
from topicrates.analysis.samples import column, runs_where

DASHES = ("solid", "dashed", "dotted", "dashdot")
NO_VALUE: Any = {"facecolor": "white", "edgecolor": "0.6", "hatch": "////", "linewidth": 0}


def draw_map(diagram: Map, results: Results, style: Style = DEFAULT_STYLE) -> Figure:
    """A panel for each metric. A cell with a failed or missing fit is hatched."""
    runs = runs_where(results.runs, diagram.where, results.properties)
    runs = runs[runs["estimator"] == diagram.estimator]
    x, y = (_cell_means(runs, formula).round(10) for formula in (diagram.x, diagram.y))

    def grid(values: pd.Series) -> pd.DataFrame:
        return values.groupby([y, x]).mean().unstack()

    is_complete = (runs["status"] == OK).groupby(runs["cell"]).all()
    with panels(len(diagram.metrics), style) as sheet:
        names = sheet.names
        for metric, axes in zip(diagram.metrics, sheet.axes, strict=True):
            sheet.title(axes, names.axis(metric))
            sheet.label(
                axes, diagram.x_label or names.axis(diagram.x), diagram.y_label or names.axis(diagram.y)
            )
            values = grid(_cell_means(runs, metric).where(is_complete))
            if min(values.shape) < 2:
                sheet.say(axes, "A map needs two or more values on each axis")
            elif values.isna().all(axis=None):
                sheet.say(axes, "No cell has a value for every fit")
            else:
                _paint(sheet, axes, values, _shading(metric, values))
                for index, formula in enumerate(diagram.boundaries.values()):
                    _draw_boundary(axes, grid(_cell_means(runs, formula)), DASHES[index % len(DASHES)])
        for index, label in enumerate(diagram.boundaries):
            sheet.legend[label] = Line2D([], [], c="k", ls=DASHES[index % len(DASHES)])
    return sheet.figure


def _cell_means(runs: pd.DataFrame, formula: str) -> pd.Series:
    return pd.Series(column(formula, runs), runs.index).groupby(runs["cell"]).mean()


def _shading(metric: str, values: pd.DataFrame) -> Normalize:
    known = pd.Series(values.to_numpy().ravel()).dropna()
    if is_share(metric):
        return Normalize(0, 1)
    is_wide = 0 < 10 * known.min() < known.max()
    return LogNorm() if is_wide and suits_log_axis(Panel(metric=metric), known) else Normalize()


def _paint(sheet: Sheet, axes: Axes, values: pd.DataFrame, shading: Normalize) -> None:
    edges = _edges(values.columns), _edges(values.index)
    # Without edges of their own colour, the rectangles show seams in a PDF.
    mesh = axes.pcolormesh(*edges, values, norm=shading, cmap="viridis", edgecolors="face", lw=0.2)
    if values.isna().any(axis=None):
        axes.patch.set(**NO_VALUE)
        sheet.legend["a fit failed or was not made"] = Patch(**NO_VALUE)
    x_scale, y_scale = ("log" if _is_log(places) else "linear" for places in (values.columns, values.index))
    axes.set(xscale=x_scale, yscale=y_scale)
    tidy_axis(axes.xaxis, values.columns)
    tidy_axis(axes.yaxis, values.index)
    tidy_axis(sheet.figure.colorbar(mesh, ax=axes).ax.yaxis)


def _is_log(places: pd.Index) -> bool:
    return bool(places.min() > 0)


def _scaled(places: pd.Index) -> np.ndarray:
    """An axis's values on the scale on which it is drawn."""
    return np.log(places.to_numpy(float)) if _is_log(places) else places.to_numpy(float)


def _unscaled(scaled: np.ndarray, places: pd.Index) -> np.ndarray:
    return np.exp(scaled) if _is_log(places) else scaled


def _edges(places: pd.Index) -> np.ndarray:
    padded = np.pad(_scaled(places), 1, mode="reflect", reflect_type="odd")
    return _unscaled((padded[1:] + padded[:-1]) / 2, places)


def _draw_boundary(axes: Axes, values: pd.DataFrame, dashes: str) -> None:
    # Boundaries are mostly power laws, so they are traced in logarithms.
    logs = np.log(np.maximum(values.to_numpy(float), 1e-300))
    for path in contour_generator(_scaled(values.columns), _scaled(values.index), logs).lines(0.0):
        x, y = np.asarray(path).T
        halo = [
            Stroke(linewidth=2.6, foreground="white", dashes={"dash_offset": 0, "dash_list": None}),
            Normal(),
        ]
        axes.plot(_unscaled(x, values.columns), _unscaled(y, values.index), "k", ls=dashes, path_effects=halo)
