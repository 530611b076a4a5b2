"""Estimators written in R."""

import os
import shutil
import subprocess
import time
import tomllib

import numpy as np
import psutil
import pytest
from click.testing import CliRunner
from helpers import COMMAND, DATA, corpus_of, errors, l1, needs_r

from topicrates.cli.main import main
from topicrates.estimators import TopicScore
from topicrates.experiments import (
    InputError,
    assert_rate,
    load_study,
    merge_shards,
    run_study,
    stress,
)
from topicrates.experiments.plugins.r.plugin import RPlugin

pytestmark = needs_r

TOPIC_SCORE = f"{DATA / 'topic_score.R'}:fit"
FIT = """
rm(list = ls())
value <- function() 0
fit <- function(counts, n_topics, ...) {
  topics <- matrix(runif(n_topics * ncol(counts)), n_topics)
  topics[, 1] <- topics[, 1] + value()
  topics / rowSums(topics)
}
"""
FAULTS = """
inner <- function() stop("no luck")
faulty <- function(counts, n_topics, fault) {
  if (nrow(counts) == 100) switch(fault,
    stop = inner(),
    list = return(list(1)),
    na = return(fit(counts, n_topics) * NA),
    shape = return(t(fit(counts, n_topics))),
    quit = quit("no", 3),
    segfault = { system("sleep 600 &"); tools::pskill(Sys.getpid(), 11); Sys.sleep(600) },
    hang = { dir.create(paste0("pid.", Sys.getpid())); repeat {} },
    noise = {
      cat("=!\\n", strrep("x", 1e5)); message("y"); warning("z"); system("echo noise; cat")
      readLines("stdin"); closeAllConnections(); sink(tempfile()); setwd(tempdir())
      assign("writeBin", stop, globalenv())
    }
  )
  fit(counts, n_topics)
}
"""


def loaded(file, text=None):
    if text is not None:
        file.write_text(text, encoding="utf-8")
    return RPlugin.of(file, file.name, "fit").load()


def assert_stopped(folder):
    [pid] = [int(path.suffix[1:]) for path in folder.glob("pid.*")]
    for _ in range(100):
        if not any(p.pid == pid and p.info["status"] != "zombie" for p in psutil.process_iter(["status"])):
            return
        time.sleep(0.1)
    pytest.fail("R is still running")


@pytest.mark.parametrize("n_topics", [2, 5])
def test_topic_score_in_r_agrees_with_ours(n_topics, rng):
    counts = corpus_of(n_topics=n_topics, n_words=80, n_docs=500, doc_length=100)[1]
    counts = counts.multiply(np.arange(500)[:, None] % 3 + 1).tocsr()  # lengths that differ
    ours = TopicScore(n_topics, merge_below=0, random_state=0).fit(counts).components_
    assert l1(loaded(DATA / "topic_score.R")(counts, n_topics, rng), ours) < 1e-7


def test_arguments_arrive_as_data(tmp_path, rng):
    code = r"""
    fit <- function(counts, n_topics, ...) {
      stopifnot(class(counts) == "dgCMatrix", is.null(n_topics), identical(list(...), list(
        n = 1, lambda = c(1, 2.5), flag = TRUE, text = '"); quit() # \u03b1', `a b` = c("x", ""),
        table = list(none = NULL, mixed = list(1, "a")), grid = rbind(c(0, 1, 2), c(3, 4, 5))
      )))
      counts
    }"""
    options = {"n": 1, "lambda": [1, 2.5], "flag": True, "text": '"); quit() # α', "a b": ["x", ""]}
    options |= {"table": {"none": None, "mixed": [1, "a"]}, "grid": np.arange(6).reshape(2, 3)}
    counts = corpus_of(n_words=300, n_docs=200)[1] / 2
    returned = loaded(tmp_path / "echo.R", code)(counts, None, rng, **options)
    np.testing.assert_array_equal(returned, counts.toarray())


