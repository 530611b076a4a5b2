"""Document completion: how well one half of each document predicts the other."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from topicrates.estimators.corpus import check_counts
from topicrates.estimators.numerics.arrays import Floats

UNIFORM_SHARE = 0.01  # of each prediction, so that a word which no topic has costs a finite amount


def completion_score(
    counts: csr_array, topics: Floats, weights_of: Callable[[csr_array], Floats], rng: np.random.Generator
) -> float:
    """The mean log-probability of a random half of the tokens, under weights from the other half."""
    whole = counts.data.astype(np.int64)
    hidden = rng.binomial(whole, 0.5) + (counts.data - whole) / 2
    if not hidden.any():
        raise ValueError("the documents have too few words to be scored")
    shown = csr_array((counts.data - hidden, counts.indices, counts.indptr), shape=counts.shape)
    weights, sizes = weights_of(check_counts(shown)), np.diff(counts.indptr)
    rates = sum(np.repeat(weights[:, k], sizes) * topic[counts.indices] for k, topic in enumerate(topics))
    return float(
        hidden @ np.log((1 - UNIFORM_SHARE) * rates + UNIFORM_SHARE / counts.shape[1]) / hidden.sum()
    )
