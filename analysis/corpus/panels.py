"""The panels on a fitted corpus's number of topics, its geometry and its rate."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter
from scipy.spatial.distance import cdist

from topicrates.analysis.corpus.choice import Choice
from topicrates.analysis.corpus.fit import CorpusFit, printable
from topicrates.analysis.corpus.trust import Array, Curve
from topicrates.analysis.figures.style import COLOURS
from topicrates.analysis.figures.ticks import tidy_axis
from topicrates.analysis.figures.typesetting import typeset

MOST_TOPICS = 30  # the page has them all
MOST_POINTS = 3000
MOST_LABELS = 30  # in a larger vocabulary, only each topic's WORDS_NAMED top words are named
WORDS_NAMED = 3
LABEL_LETTERS = 14
BLUE, ORANGE, GREY = *COLOURS[:2], "#777777"


def label_panel(axes: Axes, title: str, x_label: str, y_label: str) -> None:
    width, height = np.divide(axes.bbox.size, axes.figure.dpi)
    axes.set_title(typeset(title, width), loc="left")
    axes.set(xlabel=typeset(x_label), ylabel=typeset(y_label, height))


def draw_spectrum(axes: Axes, choice: Choice, n_topics: int) -> None:
    values = choice.singular_values
    axes.plot(np.arange(1, values.size + 1), values, "o", color=BLUE)
    axes.axhline(choice.edge, color=ORANGE, label="noise edge")
    _mark_k(axes, choice, n_topics)
    axes.set_yscale("log")
    axes.set_xlim(left=0.5)
    tidy_axis(axes.xaxis, range(1, values.size + 1))
    tidy_axis(axes.yaxis)
    axes.legend(loc="upper right", frameon=True, edgecolor="none", framealpha=1)
    label_panel(axes, "Singular values and noise", "rank", "singular value")


def draw_ladder(gains: Axes, distances: Axes, choice: Choice, n_topics: int) -> None:
    sizes = [rung.n_topics for rung in choice.ladder]
    gains.plot(sizes, [rung.gain for rung in choice.ladder], "o-", color=BLUE)
    distances.plot(sizes, [rung.distance for rung in choice.ladder], "o-", color=BLUE)
    distances.set_ylim(bottom=0)
    label_panel(gains, "Held-out fit", "topics, K", "gain in log-probability per token")
    label_panel(distances, "Distance between halves", "topics, K", "ℓ¹ distance per topic")
    for axes in (gains, distances):
        _mark_k(axes, choice, n_topics)
        tidy_axis(axes.xaxis, sizes)
        tidy_axis(axes.yaxis)


def _mark_k(axes: Axes, choice: Choice, n_topics: int) -> None:
    axes.axvline(n_topics, color="#dddddd", linewidth=5, zorder=0, label=typeset(f"fitted K = {n_topics}"))
    axes.axvline(
        choice.n_topics,
        color=GREY,
        linestyle="--",
        zorder=1,
        label=typeset(f"suggested K = {choice.n_topics}"),
    )


def draw_curve(axes: Axes, curve: Curve, n_topics: int) -> None:
    sizes, distances, errors = curve.sizes, curve.distances / n_topics, curve.standard_errors / n_topics
    label = f"this corpus (± 1 s.e.), slope {curve.slope:.2f}".replace("-", "−")
    axes.errorbar(sizes, distances, errors, marker="o", color=BLUE, capsize=2, label=label)
    axes.plot(
        sizes, distances[0] * np.sqrt(sizes[0] / sizes), "--", color=GREY, label="the theory's slope, −½"
    )
    axes.set(xscale="log", yscale="log")
    tidy_axis(axes.xaxis, sizes)
    tidy_axis(axes.yaxis)
    axes.legend(loc="best")
    label_panel(
        axes, "Distance between fits to disjoint samples", "documents in each sample", "ℓ¹ distance per topic"
    )


def draw_overlap(axes: Axes, fit: CorpusFit) -> None:
    """The probability that two topics have in common, which can be read at any K."""
    shown = fit.largest_first[:MOST_TOPICS]
    overlap = 1 - cdist(fit.topics[shown], fit.topics[shown], "cityblock") / 2
    image = axes.imshow(
        np.ma.array(overlap, mask=np.eye(shown.size, dtype=bool)), cmap="Blues", vmin=0, vmax=1, aspect="auto"
    )
    axes.figure.colorbar(image, ax=axes, format=PercentFormatter(1))
    leaders = (printable("".join(fit.spell(fit.top_words[k][:1])))[:LABEL_LETTERS] for k in shown)
    labels = [f"{word}  {k + 1}" for k, word in zip(shown, leaders, strict=True)]
    axes.set_yticks(range(shown.size), labels, fontsize=7, parse_math=False)
    axes.set_xticks(
        range(shown.size), [str(k + 1) for k in shown], fontsize=6, rotation=90 * (shown.size > 15)
    )
    part = f", for the {shown.size} largest" * (shown.size < len(fit.topics))
    label_panel(axes, f"What two topics have in common{part}", "topic", "")


def draw_simplex(axes: Axes, fit: CorpusFit, embedding: Array) -> None:
    """The words in the segment or triangle of two or three topics."""
    placed = np.flatnonzero(embedding.any(axis=1))
    shown = placed[np.argsort(-fit.word_counts[placed], kind="stable")[:MOST_POINTS]]
    points, counts, corners = embedding[shown], fit.word_counts[shown], fit.vertices(embedding)
    is_segment = len(corners) == 2
    if is_segment:  # the counts spread the words out
        points = np.column_stack([points, counts])
        corners = np.column_stack([corners, np.full(2, 2.0 * counts.max())])
        axes.vlines(corners[:, 0], counts.min(), corners[:, 1], color=GREY, linestyle=":")
        axes.set_yscale("log")
    colours = [COLOURS[k] for k in fit.profiles[shown].argmax(axis=1)]
    axes.scatter(
        points[:, 0],
        points[:, 1],
        s=2 + 25 * np.sqrt(counts / counts.max()),
        c=colours,
        alpha=0.5,
        linewidths=0,
    )
    axes.plot(*np.vstack([corners, corners[0]]).T, color="black", linewidth=0.8)
    if is_segment:
        tidy_axis(axes.yaxis)
    if np.count_nonzero(fit.word_counts) <= MOST_LABELS:
        for word, point in zip(fit.spell(shown), points, strict=True):
            axes.annotate(
                printable(word)[:LABEL_LETTERS],
                point,
                (5, 3),
                textcoords="offset points",
                fontsize=6,
                parse_math=False,
            )
    else:
        _key_of_corners(axes, fit)
    for k, (x, y) in enumerate(corners):
        ring = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "edgecolor": COLOURS[k]}
        axes.text(x, y, str(k + 1), ha="center", va="center", fontsize=7, bbox=ring)
    title = "Words" if shown.size < MOST_POINTS else f"{MOST_POINTS:,} frequent words"
    label_panel(
        axes,
        f"{title} and the topics' simplex",
        r"$\xi_2/\xi_1$",
        "count of the word" if is_segment else r"$\xi_3/\xi_1$",
    )


def _key_of_corners(axes: Axes, fit: CorpusFit) -> None:
    """Top words crowd their corner, so they are named beneath the panel."""
    dots = [Line2D([], [], ls="", marker="o", color=colour) for colour in COLOURS[: len(fit.topics)]]
    texts = [
        f"{k}: " + ", ".join(printable(word)[:LABEL_LETTERS] for word in fit.spell(words[:WORDS_NAMED]))
        for k, words in enumerate(fit.top_words, 1)
    ]
    key = axes.legend(dots, texts, loc="upper center", bbox_to_anchor=(0.5, -0.2), labelspacing=0.2)
    for text in key.get_texts():
        text.set_parse_math(False)
