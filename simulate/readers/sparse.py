"""Sparse formats: UCI bag-of-words, LDA-C, Matrix Market, 10x folders and SciPy's .npz."""

import re
import zipfile
from array import array
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import mmread
from scipy.sparse import coo_array, csr_array, load_npz

from topicrates.estimators.corpus import check_values
from topicrates.simulate.model import MAX_WORDS
from topicrates.simulate.readers.base import (
    OPENERS,
    Documents,
    Options,
    Rows,
    as_counts,
    check_size,
    listed,
    numbered,
    opened,
    plain_name,
    read_lines,
)

_CHUNK_LINES = 200_000
_Lines = Iterator[tuple[int, str]]


def read_uci(path: Path, options: Options) -> Documents:
    """Three lines with the numbers of documents, words and entries, then `document word count`, from 1."""
    words = options.vocabulary
    with opened(path) as stream:
        lines = _filled_lines(stream)
        header = [line.strip() for _, line in islice(lines, 3)]
        if len(header) < 3 or not all(map(str.isdecimal, header)):
            raise ValueError(
                "a UCI file starts with three lines: its numbers of documents, words and entries"
            )
        n_docs, n_words, n_entries = map(int, header)
        check_size(n_docs, n_words, n_entries)
        matrix = _read_entries(lines, (n_docs, n_words), n_entries)
    notes = ["Read as UCI bag-of-words."]
    name = plain_name(path).name
    if not words and "docword" in name and (beside := _find(path.parent, name.replace("docword", "vocab"))):
        words = read_lines(beside)
        notes.append(f"The words are from {beside.name}.")
    return _name(matrix, words, notes)


def read_ldac(path: Path, options: Options) -> Documents:
    """A document on each line: its number of entries, then `word:count`, with words from 0."""
    words = options.vocabulary
    ids, values, starts, numbers = array("q"), array("d"), [0], []
    n_words = len(words) if words else MAX_WORDS
    with opened(path) as stream:
        for number, line in _filled_lines(stream):
            size, *pairs = line.split()
            if size != str(len(pairs)):
                raise ValueError(f"line {number} announces {size[:20]} entries but has {len(pairs)}")
            for pair in pairs:
                word, _, count = pair.partition(":")
                try:
                    values.append(float(count))
                    ids.append(int(word))
                except (ValueError, OverflowError):
                    raise ValueError(f"line {number}: {pair[:40]!r} is not of the form word:count") from None
                if not 0 <= ids[-1] < n_words:
                    raise ValueError(
                        f"line {number}: word {word} is outside the vocabulary, 0 to {n_words - 1}"
                    )
            starts.append(len(ids))
            numbers.append(number)
    data, columns = np.asarray(values), np.asarray(ids)
    check_values(data, lambda i: f"line {numbers[np.searchsorted(starts, i, 'right') - 1]}, word {ids[i]}")
    words = words or [str(word) for word in range(columns.max(initial=0) + 1)]
    matrix = csr_array((data, columns, np.array(starts)), shape=(len(numbers), len(words)))
    return _name(matrix, words, ["Read as LDA-C, with word ids from 0."])


def read_matrix_market(path: Path, options: Options) -> Documents:
    return _orient(_load_matrix_market(path), options.rows, options.vocabulary, "Matrix Market")


def read_npz(path: Path, options: Options) -> Documents:
    with opened(path, None) as stream:
        try:
            matrix = load_npz(stream)  # never unpickles
            if hasattr(matrix, "check_format"):
                matrix.check_format(full_check=True)  # SciPy's routines trust the indices
        except (ValueError, KeyError, TypeError, NotImplementedError, zipfile.BadZipFile) as error:
            raise ValueError("it is truncated, damaged, or not written by scipy.sparse.save_npz") from error
    return _orient(_checked(matrix), options.rows, options.vocabulary, "a SciPy sparse matrix")


def read_10x(path: Path, options: Options) -> Documents:
    """Cell Ranger's folder, or the matrix in it. Cells are documents, and genes are words."""
    folder = path if path.is_dir() else path.parent
    matrix_file, barcode_file = _find(folder, "matrix.mtx"), _find(folder, "barcodes.tsv")
    feature_file = _find(folder, "features.tsv") or _find(folder, "genes.tsv")
    if not (matrix_file and barcode_file and feature_file):
        raise ValueError("a 10x folder needs matrix.mtx, barcodes.tsv, and features.tsv or genes.tsv")
    matrix = _load_matrix_market(matrix_file)
    features, barcodes = [line.split("\t") for line in read_lines(feature_file)], read_lines(barcode_file)
    if matrix.shape != (len(features), len(barcodes)):
        raise ValueError(
            f"{matrix_file.name} has {matrix.shape[0]} features and {matrix.shape[1]} cells, but "
            f"{feature_file.name} lists {len(features)} and {barcode_file.name} lists {len(barcodes)}"
        )
    notes = ["Read as a 10x folder: cells are documents, and genes are words."]
    if len(kinds := sorted({feature[2] for feature in features if len(feature) > 2})) > 1:
        notes.append(f"Features of all these types were counted: {listed(kinds)}.")
    symbols = [feature[1] if len(feature) > 1 else feature[0] for feature in features]
    return Documents(as_counts(matrix.T), symbols, barcodes, notes)


