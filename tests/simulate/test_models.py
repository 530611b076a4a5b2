import numpy as np
import pytest
from helpers import assert_distributions, corpus_of, truth_of
from hypothesis import given
from hypothesis import strategies as st

from topicrates.simulate import Model, Population, assumption_margins

FREQUENCIES = ["flat", "zipf", "two-scale"]


@pytest.mark.parametrize("frequencies", FREQUENCIES)
def test_anchors_have_the_number_and_mass_asked_for(frequencies):
    truth = truth_of(n_topics=4, frequencies=frequencies, n_anchors=7, anchor_mass=0.2)
    assert_distributions(truth.topics, (4, 1000))
    for topic, words in zip(truth.topics, truth.anchors, strict=True):
        assert len(words) == 7
        assert topic[words].sum() == pytest.approx(0.2)
        assert truth.topics[:, words].sum() == pytest.approx(0.2)


def test_near_anchors_and_no_anchors():
    near = truth_of(anchor_leak=0.1).topics
    assert near[1, 0] / near[0, 0] == pytest.approx(0.1)
    assert truth_of(n_anchors=0).topics.min() > 0


def test_frequency_families():
    def h(**settings):
        return truth_of(n_anchors=0, n_words=5000, **settings).topics.sum(axis=0)

    assert h().max() / h().min() < 1.1
    assert h(frequencies="two-scale")[:500].mean() / h(frequencies="two-scale")[500:].mean() == pytest.approx(
        10, 0.01
    )
    zipf = h(frequencies="zipf", zipf_exponent=1.3)
    assert np.log(zipf[400:440].mean() / zipf[4000:4400].mean()) / np.log(10) == pytest.approx(1.3, abs=0.03)


@pytest.mark.parametrize("topic_alpha", [0.01, 0.1, 1.0])
def test_dirichlet_topics_have_the_dirichlet_variance(topic_alpha):
    topics = truth_of(topics="dirichlet", topic_alpha=topic_alpha, n_anchors=0, n_words=200_000).topics
    assert (200_000 * topics).var() == pytest.approx(1 / topic_alpha, rel=0.15)


@given(
    st.sampled_from(["weak-anchors", "weak-dense"]),
    st.sampled_from(FREQUENCIES),
    st.floats(1e-4, 0.99),
    st.integers(2, 7),
)
def test_weak_families_reach_beta_and_keep_their_anchors(family, frequencies, beta, n_topics):
    truth = truth_of(topics=family, frequencies=frequencies, target_beta=beta, n_topics=n_topics, n_docs=50)
    assert Population(truth).beta == pytest.approx(beta, rel=1e-6)
    assert all((truth.topics[:, words] > 0).sum() == len(words) for words in truth.anchors)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"topics": "weak-anchors", "target_beta": 1.5}, r"feasible range is \(0, 1\)"),
        ({"topics": "weak-dense", "target_beta": 0.1, "anchor_mass": 0.2}, r"feasible range is \(0.2, 1\)"),
        ({"n_words": 30, "n_anchors": 10}, "feasible range is 0 to 9"),
        ({"max_weight": 0.2}, r"feasible range is \(0.3333, 1\]"),
        ({"target_beta": 0.1}, "needs topics"),
        ({"topics": "weak-dense"}, "needs target_beta"),
    ],
)
def test_infeasible_requests_give_the_range(settings, message):
    with pytest.raises(ValueError, match=message):
        Model(**settings)


def test_weight_laws():
    def weights(**settings):
        drawn = truth_of(n_docs=40_000, **settings).weights
        assert_distributions(drawn, (40_000, 3))
        return drawn

    assert weights(alpha=2.0).var(axis=0) == pytest.approx(2 / 9 / 7, rel=0.05)
    assert np.all(weights(weights="single").max(axis=1) == 1)
    assert (weights(pure_share=0.3, alpha=2.0).max(axis=1) == 1).mean() == 0.3
    assert weights(weights="single", max_weight=0.6).max() == pytest.approx(0.6)
    # The largest of three uniforms exceeds the sum of the others half of the time.
    assert (weights(weights="ke-wang").max(axis=1) > 0.5).mean() == pytest.approx(0.5, abs=0.01)
    logs = np.log(weights(weights="logistic-normal", correlation=0.8))
    assert np.var(logs[:, 0] - logs[:, 1]) == pytest.approx(8 * (1 - 0.8), rel=0.05)


