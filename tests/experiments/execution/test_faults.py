import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import pandas as pd
import psutil
import pytest
from helpers import COMMAND, DATA, MINE, wait_for_progress

from topicrates.experiments import InputError, replay, report_folder, run_study
from topicrates.experiments.describe import describe_report
from topicrates.experiments.run import RUN_LOCK
from topicrates.experiments.storage.current import stored_rows
from topicrates.experiments.storage.locks import locked
from topicrates.experiments.storage.store import Store


def test_every_fault_becomes_a_row(study, tmp_path):
    reasons = {
        "raise": "error: RuntimeError: no luck",
        "nan": "NaN",
        "shape": "wrong shape",
        "segfault": "crash: the worker died (Segmentation fault)",
        "killed": "lack of memory",
        "memory": "MemoryError",
        "children": "timeout",
        "hang": "timeout: over the limit of 3 s",
    }
    estimators = f"{{name = 'mine.py:faulty', label = 'f', fault = {list(reasons)}}}, 'mine.py:fit'"
    report = run_study(study(estimators, replicates=1, top="time_limit = 3"), tmp_path / "out", jobs=2)
    failures = report.results.failures.set_index("estimator")
    assert len(failures) == 8
    for fault, reason in reasons.items():
        assert reason in failures.loc[f"f(fault={fault})", "status"]
    assert failures["beta"].notna().all()
    summary = pd.read_csv(tmp_path / "out/summary.csv")
    assert (summary["failed"].sum(), summary["replicates"].sum()) == (8, 10)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_goes_on_where_it_was(study, tmp_path, stop):
    path, out = study("'mine.py:slow'", replicates=40), tmp_path / "out"
    command = [COMMAND, "run", path, "--out", out, "--jobs", "1", "--progress"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        wait_for_progress(process)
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


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_no_process_outlives_the_driver(study, tmp_path, stop):
    code = """
def stuck(counts, n_topics, rng):
    os.fork()
    os.mkdir(f"{__file__}.{os.getpid()}")
    ctypes.PyDLL(None).sleep(600)
"""
    (tmp_path / "mine.py").write_text(MINE + code)
    with subprocess.Popen(
        [COMMAND, "run", study("'mine.py:stuck'"), "--out", tmp_path / "out", "-j1"]
    ) as driver:
        while len(list(tmp_path.glob("mine.py.*"))) < 2:
            assert driver.poll() is None
            time.sleep(0.1)
        started = psutil.Process(driver.pid).children(recursive=True)
        driver.send_signal(stop)
    assert len(started) >= 2
    assert [each for each in psutil.wait_procs(started, timeout=3)[1] if each.status() != "zombie"] == []


def test_folders_that_are_not_ours_are_left_alone(study, tmp_path):
    (tmp_path / "runs.csv").write_text("mine")
    with pytest.raises(InputError, match=r"holds runs\.csv"):
        run_study(study(), tmp_path)
    assert (tmp_path / "runs.csv").read_text() == "mine"
    run_study(study("'corpus-frequency'"), tmp_path / "out", jobs=1)
    with pytest.raises(InputError, match="results of 'study', not 'gate'"):
        run_study("gate", tmp_path / "out")
    with locked(tmp_path / "out" / RUN_LOCK, 0), pytest.raises(InputError, match="in use"):
        run_study(study(), tmp_path / "out")


def test_damaged_and_newer_stores_are_refused_and_kept(tmp_path):
    path = tmp_path / "store.sqlite"
    Store(tmp_path)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer"):
        report_folder(tmp_path)
    path.write_bytes(b"rubbish" * 500)
    with pytest.raises(InputError, match="damaged"):
        report_folder(tmp_path)
    assert path.read_bytes() == b"rubbish" * 500


def test_twenty_kills_lose_nothing_and_count_nothing_twice(study, tmp_path, rng):
    path, out = study("'mine.py:slow'", replicates=150), tmp_path / "out"
    counts, seen = [], {}
    for _ in range(20):
        command = [COMMAND, "run", path, "--out", out, "--jobs", "1", "--progress"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
            if rng.random() < 0.7:  # else at some moment of the start
                wait_for_progress(process)
            time.sleep(rng.uniform(0, 0.6))
            process.kill()
        if (out / "store.sqlite").exists():
            plan = (store := Store(out)).plan()
            now = stored_rows(plan, store) if plan else {}
            assert seen.items() <= now.items()  # down to the times, so nothing was computed again
            seen = now
            counts.append(len(now))
    final = run_study(path, out)
    assert len(set(counts)) > 5
    assert final.n_computed == 300 - len(seen)
    assert final.results.runs["l1"].nunique() == len(final.results.runs) == 300


def test_a_full_disk_keeps_what_was_stored(study, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    out = tmp_path / "out"
    run_study(study("'mine.py:fit'", replicates=10), out, jobs=1)
    path = study("'mine.py:fit'", replicates=200)
    full = subprocess.run(
        [COMMAND, "run", path, "--out", out],
        preexec_fn=limit_files,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (full.returncode, "If the disk is full" in full.stderr, "Traceback" in full.stderr) == (
        2,
        True,
        False,
    )
    assert not report_folder(out).passed
    assert 0 < run_study(path, out).n_computed <= 380


def test_failed_rows_can_be_replayed_and_retried(study, tmp_path):
    flag = tmp_path / "mended"
    code = f"\ndef flaky(*arguments):\n    os.stat({str(flag)!r})\n    return fit(*arguments)"
    (tmp_path / "mine.py").write_text(MINE + code)
    path, out = study("'mine.py:fit', 'mine.py:flaky'", replicates=1), tmp_path / "out"
    assert len(run_study(path, out, jobs=1).results.failures) == 2
    text, succeeded = replay(out)
    assert (text.count("in flaky\n    os.stat("), succeeded) == (1, False)
    flag.touch()
    assert run_study(path, out).n_computed == 0
    retried = run_study(path, out, jobs=1, retry_failed=True)
    assert (retried.n_computed, len(retried.results.failures)) == (2, 0)


def test_a_cell_too_large_is_refused_with_the_estimate(tmp_path):
    with pytest.raises(InputError, match=r"n_docs = 100000000.* needs about [\d.e+]+ GB"):
        run_study({"model": {"n_docs": 10**8, "n_words": 10**6, "doc_length": 10**4}}, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_store_of_format_1_opens_whole_and_a_changed_digit_is_seen(tmp_path):
    shutil.copy(DATA / "store-format-1.sqlite", path := tmp_path / "store.sqlite")
    report = report_folder(tmp_path)
    assert report.results.runs["status"].str[:5].value_counts().to_dict() == {"ok": 9, "error": 3}
    assert len(report.results.tables["by_frequency"]) == 48
    assert report.findings[0].measured == "0.510 [0.461, 0.560]"
    path.write_bytes(path.read_bytes().replace(b'"l1": 0.', b'"l1": 1.'))
    with pytest.raises(InputError, match="damaged"):
        report_folder(tmp_path)


def test_a_timeout_deep_in_the_stack_is_no_crash_and_its_replay_can_be_pasted(study, tmp_path):
    name = "deep" * 30
    code = f"def {name}(*given, left=100): return {name}(left=left - 1) if left else time.sleep(600)"
    (tmp_path / "mine.py").write_text(MINE + code)
    report = run_study(study(f"'mine.py:{name}'", "100", 1, "time_limit = 0.2"), tmp_path / "my out", jobs=1)
    assert report.results.runs["status"].tolist() == ["timeout: over the limit of 0.2 s"]
    assert f"topicrates replay '{tmp_path}/my out'" in describe_report(report)
