import numpy as np
import pytest
from helpers import assert_distributions, corpus_of, truth_of

from topicrates.simulate import Model, Population, Truth
from topicrates.simulate.bursts import sample_uneven_bursts, word_burstiness


def anchor_counts(topics):
    return ((topics > 0) & ((topics > 0).sum(axis=0) == 1)).sum(axis=1).tolist()


def test_a_vector_alpha_has_the_dirichlet_moments():
    alpha = np.array([0.05, 0.5, 2.0])
    weights, mean = truth_of(alpha=alpha, n_docs=200_000).weights, alpha / alpha.sum()
    np.testing.assert_allclose(weights.mean(axis=0), mean, rtol=0.03)
    np.testing.assert_allclose(weights.var(axis=0), mean * (1 - mean) / (alpha.sum() + 1), rtol=0.05)


@pytest.mark.parametrize("law", ["dirichlet", "single", "logistic-normal", "ke-wang", "clustered"])
def test_a_rare_topic_has_its_share(law):
    weights = truth_of(weights=law, rare_topic=0.1, n_docs=100_000, n_clusters=5000).weights
    assert_distributions(weights, (100_000, 3))
    assert weights[:, 2].mean() / weights[:, :2].mean() == pytest.approx(0.1, rel=0.1)


def test_similarity_shrinks_one_distance_and_keeps_the_anchors():
    apart, near = truth_of(n_topics=4).topics, truth_of(n_topics=4, topic_similarity=0.9).topics
    assert_distributions(near, (4, 1000))
    np.testing.assert_array_equal(near[:2], apart[:2])
    np.testing.assert_allclose(near[2] - near[3], 0.1 * (apart[2] - apart[3]), atol=1e-15)
    assert anchor_counts(near) == [25] * 4


def test_some_topics_have_rare_anchors():
    topics = truth_of(n_topics=4, anchored_topics=2, anchor_rarity=20.0).topics
    assert_distributions(topics, (4, 1000))
    assert anchor_counts(topics) == [25, 25, 0, 0]
    assert topics[0, :25].sum() == pytest.approx(0.1 / 20)


def test_dense_topics_have_their_laws():
    gamma = truth_of(topics="gamma", topic_shape=4.0, n_anchors=0, n_words=50_000).topics
    assert (50_000 * gamma).var() == pytest.approx(1 / 4, rel=0.03)
    lognormal = truth_of(topics="lognormal", topic_sd=0.7, n_anchors=0, n_words=50_000).topics
    assert np.log(lognormal).std() == pytest.approx(0.7, rel=0.02)
    assert anchor_counts(gamma) == anchor_counts(lognormal) == [0, 0, 0]


def test_clusters_have_their_number_and_spread():
    tight = truth_of(weights="clustered", n_clusters=4, cluster_concentration=1e16).weights
    assert len(np.unique(tight.round(3), axis=0)) == 4
    one = truth_of(weights="clustered", n_clusters=1, cluster_concentration=9.0, n_docs=100_000).weights
    centre = one.mean(axis=0)
    np.testing.assert_allclose(one.var(axis=0), centre * (1 - centre) / 10, rtol=0.1)


def test_coupling_weakens_sigma_w_by_its_square():
    free, coupled = Population(truth_of()), Population(truth_of(topic_coupling=0.9))
    assert_distributions(coupled.truth.weights, (5000, 3))
    smallest = [np.linalg.eigvalsh(each.sigma_w)[0] for each in (free, coupled)]
    assert smallest[1] / smallest[0] == pytest.approx(0.1**2, rel=0.1)


def test_stop_words_take_their_mass_of_every_topic():
    topics = truth_of(stop_word_mass=0.4).topics
    assert_distributions(topics, (3, 1000))
    np.testing.assert_allclose(topics[:, -10:], 0.04)
    assert anchor_counts(topics) == [33] * 3


