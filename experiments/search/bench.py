"""Measure an estimator against its baseline on any designs, with the runner and the store of a study."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from topicrates.analysis.formula import evaluate
from topicrates.analysis.regression import ALPHA, Estimates, Floats, Interval, estimate_cell
from topicrates.analysis.results import OK
from topicrates.experiments.execution.memory import affordable_workers
from topicrates.experiments.execution.supervisor import Reporter, Supervisor
from topicrates.experiments.execution.sweep import compute, is_missing
from topicrates.experiments.plugins.finder import PluginFinder
from topicrates.experiments.replicate.task import DATA_STREAM, Outcome, Task
from topicrates.experiments.run import adopt, open_output
from topicrates.experiments.search.space import Design
from topicrates.experiments.spec.grid import Cell, expand_grid
from topicrates.experiments.spec.study import Study
from topicrates.experiments.storage.current import stored_rows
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
    """`study` has three estimators: the one on trial, its baseline, and one that learns nothing.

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
    sweep: Callable[[list[Task], Reporter], object]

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
        tasks = [
            task
            for cell in sorted({c.key: c for c in cells.values()}.values(), key=_tokens, reverse=True)
            for replicate in replicates
            for task in self.study.tasks(
                cell, replicate, [m for m in self.study.methods if self._lacks(m.label, cell, replicate)]
            )
        ]
        if tasks:
            compute(tasks, self.plan, self.store, nullcontext(self.sweep), progress=False)
            self.stored = stored_rows(self.plan, self.store)
        return [
            self._measurement(design, cells[i], replicates) if i in cells else Measurement(design, flaws[i])
            for i, design in enumerate(designs)
        ]

    def _cell(self, design: Design) -> Cell:
        # In a list, so that a vector is one value and no sweep.
        [cell] = expand_grid(self.shared, [{name: [value] for name, value in design.items()}], self.finder)
        return cell

    def _lacks(self, label: str, cell: Cell, replicate: int) -> bool:
        row = self.stored.get((self.plan.recipes[label], cell.key, replicate))
        return is_missing(row, self.study.file.time_limit, retry_failed=False)

    def _unmet(self, cell: Cell, properties: dict[Any, Any]) -> str:
        is_met = evaluate(self.condition, {**cell.model.model_dump(), **cell.values, **properties})
        return "" if is_met else f"it does not meet {self.condition}"

    def _measurement(self, design: Design, cell: Cell, replicates: range) -> Measurement:
        own, baseline, nothing = (
            [self.stored[self.plan.recipes[method.label], cell.key, r].outcome for r in replicates]
            for method in self.study.methods
        )
        for who, outcomes in {"the draw": nothing, "the baseline": baseline}.items():
            for status in (outcome.status for outcome in outcomes if outcome.status != OK):
                return Measurement(design, f"{who} failed ({status})")
        ceiling = float(_errors(nothing).mean() / _errors(baseline).mean())
        flaw = self._unmet(cell, pd.DataFrame([outcome.values for outcome in nothing]).mean().to_dict())
        flaw = flaw or ("the baseline learns nothing" if ceiling < 1 / LEARNS else "")
        failures = [outcome.status for outcome in own if outcome.status != OK]
        return Measurement(design, flaw, _errors(own), _errors(baseline), failures, ceiling)


@contextmanager
def open_bench(
    study: Study, folder: Path, jobs: int, shared: Design, condition: str, is_allowed: Callable[[Cell], bool]
) -> Iterator[Bench]:
    """A bench whose rows are kept in `folder`, and whose workers live until the block ends."""
    plan, parallel = make_plan(study), Parallel(affordable_workers(study, jobs), backend="threading")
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

        yield Bench(study, shared, condition, is_allowed, finder, plan, store, stored, sweep)


def _errors(outcomes: list[Outcome]) -> Floats:
    return np.array([outcome.values.get("l1", np.nan) for outcome in outcomes])


def _tokens(cell: Cell) -> int:
    return cell.model.n_docs * cell.model.doc_length
