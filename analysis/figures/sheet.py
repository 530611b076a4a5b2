"""A figure at its printed size: a grid of panels, their titles and labels, and one legend."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import ceil
from string import ascii_lowercase
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from topicrates.analysis.figures.naming import Names
from topicrates.analysis.figures.settings import Style
from topicrates.analysis.figures.style import (
    LEADING,
    SMALL,
    StyledFigure,
    leading,
    matplotlib_settings,
    set_type,
)
from topicrates.analysis.figures.typesetting import typeset, width_of

PAGE_INCHES = 7.6  # the height that leaves a page room for a caption
LINE = LEADING / 72  # inches of a line of text, for each point of its size
# These are in ems, so that they grow with the type.
AXIS_EMS, OUTDENT_EMS, LEGEND_KEY_EMS = 6, 2.8, 4
NARROWEST_EMS, SHORTEST_EMS, TALLEST_EMS = 17, 13, 24


@dataclass(frozen=True)
class Heading:
    """What stands over a panel, already typeset. The heights are in points."""

    title: str
    remarks: str
    title_height: float
    remarks_height: float

    @property
    def height(self) -> float:
        return self.title_height + self.remarks_height


@dataclass(eq=False)
class Sheet:
    """`extra` is the height, in inches, that each panel's slanted ticks or colour bar add to its own."""

    figure: Figure
    style: Style
    axes: list[Axes]
    columns: int
    height: float
    text_width: float  # of a panel without its y axis
    outdent: float  # how far a title starts to the left of that
    legend: dict[str, Artist] = field(default_factory=dict)
    titles: dict[Axes, tuple[str, ...]] = field(default_factory=dict)
    extra: dict[Axes, float] = field(default_factory=dict)

    @property
    def names(self) -> Names:
        return Names(self.style.labels)

    @property
    def small(self) -> float:
        return SMALL * self.style.font_size

    def title(self, axes: Axes, title: str, *remarks: str) -> None:
        """The panel's letter and title, with smaller lines beneath."""
        letter = f"({panel_letter(self.axes.index(axes))}) " if len(self.axes) > 1 else ""
        self.titles[axes] = letter + title * self.style.titles, *filter(None, remarks)

    def heading(self, axes: Axes) -> Heading:
        """The title and remarks, wrapped to the room that the labels of the y axes have left."""
        title, *remarks = self.titles.get(axes, [""])
        more_lines = max(each.get_ylabel().count("\n") for each in self.axes)
        room = self.text_width + self.outdent - more_lines * LINE * self.style.font_size / 2
        title, lines = typeset(title, room), "\n".join(typeset(each, room, self.small) for each in remarks)
        below = 4 + (LEADING * self.small * (lines.count("\n") + 1) + 2 if lines else 0)
        return Heading(title, lines, leading(title) * self.style.font_size * len(title.splitlines()), below)

    def label(self, axes: Axes, x_label: str, y_label: str) -> None:
        axes.set_xlabel(typeset(x_label, self.text_width + self.outdent / 2))
        axes.set_ylabel(typeset(y_label, self.height - 3.5 * self.style.font_size / 72))

    def categories(self, axes: Axes, words: list[str], width: float | None = None) -> None:
        """Words at 0, 1, ... along an x axis of `width` inches, slanted if they would touch."""
        room = (width or self.text_width) / len(words)
        texts = [typeset(word, 0.9 * room, self.small) for word in words]
        if any(width_of(text, self.small) > 0.95 * room or text.count("\n") > 2 for text in texts):
            texts = [typeset(word, 1.8, self.small) for word in words]
            axes.set_xticks(range(len(words)), texts, rotation=50, ha="right", rotation_mode="anchor")
            self.add_height(axes, 0.75 * max(width_of(text, self.small) for text in texts))
        else:
            axes.set_xticks(range(len(words)), texts)
            self.add_height(axes, max(text.count("\n") for text in texts) * LINE * self.small)
        axes.set_xlim(-0.5, len(words) - 0.5)

    def say(self, axes: Axes, reason: str) -> None:
        """Why the panel is empty."""
        axes.text(
            0.5, 0.5, typeset(reason, self.text_width), ha="center", va="center", transform=axes.transAxes
        )
        axes.set(xticks=[], yticks=[])

    def add_height(self, axes: Axes, inches: float) -> None:
        self.extra[axes] = self.extra.get(axes, 0) + inches


