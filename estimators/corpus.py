"""Checked counts, and the sums and products that estimators take of them."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from topicrates.estimators.numerics.arrays import Floats, Ints, Numbers
from topicrates.estimators.numerics.compiling import compiled

MAX_INT32 = np.iinfo(np.int32).max


def check_counts(counts: Any) -> csr_array:
    """Documents x words as canonical CSR of int32 or float64. The input is never changed.

    Fractional entries are allowed, so that expected counts can serve as noiseless input.
    """
    if _is_checked(counts):  # as the sampler's are; on a small corpus the steps below outlast the fit
        return copy(counts)
    from sklearn.utils import check_array  # slow to import, and the runner's driver never gets here

    matrix = csr_array(check_array(counts, accept_sparse="csr", ensure_all_finite=False, input_name="counts"))
    if max(matrix.nnz, *matrix.shape) > MAX_INT32:
        raise ValueError(f"counts has {matrix.nnz:,} entries; the limit is {MAX_INT32:,}")
    matrix.check_format()  # the kernels check no bounds
    check_values(
        matrix.data,
        lambda k: f"counts[{np.searchsorted(matrix.indptr, k, 'right') - 1}, {matrix.indices[k]}]",
        is_raw=False,
    )
    parts = (
        _narrowed(matrix.data),
        np.ascontiguousarray(matrix.indices, np.int32),
        np.ascontiguousarray(matrix.indptr, np.int32),
    )
    matrix = csr_array(parts, shape=matrix.shape)
    if not matrix.data.all() or not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    return matrix


def check_values(values: Numbers, place: Callable[[int], str], is_raw: bool = True) -> None:
    """Refuse the first value that is no count. `place` describes where the value with an index stands.

    Raw counts, as files must hold, are also whole and fit in 32 bits.
    """
    valid = (values >= 0) & np.isfinite(values)
    if is_raw:
        valid &= (values <= MAX_INT32) & (values == np.floor(values.astype(float, copy=False)))
    if valid.all():
        return
    index = int(valid.argmin())
    value = float(values[index])
    if value > MAX_INT32:
        fault = f"above the limit of {MAX_INT32:,}" if is_raw else "infinite"
    else:
        fault = "not a number" if np.isnan(value) else "negative" if value < 0 else "fractional"
    # scikit-learn's checks of an estimator look for the words of the second rule.
    rule = "raw counts are needed" if is_raw else "Negative values in data, NaN and inf cannot be fitted"
    raise ValueError(f"{place(index)}: the count {value:.15g} is {fault}; {rule}")


def _is_checked(counts: Any) -> bool:
    """Whether `counts` holds whole numbers just as `check_counts` returns them."""
    if type(counts) is not csr_array or counts.ndim != 2 or 0 in counts.shape:
        return False
    parts = indptr, indices, data = counts.indptr, counts.indices, counts.data
    return (
        all(part.dtype == np.int32 and part.ndim == 1 and part.flags.c_contiguous for part in parts)
        and (indptr.size, indptr[0], indptr[-1]) == (counts.shape[0] + 1, 0, indices.size)
        and data.size == indices.size > 0
        and counts.shape[1] <= MAX_INT32
        and _is_canonical(indptr, indices, data, counts.shape[1])
    )


def _narrowed(data: Numbers) -> Numbers:
    """Whole numbers as int32, so that the type they came in never changes a result."""
    if data.dtype == np.int32:
        return np.ascontiguousarray(data)
    if data.max(initial=0) <= MAX_INT32 and np.array_equal(whole := data.astype(np.int32), data):
        return whole
    return np.ascontiguousarray(data, np.float64)


@dataclass(frozen=True, eq=False)
class Corpus:
    """Counts with no empty document and no unseen word, and their margins."""

    counts: csr_array
    lengths: Floats  # N_i
    frequencies: Floats  # the diagonal of M-tilde: the mean of d_i
    noise: Floats  # the diagonal of M (equation 5)
    kept_docs: Numbers  # masks over the rows and columns that were given
    kept_words: Numbers

    @classmethod
    def of(cls, counts: csr_array) -> "Corpus":
        """Drop the empty rows and columns of checked counts."""
        lengths, sums = _margins(counts.indptr, counts.indices, counts.data, counts.shape[1])
        docs, words = lengths > 0, sums[:, 0] > 0
        if not docs.any():
            raise ValueError("every document is empty")
        if not (docs.all() and words.all()):
            indices = (np.cumsum(words, dtype=np.int32) - 1)[counts.indices]
            indptr = counts.indptr[np.r_[True, docs]]
            counts = csr_array((counts.data, indices, indptr), shape=(int(docs.sum()), int(words.sum())))
        lengths, means = lengths[docs], sums[words] / counts.shape[0]
        return cls(counts, lengths, means[:, 0], lengths.mean() * means[:, 1], docs, words)

    @property
    def n_docs(self) -> int:
        return self.counts.shape[0]

    @property
    def n_words(self) -> int:
        return self.counts.shape[1]

    def expand(self, by_word: Floats) -> Floats:
        """`by_word`, whose rows are the words seen, with rows of zeros for the unseen ones."""
        full = np.zeros((self.kept_words.size, *by_word.shape[1:]))
        full[self.kept_words] = by_word
        return full


def without_rows(counts: csr_array, rows: Ints) -> csr_array:
    return counts[np.setdiff1d(np.arange(counts.shape[0]), rows)] if rows.size else counts


def word_totals(counts: csr_array) -> Floats:
    """The column sums, without the transpose and the copy in floats that SciPy makes."""
    return _sum_by_word(counts.indices, counts.data, counts.shape[1])


def count_word_groups(counts: csr_array) -> int:
    """The number of groups of words that no document links."""
    return _count_groups(counts.indptr, counts.indices, counts.shape[1])


@compiled
def _is_canonical(indptr: Ints, indices: Ints, data: Ints, n_words: int) -> bool:
    """Whether each row has positive counts of words that are in range and in rising order."""
    # Only long loops vectorise well, so we count every fall and then excuse those between rows.
    is_valid, n_falls = data[0] > 0 and 0 <= indices[0] < n_words, 0
    words, values = indices[1:], data[1:]
    for entry in range(words.size):
        is_valid &= (values[entry] > 0) & (np.uint32(words[entry]) < np.uint32(n_words))
        n_falls += words[entry] <= indices[entry]
    for i in range(indptr.size - 1):
        start, stop = indptr[i], indptr[i + 1]
        if not start <= stop <= indices.size:
            return False
        if 0 < start < stop:
            n_falls -= indices[start] <= indices[start - 1]
    return is_valid and n_falls == 0


@compiled
def _margins(indptr: Ints, indices: Ints, data: Numbers, n_words: int) -> tuple[Floats, Floats]:
    """Row sums N_i, and the column sums of X_i / N_i and X_i / N_i^2."""
    lengths, sums = np.zeros(indptr.size - 1), np.zeros((n_words, 2))
    for i in range(lengths.size):
        start, stop = np.uint32(indptr[i]), np.uint32(indptr[i + 1])
        lengths[i] = length = data[start:stop].sum()
        inverse = 1 / length if length else 0.0
        for entry in range(start, stop):
            word, frequency = np.uint32(indices[entry]), data[entry] * inverse
            sums[word, 0] += frequency
            sums[word, 1] += frequency * inverse
    return lengths, sums


@compiled
def _sum_by_word(indices: Ints, data: Numbers, n_words: int) -> Floats:
    sums = np.zeros(n_words)
    for entry in range(indices.size):
        sums[np.uint32(indices[entry])] += data[entry]
    return sums


@compiled
def _count_groups(indptr: Ints, indices: Ints, n_words: int) -> int:
    # Union-find stops once all is joined, usually after a few documents; csgraph would copy all counts.
    parent, groups = np.arange(n_words), n_words
    for i in range(indptr.size - 1):
        first = np.int64(-1)
        for entry in range(np.uint32(indptr[i]), np.uint32(indptr[i + 1])):
            root = np.int64(np.uint32(indices[entry]))
            if parent[root] == first:  # nearly always, and the one branch that is easy to predict
                continue
            while parent[root] != root:
                parent[root] = parent[parent[root]]
                root = parent[root]
            if first < 0:
                first = root
            elif root != first:
                parent[root] = first
                groups -= 1
        if groups == 1:
            break
    return groups
