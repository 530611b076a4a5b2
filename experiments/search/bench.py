"""Measure an estimator against its baselines on any designs, with the runner and the store of a study."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from topicrates.analysis.regression import ALPHA, Estimates, Floats, Interval, estimate_cell
from topicrates.analysis.results import OK
from topicrates.experiments.errors import InputError
from topicrates.experiments.execution.supervisor import Reporter, Supervisor, Sweep
from topicrates.experiments.execution.sweep import compute, is_missing
from topicrates.experiments.plugins.finder import PluginFinder
from topicrates.experiments.replicate.methods import Method
from topicrates.experiments.replicate.task import DATA_STREAM, Outcome, Task
from topicrates.experiments.run import adopt, open_output
from topicrates.experiments.search.space import Design
from topicrates.experiments.spec.grid import Cell, expand_grid
from topicrates.experiments.spec.study import Study
from topicrates.experiments.storage.current import current_rows
from topicrates.experiments.storage.recipes import Plan, RowKey, make_plan
from topicrates.experiments.storage.store import Row, Store
from topicrates.simulate import Population, assumption_margins

LEARNS = 0.5  # the baseline's error must be under this share of the error of ignoring the topics


@dataclass(frozen=True, eq=False)
class Measurement:
    """The errors on one design's corpora, with NaN for a failed fit. `flaw` says why it proves nothing."""

    design: Design
    flaw: str = ""
    errors: Floats = field(default_factory=lambda: np.empty(0))
    baseline: Floats = field(default_factory=lambda: np.empty(0))
    failures: list[str] = field(default_factory=list)
    ceiling: float = np.nan  # the ratio of an estimator that learns nothing
    rival: str = ""  # the baseline with the least mean error, of those that fitted every corpus
    absent: dict[str, str] = field(default_factory=dict)  # the other baselines' first failures

    def ratio(self, alpha: float = ALPHA) -> Interval:
        """The mean error over the baseline's, on the corpora that were fitted."""
        is_ok = np.isfinite(self.errors)
        if self.flaw or not is_ok.any():
            return Interval(np.nan, np.nan, np.nan)
        cell = estimate_cell(self.errors[is_ok, None], "mean", self.baseline[is_ok, None])
        if is_ok.sum() == 1:
            return Interval(float(np.exp(cell.values[0])), np.nan, np.nan)
        return Estimates([cell]).geometric_mean(alpha=alpha)