def test_length_laws():
    truths = {
        law: truth_of(n_docs=40_000, lengths=law) for law in ("equal", "bounded", "lognormal", "by-topic")
    }
    for truth in truths.values():
        assert truth.lengths.mean() == pytest.approx(100, rel=0.03)
    assert (truths["bounded"].lengths.min(), truths["bounded"].lengths.max()) == (18, 182)
    assert np.log(truths["lognormal"].lengths).std() == pytest.approx(1, abs=0.02)
    assert np.corrcoef(truths["by-topic"].lengths, truths["by-topic"].weights[:, 0])[0, 1] > 0.7


def test_population_agrees_with_dense_definitions():
    truth = truth_of(n_topics=4, n_words=60, n_docs=80, lengths="lognormal", frequencies="zipf")
    population, lengths = Population(truth), truth.lengths
    d0 = (truth.weights @ truth.topics).T
    m0 = (d0 * lengths.mean() / lengths).mean(axis=1)
    second_moment = d0 @ d0.T + np.diag(d0 @ (1 / lengths)) - (d0 / lengths) @ d0.T
    values, vectors = np.linalg.eigh(second_moment / np.sqrt(np.outer(m0, m0)))  # equation 7
    np.testing.assert_allclose(population.m0, m0)
    np.testing.assert_allclose(population.eigenvalues, values[:-5:-1] - 80 / lengths.mean())
    np.testing.assert_allclose(np.abs(vectors[:, :-5:-1].T @ population.xi), np.eye(4), atol=1e-9)
    np.testing.assert_allclose(population.sigma_a.sum(axis=1), 1)
    assert population.xi[:, 0].min() > 0
    for vertex, words in zip(population.vertices, truth.anchors, strict=True):
        np.testing.assert_allclose(population.embedding[words] - vertex, 0, atol=1e-9)


def test_assumption_margins_in_closed_form():
    truth = truth_of(topics="weak-anchors", target_beta=0.3, n_words=900, n_docs=3000, pure_share=1.0)
    margins = assumption_margins(Population(truth))
    log_n = np.log(3000)
    expected = {
        "a1_rarest": 1,
        "a2_balance": 0.99 / 3,
        "a2_overlap": 0.7 / 3,
        "a3_lengths": 1,
        "a3_size": 100 / log_n**3,
        "a3_signal": 100 * 3000 * 0.09 / (900 * log_n**2),
    }
    assert {name: margins[name] for name in expected} == pytest.approx(expected)


def test_ke_and_wangs_designs():
    base = {"topics": "ke-wang", "n_topics": 5, "n_anchors": 10, "anchor_mass": 0.01, "n_docs": 10}
    near = truth_of(**base, anchor_leak=0.2).topics
    np.testing.assert_allclose(near[:, 0], [0.001, *[0.0002] * 4])
    scales = truth_of(**base, frequencies="two-scale", frequent_rate=0.01).topics
    assert scales[:, 50:99].mean() == pytest.approx(0.01, rel=0.1)  # floor(0.99 / 0.02) frequent words
    assert scales[:, 99:].mean() == pytest.approx(0.5 / 901, rel=0.1)
    zipf = truth_of(**base, frequencies="zipf").topics
    assert zipf[:, 80:120].mean() / zipf[:, 800:].mean() == pytest.approx(8.8**1.07, rel=0.2)
    damped = truth_of(topics="ke-wang-zipf", n_topics=5, n_anchors=10, n_docs=10)
    assert [len(words) for words in damped.anchors] == [10] * 5
    for topics in (near, scales, zipf, damped.topics):
        assert_distributions(topics, (5, 1000))


def test_too_many_bursty_tokens_are_refused_at_once():
    with pytest.raises(ValueError, match="token by token"):
        corpus_of(n_words=30, n_docs=3000, doc_length=10**7, burstiness=0.1)