def panel_letter(index: int) -> str:
    return ascii_lowercase[index % 26] * (index // 26 + 1)


@contextmanager
def panels(
    count: int,
    style: Style,
    columns: int | None = None,
    lines: float = 0,
    margin: float = 0,
    is_table: bool = False,
) -> Iterator[Sheet]:
    """A sheet of `count` panels, to draw on inside the block.

    `columns` is the most that suit the panels. Each must be tall enough for so many `lines` of small text,
    and a table is no taller than that. A row of panels loses `margin` inches to labels at its side.
    """
    em = style.font_size / 72
    most = max(int(style.width / (NARROWEST_EMS * em)), 1)
    suited = min(most, 3 if count == 3 or count > 6 else 2) if columns is None else columns
    columns = min(style.columns or suited, count)
    rows, width = ceil(count / columns), (style.width - margin) / columns
    fitting = min(max(0.72 * width, 16 * em), TALLEST_EMS * em, (PAGE_INCHES - 4 * em) / rows - 6 * em)
    needed = lines * SMALL * em + 3.5 * em
    height = style.panel_height or (needed if is_table else max(fitting, SHORTEST_EMS * em, needed))
    settings = matplotlib_settings(style)
    with rc_context(settings):
        figure = StyledFigure(figsize=(style.width, rows * height), layout="constrained", settings=settings)
        axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
        room = width - (AXIS_EMS if not margin else 1) * em
        sheet = Sheet(
            figure, style, axes, columns, height, max(room, 4 * em), 0 if margin else OUTDENT_EMS * em
        )
        yield sheet
        added = sum(_finish_row(sheet, axes[start : start + columns]) for start in range(0, count, columns))
        figure.set_figheight(rows * height + added + _add_legend(sheet))
        set_type(figure)


def _finish_row(sheet: Sheet, row: list[Axes]) -> float:
    """Start the row's titles on one line, and return the inches that the row needs beyond its panels."""
    headings = [sheet.heading(axes) for axes in row]
    tallest, size = max(heading.height for heading in headings), sheet.style.font_size
    place: Any = {"xycoords": "axes fraction", "textcoords": "offset points", "va": "bottom"}
    for axes, heading in zip(row, headings, strict=True):
        # The layout ignores titles, so even a blank remark must keep the room to the panel's left.
        corner = -72 * sheet.outdent, 4 + tallest - heading.height
        axes.annotate(heading.remarks or " ", (0, 1), corner, size=sheet.small, color="0.3", **place)
        pad = tallest - heading.title_height + (leading(heading.title) - 0.9) * size
        title = axes.set_title(heading.title, loc="left", pad=pad, y=1)
        outdent = ScaledTranslation(-sheet.outdent, 0, sheet.figure.dpi_scale_trans)
        title.set_transform(title.get_transform() + outdent)
    return tallest / 72 + max(sheet.extra.get(axes, 0) for axes in row)


def _add_legend(sheet: Sheet) -> float:
    """Set the legend where a panel is wanting, or else beneath, and return the inches that it adds."""
    if not sheet.legend:
        return 0
    key, line = LEGEND_KEY_EMS * sheet.small / 72, LINE * sheet.small
    texts = [typeset(label, sheet.text_width - key / 2, sheet.small) for label in sheet.legend]
    has_gap = len(sheet.axes) % sheet.columns
    if has_gap and sum(text.count("\n") + 1.3 for text in texts) * line < sheet.height:
        beneath, beside = sheet.axes[len(sheet.axes) - sheet.columns], sheet.axes[-1]
        gap = blended_transform_factory(beneath.transAxes, beside.transAxes)
        _set_legend(sheet, texts, loc="center left", bbox_to_anchor=(-0.1, 0.5), bbox_transform=gap)
        return 0
    texts = [typeset(label, sheet.style.width - 2 * key, sheet.small) for label in sheet.legend]
    widths = np.array([width_of(text, sheet.small) + key for text in texts])

    def fits(count: int) -> bool:
        return bool(sum(part.max() for part in np.array_split(widths, count)) <= sheet.style.width - 0.1)

    rows = ceil(len(texts) / max(filter(fits, range(1, len(texts) + 1)), default=1))
    count = next(filter(fits, range(ceil(len(texts) / rows), len(texts) + 1)), 1)
    _set_legend(sheet, texts, loc="outside lower center", ncols=count)
    lines = np.array([text.count("\n") + 1.1 for text in texts])
    return float(max(part.sum() for part in np.array_split(lines, count)) + 1) * line


def _set_legend(sheet: Sheet, texts: list[str], **place: Any) -> None:
    spacing: Any = {"columnspacing": 1.2, "handletextpad": 0.5, "labelspacing": 0.3}
    legend = sheet.figure.legend(sheet.legend.values(), [""] * len(texts), **place, **spacing)
    for entry, text in zip(legend.get_texts(), texts, strict=True):  # a label may start with "_"
        entry.set_text(text)
