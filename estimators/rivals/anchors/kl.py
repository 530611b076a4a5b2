"""The mixture of given distributions that is nearest to a target in KL divergence."""

import numpy as np

from topicrates.estimators.numerics.arrays import Floats, Numbers
from topicrates.estimators.numerics.compiling import compiled
from topicrates.estimators.numerics.mixture import maximise_mixture


def nearest_mixtures(targets: Floats, corners: Floats, start: Floats) -> tuple[Floats, bool]:
    """For each row q of `targets`, the shares w that minimise KL(q || w @ corners), and if all converged."""
    shares = 0.99 * start + 0.01 / len(corners)  # inside the simplex, where the loss is finite
    return shares, _fit_rows(targets, np.ascontiguousarray(corners), corners.sum(axis=0) > 0, shares)


@compiled
def _fit_rows(targets: Floats, corners: Floats, is_covered: Numbers, shares: Floats) -> bool:
    count, size = corners.shape
    support, target, packed = np.empty(size, np.uint32), np.empty(size), np.empty((count, size))
    converged = True
    for row in range(len(targets)):
        # A word that no corner covers costs every mixture the same.
        used = 0
        for j in range(size):
            support[used], target[used] = j, targets[row, j]
            used += (targets[row, j] > 0) & is_covered[j]
        for k in range(count):
            for j in range(used):
                packed[k, j] = corners[k, support[j]]
        if used:
            target[:used] /= target[:used].sum()
            # Newton's method starts at once: EM would crawl, because the anchors' profiles are much alike.
            converged &= maximise_mixture(packed, target[:used], shares[row], 0)
    return converged
