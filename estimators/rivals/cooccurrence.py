"""The word co-occurrence matrix, as an operator and as a dense array."""

from dataclasses import dataclass
from math import prod

import numpy as np
from scipy.linalg import get_blas_funcs
from scipy.sparse import csr_array

from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats, Ints, Numbers
from topicrates.estimators.numerics.compiling import compiled
from topicrates.estimators.numerics.gram import gram_product

LOW_RANK = "the co-occurrence matrix has only {} positive eigenvalues"
BLAS_SPEEDUP = 25  # of a dense product over scattered updates, per entry
DOCS_PER_BLOCK = 512
TILE = 32  # the side of the squares in which a matrix is mirrored, so that both stay in the cache


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pairs = mean_i (x_i x_i' - diag x_i) / (N_i (N_i - 1)), which is unbiased for A (W W'/n) A'.

    It is p x p and sums to one. It need not be formed: `pairs @ block` is one pass over the counts.
    """

    counts: csr_array
    doc_scale: Floats  # 1 / (n N_i (N_i - 1)), and 0 for documents left out
    self_pairs: Floats  # the diagonal that is subtracted
    frequencies: Floats  # the row sums

    @classmethod
    def of(cls, corpus: Corpus, min_length: int = 2) -> "Pairs":
        """Over the documents of at least `min_length` words."""
        scale = tuple_scale(corpus, 2, min_length)
        sums = corpus.counts.T @ np.column_stack([scale, scale * (corpus.lengths - 1)])
        return cls(corpus.counts, scale, sums[:, 0], sums[:, 1])

    def __matmul__(self, block: Floats) -> Floats:
        return gram_product(self.counts, self.doc_scale, block) - self.self_pairs[:, None] * block

    def dense(self) -> Floats:
        """The p x p matrix itself."""
        (matrix,) = upper_grams(self.counts, self.doc_scale[None])
        mirror(matrix)
        np.fill_diagonal(matrix, np.maximum(matrix.diagonal() - self.self_pairs, 0))
        return matrix


def long_documents(corpus: Corpus, min_length: int) -> Numbers:
    """A mask of the documents of at least `min_length` words, of which there must be one."""
    is_long = corpus.lengths >= min_length
    if not is_long.any():
        raise ValueError(f"this method needs documents of at least {min_length} words")
    return is_long


def tuple_scale(corpus: Corpus, order: int, min_length: int) -> Floats:
    """Each document's weight in a mean over documents and their ordered tuples of `order` distinct tokens.

    Documents of under `min_length` words get 0.
    """
    is_used = long_documents(corpus, min_length)
    n_tuples = prod((corpus.lengths - taken for taken in range(order)), start=is_used.sum())
    return is_used / np.where(is_used, n_tuples, 1)


def upper_grams(counts: csr_array, weights: Numbers) -> Numbers:
    """For each row w of `weights`, the upper triangle of X' diag(w) X, in the precision of `weights`."""
    n_words = counts.shape[1]
    grams = np.zeros((len(weights), n_words, n_words), weights.dtype)
    # With documents of one length, the rows of `weights` are equal, and one product serves for all.
    n_distinct = 1 if np.all(weights == weights[0]) else len(weights)
    is_dense = BLAS_SPEEDUP * np.mean(np.diff(counts.indptr) ** 2.0) > n_words**2
    (_add_by_blocks if is_dense else _add_by_entries)(counts, weights[:n_distinct], grams)
    grams[n_distinct:] = grams[0]
    return grams


def _add_by_blocks(counts: csr_array, weights: Numbers, grams: Numbers) -> None:
    syrk = get_blas_funcs("syrk", dtype=grams.dtype)
    for start in range(0, counts.shape[0], DOCS_PER_BLOCK):
        docs = slice(start, start + DOCS_PER_BLOCK)
        block = counts[docs].astype(grams.dtype).toarray()
        for roots, gram in zip(np.sqrt(weights[:, docs]), grams, strict=False):
            # The transposes are in Fortran's order, so BLAS works in place.
            syrk(1.0, block.T * roots, beta=1.0, c=gram.T, lower=True, overwrite_c=True)


def _add_by_entries(counts: csr_array, weights: Numbers, grams: Numbers) -> None:
    by_word, data = counts.tocsc(), counts.data.astype(grams.dtype)
    _add_rows(counts.indptr, counts.indices, data, by_word.indptr, by_word.indices, weights, grams)


@compiled
def _add_rows(
    indptr: Ints,
    indices: Ints,
    data: Numbers,
    word_starts: Ints,
    docs: Ints,
    weights: Numbers,
    grams: Numbers,
) -> None:
    """A row at a time, so that the sums stay in the cache."""
    cursors = indptr.copy()
    for j in range(grams.shape[1]):
        for place in range(word_starts[j], word_starts[j + 1]):
            i = docs[place]
            # A document's words are sorted, so its cursor is at word j.
            start, stop = np.uint32(cursors[i]), np.uint32(indptr[i + 1])
            cursors[i] += 1
            for m in range(len(weights)):
                scale = weights[m, i] * data[start]
                for entry in range(start, stop):
                    grams[m, j, np.uint32(indices[entry])] += scale * data[entry]


@compiled
def mirror(matrix: Numbers) -> None:
    """Copy the upper triangle onto the lower."""
    size = len(matrix)
    for top in range(0, size, TILE):
        for left in range(0, top + 1, TILE):
            for row in range(top, min(top + TILE, size)):
                for column in range(left, min(left + TILE, row)):
                    matrix[np.uint32(row), np.uint32(column)] = matrix[np.uint32(column), np.uint32(row)]
