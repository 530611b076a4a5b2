"""Thresholded Topic-SCORE, SPOC, LSI, and the vertex hunters beyond SPA."""

from itertools import combinations, permutations

import numpy as np
import pytest
from helpers import corpus_of, expected_counts, l1, truth_of
from scipy.linalg import block_diag
from scipy.spatial.distance import cdist

from topicrates.estimators.numerics.simplex import squared_hull_distances
from topicrates.estimators.rivals.lsi import LSI
from topicrates.estimators.rivals.spoc import SPOC, preconditioned
from topicrates.estimators.rivals.thresholded_topic_score import ThresholdedTopicScore, score_topics
from topicrates.estimators.topic_score.sketching import best_subset, largest_shift
from topicrates.estimators.topic_score.vertex_hunting import VERTEX_HUNTERS, cvs, spa, svs_mixed
from topicrates.simulate import sample_counts


def error(method, truth, counts, **options):
    return l1(method(len(truth.topics), random_state=0, **options).fit(counts).components_, truth.topics)


def normalized(rows):
    return rows / rows.sum(axis=1, keepdims=True)


def gap(points, vertices):
    return squared_hull_distances(points, np.array(vertices)).max()


def assert_same_rows(found, expected, atol=1e-9):
    assert cdist(found, expected).min(axis=0).max() < atol


@pytest.mark.parametrize("n_topics", [2, 6])
def test_thresholded_score_is_exact_on_population_pairs(n_topics, rng):
    truth = truth_of(n_topics=n_topics, n_words=300, n_docs=100, frequencies="zipf")
    means = truth.weights @ truth.topics
    topics = score_topics((means.T @ means).__matmul__, means.mean(axis=0), n_topics, spa, rng)
    assert l1(normalized(topics), truth.topics) < 1e-7


def test_thresholded_score_agrees_with_the_dense_formulas(rng):
    counts = corpus_of(n_words=200, n_docs=800, doc_length=300, frequencies="zipf")[1]
    d = counts.toarray() / 300
    kept = d.mean(axis=0) > 0.3 * np.sqrt(np.log(800) / (800 * 300))
    assert 20 < kept.sum() < 200
    d = d[:, kept]
    xi = np.linalg.eigh(d.T @ d - np.diag(d.sum(axis=0)) / 300)[1][:, :-4:-1]
    ratios = xi / xi[:, :1]
    corners = np.c_[np.ones(3), spa(ratios[:, 1:], 3, rng)]
    expected = np.zeros((3, 200))
    expected[:, kept] = np.abs(xi[:, 0]) * normalized(np.maximum(ratios @ np.linalg.inv(corners), 0)).T
    model = ThresholdedTopicScore(alpha=0.3, random_state=0).fit(counts)
    assert l1(model.components_, normalized(expected)) < 1e-6
    np.testing.assert_array_equal(model.kept_words_, np.flatnonzero(kept))
    assert len(model.set_params(alpha=1e6).fit(counts).kept_words_) == 20


def test_thresholded_score_improves_with_more_documents():
    few, many = (error(ThresholdedTopicScore, *corpus_of(n_words=100, n_docs=n)) for n in (500, 8000))
    assert many < few / 2


def test_thresholded_score_names_what_it_cannot_fit(rng):
    counts = block_diag(*(rng.multinomial(100, np.full(size, 1 / size), 50) for size in (4, 6)))
    with pytest.raises(ValueError, match="disconnected"):
        ThresholdedTopicScore(2).fit(counts)
    with pytest.raises(ValueError, match="lower alpha"):
        ThresholdedTopicScore(2, alpha=1e6).fit(counts)


@pytest.mark.parametrize("precondition", [False, True])
def test_spoc_is_exact_without_noise_and_improves_with_length(precondition):
    truth = truth_of(n_topics=5, n_words=200, n_docs=300, pure_share=0.2)
    counts = np.vstack([np.zeros(200), expected_counts(truth)])
    model = SPOC(5, precondition=precondition, random_state=0).fit(counts)
    assert model.converged_
    assert l1(model.components_, truth.topics) < 1e-7
    np.testing.assert_allclose(normalized(counts[model.pure_documents_]), model.components_, atol=1e-9)
    short, long = (
        error(
            SPOC, *corpus_of(n_words=100, n_docs=500, doc_length=n, pure_share=0.2), precondition=precondition
        )
        for n in (200, 3200)
    )
    assert long < short / 2


