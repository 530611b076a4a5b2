"""The gates fail on faults, pass sound code, and say enough to act on. `make calibrate` has their rates."""

import json
import re
import shlex
import subprocess

import numpy as np
import pandas as pd
import pytest

from topicrates.analysis import Results
from topicrates.analysis.claims import Claim
from topicrates.estimators import TopicScore
from topicrates.experiments import InputError, assert_no_worse, assert_rate, load_study, record_errors
from topicrates.experiments.gates.designs import REPLICATES, SEED, grid_with, with_designs
from topicrates.experiments.gates.records import read_record, recorded_errors, write_record
from topicrates.experiments.gates.rules import judge_rate, judge_ratio

ONE_DESIGN = {"n_topics": 3, "doc_length": 100, "frequencies": "zipf", "lengths": "equal"}
SMALL = {**ONE_DESIGN, "n_docs": [400, 4000], "jobs": 1}


def keeping(share):
    def fit(counts, n_topics, rng):
        kept = counts[: int(share * counts.shape[0])]
        return TopicScore(n_topics, vertex_hunter="pp-spa", random_state=rng).fit(kept).components_

    return fit


def replayed(failure):
    command = shlex.split(str(failure.value).splitlines()[-1])
    return subprocess.run(command, capture_output=True, text=True, check=False, cwd="/")


def cells_of(model):
    return pd.DataFrame([cell.values for cell in load_study({"grid": grid_with(model)}).cells])


@pytest.fixture
def runs(rng):
    """Errors that follow the rate at the predicted level, on the default designs."""
    cells = cells_of({}).rename_axis("cell").reset_index()
    runs = with_designs(cells.merge(pd.DataFrame({"replicate": range(REPLICATES)}), how="cross"))
    predicted = 6 / np.sqrt(runs["tokens_per_word"])
    errors = predicted * rng.lognormal(0, 0.05, len(runs))
    return runs.assign(estimator="e", status="ok", l1=errors, l1_predicted=predicted)


def rate_problems(runs, max_level=None, max_excess=1.3):
    results = Results("", "", "", runs.drop(columns="design"), list(cells_of({})), [], [])
    return judge_rate(results, Claim(name="rate", estimator="e", slope=0.5), max_level, max_excess)[1]


def test_each_limit_of_the_rate_names_the_design_that_breaks_it(runs):
    assert rate_problems(runs, max_level=6.2) == []
    is_short = runs["doc_length"] == 20
    bent = runs.assign(l1=runs["l1"] * np.where(is_short, runs["tokens_per_word"] ** -0.2, 1))
    raised = runs.assign(l1=runs["l1"] * np.where(is_short, 1.4, 1))
    found = {"slope": rate_problems(bent), "max_excess": rate_problems(raised)}
    for word, [problem] in (found | {"max_level": rate_problems(raised, 6.2, None)}).items():
        assert word in problem.text
        assert "K = 3, N = 20, zipf words, equal lengths" in problem.text
        assert problem.fit["doc_length"] == 20
    advised = float(found["max_excess"][0].text.rpartition("raise that above ")[2])
    assert rate_problems(raised, max_excess=advised + 0.001) == []


@pytest.mark.parametrize(
    ("everywhere", "in_one", "noise", "passes"),
    [
        (1, 1, 0, True),
        (1.04, 1, 0, True),
        (1.06, 1, 0, False),
        (1, 1.07, 0, False),
        (1, 1, 0.05, True),
        (1, 1, 0.6, False),
    ],
)
def test_the_margin_of_a_ratio(everywhere, in_one, noise, passes, runs, rng):
    factor = everywhere * np.where(runs["n_topics"] == 4, in_one, 1) * rng.lognormal(0, noise, len(runs))
    assert (not judge_ratio(runs.assign(l1=runs["l1"] * factor), runs["l1"].to_numpy(), 0.05)[1]) == passes


def test_the_rate_allows_one_poor_fit_but_no_useless_one(runs):
    def with_one_times(factor):
        return runs.assign(l1=runs["l1"] * np.where(runs.index == 3, factor, 1))

    assert rate_problems(with_one_times(2)) == []
    [problem] = rate_problems(with_one_times(5), max_excess=None)
    assert problem.fit.name == 3


