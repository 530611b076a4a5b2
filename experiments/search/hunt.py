"""`stress`: property-based testing for estimators."""

from functools import partial
from math import isfinite
from pathlib import Path
from typing import Any

from tqdm import tqdm

from topicrates.analysis.formula import check_names
from topicrates.experiments.errors import InputError
from topicrates.experiments.execution.memory import workers_for
from topicrates.experiments.search.bench import Bench, Measurement, open_bench
from topicrates.experiments.search.entrants import NO_TOPICS, ORACLE, QUICK_ORACLE, baselines, entry
from topicrates.experiments.search.outputs import FILES, Search, write_search
from topicrates.experiments.search.space import PAPERS_CONSTANTS, Space, make_space, papers_condition
from topicrates.experiments.search.steps import (
    CONFIRMING,
    FINAL,
    Weakness,
    confirm,
    explore,
    is_weak,
    shrink,
    suspects,
)
from topicrates.experiments.spec.grid import DEFAULTS, Cell
from topicrates.experiments.spec.study import load_study
from topicrates.experiments.storage.folder import Owner, check_folder, publish
from topicrates.simulate.assumptions import PROPERTIES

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
        `against` may be a list, whose best counts on each design; "rivals" is all that do not see the truth.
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
    own = entry(estimator, generator is None)
    rivals, screen = baselines(QUICK_ORACLE if against is None else against, own, generator is None)
    has_oracle = any(each.get("name") == ORACLE for each in rivals)
    limit = (ORACLE_LIMIT if has_oracle else RIVAL_LIMIT) if limit is None else limit
    if trials < 1 or not limit > 0:
        raise InputError(f"trials and limit must be positive; got {trials} and {limit}")
    condition = _condition(model_class, constants, where, has_oracle, space)
    settings: dict[str, Any] = {
        "seed": seed,
        "time_limit": time_limit,
        "estimators": [own, *rivals, NO_TOPICS],
        "model": {} if generator is None else {"generator": generator},
    }
    study = load_study({**settings, "name": "search", "model": {}})
    if len(study.methods) > len(settings["estimators"]):
        raise InputError("a search takes one value for each option of an estimator")
    names = [method.name for method in study.methods]
    workers = workers_for(
        [(f"the design with {text}", model, names) for text, model in space.largest()], jobs
    )
    # A study adds to an entry's label each option that stands in a list, as a vector must.
    labels = [method.label for method in study.methods[1:-1]]
    screen = [label for label, each in zip(labels, rivals, strict=True) if each["label"] in screen]
    owner = Owner(f"the search of {own['label']} against {', '.join(labels)}")
    check_folder(Path(out), owner, FILES)
    is_allowed = partial(is_in_class, model_class)
    is_hidden = None if progress is None else not progress
    with (
        open_bench(study, Path(out, "search"), workers, settings["model"], condition, is_allowed) as bench,
        tqdm(total=trials, desc="searching", unit="design", leave=False, disable=is_hidden) as bar,
    ):
        explored = explore(bench.against(screen), space, trials, seed, bar.update)
        bar.set_description("confirming and shrinking")
        screened = confirm(bench.against(screen), explored)
        confirmed = bench.measure(suspects(screened) or [each.design for each in screened], CONFIRMING)
        weaknesses, worst = _conclude(bench, space, confirmed, limit)
    search = Search(own["label"], labels, limit, weaknesses, worst, explored, confirmed)
    publish(Path(out), owner, FILES, None, partial(write_search, search, settings))
    return search


def _conclude(
    bench: Bench, space: Space, confirmed: list[Measurement], limit: float
) -> tuple[list[Weakness], Measurement]:
    """At most two weaknesses, a ratio and a failure; and the design of highest ratio, measured afresh."""
    fitted = [each for each in confirmed if not (each.flaw or each.failures)]
    failing = [each for each in confirmed if each.failures and not each.flaw]
    highest = sorted(fitted, key=lambda each: each.ratio().low)[-1:]
    chosen = [*highest, *sorted(failing, key=lambda each: len(each.failures))[-1:]]
    # From here on a design keeps its rival. The best of several on the last corpora would owe it to luck.
    shrunk = [shrink(bench.against([m.rival]), space, m, limit) for m in chosen if is_weak(m, limit)]
    worst = [*chosen, *confirmed][0]
    last = bench.against([worst.rival]) if worst.rival else bench
    return list(filter(None, shrunk)), last.measure([worst.design], FINAL)[0]


def _condition(
    model_class: str, constants: tuple[float, float, float], where: str | None, has_oracle: bool, space: Space
) -> str:
    try:
        check_names(where or "1", [*DEFAULTS, *PROPERTIES, *space.dimensions])
    except ValueError as error:
        raise InputError(f"where: {error}") from None
    if not all(map(isfinite, constants)):
        raise InputError(f"the constants must be finite; got {constants}")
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
