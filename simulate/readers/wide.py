"""Wide tables, with a column for each word or for each document."""

import re

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from topicrates.simulate.readers.base import (
    Documents,
    Options,
    Rows,
    as_counts,
    check_ignored_exist,
    listed,
    numbered,
)
from topicrates.simulate.readers.cells import Grid
from topicrates.simulate.readers.metadata import counted_columns
from topicrates.simulate.readers.names import DOCUMENT, ID, WORD, infer_rows, is_number, says

_FEATURE_COUNTS = ["Chr", "Start", "End", "Strand", "Length"]


def read_wide(
    grid: Grid, is_text: np.ndarray, options: Options, unmatched: set[str], notes: list[str]
) -> Documents:
    """`unmatched` holds the names of --ignore that match no heading or first cell, but may name a row."""
    is_count = ~is_text
    if list(grid.header[1:6]) == _FEATURE_COUNTS:
        is_count[1:6] = False
    is_count[0] &= not _holds_ids(grid)
    naming = _naming_columns(grid, np.flatnonzero(~is_count).tolist(), is_text)
    labels = _joined(grid, naming) if naming else pd.Series(numbered(len(grid.lines)))
    check_ignored_exist(unmatched - set(labels))
    are_numbered = _runs_on(labels)
    kept = np.flatnonzero(~labels.isin(unmatched))
    grid, names, columns = grid.take(kept), labels.to_numpy(object)[kept], grid.header[is_count]
    if len(columns) < 2:
        raise ValueError(
            f"found no table of counts in the columns {listed(list(grid.header))}. Pass --text-column NAME "
            "for a column of texts, --columns DOC WORD COUNT for a long table, --columns DOC WORD - if "
            "each row is one token, or --format text if each line lists a document's words"
        )
    values = grid.counts(np.flatnonzero(is_count), names)
    headings = (name for name in grid.header[[0, *naming]][~is_count[[0, *naming]]])
    heading = next((name for name in headings if says(name, f"{WORD}|{DOCUMENT}")), "")
    rows = options.rows or _side_of(options.known, names, columns)
    rows = rows or infer_rows(heading, list(names), list(columns), are_numbered)
    if naming:
        notes.append(f"The rows' names are from {listed([grid.header[j] or '(unnamed)' for j in naming])}.")
    if others := [grid.header[j] or "(unnamed)" for j in np.flatnonzero(~is_count) if j not in naming]:
        notes.append(f"Left out, since they hold no counts: {listed(others, most=20)}.")
    if "-" not in options.ignore:
        values, names, columns = _without_metadata(
            values, names, columns, rows == "words", options.known, notes
        )
    if rows == "words":
        values, names, columns = csr_array(values.T), columns, names
    other = "words" if rows == "documents" else "documents"
    summary = (
        f"Read as a table with {rows} as rows (if they are {other}, pass --rows {other}). "
        f"The words run from {columns[0]!r} to {columns[-1]!r}."
    )
    return Documents(as_counts(values), list(columns), list(names), [summary, *notes])


def _side_of(known: frozenset[str], names: np.ndarray, columns: np.ndarray) -> Rows | None:
    """What the rows are, if a fit's words name only the rows or only the columns. Numbers do not count."""
    down, across = (not all(map(is_number, known.intersection(side))) for side in (names, columns))
    return None if down == across else "words" if down else "documents"


def _without_metadata(
    values: csr_array,
    names: np.ndarray,
    columns: np.ndarray,
    are_words: bool,
    known: frozenset[str],
    notes: list[str],
) -> tuple[csr_array, np.ndarray, np.ndarray]:
    # Summary rows go first, since they would hide a column's pattern.
    left: dict[str, str] = {}
    kept = counted_columns(values.T, names, left, are_words, known, sums_only=True)
    values, names = values[kept], names[kept]
    kept = counted_columns(values, columns, left, not are_words, known)
    values, columns = values[:, kept], columns[kept]
    kept = counted_columns(values.T, names, left, are_words, known, sums_only=not are_words)
    if left:
        found = ", ".join(f"{name!r} ({reason})" for name, reason in left.items())
        notes.append(f"Left out as metadata: {found}. To count all numbers, pass --ignore -")
    return values[kept], names[kept], columns


def _runs_on(cells: pd.Series) -> bool:
    return bool((np.diff(pd.to_numeric(cells, errors="coerce")) == 1).all())


def _holds_ids(grid: Grid) -> bool:
    """Distinct numbers in the first column are names under a heading that says so, if unlike counts."""
    heading, cells = grid.header[0], grid.column(0)
    if not heading:
        return True
    is_id = re.search(r"([a-z]I[Dd]|[\W_](?i:id))$", heading)  # EntrezID and tax_id, but not acid or BID
    is_unlike_counts = says(heading, ".+id") or len(cells) > 20 or (len(cells) > 2 and _runs_on(cells))
    return cells.is_unique and bool(is_id or (says(heading, ID) and is_unlike_counts))


def _naming_columns(grid: Grid, candidates: list[int], is_text: np.ndarray) -> list[int]:
    """The fewest leading columns that tell the rows apart. Row numbers give way to real names."""
    if candidates[1:] and not is_text[candidates[0]] and _runs_on(grid.column(candidates[0])):
        real = _naming_columns(grid, candidates[1:], is_text)
        return real if _joined(grid, real).is_unique else candidates[:1]
    leading = (candidates[:size] for size in range(1, len(candidates) + 1))
    return next((columns for columns in leading if _joined(grid, columns).is_unique), candidates[:2])


def _joined(grid: Grid, columns: list[int]) -> pd.Series:
    return pd.Series([" ".join(cells).strip() for cells in zip(*map(grid.column, columns), strict=True)])
