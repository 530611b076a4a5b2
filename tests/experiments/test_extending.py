from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import corpus_of

from topicrates.experiments import InputError, Trial, assert_rate, load_study, run_study
from topicrates.experiments.preview import smoke_run
from topicrates.experiments.scaffold import new_study
from topicrates.simulate import Population

MODEL = """
from topicrates.simulate import draw_truth
def draw(model, rng, words=0):
    return draw_truth(model.model_copy(update={"n_words": model.n_words + words}), rng)
"""


def test_editing_a_model_recomputes_only_its_cells(study, tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    path = study(
        "'corpus-frequency'", "100", tail="[[grid]]\n[[grid]]\ngenerator = 'model.py:draw'\nwords = [0, 1]"
    )
    first = run_study(path, tmp_path / "out", jobs=1)
    assert first.results.failures["words"].tolist() == [1, 1]
    assert "but the cell asks for (3, 60)" in first.results.failures["status"].iloc[0]
    (tmp_path / "model.py").write_text(MODEL + "CHANGED = True")
    second = run_study(path, tmp_path / "out", jobs=1)
    assert (first.n_computed, second.n_computed) == (6, 4)
    pd.testing.assert_series_equal(first.results.runs["l1"], second.results.runs["l1"])  # the seeds stay
    with pytest.raises(InputError, match="unexpected keyword argument 'wordz'"):
        load_study(study(tail="generator = 'model.py:draw'\nwordz = 1"))


def test_a_notebooks_function_is_recomputed_when_what_it_uses_changes(tmp_path):
    def computed(power):
        def fit(counts, n_topics, rng):
            return rng.dirichlet(counts.sum(axis=0) ** power + 1, n_topics)

        study = {"estimators": [fit], "replicates": 1, "model": {"n_docs": 50, "n_words": 20}}
        report = run_study(study, tmp_path, jobs=1)
        assert report.results.failures.empty
        return report.n_computed

    assert [computed(1), computed(1), computed(2)] == [1, 0, 1]


def test_assert_rate_can_fail():
    with pytest.raises(AssertionError, match="refuted"):
        assert_rate("corpus-frequency", replicates=3, jobs=1)


def test_the_new_study_passes_and_is_never_overwritten(tmp_path):
    path = new_study(tmp_path / "demo")
    assert run_study(path, tmp_path / "out").passed
    with pytest.raises(InputError, match="already exists"):
        new_study(tmp_path / "demo")


def test_a_smoke_run_shows_the_traceback(study):
    text, passed = smoke_run(load_study(study("{name = 'mine.py:faulty', fault = 'raise'}")))
    assert not passed
    assert 'raise RuntimeError("no luck")' in text


def test_weights_of_an_unscaled_factorisation():
    truth, counts = corpus_of(n_words=50, n_docs=20)
    scales = np.array([[1.0], [5], [40]])
    fitted = SimpleNamespace(
        components_=truth.topics * scales, transform=lambda _: 7 * truth.weights / scales.T
    )
    assert Trial(counts, Population(truth), truth.topics, fitted).weight_errors.max() < 1e-12


def test_a_transform_that_changes_its_counts_leaves_the_corpus_alone():
    def transform(counts):
        counts.data[:] = 1
        return truth.weights

    truth, counts = corpus_of(n_words=50, n_docs=20)
    trial = Trial(counts, Population(truth), truth.topics, SimpleNamespace(transform=transform))
    assert (trial.weight_errors.max(), counts.sum()) == (0, truth.lengths.sum())


def test_none_and_auto_both_count_as_choosing_k(tmp_path):
    study = {
        "estimators": [{"name": "topic-score", "n_topics": [None, "auto", 3]}],
        "replicates": 1,
        "model": {"n_words": 50, "n_docs": 500},
    }
    assert run_study(study, tmp_path, jobs=1).results.runs["chose_k"].tolist() == [1, 1, 0]
