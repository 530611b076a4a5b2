"""Files that list a matrix's entries under a header: Matrix Market and UCI bag-of-words.

NumPy parses the entries. SciPy's `mmread` stops at the first character that it does not expect, and so
reads `2,5` as 2 and, under an integer banner, `1e+05` as 1.
"""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array

from topicrates.estimators.corpus import check_values
from topicrates.simulate.readers.base import Options, check_declared, opened

_CHUNK_LINES = 200_000
_BANNER = re.compile(
    r"%%?matrixmarket\s+matrix\s+(coordinate|array)\s+(real|double|pattern|(?:unsigned-)?integer)"
    r"\s+(general|symmetric)"
)
_Lines = Iterator[tuple[int, str]]


def load_uci(path: Path, options: Options) -> coo_array:
    """Three lines with the numbers of documents, words and entries, then `document word count`, from 1."""
    with opened(path, options.encoding, options.progress) as stream:
        lines = ((number, line) for number, line in enumerate(stream, 1) if not line.isspace())
        header = [line.strip() for _, line in islice(lines, 3)]
        if len(header) < 3 or not all(map(str.isdecimal, header)):
            raise ValueError(
                "a UCI file starts with three lines: its numbers of documents, words and entries"
            )
        n_docs, n_words, n_entries = map(int, header)
        rows, columns, values = _read_entries(lines, (n_docs, n_words), n_entries, width=3)
    return coo_array((values, (rows - 1, columns - 1)), shape=(n_docs, n_words))


def load_matrix_market(path: Path, options: Options) -> coo_array:
    with opened(path, options.encoding, options.progress) as stream:
        if not (banner := _BANNER.fullmatch(stream.readline().strip().lower())):
            raise ValueError(
                "line 1 is not the banner of a general or symmetric Matrix Market file of real numbers, "
                "such as '%%MatrixMarket matrix coordinate integer general'"
            )
        uncommented = ((number, line) for number, line in enumerate(stream, 2) if line.lstrip()[:1] != "%")
        number, first = next(uncommented, (2, ""))
        lines = (pair for pair in uncommented if not pair[1].isspace())
        try:
            return _read_matrix(lines, first.strip() or next(lines, (0, ""))[1], *banner.groups())
        except ValueError as error:
            if first.isspace() and not isinstance(error, UnicodeError):  # as gensim leaves an unfinished file
                raise ValueError(
                    f"line {number} is blank, so the size line may be missing: {error}"
                ) from error
            raise


def _read_matrix(lines: _Lines, size_line: str, layout: str, field: str, symmetry: str) -> coo_array:
    sizes, is_symmetric = size_line.split(), symmetry == "symmetric"
    if len(sizes) != (3 if layout == "coordinate" else 2) or not all(map(str.isdecimal, sizes)):
        raise ValueError("the line after the comments must give the numbers of rows, columns and entries")
    shape = height, width = int(sizes[0]), int(sizes[1])
    if is_symmetric and height != width:
        raise ValueError(f"a symmetric matrix cannot be {height} x {width}")
    if layout == "coordinate":
        entries = _read_entries(lines, shape, int(sizes[2]), width=2 if field == "pattern" else 3)
        rows, columns = entries[:2] - 1
        values = np.ones_like(rows) if field == "pattern" else entries[2]
    else:  # column by column, and of a symmetric matrix only the lower triangle
        (values,) = _read_entries(
            lines, shape, height * (height + 1) // 2 if is_symmetric else height * width, 1
        )
        columns, rows = np.triu_indices(height) if is_symmetric else np.divmod(np.arange(len(values)), height)
    matrix = coo_array((values, (rows, columns)), shape=shape)
    if not is_symmetric:
        return matrix
    if (rows < columns).any() and (rows > columns).any():
        raise ValueError("the banner says symmetric, but both triangles have entries: change it to general")
    return coo_array(matrix + coo_array((values * (rows != columns), (columns, rows)), shape=shape))


def _read_entries(lines: _Lines, shape: tuple[int, int], n_entries: int, width: int) -> np.ndarray:
    """The columns of lines that hold a count (`width` 1), a place from 1 (2), or a place and a count (3)."""
    check_declared(shape, n_entries)
    chunks = [np.empty((0, width), np.int32)]
    while chunk := list(islice(lines, _CHUNK_LINES)):
        chunks.append(_parse_entries(chunk, shape, width))
    entries = np.concatenate(chunks)
    if len(entries) != n_entries:
        hint = ": it is truncated, or the header is wrong" if len(entries) < n_entries else ""
        raise ValueError(f"the header announces {n_entries} entries but the file has {len(entries)}{hint}")
    return entries.T


def _parse_entries(chunk: list[tuple[int, str]], shape: tuple[int, int], width: int) -> np.ndarray:
    def place(index: int) -> str:
        return f"line {chunk[index][0]}, {chunk[index][1].strip()[:40]!r}"

    entries = _numbers([line for _, line in chunk], width)
    if entries is None:
        index = next(index for index, (_, line) in enumerate(chunk) if _numbers([line], width) is None)
        wanted = ("one number", "two numbers", "three numbers")[width - 1]
        raise ValueError(f"{place(index)}, is not {wanted}: it is truncated or damaged")
    if width > 1:
        ids = entries[:, :2]
        inside = ((ids >= 1) & (ids <= shape) & (ids == np.floor(ids))).all(axis=1)
        if not inside.all():
            raise ValueError(
                f"{place(inside.argmin())}: outside the header's {shape[0]} x {shape[1]} (from 1)"
            )
    check_values(entries[:, -1], place)
    return entries.astype(np.int32)


def _numbers(lines: list[str], width: int) -> np.ndarray | None:
    try:
        entries = np.loadtxt(lines, ndmin=2, comments=None)
    except ValueError:
        return None
    return entries if entries.shape[1] == width else None
