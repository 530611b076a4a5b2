"""Topic estimators with scikit-learn's interface: counts in, topics out."""

from topicrates.estimators.base import TopicModel
from topicrates.estimators.registry import ESTIMATORS, make_estimator
from topicrates.estimators.topic_score import TopicScore
from topicrates.estimators.vertex_hunting import VERTEX_HUNTERS
from topicrates.estimators.yardsticks import CorpusFrequency, OracleVertices, OracleWeights

__all__ = [
    "ESTIMATORS",
    "VERTEX_HUNTERS",
    "CorpusFrequency",
    "OracleVertices",
    "OracleWeights",
    "TopicModel",
    "TopicScore",
    "make_estimator",
]
