"""Whatever users' code really reads recomputes its rows when it changes, and nothing else does."""

import os
import pickle
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from helpers import COMMAND

import topicrates.experiments
from topicrates.experiments import load_study, report_folder, run_study
from topicrates.experiments.provenance import digests
from topicrates.experiments.storage.recipes import make_plan

STUDY = "replicates = 1\nestimators = ['mine.py:fit']\nmodel = {n_words = 20, n_docs = 30}\n"
FIT = """
import importlib, importlib.util, multiprocessing, os, pathlib, pickle, subprocess, sys, tempfile
import numpy as np
HERE = pathlib.Path(__file__).parent

def read():
    return float((HERE / "child.txt").read_text())

def fit(counts, n_topics, rng):
    value = 0
    {}
    topics = np.ones((n_topics, counts.shape[1]))
    topics[:, 0] += value
    return topics / topics.sum(axis=1, keepdims=True)
"""
# Each way of reading a number, with the file that holds it and that file's content.
WAYS = {
    "by_name.py": ("value += importlib.import_module('by_' + 'name').V", "V = {}"),
    "lib/far.py": ("sys.path.insert(0, str(HERE / 'lib')); import far; value += far.V", "V = {}"),
    "site-packages/pkg/core.py": ("import pkg.core; value += pkg.core.V", "V = {}"),
    "by_path.py": (
        "spec = importlib.util.spec_from_file_location('x', HERE / 'by_path.py'); "
        "spec.loader.exec_module(x := importlib.util.module_from_spec(spec)); value += x.V",
        "V = {}",
    ),
    "data.txt": ("value += np.loadtxt(HERE / 'data.txt')", "{}"),
    "relative.txt": ("value += float(open('relative.txt').read())", "{}"),
    "prior.pickle": ("value += pickle.load(open(HERE / 'prior.pickle', 'rb'))", "I{}\n."),
    "argument.txt": ("value += float(subprocess.check_output(['cat', HERE / 'argument.txt']))", "{}"),
    "child.txt": ("value += multiprocessing.get_context('spawn').Pool(1).apply(read)", "{}"),
}


def write(folder, *lines):
    (folder / "study.toml").write_text(STUDY)
    (folder / "mine.py").write_text(FIT.format("\n    ".join(lines)))


def run(folder, **changes):
    report = run_study(folder / "study.toml", folder / "out", jobs=1, **changes)
    return report.n_computed, report.results.runs["l1"].iloc[0]


def test_every_way_of_reading_is_seen_and_named(tmp_path, monkeypatch, capsys):
    def put(value):
        for name, (_, content) in WAYS.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content.format(value))
            os.utime(tmp_path / name, (value, value))

    monkeypatch.chdir(tmp_path)
    put(1)
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    write(tmp_path, *(line for line, _ in WAYS.values()))
    first = run(tmp_path)
    assert (first[0], run(tmp_path)) == (1, (0, first[1]))
    put(2)
    second = run(tmp_path)
    assert second[0] == 1
    assert second[1] > first[1]
    assert (
        "1 stored fits are set aside: argument.txt, by_name.py, by_path.py and 6 more changed"
        in capsys.readouterr().err
    )
    put(1)
    assert run(tmp_path) == (0, first[1])  # the earlier rows were kept


def test_a_compiled_extension_is_an_input(tmp_path):
    source = Path(np.__file__).parent / "random" / f"_sfc64{sysconfig.get_config_var('EXT_SUFFIX')}"
    (tmp_path / "ext").mkdir()
    copy = Path(shutil.copy(source, tmp_path / "ext"))
    write(tmp_path, "import ext._sfc64")
    assert [run(tmp_path)[0], run(tmp_path)[0]] == [1, 0]
    copy.write_bytes(copy.read_bytes() + b"\0")
    assert run(tmp_path)[0] == 1


def test_another_copy_earlier_on_the_path_is_seen(tmp_path, monkeypatch):
    write(tmp_path, "import twice; value = twice.V")
    for value in (1, 2):
        (tmp_path / f"v{value}").mkdir()
        (tmp_path / f"v{value}/twice.py").write_text(f"V = {value}")
        monkeypatch.syspath_prepend(tmp_path / f"v{value}")
        assert run(tmp_path)[0] == 1


def test_a_crash_and_a_missing_module_are_recomputed_once_mended(tmp_path):
    write(tmp_path, "importlib.import_module('la' + 'te')")
    statuses = []
    for text in (None, "import os; os.abort()", ""):
        if text is not None:
            (tmp_path / "late.py").write_text(text)
        statuses.append(run_study(tmp_path / "study.toml", tmp_path / "out", 1).results.runs["status"][0][:5])
    assert statuses == ["error", "crash", "ok"]


def test_what_the_code_writes_is_no_input(tmp_path):
    write(
        tmp_path,
        "print(os.getpid(), file=open(HERE / 'log.txt', 'a'), flush=True); open(HERE / 'log.txt').read()",
        "folder = tempfile.mkdtemp(dir=HERE); os.system(f'echo $$ > {folder}/x'); open(f'{folder}/x').read()",
    )
    assert run(tmp_path)[0] == 1
    (tmp_path / "log.txt").unlink()
    shutil.rmtree(next(tmp_path.glob("tmp*")))
    assert run(tmp_path)[0] == 0


