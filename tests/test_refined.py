import numpy as np
import pytest
from helpers import assert_distributions, corpus_of, expected_counts, l1, truth_of
from scipy import stats

from topicrates.estimators import OracleWeights, TopicScore, TopicScoreRefined
from topicrates.estimators.collapsed import refine_topics
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.denoising import fit_mixture
from topicrates.estimators.truncated import Truncated
from topicrates.simulate import sample_counts


def fit(counts, n_topics=3):
    return TopicScoreRefined(n_topics, random_state=0).fit(counts)


@pytest.mark.parametrize("n_topics", [2, 3, 10])
def test_exact_without_noise(n_topics):
    truth = truth_of(n_topics=n_topics, n_words=300, n_docs=200, frequencies="zipf", lengths="lognormal")
    assert l1(fit(expected_counts(truth), n_topics).components_, truth.topics) < 1e-4


@pytest.mark.parametrize(
    "settings", [{}, {"n_topics": 10, "doc_length": 400}, {"weights": "logistic-normal"}]
)
def test_close_to_knowing_the_weights(settings):
    truth, counts = corpus_of(n_words=400, n_docs=2000, **settings)
    size = len(truth.topics)
    model, known = fit(counts, size), OracleWeights(size, weights=truth.weights).fit(counts)
    assert model.has_gap_
    assert l1(model.components_, truth.topics) < 1.15 * l1(known.components_, truth.topics)


def test_halves_the_error_of_uneven_lengths():
    truth, counts = corpus_of(n_words=400, n_docs=3000, lengths="lognormal", length_sd=1.4)
    plain = TopicScore(random_state=0).fit(counts)
    assert l1(fit(counts).components_, truth.topics) < l1(plain.components_, truth.topics) / 2


@pytest.mark.parametrize("n_topics", [2, 8])
def test_the_wrong_number_of_topics_leaves_no_gap(n_topics):
    model = fit(corpus_of(n_topics=4, n_words=300, n_docs=2000)[1], n_topics)
    assert not model.has_gap_
    assert_distributions(model.components_, (n_topics, 300))


def test_documents_with_words_of_their_own_do_not_stop_the_fit():
    truth, counts = corpus_of(n_words=200, n_docs=1000)
    padded = np.pad(counts.toarray(), (0, 6))
    padded[-6:, -6:] = 3 * np.eye(6)
    assert l1(fit(padded).components_[:, :200], truth.topics) < 0.5


def test_vertices_are_found_better_than_any_one_point_is_seen(rng):
    vertices = 10 * np.array([[0, 1.0], [0.87, -0.5], [-0.87, -0.5]])
    profiles = np.vstack([np.repeat(np.eye(3), 40, axis=0), rng.dirichlet(np.ones(3), 900)])
    variances = rng.choice([0.25, 9.0], len(profiles))
    points = profiles @ vertices + rng.normal(size=(len(profiles), 2)) * np.sqrt(variances)[:, None]
    found = fit_mixture(points, variances, 15).vertices
    assert np.linalg.norm(found[:, None] - vertices, axis=2).min(axis=0).max() < 0.35


@pytest.mark.parametrize("n_topics", [3, 11])
def test_the_collapsed_update_agrees_with_a_dense_version(n_topics, rng):
    corpus = Corpus.of(corpus_of(n_words=30, n_docs=40)[1])
    topics, weights = rng.dirichlet(np.ones(30), n_topics), rng.dirichlet(np.ones(n_topics), 40)
    x = corpus.counts.toarray()[:, :, None]
    shares = weights[:, None] * topics.T
    shares /= shares.sum(axis=2, keepdims=True)
    by_word, by_doc = (x * shares).sum(axis=0), (x * shares).sum(axis=1, keepdims=True)
    shares = (by_word - shares + 0.1) * (by_doc - shares + 1 / n_topics) / (by_word.sum(axis=0) + 3)
    expected = (x * shares / shares.sum(axis=2, keepdims=True)).sum(axis=0).T + 0.1
    found = refine_topics(corpus, topics, weights, 1, 0.1)[0]
    np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), rtol=1e-4)


def test_real_text_has_no_gap(kos):
    model = fit(kos, 10)
    assert not model.has_gap_
    assert model.components_.min() > 0


@pytest.mark.parametrize(("concentration", "n_topics"), [(0.1, 3), (0.3, 5), (0.05, 10)])
def test_sparse_topics(concentration, n_topics, rng):
    truth = truth_of(n_topics=n_topics, n_words=600, n_docs=4000)
    topics = rng.dirichlet([concentration] * 600, n_topics)
    counts = sample_counts(topics, truth.weights, 100, rng)
    known = OracleWeights(n_topics, weights=truth.weights, tolerance=1e-5).fit(counts)
    assert l1(fit(counts, n_topics).components_, topics) < 1.35 * l1(known.components_, topics)


def test_a_flat_prior_gives_the_truncated_normal():
    means = np.array([-4.0, -0.3, 0, 1.7, 60])
    seen, law = Truncated(means, np.full(5, 2.0), 1.0), stats.truncnorm(-means / 2, np.inf, means, 2)
    np.testing.assert_allclose(seen.log_evidence, stats.norm.logcdf(means / 2), atol=2e-3)
    np.testing.assert_allclose(means + 2 * seen.pulls, law.mean(), atol=2e-3)
    np.testing.assert_allclose(seen.medians, law.median(), atol=2e-3)
