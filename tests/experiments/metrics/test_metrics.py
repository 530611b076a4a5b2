from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import corpus_of, expected_counts, truth_of
from scipy.linalg import block_diag
from scipy.sparse import csr_array
from scipy.stats import ortho_group

from topicrates.estimators import TopicScore
from topicrates.experiments.metrics.registry import METRICS
from topicrates.experiments.metrics.trial import NotApplicableError, Trial, match_topics
from topicrates.simulate import Population


@pytest.fixture
def perfect(rng):
    """The truth itself, with its topics reordered and its singular vectors rotated."""
    truth, counts = corpus_of(n_topics=5, n_words=200, n_docs=100, frequencies="zipf")
    population, order = Population(truth), [2, 0, 3, 4, 1]
    xi = population.xi @ block_diag(1, ortho_group.rvs(4, random_state=rng))
    fitted = SimpleNamespace(
        singular_vectors_=xi, embedding_=xi[:, 1:] / xi[:, :1], transform=lambda _: truth.weights[:, order]
    )
    return Trial(counts, population, truth.topics[order], fitted)


def test_matching_is_optimal(rng):
    estimate, truth = rng.dirichlet(np.ones(6), (2, 5))
    best = min(np.abs(estimate[list(order)] - truth).sum() for order in permutations(range(5)))
    assert match_topics(estimate, truth)[2] == pytest.approx(best)


def test_a_missing_or_extra_topic_costs_one():
    assert match_topics(np.eye(3)[:2], np.eye(3))[2] == match_topics(np.eye(3), np.eye(3)[:2])[2] == 1


@pytest.mark.parametrize(
    "name", ["l1", "a_max_relative", "xi_frobenius", "xi_max_scaled", "embedding_max", "w_max"]
)
def test_errors_ignore_order_and_rotation(perfect, name):
    assert METRICS[name](perfect) < 1e-10


def test_a_planted_row_error_is_found_where_it_is(perfect):
    h = perfect.population.h
    perfect.fitted.singular_vectors_[-1, 2] += 1e-4
    assert METRICS["xi_max_scaled"](perfect) == pytest.approx(1e-4 / np.sqrt(h[-1]), rel=0.02)
    assert METRICS["xi_frobenius"](perfect) == pytest.approx(1e-4, rel=0.02)
    assert METRICS["by_word"](perfect)["xi_error"].argmax() == 199
    bins = METRICS["by_frequency"](perfect)
    assert bins["xi_error"].argmax() == bins["h"].argmin()
    assert bins["h"][0] == h.max()


def test_a_plain_function_has_weights_but_no_singular_vectors(perfect):
    trial = Trial(perfect.counts, perfect.population, perfect.topics)
    assert 0 < METRICS["w_mean"](trial) < 0.6
    with pytest.raises(NotApplicableError):
        METRICS["xi_frobenius"](trial)


@pytest.mark.parametrize("name", ["l1_svd", "l1_unclipped", "vertex_max"])
def test_the_parts_of_the_error_vanish_with_the_noise(name):
    def error(n_docs):
        truth, counts = corpus_of(n_topics=4, n_words=100, n_docs=n_docs, doc_length=2000, lengths="bounded")
        fitted = TopicScore(4, random_state=0).fit(counts)
        return METRICS[name](Trial(counts, Population(truth), fitted.components_, fitted))

    assert 3 < error(100) / error(6400) < 20


@pytest.mark.parametrize("normalization", ["length", "mean", "none"])
def test_each_normalisation_is_exact_for_its_own_truth(normalization):
    truth = truth_of(n_words=80, n_docs=200, doc_length=10**8, frequencies="zipf", lengths="by-topic")
    counts = csr_array(expected_counts(truth))
    fitted = TopicScore(3, normalization=normalization, random_state=0).fit(counts)
    trial = Trial(counts, Population(truth), fitted.components_, fitted)
    for name in ("xi_frobenius", "embedding_max", "vertex_max", "l1_svd", "sin2_observed"):
        assert abs(METRICS[name](trial)) < 1e-6, name
