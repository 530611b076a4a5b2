"""Geometry of a simplex: successive projection, barycentric coordinates and projection onto it."""

import numpy as np

from topicrates.estimators.numerics.arrays import Floats, Ints
from topicrates.estimators.numerics.compiling import compiled

FLAT = 1e-10  # a relative extent below this is rounding error


def successive_projection(rows: Floats, count: int) -> Ints:
    """Linear SPA: `count` times, take the longest row and project it out. Ties go to the first row."""
    squares = np.einsum("ij,ij->i", rows, rows)
    chosen, directions = np.empty(count, np.int64), np.zeros((count, rows.shape[1]))
    for k in range(count):
        chosen[k] = squares.argmax()
        residual = rows[chosen[k]]
        for _ in range(2):  # the second pass removes what rounding left
            residual = residual - (directions @ residual) @ directions
        length = np.linalg.norm(residual)
        if not length > FLAT * np.linalg.norm(rows[chosen[k]]):
            raise ValueError(f"the simplex is degenerate: {k} vertices span the points, not {count}")
        directions[k] = residual / length
        squares = squares - (rows @ directions[k]) ** 2
    return chosen


def lifted(points: Floats) -> Floats:
    """Each point r as (1, r), which turns affine combinations into linear ones."""
    return np.column_stack([np.ones(len(points)), points])


def barycentric(points: Floats, vertices: Floats) -> Floats:
    """Coordinates that sum to one and combine `vertices` into each point; negative outside the simplex."""
    corners = lifted(vertices)
    if not np.linalg.cond(corners / np.linalg.norm(corners, axis=1, keepdims=True)) < 1 / FLAT:
        raise ValueError(f"the simplex is degenerate: its {len(vertices)} vertices lie in a hyperplane")
    return lifted(points) @ np.linalg.inv(corners)


def simplex_least_squares(gram: Floats, targets: Floats) -> Floats:
    """For each row b of `targets`, the probability vector w that minimises w' gram w - 2 w' b."""
    scale = np.abs(np.diag(gram)).max() or 1.0
    # Adding a constant changes nothing on the simplex, and with the ridge it makes `gram` definite.
    definite = gram / scale + 1 + 1e-13 * np.eye(len(gram))
    return solve_rows(np.ascontiguousarray(definite), np.ascontiguousarray(targets / scale))


def squared_hull_distances(points: Floats, vertices: Floats) -> Floats:
    """The squared distance from each point to the convex hull of `vertices`."""
    nearest = simplex_least_squares(vertices @ vertices.T, points @ vertices.T) @ vertices
    return ((points - nearest) ** 2).sum(axis=1)


@compiled
def solve_rows(gram: Floats, targets: Floats) -> Floats:
    """A primal active-set method: from the best vertex, free the most promising coordinate and re-solve."""
    size = len(gram)
    solutions = np.zeros(targets.shape)
    free, trial, work = np.empty(size, np.int64), np.empty(size), np.empty((size + 2, size))
    for row in range(len(targets)):
        target, w = targets[row], solutions[row]
        entering = 0
        for k in range(size):
            if gram[k, k] - 2 * target[k] < gram[entering, entering] - 2 * target[entering]:
                entering = k
        free[0], w[entering], n_free = entering, 1.0, 1
        _factor_from(0, gram, target, free, n_free, work)
        for _ in range(4 * size):
            entering = _most_promising(gram, target, w, free, n_free, trial)
            if entering < 0:
                break
            free[n_free] = entering
            n_free = _descend(gram, target, w, free, n_free + 1, trial, work)
    return solutions


@compiled
def _most_promising(
    gram: Floats, target: Floats, w: Floats, free: Ints, n_free: int, gradient: Floats
) -> int:
    """The zero coordinate whose gradient lies furthest below that of the free ones, or -1."""
    for k in range(len(gram)):
        gradient[k] = -target[k]
    for a in range(n_free):
        row, weight = np.uint64(free[a]), w[free[a]]
        for k in range(len(gram)):
            gradient[k] += gram[row, k] * weight
    best, lowest, level = -1, np.inf, 0.0
    for k in range(len(gram)):
        level += w[k] * gradient[k]
        if w[k] == 0 and gradient[k] < lowest:
            best, lowest = k, gradient[k]
    return best if lowest < level - 1e-13 else -1


@compiled
def _descend(
    gram: Floats, target: Floats, w: Floats, free: Ints, n_free: int, trial: Floats, work: Floats
) -> int:
    """Move `w` to the minimum on its face, dropping coordinates that reach 0. Returns those left.

    `work` holds the factor of all free coordinates but the last, and ends with that of those left.
    """
    _factor_from(n_free - 1, gram, target, free, n_free, work)
    while True:
        _face_minimum(n_free, trial, work)
        step, leaving = 1.0, -1
        for a in range(n_free):
            if trial[a] < 0 and w[free[a]] / (w[free[a]] - trial[a]) < step:
                step, leaving = w[free[a]] / (w[free[a]] - trial[a]), a
        kept, n_unmoved = 0, 0
        for a in range(n_free):
            k = free[a]
            w[k] = 0.0 if a == leaving else max(w[k] + step * (trial[a] - w[k]), 0.0)
            if w[k] > 0:
                free[kept] = k
                n_unmoved += kept == a
                kept += 1
        n_free = kept
        _factor_from(n_unmoved, gram, target, free, n_free, work)
        if leaving < 0:
            return n_free


@compiled(error_model="numpy")
def _factor_from(first: int, gram: Floats, target: Floats, free: Ints, n_free: int, work: Floats) -> None:
    """Extend the Cholesky factor L of the free coordinates from row `first`: earlier rows do not change.

    The last two rows of `work` hold L^-1 target and L^-1 1.
    """
    ones, pulled = work[-1], work[-2]
    for a in range(first, n_free):
        ones[a], pulled[a] = 1.0, target[free[a]]
        for b in range(a + 1):
            value = gram[free[a], free[b]]
            for c in range(b):
                value -= work[a, c] * work[b, c]
            if b < a:
                work[a, b] = value / work[b, b]
                ones[a] -= work[a, b] * ones[b]
                pulled[a] -= work[a, b] * pulled[b]
            else:
                work[a, a] = np.sqrt(max(value, 1e-15))
        ones[a] /= work[a, a]
        pulled[a] /= work[a, a]


@compiled
def _face_minimum(n_free: int, trial: Floats, work: Floats) -> None:
    """Minimise over the free coordinates subject only to their sum, from the factor in `work`."""
    ones, pulled = work[-1], work[-2]
    ones_ones, ones_pulled = 0.0, 0.0
    for a in range(n_free):
        ones_ones += ones[a] * ones[a]
        ones_pulled += ones[a] * pulled[a]
    multiplier = (1 - ones_pulled) / ones_ones
    for a in range(n_free - 1, -1, -1):
        value = pulled[a] + multiplier * ones[a]
        for b in range(a + 1, n_free):
            value -= work[b, a] * trial[b]
        trial[a] = value / work[a, a]
