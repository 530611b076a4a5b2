"""Rectification (Lee, Bindel and Mimno 2015): alternating projection of the co-occurrence matrix onto
the matrices that are positive semidefinite of rank K, sum to one and have no negative entry.

Only a p x K factor is stored. Every negative entry of the p x p matrix is still found and clipped.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from topicrates.estimators.numerics.arrays import Floats, Ints, Numbers
from topicrates.estimators.numerics.compiling import compiled
from topicrates.estimators.numerics.eigen import Operator, check_rank, top_eigenpairs
from topicrates.estimators.numerics.simd import WIDTH, aligned_zeros, load, padded, spread, store
from topicrates.estimators.rivals.cooccurrence import LOW_RANK

EIGEN_TOLERANCE = 1e-3  # far below the sampling error; a noiseless matrix of rank K comes out exact anyway
# Round t has the momentum t / (t + FRICTION). About 50 such rounds get as far as 150 plain ones, and
# Nesterov's value, 3, would overshoot the plain rounds' limit.
FRICTION = 10
HALF = 4 * WIDTH  # of a panel
PANEL = 2 * HALF  # words whose vectors stay in the nearest cache while all rows pass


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
    """Project until the projections move no eigenvector's image by `tolerance` of its eigenvalue."""
    size = len(row_sums)
    values, vectors = top_eigenpairs(pairs, size, rank, rng, row_sums[:, None], EIGEN_TOLERANCE)
    check_rank(values, LOW_RANK)
    old_values, old_vectors = values, vectors
    for step in range(max_steps):
        sums = np.ones(size) @ vectors
        shift = float(1 - values @ sums**2) / size**2  # added to every entry, it makes their sum one
        image, correction = vectors * values, shift * sums + clipping_product(values, vectors, shift)
        # Each round is a step of descent on the distance to the constraints, and momentum speeds that up.
        last_move = image - old_vectors @ (old_values[:, None] * (old_vectors.T @ vectors))
        old_values, old_vectors = values, vectors
        values, vectors = _nystrom(vectors, image + correction + step / (step + FRICTION) * last_move)
        if np.all(np.einsum("jk,jk->k", correction, correction) <= (tolerance * old_values) ** 2):
            return Rectified(values, vectors, True)
    return Rectified(values, vectors, False)


def clipping_product(values: Floats, vectors: Floats, shift: float) -> Floats:
    """E @ vectors, where adding E clips vectors @ diag(values) @ vectors' + shift at 0. In float32."""
    # An entry is at least lead_i lead_j (1 - slope_i slope_j), by Cauchy-Schwarz. In order of falling
    # slope, a word's negative entries therefore lie in a leading stretch, which is empty for most words.
    lead = vectors[:, 0] * np.copysign(np.sqrt(values[0]), vectors[:, 0].sum())
    rest = np.sqrt(vectors[:, 1:] ** 2 @ values[1:] + max(-shift, 0) + 1e-200)
    slopes = rest / np.maximum(lead, 1e-200)
    suspects = np.flatnonzero(slopes > 1 / slopes.max())
    suspects = suspects[np.argsort(-slopes[suspects])]
    stretches = np.searchsorted(-slopes[suspects], -1 / slopes[suspects])
    product = np.zeros(vectors.shape)
    product[suspects] = _clipping_pass(values, vectors[suspects], shift, stretches)
    return product


def _nystrom(vectors: Floats, image: Floats) -> tuple[Floats, Floats]:
    """Eigenpairs of the rank-K matrix that maps `vectors` to `image`.

    It equals the truncated eigendecomposition to first order in the clipping, with the same fixed points.
    """
    core, rotation = np.linalg.eigh(vectors.T @ image)
    check_rank(core[::-1], LOW_RANK)
    root = rotation / np.sqrt(core)
    values, rotation = np.linalg.eigh(root.T @ (image.T @ image) @ root)
    values, rotation = values[::-1], rotation[:, ::-1]
    return values, image @ (root @ rotation / np.sqrt(values))


def _clipping_pass(values: Floats, vectors: Floats, shift: float, stretches: Ints) -> Numbers:
    """Visit the lower triangle, row i at least as far as stretches[i]."""
    size, rank = vectors.shape
    rows = aligned_zeros(-(-size // PANEL) * PANEL, -(-rank // WIDTH) * WIDTH, np.float32)
    rows[:size, :rank] = vectors
    panels = padded(rows.reshape(-1, PANEL, rows.shape[1]).swapaxes(1, 2).reshape(-1, PANEL), np.float32)
    product = aligned_zeros(len(rows), rows.shape[1], np.float32)
    _clip_panels((vectors * values).astype(np.float32, order="C"), panels, shift, stretches, rows, product)
    return product[:size, :rank]


@compiled
def _clip_panels(
    scaled: Numbers, panels: Numbers, shift: float, stretches: Ints, rows: Numbers, product: Numbers
) -> None:
    """Form PANEL entries of a row in registers. Few are negative, so those are applied one by one."""
    (size, rank), width, entries = scaled.shape, rows.shape[1], np.empty(PANEL, np.float32)
    base = spread(rows, shift)
    for start in range(0, size, PANEL):
        for i in range(start, size):
            if stretches[i] <= start:
                break
            # Eight sums run at once: with fewer, the processor waits for each addition to end.
            low = high = base, base, base, base
            for k in range(rank):
                scale, place = spread(rows, scaled[np.uint32(i), np.uint32(k)]), start * width + k * PANEL
                low, high = _add_half(scale, panels, place, low), _add_half(scale, panels, place + HALF, high)
            negatives = _store_half(entries, 0, low) | _store_half(entries, HALF, high) << np.uint64(HALF)
            while negatives:
                lane = np.int64(trailing_zeros(negatives))
                negatives &= negatives - np.uint64(1)
                j = start + lane
                if j > i:
                    break
                # The diagonal is added from both sides.
                deficit = spread(rows, entries[lane] * (-0.5 if i == j else -1.0))
                for k in range(0, width, WIDTH):
                    own, other = i * width + k, j * width + k
                    store(product, own, deficit * load(rows, other) + load(product, own))
                    store(product, other, deficit * load(rows, own) + load(product, other))


@njit(inline="always")
def _add_half(scale: Any, panels: Numbers, place: int, sums: Any) -> Any:
    """`sums`, which are four sets of lanes, plus `scale` times the HALF numbers from `place` on."""
    return (
        scale * load(panels, place) + sums[0],
        scale * load(panels, place + WIDTH) + sums[1],
        scale * load(panels, place + 2 * WIDTH) + sums[2],
        scale * load(panels, place + 3 * WIDTH) + sums[3],
    )


@njit(inline="always")
def _store_half(entries: Numbers, place: int, sums: Any) -> np.uint64:
    """Store four sets of lanes from `place` on. Returns a bit for each negative number."""
    negatives = 0
    for part in range(4):
        store(entries, place + part * WIDTH, sums[part])
        negatives |= _signs(sums[part]) << part * WIDTH
    return np.uint64(negatives)


@intrinsic
def _signs(_: Any, value: Any) -> Any:
    """An integer with a bit set for each negative lane."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        is_negative = builder.fcmp_ordered("<", args[0], ir.Constant(args[0].type, None))
        return builder.zext(builder.bitcast(is_negative, ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(value), build
