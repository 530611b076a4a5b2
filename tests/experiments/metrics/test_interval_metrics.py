from types import SimpleNamespace

import numpy as np
import pytest
from helpers import corpus_of
from scipy.stats import norm

from topicrates.analysis import zips
from topicrates.estimators import TopicScore
from topicrates.estimators.rivals.resampling import plain_topic_score
from topicrates.experiments import run_study
from topicrates.experiments.errors import InputError
from topicrates.experiments.metrics.registry import METRICS
from topicrates.experiments.metrics.trial import LEVEL, NotApplicableError, Trial
from topicrates.simulate import Population
from topicrates.simulate.predictions import singular_vector_moments, singular_vector_variance

ORDER = [2, 0, 1]
COVERAGES = ["a_coverage", "a_coverage_top", "a_coverage_rare", "a_coverage_zeros"]


def trial_with(truth, counts, topics, topic_bounds, **more):
    """A fit with the given K x p bounds, and its topics in another order than the truth's."""
    fitted = SimpleNamespace(topic_intervals=lambda *_: [bound[ORDER] for bound in topic_bounds], **more)
    return Trial(counts, Population(truth), topics[ORDER], fitted)


@pytest.mark.parametrize("stretch", [1, 0.5, 2])
def test_normal_intervals_are_measured_rightly_whatever_the_entries_sizes(rng, stretch):
    truth, counts = corpus_of(
        n_words=4000, n_docs=4000, doc_length=10, frequencies="zipf", lengths="lognormal"
    )
    sizes = [
        1e-3 * np.sqrt(part) * rng.lognormal(0, 0.5, part.shape) for part in (truth.topics, truth.weights)
    ]
    topics, weights = rng.normal(truth.topics, sizes[0]), rng.normal(truth.weights, sizes[1])
    weights[:, 2] = 1 - weights[:, :2].sum(axis=1)
    sizes[1][:, 2] = np.hypot(sizes[1][:, 0], sizes[1][:, 1])
    a, w = (stretch * norm.ppf(0.975) * size for size in sizes)
    trial = trial_with(
        truth,
        counts,
        topics,
        (topics - a, topics + a),
        transform=lambda _: weights[:, ORDER],
        weight_intervals=lambda *_: ((weights - w)[:, ORDER], (weights + w)[:, ORDER]),
    )
    for part in "aw":
        assert METRICS[f"{part}_coverage"](trial) == pytest.approx(
            2 * norm.cdf(1.96 * stretch) - 1, abs=0.015
        )
        assert METRICS[f"{part}_width_ratio"](trial) == pytest.approx(stretch, rel=0.04)
    assert METRICS["a_width"](trial) == pytest.approx(2 * a.sum())
    assert METRICS["w_width"](trial) == pytest.approx(2 * w.sum() / len(w))


@pytest.mark.parametrize(
    ("rank", "name", "size"),
    [(19, "a_coverage_top", 60), (252, "a_coverage_rare", 84), (299, "a_coverage_zeros", 60)],
)
def test_a_planted_miss_counts_in_its_own_group_alone(rank, name, size):
    truth, counts = corpus_of(n_words=300, n_docs=10, n_anchors=10, frequencies="zipf")
    moved = truth.topics.copy()
    moved[1, np.argsort(-moved[1], kind="stable")[rank]] += 1e-9
    trial = trial_with(truth, counts, truth.topics, (moved, moved))
    expected = dict.fromkeys(COVERAGES, 1) | {"a_coverage": 1 - (rank < 280) / 840, name: 1 - 1 / size}
    assert {each: METRICS[each](trial) for each in COVERAGES} == pytest.approx(expected)


def test_intervals_are_computed_once_and_from_the_corpus_that_was_fitted():
    truth, counts = corpus_of(n_words=50, n_docs=20)
    seen = []
    fitted = SimpleNamespace(
        topic_intervals=lambda x, level: seen.append((x.shape[0], level)) or [truth.topics] * 2
    )
    trial = Trial(counts[:15], Population(truth), truth.topics, fitted, fitted_counts=counts)
    assert [METRICS[name](trial) for name in COVERAGES] == [1] * 4
    assert seen == [(20, LEVEL)] == [(20, zips.LEVEL)]


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        (lambda a: (a[:, 1:], a[:, 1:]), "shape"),
        (lambda a: (a + 1, a), "low <= high"),
        (lambda a: (a, a * np.nan), "finite"),
    ],
)
def test_bad_bounds_are_named(bounds, message):
    truth, counts = corpus_of(n_words=50, n_docs=20)
    with pytest.raises(ValueError, match=f"topic_intervals must .*{message}"):
        METRICS["a_coverage"](trial_with(truth, counts, truth.topics, bounds(truth.topics)))


