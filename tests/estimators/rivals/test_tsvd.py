import numpy as np
import pytest
from helpers import corpus_of, expected_counts, l1, truth_of
from scipy.sparse import csr_array
from sklearn.cluster import KMeans

from topicrates.estimators.rivals.tsvd import ThresholdedSVD, find_catchwords, lloyd, threshold


@pytest.mark.parametrize(("rank", "max_ties"), [(1, 3), (10, 10), (25, 5), (60, 100)])
def test_threshold_matches_a_dense_walk_down_the_counts(rank, max_ties):
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.geomspace(0.01, 30, 40), (60, 40))
    expected = np.zeros(counts.shape)
    for word, column in enumerate(counts.T):
        level = np.sort(column)[-rank]
        while level > 0 and (column == level).sum() >= max_ties:
            level = column[column < level].max(initial=0)
        if level <= 1:
            level = column[column > 0].min(initial=10**6)
        expected[column >= level, word] = np.sqrt(level)
    np.testing.assert_array_equal(threshold(csr_array(counts / 49), 49, rank, max_ties).toarray(), expected)


def test_lloyd_matches_scikit_learn():
    rng = np.random.default_rng(0)
    points, start = rng.random((400, 15)) * (rng.random((400, 15)) < 0.4), np.arange(400) % 11
    centres = np.array([points[start == k].mean(axis=0) for k in range(11)])
    labels, converged = lloyd(csr_array(points), start, 11, 300)
    assert converged
    np.testing.assert_array_equal(labels, KMeans(11, init=centres, n_init=1, tol=0).fit_predict(points))
    assert not lloyd(csr_array(points), start, 11, 1)[1]


def test_catchwords_match_the_dense_definition():
    rng = np.random.default_rng(0)
    frequencies = rng.random((43, 50)) * (rng.random((43, 50)) < 0.4)
    members = np.repeat([0, 1, 2], [20, 20, 3]) == np.arange(3)[:, None]
    levels = np.array([np.sort(frequencies[m], axis=0)[-min(5, m.sum())] for m in members])
    expected = [levels[k] > 1.1 * np.delete(levels, k, axis=0).max(axis=0) for k in range(3)]
    np.testing.assert_array_equal(find_catchwords(csr_array(frequencies), members, 5, 1.1), expected)


def test_noiseless_counts_with_enough_pure_documents_give_the_topics():
    truth = truth_of(n_words=60, n_docs=600, doc_length=1000, anchor_mass=0.4, pure_share=0.7)
    model = ThresholdedSVD(3, random_state=0).fit(expected_counts(truth))
    assert model.converged_
    assert model.catchwords_.any(axis=1).all()
    assert l1(model.components_, truth.topics) < 1e-10


def test_error_falls_with_more_documents():
    errors = []
    for n_docs in (200, 3200):
        truth, counts = corpus_of(n_docs=n_docs, n_words=300, doc_length=500, anchor_mass=0.4, pure_share=0.9)
        errors.append(l1(ThresholdedSVD(3, random_state=0).fit(counts).components_, truth.topics))
    assert errors[1] < 0.6 * errors[0]


def test_a_topic_without_catchwords_is_its_clusters_mean():
    shared = np.array([[9, 1, 0], [7, 3, 0], [0, 1, 9], [0, 3, 7]]) * 1000.0 + 0.01
    model = ThresholdedSVD(2, tie_fraction=0, catchword_ratio=1e9, random_state=0).fit(shared)
    assert not model.catchwords_.any()
    assert l1(model.components_, [[0.8, 0.2, 0], [0, 0.2, 0.8]]) < 1e-4


def test_identical_documents_are_refused():
    with pytest.raises(ValueError, match="rank 1, not enough for n_topics = 2"):
        ThresholdedSVD(2).fit([[3, 2, 1]] * 5)


@pytest.mark.parametrize(
    "option", ["min_share", "tie_fraction", "rank_fraction", "catchword_ratio", "pure_fraction", "max_steps"]
)
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=option):
        ThresholdedSVD(**{option: -1}).check_options()
