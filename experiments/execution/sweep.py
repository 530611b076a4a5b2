"""Compute the rows that a store lacks, in parallel, and store them as they finish."""

import queue
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from importlib import import_module
from pathlib import Path

from joblib import Parallel, delayed
from tqdm import tqdm

from topicrates.analysis.blame import DRAW_FAULT
from topicrates.analysis.results import OK
from topicrates.experiments.execution.cluster import LOST
from topicrates.experiments.execution.supervisor import TIMEOUT, Supervisor, Sweep, timeout_status
from topicrates.experiments.replicate.methods import Method
from topicrates.experiments.replicate.task import Outcome, Task
from topicrates.experiments.spec.study import Study
from topicrates.experiments.storage.recipes import Plan, RowKey
from topicrates.experiments.storage.store import Row, Store

COMMIT_SECONDS = 0.25  # a commit waits for the disk, so rows that finish this close together share one


def is_missing(row: Row | None, time_limit: float, retry_failed: bool) -> bool:
    if row is None:
        return True
    status = row.outcome.status.removeprefix(f"{DRAW_FAULT}: ")
    # A timeout under another limit says nothing about this one, nor does the loss of a Dask worker.
    is_outdated = status.startswith(TIMEOUT) and status != timeout_status(time_limit)
    return is_outdated or status.startswith(LOST) or (retry_failed and status != OK)


def missing_tasks(study: Study, plan: Plan, stored: dict[RowKey, Row], retry_failed: bool) -> list[Task]:
    """The shard's missing work. Tasks that can share a process come together, replicate by replicate."""

    def lacks(key: RowKey) -> bool:
        return is_missing(stored.get(key), study.file.time_limit, retry_failed)

    (index, n_shards), tasks = plan.shard, []
    planned = [study.methods_in(cell) for cell in study.cells]
    for replicate in range(study.file.replicates):
        for number, cell in enumerate(study.cells):
            methods = [m for m in planned[number] if lacks(plan.key(number, replicate, m.label))]
            # Dealing a cell's replicates round in turn spreads the large cells evenly.
            if methods and (number * plan.replicates + replicate) % n_shards == index - 1:
                tasks += study.tasks(cell, replicate, methods)
    return sorted(tasks, key=lambda task: sorted(task.homes))


@contextmanager
def local_sweep(workers: int, folder: Path, code: dict[str, str]) -> Iterator[Sweep]:
    """The function that runs tasks on this machine. Leaving the block stops them."""
    with closing(Supervisor(folder, code)) as supervisor:
        parallel = Parallel(workers, backend="threading")
        yield lambda tasks, report: parallel(delayed(supervisor.run)(task, report) for task in tasks)


def compute(
    tasks: list[Task], plan: Plan, store: Store, backend: AbstractContextManager[Sweep], progress: bool | None
) -> None:
    """Run `tasks`, and store their rows. This thread alone writes to the store."""
    finished: queue.SimpleQueue[tuple[RowKey, Outcome]] = queue.SimpleQueue()
    ended: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()

    def report(task: Task, method: Method, outcome: Outcome) -> None:
        finished.put(((plan.recipes[method.label], task.cell_key, task.replicate), outcome))

    def run(sweep: Sweep) -> None:
        try:
            sweep(tasks, report)
            ended.put(None)
        except Exception as error:
            ended.put(error)

    def save_finished() -> int:
        rows = [finished.get() for _ in range(finished.qsize())]
        if rows:
            store.save(rows)
        return len(rows)

    total, is_hidden = sum(len(task.methods) for task in tasks), None if progress is None else not progress
    bar = tqdm(total=total, desc=plan.name, unit="fit", smoothing=0.02, leave=False, disable=is_hidden)
    try:
        with bar, backend as sweep:
            # A daemon, so that Ctrl-C need not wait for a cluster.
            thread = threading.Thread(target=run, args=[sweep], daemon=True)
            thread.start()
            # Needed next, and the workers are still starting.
            import_module("topicrates.analysis.figures.findings")
            while thread.is_alive():
                thread.join(COMMIT_SECONDS)
                bar.update(save_finished())
    finally:
        save_finished()
    if error := ended.get():
        raise error
