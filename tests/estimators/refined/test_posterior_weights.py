"""The refined estimator's weights are posterior means under a prior that is learnt in `fit`."""

import numpy as np
import pytest
from helpers import corpus_of, expected_counts, truth_of
from scipy.special import softmax

from topicrates.estimators import make_estimator
from topicrates.estimators.corpus import check_counts
from topicrates.estimators.refined.propagation import posterior_weights
from topicrates.estimators.weights import maximum_likelihood


def fit(counts):
    return make_estimator("topic-score-refined", random_state=0).fit(counts)


def posterior(counts, topics, alpha):
    counts = check_counts(counts)
    return posterior_weights(counts, topics, alpha, maximum_likelihood(counts, topics, None))


def weight_error(model, counts, truth):
    order = np.abs(truth.topics[:, None] - model.components_).sum(axis=2).argmin(axis=1)
    return np.abs(model.transform(counts)[:, order] - truth.weights).sum(axis=1).mean()


def test_disjoint_topics_give_the_conjugate_answer_and_unknown_words_are_ignored():
    topics, alpha = np.array([[0.5, 0.5, 0, 0], [0, 0, 1, 0]]), np.array([0.5, 1.5])
    weights = posterior([[0, 0, 0, 0], [2, 1, 5, 9], [0, 0, 0, 4], [1, 0, 0, 0], [0, 0, 0, 0]], topics, alpha)
    np.testing.assert_allclose(weights[:, 0], [0.5, 3.5 / 10, 0.5, 1.5 / 3, 0.5], atol=1e-6)
    np.testing.assert_allclose(posterior([[0, 0, 0, 0]], topics, alpha), 0.5)


def test_overlapping_topics_agree_with_integration(rng):
    truth, counts = corpus_of(n_words=50, n_docs=100, doc_length=20)
    alpha = np.full(3, 0.5)
    draws = rng.dirichlet(alpha, 20_000)
    exact = softmax(counts @ np.log(draws @ truth.topics).T, axis=1) @ draws
    assert np.abs(posterior(counts, truth.topics, alpha) - exact).mean() < 0.01


@pytest.mark.parametrize("alpha", [0.2, 1.0])
def test_the_prior_is_learnt(alpha):
    model = fit(corpus_of(n_words=100, n_docs=3000, alpha=alpha, anchor_mass=0.3)[1])
    np.testing.assert_allclose(model.weight_prior_, alpha, rtol=0.25)


def test_a_document_does_not_depend_on_its_batch():
    counts = corpus_of(n_words=200, n_docs=1000)[1]
    model = fit(counts)
    np.testing.assert_allclose(model.transform(counts[::-7]), model.transform(counts)[::-7], atol=1e-12)


@pytest.mark.parametrize(
    "design", [{"weights": "single"}, {"weights": "logistic-normal"}, {"doc_length": 10}]
)
def test_better_than_least_squares(design):
    truth, counts = corpus_of(n_words=100, n_docs=2000, **design)
    model = fit(counts)
    error = weight_error(model, counts, truth)
    assert error < weight_error(model.set_params(weight_method="weighted-least-squares"), counts, truth)


def test_noiseless_input_is_not_shrunk():
    truth = truth_of(n_words=100, n_docs=200)
    counts = expected_counts(truth)
    assert weight_error(fit(counts), counts, truth) < 1e-4
