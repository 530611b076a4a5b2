"""Tables that fit a page: text wraps, columns are dealt into blocks, and rows run on over pages."""

from dataclasses import dataclass, replace
from itertools import compress
from math import ceil

import numpy as np
import pandas as pd
from markupsafe import Markup

from topicrates.analysis.paper.text import Title, full_width, latex_text, least_width, printable, render

FONT_POINTS = 9
PAGE = 450 / FONT_POINTS  # in ems: A4 less margins of one inch, and so US letter too
PADDING = 0.8  # the least between two columns
UNWRAPPED = 11  # ems; longer text wraps rather than push a column into another block
NARROWEST = 1.3  # any italic letter fits, as a heading
FLOAT_LINES, HEADING_LINES = 43, 3  # a float cannot break, and must leave room for its caption
BOLD = 1.16  # its width over that of plain type


class Bold(str):
    """An entry to be set in bold."""


@dataclass(frozen=True)
class Column:
    """Its widths are in ems: without any wrapping, and as it is to be set."""

    heading: str
    entries: list[str]
    full_width: float
    width: float

    @property
    def points(self) -> str:
        return f"{self.width * FONT_POINTS:.1f}"

    @property
    def wraps(self) -> bool:
        return self.full_width > self.width + 0.01

    @property
    def is_whole_numbers(self) -> bool:
        return all(entry.replace(",", "").isdigit() for entry in self.entries if entry)


@dataclass(frozen=True)
class Block:
    """Columns that fit the page side by side, with their `rows` as LaTeX."""

    columns: list[Column]
    rows: list[list[Markup]]
    lines: list[int]  # of each row, roughly

    @property
    def padding(self) -> str:
        """In points: up to twice the least, if there is room."""
        spare = max(PAGE - _total(self.columns), 0) / len(self.columns)
        return f"{(PADDING + min(spare, PADDING)) * FONT_POINTS / 2:.1f}"

    @property
    def wraps(self) -> bool:
        return max(self.lines, default=1) > 1


def latex_table(table: pd.DataFrame, keys: int = 1, caption: str = "", label: str = "") -> Markup:
    """The table in blocks of columns. The first `keys` columns name the rows, in every block.

    Each block is a `longtable`. With a `label` they are floats of packages.tex, which suit two columns too.
    """
    columns = [_column(name, entries) for name, entries in table.items()]
    names, values = columns[:keys], columns[keys:]
    if _total(names) > PAGE / 2:
        names = [_column(name, entries, 0) for name, entries in table.iloc[:, :keys].items()]
    runs = [_widened(names + run) for run in _runs(values, PAGE - _total(names))]
    blocks = [_block(run, keys if len(runs) > 1 else 0) for run in runs if run]
    parts = {"blocks": blocks, "stacks": _stacks(blocks) if label else []}
    return render("table.tex", **parts, caption=caption, label=Markup(label), font=FONT_POINTS)


def _stacks(blocks: list[Block]) -> list[list[Block]]:
    """The blocks of each float. Short blocks share one, and a long block is cut into even parts."""
    stacks: list[list[Block]] = []
    room = 0
    for block in blocks:
        ends = np.cumsum(block.lines)
        total = sum(block.lines)
        parts = np.ceil(ends * ceil(total / (FLOAT_LINES - HEADING_LINES)) / max(total, 1))
        for part in np.unique(parts):
            rows = list(compress(block.rows, parts == part))
            lines = list(compress(block.lines, parts == part))
            if (needed := sum(lines) + HEADING_LINES) > room:
                stacks.append([])
                room = FLOAT_LINES
            stacks[-1].append(Block(block.columns, rows, lines))
            room -= needed
    return stacks


def _column(heading: object, values: pd.Series, unwrapped: float = UNWRAPPED) -> Column:
    title, *entries = (
        type(text)(printable(text)) if isinstance(text, Bold | Title) else printable(text)
        for text in [heading, *values]
    )
    texts = {(entry, BOLD if isinstance(entry, Bold) else 1) for entry in entries}
    longest = max((scale * full_width(text) for text, scale in texts), default=0)
    least = max(NARROWEST, *(scale * least_width(text) for text, scale in [*texts, (title, 1)]))
    full = max(longest, full_width(title), least)
    # A word that was cut into letters should still get a line of some length.
    return Column(title, entries, full, max(least, min(longest, unwrapped), min(full, UNWRAPPED / 2)))


def _total(columns: list[Column]) -> float:
    return sum(column.width + PADDING for column in columns)


def _runs(columns: list[Column], room: float) -> list[list[Column]]:
    """The fewest runs of columns that each fit the `room`, made as even as they can be."""

    def filled(most: int) -> list[list[Column]]:
        blocks: list[list[Column]] = [[]]
        for column in columns:
            if blocks[-1] and (len(blocks[-1]) == most or _total([*blocks[-1], column]) > room):
                blocks.append([])
            blocks[-1].append(column)
        return blocks

    fewest = filled(len(columns))
    return min(filled(ceil(len(columns) / len(fewest))), fewest, key=len)


def _widened(block: list[Column]) -> list[Column]:
    """Share the rest of the page among the columns that wrap."""
    lacking = sum(column.full_width - column.width for column in block)
    share = min(1, max(PAGE - _total(block), 0) / lacking) if lacking else 0
    return [replace(c, width=c.width + share * (c.full_width - c.width)) for c in block]


def _block(columns: list[Column], keys: int) -> Block:
    """With the rows that hold something after their `keys`."""
    rows = [row for row in zip(*(column.entries for column in columns), strict=True) if any(row[keys:])]
    lines = [
        max(
            ceil(full_width(text) / (c.width + 1)) if c.wraps else 1
            for text, c in zip(row, columns, strict=True)
        )
        for row in rows
    ]
    return Block(columns, [list(map(_entry, row)) for row in rows], [max(count, 1) for count in lines])


def _entry(text: str) -> Markup:
    return Markup(rf"\textbf{{{latex_text(text)}}}") if isinstance(text, Bold) else latex_text(text)
