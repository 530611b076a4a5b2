"""`stress`: property-based testing for estimators."""

from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from topicrates.analysis.formula import check_names
from topicrates.experiments.errors import InputError
from topicrates.experiments.plugins.finder import reference_name
from topicrates.experiments.search.bench import Bench, Measurement, open_bench
from topicrates.experiments.search.outputs import FILES, Search, write_search
from topicrates.experiments.search.space import HOME, PAPERS_CONSTANTS, Space, make_space, papers_condition
from topicrates.experiments.search.steps import FINAL, Weakness, confirm, explore, is_weak, shrink
from topicrates.experiments.spec.grid import Cell
from topicrates.experiments.spec.study import load_study
from topicrates.experiments.storage.folder import Owner, check_folder, publish
from topicrates.simulate.assumptions import PROPERTIES

ORACLE = "oracle-weights"
# This tolerance changes its error by under 1%, and makes it several times as fast.
QUICK_ORACLE = {"name": ORACLE, "label": ORACLE, "tolerance": 1e-4}
TRIALS = 1500
RIVAL_LIMIT, ORACLE_LIMIT = 1.15, 2.0
DETECTABLE = "detection >= 2"  # below the threshold only an oracle can learn, so its lead proves nothing


def stress(
    estimator: Any,
    against: Any = None,
    *,
    out: str | Path,
    trials: int = TRIALS,
    model_class: str = "identified",
    constants: tuple[float, float, float] = PAPERS_CONSTANTS,
    ranges: dict[str, Any] | None = None,
    where: str | None = None,
    generator: Any = None,
    limit: float | None = None,
    seed: int = 1,
    time_limit: float = 30,
    jobs: int = -1,
    progress: bool | None = None,
) -> Search:
    """Search for the designs on which `estimator` does worst, and write what is found into `out`.

    Parameters
    ----------
    estimator, against : anything that a study's `estimators` takes. By default the baseline knows W.
    model_class : "paper" (Assumptions 1 to 3 with `constants`), "identified" or "contaminated".
    ranges : for any setting, a pair (low, high), a list of choices, or one value.
    where : a condition on a design's settings and properties.
    generator : the user's own model. Only the sizes and `ranges` are then searched.
    limit : the ratio of errors above which a design is a weakness; by default 1.15, or 2 with W known.

    Raises
    ------
    InputError for an argument or a folder that cannot be used, or ranges that hold no usable design.
    """
    space = make_space(model_class, ranges or {}, generator is not None)
    limit = (ORACLE_LIMIT if against in (None, ORACLE) else RIVAL_LIMIT) if limit is None else limit
    if trials < 1 or not limit > 0:
        raise InputError(f"trials and limit must be positive; got {trials} and {limit}")
    condition = _condition(model_class, constants, where, against in (None, ORACLE), space)
    own, baseline = _entry(estimator), _entry(QUICK_ORACLE if against is None else against)
    if baseline["label"] == own["label"]:
        baseline["label"] += " (baseline)"
    settings: dict[str, Any] = {
        "seed": seed,
        "time_limit": time_limit,
        "estimators": [own, baseline, {"name": "corpus-frequency", "label": "no topics"}],
        "model": {} if generator is None else {"generator": generator},
    }
    study = load_study({**settings, "name": "search", "model": {}})
    if len(study.methods) > 3:
        raise InputError("a search takes one value for each option of an estimator")
    owner = Owner(f"the search of {own['label']} against {baseline['label']}")
    check_folder(Path(out), owner, FILES)
    is_allowed = partial(is_in_class, model_class)
    is_hidden = None if progress is None else not progress
    with (
        open_bench(study, Path(out, "search"), jobs, settings["model"], condition, is_allowed) as bench,
        tqdm(total=trials, desc="searching", unit="design", leave=False, disable=is_hidden) as bar,
    ):
        explored = explore(bench, space, trials, seed, bar.update)
        bar.set_description("confirming and shrinking")
        weaknesses, worst = _conclude(bench, space, confirm(bench, explored), limit)
    search = Search(own["label"], baseline["label"], limit, weaknesses, worst, explored)
    publish(Path(out), owner, FILES, None, partial(write_search, search, settings))
    return search


def _conclude(
    bench: Bench, space: Space, confirmed: list[Measurement], limit: float
) -> tuple[list[Weakness], Measurement]:
    """At most two weaknesses, a ratio and a failure; and the design of highest ratio, measured afresh."""
    fitted = [each for each in confirmed if not (each.flaw or each.failures)]
    failing = [each for each in confirmed if each.failures and not each.flaw]
    highest = sorted(fitted, key=lambda each: each.ratio().low)[-1:]
    suspects = [*highest, *sorted(failing, key=lambda each: len(each.failures))[-1:]]
    shrunk = [shrink(bench, space, each, limit) for each in suspects if is_weak(each, limit)]
    return list(filter(None, shrunk)), bench.measure([[*suspects, *confirmed][0].design], FINAL)[0]


def _entry(estimator: Any) -> dict[str, Any]:
    entry = dict(estimator) if isinstance(estimator, dict) else {"name": estimator}
    options = ", ".join(f"{name}={value}" for name, value in entry.items() if name != "name")
    return {"label": reference_name(entry.get("name")) + f"({options})" * bool(options), **entry}


def _condition(
    model_class: str, constants: tuple[float, float, float], where: str | None, has_oracle: bool, space: Space
) -> str:
    try:
        check_names(where or "1", [*HOME, *PROPERTIES, *space.dimensions])
    except ValueError as error:
        raise InputError(f"where: {error}") from None
    parts = [papers_condition(*constants)] * (model_class == "paper") + [DETECTABLE] * has_oracle
    return " and ".join([*parts, *([f"({where})"] if where else [])]) or "1"


def is_in_class(model_class: str, cell: Cell) -> bool:
    """Whether a generator's models are identified is for its author to say."""
    model = cell.model
    if cell.source.generator:
        return True
    if model_class == "paper":
        return model.has_anchors and not model.is_contaminated
    return model.is_identified and (model_class == "contaminated" or not model.is_contaminated)
