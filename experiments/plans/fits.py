"""The errors of any estimator on the corpora of a plan, measured as a study measures them."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from topicrates.analysis.results import OK
from topicrates.estimators.registry import ESTIMATORS
from topicrates.experiments.errors import InputError
from topicrates.experiments.execution.supervisor import Supervisor
from topicrates.experiments.plugins.finder import reference_name
from topicrates.experiments.replicate.sources import Source
from topicrates.experiments.replicate.task import draw, fit_and_score
from topicrates.experiments.spec.grid import Cell
from topicrates.experiments.spec.study import load_study
from topicrates.experiments.spec.texts import as_entry
from topicrates.experiments.spec.twins import checked_estimator
from topicrates.simulate import Model, Truth

MAX_TOKENS = 20_000_000  # in one corpus
LEAST_TARGET = 1e-6

Measure = Callable[[Source, Model, int], float]  # the l1 of one replicate


class FitError(InputError):
    """The estimator failed on one corpus."""


@dataclass(frozen=True, eq=False)
class Drawn(Source):
    """A truth that is already drawn, so that only its counts are left to chance."""

    def draw_truth(self, model: Model, rng: np.random.Generator) -> tuple[Truth, csr_array | None]:
        assert self.twin is not None
        return self.twin, None


@contextmanager
def measuring(estimator: Any, seed: int) -> Iterator[Measure]:
    """`estimator` is a name, a `file.py:function`, a function or a class. Raises InputError if unusable."""
    if isinstance(name := as_entry(estimator).get("name"), str) and name in ESTIMATORS:
        checked_estimator(name, 2, seed)
    study = load_study({"estimators": [estimator], "seed": seed})
    if len(study.methods) > 1:
        raise InputError("a plan takes one value for each option of an estimator")
    [method] = study.methods

    def measure(source: Source, model: Model, replicate: int) -> float:
        [task] = study.tasks(Cell(model, source, {}, str(model.n_docs)), replicate, [method])
        # Only users' code needs a process of its own, which takes seconds to start.
        [outcome] = (
            supervisor.outcomes(task) if method.plugin else [fit_and_score(task, method, *draw(task)[:2])]
        )
        if outcome.status != OK:
            name = reference_name(estimator)
            raise FitError(f"{name} failed on {model.n_docs:,} documents ({outcome.status})")
        return outcome.values["l1"]

    with closing(Supervisor(study.folder, {})) as supervisor, threadpool_limits(1):
        yield measure


def check_target(target: float, n_topics: int) -> None:
    if not LEAST_TARGET <= target < 2 * n_topics:
        raise InputError(
            f"the error must be at least {LEAST_TARGET:g} and below {2 * n_topics}, the most that "
            f"{n_topics} topics can have; got {target:g}"
        )
