"""Compute the rows that a store lacks, in parallel, and store them as they finish."""

import queue
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module

from joblib import Parallel, delayed, effective_n_jobs
from tqdm import tqdm

from topicrates.experiments.methods import Method
from topicrates.experiments.plan import Plan, RowKey
from topicrates.experiments.replicate import Outcome, Task
from topicrates.experiments.store import Store
from topicrates.experiments.study import Study
from topicrates.experiments.supervisor import TIMEOUT, Supervisor, timeout_status

COMMIT_SECONDS = 0.25  # a commit waits for the disk, so rows that finish this close together share one


def missing_tasks(study: Study, plan: Plan, stored: dict[RowKey, Outcome]) -> list[Task]:
    """Replicate by replicate, so that an unfinished run covers the grid and its pace predicts the rest."""
    file = study.file

    def is_missing(key: RowKey) -> bool:
        if key not in stored:
            return True
        status = stored[key].status  # a timeout under another limit says nothing about this one
        return status.startswith(TIMEOUT) and status != timeout_status(file.time_limit)

    cells = [(cell.key, cell.model, study.methods_in(cell)) for cell in study.cells]
    tasks = []
    for replicate in range(file.replicates):
        for key, model, planned in cells:
            if methods := tuple(m for m in planned if is_missing((plan.recipes[m.label], key, replicate))):
                tasks.append(Task(file.seed, key, model, replicate, methods, study.metrics, file.time_limit))
    return tasks


def compute(tasks: list[Task], plan: Plan, store: Store, jobs: int, progress: bool | None) -> None:
    """Run `tasks` on `jobs` workers. This thread alone writes to the store."""
    finished: queue.SimpleQueue[tuple[RowKey, Outcome]] = queue.SimpleQueue()
    supervisor = Supervisor()

    def report(task: Task, method: Method, outcome: Outcome) -> None:
        finished.put(((plan.recipes[method.label], task.cell_key, task.replicate), outcome))

    def save_finished() -> int:
        rows = [finished.get() for _ in range(finished.qsize())]
        if rows:
            store.save(dict(rows))
        return len(rows)

    parallel = Parallel(min(effective_n_jobs(jobs), len(tasks)), backend="threading")
    total, is_hidden = sum(len(task.methods) for task in tasks), None if progress is None else not progress
    bar = tqdm(total=total, desc=plan.name, unit="fit", smoothing=0.02, leave=False, disable=is_hidden)
    with bar, ThreadPoolExecutor(1) as background:
        try:
            sweep = background.submit(parallel, (delayed(supervisor.run)(task, report) for task in tasks))
            import_module("topicrates.analysis.figures")  # needed next, and the workers are still starting
            while not sweep.done():
                with suppress(TimeoutError):
                    sweep.result(COMMIT_SECONDS)
                bar.update(save_finished())
            sweep.result()
        finally:
            supervisor.close()
            save_finished()
