"""Estimators by name."""

from typing import Any

from topicrates.estimators.base import TopicModel
from topicrates.estimators.topic_score import TopicScore
from topicrates.estimators.yardsticks import CorpusFrequency, OracleVertices, OracleWeights

ESTIMATORS: dict[str, type[TopicModel]] = {
    "topic-score": TopicScore,
    "oracle-vertices": OracleVertices,
    "oracle-weights": OracleWeights,
    "corpus-frequency": CorpusFrequency,
}


def make_estimator(name: str, **options: Any) -> TopicModel:
    """An unfitted estimator. Raises ValueError for an unknown name or option, or a bad value.

    >>> make_estimator("topic-score", n_topics=4, vertex_hunter="svs")
    TopicScore(n_topics=4, vertex_hunter='svs')
    """
    if name not in ESTIMATORS:
        raise ValueError(f"unknown estimator {name!r}; choose from {', '.join(ESTIMATORS)}")
    estimator = ESTIMATORS[name]()
    known = estimator.get_params()
    for option in options:
        if option not in known:
            raise ValueError(f"{name} has no option {option!r}; its options are {', '.join(known)}")
    estimator.set_params(**options).check_options()
    return estimator
