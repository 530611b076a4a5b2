import importlib
import sys

import pytest
from helpers import MINE

from topicrates.experiments import InputError, load_study, run_study
from topicrates.experiments.plugins import plugin

SMALL = {"replicates": 1, "model": {"n_words": 20, "n_docs": 30}}
SMOOTH = """
import numba, numpy as np, cfg

@numba.njit
def same(x): return x

def flat(counts, n_topics, value):
    topics = np.ones((n_topics, counts.shape[1]))
    topics[:, 0] += value
    return topics / topics.sum(axis=1, keepdims=True)

def fit(counts, n_topics, rng):
    return flat(counts, n_topics, cfg.S + cfg.Options.shift + cfg.TABLE["x"])
"""
CFG = "import threading\nLOCK = threading.Lock()\nS = 1\nTABLE = {'x': 0}\nclass Options: shift = 0"


@pytest.fixture
def session(tmp_path, monkeypatch):
    """The user's two modules, imported as in a notebook."""
    (tmp_path / "cfg.py").write_text(CFG)
    (tmp_path / "smooth.py").write_text(SMOOTH)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    yield importlib.import_module("cfg"), importlib.import_module("smooth")
    del sys.modules["cfg"], sys.modules["smooth"]


def error_of(estimator):
    return run_study({"estimators": [estimator], **SMALL}, "out", jobs=1).results.runs["l1"].iloc[0]


def test_what_a_notebook_sets_reaches_the_workers(session):
    cfg, smooth = session

    def lazy(counts, n_topics, rng):
        import cfg

        return smooth.flat(counts, n_topics, cfg.S)

    before = error_of(smooth.fit)
    cfg.S, cfg.Options.shift, cfg.TABLE["x"] = 2, 3, 4
    changed = error_of(smooth.fit)
    cfg.S = 9
    assert before < changed == error_of(lazy)


def test_a_session_that_differs_from_the_files_is_refused_where_either_could_be_meant(session, tmp_path):
    cfg, smooth = session
    load_study({"estimators": ["smooth.py:fit", smooth.fit]})
    cfg.S = 5
    with pytest.raises(InputError, match=r"cfg\.S has one value in this session and another in its file"):
        load_study({"estimators": ["smooth.py:fit"]})
    (tmp_path / "cfg.py").write_text(CFG.replace("S = 1", "S = 77"))
    with pytest.raises(InputError, match=r"cfg\.py was edited after this session imported it"):
        load_study({"estimators": [smooth.fit]})
    importlib.reload(cfg)
    assert load_study({"estimators": [smooth.fit]}).methods[0].plugin.settings == {}


@pytest.mark.parametrize(
    ("line", "cause"),
    [("time.sleep(600)", "it took over 2 s"), ("ctypes.string_at(0)", "Segmentation fault")],
)
def test_an_import_that_hangs_or_crashes_is_named(study, tmp_path, monkeypatch, line, cause):
    monkeypatch.setattr(plugin, "IMPORT_SECONDS", 0)
    (tmp_path / "mine.py").write_text(f"import ctypes, time\n{line}")
    with pytest.raises(InputError, match=rf"cannot load mine\.py:fit: .*{cause}"):
        load_study(study(top="time_limit = 2"))


@pytest.mark.parametrize("name", ["mine.py", "my-code.py"])
def test_a_plugin_can_call_joblib_on_its_own_functions(study, tmp_path, name):
    code = """
from joblib import Parallel, delayed
def square(x): return FLOOR * x * x
def parallel(counts, n_topics, rng, backend=None):
    assert Parallel(2, backend=backend)(delayed(square)(x) for x in (2, 3)) == [4, 9]
    return fit(counts, n_topics, rng)
"""
    (tmp_path / name).write_text(MINE + code)
    path = study(f"'{name}:parallel', {{name = '{name}:parallel', backend = 'loky'}}", "100", replicates=1)
    assert run_study(path, tmp_path / "out", jobs=1).results.runs["status"].tolist() == ["ok", "ok"]


def test_helpers_of_one_name_are_kept_apart_or_refused(tmp_path):
    for number, name in enumerate("ab"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "cfg.py").write_text(CFG.replace("S = 1", f"S = {number}"))
        (tmp_path / name / "smooth.py").write_text(SMOOTH)
    files = [f"{tmp_path / name}/smooth.py" for name in "ab"]
    report = run_study({"estimators": [f"{file}:fit" for file in files], **SMALL}, tmp_path / "out")
    assert report.results.runs["l1"].nunique() == 2
    with pytest.raises(InputError, match="both imported as 'cfg'"):  # a metric runs beside the estimator
        load_study({"estimators": [f"{files[0]}:fit"], "metrics": [f"{files[1]}:same"]})
