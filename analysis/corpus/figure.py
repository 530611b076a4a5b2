"""The figure of a fitted corpus: top words, the simplex, the singular values and the assumptions."""

import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy.spatial import ConvexHull

from topicrates.analysis.corpus.fit import CONDITIONS, CorpusFit, Geometry, printable
from topicrates.analysis.corpus.fonts import fonts_for
from topicrates.analysis.figures.style import COLOURS, label_panel, panels, save_figure, tidy_log_axis

MOST_TOPICS = 12  # the page's table has them all
MOST_POINTS = 3000
MOST_LABELS = 30
WORDS_SHOWN = 10
NUMBERED = "No installed font has some words. #7 is the 7th word of topics.csv; report.html spells them all."
LEAST_MARGIN = 1e-5
BLUE, ORANGE, GREEN, GREY = *COLOURS[:3], "#777777"


def write_figure(fit: CorpusFit, stem: Path) -> None:
    fit, families, is_numbered = _drawable(fit)
    with rc_context({"font.family": families}), panels(4) as (figure, (words, cloud, spectrum, margins)):
        if is_numbered:
            figure.supxlabel(NUMBERED, fontsize=7.5)
        _draw_words(words, fit)
        if isinstance(fit.geometry, str):
            cloud.text(0, 0.5, textwrap.fill(f"No embedding: {fit.geometry}", 50), va="center")
            cloud.set_axis_off()
            spectrum.set_axis_off()
        else:
            _draw_embedding(cloud, fit, fit.geometry)
            _draw_spectrum(spectrum, fit.geometry, len(fit.topics))
        _draw_margins(margins, fit.margins)
        save_figure(figure, stem)


def _drawable(fit: CorpusFit) -> tuple[CorpusFit, list[str], bool]:
    """The fit with numbers for the words that no font can draw, the fonts, and whether there are any."""
    labelled = fit.words if np.count_nonzero(fit.word_counts) <= MOST_LABELS else []
    shown = set(labelled).union(*fit.distinctive_words(WORDS_SHOWN))
    families, missing = fonts_for(map(printable, shown))
    boxes = {word for word in shown if not missing.isdisjoint(word)}
    words = [f"#{number}" if word in boxes else word for number, word in enumerate(fit.words, 1)]
    return replace(fit, words=words), families, bool(boxes)


def _colour(topic: int) -> str:
    return COLOURS[topic % len(COLOURS)]


def _draw_words(axes: Axes, fit: CorpusFit) -> None:
    shown = np.sort(np.argsort(-fit.shares, kind="stable")[:MOST_TOPICS])
    n_lines, words = 2 if shown.size <= 7 else 1, fit.distinctive_words(WORDS_SHOWN)
    for row, k in enumerate(shown):
        text = textwrap.fill(printable(", ".join(words[k])), 50, max_lines=n_lines, placeholder=" …")
        axes.text(0.01, row, text, va="center", fontsize=7.5, clip_on=True)
    axes.barh(range(shown.size), fit.shares[shown], color=[_colour(k) for k in shown], alpha=0.3)
    axes.set_yticks(range(shown.size), [str(k + 1) for k in shown])
    axes.set_xlim(0, 1)
    axes.invert_yaxis()
    part = f" of the {shown.size} largest topics" * (shown.size < len(fit.topics))
    label_panel(axes, f"Distinctive words{part}", "share of the tokens", "topic")


def _draw_embedding(axes: Axes, fit: CorpusFit, geometry: Geometry) -> None:
    placed = np.flatnonzero(geometry.points.any(axis=1))
    shown = placed[np.argsort(-fit.word_counts[placed], kind="stable")[:MOST_POINTS]]
    points, counts, vertices = geometry.points[shown], fit.word_counts[shown], fit.vertices(geometry.points)
    n_topics = len(vertices)
    title = "Words" if shown.size < MOST_POINTS else f"The {MOST_POINTS:,} most frequent words"
    if n_topics == 2:  # the simplex is a segment, so the counts spread the words out
        points = np.column_stack([points, counts])
        corners = outline = np.column_stack([vertices, np.full(2, 2.0 * counts.max())])
        axes.vlines(vertices[:, 0], counts.min(), corners[:, 1], color=GREY, linestyle=":")
        axes.set_yscale("log")
    else:
        corners = vertices[:, :2]
        hull = ConvexHull(corners, qhull_options="QJ").vertices if n_topics > 3 else np.arange(3)
        outline = corners[[*hull, hull[0]]]
    axes.scatter(
        points[:, 0],
        points[:, 1],
        s=3 + 40 * np.sqrt(counts / counts.max()),
        c=[_colour(k) for k in fit.profiles[shown].argmax(axis=1)],
        alpha=0.5,
        linewidths=0,
    )
    axes.plot(*outline.T, color="black", linewidth=0.8)
    if n_topics == 2:
        tidy_log_axis(axes.yaxis)
    if np.count_nonzero(fit.word_counts) <= MOST_LABELS:
        for j, point in zip(shown, points[:, :2], strict=True):
            axes.annotate(printable(fit.words[j])[:12], point, (5, 3), textcoords="offset points", fontsize=6)
    for k, (x, y) in enumerate(corners):
        ring = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "edgecolor": _colour(k)}
        axes.text(x, y, str(k + 1), ha="center", va="center", fontsize=7, bbox=ring)
    title += " and the topics' simplex" + f", in 2 of {n_topics - 1} dimensions" * (n_topics > 3)
    label_panel(axes, title, "ξ₂/ξ₁", "count of the word" if n_topics == 2 else "ξ₃/ξ₁")


def _draw_spectrum(axes: Axes, geometry: Geometry, n_topics: int) -> None:
    values, suggested = geometry.singular_values, geometry.suggested_topics
    ranks = np.arange(1, values.size + 1)
    axes.plot(ranks[:n_topics], values[:n_topics], "o", color=BLUE, label=f"fitted, K = {n_topics}")
    axes.plot(ranks[n_topics:], values[n_topics:], "o", color=BLUE, markerfacecolor="none")
    axes.axhline(geometry.edge, color=ORANGE, label="noise edge")
    label = f"suggested K = {suggested}" + " (no sharp gap)" * (not geometry.is_sharp)
    axes.axvline(suggested + 0.5, color=GREY, linestyle="--", label=label)
    axes.set_yscale("log")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    tidy_log_axis(axes.yaxis)
    axes.legend(loc="upper right", frameon=True, edgecolor="none", framealpha=1)
    label_panel(axes, "Singular values against the noise", "rank", "singular value")


def _draw_margins(axes: Axes, margins: dict[str, float]) -> None:
    for row, (name, (place, quantity, least)) in enumerate(CONDITIONS.items()):
        value = margins[name]
        colour, marker = (GREY, "s") if least is None else (GREEN, "o") if value >= least else (ORANGE, "X")
        axes.plot(max(value, LEAST_MARGIN), row, marker, color=colour, markersize=6)
        text = f"{place}: {quantity} = {value:.2g}"
        axes.text(0.01, row - 0.25, text, transform=axes.get_yaxis_transform(), fontsize=7)
        axes.axhline(row, color="#dddddd", linewidth=0.6, zorder=0)
        if least is not None:
            axes.vlines(least, row - 0.18, row + 0.18, color="black")
    axes.set_xscale("log")
    axes.set_ylim(len(CONDITIONS) - 0.5, -0.8)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    tidy_log_axis(axes.xaxis)
    label_panel(axes, "The paper's assumptions, at the fit", "larger is safer; | marks the least allowed", "")
