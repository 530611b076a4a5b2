import os
import shutil
import sqlite3
import subprocess
import tracemalloc

import pytest
from helpers import COMMAND, wait_for_progress

from topicrates.experiments import InputError, load_study, merge_shards, report_folder, run_study
from topicrates.experiments.execution.memory import disk_needed
from topicrates.experiments.storage import locks

CLAIM = "[[claims]]\nname = '{}'\nmax_slope = {}\n"


def test_two_studies_of_one_name_do_not_share_a_folder(study, tmp_path):
    first, out = study("'corpus-frequency'"), tmp_path / "out"
    (tmp_path / "other").mkdir()
    second = shutil.copy(first, tmp_path / "other")
    run_study(first, out, jobs=1)
    with pytest.raises(InputError, match=f"holds the results of {first}, not of {second}"):
        run_study(second, out)
    first.unlink()  # so it has moved
    assert run_study(second, out).n_computed == 0


def test_merge_keeps_every_claim_and_refuses_what_differs(study, tmp_path):
    def shard(index, tail):
        folder = tmp_path / f"part-{index}"
        return run_study(study("'mine.py:fit'", tail=tail), folder, jobs=1, shard=(index, 2)).folder

    folders = [shard(1, CLAIM.format("a", 1)), shard(2, CLAIM.format("b", 1))]
    assert [f.claim.name for f in merge_shards(folders, tmp_path / "whole").findings] == ["a", "b"]
    shard(2, CLAIM.format("a", 2))
    with pytest.raises(InputError, match="differ in 'a' among their claims"):
        merge_shards(folders, tmp_path / "whole")
    (tmp_path / "my_settings.py").write_text("FLOOR = 500")
    shard(2, "")
    with pytest.raises(InputError, match=r"different versions of my_settings\.py"):
        merge_shards(folders, tmp_path / "whole")
    shard(1, "")
    again, fresh = (merge_shards(folders, tmp_path / name).results.runs["l1"] for name in ("whole", "fresh"))
    assert again.tolist() == fresh.tolist()  # nothing is left of the first merge


def test_merging_nothing_is_refused(tmp_path):
    with pytest.raises(InputError, match="no folders"):
        merge_shards([], tmp_path)


def test_report_works_while_a_sweep_runs(study, tmp_path):
    command = [
        COMMAND,
        "run",
        study("'mine.py:slow'", replicates=5000),
        "--out",
        tmp_path / "out",
        "-j1",
        "--progress",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            wait_for_progress(process)
            assert 0 < report_folder(tmp_path / "out").results.n_missing < 10_000
            assert process.poll() is None
        finally:
            process.kill()


@pytest.mark.parametrize("name", ["SQLITE_BUSY", "SQLITE_IOERR_LOCK"])  # for ENOLCK, and for ENOSYS
def test_a_disk_without_locks_is_named(study, tmp_path, monkeypatch, name):
    def refuse(path, seconds):
        error = sqlite3.OperationalError("cannot lock")
        error.sqlite_errorname = name
        raise error

    monkeypatch.setattr(locks, "_lock", refuse)
    with pytest.raises(InputError, match="has no file locks"):
        run_study(study("'topic-score'"), tmp_path / "out")


def test_check_prints_in_any_encoding(study, tmp_path):
    command = [
        COMMAND,
        "check",
        study("'corpus-frequency'", tail=CLAIM.format("a", 1)),
        "--out",
        tmp_path / "out",
    ]
    done = subprocess.run(
        command, env={**os.environ, "PYTHONIOENCODING": "cp1252"}, capture_output=True, check=False
    )
    assert (done.returncode, b"loose" in done.stdout) == (0, True)


def test_tables_by_word_stay_on_disk(tmp_path):
    def peak(replicates):
        model = {"n_words": 2000, "n_docs": 500}
        study = load_study({"replicates": replicates, "metrics": ["by_word"], "model": model})
        folder = run_study(study, tmp_path / str(replicates), jobs=1).folder
        (folder / "by_word.csv").unlink()
        tracemalloc.start()
        report_folder(folder)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert disk_needed(study) == pytest.approx(sum(f.stat().st_size for f in folder.iterdir()), rel=0.25)
        return most

    assert peak(16) - peak(2) < 16 * 2000 * 7 * 8  # less than one copy of the numbers
    assert len(report_folder(tmp_path / "16").tables()["by_word"]) == 16 * 2000
