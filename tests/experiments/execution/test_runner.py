import subprocess

import pandas as pd
from helpers import COMMAND, MINE, errors

from topicrates.experiments import run_study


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
