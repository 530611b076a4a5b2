"""The figure of a fitted corpus: its topics, then the number of topics, then two diagnostics side by side."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import SubFigure
from PIL import Image, ImageChops

from topicrates.analysis.corpus.choice import Choice
from topicrates.analysis.corpus.fit import CorpusFit, printable
from topicrates.analysis.corpus.panels import (
    BLUE,
    MOST_LABELS,
    MOST_TOPICS,
    ORANGE,
    draw_curve,
    draw_ladder,
    draw_overlap,
    draw_simplex,
    draw_spectrum,
)
from topicrates.analysis.figures.fonts import fonts_for
from topicrates.analysis.figures.settings import DEFAULT_STYLE
from topicrates.analysis.figures.style import SMALL, StyledFigure, matplotlib_settings, save_figure, set_type
from topicrates.analysis.figures.ticks import tidy_axis
from topicrates.analysis.figures.typesetting import typeset, width_of

WORDS_SHOWN = 10
NUMBERED = "No installed font has some words. #7 is the 7th word of topics.csv; report.html spells them all."
WIDTH, WORD_POINTS = DEFAULT_STYLE.width, SMALL * DEFAULT_STYLE.font_size
LINE_INCHES, CHOICE_INCHES, DIAGNOSTIC_INCHES, WORDS_INCHES = 0.135, 2.0, 2.9, 3.7


def write_figure(fit: CorpusFit, stem: Path) -> dict[str, Image.Image]:
    """Write the PNG and PDF, and return the strips by name, so that a page can set each in its section."""
    n_shown = min(len(fit.topics), MOST_TOPICS)
    inches = {"topics": 0.85 + LINE_INCHES * n_shown}
    inches |= {} if isinstance(fit.choice, str) else {"choice": CHOICE_INCHES}
    inches |= {"diagnostics": max(DIAGNOSTIC_INCHES, 0.8 + 0.1 * n_shown)}
    settings = matplotlib_settings(DEFAULT_STYLE)
    with rc_context(settings):
        fit, is_numbered = _drawable(fit)
        figure = StyledFigure(figsize=(WIDTH, sum(inches.values())), layout="constrained", settings=settings)
        grid = figure.add_gridspec(len(inches), 2, height_ratios=list(inches.values()))
        strips = {"topics": figure.add_subfigure(grid[0, :])}
        _draw_topics(strips["topics"], fit)
        if not isinstance(fit.choice, str):
            strips["choice"] = figure.add_subfigure(grid[1, :])
            _draw_choice(strips["choice"], fit.choice, len(fit.topics))
        if not isinstance(fit.stability, str) and fit.stability.curve.slope is not None:
            strips["curve"] = figure.add_subfigure(grid[-1, 1])
            draw_curve(strips["curve"].add_subplot(), fit.stability.curve, len(fit.topics))
        strips["geometry"] = figure.add_subfigure(grid[-1, : 1 if "curve" in strips else 2])
        if fit.points is None:
            draw_overlap(strips["geometry"].add_subplot(), fit)
        else:
            draw_simplex(strips["geometry"].add_subplot(), fit, fit.points)
        if is_numbered:
            strips["geometry"].supxlabel(typeset(NUMBERED, 0.45 * WIDTH, WORD_POINTS), fontsize=WORD_POINTS)
        set_type(figure)
    save_figure(figure, stem)
    with Image.open(f"{stem}.png") as image:
        return {name: _cut(image, strip) for name, strip in strips.items()}


def _cut(image: Image.Image, strip: SubFigure) -> Image.Image:
    left, bottom, right, top = strip.bbox_relative.extents
    band = image.crop(
        (image.width * left, image.height * (1 - top), image.width * right, image.height * (1 - bottom))
    )
    return band.crop(ImageChops.invert(band.convert("L")).point(lambda ink: ink > 8).getbbox())


def _drawable(fit: CorpusFit) -> tuple[CorpusFit, bool]:
    """The fit with numbers for the words that no font can draw, and whether there are any."""
    labelled = fit.words if np.count_nonzero(fit.word_counts) <= MOST_LABELS else []
    shown = set(labelled).union(*(fit.spell(words[:WORDS_SHOWN]) for words in fit.top_words))
    missing = fonts_for(map(printable, shown))[1]
    boxes = {word for word in shown if not missing.isdisjoint(word)}
    if not boxes:
        return fit, False
    words = [f"#{number}" if word in boxes else word for number, word in enumerate(fit.words, 1)]
    return replace(fit, words=words), True


def _draw_topics(strip: SubFigure, fit: CorpusFit) -> None:
    words, shares, errors = strip.subplots(1, 3, sharey=True, width_ratios=[4.1, 1, 1.15])
    shown = fit.largest_first[:MOST_TOPICS]
    rows = np.arange(shown.size)
    for row, k in enumerate(shown):
        text = _line([printable(word) for word in fit.spell(fit.top_words[k][:WORDS_SHOWN])])
        words.text(0, row, text, va="center", size=WORD_POINTS, clip_on=True, parse_math=False)
        if row % 2 == 0:  # a band leads the eye from the words to their bars
            words.axhspan(row - 0.5, row + 0.5, color="0.94", lw=0)
    words.set_yticks(rows, [str(k + 1) for k in shown])
    words.set(xticks=[], ylim=(shown.size - 0.5, -0.5), ylabel="topic")
    words.tick_params(length=0, pad=8)
    words.spines[:].set_visible(False)
    part = f" of the {shown.size} largest topics" * (shown.size < len(fit.topics))
    words.set_title(f"Distinctive words{part}", loc="left")
    shares.barh(rows, fit.shares[shown], color="#999999")
    shares.set_title("Share of tokens", loc="left")
    for bars in (shares, errors):
        bars.tick_params(axis="y", length=0)
        tidy_axis(bars.xaxis)
    if isinstance(fit.stability, str):
        errors.set_axis_off()
        return
    is_back = fit.stability.returns[:, shown].all(axis=0)
    errors.barh(rows, fit.stability.errors[shown], color=np.where(is_back, BLUE, ORANGE))
    errors.set_title(typeset("Estimated ℓ¹ error"), loc="left")
    if not is_back.all():
        errors.set_xlabel("orange: missed by\nsome half-samples", size=WORD_POINTS)


def _line(words: list[str]) -> str:
    """As many whole words as fit."""
    lines = (", ".join(words[:count]) for count in range(len(words), 0, -1))
    fitting = (line for line in lines if width_of(line.replace("$", r"\$"), WORD_POINTS) <= WORDS_INCHES)
    return next(fitting, "".join(words[:1]))


def _draw_choice(strip: SubFigure, choice: Choice, n_topics: int) -> None:
    grid = strip.add_gridspec(1, 3 if choice.ladder else 1)
    draw_spectrum(strip.add_subplot(grid[0]), choice, n_topics)
    if choice.ladder:
        draw_ladder(strip.add_subplot(grid[1]), strip.add_subplot(grid[2]), choice, n_topics)
