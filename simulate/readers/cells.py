"""From a delimited file to a sparse grid of numbers with its labels, a chunk at a time.

The csv module splits the rows, because pandas pads short ones and renames repeated words.
"""

import csv
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array, vstack

from topicrates.estimators.corpus import check_values
from topicrates.simulate.readers.base import check_size, listed, numbered, opened

_CHUNK_CELLS = 1_000_000
_HEAD_LINES = 50
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'’\s]\d{3})+([.,]\d+)?")
WORD_HEADING = re.compile(
    r"(w|word|term|token|gene|feature|species|taxon|taxa|otu|asv|ens[a-z]*g)s?(id|name)?"
)
DOCUMENT_HEADING = re.compile(
    r"(d|doc|document|text|file|sample|cell|barcode|site|title)s?(id|name)?|[acgt]{12,}"
)
_Record = tuple[int, list[str]]  # a line's number and its cells


@dataclass(frozen=True)
class Grid:
    """A table's columns of numbers. The first column is apart, as text, since it may hold names or counts."""

    corner: str | None  # the first column's heading; None if there is no header
    first: list[str]
    lines: list[int]
    columns: list[str]
    values: csr_array
    texts: dict[str, list[str]]  # the other columns that hold no numbers
    notes: list[str]


def parse_number(cell: str) -> float:
    """A cell's value, or NaN if it is no number or could be two.

    >>> [parse_number(cell) for cell in ("1e+05", "3,0", "NA", "1.000")]
    [100000.0, 3.0, nan, nan]
    """
    cell = cell.strip()
    return (
        float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) and not _GROUPED.fullmatch(cell) else np.nan
    )


def looks_numeric(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()) or _GROUPED.fullmatch(cell.strip()))


def letters(name: str) -> str:
    return re.sub(r"[\W\d_]", "", name.lower())


def is_heading(cell: str) -> bool:
    """Whether a cell is what people write above a column of names."""
    stem = letters(cell)
    return bool(WORD_HEADING.fullmatch(stem) or DOCUMENT_HEADING.fullmatch(stem)) or stem in (
        "id",
        "x",
        "index",
        "unnamed",
    )


def ignore_flags(names: Iterable[str]) -> str:
    return " ".join(f"--ignore {shlex.quote(name)}" for name in names)


def read_grid(path: Path, ignore: Sequence[str]) -> Grid:
    with opened(path) as stream:
        head_lines = list(islice((line for line in stream if line.strip()), _HEAD_LINES))
        delimiter = max("\t;,| ", key=lambda candidate: _numbers_found(head_lines, candidate))
        stream.seek(0)
        records = _records(stream, delimiter)
        head = list(islice(records, _HEAD_LINES))
        header, start, notes = _find_header(head)
        headed = header is not None
        header = header or numbered(len(head[start][1]))
        body = _body(chain(head[start:], records), header, set(ignore) - set(header), notes)
        return _read_body(body, header, headed, ignore, notes)


def _numbers_found(lines: list[str], delimiter: str) -> tuple[bool, int]:
    """How well a delimiter fits: whether most rows are equally wide, and how many numbers it frees."""
    rows = list(csv.reader((line[:100_000].strip("\n") for line in lines), delimiter=delimiter, strict=False))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    numbers = sum(looks_numeric(cell) for row in rows if len(row) > 1 for cell in row[:200])
    # Spaces and commas also occur inside cells, so any sign of a tab or semicolon table comes first.
    return delimiter in "\t;" and numbers > 0 and 2 * widths.total() > len(rows), numbers


def _records(stream: Iterable[str], delimiter: str) -> Iterator[_Record]:
    lines = (line.strip(" \n") + "\n" for line in stream) if delimiter == " " else stream
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        yield from ((reader.line_num, row) for row in reader if any(map(str.strip, row)))
    except csv.Error as error:
        raise ValueError(
            f"line {reader.line_num}: {error}; a quote is stray, or the file is truncated"
        ) from error


def _find_header(head: list[_Record]) -> tuple[list[str] | None, int, list[str]]:
    """The header (None if there is none), the index of the first row of counts, and notes."""
    filled = [sum(bool(cell.strip()) for cell in row) for _, row in head]
    if max(filled, default=0) < 2:
        raise ValueError("found no table of counts; if each line is a document's text, pass --format text")
    at = next(index for index, size in enumerate(filled) if size > 1 and 2 * size >= max(filled))
    # A subtitle such as "Exported,today" is followed by a fuller row without numbers.
    while at + 1 < len(head) and filled[at] < filled[at + 1] and not any(map(looks_numeric, head[at + 1][1])):
        at += 1
    for number, row in head[:at]:
        if sum(map(looks_numeric, row)) > 1:
            raise ValueError(f"line {number} has numbers, but fewer cells than the rows below it")
    notes = [f"Skipped the title above line {head[at][0]}."] if at else []
    if at + 1 == len(head):
        raise ValueError(f"there are no rows after line {head[at][0]}")
    header = [cell.strip() for cell in head[at][1]]
    below = [row for _, row in head[at + 1 :]]
    if header[-1] and all(len(row) == len(header) + 1 and row[-1].strip() for row in below[:1]):
        names = [row[0] for row in below]
        numbers = [parse_number(name) for name in names if looks_numeric(name)]
        unordered = len(numbers) == len(names) and numbers != sorted(numbers)
        if unordered or len(set(names)) < len(names) or (header[0].isalpha() and is_heading(header[0])):
            raise ValueError(
                f"the header on line {head[at][0]} has one cell fewer than line {head[at + 1][0]}"
            )
        header = ["", *header]  # R's write.table gives the row names no heading
    if _is_header(header, below[0]):
        return header, at + 1, notes
    return (
        None,
        at,
        [*notes, f"There is no header: line {head[at][0]} was counted, and columns are numbered."],
    )


