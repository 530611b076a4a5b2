import numpy as np
import pytest

from topicrates.estimators import make_estimator
from topicrates.experiments.metrics.registry import METRICS
from topicrates.experiments.metrics.trial import NotApplicableError, Trial
from topicrates.simulate import Model, Population, draw_corpus
from topicrates.simulate.least_favourable import TopicPrior

HARDEST = {"topics": "least-favourable", "weights": "single", "n_words": 150, "doc_length": 50}


def mean_ratio(rng, model, fit, error, floor):
    values = []
    for _ in range(8):
        truth, counts = draw_corpus(model, rng)
        trial = Trial(counts, Population(truth), fit(truth, counts), model=model)
        values.append([METRICS[error](trial), METRICS[floor](trial)])
    return np.divide(*np.mean(values, axis=0))


@pytest.mark.parametrize("name", ["topic-score", "topic-score-refined", "spoc", "plsi", "corpus-frequency"])
@pytest.mark.parametrize("settings", [{"n_docs": 30}, {"n_docs": 900}, {"n_docs": 300, "target_beta": 0.005}])
def test_no_estimator_beats_the_bound(rng, name, settings):
    def fit(truth, counts):
        return make_estimator(name, n_topics=3, random_state=0).fit(counts).components_

    assert mean_ratio(rng, Model(**HARDEST, **settings), fit, "l1", "l1_bayes_floor") > 1


def test_the_posterior_mean_with_known_weights_all_but_meets_the_bound(rng):
    model = Model(**HARDEST | {"n_words": 2000, "doc_length": 2000, "n_docs": 500, "lengths": "lognormal"})
    prior = TopicPrior.of(model)

    def fit(truth, counts):
        is_anchor = np.arange(model.n_words) < 3 * prior.n_anchors
        alphas = np.where(is_anchor, prior.anchor_alpha, prior.shared_alpha) * (truth.topics > 0)
        posterior = alphas + (counts.T @ truth.weights).T
        return posterior / posterior.sum(axis=1, keepdims=True)

    assert 1 < mean_ratio(rng, model, fit, "l1", "l1_bayes_floor") < 1.03


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"topics": "gamma", "topic_shape": 0.3, "alpha": (0.2, 0.5, 1.0)},
        {"topics": "weak-anchors", "target_beta": 0.2, "lengths": "bounded"},
    ],
)
def test_weights_from_the_true_topics_do_not_beat_their_bound(rng, settings):
    model = Model(n_words=60, n_docs=200, **settings)
    assert 1 < mean_ratio(rng, model, lambda truth, _: truth.topics, "w_mean", "w_bayes_floor") < 2


@pytest.mark.parametrize(
    ("metric", "settings"),
    [
        ("l1_bayes_floor", HARDEST | {"topics": "random"}),
        ("l1_bayes_floor", HARDEST | {"weights": "dirichlet"}),
        ("l1_bayes_floor", HARDEST | {"max_weight": 0.9}),
        ("l1_bayes_floor", HARDEST | {"burstiness": 0.1}),
        ("l1_bayes_floor", HARDEST | {"duplicate_share": 0.2}),
        ("l1_bayes_floor", None),
        ("w_bayes_floor", HARDEST),
        ("w_bayes_floor", {"pure_share": 0.5}),
        ("w_bayes_floor", {"lengths": "by-topic"}),
    ],
)
def test_a_bound_is_withheld_where_it_is_not_proven(rng, metric, settings):
    model = Model(n_docs=20, **(settings or HARDEST))
    truth, counts = draw_corpus(model, rng)
    with pytest.raises(NotApplicableError):
        METRICS[metric](Trial(counts, Population(truth), truth.topics, model=model if settings else None))