def test_a_fit_with_another_k_has_no_coverage():
    truth, counts = corpus_of(n_words=50, n_docs=200)
    fitted = TopicScore(2, random_state=0).fit(counts)
    with pytest.raises(NotApplicableError):
        METRICS["a_coverage"](Trial(counts, Population(truth), fitted.components_, fitted))


def test_the_predicted_covariances_have_the_predicted_variances():
    population = Population(corpus_of(n_words=200, n_docs=500, frequencies="zipf", lengths="lognormal")[0])
    means, covariances = singular_vector_moments(population)
    squares = np.einsum("jkk->j", covariances) + ((means - population.xi) ** 2).sum(axis=1)
    assert squares == pytest.approx(singular_vector_variance(population), rel=1e-9)


def test_rows_are_normal_with_the_predicted_covariance_unless_they_are_disturbed(rng):
    truth, counts = corpus_of(n_words=1500, n_docs=3000, doc_length=300, weights="single")
    fitted = TopicScore(3, random_state=0).fit(counts)
    trial = Trial(counts, Population(truth), fitted.components_, fitted)
    assert METRICS["xi_coverage"](trial) == pytest.approx(0.95, abs=0.02)
    assert METRICS["xi_covariance_gap"](trial) < 0.15
    assert METRICS["xi_normal_distance"](trial) < 1.63
    # Rows with the right covariance and another law.
    means, covariances = singular_vector_moments(trial.population)
    values, vectors = np.linalg.eigh(covariances)
    roots = (vectors * np.sqrt(values)[:, None]) @ vectors.transpose(0, 2, 1)
    fitted.singular_vectors_ = means + np.einsum("jkl,jl->jk", roots, rng.choice([-1, 1], means.shape))
    assert METRICS["xi_covariance_gap"](trial) < 0.15
    assert METRICS["xi_normal_distance"](trial) > 5


STUDY = {
    "replicates": 3,
    "estimators": [{"name": plain_topic_score, "label": "plain"}, "oracle-weights"],
    "metrics": ["a_coverage", "w_coverage"],
    "model": {"n_words": 100, "n_docs": 1000},
}


def test_a_study_gives_a_plain_function_intervals_and_a_zip_plot(tmp_path):
    report = run_study(STUDY | {"zip_plots": [{"name": "zip"}]}, out=tmp_path, jobs=1)
    runs = zips.zip_runs(report.outputs.zip_plots[0], report.results)
    assert runs["plain"][["a_coverage", "w_coverage"]].mean().between(0.85, 0.99).all()
    assert (runs["oracle-weights"]["status"] == "ok").all()
    assert runs["oracle-weights"]["a_coverage"].isna().all()
    ranked = zips.ranked_intervals(runs["plain"], report.results)
    assert len(ranked) == 150
    assert ranked["distance"].is_monotonic_increasing
    assert (ranked["covers"] == (ranked["distance"] <= 1)).all()
    assert ranked["covers"].mean() == pytest.approx(runs["plain"]["a_coverage"].mean(), abs=0.07)
    titles = [
        f"{axes.get_title('left')}: {axes.texts[0].get_text()}" for axes in report.figures()["zip"].axes
    ]
    assert titles == [
        f"(a) plain: {ranked['covers'].mean():.1%} of 150 intervals cover",
        "(b) weights oracle: no intervals",
    ]
    assert (tmp_path / "zip.png").exists()


@pytest.mark.parametrize("keys", [{"estimators": ["other"]}, {"where": "n > 5000"}, {"where": "l1 < 1"}])
def test_a_zip_plot_is_checked_before_any_work(keys, tmp_path):
    with pytest.raises(InputError, match="zip plot zip"):
        run_study(STUDY | {"zip_plots": [{"name": "zip", **keys}]}, out=tmp_path)
