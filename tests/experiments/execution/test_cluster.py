import json
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
from helpers import COMMAND, errors, wait_for_progress

from topicrates.experiments import InputError, merge_shards, report_folder, run_study

DASK = str(Path(sys.executable).with_name("dask"))


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on loopback: its address, and the workers' processes."""
    pytest.importorskip("distributed")
    record, local = tmp_path / "scheduler.json", ["--host", "127.0.0.1", "--no-dashboard"]
    local += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", record]
    with ExitStack() as stack:

        def start(*arguments):
            process = stack.enter_context(
                subprocess.Popen([DASK, *arguments, *local], stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        while not (record.exists() and record.read_text().strip().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.1)
        yield (
            json.loads(record.read_text())["address"],
            [start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)],
        )


def test_dask_gives_the_same_rows_though_a_worker_dies(study, cluster, tmp_path):
    (address, workers), path = cluster, study("'mine.py:slow', 'topic-score'", replicates=40)
    local = errors(run_study(path, tmp_path / "local"))
    home = tmp_path / "driver"
    home.mkdir()
    for name in ("study.toml", "mine.py", "my_settings.py"):
        shutil.move(tmp_path / name, home)
    command = [
        COMMAND,
        "run",
        home / "study.toml",
        "--out",
        tmp_path / "dask",
        "--scheduler",
        address,
        "--progress",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stderr.read1()  # the bar appears once the study is read
        shutil.rmtree(home)  # so the workers cannot share the driver's files
        wait_for_progress(process)
        workers[0].kill()
        output, messages = process.communicate(timeout=120)
    assert b"160 fits (160 new, 0 failed)" in output, messages
    pd.testing.assert_series_equal(errors(report_folder(tmp_path / "dask")), local, check_exact=True)


def test_shards_merge_into_the_whole(study, tmp_path):
    path, folders = study("'mine.py:fit'", replicates=3), [tmp_path / f"part-{i}" for i in (1, 2, 3)]
    parts = [run_study(path, folder, jobs=1, shard=(i, 3)) for i, folder in enumerate(folders, 1)]
    assert [(part.n_computed, part.passed) for part in parts] == [(2, False)] * 3
    with pytest.raises(InputError, match="missing: 2/3"):
        merge_shards(folders[::2], tmp_path / "merged")
    merged = merge_shards([*folders, folders[0]], tmp_path / "merged")
    pd.testing.assert_series_equal(
        errors(merged), errors(run_study(path, tmp_path / "whole")), check_exact=True
    )
    assert run_study(path, tmp_path / "merged").n_computed == 0
    run_study(study("'mine.py:fit'", replicates=3, top="seed = 9"), folders[1], jobs=1, shard=(2, 3))
    with pytest.raises(InputError, match="different studies: they differ in seed"):
        merge_shards(folders, tmp_path / "other")
