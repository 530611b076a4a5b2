"""Topic-SCORE with intervals by resampling, which the study `coverage` sets beside its closed forms."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from topicrates.estimators.halves import order_like
from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.topic_score.estimator import TopicScore

N_RESAMPLES = 200


@dataclass(eq=False, repr=False, kw_only=True)
class BootstrapTopicScore(TopicScore):
    """Topic-SCORE with the plain percentile bootstrap over documents (Efron 1979)."""

    def topic_intervals(self, X: Any, level: float = 0.95) -> tuple[Floats, Floats]:
        """K x p quantiles of the fits to 200 samples of the documents, drawn with replacement."""
        counts, rng = self._for_topic_intervals(X, level)
        refit, n_docs = self.refitter(rng), counts.shape[0]
        fits = (refit(counts[rng.integers(n_docs, size=n_docs)]) for _ in range(N_RESAMPLES))
        return percentile_intervals(np.array([fit[order_like(self.components_, fit)] for fit in fits]), level)


def plain_topic_score(counts: csr_array, n_topics: int, rng: np.random.Generator) -> Floats:
    """Topic-SCORE as a plain function, which a study gives intervals by half-samples."""
    return TopicScore(n_topics, random_state=rng).fit(counts).components_


def percentile_intervals(draws: np.ndarray, level: float) -> tuple[Floats, Floats]:
    """Equal-tailed bounds along the first axis."""
    # With Weibull's positions the bounds hold a further draw with probability `level`. NumPy's default
    # positions would give narrower bounds.
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0, method="weibull")
    return low.astype(float), high.astype(float)
