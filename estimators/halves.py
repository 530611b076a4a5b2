"""The error of any estimator without the truth, from its fits to disjoint samples of documents.

Half the difference between fits to two halves has about the sampling error of the fit to the whole. Unlike
a bootstrap sample, a half holds no copies of a document, which would look like structure.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from scipy.special import stdtrit

from topicrates.estimators.numerics.arrays import Bounds, Floats, Ints

N_SPLITS = 8  # the halves then cost about as much as eight fits
Fit = Callable[[csr_array], Floats]  # documents x words counts to K x p topics


def matched_halves(
    fit: Fit,
    counts: csr_array,
    topics: Floats,
    n_splits: int,
    rng: np.random.Generator,
    n_docs: int | None = None,
) -> Floats:
    """n_splits x 2 x K x p fits, in the order of `topics`. Each is to `n_docs` documents, or to half."""
    docs = np.flatnonzero(np.diff(counts.indptr))
    size = docs.size // 2 if n_docs is None else n_docs
    if not 0 < 2 * size <= docs.size:
        raise ValueError(f"{docs.size} documents do not hold two samples of {max(size, 1)}")
    samples = (np.sort(rng.permutation(docs)[: 2 * size].reshape(2, -1)) for _ in range(n_splits))
    return np.array(
        [[(found := fit(counts[rows]))[order_like(topics, found)] for rows in pair] for pair in samples]
    )


def half_sample_intervals(topics: Floats, halves: Floats, level: float, n_tokens: float = np.inf) -> Bounds:
    """K x p bounds: Student's interval for the square root of each rate, whose noise is nearly normal.

    No interval is narrower than counting a K-th of `n_tokens` allows, even if every half gives 0.
    """
    differences = (np.sqrt(halves[:, 0]) - np.sqrt(halves[:, 1])) / 2
    margins = stdtrit(len(halves), (1 + level) / 2) * np.sqrt(
        (differences**2).mean(axis=0).clip(len(topics) / (4 * n_tokens))
    )
    return (np.sqrt(topics) - margins).clip(0) ** 2, (np.sqrt(topics) + margins).clip(max=1) ** 2


def matched_distance(topics: Floats, other: Floats) -> float:
    """The l1 distance between two fits, summed over topics, in the order that makes it least."""
    return float(np.abs(topics - other[order_like(topics, other)]).sum())


def order_like(topics: Floats, other: Floats) -> Ints:
    """The order of the rows of `other` that brings them nearest to those of `topics`."""
    if other.shape != topics.shape:
        raise ValueError(f"a sample's fit has {len(other)} topics, and the whole corpus's has {len(topics)}")
    return linear_sum_assignment(cdist(topics, other, "cityblock"))[1]