def test_every_fault_becomes_a_row_and_nothing_is_left(study, tmp_path, monkeypatch):
    reasons = {
        "stop": "error: RError: no luck",
        "list": "must return a numeric K x p matrix, not list",
        "na": "NaN",
        "shape": "wrong shape",
        "quit": "crash: the worker died (exit code 3)",
        "segfault": "crash: the worker died (Segmentation fault)",
        "hang": "timeout: over the limit of 3 s",
    }
    (tmp_path / "mine.R").write_text(FIT + FAULTS)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    monkeypatch.setattr("tempfile.tempdir", None)
    estimators = f"{{name = 'mine.R:faulty', label = 'f', fault = {['noise', *reasons]}}}"
    report = run_study(study(estimators, replicates=1, top="time_limit = 3"), tmp_path / "out", jobs=1)
    failures = report.results.failures.set_index("estimator")["status"]
    assert len(failures) == len(reasons)
    for fault, reason in reasons.items():
        assert reason in failures[f"f(fault={fault})"]
    assert errors(report)[200].nunique() == 1
    shown = CliRunner().invoke(main, ["replay", str(tmp_path / "out"), "--estimator", "f(fault=stop)"])
    assert 'stop("no luck") at mine.R:10' in shown.output
    assert_stopped(tmp_path)
    assert list((tmp_path / "temporary").iterdir()) == []


def test_r_does_not_outlive_a_killed_driver(study, tmp_path):
    (tmp_path / "mine.R").write_text(FIT + FAULTS)
    path = study("{name = 'mine.R:faulty', fault = 'hang'}", "100")
    with subprocess.Popen([COMMAND, "run", path, "--out", tmp_path / "out", "-j1"]) as driver:
        while not list(tmp_path.glob("pid.*")):
            assert driver.poll() is None
            time.sleep(0.1)
        driver.kill()
    assert_stopped(tmp_path)


def test_one_process_serves_and_shards_give_the_same_rows(study, tmp_path):
    start = "cat('x', file = 'starts', append = TRUE); offset <- runif(1); value <- \\() offset"
    (tmp_path / "mine.R").write_text(FIT + start)
    whole = run_study(path := study("'mine.R:fit'"), tmp_path / "whole", jobs=1)
    assert (tmp_path / "starts").read_text() == "xx"  # once to check the study, and once for all its fits
    assert errors(whole).nunique() == 4
    for part in (1, 2):
        run_study(path, tmp_path / f"part{part}", jobs=1, shard=(part, 2))
    assert errors(merge_shards([tmp_path / "part1", tmp_path / "part2"], tmp_path / "out")).equals(
        errors(whole)
    )


def test_what_r_reads_recomputes_its_rows_and_what_it_writes_does_not(study, tmp_path, monkeypatch, capsys):
    def install(version, library):
        (package := tmp_path / "mypackage/R").mkdir(parents=True, exist_ok=True)
        (package / "code.R").write_text(f"number <- {version}")
        (package.parent / "NAMESPACE").write_text("export(number)")
        (package.parent / "DESCRIPTION").write_text(f"Package: mypackage\nVersion: {version}.0\n")
        (tmp_path / library).mkdir()
        command = ["R", "CMD", "INSTALL", "--no-test-load", "-l", tmp_path / library, package.parent]
        subprocess.run(command, check=True, capture_output=True)

    def put(value):
        for name, text in {
            "near.R": f"near <- {value}",
            "late.R": f"{value}",
            "data.txt": f"{value}",
        }.items():
            (tmp_path / name).write_text(f"{text}\n")

    def run():
        report = run_study(path, tmp_path / "out", jobs=1)
        assert report.results.n_missing == 0
        return report.n_computed, report.results.runs["l1"].iloc[0], "".join(capsys.readouterr())

    code = """source("near.R")
    value <- function() {
      log <- file("log.txt"); writeLines(format(Sys.time(), "%OS6"), log); close(log)
      saveRDS(Sys.time(), kept <- tempfile()); readRDS(kept)
      near + source("late.R")$value + scan("data.txt") + mypackage::number
    }"""
    (tmp_path / "mine.R").write_text(FIT + code)
    monkeypatch.setenv("R_LIBS", os.pathsep.join(str(tmp_path / name) for name in ("first", "second")))
    path = study("'mine.R:fit'", "100", replicates=1)
    put(1)
    assert np.isnan(run()[1])  # the package is missing
    install(1, "second")
    installed = run()[1]
    assert run()[:2] == (0, installed)
    install(2, "first")
    upgraded = run()
    assert upgraded[1] != installed
    assert "mypackage changed" in upgraded[2]
    put(2)
    edited = run()
    assert edited[1] != upgraded[1]
    assert "data.txt, late.R and near.R changed" in edited[2]
    (tmp_path / "mine.R").write_text(FIT)
    assert "mine.R changed" in run()[2]


