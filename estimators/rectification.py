"""Rectification (Lee, Bindel and Mimno 2015): alternating projection of the co-occurrence matrix onto
the matrices that are positive semidefinite of rank K, sum to one and have no negative entry.

Only a p x K factor is stored. Every negative entry of the p x p matrix is still found and clipped.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from topicrates.estimators.arrays import Floats, Ints
from topicrates.estimators.eigen import NEGLIGIBLE, Operator, top_eigenpairs

EIGEN_TOLERANCE = 1e-3  # far below the sampling error; without noise the Krylov space ends up exact


@dataclass(frozen=True, eq=False)
class Rectified:
    """The matrix vectors @ diag(values) @ vectors', with orthonormal vectors and the largest value first."""

    values: Floats
    vectors: Floats
    converged: bool

    @property
    def row_sums(self) -> Floats:
        return self.vectors @ (self.values * self.vectors.sum(axis=0))

    def rows(self, words: Ints) -> Floats:
        return np.maximum((self.vectors[words] * self.values) @ self.vectors.T, 0)


def rectify(
    pairs: Operator, row_sums: Floats, rank: int, rng: np.random.Generator, tolerance: float, max_steps: int
) -> Rectified:
    """Project until a round moves no eigenvector's image by `tolerance` of its eigenvalue."""
    size = len(row_sums)
    values, vectors = top_eigenpairs(pairs, size, rank, rng, row_sums[:, None], EIGEN_TOLERANCE)
    _check_rank(values)
    for _ in range(max_steps):
        sums = np.ones(size) @ vectors
        shift = float(1 - values @ sums**2) / size**2
        image = vectors * values + shift * sums + clipping_product(values, vectors, shift)
        old_values, old_vectors = values, vectors
        values, vectors = _nystrom(vectors, image)
        moved = vectors @ (values[:, None] * (vectors.T @ old_vectors) / old_values) - old_vectors
        if np.einsum("jk,jk->k", moved, moved).max() <= tolerance**2:
            return Rectified(values, vectors, True)
    return Rectified(values, vectors, False)


def clipping_product(values: Floats, vectors: Floats, shift: float) -> Floats:
    """E @ vectors, where adding E clips vectors @ diag(values) @ vectors' + shift at 0."""
    # An entry is at least lead_i lead_j (1 - slope_i slope_j), by Cauchy-Schwarz. In order of falling
    # slope, a word's negative entries therefore lie in a leading stretch, which is empty for most words.
    lead = vectors[:, 0] * np.copysign(np.sqrt(values[0]), vectors[:, 0].sum())
    rest = np.sqrt(vectors[:, 1:] ** 2 @ values[1:] + max(-shift, 0) + 1e-200)
    slopes = rest / np.maximum(lead, 1e-200)
    suspects = np.flatnonzero(slopes > 1 / slopes.max())
    suspects = suspects[np.argsort(-slopes[suspects])]
    stretches = np.searchsorted(-slopes[suspects], -1 / slopes[suspects])
    product = np.zeros(vectors.shape)
    product[suspects] = _clipping_pass(values, np.ascontiguousarray(vectors[suspects].T), shift, stretches).T
    return product


def _nystrom(vectors: Floats, image: Floats) -> tuple[Floats, Floats]:
    """Eigenpairs of the rank-K matrix that maps `vectors` to `image`.

    It equals the truncated eigendecomposition to first order in the clipping, with the same fixed points.
    """
    core, rotation = np.linalg.eigh(vectors.T @ image)
    _check_rank(core[::-1])
    root = rotation / np.sqrt(core)
    values, rotation = np.linalg.eigh(root.T @ (image.T @ image) @ root)
    values, rotation = values[::-1], rotation[:, ::-1]
    return values, image @ (root @ rotation / np.sqrt(values))


def _check_rank(values: Floats) -> None:
    rank = np.count_nonzero(values > NEGLIGIBLE * values[0])
    if rank < len(values):
        raise ValueError(
            f"the co-occurrence matrix has only {rank} positive eigenvalues, too few for {len(values)} topics"
        )


@njit(cache=True, fastmath={"contract", "reassoc", "nsz"})
def _clipping_pass(values: Floats, columns: Floats, shift: float, stretches: Ints) -> Floats:
    """Visit the lower triangle, row i as far as stretches[i]. Words run along the last axis, for SIMD."""
    rank, size = columns.shape
    product, entries = np.zeros((rank, size)), np.empty(size)
    for i in range(size):
        stop = min(stretches[i], i + 1)
        for j in range(stop):
            entries[j] = shift
        for k in range(rank):
            column, scale = columns[k], values[k] * columns[k, i]
            for j in range(stop):
                entries[j] += scale * column[j]
        n_negative = 0
        for j in range(stop):
            n_negative += entries[j] < 0
        if n_negative == 0:
            continue
        for j in range(stop):
            entries[j] = -entries[j] if entries[j] < 0 else 0.0
        if stop > i:
            entries[i] /= 2  # the diagonal is added from both sides
        for k in range(rank):
            column, sums, own, across = columns[k], product[k], columns[k, i], 0.0
            for j in range(stop):
                across += entries[j] * column[j]
                sums[j] += entries[j] * own
            sums[i] += across
    return product
