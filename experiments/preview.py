"""Looking before and after a sweep: a dry run, a smoke run, and the replay of one row. They store nothing."""

import re
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from textwrap import shorten

import pandas as pd

from topicrates.analysis.results import MISSING, OK
from topicrates.experiments.errors import InputError
from topicrates.experiments.execution.memory import (
    affordable_workers,
    cell_memory,
    disk_needed,
    driver_memory,
)
from topicrates.experiments.execution.supervisor import Supervisor
from topicrates.experiments.replicate.methods import Method
from topicrates.experiments.replicate.task import Outcome, Task
from topicrates.experiments.spec.grid import Cell
from topicrates.experiments.spec.study import Study, parse_study
from topicrates.experiments.storage.assembly import assemble
from topicrates.experiments.storage.current import stored_rows
from topicrates.experiments.storage.recipes import make_plan
from topicrates.experiments.storage.store import existing_store
from topicrates.simulate.assumptions import PROPERTIES

SMALL_TOKENS = 500_000
# The frames of a traceback that only lead to the estimator, and its heading if there are no others.
OUR_FRAME = re.compile(
    r'^  File ".*topicrates.experiments.(replicate|plugins)\W.*\n(    .*\n)*', re.MULTILINE
)
BARE_HEADING = re.compile(r"^Traceback .*\n(?! )", re.MULTILINE)


def smoke_run(study: Study) -> tuple[str, bool]:
    """What each estimator does on one small corpus, and whether all succeeded."""
    parts, passed = [], True
    with closing(Supervisor(study.folder, {})) as supervisor:
        for task in _small_tasks(study):
            sizes = f"n = {task.model.n_docs}, p = {task.model.n_words}, N = {task.model.doc_length}:"
            parts += [] if sizes in parts else [sizes]
            for method, outcome in zip(task.methods, supervisor.outcomes(task), strict=True):
                parts.append(_describe(method.label, outcome))
                passed &= outcome.status == OK
    return "\n".join(parts), passed


def dry_run(study: Study, jobs: int) -> str:
    """The cells, with memory and time. Time is that of a small corpus, scaled by the tokens."""
    workers = affordable_workers(study, jobs)
    rates, draw_rate = _seconds_per_token(study)
    table = pd.DataFrame([cell.values for cell in study.cells]).rename_axis(columns="cell")
    table["fits"] = [study.file.replicates * len(study.methods_in(cell)) for cell in study.cells]
    per_token = [
        sum(
            draw_rate + sum(rates[m.label] for m in task.methods)
            for task in study.tasks(cell, 0, study.methods_in(cell))
        )
        for cell in study.cells
    ]
    seconds = study.file.replicates * table["n_docs"] * table["doc_length"] * per_token
    table["seconds"], table["GB"] = seconds.round(1), (pd.Series(cell_memory(study)) / 1e9).round(2)
    return (
        f"{table.to_string()}\n{len(table)} cells, {table['fits'].sum()} fits: roughly "
        f"{seconds.sum() / workers:,.0f} s on {workers} workers, with up to {table['GB'].max():.2g} GB each, "
        f"{driver_memory(study) / 1e9:.2g} GB for the command itself, "
        f"and {disk_needed(study) / 1e9:.2g} GB on disk. "
        "Times assume a cost in proportion to the tokens, and leave out the metrics and the report."
    )


def _seconds_per_token(study: Study) -> tuple[dict[str, float], float]:
    """Of each estimator, and of a draw."""
    rates = {}
    with closing(Supervisor(study.folder, {})) as supervisor:
        for task in _small_tasks(study):
            tokens = task.model.n_docs * task.model.doc_length
            for method, outcome in zip(task.methods, supervisor.outcomes(task), strict=True):
                if outcome.status != OK:
                    raise InputError(f"no estimate, since a trial failed. {_describe(method.label, outcome)}")
                rates[method.label] = outcome.values["seconds"] / tokens
        draw = replace(task, methods=(Method("", "corpus-frequency", {}),), metrics={})
        supervisor.outcomes(draw)  # starts a process, if it needs another
        start = time.perf_counter()
        supervisor.outcomes(draw)
        return rates, (time.perf_counter() - start) / tokens


def replay(
    folder: str | Path, cell: int | None = None, replicate: int | None = None, estimator: str | None = None
) -> tuple[str, bool]:
    """A stored row, then the same fit again with today's code, and whether that succeeded.

    Among the rows that match, the first failed one is taken, or else the first. This runs the study's code.
    """
    store, plan = existing_store(Path(folder))
    stored = stored_rows(plan, store)
    runs = assemble(plan, store, stored).runs
    for name, value in {"cell": cell, "replicate": replicate, "estimator": estimator}.items():
        if value is not None:
            if value not in (known := runs[name].unique().tolist()):
                raise InputError(
                    f"{folder} has no row with {name} {value!r}; it has {shorten(str(known), 200)}"
                )
            runs = runs[runs[name] == value]
    row = runs.iloc[int((~runs["status"].isin([OK, MISSING])).argmax())]
    if not plan.text:
        raise InputError("this study was given as Python objects, so it has no text to replay from")
    study, label = parse_study(plan.text, plan.name, Path(plan.folder)), row["estimator"]
    methods = [method for method in study.methods if method.label == label]
    [task] = study.tasks(study.cells[row["cell"]], int(row["replicate"]), methods)
    found = stored.get(plan.key(row["cell"], task.replicate, label))
    before, today = found.outcome if found else Outcome(MISSING), make_plan(study)
    with closing(Supervisor(study.folder, {})) as supervisor:
        [now] = supervisor.outcomes(task)
    is_same = (today.recipes[label], today.cells) == (plan.recipes[label], plan.cells) and all(
        now.inputs.get(name, digest) == digest for name, digest in before.inputs.items()
    )
    parts = [f"Cell {row['cell']} ({study.cells[row['cell']]}), replicate {task.replicate}, {label}"]
    parts += [
        _describe("stored", replace(before, traceback="") if before.traceback == now.traceback else before),
        _describe("now" if is_same else "now, with changed code or data", now),
    ]
    return "\n".join(parts), now.status == OK


def _small_tasks(study: Study) -> list[Task]:
    """Each estimator once, on the smallest of its cells, with fewer documents if that is still large."""
    tasks, seen = [], set()
    for cell in sorted(study.cells, key=lambda cell: cell.model.n_docs * cell.model.doc_length):
        if methods := [method for method in study.methods_in(cell) if method.label not in seen]:
            seen |= {method.label for method in methods}
            tasks += study.tasks(_shrunk(cell), 0, methods)
    return tasks


def _shrunk(cell: Cell) -> Cell:
    model = cell.model
    most = max(max(SMALL_TOKENS, 50 * model.n_words) // model.doc_length, 20 * model.n_topics)
    return replace(cell, model=model.model_copy(update={"n_docs": min(model.n_docs, most)}))


def _describe(label: str, outcome: Outcome) -> str:
    values = ", ".join(
        f"{name} = {value:.6g}" for name, value in outcome.values.items() if name not in PROPERTIES
    )
    return f"{label}: {outcome.status}{f' ({values})' if values else ''}\n{_traceback(outcome)}".rstrip()


def _traceback(outcome: Outcome) -> str:
    """Without our own frames. If no others are left, the first line would only repeat the status."""
    text = BARE_HEADING.sub("", OUR_FRAME.sub("", outcome.traceback))
    first, _, rest = text.partition("\n")
    return rest if ": " in first and outcome.status.endswith(first.partition(": ")[2]) else text
