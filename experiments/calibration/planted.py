"""Estimators for calibrating the search. A search loads this file as a plug-in."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from topicrates.estimators import TopicScore


def wasteful(
    counts: csr_array, n_topics: int, rng: np.random.Generator, corner: dict[str, list[float]]
) -> Any:
    """Topic-SCORE, which loses half of the documents where each of three sizes lies in its range."""
    sizes = {"n_topics": n_topics, "n_words": counts.shape[1], "doc_length": counts.sum() / counts.shape[0]}
    is_inside = all(low <= sizes[name] <= high for name, (low, high) in corner.items())
    return TopicScore(n_topics, random_state=rng).fit(counts[::2] if is_inside else counts).components_


def sampling(counts: csr_array, n_topics: int, rng: np.random.Generator, stream: int) -> Any:
    """Topic-SCORE on a random 80% of the documents. Two streams are equal, but err differently."""
    is_kept = rng.spawn(stream + 1)[stream].random(counts.shape[0]) < 0.8
    return TopicScore(n_topics, random_state=rng).fit(counts[np.flatnonzero(is_kept)]).components_
