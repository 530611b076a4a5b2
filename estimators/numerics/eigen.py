"""Leading eigenpairs of a symmetric operator, by block Lanczos with thick restarts.

ARPACK asks for one product at a time. A pass over the counts gives eight for little more, and a
block also finds repeated eigenvalues.
"""

from collections.abc import Callable

import numpy as np

from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.numerics.simd import WIDTH

Operator = Callable[[Floats], Floats]

TOLERANCE = 1e-9
MAX_STEPS = 2000
NEGLIGIBLE = 1e-12  # relative to the largest eigenvalue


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
    n_guessed = 0 if guess is None else guess.shape[1]
    width = WIDTH * max(1, -(-n_guessed // WIDTH))
    capacity = 2 * count + 10 * width
    if size <= capacity + width:
        values, vectors = np.linalg.eigh(operator(np.eye(size)))
        return values[::-1][: count + n_spare], vectors[:, ::-1][:, :count]

    # Vectors are rows here, so that the basis so far is one contiguous slice.
    basis, projected, used = np.empty((capacity, size)), np.zeros((capacity, capacity)), 0
    block: Floats = rng.random((width, size)) - 0.5
    if guess is not None:
        block[:n_guessed] = guess.T / np.linalg.norm(guess, axis=0)[:, None]
    block = _orthonormalize(block, block @ block.T, basis[:0], NEGLIGIBLE, rng)
    previous = np.full(count, np.nan)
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
            if np.all(squared_errors <= (tolerance * np.abs(wanted) + floor) ** 2):
                # An exhausted Krylov space can lack copies of a repeated eigenvalue: try fresh directions.
                is_exhausted = count > width and np.linalg.eigh(gram)[0][0] <= floor**2
                if not is_exhausted or np.allclose(wanted, previous, atol=floor):
                    return values[: count + n_spare], basis[:used].T @ rotation[:, :count]
            previous = wanted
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
