"""The mixture of given distributions that is nearest to a target in KL divergence, by Newton's method.

EM crawls here, because the anchors' profiles are much alike.
"""

import numpy as np

from topicrates.estimators.numerics.arrays import Floats, Numbers
from topicrates.estimators.numerics.compiling import compiled
from topicrates.estimators.numerics.simplex import solve_rows

TOLERANCE = 1e-3  # on a step's relative change to any probability; the error left is about its square
MAX_STEPS = 200
FAST = {"contract", "reassoc", "nsz"}


def nearest_mixtures(targets: Floats, corners: Floats, start: Floats) -> tuple[Floats, bool]:
    """For each row q of `targets`, the shares w that minimise KL(q || w @ corners), and if all converged."""
    shares = 0.99 * start + 0.01 / len(corners)  # inside the simplex, where the loss is finite
    return shares, _fit_rows(targets, np.ascontiguousarray(corners), corners.sum(axis=0) > 0, shares)


@compiled
def _fit_rows(targets: Floats, corners: Floats, is_covered: Numbers, shares: Floats) -> bool:
    count, size = corners.shape
    support, target, packed = np.empty(size, np.uint32), np.empty(size), np.empty((count, size))
    work, converged = np.empty((3, size)), True
    for row in range(len(targets)):
        # A word that no corner covers costs every mixture the same.
        used = 0
        for j in range(size):
            support[used], target[used] = j, targets[row, j]
            used += (targets[row, j] > 0) & is_covered[j]
        for k in range(count):
            for j in range(used):
                packed[k, j] = corners[k, support[j]]
        change = np.inf if used else 0.0
        for _ in range(MAX_STEPS):
            if change <= TOLERANCE:
                break
            change = _newton_step(target[:used], packed, shares[row], work)
        converged = converged and change <= TOLERANCE
    return converged


@compiled(fastmath=FAST, error_model="numpy")
def _newton_step(target: Floats, corners: Floats, shares: Floats, work: Floats) -> float:
    """Move `shares` towards the minimum of the quadratic model. Returns the largest relative change."""
    count, size = len(shares), len(target)
    inverse, scaled, change = work[0, :size], work[1, :size], work[2, :size]
    _mix(shares, corners, inverse)
    for j in range(size):
        inverse[j] = 1 / max(inverse[j], 1e-100)
    hessian, pull, scale = np.empty((count, count)), np.zeros((1, count)), 0.0
    for k in range(count):
        for j in range(size):
            scaled[j] = target[j] * inverse[j] * inverse[j] * corners[k, j]
        for other in range(k + 1):
            entry = 0.0
            for j in range(size):
                entry += scaled[j] * corners[other, j]
            hessian[k, other] = hessian[other, k] = entry
        scale = max(scale, hessian[k, k])
    # The gradient is -hessian @ shares. The scale and the constants are those of simplex_least_squares.
    for k in range(count):
        for other in range(count):
            pull[0, k] += 2 * hessian[k, other] * shares[other] / scale
            hessian[k, other] = hessian[k, other] / scale + 1 + 1e-13 * (k == other)
    direction = solve_rows(hessian, pull)[0]
    for k in range(count):
        direction[k] -= shares[k]
    _mix(direction, corners, change)
    fall, rise = 0.0, 0.0
    for j in range(size):
        fall, rise = max(fall, -change[j] * inverse[j]), max(rise, change[j] * inverse[j])
    # As -log(1 + x) <= -x + x^2 / (2 (1 - fall)) for x >= -fall, this stride always lowers the loss.
    stride = 1.0 if fall < 0.25 else 1 / (1 + fall)
    for k in range(count):
        shares[k] += stride * direction[k]
    return max(fall, rise)


@compiled(fastmath=FAST)
def _mix(shares: Floats, corners: Floats, mixture: Floats) -> None:
    for j in range(len(mixture)):
        mixture[j] = 0.0
    for k in range(len(shares)):
        share = shares[k]
        for j in range(len(mixture)):
            mixture[j] += share * corners[k, j]
