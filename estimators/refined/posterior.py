"""Points of a simplex with a symmetric Dirichlet prior, seen through normal noise.

Each coordinate is taken as a positive quantity of its own, with prior density t^(shape - 1). A common tilt
then makes the posterior means add up to one: a saddlepoint approximation, good at any level of noise.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.numerics.compiling import compiled

LOWEST, HIGHEST, STEP = -30.0, 12.0, 0.05  # of the scores that are tabulated
MAX_NEWTON_STEPS = 30


class Posterior(NamedTuple):
    log_evidence: Floats  # p: the prior density, smoothed by the noise
    means: Floats  # p x K
    variances: Floats  # p x K, before the coordinates are made to add up to one
    medians: Floats  # p x K


def on_simplex(coordinates: Floats, deviations: Floats, shape: float) -> Posterior:
    """The posterior of each row of `coordinates`, p x K.

    The noise is that of independent errors with these `deviations`, given that they add up to 0.
    """
    size = coordinates.shape[1]
    evidence, *moments = _tilted(coordinates, deviations, _table(shape), shape)
    evidence += (shape - 1) * np.log(deviations).sum(axis=1) + gammaln(size * shape) - size * gammaln(shape)
    return Posterior(evidence, *moments)


@compiled(error_model="numpy")
def _tilted(
    coordinates: Floats, deviations: Floats, table: Floats, shape: float
) -> tuple[Floats, Floats, Floats, Floats]:
    n_points, size = coordinates.shape
    evidence = np.empty(n_points)
    means, variances, medians = np.empty((3, n_points, size))
    for j in range(n_points):
        tilt, low, high = 0.0, -np.inf, np.inf
        for _ in range(MAX_NEWTON_STEPS):
            logs, excess, after, before = 0.0, -1.0, 0.0, 0.0
            for k in range(size):
                unit = deviations[j, k]
                log, mean, variance, median = _look_up(table, coordinates[j, k] / unit - tilt * unit, shape)
                means[j, k], variances[j, k], medians[j, k] = mean * unit, variance * unit**2, median * unit
                logs, excess = logs + log, excess + means[j, k]
                after, before = after + variances[j, k], before + unit**2
            if excess**2 < 1e-4 * after:
                break
            low, high = (tilt, high) if excess > 0 else (low, tilt)
            tilt += excess / after
            if not low < tilt < high:
                tilt = (low + high) / 2
        evidence[j] = logs + (tilt**2 * before + np.log(before / after)) / 2
    return evidence, means, variances, medians


@compiled(error_model="numpy", inline="always")
def _look_up(table: Floats, score: float, shape: float) -> tuple[float, float, float, float]:
    """A row of the table, interpolated, or its asymptotic form beyond the ends."""
    if score >= HIGHEST - STEP:
        mean = score + (shape - 1) / score
        return (shape - 1) * np.log(score), mean, 1.0, mean
    if score < LOWEST:
        ratio = LOWEST / score
        log = table[0, 0] + (LOWEST**2 - score**2) / 2 + shape * np.log(ratio)
        return log, table[0, 1] * ratio, table[0, 2] * ratio**2, table[0, 3] * ratio
    position = (score - LOWEST) / STEP
    row = int(position)
    far = position - row
    near = 1 - far
    return (
        near * table[row, 0] + far * table[row + 1, 0],
        near * table[row, 1] + far * table[row + 1, 1],
        near * table[row, 2] + far * table[row + 1, 2],
        near * table[row, 3] + far * table[row + 1, 3],
    )


@cache
def _table(shape: float) -> Floats:
    """For one coordinate with unit noise: log evidence, mean, variance and median at each score."""
    scores = np.arange(LOWEST, HIGHEST + STEP / 2, STEP)
    edges = np.r_[0, np.geomspace(1e-4, 0.5, 90), np.arange(0.55, HIGHEST + 7, 0.05)]
    masses = np.diff(edges**shape) / shape
    places = np.diff(edges ** (shape + 1)) / (shape + 1) / masses
    joint = masses * np.exp(-((places - scores[:, None]) ** 2) / 2) / np.sqrt(2 * np.pi)
    evidence = joint.sum(axis=1)
    posterior = joint / evidence[:, None]
    means = posterior @ places
    medians = [np.interp(0.5, np.r_[0, row], edges) for row in posterior.cumsum(axis=1)]
    return np.column_stack([np.log(evidence), means, posterior @ places**2 - means**2, medians])
