"""Tables: whether one is wide, long or holds texts. If none is recognised, the error asks the user."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from topicrates.simulate.readers.base import Documents, Options, check_ignored_exist, first_lines, listed
from topicrates.simulate.readers.cells import HEAD_ROWS, Grid, read_cells, split_head
from topicrates.simulate.readers.header import split_header
from topicrates.simulate.readers.long import long_columns, read_long
from topicrates.simulate.readers.names import COUNT, DOCUMENT, ID, TEXT, WORD, flags, is_number, says
from topicrates.simulate.readers.text import read_text
from topicrates.simulate.readers.wide import read_wide
from topicrates.simulate.readers.words import count_words

_PROSE_WORDS = 3  # in a cell, on average; the name of a species has only two
_FEW_COLUMNS = 12  # of numbers, such as likes and shares beside a text


def has_headings(head_lines: Sequence[str]) -> bool:
    """Whether the lines are rows of cells under headings such as "id,text" or "document,word,n"."""
    separator, rows = split_head(list(head_lines))
    header = next((row for row in rows[:5] if sum(map(bool, row)) > 1 or row[1:] > row[:1] == [""]), [])
    known = sum(says(cell, f"{ID}|{TEXT}|{COUNT}") for cell in header)
    is_plain = separator != " " or (2 * known > len(header) == len(set(header)))
    return known > 0 and is_plain and all(len(cell.split()) <= _PROSE_WORDS for cell in header)


def looks_like_table(head_lines: Sequence[str]) -> bool:
    """Whether the lines split into equal rows, under known headings or with numbers after the first cell."""
    _, rows = split_head(list(head_lines))
    cells = [cell for row in rows[1:] for cell in row[1:200] if cell]
    is_triple = all(len(row) == 3 and is_number(row[2]) for row in rows[1:] if row) and len(rows) > 2
    return 2 * sum(map(is_number, cells)) > len(cells) or is_triple or has_headings(head_lines)


def read_text_or_table(path: Path, options: Options) -> Documents:
    """What --format text reads: a document on each line, unless a header shows a column of texts."""
    head = first_lines(path, options.encoding, HEAD_ROWS)
    spans_lines = any(line[0] == '"' and line.count('"') % 2 for line in head) and says(head[0], TEXT)
    if options.text_column or (options.skip_fields is None and (has_headings(head) or spans_lines)):
        return read_table(path, options, holds_text=True)
    return read_text(path, options)


def read_table(path: Path, options: Options, holds_text: bool = False) -> Documents:
    if sum(map(bool, (options.rows, options.columns, options.text_column))) > 1:
        raise ValueError("--rows, --columns and --text-column are for three kinds of table; pass only one")
    notes: list[str] = []
    grid = split_header(read_cells(path, options), options.header, notes)
    grid, unmatched = _without(grid, options.ignore, notes)
    _check_quotes(grid)
    is_text = _text_columns(grid)
    long = text = None
    if options.columns:
        names = options.columns[:2] if list(options.columns[2:]) == ["-"] else options.columns
        long = [_find(grid, name, "--columns") for name in names]
        if len(options.columns) != 3 or len(set(long)) < len(long):
            raise ValueError("--columns takes three different columns: DOC WORD COUNT")
    elif options.text_column:
        text = _find(grid, options.text_column, "--text-column")
    elif not options.rows:
        prose = _prose_columns(grid, is_text)
        has_text = holds_text or any(says(grid.header[j], TEXT) for j in prose)
        long = None if has_text else long_columns(grid, is_text)
        text = None if long else _text_column(grid, is_text, prose, holds_text)
    if text is None and (options.vocabulary or options.stop_words or (options.min_count or 1) > 1):
        raise ValueError("--vocabulary, --stop-words and --min-count apply only to a table's column of texts")
    if text is None and long is None:
        return read_wide(grid, is_text, options, unmatched, notes)
    check_ignored_exist(unmatched)
    return read_long(grid, long or [], notes) if text is None else _read_texts(grid, text, options, notes)


def _without(grid: Grid, ignore: Sequence[str], notes: list[str]) -> tuple[Grid, set[str]]:
    """The grid without the columns and rows that `ignore` names, and the names that are neither."""
    names = set(ignore) - {"-"}
    if not names:
        return grid, names
    notes.append(f"Left out as asked: {listed(sorted(names))}.")
    first, rest = grid.column(0), names - set(grid.header)
    columns = [j for j, name in enumerate(grid.header) if name not in names or (j, name) == (0, "")]
    grid = grid.take(np.flatnonzero(~first.isin(rest)), columns)
    if 0 in grid.codes.shape:
        raise ValueError("--ignore leaves nothing of the table")
    return grid, rest - set(first)


def _check_quotes(grid: Grid) -> None:
    """A quote that is left open swallows the rows up to the next one, with their separators."""
    swallowed = re.compile(r"\n[^\n]*\w\t|([,;]\d+){2}\n")
    is_rows = np.array(["\n" in cell and bool(swallowed.search(cell)) for cell in grid.cells])
    if is_rows.any() and (lines := grid.lines[grid.count(is_rows, axis=1) > 0]).size:
        raise ValueError(f"line {lines[0]}: a quote is stray, so that one cell holds several rows")


def _text_columns(grid: Grid) -> np.ndarray:
    """A mask of the columns with no numbers or with many names. Counts with gaps or NA are not text."""
    numbers = grid.count(grid.numeric)
    is_text = numbers == 0
    for j in np.flatnonzero((numbers > 0) & (2 * numbers <= len(grid.lines))).tolist():
        is_text[j] = j == 0 or sum(not is_number(cell) for cell in grid.column(j).unique()) > 2
    return np.asarray(is_text)


def _find(grid: Grid, name: str, flag: str) -> int:
    """A column by its heading, in any case, or by its place from 1."""
    header = list(grid.header)
    for keys in (header, [cell.lower() for cell in header], [str(j + 1) for j in range(len(header))]):
        for key in (name.strip(), name.strip().lower()):
            if key in keys:
                return keys.index(key)
    raise ValueError(f"{flag} names no column: {name!r}; the columns are {listed(header)}")


def _prose_columns(grid: Grid, is_text: np.ndarray) -> list[int]:
    """The columns whose cells are long enough to be documents, and not names."""
    found = []
    for j in np.flatnonzero(is_text).tolist():
        cells = [cell for cell in grid.column(j)[:1000] if cell] or [""]
        # Scripts that are written without spaces have about a word in two letters.
        words = np.mean([len(cell.split()) + sum(c > "\u2e80" for c in cell[:99]) // 3 for cell in cells])
        if words >= _PROSE_WORDS or (words > 1 and says(grid.header[j], TEXT)):
            found.append(j)
    return found


def _text_column(grid: Grid, is_text: np.ndarray, prose: list[int], holds_text: bool) -> int | None:
    """The column of texts, or None if the table holds counts."""
    named = [j for j in prose if says(grid.header[j], TEXT)]
    n_numbers = int((~is_text[1:]).sum())
    is_annotation = says(grid.header[0], WORD) or (n_numbers > _FEW_COLUMNS and not named)
    if not holds_text and (not prose or (is_annotation and n_numbers > 1)):
        return None
    if len(named or prose) == 1 and (holds_text or n_numbers < 2):
        return (named or prose)[0]
    choices = [flags([grid.header[j] or str(j + 1)], "--text-column") for j in prose] or [
        "--text-column NAME"
    ]
    other = "; to count the columns of numbers, pass --rows documents or --rows words" * (n_numbers > 1)
    raise ValueError(f"to count the words of a column of texts, pass {' or '.join(choices)}{other}")


def _read_texts(grid: Grid, j: int, options: Options, notes: list[str]) -> Documents:
    documents = count_words(grid.column(j), options)
    others = [k for k in range(len(grid.header)) if k != j]
    ids = [k for k in others if says(grid.header[k], f"{DOCUMENT}|id|name")] + [k for k in others if k == 0]
    names = next((list(cells) for cells in map(grid.column, ids) if cells.is_unique), documents.names)
    summary = f"Read the texts in column {grid.header[j]!r}, a document to a row; no other column is counted."
    return replace(documents, names=names, notes=[summary, *documents.notes, *notes])
