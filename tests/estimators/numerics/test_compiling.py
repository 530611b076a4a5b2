"""The kernels' cache, on a copy of the package that the test may edit."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import topicrates.estimators

HEAD = "from topicrates.estimators.numerics.compiling import compiled\n"
OUTER = "from topicrates.estimators.numerics.inner import inner\n@compiled\ndef outer(): return inner()"
SCRIPT = """
from topicrates.estimators.rivals.outer import outer
print(outer(), sum(outer.stats.cache_hits.values()), outer.stats.cache_path)
"""


@pytest.fixture
def copy(tmp_path):
    folder = tmp_path / "topicrates/estimators"
    source = Path(topicrates.estimators.__file__).parent
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "numerics/inner.py").write_text(HEAD + "@compiled\ndef inner(): return 1")
    (folder / "rivals/outer.py").write_text(HEAD + OUTER)
    return folder


def call(copy, **variables):
    env = {**os.environ, "PYTHONPATH": str(copy.parents[1]), "NUMBA_CACHE_DIR": "", **variables}
    return subprocess.check_output([sys.executable, "-B", "-c", SCRIPT], env=env, text=True).split()


def test_a_change_in_another_file_compiles_again(copy):
    assert [call(copy)[:2], call(copy)[:2]] == [["1", "0"], ["1", "1"]]
    (copy / "numerics/inner.py").write_text(HEAD + "@compiled\ndef inner(): return 2")
    assert call(copy)[:2] == ["2", "0"]


def test_with_nowhere_to_write_the_cache_is_temporary(copy):
    # A file in a folder's place stops even root.
    for blocked in (copy / "numerics/__pycache__", copy / "rivals/__pycache__", copy / "home"):
        blocked.touch()
    value, _, cache = call(copy, HOME=str(copy / "home"), XDG_CACHE_HOME=str(copy / "home"))
    assert value == "1"
    assert not Path(cache).exists()