@pytest.mark.parametrize("is_shared", [True, False])
def test_the_files_travel_as_they_were(study, tmp_path, is_shared, rng):
    (home := tmp_path / "home/parts").mkdir(parents=True)
    (home / "one.R").write_text("source('../two.R')")
    (home / "../two.R").write_text("fit <- function(...) matrix(7)")
    (home / "../mine.R").write_text("source('parts/one.R', chdir = TRUE)")
    plugin = load_study(study("'home/mine.R:fit'")).methods[0].plugin
    (home / "../two.R").write_text("stop('edited')")
    if not is_shared:
        shutil.rmtree(home.parent)
    assert plugin.load()(corpus_of(n_docs=10)[1], 1, rng).tolist() == [[7]]


@pytest.mark.parametrize(
    ("code", "entry", "message"),
    [
        ("fit <- function(", "'mine.R:fit'", "unexpected end of input"),
        ("library(absent)", "'mine.R:fit'", "no package called .absent"),
        (FIT, "'other.R:fit'", "there is no file"),
        (FIT, "'mine.R:sum'", "unknown function 'sum'"),
        (FIT, "'mine.R:value'", "fewer than two arguments"),
        (FIT + FAULTS, "{name = 'mine.R:faulty', faul = 1}", "unknown option 'faul'"),
        (FIT, "{name = 'mine.R:fit', day = 2024-01-01}", "cannot be given the option day"),
    ],
)
def test_a_bad_entry_is_refused(study, tmp_path, code, entry, message):
    (tmp_path / "mine.R").write_text(code)
    with pytest.raises(InputError, match=message):
        load_study(study(entry))


def test_only_estimators_and_only_with_r(study, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="only estimators can be written in R"):
        load_study(study("'topic-score'", top="metrics = ['mine.R:fit']"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="apt install r-base-core r-cran-matrix"):
        load_study(study(repr(TOPIC_SCORE)))


def test_a_new_study_in_r_confirms_its_claim(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(main, ["new", "demo", "--language", "r"]).exit_code == 0
    assert (tmp_path / "demo/estimator.R").exists()
    assert run_study("demo/demo.toml", "out", jobs=1).passed


def test_gates_plans_and_searches_take_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DATA / "topic_score.R", "mine.R")
    (tmp_path / "guess.R").write_text(FIT)
    small = {"n_topics": 3, "n_words": 40, "doc_length": 100, "n_docs": [200, 600, 2000], "replicates": 4}
    with pytest.raises(AssertionError, match="slope"):
        assert_rate("guess.R:fit", jobs=1, **small)
    plan = ["plan", "--error", "0.2", "--set", "n_words=40", "--estimator", "mine.R:fit"]
    assert CliRunner().invoke(main, plan).exit_code == 0
    ranges = {"n_words": [20, 40], "n_docs": [100, 200]}
    stress("guess.R:fit", "mine.R:fit", out="worst", trials=4, ranges=ranges, jobs=1)
    worst = tomllib.loads((tmp_path / "worst/worst.toml").read_text())
    assert worst["estimators"][0]["name"] == f"{tmp_path / 'guess.R'}:fit"
