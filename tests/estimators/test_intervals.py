import numpy as np
import pytest
from helpers import corpus_of
from scipy import stats

from topicrates.estimators import make_estimator
from topicrates.estimators.halves import matched_halves, order_like
from topicrates.estimators.intervals import score_interval

OURS = ["topic-score", "topic-score-refined"]


def fitted(name, seed=0, **settings):
    truth, counts = corpus_of(seed, **{"n_words": 400, "n_docs": 3000} | settings)
    model = make_estimator(name, n_topics=len(truth.topics), random_state=0).fit(counts)
    return model, truth, counts, order_like(truth.topics, model.components_)


def is_inside(bounds, truth):
    return (bounds[0] <= truth) & (truth <= bounds[1])


def test_the_score_interval_of_a_proportion_is_wilsons():
    for successes in (0, 3, 20):
        ours = score_interval(np.array(successes / 20), (0.0, 1 / 20, 1 / 20), 0.9)
        np.testing.assert_allclose(
            ours, stats.binomtest(successes, 20).proportion_ci(0.9, "wilson"), atol=1e-12
        )


@pytest.mark.parametrize("name", OURS)
@pytest.mark.parametrize(
    "settings",
    [{"n_topics": 5, "frequencies": "zipf"}, {"burstiness": 0.01}, {"n_docs": 200, "doc_length": 3000}],
)
@pytest.mark.parametrize("level", [0.8, 0.95])
def test_the_formulas_cover_at_their_level(name, settings, level):
    model, truth, counts, order = fitted(name, **settings)
    inside = is_inside([bound[order] for bound in model.topic_intervals(counts, level)], truth.topics)
    assert inside[truth.topics > 0].mean() == pytest.approx(level, abs=(1 - level) / 4 + 0.015)
    assert inside[truth.topics == 0].mean() > level - 0.05
    inside = is_inside([bound[:, order] for bound in model.weight_intervals(counts, level)], truth.weights)
    assert level - 0.03 < inside.mean() < level + 0.8 * (1 - level)


def test_without_anchors_the_intervals_still_cover():
    model, truth, counts, order = fitted(OURS[1], topics="gamma", n_anchors=0, n_docs=10_000)
    assert (
        0.92
        < is_inside([bound[order] for bound in model.topic_intervals(counts)], truth.topics).mean()
        < 0.98
    )


def test_half_samples_cover_an_estimator_without_a_bias():
    model, truth, counts, order = fitted("lsi", weights="single", n_docs=1500)
    assert (
        0.93
        < is_inside([bound[order] for bound in model.topic_intervals(counts)], truth.topics).mean()
        < 0.995
    )
    assert (
        is_inside([bound[:, order] for bound in model.weight_intervals(counts)], truth.weights).mean() > 0.93
    )


@pytest.mark.parametrize("name", [*OURS, "spoc"])
def test_unseen_words_and_empty_documents_get_bounds_and_calls_repeat(name):
    counts = np.pad(corpus_of(n_words=60, n_docs=400)[1].toarray(), (0, 1))
    model = make_estimator(name, n_topics=3, random_state=np.random.default_rng(1)).fit(counts)
    before, (low, high) = model.components_.copy(), model.topic_intervals(counts)
    assert (low[:, -1] == 0).all()
    assert (high[:, -1] > 0).all()
    np.testing.assert_array_equal(model.topic_intervals(counts), (low, high))
    np.testing.assert_array_equal(model.components_, before)
    np.testing.assert_array_equal(model.weight_intervals(counts[-1:]), [np.zeros((1, 3)), np.ones((1, 3))])


def test_without_a_gap_ours_resamples():
    counts = corpus_of(n_topics=4, n_words=60, n_docs=300)[1]
    model = make_estimator(OURS[1], n_topics=2, random_state=0).fit(counts)
    assert model.formula_intervals(counts) is None
    assert is_inside(model.topic_intervals(counts), model.components_).all()


@pytest.mark.parametrize("level", [0, 1, 95, "95%", np.nan])
def test_a_level_that_is_no_probability_is_refused(level):
    model, _, counts, _ = fitted(OURS[0], n_words=30, n_docs=100)
    with pytest.raises(ValueError, match="level must be a number between 0 and 1"):
        model.topic_intervals(counts, level)


def test_the_two_halves_share_no_document(rng):
    counts, seen = corpus_of(n_words=30, n_docs=41)[1], []
    matched_halves(lambda half: seen.append(half) or np.eye(2, 30), counts, np.eye(2, 30), 1, rng)
    rows = [{tuple(row) for row in half.toarray()} for half in seen]
    assert (len(rows[0]), len(rows[1]), len(rows[0] | rows[1])) == (20, 20, 40)


@pytest.mark.parametrize("name", OURS)
def test_documents_that_the_fit_set_aside_stay_out(name):
    counts = np.pad(corpus_of(n_words=60, n_docs=400)[1].toarray(), (0, 2))
    counts[-2:, -2:] = 30 * np.eye(2)
    model = make_estimator(name, n_topics=3, random_state=0).fit(counts)
    assert model.set_aside_docs_.size == 2
    assert model.topic_intervals(counts)[1][:, -2:].max() < 0.002


def test_documents_that_were_set_aside_do_not_narrow_the_others_weight_intervals():
    clean = np.pad(corpus_of(n_words=60, n_docs=400)[1].toarray(), ((0, 0), (0, 2)))
    strays = np.vstack([clean, 30 * np.eye(2, 62, 60)])
    # Without a normalisation there is no formula, so the topics' error comes from half-samples.
    model = make_estimator("topic-score", n_topics=3, normalization="none", random_state=0)
    expected = model.fit(clean).weight_intervals(clean)
    assert model.fit(strays).set_aside_docs_.tolist() == [400, 401]
    np.testing.assert_allclose(np.array(model.weight_intervals(strays))[:, :400], expected)
    assert np.ptp(model.weight_intervals(clean[:399]), axis=0).mean() < np.ptp(expected, axis=0)[:399].mean()


@pytest.mark.parametrize("name", [*OURS, "spoc"])
def test_intervals_for_the_topics_refuse_counts_that_were_not_fitted(name):
    model, _, counts, _ = fitted(name, n_words=60, n_docs=400)
    with pytest.raises(ValueError, match="need the counts that were fitted"):
        model.topic_intervals(counts[:200])
