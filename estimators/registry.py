"""Estimators by name. Each is imported when first used, since scikit-learn takes a second to load."""

from dataclasses import fields
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from topicrates.estimators.base import TopicModel

# Name -> (module, class).
ESTIMATORS = {
    "topic-score": ("topic_score.estimator", "TopicScore"),
    "topic-score-refined": ("refined.estimator", "TopicScoreRefined"),
    "thresholded-topic-score": ("rivals.thresholded_topic_score", "ThresholdedTopicScore"),
    "anchor-words": ("rivals.anchors.anchor_words", "AnchorWords"),
    "anchor-words-lp": ("rivals.anchors.anchor_words_lp", "AnchorWordsLP"),
    "anchortopics": ("rivals.anchors.anchor_topics", "AnchorTopics"),
    "tsvd": ("rivals.tsvd", "ThresholdedSVD"),
    "top": ("rivals.top.estimator", "Top"),
    "sparse-top": ("rivals.top.estimator", "SparseTop"),
    "observable-operator": ("rivals.moments", "ObservableOperator"),
    "tensor-power": ("rivals.moments", "TensorPower"),
    "lsi": ("rivals.lsi", "LSI"),
    "spoc": ("rivals.spoc", "SPOC"),
    "plsi": ("rivals.plsi", "PLSI"),
    "lda": ("rivals.lda", "LDA"),
    "lda-gibbs": ("rivals.gibbs", "GibbsLDA"),
    "nmf": ("rivals.nmf", "NMF"),
    "oracle-vertices": ("yardsticks", "OracleVertices"),
    "oracle-weights": ("yardsticks", "OracleWeights"),
    "corpus-frequency": ("yardsticks", "CorpusFrequency"),
}
# The optional libraries that estimators need.
EXTRAS = {"anchortopics": ["anchortopics"], "lda-gibbs": ["tomotopy"]}


def estimator_module(name: str) -> str:
    return f"topicrates.estimators.{ESTIMATORS[name][0]}"


def estimator_class(name: str) -> "type[TopicModel]":
    return getattr(import_module(estimator_module(name)), ESTIMATORS[name][1])


def make_estimator(name: str, **options: Any) -> "TopicModel":
    """An unfitted estimator. Raises ValueError for an unknown name or option, or a bad value.

    >>> make_estimator("topic-score", n_topics=4, vertex_hunter="svs")
    TopicScore(n_topics=4, vertex_hunter='svs')
    """
    if name not in ESTIMATORS:
        raise ValueError(f"unknown estimator {name!r}; choose from {', '.join(ESTIMATORS)}")
    cls = estimator_class(name)
    # Not get_params and set_params, which inspect the signature anew each time.
    known = sorted(field.name for field in fields(cls))
    for option in options:
        if option not in known:
            raise ValueError(f"{name} has no option {option!r}; its options are {', '.join(known)}")
    estimator = cls(**options)
    estimator.check_options()
    return estimator