@dataclass(eq=False)
class Bench:
    """The estimators of `study` are the one on trial, its baselines, and one that learns nothing.

    `shared` holds settings of every design, and `condition` is on a cell's settings and properties.
    """

    study: Study
    shared: Design
    condition: str
    is_allowed: Callable[[Cell], bool]
    finder: PluginFinder
    plan: Plan
    store: Store
    stored: dict[RowKey, Row]
    sweep: Sweep
    baselines: list[Method]

    def against(self, labels: Collection[str]) -> "Bench":
        """This bench with only some of the study's baselines."""
        return replace(self, baselines=[each for each in self.study.methods[1:-1] if each.label in labels])

    def flaw(self, design: Design) -> str:
        """Why a design is outside the search, as far as can be told without fitting; or ""."""
        try:
            cell = self._cell(design)
            if not self.is_allowed(cell):
                return "it is outside the class"
            if cell.source.generator:  # only a worker runs the user's code
                return ""
            [task] = self.study.tasks(cell, 0, self.study.methods[-1:])
            truth = cell.source.draw_truth(cell.model, task.rng(DATA_STREAM))[0]
        except ValueError as error:
            return str(error).partition(" (in the cell")[0]
        return self._unmet(cell, assumption_margins(Population(truth)))

    def measure(self, designs: Sequence[Design], replicates: range) -> list[Measurement]:
        flaws = [self.flaw(design) for design in designs]
        cells = {i: self._cell(design) for i, design in enumerate(designs) if not flaws[i]}
        largest_first = sorted({c.key: c for c in cells.values()}.values(), key=_tokens, reverse=True)
        # The first corpus goes ahead, so that a baseline that runs out of time does so once.
        for some in (replicates[:1], replicates):
            self._compute([task for cell in largest_first for task in self._missing(cell, some)])
        return [
            self._measurement(design, cells[i], replicates) if i in cells else Measurement(design, flaws[i])
            for i, design in enumerate(designs)
        ]

    def _cell(self, design: Design) -> Cell:
        # In a list, so that a vector is one value and no sweep.
        [cell] = expand_grid(self.shared, [{name: [value] for name, value in design.items()}], self.finder)
        return cell

    def _compute(self, tasks: list[Task]) -> None:
        if tasks:
            latest = self.store.latest_id()
            compute(tasks, self.plan, self.store, nullcontext(self.sweep), progress=False)
            self.stored |= current_rows(self.plan, self.store.rows(self.plan.recipes.values(), latest))

    def _missing(self, cell: Cell, replicates: range) -> Iterator[Task]:
        standing = [m for m in self.baselines if not _failures(self._outcomes(m, cell, replicates[:1]))]
        methods = [self.study.methods[0], *standing, self.study.methods[-1]]
        for r in replicates:
            yield from self.study.tasks(cell, r, [m for m in methods if not self._outcomes(m, cell, [r])])

    def _outcomes(self, method: Method, cell: Cell, replicates: Sequence[int]) -> list[Outcome]:
        """Those that are stored and still stand."""
        rows = (self.stored.get((self.plan.recipes[method.label], cell.key, r)) for r in replicates)
        return [row.outcome for row in rows if row and not is_missing(row, self.study.file.time_limit, False)]

    def _unmet(self, cell: Cell, properties: dict[Any, Any]) -> str:
        values = {**cell.model.model_dump(), **cell.values, **properties}
        try:
            is_met = replace(cell, values=values).meets(self.condition)
        except ValueError as error:
            raise InputError(f"where: {error}") from None
        return "" if is_met else f"it does not meet {self.condition}"

    def _measurement(self, design: Design, cell: Cell, replicates: range) -> Measurement:
        outcomes = partial(self._outcomes, cell=cell, replicates=replicates)
        own, nothing = outcomes(self.study.methods[0]), outcomes(self.study.methods[-1])
        rivals = {method.label: outcomes(method) for method in self.baselines}
        for status in _failures(nothing):
            return Measurement(design, f"the draw failed ({status})")
        absent = {label: failed[0] for label, each in rivals.items() if (failed := _failures(each))}
        means = {label: _errors(each).mean() for label, each in rivals.items() if label not in absent}
        if not means:
            return Measurement(design, f"the baseline failed ({next(iter(absent.values()))})", absent=absent)
        baseline = rivals[best := min(means, key=means.__getitem__)]
        ceiling = float(_errors(nothing).mean() / _errors(baseline).mean())
        flaw = self._unmet(cell, pd.DataFrame([outcome.values for outcome in nothing]).mean().to_dict())
        flaw = flaw or ("the baseline learns nothing" if ceiling < 1 / LEARNS else "")
        return Measurement(
            design, flaw, _errors(own), _errors(baseline), _failures(own), ceiling, best, absent
        )


@contextmanager
def open_bench(
    study: Study,
    folder: Path,
    workers: int,
    shared: Design,
    condition: str,
    is_allowed: Callable[[Cell], bool],
) -> Iterator[Bench]:
    """A bench whose rows are kept in `folder`, and whose workers live until the block ends."""
    plan, parallel = make_plan(study), Parallel(workers, backend="threading")
    with ExitStack() as stack:
        store = stack.enter_context(open_output(folder, plan))
        plan, stored = adopt(plan, store)
        finder = stack.enter_context(closing(PluginFinder(study.folder, study.file.time_limit)))
        # One for each plug-in, or every batch would have to start new processes.
        supervisors: dict[frozenset[str], Supervisor] = {}

        def sweep(tasks: list[Task], report: Reporter) -> None:
            for homes in {task.homes for task in tasks} - supervisors.keys():
                supervisors[homes] = stack.enter_context(closing(Supervisor(study.folder, plan.code)))
            parallel(delayed(supervisors[task.homes].run)(task, report) for task in tasks)

        yield Bench(
            study, shared, condition, is_allowed, finder, plan, store, stored, sweep, study.methods[1:-1]
        )


def _errors(outcomes: list[Outcome]) -> Floats:
    return np.array([outcome.values.get("l1", np.nan) for outcome in outcomes])


def _failures(outcomes: list[Outcome]) -> list[str]:
    return [outcome.status for outcome in outcomes if outcome.status != OK]


def _tokens(cell: Cell) -> int:
    return cell.model.n_docs * cell.model.doc_length
