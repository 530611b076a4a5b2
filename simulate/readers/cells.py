"""From a delimited, Excel or Parquet file to a sparse grid of its cells, a chunk at a time."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, csr_array, vstack

from topicrates.estimators.corpus import check_values
from topicrates.estimators.extras import require_extra
from topicrates.simulate.readers.base import Options, check_size, first_bytes, listed, opened
from topicrates.simulate.readers.names import GROUPED, NUMBER, flags, is_number

HEAD_ROWS = 50
_CHUNK_CELLS = 1_000_000


@dataclass(frozen=True)
class Grid:
    """Cells as indices into `cells`. Index 0 is the file's spelling of zero, so counts stay sparse."""

    codes: csc_array
    cells: np.ndarray
    numeric: np.ndarray  # which of `cells` look like numbers
    lines: np.ndarray
    header: np.ndarray

    def take(self, rows: Any = slice(None), columns: Any = slice(None)) -> "Grid":
        codes = self.codes[:, columns][rows]
        return replace(self, codes=codes, lines=self.lines[rows], header=self.header[columns])

    def column(self, j: int) -> pd.Series:
        return pd.Series(self.cells[self.codes[:, [j]].toarray()[:, 0]], dtype=object)

    def count(self, kind: np.ndarray, axis: int = 0) -> np.ndarray:
        """How many cells of each column (or row) are of a kind, given for each of `cells`."""
        unlike_zero = self._mapped(kind != kind[0]).sum(axis=axis)
        return np.asarray(self.codes.shape[axis] - unlike_zero if kind[0] else unlike_zero)

    def _mapped(self, values: np.ndarray) -> csc_array:
        return csc_array((values[self.codes.data], self.codes.indices, self.codes.indptr), self.codes.shape)

    def counts(self, columns: Any, labels: np.ndarray | None = None) -> csr_array:
        """These columns as counts. With the rows' `labels`, an error says how to leave out its place."""
        grid = self.take(columns=columns)
        # Where zero is written 0.000, the point in 1.000 is a decimal one.
        cells = pd.Series(self.cells[self.numeric], dtype=str).str.removesuffix(self.cells[0][1:])
        cells = cells[cells.str.fullmatch(NUMBER) & ~cells.str.fullmatch(GROUPED)]
        numbers = np.full(len(self.cells), np.nan)
        numbers[np.flatnonzero(self.numeric)[cells.index]] = cells.str.replace(",", ".").astype(float)
        values = grid._mapped(numbers).tocoo()

        def place(k: int) -> str:
            return f"line {grid.lines[values.row[k]]}, column {grid.header[values.col[k]]!r}"

        faulty = np.flatnonzero((values.data < 0) | (values.data != np.floor(values.data)))
        try:
            if (unread := np.flatnonzero(np.isnan(values.data))).size:
                raise ValueError(f"{place(unread[0])}: {_fault(self.cells[grid.codes.data[unread[0]]])}")
            check_values(values.data, place)
        except ValueError as error:
            if labels is None:
                raise
            faulty = np.union1d(faulty, np.flatnonzero(values.data >= 2**31))
            ways = (("columns", grid.header, values.col[faulty]), ("rows", labels, values.row[faulty]))
            few = [
                (kind, names[at])
                for kind, names, at in ways
                if all(names[at]) and len(set(names[at])) <= min(8, len(set(names)) - 1)
            ]
            hints = [f". If these {kind} are metadata, pass {flags(names)}" for kind, names in few]
            raise ValueError(f"{error}{''.join(hints)}") from None
        return csr_array(values)


def _fault(cell: str) -> str:
    if not cell:
        return "the cell is empty; write 0 for a word that does not occur, and check that the line is whole"
    if is_number(cell):
        return f"{cell!r} is fractional or has a thousands separator; write counts as plain digits"
    return f"{cell[:40]!r} is not a count"


def read_cells(path: Path, options: Options) -> Grid:
    """All rows that are not empty, the header among them."""
    start = first_bytes(path)[:5]
    if start.startswith(b"PK\x03\x04"):
        return _encode([_sheet(path, options.sheet)])
    if options.sheet:
        raise ValueError("--sheet applies only to an Excel workbook")
    return _encode(_parquet(path) if start == b"PAR1\x15" else _delimited(path, options))


