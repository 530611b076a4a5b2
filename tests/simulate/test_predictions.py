import numpy as np
import pytest
from helpers import corpus_of, truth_of
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from topicrates.estimators import TopicScore
from topicrates.experiments.metrics.registry import METRICS
from topicrates.experiments.metrics.trial import Trial, procrustes
from topicrates.simulate import (
    Population,
    Truth,
    detection_threshold,
    expected_l1_error,
    known_weights_floor,
    sample_counts,
    singular_vector_variance,
)
from topicrates.simulate.bursts import sample_bursty_counts


def trial_of(truth, counts):
    fitted = TopicScore(len(truth.topics), random_state=0, merge_below=0).fit(counts)
    return Trial(counts, Population(truth), fitted.components_, fitted)


def repeated(truth, count):
    rng = np.random.default_rng(1)
    return [
        trial_of(truth, sample_counts(truth.topics, truth.weights, truth.lengths, rng)) for _ in range(count)
    ]


@pytest.mark.parametrize(
    "settings", [{"doc_length": 8, "n_docs": 12_000}, {"lengths": "by-topic", "frequencies": "zipf"}]
)
def test_predictions_match_simulation(settings):
    trials = repeated(truth_of(**{"n_words": 200, "n_docs": 2000, **settings}), 30)
    population = trials[0].population
    ratios = np.mean([trial.xi_errors**2 for trial in trials], axis=0) / singular_vector_variance(population)
    assert ratios.reshape(4, -1).mean(axis=1) == pytest.approx(1, abs=0.1)
    assert np.mean([METRICS["l1_svd"](t) for t in trials]) == pytest.approx(
        expected_l1_error(population), rel=0.06
    )


def test_the_second_order_explains_frequent_words():
    trials = repeated(truth_of(n_words=2000, n_docs=1000, doc_length=60, frequencies="zipf", n_anchors=0), 20)
    observed = np.mean([trial.xi_errors[:5] ** 2 for trial in trials])
    first, second = (
        singular_vector_variance(trials[0].population, order)[:5].mean() for order in (False, True)
    )
    assert observed > 1.5 * first
    assert observed == pytest.approx(second, rel=0.3)


def test_weight_error_matches_simulation():
    trial = trial_of(*corpus_of(n_words=200, n_docs=3000, doc_length=2000, alpha=5.0, lengths="bounded"))
    assert METRICS["w_known_topics"](trial) == pytest.approx(METRICS["w_predicted"](trial), rel=0.04)


def test_the_floor_of_pure_documents_is_the_multinomials():
    truth = truth_of(n_words=50, n_docs=300, pure_share=1.0)
    deviations = np.sqrt(truth.topics * (1 - truth.topics) / (100 * 100))
    assert known_weights_floor(Population(truth)) == pytest.approx(np.sqrt(2 / np.pi) * deviations.sum())


def test_the_threshold_of_pure_documents():
    # Here lambda_K = n beta (1 - 1/N), so the threshold is beta = sqrt(p/n) / (N - 1).
    truth = truth_of(
        topics="weak-anchors", target_beta=0.01, n_words=900, n_docs=900, doc_length=51, pure_share=1.0
    )
    threshold = detection_threshold(Population(truth))
    assert (threshold.beta, threshold.margin, threshold.sin2_theta) == pytest.approx((0.02, 0.5, 1))


def test_operator_norms_agree_with_dense_matrices():
    trial = trial_of(*corpus_of(n_words=150, n_docs=1000, frequencies="zipf", lengths="bounded"))
    population, lengths = trial.population, trial.truth.lengths
    scaled = trial.counts.toarray() / lengths[:, None] / np.sqrt(trial.word_noise)
    signal = 1000 * population.scaled_topics @ population.sigma_w @ population.scaled_topics.T
    error, root = scaled.T @ scaled - 1000 / lengths.mean() * np.eye(150) - signal, np.sqrt(population.h)
    expected = {
        "g_norm": np.linalg.norm(error, 2),
        "g_xi_row_max": (np.linalg.norm(error @ population.xi, axis=1) / root).max(),
        "g_row_gain": np.linalg.norm(error) / np.linalg.norm(error @ population.xi),
        "g_row_l1": np.linalg.norm(error * root / root[:, None], np.inf),
    }
    assert {name: METRICS[name](trial) for name in expected} == pytest.approx(expected, rel=1e-4)


@given(st.integers(0, 10_000), st.integers(2, 5), st.floats(1e-4, 0.005))
def test_lemma_1_on_arbitrary_matrices(seed, rank, size):
    rng = np.random.default_rng(seed)
    xi = np.linalg.qr(rng.normal(size=(20, rank)))[0]
    noise = rng.normal(size=(20, 20)) * size
    noise += noise.T
    values, vectors = np.linalg.eigh(
        (xi * rng.choice([-1, 1], rank) * rng.uniform(1, 3, rank)) @ xi.T + noise
    )
    top = np.argsort(-np.abs(values))[:rank]
    smallest, norm = np.abs(values[top]).min(), np.linalg.norm(noise, 2)
    gamma = np.linalg.norm(xi, axis=1) * norm + np.linalg.norm(noise @ xi, axis=1)
    c0 = 1 - max(norm, np.linalg.norm(noise * gamma / gamma[:, None], np.inf)) / smallest
    errors = np.linalg.norm(vectors[:, top] - xi @ procrustes(xi, vectors[:, top]), axis=1)
    assert c0 > 0  # the noise is small enough for the premise, so the next line tests something
    assert np.all(errors <= gamma / (c0 * smallest))


def test_identities_hold_and_their_checks_can_fail():
    truth, counts = corpus_of(n_words=6, n_docs=10, doc_length=3, lengths="bounded")
    trial = Trial(counts, Population(truth), truth.topics)
    assert max(METRICS[name](trial) for name in ("equation3_gap", "equation4_gap", "remark1_gap")) < 1e-13
    trial.population.m0[:] = (truth.weights @ truth.topics).mean(axis=0)  # M-tilde in place of M
    assert METRICS["equation3_gap"](trial) > 1e-3


def test_bursty_counts_are_dirichlet_multinomial(rng):
    mean = np.array([0.5, 0.3, 0.2])
    truth = Truth(mean[None], np.ones((100_000, 1)), np.full(100_000, 5))
    rows, observed = np.unique(sample_bursty_counts(truth, 0.4, rng).toarray(), axis=0, return_counts=True)
    assert (
        stats.chisquare(observed, 100_000 * stats.dirichlet_multinomial.pmf(rows, mean / 0.4, 5)).pvalue
        > 1e-4
    )
