"""Matrices without names: UCI bag-of-words, LDA-C, SVMlight, Matrix Market and SciPy's .npz."""

import io
import re
import zipfile
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array, load_npz
from sklearn.datasets import load_svmlight_file

from topicrates.estimators.corpus import check_values
from topicrates.simulate.model import MAX_WORDS
from topicrates.simulate.readers.base import (
    OPENERS,
    Documents,
    Options,
    as_counts,
    check_declared,
    checked_matrix,
    first_bytes,
    numbered,
    opened,
    plain_name,
)
from topicrates.simulate.readers.entries import load_matrix_market, load_uci
from topicrates.simulate.readers.names import WORD, says, wordiness
from topicrates.simulate.readers.vocabulary import read_vocabulary

_WORDS, _DOCUMENTS = "vocab|word|term|gene|feature|otu|taxa", "barcode|cell|doc|sample"
_LISTS = rf"{_WORDS}|{_DOCUMENTS}|(row|col|column)(s|names)?$"
_HEADING = f"{WORD}|vocab|vocabulary|x"
_WORDS_FIRST = re.compile(rf"(?<![a-z])tdm(?![a-z])|({_WORDS})s?[-_. ]*(x|by)?[-_. ]*({_DOCUMENTS})", re.I)


def read_uci(path: Path, options: Options) -> Documents:
    matrix, words, notes = load_uci(path, options), options.vocabulary, ["Read as UCI bag-of-words."]
    name = plain_name(path).name
    paths = (path.with_name(name.replace("docword", "vocab") + suffix) for suffix in ("", *OPENERS))
    if not words and "docword" in name and (beside := next(filter(Path.is_file, paths), None)):
        words, _ = read_vocabulary(beside, options.encoding)
        notes.append(f"The words are from {beside.name}.")
    return _name(matrix, words, notes)


def read_ldac(path: Path, options: Options) -> Documents:
    """A document on each line: its number of entries, then `word:count`, with words from 0."""
    words = options.vocabulary
    ids, values, starts, numbers = array("q"), array("d"), [0], []
    n_words = len(words) if words else MAX_WORDS
    with opened(path, options.encoding, options.progress) as stream:
        for number, line in enumerate(stream, 1):
            if line.isspace():
                continue
            size, *pairs = line.split()
            if size != str(len(pairs)):
                raise ValueError(
                    f"line {number} announces {size[:20]} entries but has {len(pairs)} "
                    "(if the first number is a label, pass --format svmlight)"
                )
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
    n_used = int(columns.max(initial=0)) + 1
    _check_no_header(options, n_used)
    shape = len(numbers), len(words) if words else n_used
    matrix = csr_array((data, columns, np.array(starts)), shape=shape)
    return _name(matrix, words, ["Read as LDA-C, with word ids from 0."], first_id=0)


def read_svmlight(path: Path, options: Options) -> Documents:
    """A document on each line: labels, perhaps `qid:N`, then `word:count`, with words from 0 or 1."""
    with opened(path, options.encoding, options.progress) as stream:
        content = io.BytesIO(stream.read().encode())
    try:
        matrix = load_svmlight_file(content, zero_based=True, multilabel=True)[0]
    except (ValueError, OverflowError) as error:
        line = content.getvalue().count(b"\n", 0, content.tell() - 1) + 1
        raise ValueError(f"line {line} is not of the form `label id:count ...` ({error})") from error
    words, first_id = options.vocabulary, int(0 not in matrix.indices)
    _check_no_header(options, matrix.shape[1] - first_id)
    if words and first_id and matrix.shape[1] <= len(words):  # either the first word or the last is unseen
        if options.first_id is None:
            raise ValueError("do the word ids start at 0 or at 1? Pass a --vocabulary of `id TAB word` lines")
        first_id = options.first_id
    shape = matrix.shape[0], max(matrix.shape[1] - first_id, len(words or ()))
    entries = checked_matrix(csr_array((matrix.data, matrix.indices - first_id, matrix.indptr), shape=shape))
    note = f"Read as SVMlight, with word ids from {first_id}; the labels were left out."
    return _name(entries, words, [note], first_id)


