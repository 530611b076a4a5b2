"""One line for someone else's test suite. docs/gate.md is the manual."""

import re
import tempfile
from dataclasses import replace
from math import inf
from numbers import Real
from os import PathLike
from typing import Any

from topicrates.analysis.report import Outputs
from topicrates.analysis.results import Results
from topicrates.estimators.registry import ESTIMATORS
from topicrates.experiments.errors import InputError
from topicrates.experiments.gates.designs import REPLICATES, SEED, grid_with
from topicrates.experiments.gates.places import folder_of
from topicrates.experiments.gates.records import MARK, read_record, recorded_errors, write_record
from topicrates.experiments.gates.replay import replay_line
from topicrates.experiments.gates.rules import (
    MARGIN,
    MAX_EXCESS,
    Problem,
    Rate,
    Ratio,
    failed_fits,
    judge_rate,
    judge_ratio,
)
from topicrates.experiments.plugins.finder import is_file
from topicrates.experiments.run import run_study
from topicrates.experiments.spec.study import Study, study_of
from topicrates.experiments.spec.texts import as_entry


def assert_rate(
    estimator: Any,
    slope: float = 0.5,
    margin: float = MARGIN,
    *,
    against: str = "p/(Nn)",
    max_level: float | None = None,
    max_excess: float | None = MAX_EXCESS,
    replicates: int = REPLICATES,
    seed: int = SEED,
    jobs: int = -1,
    **model: Any,
) -> Rate:
    """Raise AssertionError unless the l1 error's log-log slope on `against` is confirmed as slope ± margin.

    A slope cannot see a constant, so the level is limited too. The slope and the level are printed.

    Parameters
    ----------
    estimator : anything that a study's `estimators` takes.
    max_level : a limit on the error over against^slope, averaged over all designs.
    max_excess : a limit, in each design, on the error over the one predicted for Topic-SCORE with the true
        vertices. None lifts it, and so do bursts, duplicates and outliers, which have no prediction.
    model : settings that replace those of every design.
    """
    __tracebackhide__ = True
    limits = {"max_level": max_level, "max_excess": max_excess}
    _check_positive(**{name: limit for name, limit in limits.items() if limit is not None})
    claim = {"name": "rate", "against": against, "slope": slope, "margin": margin}
    study = _study({"estimator": estimator}, ["l1_predicted"], replicates, seed, model, claim)
    is_predicted = not any(cell.model.is_contaminated for cell in study.cells)
    rate, problems = judge_rate(
        _run(study, jobs), study.outputs.claims[0], max_level, max_excess if is_predicted else None
    )
    _require_none(problems, study, f"{rate}\n")
    print(rate)
    return rate


def assert_no_worse(
    estimator: Any,
    baseline: Any,
    margin: float = MARGIN,
    *,
    replicates: int = REPLICATES,
    seed: int = SEED,
    jobs: int = -1,
    **model: Any,
) -> Ratio:
    """Raise AssertionError unless the l1 error is at most 1 + margin times the baseline's.

    `baseline` is another estimator, or the path of a file that `record_errors` wrote with the same keywords.
    Both see the same corpora. The ratio is printed.
    """
    __tracebackhide__ = True
    _check_positive(margin=margin)
    if _is_path(baseline):
        study = _study({"estimator": estimator}, [MARK], replicates, seed, model)
        record = read_record(path := folder_of([baseline]) / baseline, study)
        runs = _run(study, jobs).runs
        errors = recorded_errors(record, path, runs)
    else:
        study = _study({"estimator": estimator, "baseline": baseline}, [], replicates, seed, model)
        runs, others = (rows for _, rows in _run(study, jobs).runs.groupby("estimator", sort=False))
        errors = others["l1"].to_numpy()
    ratio, problems = judge_ratio(runs, errors, margin)
    _require_none(problems, study, f"{ratio}\n")
    print(ratio)
    return ratio


def record_errors(
    estimator: Any,
    path: str | PathLike[str],
    *,
    replicates: int = REPLICATES,
    seed: int = SEED,
    jobs: int = -1,
    **model: Any,
) -> None:
    """Write the estimator's errors to `path`, as a baseline for `assert_no_worse`. Every fit must succeed."""
    __tracebackhide__ = True
    study = _study({"estimator": estimator}, [MARK], replicates, seed, model)
    write_record(folder_of([path]) / path, study, _run(study, jobs).runs)


def _study(
    estimators: dict[str, Any],
    metrics: list[str],
    replicates: int,
    seed: int,
    model: dict[str, Any],
    *claims: dict[str, Any],
) -> Study:
    entries = [as_entry(entry) | {"label": label} for label, entry in estimators.items()]
    if any(isinstance(value, list) or key == "where" for entry in entries for key, value in entry.items()):
        raise InputError(
            "a gate tries one estimator on every design, so it takes no list of options or `where`"
        )
    settings = {"estimators": entries, "metrics": ["l1", *metrics], "claims": list(claims)}
    named = [*(entry.get("name") for entry in entries), model.get("generator")]
    places = [name.rpartition(":")[0] for name in named if isinstance(name, str)]
    folder = folder_of(place for place in places if is_file(place))
    study = study_of(settings | {"grid": grid_with(model), "replicates": replicates, "seed": seed}, folder)
    if replicates < 2:
        raise InputError(f"an interval needs at least 2 replicates; got {replicates}")
    return study


def _run(study: Study, jobs: int) -> Results:
    """The study's rows. Raises AssertionError if a fit failed."""
    __tracebackhide__ = True
    with tempfile.TemporaryDirectory() as folder:
        results = run_study(replace(study, outputs=Outputs()), folder, jobs, progress=False).results
    _require_none(failed_fits(results.runs), study)
    return results


def _require_none(problems: list[Problem], study: Study, measured: str = "") -> None:
    __tracebackhide__ = True
    if not problems:
        return
    fit = problems[0].fit
    cell, methods = study.cells[fit["cell"]], [m for m in study.methods if m.label == fit["estimator"]]
    [task] = study.tasks(cell, int(fit["replicate"]), methods)
    error = "" if fit.isna()["l1"] else f", with l1 = {fit['l1']:.6g}"
    raise AssertionError(
        "".join(f"{problem.text}\n" for problem in problems)
        + f"{measured}The worst fit is replicate {task.replicate} of {cell}{error}. To replay it:\n"
        + replay_line(task)
    )


def _is_path(baseline: Any) -> bool:
    if isinstance(baseline, str):
        name = as_entry(baseline)["name"]
        return name not in ESTIMATORS and not re.search(r"(:\w+|\.[Rr]:.+)$", name)
    return isinstance(baseline, PathLike)


def _check_positive(**numbers: Any) -> None:
    for name, value in numbers.items():
        if not (isinstance(value, Real) and 0 < float(value) < inf):
            raise InputError(f"{name} must be a positive number; got {value!r}")
