"""Word profiles, which are the rows of the co-occurrence matrix rescaled to sum to one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from topicrates.estimators.numerics.arrays import Floats, Ints, Numbers, clip_to_simplex
from topicrates.estimators.numerics.compiling import compiled
from topicrates.estimators.rivals.anchors.rectification import Rectified
from topicrates.estimators.rivals.cooccurrence import Pairs

BLAS_SPEEDUP = 30  # of a dense product over scattered updates, per entry
DOCS_PER_BLOCK = 1024


@dataclass(frozen=True, eq=False)
class Profiles:
    """`points` has the inner products of the profiles, perhaps in fewer coordinates. `rows` has all p."""

    points: Floats
    masses: Floats  # the row sums; 0 for a word with no profile
    rows: Callable[[Ints], Floats]

    @classmethod
    def of_matrix(cls, matrix: Floats) -> "Profiles":
        """Rescales `matrix` in place, to save a p x p copy."""
        masses = matrix.sum(axis=1)
        matrix /= np.where(masses > 0, masses, np.inf)[:, None]
        return cls(matrix, masses, lambda words: matrix[words])

    @classmethod
    def of_rectified(cls, matrix: Rectified) -> "Profiles":
        masses = np.maximum(matrix.row_sums, 0)
        points = matrix.vectors * matrix.values / np.where(masses > 0, masses, np.inf)[:, None]
        return cls(points, masses, lambda words: clip_to_simplex(matrix.rows(words)))

    def usable(self, candidates: Ints, count: int) -> Ints:
        """The candidates that have a profile, of which there must be at least `count`."""
        candidates = candidates[self.masses[candidates] > 0]
        if len(candidates) < count:
            raise ValueError(f"only {len(candidates)} candidate anchors share a document with another word")
        return candidates


def dense_pairs(pairs: Pairs) -> Floats:
    """The p x p matrix itself."""
    counts = pairs.counts
    n_docs, n_words = counts.shape
    matrix = np.zeros((n_words, n_words))
    if BLAS_SPEEDUP * np.mean(np.diff(counts.indptr) ** 2.0) > n_words**2:
        for start in range(0, n_docs, DOCS_PER_BLOCK):
            docs = slice(start, start + DOCS_PER_BLOCK)
            block = counts[docs].toarray() * np.sqrt(pairs.doc_scale[docs, None])
            matrix += block.T @ block
    else:
        by_word = counts.tocsc()
        _fill_rows(
            (by_word.indptr, by_word.indices, by_word.data),
            (counts.indptr, counts.indices, counts.data),
            pairs.doc_scale,
            matrix,
        )
    np.fill_diagonal(matrix, np.maximum(matrix.diagonal() - pairs.self_pairs, 0))
    return matrix


def anchor_candidates(counts: csr_array, min_docs: int, n_topics: int) -> Ints:
    """Words in at least `min_docs` documents, or half as many as the word of rank 10 K if that is fewer."""
    n_docs = _count_documents(counts.indices, counts.shape[1])
    return np.flatnonzero(n_docs >= min(min_docs, np.sort(n_docs)[-10 * n_topics :][0] / 2))


@compiled
def _count_documents(indices: Ints, n_words: int) -> Ints:
    # np.bincount would first copy the indices to 64 bits.
    n_docs = np.zeros(n_words, np.int64)
    for word in indices:
        n_docs[np.uint32(word)] += 1
    return n_docs


@compiled
def _fill_rows(
    by_word: tuple[Ints, Ints, Numbers], by_doc: tuple[Ints, Ints, Numbers], doc_scale: Floats, matrix: Floats
) -> None:
    """X' diag(doc_scale) X, a row at a time so that the row stays in cache."""
    word_starts, docs, word_counts = by_word
    doc_starts, words, doc_counts = by_doc
    for j in range(len(matrix)):
        row = matrix[j]
        for place in range(word_starts[j], word_starts[j + 1]):
            i = docs[place]
            scale = doc_scale[i] * word_counts[place]
            for entry in range(np.uint32(doc_starts[i]), np.uint32(doc_starts[i + 1])):
                row[np.uint32(words[entry])] += scale * doc_counts[entry]
