import numpy as np
import pytest

from topicrates.estimators import make_estimator
from topicrates.experiments import sizing
from topicrates.experiments.errors import InputError
from topicrates.experiments.metrics.trial import match_topics
from topicrates.experiments.sizing import documents_needed
from topicrates.simulate import Model, Population, Truth, draw_corpus, draw_truth, expected_l1_error

SMALL = {"n_words": 100, "doc_length": 50}


def drawing(**settings):
    return lambda n_docs, rng: draw_truth(Model(n_docs=n_docs, **SMALL, **settings), rng)


@pytest.mark.parametrize("estimator", ["topic-score-refined", "topic-score"])
def test_fresh_corpora_of_the_corrected_size_have_the_target_error(estimator, rng):
    answer = documents_needed(drawing(), 0.2, estimator=estimator)
    corpora = [draw_corpus(Model(n_docs=answer.corrected_docs, **SMALL), rng) for _ in range(10)]
    model = make_estimator(estimator, random_state=0)
    errors = [match_topics(model.fit(counts).components_, truth.topics)[2] for truth, counts in corpora]
    assert np.mean(errors) == pytest.approx(0.2, rel=0.15)
    assert 0 < answer.corrected_se < 0.3 * answer.corrected_docs


def test_the_predicted_size_solves_the_closed_form(rng):
    answer = documents_needed(drawing(), 0.15)
    truth = drawing()(answer.predicted_docs, rng)
    assert expected_l1_error(Population(truth)) == pytest.approx(0.15, rel=0.1)
    assert answer.follows_prediction
    assert f"{answer.predicted_docs:,}" in str(answer)
    assert "extrapolated" not in str(answer)
    assert answer == documents_needed(drawing(), 0.15)


def test_a_huge_answer_is_extrapolated_from_small_corpora(monkeypatch):
    monkeypatch.setattr(sizing, "MAX_TOKENS", 200_000)
    answer = documents_needed(drawing(), 0.001)
    assert answer.checks[1].n_docs == 4000
    assert answer.predicted_docs > 10**7
    assert 0.4 < answer.corrected_docs / answer.predicted_docs < 2.5
    assert "smaller ones were simulated" in str(answer)
    assert "extrapolated" in str(answer)


def test_an_error_that_stalls_gives_no_corrected_size(monkeypatch):
    monkeypatch.setattr(sizing, "MAX_TOKENS", 500_000)

    def without_anchors(n_docs, rng):
        truth = drawing()(n_docs, rng)
        return Truth(0.6 * truth.topics + 0.4 * truth.topics.mean(axis=0), truth.weights, truth.lengths)

    answer = documents_needed(without_anchors, 0.02, estimator="topic-score")
    assert answer.corrected_docs is None
    assert not answer.follows_prediction
    assert "does NOT follow" in str(answer)
    assert "anchor words" in str(answer)


def test_a_lax_target_still_needs_detectable_topics():
    answer = documents_needed(drawing(topics="weak-anchors", target_beta=0.05), 3.0)
    assert answer.predicted_docs > 3 * answer.threshold_docs > 30


@pytest.mark.parametrize("target", [0, -1, 6, float("nan")])
def test_an_impossible_target_is_refused(target):
    with pytest.raises(InputError, match="below 6"):
        documents_needed(drawing(), target)


def test_equal_topics_are_refused():
    def draw(n_docs, rng):
        return Truth(np.full((2, 10), 0.1), rng.dirichlet([1, 1], n_docs), np.full(n_docs, 20))

    with pytest.raises(InputError, match="no number of documents"):
        documents_needed(draw, 0.2)