def _check_no_header(options: Options, n_used: int) -> None:
    """Where a file does not state its number of words, a header in the vocabulary would shift every name."""
    words = options.vocabulary
    if words and options.first_id is None and len(words) == n_used + 1 and says(words[0], _HEADING):
        raise ValueError(f"is {words[0]!r} the vocabulary's header? Remove it, or give `id TAB word` lines")


def read_matrix_market(path: Path, options: Options) -> Documents:
    return _orient(load_matrix_market(path, options), path, options, "Matrix Market")


def read_npz(path: Path, options: Options) -> Documents:
    with opened(path, None) as stream:
        try:
            matrix = load_npz(stream)  # never unpickles
        except (ValueError, KeyError, TypeError, NotImplementedError, zipfile.BadZipFile) as error:
            raise ValueError("it is truncated, damaged, or not written by scipy.sparse.save_npz") from error
    return _orient(checked_matrix(matrix), path, options, "a SciPy sparse matrix")


def _orient(matrix: Any, path: Path, options: Options, format: str) -> Documents:
    """Rows are documents, unless the user or the vocabulary's size says otherwise. Asks if in doubt."""
    rows, words = options.rows, options.vocabulary
    if not rows and words and matrix.shape.count(len(words)) == 1:
        rows = "words" if matrix.shape[0] == len(words) else "documents"
    if not rows and (doubt := _sign_of_words_as_rows(path, matrix.shape)):
        raise ValueError(f"the rows may be words, since {doubt}. Pass --rows words or --rows documents")
    rows, other = ("words", "documents") if rows == "words" else ("documents", "words")
    note = f"Read as {format}, with {rows} as rows (if they are {other}, pass --rows {other})."
    return _name(matrix.T if rows == "words" else matrix, words, [note])


def _sign_of_words_as_rows(path: Path, shape: tuple[int, int]) -> str | None:
    comments = b" ".join(re.findall(rb"(?m)^%.*", first_bytes(path))).decode("latin-1")
    if re.search("metadata_json|cell ?ranger", comments, re.I):
        return "Cell Ranger wrote it"
    if match := _WORDS_FIRST.search(f"{path.name} {comments}"):
        return f"its name or a comment says {match[0]!r}"
    for beside, part in _lists_beside(path):
        with opened(beside, "latin-1") as stream:  # which decodes any bytes
            lines = [line[:100].strip() for line in stream if not line.isspace()]
        # rownames.txt does not say what it lists, but its names may.
        sign = 1 if re.match(_WORDS, part) else -1 if re.match(_DOCUMENTS, part) else wordiness(lines)
        size, usual = shape if sign > 0 else shape[::-1]
        if sign and usual not in (len(lines), size) and len(lines) in (size, size + 1):  # or with a header
            return f"the matrix is {shape[0]} x {shape[1]} and {beside.name} has {len(lines)} lines"
    return None


def _lists_beside(path: Path) -> Iterator[tuple[Path, str]]:
    """Files whose names add only what they list, as day1_genes.txt does to day1.mtx, each with that part."""
    common = {"all", "ids", "list", "metadata", "names", "txt", "tsv", "csv"}
    own = {*re.findall(r"[^\W_]+", path.name.lower()), *common}
    for beside in sorted(path.parent.iterdir()):
        parts = set(re.findall(r"[^\W_]+", plain_name(beside).name.lower())) - own
        is_list = beside.is_file() and plain_name(beside).suffix.lower() not in (".mtx", ".npz")
        if is_list and len(parts) == 1 and re.match(_LISTS, part := parts.pop()):
            yield beside, part


def _name(matrix: Any, words: list[str] | None, notes: list[str], first_id: int = 1) -> Documents:
    n_docs, n_words = matrix.shape
    check_declared(matrix.shape, matrix.nnz)
    if words and len(words) != n_words:
        raise ValueError(f"the corpus has {n_words} words but the vocabulary lists {len(words)}")
    counts = as_counts(matrix)
    if repeats := np.count_nonzero(matrix.data) - counts.nnz:
        notes = [*notes, f"{repeats} entries repeat a document and word; their counts were added."]
    words = words or [str(first_id + word) for word in range(n_words)]
    return Documents(counts, words, numbered(n_docs), notes)
