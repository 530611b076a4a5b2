"""The error of a fit and its rate, without the truth: from fits to disjoint samples of documents."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from topicrates.analysis.corpus.trust import Curve, Stability
from topicrates.estimators.halves import Fit, half_sample_intervals, matched_distance, matched_halves
from topicrates.estimators.numerics.arrays import Floats, Numbers

LEVEL = 0.95
FEWEST_SPLITS, MOST_SPLITS = 2, 8
WORK = 12_000_000  # for all the splits, in non-zero counts times topics; a split costs about one whole fit
DOCS_PER_TOPIC = 2  # in the smallest sample that is fitted
N_SIZES = 4  # of the curve: a half of the corpus, a quarter, and so on


def measure_stability(
    fit: Fit, counts: csr_array, topics: Floats, rng: np.random.Generator, n_splits: int | None = None
) -> Stability | str:
    """How far to trust `topics`, which `fit` gave for all of `counts`; or the reason why that is unknown."""
    try:
        halves = _halves(fit, counts, topics, rng, n_splits)
    except ValueError as error:
        return str(error)
    # A half's fit strays from the whole's by as much as the whole's strays from the truth: 2/n - 1/n = 1/n.
    errors = np.mean([np.abs(half - topics).sum(axis=1) for pair in halves for half in pair], axis=0)
    returns = np.array([comes_back(topics, *pair) for pair in halves])
    low, high = half_sample_intervals(topics, halves, LEVEL, counts.sum())
    return Stability(errors, returns, low, high, LEVEL, _curve(fit, counts, topics, rng, halves))


def comes_back(topics: Floats, first: Floats, second: Floats) -> Numbers:
    """For each topic, whether two matched fits both hold it.

    Each version must be nearer to this topic than to any other. Noise alone can pass that test, since the
    halves make up the whole, so the two must also be nearer to each other than to their fits' average topic.
    """
    own, pair = np.arange(len(topics)), (first, second)
    is_nearest = np.all([cdist(half, topics, "cityblock").argmin(axis=1) == own for half in pair], axis=0)
    from_average = np.mean([np.abs(half - half.mean(axis=0)).sum(axis=1) for half in pair], axis=0)
    return is_nearest & (np.abs(first - second).sum(axis=1) < from_average)


def affordable_splits(counts: csr_array, n_topics: int) -> int:
    return int(np.clip(WORK // max(counts.nnz * n_topics, 1), FEWEST_SPLITS, MOST_SPLITS))


def _halves(
    fit: Fit, counts: csr_array, topics: Floats, rng: np.random.Generator, n_splits: int | None
) -> Floats:
    n_docs, n_topics = _n_docs(counts), len(topics)
    if n_docs < (needed := 2 * DOCS_PER_TOPIC * n_topics):
        raise ValueError(f"{n_docs} documents are too few to halve, since {n_topics} topics need {needed}")
    try:
        return matched_halves(fit, counts, topics, n_splits or affordable_splits(counts, n_topics), rng)
    except ValueError as error:
        raise ValueError(f"half of the documents could not be fitted ({error})") from None


def _curve(fit: Fit, counts: csr_array, topics: Floats, rng: np.random.Generator, halves: Floats) -> Curve:
    size, n_splits = _n_docs(counts) // 2, max(len(halves) // 2, FEWEST_SPLITS)
    distances = {size: _distances(halves)}
    while len(distances) < N_SIZES and (size := size // 2) >= DOCS_PER_TOPIC * len(topics):
        try:
            distances[size] = _distances(matched_halves(fit, counts, topics, n_splits, rng, size))
        except ValueError:  # the estimator needs more documents, so the curve starts above this size
            break
    sizes = sorted(distances)
    means = [distances[size].mean() for size in sizes]
    errors = [distances[size].std(ddof=1) / np.sqrt(distances[size].size) for size in sizes]
    return Curve(np.array(sizes), np.array(means), np.array(errors))


def _distances(pairs: Floats) -> Floats:
    """Each pair is matched afresh, so that the curve does not depend on the fit to the whole."""
    return np.array([matched_distance(*pair) for pair in pairs])


def _n_docs(counts: csr_array) -> int:
    return int(np.count_nonzero(np.diff(counts.indptr)))
