"""Word profiles, which are the rows of the co-occurrence matrix rescaled to sum to one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from topicrates.estimators.numerics.arrays import Floats, Ints, clip_to_simplex
from topicrates.estimators.numerics.compiling import compiled
from topicrates.estimators.rivals.anchors.rectification import Rectified


@dataclass(frozen=True, eq=False)
class Profiles:
    """The profiles in two forms: one that is cheap to search, and one in full for the words asked for."""

    points: Floats  # with the profiles' inner products, in only K coordinates after rectification
    masses: Floats  # the row sums; 0 for a word with no profile
    rows: Callable[[Ints], Floats]  # from some words to their profiles, each with all p entries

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
