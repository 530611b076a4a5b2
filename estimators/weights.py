"""Estimates of the documents' weights, given the topics."""

import numpy as np
from scipy.sparse import csr_array

from topicrates.estimators.arrays import Floats, clip_to_simplex


def weighted_least_squares(counts: csr_array, topics: Floats, noise: Floats) -> Floats:
    """Equation 12: argmin_w |M^(-1/2) (d_i - A w)|, clipped at 0 and rescaled to sum to one.

    `noise` is the diagonal of M; words where it is 0 are ignored. An empty document gets equal weights.
    """
    scaled = topics / np.where(noise > 0, noise, np.inf)
    # The rescaling cancels each document's length, so counts serve in place of frequencies.
    return clip_to_simplex(counts @ (scaled.T @ np.linalg.pinv(scaled @ topics.T, hermitian=True)))


WEIGHT_METHODS = {"weighted-least-squares": weighted_least_squares}
