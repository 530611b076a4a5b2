"""Long tables, with a row for each document and word."""

import shlex

import numpy as np
import pandas as pd
from scipy.sparse import coo_array

from topicrates.simulate.readers.base import Documents, as_counts, listed, numbered
from topicrates.simulate.readers.cells import Grid
from topicrates.simulate.readers.names import COUNT, DOCUMENT, ID, SUMMARY, WORD, says, wordiness

_NARROW = 8  # columns; with more, "word" and "count" are likely to be words themselves


def long_columns(grid: Grid, is_text: np.ndarray) -> list[int] | None:
    """The columns of document, word and count, or None if the table is not long. Asks if it may be."""
    header = list(grid.header)
    if len(header) > _NARROW and 3 * is_text.sum() < len(header):
        return None
    columns = [grid.column(j) for j in range(len(header))]
    repeats = [j for j, column in enumerate(columns) if not column.is_unique]
    words = [j for j, name in enumerate(header) if says(name, WORD)]
    counts = [j for j, name in enumerate(header) if says(name, COUNT) and not is_text[j]]
    rest = [j for j, name in enumerate(header) if name and j not in words + counts]
    documents = [j for j in rest if says(header[j], DOCUMENT)] or rest
    is_named = any(j not in repeats and (is_text[j] or says(header[j], ID)) for j in range(len(header)))
    is_token_list = not counts and len(rest) == 1 and says(header[rest[0]], DOCUMENT)
    has_roles = len(documents) == len(words) == 1 and (len(counts) == 1 or is_token_list)
    if has_roles and (is_text[words[0]] or len(header) == 3 or not is_named):
        return documents + words + counts
    if is_named and not (counts and is_text[repeats].sum() > 1):
        return None
    grouped = [j for j in repeats if 2 < columns[j].nunique() == (columns[j] != columns[j].shift()).sum()]
    signs = [wordiness(list(column.unique())) for column in columns]
    if header == numbered(3) and not is_text[2] and grouped[:1] == [0] and 1 in repeats:
        # Bare ids follow UCI's order, but names have to show theirs.
        is_in_order = signs[0] < signs[1] or not is_text.any()
        if is_in_order and not pd.concat(columns[:2], axis=1).duplicated().any():
            return [0, 1, 2]
    has_no_zero = any((column != grid.cells[0]).all() for column in columns[2:])
    ids = [j for j in repeats if says(header[j], ID)]
    keys = [j for j in repeats if is_text[j] or j in grouped or (j in ids and len(ids + counts) > 1)]
    may_be_long = (keys and len(grid.lines) > len(header)) or (sum(map(bool, header)) <= 4 and has_no_zero)
    if not may_be_long or len(header) < 3 or len(repeats) < 2 or is_text.all():
        return None
    named = [j for j in dict.fromkeys([*keys, *repeats]) if j not in counts and header[j]][:2]
    count = counts or [j for j in np.flatnonzero(~is_text).tolist() if j not in named and header[j]]
    named.sort(key=lambda j: (j in words, j not in documents, signs[j], j))
    example = shlex.join(["--columns", *(header[j] for j in [*named, *count[:1]])])
    raise ValueError(
        f"is this a list of (document, word, count)? Its columns are {listed(header)}. If so, name the three "
        f"in that order, as in {example} (COUNT is - if each row is one token). "
        "If it has a column for each word or document, pass --rows documents or --rows words"
    )


def read_long(grid: Grid, columns: list[int], notes: list[str]) -> Documents:
    """Without a third column, each row is one token."""
    if list(grid.header) == numbered(3) and columns[2:] and _starts_with_size(grid):
        notes.append(f"Line {grid.lines[0]} gives the size, and was not counted.")
        grid = grid.take(slice(1, None))
    if summaries := [word for word in grid.column(columns[1]).unique() if SUMMARY.fullmatch(word)]:
        notes.append(f"Left out as summaries: {listed(summaries)}.")
        grid = grid.take(np.flatnonzero(~grid.column(columns[1]).isin(summaries)))
    (row, names), (column, words) = (_levels(grid, j) for j in columns[:2])
    values = grid.counts(columns[2:]).toarray()[:, 0] if columns[2:] else np.ones(len(row))
    entries = coo_array((values, (row, column)), shape=(len(names), len(words))).tocsr()
    if columns[2:] and entries.nnz < len(row):
        notes.append(f"Added up {len(row) - entries.nnz} rows that repeat a document and word.")
    spellings = pd.Series(words, dtype=str).str.normalize("NFKC").str.casefold()
    if alike := [words[j] for j in np.flatnonzero(spellings.duplicated(keep=False))]:
        notes.append(f"Kept apart, though they differ only in case or form: {listed(alike)}.")
    roles = zip(("documents", "words", "counts"), grid.header[columns], strict=False)
    found = ", ".join(f"{role} in column {name!r}" for role, name in roles)
    summary = f"Read as a long table, with {found} (--columns names others)."
    return Documents(as_counts(entries), words, names, [summary, *notes])


def _starts_with_size(grid: Grid) -> bool:
    """Whether the first triple is the numbers of rows, columns and entries, as in Matrix Market."""
    ids = (pd.to_numeric(grid.column(j), errors="coerce") for j in (0, 1))
    return grid.column(2)[0] == str(len(grid.lines) - 1) and all(cells[0] == cells.max() for cells in ids)


def _levels(grid: Grid, j: int) -> tuple[np.ndarray, list[str]]:
    """Each row's place among the column's names: ids in order, and other names as they first come."""
    column = grid.column(j)
    names = list(column.unique())
    if "" in names:
        line = grid.lines[(column == "").argmax()]
        raise ValueError(f"line {line}, column {grid.header[j]!r} is empty: remove any total or footnote")
    names = sorted(names, key=int) if all(map(str.isdecimal, names)) else names
    return pd.Index(names).get_indexer(pd.Index(column)), names
