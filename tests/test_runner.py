import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from topicrates.experiments import InputError, report_folder, run_study
from topicrates.experiments.store import open_store

COMMAND = str(Path(sys.executable).with_name("topicrates"))
MINE = """
import ctypes, os, time
import numpy as np
from my_settings import FLOOR

def fit(counts, n_topics, rng):
    print("noise on standard output")
    topics = counts.sum(axis=0) + FLOOR + rng.random((n_topics, counts.shape[1]))
    counts.data[:] = 0
    return topics / topics.sum(axis=1, keepdims=True)

def slow(counts, n_topics, rng):
    time.sleep(0.05)
    return fit(counts, n_topics, rng)

def faulty(counts, n_topics, rng, fault):
    if counts.shape[0] == 100:
        if fault == "raise": raise RuntimeError("no luck")
        if fault == "nan": return fit(counts, n_topics, rng) * np.nan
        if fault == "shape": return fit(counts, n_topics, rng).T
        if fault == "segfault": ctypes.string_at(0)
        if fault == "killed": os.kill(os.getpid(), 9)
        if fault == "hang": ctypes.PyDLL(None).sleep(600)
    return fit(counts, n_topics, rng)
"""


@pytest.fixture
def study(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "my_settings.py").write_text("FLOOR = 1")

    def write(estimators="'mine.py:fit', 'topic-score'", n_docs="100, 200", replicates=2, top="", tail=""):
        text = f"{top}\nreplicates = {replicates}\nestimators = [{estimators}]\n"
        (tmp_path / "study.toml").write_text(f"{text}[model]\nn_words = 60\nn_docs = [{n_docs}]\n{tail}")
        return tmp_path / "study.toml"

    return write


def errors(report):
    return report.results.runs.set_index(["n_docs", "replicate", "estimator"])["l1"].sort_index()


def test_results_do_not_depend_on_workers_order_or_other_cells(study, tmp_path):
    small = errors(run_study(study(), tmp_path / "a", jobs=1))
    large = errors(
        run_study(study("'topic-score', 'mine.py:fit'", "300, 200, 100", 3), tmp_path / "b", jobs=2)
    )
    assert small.nunique() == 8
    pd.testing.assert_series_equal(small, large[small.index], check_exact=True)


def test_only_what_is_new_or_changed_is_computed(study, tmp_path):
    def computed(**changes):
        return run_study(study(**changes), tmp_path / "out", jobs=1).n_computed

    assert computed(estimators="'topic-score'") == 4
    assert computed(replicates=3, n_docs="100, 200, 300") == 18 - 4
    assert computed() == 0
    (tmp_path / "mine.py").write_text(MINE + "# a comment")
    assert computed() == 0
    (tmp_path / "mine.py").write_text(MINE.replace("+ FLOOR", "+ 2 * FLOOR"))
    assert computed() == 4
    (tmp_path / "my_settings.py").write_text("FLOOR = 50")
    assert computed() == 4
    assert computed(top="seed = 2") == 8
    assert len(pd.read_csv(tmp_path / "out/runs.csv")) == 8


def test_every_fault_becomes_a_row(study, tmp_path):
    reasons = {
        "raise": "error: RuntimeError: no luck",
        "nan": "NaN",
        "shape": "wrong shape",
        "segfault": "crash: the worker died (Segmentation fault)",
        "killed": "lack of memory",
        "hang": "timeout: over the limit of 3 s",
    }
    estimators = f"{{name = 'mine.py:faulty', label = 'f', fault = {list(reasons)}}}, 'mine.py:fit'"
    report = run_study(study(estimators, replicates=1, top="time_limit = 3"), tmp_path / "out", jobs=2)
    failures = report.results.failures.set_index("estimator")
    assert len(failures) == 6
    for fault, reason in reasons.items():
        assert reason in failures.loc[f"f(fault={fault})", "status"]
    assert failures["beta"].notna().all()
    summary = pd.read_csv(tmp_path / "out/summary.csv")
    assert (summary["failed"].sum(), summary["replicates"].sum()) == (6, 8)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_goes_on_where_it_was(study, tmp_path, stop):
    path, out = study("'mine.py:slow'", replicates=40), tmp_path / "out"
    command = [COMMAND, "run", path, "--out", out, "--jobs", "1", "--progress"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        shown = b""
        while b"fit/s" not in shown.replace(b"?fit/s", b"") and b"s/fit" not in shown:
            shown += process.stderr.read1()
            assert process.poll() is None
        time.sleep(0.3)
        os.killpg(process.pid, stop)
        assert b"Traceback" not in process.stderr.read()
    partial = report_folder(out)
    assert 0 < partial.results.n_missing < 80
    assert partial.results.failures.empty
    assert not partial.passed
    resumed = run_study(path, out)
    assert resumed.n_computed == partial.results.n_missing
    assert resumed.results.runs["l1"].nunique() == 80


def test_folders_that_are_not_ours_are_left_alone(study, tmp_path):
    (tmp_path / "runs.csv").write_text("mine")
    with pytest.raises(InputError, match=r"holds runs\.csv"):
        run_study(study(), tmp_path)
    assert (tmp_path / "runs.csv").read_text() == "mine"
    run_study(study("'corpus-frequency'"), tmp_path / "out", jobs=1)
    with pytest.raises(InputError, match="results of 'study', not 'gate'"):
        run_study("gate", tmp_path / "out")
    with open_store(tmp_path / "out"), pytest.raises(InputError, match="in use"):
        run_study(study(), tmp_path / "out")


def test_damaged_and_newer_stores_are_refused_and_kept(tmp_path):
    path = tmp_path / "store.sqlite"
    with open_store(tmp_path):
        pass
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer"):
        report_folder(tmp_path)
    path.write_bytes(b"rubbish" * 500)
    with pytest.raises(InputError, match="damaged"):
        report_folder(tmp_path)
    assert path.read_bytes() == b"rubbish" * 500


def test_the_command(study, tmp_path):
    def call(*arguments):
        return subprocess.run(
            [COMMAND, *arguments], cwd=tmp_path, capture_output=True, text=True, check=False
        )

    claim = "[[claims]]\nname = 'c'\nslope = 5\n"
    assert call("check", study(tail=claim)).returncode == 1
    assert call("check", study(tail=claim + "expect = 'refuted'")).returncode == 0
    (tmp_path / "mine.py").unlink()
    (tmp_path / "results/study/c.png").unlink()
    assert "refuted" in call("report", "results/study").stdout
    assert (tmp_path / "results/study/c.png").exists()
    bad = call("run", "l1-rat")
    assert (bad.returncode, bad.stderr) == (2, "Error: unknown study 'l1-rat'; did you mean 'l1-rate'?\n")
    assert all(name in call("list").stdout for name in ("l1-rate", "topic-score", "w_mean", "zipf"))