@pytest.mark.parametrize("log_sd", [0.0, 1.5])
def test_uneven_bursts_have_the_moments_of_a_dirichlet_tree(log_sd, rng):
    n, length, b = 60_000, 60, 0.02
    topics, weights = truth_of(n_words=24, n_anchors=2).topics, np.array([0.6, 0.3, 0.1])
    by_word, d = word_burstiness(24, b, log_sd, rng), weights @ topics
    assert (np.log(by_word).mean(), np.log(by_word).std()) == pytest.approx((np.log(b), log_sd))
    truth = Truth(topics, np.tile(weights, (n, 1)), np.full(n, length))
    counts = sample_uneven_bursts(truth, b, by_word, rng).toarray()
    assert (counts.sum(axis=1) == length).all()
    level_mass = (by_word[:, None] == by_word) @ d
    square = d * (d + by_word) / (level_mass + by_word) * (level_mass + b) / (1 + b)
    variance = length * d + length * (length - 1) * square - (length * d) ** 2
    assert (np.abs(counts.mean(axis=0) - length * d) < 4 * np.sqrt(variance / n)).all()
    np.testing.assert_allclose(counts.var(axis=0), variance, rtol=0.1)


def test_strays_replace_the_last_documents_and_have_no_truth():
    clean_truth, clean = corpus_of(n_docs=1000)
    truth, counts = corpus_of(n_docs=1000, duplicate_share=0.1, outlier_share=0.02, outlier_length=50.0)
    np.testing.assert_array_equal(truth.topics, clean_truth.topics)
    np.testing.assert_array_equal(truth.weights, clean_truth.weights[:880])
    assert (truth.own_rows(counts) != clean[:880]).nnz == 0
    rows = counts.toarray()
    assert (rows[:980] == rows[880]).all(axis=1).sum() == 101
    assert rows[980:].sum(axis=1).tolist() == [5000] * 20


def test_each_outlier_has_a_dirichlet_distribution_of_its_own():
    rows = corpus_of(n_docs=4000, n_words=200, outlier_share=0.5)[1][2000:].toarray()
    same_word = (rows * (rows - 1)).sum(axis=1).mean() / (100 * 99)
    assert same_word == pytest.approx((1 + 10 / 200) / (1 + 10), rel=0.03)
    assert (rows[1:] * rows[:-1]).sum(axis=1).mean() / 100**2 == pytest.approx(1 / 200, rel=0.15)


@pytest.mark.parametrize(
    ("settings", "is_identified"),
    [
        ({"max_weight": 0.6, "topic_similarity": 0.9, "anchor_rarity": 9.0}, True),
        ({"n_anchors": 0}, True),
        ({"n_anchors": 0, "weights": "single"}, True),
        ({"n_anchors": 0, "topic_coupling": 0.5}, False),
        ({"n_anchors": 0, "topic_coupling": 0.5, "pure_share": 0.01}, True),
        ({"anchor_leak": 0.1, "max_weight": 0.9, "pure_share": 0.5}, False),
        ({"anchored_topics": 2, "weights": "clustered"}, False),
        ({"anchored_topics": 2, "weights": "clustered", "pure_share": 0.0004}, False),
    ],
)
def test_identification(settings, is_identified):
    assert Model(**settings).is_identified is is_identified


def test_stop_words_are_inside_the_model_and_the_rest_contaminate():
    assert not Model(stop_word_mass=0.5).is_contaminated
    for name in ("burstiness", "duplicate_share", "outlier_share"):
        assert Model(**{name: 0.1}).is_contaminated


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"alpha": [1, 2]}, "alpha has 2 numbers"),
        ({"alpha": [1, 0, 2]}, "greater than 0"),
        ({"anchored_topics": 4}, r"\[0, 3\]"),
        ({"topics": "weak-dense", "target_beta": 0.1, "stop_word_mass": 0.5}, "stop_word_mass needs topics"),
        ({"burstiness_sd": 1.0}, "needs burstiness"),
        ({"outlier_share": 0.6, "duplicate_share": 0.4}, "leave 0 of 5000"),
    ],
)
def test_what_cannot_be_met_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        Model(**settings)