def test_one_useless_answer_is_the_fit_to_replay(runs):
    faulty = runs.assign(l1=runs["l1"].mask(runs.index == 77, 2.0))
    assert judge_ratio(faulty, runs["l1"].to_numpy(), 0.05)[1][0].fit.name == 77


def test_model_keywords_replace_those_of_every_design():
    assert len(cells_of({})) == 20
    assert set(cells_of({"n_words": 50})["n_words"]) == {50}
    assert cells_of({**ONE_DESIGN, "n_docs": [400, 4000]})["n_docs"].tolist() == [400, 4000]
    assert with_designs(cells_of({"topics": "ke-wang-zipf"}))["design"].nunique() == 5


def test_our_own_gate_has_the_same_corpora():
    gate, default = load_study("gate"), load_study({"grid": grid_with({})})
    assert [cell.key for cell in gate.cells] == [cell.key for cell in default.cells]
    assert (gate.file.seed, gate.file.replicates) == (SEED, REPLICATES)


def test_a_pass_reports_slope_and_level(capsys):
    rate = assert_rate("topic-score", margin=0.1, **SMALL)
    assert 0.4 < rate.slope.low < rate.slope.high < 0.6
    assert 6 < rate.level.estimate < 8
    assert f"level {rate.level.estimate:.3f}" in capsys.readouterr().out


def test_half_the_documents_fail_the_rate_and_the_line_replays_a_closure():
    with pytest.raises(AssertionError, match="times the predicted one with K = 3, N = 100, zipf") as failure:
        assert_rate(keeping(0.5), margin=0.1, **SMALL)
    assert replayed(failure).stdout.strip() == re.search(r"l1 = [\d.]+\d", str(failure.value))[0]


def test_a_rare_exception_fails_and_replays_with_a_function_among_its_options():
    def fit(counts, n_topics, rng, is_unlucky):
        if is_unlucky(rng):
            raise ArithmeticError("unlucky")
        return keeping(1)(counts, n_topics, rng)

    with pytest.raises(AssertionError, match=r"of the baseline's 20 fits failed.*unlucky") as failure:
        assert_no_worse("topic-score", {"name": fit, "is_unlucky": lambda rng: rng.random() < 0.2}, **SMALL)
    assert "ArithmeticError: unlucky" in replayed(failure).stderr


def test_losing_a_quarter_of_the_documents_fails_against_a_record(tmp_path):
    path, sound = tmp_path / "errors.json", {"name": "topic-score", "vertex_hunter": "pp-spa"}
    with pytest.raises(InputError, match="record_errors"):
        assert_no_worse(sound, str(path), **SMALL)
    record_errors(sound, path, **SMALL)
    with pytest.raises(AssertionError, match="over the margin"):
        assert_no_worse(keeping(0.75), path, **SMALL)


def test_a_record_fits_only_its_own_corpora(runs, tmp_path):
    path, settings = tmp_path / "errors.json", {"grid": grid_with({})}
    study, runs = load_study(settings), runs.assign(corpus_mark=runs.index)
    write_record(path, study, runs)
    record = read_record(path, study)
    np.testing.assert_allclose(recorded_errors(record, path, runs), runs["l1"], rtol=1e-5)
    with pytest.raises(InputError, match="other corpora"):
        recorded_errors(record, path, runs.assign(corpus_mark=runs["corpus_mark"].replace(77, 0)))
    changes = {"seed = 1, not 2": {"seed": 2}, "other designs": {"grid": grid_with({"n_words": 99})}}
    for cause, change in changes.items():
        with pytest.raises(InputError, match=cause):
            read_record(path, load_study(settings | change))
    shortened = json.loads(path.read_text())
    shortened["cells"][0]["errors"].pop()
    for text in json.dumps(shortened), "[]", '{"format": 1', '{"cells": [{"x": 1}]}':
        path.write_text(text)
        with pytest.raises(InputError, match="not a record"):
            read_record(path, study)


@pytest.mark.parametrize("bad", [{"margin": np.nan}, {"margin": -1}, {"replicates": 1}, {"n_wordz": 5}])
def test_bad_arguments_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        assert_no_worse("topic-score", "topic-score", **bad)
