"""Leading eigenpairs of a symmetric operator, by block Lanczos with thick restarts.

ARPACK asks for one product at a time. A pass over the counts gives eight for little more, and a
block finds as many copies of a repeated eigenvalue as it has columns.
"""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.numerics.simd import WIDTH

Operator = Callable[[Floats], Floats]

TOLERANCE = 1e-9
MAX_STEPS = 2000
NEGLIGIBLE = 1e-12  # relative to the largest eigenvalue
BLUR = 30  # values this many residuals apart may still be mixtures of one cluster
ISOLATION = 3  # a cluster lies this many widths above the last value; a crowd of noise values does not


def top_eigenpairs(
    operator: Operator,
    size: int,
    count: int,
    rng: np.random.Generator,
    guess: Floats | None = None,
    tolerance: float = TOLERANCE,
    n_spare: int = 0,
) -> tuple[Floats, Floats]:
    """The `count` algebraically largest eigenvalues, largest first, and their vectors (size x count).

    `operator` maps a size x b block to its product. `guess` holds columns near the wanted space.
    Each pair's residual ends below `tolerance` times its eigenvalue. Up to `n_spare` further values
    follow the eigenvalues: they are not converged, and bound the next ones from below.
    """
    width = _whole_blocks(1 if guess is None else guess.shape[1])
    values, vectors, is_doubtful = _lanczos(operator, size, count, rng, guess, tolerance, width)
    if is_doubtful:
        # No eigenvalue is wanted more than `count` times, so a block this wide misses none.
        values, vectors, _ = _lanczos(operator, size, count, rng, None, tolerance, _whole_blocks(count))
    return values[: count + n_spare], vectors


def check_rank(
    values: Floats, finding: str, precision: type = np.float64, scale: float | None = None
) -> None:
    """Refuse leading eigenvalues, one for each topic, of which some are not clearly positive.

    `finding` words the error, with {} for the rank. `precision` is that of the operator's arithmetic, and
    `scale` the size of its terms, if they can cancel to far below the largest eigenvalue.
    """
    # A zero eigenvalue comes out as the solver's floor plus some ten roundings. We ask for ten times that.
    threshold = 10 * (NEGLIGIBLE + 10 * float(np.finfo(precision).eps))
    rank = np.count_nonzero(values > threshold * (abs(values[0]) if scale is None else scale))
    if rank < len(values):
        raise ValueError(f"{finding.format(rank)}, not enough for n_topics = {len(values)}")


def _whole_blocks(n_columns: int) -> int:
    return WIDTH * max(1, -(-n_columns // WIDTH))


def _may_lack_copies(values: Floats, errors: Floats, allowed: Floats, width: int) -> bool:
    """Whether a cluster of values nearly fills the block, and further copies would displace the last value.

    Nearly, since a column can be spent on a guess or on a close neighbour of the cluster.
    """
    run = width - 2
    first, last, allowed = values[: 1 - run], values[run - 1 :], allowed[run - 1 :]
    is_cluster = first - last <= allowed + BLUR * sliding_window_view(errors, run).max(axis=1)
    return bool(np.any(is_cluster & (last - values[-1] > np.maximum(ISOLATION * (first - last), allowed))))


def _lanczos(
    operator: Operator,
    size: int,
    count: int,
    rng: np.random.Generator,
    guess: Floats | None,
    tolerance: float,
    width: int,
) -> tuple[Floats, Floats, bool]:
    """All Ritz values from a block of `width` columns, the leading vectors, and if copies may be missing."""
    capacity = 2 * count + 10 * width
    if size <= capacity + width:
        values, vectors = np.linalg.eigh(operator(np.eye(size)))
        return values[::-1], vectors[:, ::-1][:, :count], False

    # Vectors are rows here, so that the basis so far is one contiguous slice.
    basis, projected, used = np.empty((capacity, size)), np.zeros((capacity, capacity)), 0
    block: Floats = rng.random((width, size)) - 0.5
    if guess is not None:
        block[: guess.shape[1]] = guess.T / np.linalg.norm(guess, axis=0)[:, None]
    block = _orthonormalize(block, block @ block.T, basis[:0], NEGLIGIBLE, rng)
    for _ in range(MAX_STEPS):
        basis[used : used + width] = block
        used += width
        image = operator(block.T).T
        overlap = image @ basis[:used].T
        projected[used - width : used, :used] = overlap
        values, rotation = np.linalg.eigh(projected[:used, :used])  # reads the lower triangle
        floor = NEGLIGIBLE * np.abs(values).max()
        values, rotation = values[::-1], rotation[:, ::-1]
        residual = image - overlap @ basis[:used]
        gram = residual @ residual.T
        if used >= count:
            last, wanted = rotation[-width:, :count], values[:count]
            squared_errors = (last * (gram @ last)).sum(axis=0)
            allowed = tolerance * np.abs(wanted) + floor
            if np.all(squared_errors <= allowed**2):
                errors = np.sqrt(np.abs(squared_errors))
                is_doubtful = count > width and _may_lack_copies(wanted, errors, allowed, width)
                return values, basis[:used].T @ rotation[:, :count], is_doubtful
        block = _orthonormalize(residual, gram, basis[:used], floor, rng)
        if used + width > capacity:
            kept = count + 2 * width
            basis[:kept] = rotation[:, :kept].T @ basis[:used]
            projected[:kept, :kept], used = np.diag(values[:kept]), kept
    raise ValueError(f"the {count} leading eigenvectors did not converge: their eigenvalues have no gap")


def _orthonormalize(
    block: Floats, gram: Floats, basis: Floats, floor: float, rng: np.random.Generator
) -> Floats:
    """Orthonormal rows that span `block` outside `basis`; random rows fill in. `gram` is block @ block'."""
    squares, rotation = np.linalg.eigh(gram)
    is_lost = squares <= floor**2
    # Rounding blurs the smallest squares, so rows are scaled by their own norms.
    block = rotation.T @ block
    block[is_lost] = rng.random((is_lost.sum(), block.shape[1])) - 0.5
    block /= np.sqrt(np.einsum("ij,ij->i", block, block))[:, None]
    for _ in range(3):
        block -= (block @ basis.T) @ basis
        squares, rotation = np.linalg.eigh(block @ block.T)
        block = (rotation / np.sqrt(np.maximum(squares, NEGLIGIBLE))).T @ block
        if squares[0] > 0.25:
            break
    return block