def _encode(chunks: Iterable[np.ndarray]) -> Grid:
    cells: list[str] = []
    blocks = []
    for chunk in chunks:
        # Tables hold few distinct cells, so each is parsed once.
        codes, found = pd.factorize(chunk.ravel())
        distinct = np.array([*(str(cell).strip() for cell in found), ""], dtype=object)  # -1 is missing
        if not cells:
            zeros = np.flatnonzero(pd.Series(distinct, dtype=str).str.fullmatch(r"0([.,]0+)?"))
            cells = [distinct[max(zeros, key=lambda k: (codes == k).sum())] if zeros.size else "0"]
        places = np.where(distinct == cells[0], 0, np.arange(len(distinct)) + len(cells)).astype(np.int32)
        blocks.append(csr_array(places[codes].reshape(chunk.shape)))
        cells.extend(distinct)
        check_size(0, 0, sum(block.nnz for block in blocks))
    if not any(cells[1:]):
        raise ValueError("found no table: the file is empty")
    table = csc_array(vstack(blocks))
    numeric = pd.Series(cells, dtype=str).str.fullmatch(f"{NUMBER}|{GROUPED}").to_numpy()
    lines, header = np.arange(table.shape[0]) + 1, np.full(table.shape[1], "", dtype=object)
    grid = Grid(table, np.array(cells, dtype=object), numeric, lines, header)
    return grid.take(np.flatnonzero(grid.count(grid.cells != "", axis=1)))


def split_head(lines: list[str]) -> tuple[str, list[list[str]]]:
    """The separator that gives rows of one width, and the rows. Spaces also occur in cells, and come last."""
    text = "\n".join(line.strip(" \r\n") for line in lines)
    csv.field_size_limit(2**31 - 1)  # a cell may hold a whole book

    def fit(split: tuple[str, list[list[str]]]) -> tuple[float, ...]:
        rows = [row for row in split[1] if row]
        [(width, _)] = Counter(len(row) for row in rows if len(row) > 1).most_common(1) or [(0, 0)]
        even = [row[:200] for row in rows if len(row) > 1 and width - len(row) in (0, int(row is rows[0]))]
        numbers = sum(is_number(cell) for row in even for cell in row)
        if 2 * len(even) <= len(rows) and not (numbers and split[0] != " " and 2 * len(even) == len(rows)):
            return (0,)
        return 1, numbers * (2 * numbers >= sum(map(len, even))), split[0] != " ", len(even), numbers

    splits = ((s, list(csv.reader(io.StringIO(text), delimiter=s, skipinitialspace=True))) for s in "\t,;| ")
    return max(splits, key=fit)


def _delimited(path: Path, options: Options) -> Iterator[np.ndarray]:
    with opened(path, options.encoding, options.progress) as stream:
        separator, head = split_head(list(islice((line for line in stream if line.strip()), 4 * HEAD_ROWS)))
        stream.seek(0)
        lines = (line.strip(" \n") + "\n" for line in stream) if separator == " " else stream
        # pandas.read_csv builds a Series for each column of each chunk, which is slow for 20,000 words.
        # Texts between tabs often start with a quotation, which strict quoting would refuse.
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=separator != "\t")
        width = max(map(len, head), default=1)
        try:
            while chunk := list(islice(rows, max(HEAD_ROWS, _CHUNK_CELLS // width))):
                for at, row in enumerate(chunk):
                    if any(row[width:]):
                        line = rows.line_num - len(chunk) + at + 1
                        raise ValueError(f"line {line} has more cells than the header")
                    row[width:] = [""] * (width - len(row))
                yield np.array(chunk, dtype=object)
        except csv.Error as error:
            raise ValueError(f"line {rows.line_num}: a quote is stray, or the file is truncated") from error


def _sheet(path: Path, name: str | None) -> np.ndarray:
    require_extra("openpyxl", "excel")
    try:
        book = pd.read_excel(path, None, header=None, dtype=str, na_filter=False, engine="openpyxl")
    except Exception as error:  # a damaged workbook fails in the zip, XML or cell layer
        raise ValueError(f"cannot read it as an Excel workbook ({error})") from error
    filled = [title for title, sheet in book.items() if sheet.size]
    if name not in filled and (name or len(filled) != 1):
        choices = " or ".join(flags([title], "--sheet") for title in filled)
        raise ValueError(f"its sheets with cells are {listed(filled)}. Pass {choices or 'another file'}")
    return book[name or filled[0]].to_numpy(dtype=object)


def _parquet(path: Path) -> Iterator[np.ndarray]:
    arrow = require_extra("pyarrow", "parquet")
    try:
        file = require_extra("pyarrow.parquet", "parquet").ParquetFile(path)
        for at, batch in enumerate(file.iter_batches(max(1, _CHUNK_CELLS // max(1, len(file.schema))))):
            frame = batch.to_pandas()
            if not isinstance(frame.index, pd.RangeIndex):
                frame = frame.reset_index(names=[name or "" for name in frame.index.names])
            if at == 0:
                yield frame.columns.to_numpy(dtype=object)[None]
            yield frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), str)).to_numpy(object)
    except (arrow.ArrowException, OSError) as error:
        raise ValueError(f"cannot read it as Parquet ({error})") from error
