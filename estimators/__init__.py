"""Topic estimators with scikit-learn's interface: counts in, topics out."""

from topicrates.estimators.anchor_topics import AnchorTopics
from topicrates.estimators.anchor_words import AnchorWords
from topicrates.estimators.anchor_words_lp import AnchorWordsLP
from topicrates.estimators.base import TopicModel
from topicrates.estimators.gibbs import GibbsLDA
from topicrates.estimators.lsi import LSI
from topicrates.estimators.moments import ObservableOperator, TensorPower
from topicrates.estimators.plsi import PLSI
from topicrates.estimators.refined import TopicScoreRefined
from topicrates.estimators.registry import ESTIMATORS, make_estimator
from topicrates.estimators.spoc import SPOC
from topicrates.estimators.thresholded_topic_score import ThresholdedTopicScore
from topicrates.estimators.top import SparseTop, Top
from topicrates.estimators.topic_score import TopicScore
from topicrates.estimators.tsvd import ThresholdedSVD
from topicrates.estimators.vertex_hunting import VERTEX_HUNTERS
from topicrates.estimators.weights import WEIGHT_METHODS
from topicrates.estimators.wrappers import LDA, NMF
from topicrates.estimators.yardsticks import CorpusFrequency, OracleVertices, OracleWeights

__all__ = [
    "ESTIMATORS",
    "LDA",
    "LSI",
    "NMF",
    "PLSI",
    "SPOC",
    "VERTEX_HUNTERS",
    "WEIGHT_METHODS",
    "AnchorTopics",
    "AnchorWords",
    "AnchorWordsLP",
    "CorpusFrequency",
    "GibbsLDA",
    "ObservableOperator",
    "OracleVertices",
    "OracleWeights",
    "SparseTop",
    "TensorPower",
    "ThresholdedSVD",
    "ThresholdedTopicScore",
    "Top",
    "TopicModel",
    "TopicScore",
    "TopicScoreRefined",
    "make_estimator",
]