def test_preconditioning_finds_a_known_ellipsoid(rng):
    # The smallest ellipsoid around an orthonormal basis and shorter rows is the unit ball.
    inside = rng.normal(size=(500, 4))
    rows = np.vstack([0.99 * inside / np.linalg.norm(inside, axis=1, keepdims=True), np.eye(4)])
    mapped, converged = preconditioned(rows @ rng.normal(size=(4, 4)))
    assert converged
    np.testing.assert_allclose(mapped @ mapped.T, rows @ rows.T, atol=1e-4)


def test_lsi_with_one_topic_a_document(rng):
    topics = truth_of(n_words=150, anchor_mass=0.8).topics
    weights = np.eye(3)[np.arange(3200) % 3]
    assert l1(LSI(random_state=0).fit(50 * weights[:30] @ topics).components_, topics) < 1e-10
    few, many = (
        l1(LSI(random_state=0).fit(sample_counts(topics, weights[:n], 50, rng)).components_, topics)
        for n in (200, 3200)
    )
    assert many < few / 3


@pytest.mark.parametrize("method", [LSI, SPOC])
def test_low_rank_is_named(method):
    with pytest.raises(ValueError, match="rank 1"):
        method(2).fit(np.ones((5, 5)))


@pytest.mark.parametrize("name", ["pp-spa-ball", "knn-svs"])
def test_pseudo_points_agree_with_their_definitions(name, rng):
    points = rng.normal(size=(300, 2))
    distances = cdist(points, points)
    if name == "knn-svs":
        radius, most = distances.max() / 20, 4
    else:
        radius, most = np.linalg.norm(points - points.mean(axis=0), axis=1).max() / 5, 300
    balls = [np.argsort(row)[: (row <= radius).sum()] for row in distances]
    means = np.array([points[ball[:most]].mean(axis=0) for ball in balls if len(ball) >= 3])
    assert_same_rows(VERTEX_HUNTERS[name](points, 3, rng), spa(means, 3, rng))


@pytest.mark.parametrize("size", [2, 3, 5])
def test_subset_search_agrees_with_plain_enumeration(size, rng):
    points = rng.normal(size=(11, size - 1))
    least = min(gap(points, subset) for subset in combinations(points, size))
    assert best_subset(points, size)[1] == pytest.approx(least, abs=1e-12)
    local = best_subset(points, size, max_subsets=0)[1]
    assert least - 1e-12 <= local <= gap(points, spa(points, size, rng)) + 1e-12


def test_largest_shift_agrees_with_plain_enumeration(rng):
    left, right = rng.normal(size=(2, 5, 4))
    least = min(((np.array(order) - right) ** 2).sum(axis=1).max() for order in permutations(left))
    assert largest_shift(left, right) == pytest.approx(least)


@pytest.mark.parametrize("size", [2, 3, 6])
def test_cvs_is_exact_without_noise(size, rng):
    corners = rng.normal(size=(size, size - 1))
    points = np.vstack([rng.dirichlet(np.ones(size), 300) @ corners, corners])
    assert_same_rows(cvs(points, size, rng), corners)


def test_cvs_refuses_hopeless_or_flat_clouds(rng):
    for size in (6, 20):
        with pytest.raises(ValueError, match="cvs is limited"):
            cvs(rng.normal(size=(1000, size - 1)), size, rng)
    with pytest.raises(ValueError, match="degenerate"):
        cvs(np.outer(np.arange(9.0), [1, 2]), 3, rng)


def test_svs_mixed_finds_twenty_corners(rng):
    corners = rng.normal(size=(20, 19))
    mixtures = np.vstack([np.repeat(np.eye(20), 10, axis=0), rng.dirichlet(np.ones(20), 100)])
    assert_same_rows(svs_mixed(mixtures @ corners, 20, rng), corners)
