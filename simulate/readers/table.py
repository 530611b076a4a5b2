"""CSV and TSV tables: which cells are names, which are counts, and which way round they lie."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, hstack

from topicrates.simulate.readers.base import Documents, Options, Rows, as_counts, listed, numbered
from topicrates.simulate.readers.cells import (
    DOCUMENT_HEADING,
    WORD_HEADING,
    Grid,
    ignore_flags,
    is_heading,
    letters,
    looks_numeric,
    parse_column,
    parse_number,
    read_grid,
)
from topicrates.simulate.readers.metadata import TOTAL, total_row, word_columns


def read_table(path: Path, options: Options) -> Documents:
    rows, ignore = options.rows, options.ignore
    grid = read_grid(path, ignore)
    guess = "-" not in ignore
    values, columns, heading, labels, notes = _split_labels(grid, ignore)
    if len(columns) < 2 or (len(columns) <= 3 and columns[-1].lower() in ("count", "n", "freq") and guess):
        raise ValueError(
            "a table needs a row or column of counts for each word. Pivot a list of (document, word, count), "
            "and give texts one to a line with --format text"
        )
    rows = rows or _infer_rows(heading, labels, columns)

    total = total_row(values, labels, by_name_only=not guess)
    if total is not None:
        notes.append(f"Left out line {grid.lines[total]}, the sum of the other rows.")
        kept = [row for row in range(len(labels)) if row != total]
        values, labels = values[kept], [labels[row] for row in kept]
    if guess:
        values, columns = _drop_metadata(values, columns, "column", notes)
    if rows == "words":
        values, columns, labels = csr_array(values.T), labels, columns
        if guess:
            values, columns = _drop_metadata(values, columns, "row", notes)
    if guess and (totals := [label for label in labels if TOTAL.fullmatch(label)]):
        raise ValueError(
            f"the document {totals[0]!r} is named like a total, but is not the sum of the others. "
            f"To leave it out, pass {ignore_flags(totals[:1])}; to count everything, pass --ignore -"
        )
    other = "words" if rows == "documents" else "documents"
    summary = (
        f"Read as a table with {rows} as rows (if they are {other}, pass --rows {other}). "
        f"The words run from {columns[0]!r} to {columns[-1]!r}."
    )
    return Documents(as_counts(values), columns, labels, [summary, *notes])


def _drop_metadata(
    values: csr_array, names: list[str], kind: str, notes: list[str]
) -> tuple[csr_array, list[str]]:
    kept, remarks = word_columns(values, names, kind)
    notes.extend(remarks)
    return values[:, kept], [names[j] for j in kept]


def _split_labels(
    grid: Grid, ignore: Sequence[str]
) -> tuple[csr_array, list[str], str, list[str], list[str]]:
    """The numbers, their columns' names, the heading of the rows' names, those names, and notes."""
    values, columns, notes = grid.values, grid.columns, list(grid.notes)
    corner = "1" if grid.corner is None else grid.corner
    candidates = list(grid.texts.items())
    if corner in ignore:
        pass
    elif _holds_names(grid, guess="-" not in ignore):
        # Row numbers give way to real names.
        at = len(candidates) if all(map(looks_numeric, grid.first)) else 0
        candidates.insert(at, (grid.corner or "", grid.first))
        columns = numbered(len(columns)) if grid.corner is None else columns
    else:
        values = csr_array(hstack([parse_column(grid.first, grid.lines, corner), values]))
        columns = [corner, *columns]
    unique = (pair for pair in candidates if pair[1] is grid.first or len(set(pair[1])) == len(pair[1]))
    heading, labels = next(unique, ("", numbered(len(grid.lines))))
    if any(cells is labels for _, cells in candidates):
        notes.append(
            f"The rows' names are from {f'the column {heading!r}' if heading else 'the first column'}."
        )
    if others := [name or "(unnamed)" for name, cells in candidates if cells is not labels]:
        notes.append(f"Left out, since they hold no counts: {listed(others, most=20)}.")
    return values, columns, heading, labels, notes


def _holds_names(grid: Grid, guess: bool) -> bool:
    cells = grid.first
    numbers = [parse_number(cell) for cell in cells if looks_numeric(cell)]
    if grid.corner == "" or 2 * len(numbers) <= len(cells):
        return True
    if not guess or grid.corner is None or len(set(cells)) < len(cells):
        return False
    # Distinct numbers are names under a heading that says so, if they could not pass for counts.
    return is_heading(grid.corner) and (
        len(cells) > 20 or (len(numbers) > 2 and bool((np.diff(numbers) == 1).all()))
    )


def _infer_rows(heading: str, labels: list[str], columns: list[str]) -> Rows:
    if WORD_HEADING.fullmatch(letters(heading)):
        return "words"
    if DOCUMENT_HEADING.fullmatch(letters(heading)):
        return "documents"
    down, across = _wordiness(labels), _wordiness(columns)
    if down != across and (min(down, across) < 0 or max(down, across) == 2):
        return "words" if down > across else "documents"
    if all(map(str.isdecimal, labels)):
        return "documents"  # nothing names the rows, so the usual way round holds
    raise ValueError(
        f"are the words the rows ({listed(labels, 3)}) or the columns ({listed(columns, 3)})? "
        "Pass --rows words or --rows documents"
    )


def _wordiness(names: list[str]) -> int:
    """From 2 for names that say they are words (gene1, gene2) to -2 for those that say they are documents."""
    stems = [letters(name) for name in names]
    numbered_stems = [stem for stem, name in zip(stems, names, strict=True) if re.search(r"\d", name)]
    votes = (
        (2, sum(bool(WORD_HEADING.fullmatch(stem)) for stem in numbered_stems)),
        (-2, sum(bool(DOCUMENT_HEADING.fullmatch(stem)) for stem in numbered_stems)),
        (-1, max(Counter(numbered_stems).values(), default=0)),  # serial numbers and dates
        (-1, sum(bool(re.search(r"\.\w{3}$|^\d{4}|\s.*\s", name)) for name in names)),  # files and titles
        (1, sum(name.isalpha() and name.islower() for name in names)),
    )
    return next((score for score, count in votes if 2 * count > len(names)), 0)
