"""A newcomer's slips get a message that says how to mend them."""

import importlib.util
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from helpers import needs_r

from topicrates.cli.main import main
from topicrates.experiments import InputError, load_study
from topicrates.experiments.spec.texts import as_entry, read_toml

MINE = """
import numpy as np

def fit(counts, n_topics, rng, tau=0):
    if tau == 9:
        raise RuntimeError("tau is nine")
    return rng.dirichlet(np.ones(counts.shape[1]), n_topics)

def short(X, K): pass
"""
MINE_R = """
fit <- function(counts, n_topics, gamma = 1) read.csv("tabel.csv")
other = function(counts, n_topics) { try(readLines("absent"), silent = TRUE); stop("no luck") }
"""
SMALL = "replicates = 2\nmodel = { n_words = 30, n_docs = [50, 100] }\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"mine.py": MINE, "score.R": MINE_R, "sources.R": "source('scor.R')", "note.toml.txt": ""}
    for name, text in (files | {"opt.toml": ""}).items():
        Path(name).write_text(text)


def call(command, study=""):
    Path("s.toml").write_text(study, encoding="utf-8")
    result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
    return result.exit_code, result.output


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ("[model]\nreplicates = 2", "move it above [model]"),
        ("[[grid]]\nseed = 2", "move it above [model]"),
        ("[style]\nmetrics = ['l1']", "move it above [model]"),
        ("[[claims]]\nname = 'c'\nlevel = 1\nestimators = 'lsi'", "did you mean 'estimator'"),
        ("model = { n = 100 }", "write n_docs in place of n"),
        ("estimators = ['mine.py']", "as in mine.py:fit"),
        ("estimators = ['mine.py:fitt']", "did you mean 'fit'"),
        ("estimators = ['score.r:fit']", "did you mean 'score.R'"),
        ("estimators = ['mine.py:short']", "add rng to its arguments"),
        ("estimators = [{ name = 'mine.py:fit', tua = 1 }]", "did you mean 'tau'"),
        (
            "estimators = [{ name = 'mine.py:fit', label = 'm', tau = [1, 2] }]\n"
            "claims = [{ name = 'c', level = 1, estimator = 'm' }]",
            "its labels are 'm(tau=1)', 'm(tau=2)'",
        ),
        ('seed = 1\ntitle = "$\\gamma$"', '    title = "$\\gamma$"\nPut text with a backslash in single'),
        ("title = “a”", "straight quotes"),
        ("model = { n_docs = 100,\nn_words = 50 }", "must fit on one line"),
        ('style.labels.l1 = "$\\beta \\tau$"', "as in '$\\beta$'"),
        ('[[claims]]\ncurves = { "$\\nu$" = "n" }', "as in '$\\nu$'"),
        pytest.param("estimators = ['score.R:fitt']", "did you mean 'fit'", marks=needs_r),
        pytest.param("estimators = ['score.R:fit(gama=1)']", "did you mean 'gamma'", marks=needs_r),
        pytest.param("estimators = ['sources.R:fit']", "scor.R; did you mean 'score.R'", marks=needs_r),
    ],
)
def test_a_slip_in_a_study(study, message):
    code, output = call("run s.toml", study)
    assert (code, message in output) == (2, True), output


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run note.toml", "did you mean 'note.toml.txt'"),
        ("stress lsi --range N=10:50 --out o", "write doc_length in place of N"),
        ("stress lsi --against 'mine.py:fit(tua=1)' --out o", "did you mean 'tau'"),
        ("plan --error 0.5 --estimator 'mine.py:fit(tau=9)'", "tau is nine"),
        ("plan --error 0.5 --estimator 'topic-score(vertex_hunter=no)'", "vertex_hunter must be"),
        ("plan --error 0.5 --estimator mine.py", "as in mine.py:fit"),
        ("fit c.csv -k 2 --out o --estimator mine.py:fit", "only by a built-in one"),
    ],
)
def test_a_slip_in_a_command(command, message):
    code, output = call(command)
    assert (code, message in output, "oracle" in output) == (2, True, False), output


def test_line_breaks_and_single_quotes_are_no_slips():
    text = 'a = """$x +\ny$"""\nb = \'$\\beta$\'\nc = "$\\\\tau$ one\\ntwo $x$"'
    assert list(read_toml(text).values()) == ["$x +\ny$", r"$\beta$", "$\\tau$ one\ntwo $x$"]


def test_a_printed_label_names_the_same_estimator():
    options = {"a": 1e-5, "b": True, "c": "pp-spa", "d.e": [[1, 2]], "lambda": {"formula": "max(K, 2)"}}
    Path("my (old)").mkdir()
    Path("my (old)/any.py").write_text("def fit(counts, n_topics, rng, **options): pass")
    [method] = load_study({"estimators": [{"name": "my (old)/any.py:fit", **options}]}).methods
    [again] = load_study({"estimators": [method.label]}).methods
    assert (again.label, again.options) == (method.label, method.options)


@pytest.mark.parametrize(
    "options", ["0.1", "a=", "a=1, 2", "a=1, a=2", "name=x", "a=open('made', 'w')", "a=[1"]
)
def test_a_label_holds_only_plain_values(options):
    with pytest.raises(InputError, match=r"cannot read|given twice"):
        as_entry(f"lsi({options})")
    assert not Path("made").exists()


def test_a_study_whose_fits_all_fail():
    study = SMALL + "estimators = [{ name = 'mine.py:fit', tau = [9] }]\nclaims = [{ name = 'c', level = 1 }]"
    code, output = call("run s.toml -j1", study)
    assert (code, "NO FIT SUCCEEDED" in output, "mine.py:fit(tau=9)  c " in output) == (0, True, True)
    assert call("check s.toml -j1", study)[0] == 1
    replayed = call("replay results/s")[1]
    assert (replayed.count("  File "), 'mine.py", line 6' in replayed) == (1, True)
    for command in ("report s.toml --paper", "replay s"):
        assert "output folder, results/s" in call(command)[1]


@needs_r
def test_r_names_a_missing_file_only_if_that_is_the_error():
    Path("table.csv").touch()
    output = call("run s.toml --smoke", SMALL + "estimators = ['score.R:fit', 'score.R:other']")[1]
    assert "tabel.csv; did you mean 'table.csv'" in output
    assert (output.count("RError: no luck\n") == 1, "  File " in output, "R traceback" in output) == (
        True,
        False,
        True,
    )


def test_a_gate_looks_in_the_current_folder_and_then_beside_the_test():
    Path("sub").mkdir()
    Path("sub/mine.py").write_text("def fit(counts, n_topics, rng, tau): raise RuntimeError('beside')")
    Path("sub/gate.py").write_text(
        "from topicrates.experiments import assert_rate\n"
        "def gate(): assert_rate('mine.py:fit(tau=9)', n_docs=[50, 100], replicates=2, jobs=1)"
    )
    spec = importlib.util.spec_from_file_location("gate", Path("sub/gate.py").resolve())
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    with pytest.raises(AssertionError, match="tau is nine"):
        module.gate()
    Path("mine.py").unlink()
    with pytest.raises(AssertionError, match="RuntimeError: beside"):
        module.gate()
