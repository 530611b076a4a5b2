"""Estimators by name."""

from typing import Any

from topicrates.estimators.anchor_topics import AnchorTopics
from topicrates.estimators.anchor_words import AnchorWords
from topicrates.estimators.anchor_words_lp import AnchorWordsLP
from topicrates.estimators.base import TopicModel
from topicrates.estimators.gibbs import GibbsLDA
from topicrates.estimators.lsi import LSI
from topicrates.estimators.moments import ObservableOperator, TensorPower
from topicrates.estimators.plsi import PLSI
from topicrates.estimators.refined import TopicScoreRefined
from topicrates.estimators.spoc import SPOC
from topicrates.estimators.thresholded_topic_score import ThresholdedTopicScore
from topicrates.estimators.top import SparseTop, Top
from topicrates.estimators.topic_score import TopicScore
from topicrates.estimators.tsvd import ThresholdedSVD
from topicrates.estimators.wrappers import LDA, NMF
from topicrates.estimators.yardsticks import CorpusFrequency, OracleVertices, OracleWeights

ESTIMATORS: dict[str, type[TopicModel]] = {
    "topic-score": TopicScore,
    "topic-score-refined": TopicScoreRefined,
    "thresholded-topic-score": ThresholdedTopicScore,
    "anchor-words": AnchorWords,
    "anchor-words-lp": AnchorWordsLP,
    "anchortopics": AnchorTopics,
    "tsvd": ThresholdedSVD,
    "top": Top,
    "sparse-top": SparseTop,
    "observable-operator": ObservableOperator,
    "tensor-power": TensorPower,
    "lsi": LSI,
    "spoc": SPOC,
    "plsi": PLSI,
    "lda": LDA,
    "lda-gibbs": GibbsLDA,
    "nmf": NMF,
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