def _find(folder: Path, name: str) -> Path | None:
    return next((path for suffix in ("", *OPENERS) if (path := folder / (name + suffix)).is_file()), None)


def _filled_lines(stream: Any) -> _Lines:
    return ((number, line) for number, line in enumerate(stream, 1) if not line.isspace())


def _load_matrix_market(path: Path) -> coo_array:
    with opened(path) as stream:
        banner = re.fullmatch(
            r"%%matrixmarket\s+matrix\s+(\w+)\s+(\w+)\s+(\S+)", stream.readline().strip().lower()
        )
        if not banner:
            raise ValueError("line 1 is not a Matrix Market banner (%%MatrixMarket matrix coordinate ...)")
        lines = ((number + 1, line) for number, line in _filled_lines(stream) if line.lstrip()[0] != "%")
        sizes = next(lines, (0, ""))[1].split()
        layout, field, symmetry = banner.groups()
        if len(sizes) != (3 if layout == "coordinate" else 2) or not all(map(str.isdecimal, sizes)):
            raise ValueError("the line after the comments must give the numbers of rows, columns and entries")
        shape = int(sizes[0]), int(sizes[1])
        n_entries = int(sizes[2]) if layout == "coordinate" else shape[0] * shape[1]
        check_size(max(shape), min(shape), n_entries)
        # SciPy would cut 2.5 to 2 under an integer banner, so it reads only the rarer layouts.
        if layout == "coordinate" and symmetry == "general" and field in ("integer", "real", "double"):
            return _read_entries(lines, shape, n_entries)
        if field == "integer" and (
            fraction := next((n for n, line in lines if re.search(r"\.0*[1-9]", line)), 0)
        ):
            raise ValueError(f"line {fraction}: the count is fractional; raw counts are needed")
    with opened(path, None) as stream:
        try:
            return _checked(mmread(stream))
        except OverflowError as error:
            raise ValueError(str(error)) from error


def _read_entries(lines: _Lines, shape: tuple[int, int], n_entries: int) -> coo_array:
    """Lines of `row column count`, from 1, checked against the header's sizes."""
    chunks = [np.empty((0, 3), np.int32)]
    while chunk := list(islice(lines, _CHUNK_LINES)):
        chunks.append(_parse_entries(chunk, shape))
    rows, columns, values = np.concatenate(chunks).T
    if len(values) != n_entries:
        hint = ": it is truncated, or the header is wrong" if len(values) < n_entries else ""
        raise ValueError(f"the header announces {n_entries} entries but the file has {len(values)}{hint}")
    return coo_array((values, (rows - 1, columns - 1)), shape=shape)


def _parse_entries(chunk: list[tuple[int, str]], shape: tuple[int, int]) -> np.ndarray:
    entries = _triples([line for _, line in chunk])
    if entries is None:
        number, line = next((number, line) for number, line in chunk if _triples([line]) is None)
        raise ValueError(
            f"line {number}, {line.strip()[:40]!r}, is not three numbers: it is truncated or damaged"
        )
    ids = entries[:, :2]
    inside = ((ids >= 1) & (ids <= shape) & (ids == np.floor(ids))).all(axis=1)
    if not inside.all():
        number, line = chunk[inside.argmin()]
        raise ValueError(
            f"line {number}, {line.strip()[:40]!r}: outside the header's {shape[0]} x {shape[1]} (from 1)"
        )
    check_values(entries[:, 2], lambda index: f"line {chunk[index][0]}")
    return entries.astype(np.int32)


def _triples(lines: list[str]) -> np.ndarray | None:
    try:
        entries = np.loadtxt(lines, ndmin=2, comments=None)
    except ValueError:
        return None
    return entries if entries.shape[1] == 3 else None


def _checked(matrix: Any) -> coo_array:
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError(
            f"counts must be a matrix of real numbers, not {matrix.dtype} of shape {matrix.shape}"
        )
    check_size(max(matrix.shape), min(matrix.shape))
    entries = coo_array(matrix)
    check_values(entries.data, lambda index: f"row {entries.row[index] + 1}, column {entries.col[index] + 1}")
    return entries


def _orient(matrix: coo_array, rows: Rows | None, words: list[str] | None, format: str) -> Documents:
    """A bare matrix has documents as rows, unless the user or the vocabulary's size says otherwise."""
    if rows is None:
        rows = "words" if words and matrix.shape[0] == len(words) != matrix.shape[1] else "documents"
    other = "words" if rows == "documents" else "documents"
    note = f"Read as {format}, with {rows} as rows (if they are {other}, pass --rows {other})."
    return _name(matrix.T if rows == "words" else matrix, words, [note])


def _name(matrix: Any, words: list[str] | None, notes: list[str]) -> Documents:
    n_docs, n_words = matrix.shape
    check_size(n_docs, n_words)
    if words and len(words) != n_words:
        raise ValueError(f"the corpus has {n_words} words but the vocabulary lists {len(words)}")
    counts = as_counts(matrix)
    if repeats := np.count_nonzero(matrix.data) - counts.nnz:
        notes = [*notes, f"{repeats} entries repeat a document and word; their counts were added."]
    return Documents(counts, words or numbered(n_words), numbered(n_docs), notes)
