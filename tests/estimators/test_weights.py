"""Weights given the topics."""

import numpy as np
import pytest
from helpers import assert_distributions, corpus_of, expected_counts
from scipy.optimize import nnls

from topicrates.estimators.corpus import check_counts
from topicrates.estimators.weights import WEIGHT_METHODS, least_squares_on_simplex, maximum_likelihood

TRUTH, COUNTS = corpus_of(n_words=60, n_docs=200, doc_length=30, n_topics=4, lengths="bounded")
NOISE = TRUTH.topics.mean(axis=0)
every_method = pytest.mark.parametrize("method", WEIGHT_METHODS.values(), ids=WEIGHT_METHODS)


@every_method
def test_exact_on_expected_counts(method):
    weights = method(check_counts(expected_counts(TRUTH)), TRUTH.topics, NOISE)
    np.testing.assert_allclose(weights, TRUTH.weights, atol=1e-6)


@every_method
def test_unknown_words_are_ignored_and_empty_documents_get_equal_weights(method):
    counts = np.pad(COUNTS.toarray(), ((0, 2), (0, 1)))
    counts[:-1, -1] = 5
    weights = method(check_counts(counts), np.pad(TRUTH.topics, ((0, 0), (0, 1))), np.pad(NOISE, (0, 1)))
    np.testing.assert_allclose(weights[:-2], method(check_counts(COUNTS), TRUTH.topics, NOISE), atol=1e-9)
    np.testing.assert_allclose(weights[-2:], 1 / 4)


@every_method
def test_identical_topics_give_valid_weights(method):
    assert_distributions(method(check_counts(COUNTS), TRUTH.topics[[0, 0, 1]], NOISE), (200, 3))


def test_simplex_least_squares_agrees_with_penalised_nnls():
    design = np.vstack([(TRUTH.topics / np.sqrt(NOISE)).T, np.full(4, 1e5)])
    expected = [nnls(design, np.r_[row / row.sum() / np.sqrt(NOISE), 1e5])[0] for row in COUNTS.toarray()]
    weights = least_squares_on_simplex(check_counts(COUNTS), TRUTH.topics, NOISE)
    np.testing.assert_allclose(weights, expected, atol=1e-7)


@pytest.mark.parametrize("n_topics", [1, 3, 20])
@pytest.mark.parametrize("length", [1, 5, 10_000])
@pytest.mark.parametrize("concentration", [0.02, 5])
def test_likelihood_meets_the_conditions_for_a_maximum(n_topics, length, concentration):
    rng = np.random.default_rng(0)
    topics = rng.dirichlet(np.full(80, concentration), n_topics)
    counts = rng.multinomial(length, rng.dirichlet(np.full(n_topics, 0.2), 100) @ topics)
    weights = maximum_likelihood(check_counts(counts), topics, topics.mean(axis=0))
    gradients = (counts / length / np.where(counts > 0, weights @ topics, 1)) @ topics.T
    assert_distributions(weights, (100, n_topics))
    assert gradients.max() < 1 + 1e-7