def _is_header(row: list[str], below: list[str]) -> bool:
    numbers = [parse_number(cell) for cell in row if looks_numeric(cell)]
    distinct = len(set(numbers)) == len(numbers)
    if not distinct and 2 * len(numbers) > len(row):
        return False
    if not row[0] or any(cell and not looks_numeric(cell) for cell in row[1:]):
        return True
    if is_heading(row[0]) and not any(map(str.isdigit, row[0])):
        return True
    labelled = not looks_numeric(row[0])
    steps = np.diff([parse_number(cell) for cell in row[labelled:] if cell])
    if labelled and looks_numeric(below[0]):
        return True
    # Numbers head columns when they run on, like ids and years; a row of counts rarely does.
    return bool((len(steps) > 1 and (steps == 1).all()) or (len(steps) > 5 and (steps > 0).all()))


def _body(
    records: Iterable[_Record], header: list[str], ignore: set[str], notes: list[str]
) -> Iterator[_Record]:
    """Rows as wide as the header, without those that `ignore` names."""
    while not header[-1]:
        header.pop()  # spreadsheets write the empty columns that were once in use
    width, unmatched = len(header), ignore - {"-"}
    for number, row in records:
        if (name := row[0].strip()) in ignore - {"-"}:
            unmatched.discard(name)
            notes.append(f"Left out as asked: the row {name!r}.")
        elif len(row) < width or any(map(str.strip, row[width:])):
            hint = ": is it truncated, or a footnote?" if len(row) < width else ""
            raise ValueError(f"line {number} has {len(row)} cells but the header has {width}{hint}")
        else:
            yield number, row[:width]
    if unmatched:
        raise ValueError(
            f"--ignore names no column or row: {listed(sorted(unmatched))}; columns are {listed(header)}"
        )


def _read_body(
    body: Iterator[_Record], header: list[str], headed: bool, ignore: Sequence[str], notes: list[str]
) -> Grid:
    first: list[str] = []
    lines: list[int] = []
    texts: dict[int, list[str]] = {}
    blocks: list[csr_array] = []
    while chunk := list(islice(body, max(20, _CHUNK_CELLS // len(header)))):
        numbers = [number for number, _ in chunk]
        cells = np.array([row for _, row in chunk], dtype=object)
        # Tables hold few distinct cells, so each is parsed once.
        flat_codes, distinct = pd.factorize(cells.ravel())
        codes = flat_codes.reshape(cells.shape)
        numeric = np.array([looks_numeric(cell) for cell in distinct])[codes].sum(axis=0) > 0
        names = [cell.strip() for cell in cells[:, 0]]
        if not blocks:
            wanted = [j for j in range(1, len(header)) if header[j] not in ignore or header[j] == "-"]
            texts = {j: [] for j in wanted if not numeric[j]}
            counted = [j for j in wanted if numeric[j]]
            columns = [header[j] for j in counted]
        for j, column in texts.items():
            if numeric[j]:
                raise ValueError(_describe_cell(column[0], lines[0], header[j]))
            column.extend(cell.strip() for cell in cells[:, j])
        blocks.append(_parse_block(codes[:, counted], list(distinct), numbers, names, columns))
        first.extend(names)
        lines.extend(numbers)
        check_size(len(lines), 0, sum(block.nnz for block in blocks))
    if not blocks:
        raise ValueError("the table has no rows")
    if asked := [name for name in header if name in ignore and name != "-"]:
        notes.append(f"Left out as asked: {listed(asked)}.")
    named_texts = {header[j]: column for j, column in texts.items() if header[j] or any(column)}
    return Grid(
        header[0] if headed else None, first, lines, columns, csr_array(vstack(blocks)), named_texts, notes
    )


def parse_column(cells: list[str], lines: list[int], name: str) -> csr_array:
    codes, distinct = pd.factorize(np.array(cells, dtype=object))
    return _parse_block(codes[:, None], list(distinct), lines, cells, [name])


def _parse_block(
    codes: np.ndarray, distinct: list[str], lines: list[int], names: list[str], columns: list[str]
) -> csr_array:
    # Where zero is written 0.000, the point in 1.000 is a decimal one.
    zero = next((cell.strip()[1:] for cell in distinct if cell.strip() in ("0.000", "0,000")), "")
    values = np.array([parse_number(cell.strip().removesuffix(zero)) for cell in distinct])[codes]
    block = coo_array(values)
    if np.isnan(block.data).any():
        i, j = np.argwhere(np.isnan(values))[0]
        message = _describe_cell(distinct[codes[i, j]].strip(), lines[i], columns[j])
        if names[i] and not looks_numeric(names[i]):
            message += f"; if the row is metadata or a total, {ignore_flags([names[i]])}"
        raise ValueError(message)
    try:
        check_values(block.data, lambda k: f"line {lines[block.row[k]]}, column {columns[block.col[k]]!r}")
    except ValueError as error:
        faulty = [
            columns[j] for j in np.flatnonzero(((values < 0) | (values != np.floor(values))).any(axis=0))
        ]
        hint = f". To leave out metadata, pass {ignore_flags(faulty)}" if 0 < len(faulty) <= 8 else ""
        raise ValueError(f"{error}{hint}") from None
    return csr_array(block)


def _describe_cell(cell: str, line: int, column: str) -> str:
    if not cell:
        fault = "the cell is empty; write 0 for a word that does not occur"
    elif looks_numeric(cell):
        fault = f"{cell!r} is fractional or has a thousands separator; write counts as plain digits"
    else:
        fault = f"{cell[:40]!r} is not a count"
    return (
        f"line {line}, column {column!r}: {fault}. If the column is metadata, pass {ignore_flags([column])}"
    )
