"""Drawing zip plots."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from topicrates.analysis.figures.settings import DEFAULT_STYLE, Style
from topicrates.analysis.figures.sheet import panels
from topicrates.analysis.figures.style import COLOURS
from topicrates.analysis.results import Results, count_faults
from topicrates.analysis.zips import LEVEL, ZipPlot, ranked_intervals, zip_runs

MOST_LINES = 400  # about one for each row of pixels
SHOWN_SHARE = 0.99  # of the intervals' ends; the axis leaves out the rest


def draw_zips(plot: ZipPlot, results: Results, style: Style = DEFAULT_STYLE) -> Figure:
    """A panel for each estimator, all on one scale."""
    runs = zip_runs(plot, results)
    ranked = {label: ranked_intervals(own, results) for label, own in runs.items()}
    ends = [np.abs(each[["low", "high"]].to_numpy()) for each in ranked.values() if len(each)]
    reach = max((np.quantile(each, SHOWN_SHARE) for each in ends), default=0) or 1
    with panels(len(ranked), style) as sheet:
        for (label, intervals), axes in zip(ranked.items(), sheet.axes, strict=True):
            covered = f"{intervals['covers'].mean():.1%} of {len(intervals):,} intervals cover"
            failed = count_faults(runs[label])[0]
            remark = (covered if len(intervals) else "no intervals") + f" ({failed} failed)" * bool(failed)
            sheet.title(axes, sheet.names.estimator(label), remark)
            sheet.label(axes, r"(interval − truth) / $\sqrt{h_j/(Nn)}$", "centile of distance")
            _draw_zip(axes, intervals)
            axes.set(xlim=(-reach, reach), ylim=(0, 100))
        sheet.legend["covers the truth"] = Line2D([], [], c=COLOURS[0])
        sheet.legend["misses it"] = Line2D([], [], c=COLOURS[1])
        sheet.legend[f"{LEVEL:.0%}"] = Line2D([], [], c="k", ls="--")
    return sheet.figure


def _draw_zip(axes: Axes, intervals: pd.DataFrame) -> None:
    count = min(len(intervals), MOST_LINES)
    shares = (np.arange(count) + 0.5) / count
    shown = intervals.iloc[(shares * len(intervals)).astype(int)]
    colours = np.where(shown["covers"], *COLOURS[:2]).tolist()
    axes.hlines(100 * shares, shown["low"], shown["high"], colors=colours, lw=0.5)
    axes.axvline(0, color="k", lw=0.6)
    axes.axhline(100 * LEVEL, color="k", ls="--", lw=0.8)
