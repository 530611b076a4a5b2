"""Topics from groups of anchor words: TOP's linear programs and Sparse TOP's quadratic ones."""

import numpy as np
from scipy import sparse

from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.numerics.simplex import FLAT, simplex_least_squares
from topicrates.estimators.rivals.top.anchors import Groups
from topicrates.estimators.rivals.top.moments import Moments


def recover_by_inversion(
    moments: Moments, groups: Groups, regularization: float, n_draws: int, rng: np.random.Generator
) -> Floats:
    """TOP's K x p topics, averaged over draws of one representative from each group."""
    draws = np.column_stack([rng.choice(group, n_draws) for group in groups])
    h, topics = moments.frequencies, np.zeros((len(groups), len(moments.frequencies)))
    for words, repeats in zip(*np.unique(draws, axis=0, return_counts=True), strict=True):
        columns = moments.pairs(words)
        slack = regularization * moments.pair_margins(words).sum(axis=1).max()
        loadings = np.maximum(columns @ regularized_inverse(columns[words], slack), 0)
        for k, group in enumerate(groups):
            loadings[group] = 0
            loadings[group, k] = h[group] / h[words[k]]
        topics += repeats * (loadings / loadings.sum(axis=0)).T
    return topics / n_draws


def regularized_inverse(matrix: Floats, slack: float) -> Floats:
    """Column k minimises t subject to |omega|_1 <= t and |matrix omega - e_k|_1 <= slack t."""
    from scipy.optimize import linprog

    size, unit = len(matrix), np.abs(matrix).max()
    if not unit > 0:
        raise ValueError("the anchor words never occur together or twice in a document")
    # The variables are the positive and negative parts of omega and of the residual, then t.
    identity, scaled = np.eye(size), matrix / unit
    residual = np.hstack([scaled, -scaled, -identity, identity, np.zeros((size, 1))])
    norms = np.column_stack([np.repeat(np.eye(2), 2 * size, axis=1), [-1, -slack / unit]])
    # The K programs go to the solver as one, because a call costs more than a solution.
    result = linprog(  # type: ignore[call-overload]  # the stubs omit sparse constraints
        np.tile(np.r_[np.zeros(4 * size), 1], size),
        A_ub=sparse.kron(identity, norms, format="csr"),
        b_ub=np.zeros(2 * size),
        A_eq=sparse.kron(identity, residual, format="csr"),
        b_eq=identity.ravel(),
        options={"presolve": False},
    )
    if not result.success:
        raise ValueError(f"the co-occurrences of the anchor words cannot be inverted: {result.message}")
    parts = result.x.reshape(size, -1)
    return (parts[:, :size] - parts[:, size : 2 * size]).T / unit


def recover_on_simplex(moments: Moments, groups: Groups, regularization: float, rare_below: float) -> Floats:
    """Sparse TOP's K x p topics."""
    h, size = moments.frequencies, len(groups)
    targets = np.column_stack([moments.ratios[group].mean(axis=0, dtype=float) for group in groups])
    gram = np.array([targets[group].mean(axis=0) for group in groups])
    shortfall = FLAT * np.abs(gram).max() - np.linalg.eigvalsh(gram)[0]
    if shortfall >= 0:
        step = regularization * size**1.5 * moments.frequency_noise[np.concatenate(groups)].min()
        if not step > 0:
            raise ValueError("the co-occurrences of the anchor groups are not positive definite")
        gram += (shortfall // step + 1) * step * np.eye(size)
    shares = simplex_least_squares(gram, targets)
    shares[h < rare_below * moments.rarity] = 0
    for group, vertex in zip(groups, np.eye(size), strict=True):
        shares[group] = vertex
    return shares.T * h / (h @ shares)[:, None]
