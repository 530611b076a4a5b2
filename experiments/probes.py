"""Looking before and after a sweep: a dry run, a smoke run, and the replay of one row. They store nothing."""

import time
from dataclasses import replace
from pathlib import Path
from textwrap import shorten

import pandas as pd

from topicrates.analysis.results import OK
from topicrates.experiments.errors import InputError
from topicrates.experiments.execution.memory import affordable_workers, cell_memory
from topicrates.experiments.execution.supervisor import Supervisor
from topicrates.experiments.replicate.task import Outcome, Task
from topicrates.experiments.spec.grid import Cell
from topicrates.experiments.spec.study import Study, parse_study
from topicrates.experiments.storage.recipes import assemble, make_plan
from topicrates.experiments.storage.store import read_store
from topicrates.simulate.assumptions import PROPERTIES

SMALL_TOKENS = 500_000


def smoke_run(study: Study) -> tuple[str, bool]:
    """What each estimator does on one small corpus, and whether all succeeded."""
    parts, passed = [], True
    for task in _small_tasks(study):
        parts.append(f"n = {task.model.n_docs}, p = {task.model.n_words}, N = {task.model.doc_length}:")
        for method, outcome in zip(task.methods, _outcomes([task])[0], strict=True):
            parts.append(_describe(method.label, outcome))
            passed &= outcome.status == OK
    return "\n".join(parts), passed


def dry_run(study: Study, jobs: int) -> str:
    """The cells, with memory and time. Time is that of a small corpus, scaled by the tokens."""
    workers, rates, draw_rate = affordable_workers(study, jobs), {}, 0.0
    tasks = _small_tasks(study)
    for task, outcomes in zip(tasks, _outcomes(tasks), strict=True):
        tokens = task.model.n_docs * task.model.doc_length
        for method, outcome in zip(task.methods, outcomes, strict=True):
            if outcome.status != OK:
                raise InputError(f"no estimate, since a trial failed. {_describe(method.label, outcome)}")
            rates[method.label] = outcome.values["seconds"] / tokens
        task.source.draw(task.model, task.rng(0))  # load the compiled code
        start = time.perf_counter()
        task.source.draw(task.model, task.rng(0))
        draw_rate = (time.perf_counter() - start) / tokens
    table = pd.DataFrame([cell.values for cell in study.cells]).rename_axis(columns="cell")
    table["fits"] = [study.file.replicates * len(study.methods_in(cell)) for cell in study.cells]
    per_token = [draw_rate + sum(rates[m.label] for m in study.methods_in(cell)) for cell in study.cells]
    seconds = study.file.replicates * table["n_docs"] * table["doc_length"] * per_token
    table["seconds"], table["GB"] = seconds.round(1), (pd.Series(cell_memory(study)) / 1e9).round(2)
    return (
        f"{table.to_string()}\n{len(table)} cells, {table['fits'].sum()} fits: roughly "
        f"{seconds.sum() / workers:,.0f} s on {workers} workers, with up to {table['GB'].max():.2g} GB each. "
        "Times assume a cost in proportion to the tokens."
    )


def replay(
    folder: str | Path, cell: int | None = None, replicate: int | None = None, estimator: str | None = None
) -> tuple[str, bool]:
    """A stored row, then the same fit again with today's code, and whether that succeeded.

    Among the rows that match, the first failed one is taken, or else the first. This runs the study's code.
    """
    plan, stored = read_store(Path(folder))
    runs = assemble(plan, stored).runs
    for name, value in {"cell": cell, "replicate": replicate, "estimator": estimator}.items():
        if value is not None:
            if value not in (known := runs[name].unique().tolist()):
                raise InputError(
                    f"{folder} has no row with {name} {value!r}; it has {shorten(str(known), 200)}"
                )
            runs = runs[runs[name] == value]
    row = runs.iloc[int((~runs["status"].isin([OK, "missing"])).argmax())]
    if not plan.text:
        raise InputError("this study was given as Python objects, so it has no text to replay from")
    study, label = parse_study(plan.text, plan.name, Path(plan.folder)), row["estimator"]
    task = study.task(
        study.cells[row["cell"]], int(row["replicate"]), [m for m in study.methods if m.label == label]
    )
    before = stored.get(
        (plan.recipes[label], plan.cells[row["cell"]].key, task.replicate), Outcome("missing")
    )
    now, today = _outcomes([task])[0][0], make_plan(study)
    is_same = (today.recipes[label], today.cells) == (plan.recipes[label], plan.cells)
    parts = [f"Cell {row['cell']} ({study.cells[row['cell']]}), replicate {task.replicate}, {label}"]
    parts += [_describe("stored", before), _describe("now" if is_same else "now, with changed code", now)]
    return "\n".join(parts), now.status == OK


def _small_tasks(study: Study) -> list[Task]:
    """Each estimator once, on the smallest of its cells, with fewer documents if that is still large."""
    tasks, seen = [], set()
    for cell in sorted(study.cells, key=lambda cell: cell.model.n_docs * cell.model.doc_length):
        if methods := [method for method in study.methods_in(cell) if method.label not in seen]:
            seen |= {method.label for method in methods}
            tasks.append(study.task(_shrunk(cell), 0, methods))
    return tasks


def _shrunk(cell: Cell) -> Cell:
    model = cell.model
    most = max(max(SMALL_TOKENS, 50 * model.n_words) // model.doc_length, 20 * model.n_topics)
    return replace(cell, model=model.model_copy(update={"n_docs": min(model.n_docs, most)}))


def _outcomes(tasks: list[Task]) -> list[list[Outcome]]:
    supervisor = Supervisor()
    try:
        return [supervisor.outcomes(task) for task in tasks]
    finally:
        supervisor.close()


def _describe(label: str, outcome: Outcome) -> str:
    values = ", ".join(
        f"{name} = {value:.6g}" for name, value in outcome.values.items() if name not in PROPERTIES
    )
    return f"{label}: {outcome.status}{f' ({values})' if values else ''}\n{outcome.traceback}".rstrip()