def test_rows_of_two_versions_are_never_mixed(tmp_path):
    write(tmp_path, "value = read(); os.system(f'echo 2 > {HERE}/child.txt')")
    (tmp_path / "study.toml").write_text(STUDY.replace("replicates = 1", "replicates = 2"))
    (tmp_path / "child.txt").write_text("1")
    assert run_study(tmp_path / "study.toml", tmp_path / "out", 1).results.n_missing == 2
    assert report_folder(tmp_path / "out").results.n_missing == 2
    assert run_study(tmp_path / "study.toml", tmp_path / "out", 1).results.n_missing == 0


def test_a_copied_folder_follows_its_own_files(tmp_path):
    (first := tmp_path / "first").mkdir()
    write(first, "value = read()")
    (first / "child.txt").write_text("1")
    run(first)
    copy = shutil.copytree(first, tmp_path / "copy")
    assert run(copy)[0] == 0
    (copy / "child.txt").write_text("2")
    assert run(copy)[0] == 1


def test_a_plugin_follows_our_estimators_but_not_our_reports(tmp_path):
    ours = tmp_path / "install/topicrates"
    for folder in ("analysis", "estimators"):
        source = Path(topicrates.experiments.__file__).parents[1] / folder
        shutil.copytree(source, ours / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in ("cli", "experiments", "simulate"):
        (ours / folder).symlink_to(source.with_name(folder))
    write(tmp_path, "import topicrates.estimators as te, topicrates.analysis.tables; te.NMF")

    def output_after(file, text):
        with (ours / file).open("a") as source:
            print(text, file=source)
        env = {**os.environ, "PYTHONPATH": str(ours.parent)}
        return subprocess.check_output(
            [COMMAND, "run", "study.toml"], cwd=tmp_path, env=env, stderr=subprocess.STDOUT, text=True
        )

    assert "(1 new, 0 failed)" in output_after("analysis/formula.py", "")
    assert "(0 new" in output_after("analysis/formula.py", "MESSAGE = 'reworded'")
    assert "set aside: topicrates.estimators.rivals changed" in output_after(
        "estimators/rivals/lsi.py", "X = 1"
    )


@pytest.mark.parametrize(
    ("library", "changed"),
    [
        ("pydantic", set()),
        ("tomotopy", {"lda-gibbs"}),
        ("anchortopics", {"anchortopics"}),
        ("scipy", {"topic-score", "lda-gibbs", "anchortopics"}),
    ],
)
def test_a_new_library_changes_the_recipes_that_use_it(library, changed, monkeypatch):
    pytest.importorskip("tomotopy"), pytest.importorskip("anchortopics")
    study = load_study({"estimators": ["topic-score", "lda-gibbs", "anchortopics"]})
    before, version = make_plan(study).recipes, digests.importlib.metadata.version
    monkeypatch.setattr(
        digests.importlib.metadata, "version", lambda name: version(name) + "1" * (name == library)
    )
    assert {label for label, recipe in make_plan(study).recipes.items() if recipe != before[label]} == changed


def test_dropping_a_metric_computes_only_the_rows_that_it_failed(tmp_path, capsys):
    def broken(trial):
        return 1 / (trial.counts.shape[0] - 30)

    def computed(*metrics):
        model = {"n_words": 20, "n_docs": [30, 40]}
        study = {
            "estimators": ["corpus-frequency"],
            "replicates": 1,
            "metrics": list(metrics),
            "model": model,
        }
        report = run_study(study, tmp_path, jobs=1)
        assert ("w_mean" in report.results.runs) == ("w_mean" in metrics)
        return report.n_computed

    assert [computed("l1", "w_mean", broken), computed("l1", "w_mean"), computed("l1")] == [2, 1, 0]
    assert computed("l1", "w_max") == 2
    assert "2 stored fits are set aside: the metrics changed" in capsys.readouterr().err


NOTEBOOK = """
import dataclasses, functools, numba, typing
from topicrates.experiments.provenance.digests import object_digest
SCALE = 1
@numba.njit
def kernel(x): return x
@dataclasses.dataclass
class Mine(typing.Generic[typing.TypeVar("T")]):
    size: int | None = 3
    @property
    def half(self): return self.size / 2
    def fit(self, counts):
        return kernel(SCALE) * fit(counts, times=2) if counts in {"a", "b", "c"} else Mine
def fit(counts, times=1):
    return [fit(each, times=times - 1) for each in counts]
print(object_digest(functools.partial(Mine, 1)))
"""


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("def fit(counts, times=1):", "# a comment\n\ndef fit(counts, times=1):\n    'A docstring.'", True),
        ("SCALE = 1", "SCALE = 2", False),
        ("return x", "return -x", False),
        ("self.size / 2", "self.size / 3", False),
        ("times=times - 1", "other=times - 1", False),
    ],
)
def test_a_notebooks_digest_follows_what_the_code_does(old, new, is_same):
    def printed(text, seed):
        return subprocess.check_output(
            [sys.executable, "-c", text], env={**os.environ, "PYTHONHASHSEED": seed}
        )

    assert (printed(NOTEBOOK, "1") == printed(NOTEBOOK.replace(old, new), "2")) == is_same


def test_array_options_are_told_apart():
    first, second = np.zeros((2, 5000))
    second[2500] = 1
    assert (
        digests.digest(first) == digests.digest(pickle.loads(pickle.dumps(first))) != digests.digest(second)
    )
