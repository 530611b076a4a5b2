"""Worker processes, watched so that a crash or a hang costs one row and not the sweep."""

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from topicrates.analysis.blame import DRAW_FAULT, GENERATOR
from topicrates.experiments.errors import InputError
from topicrates.experiments.replicate import serve
from topicrates.experiments.replicate.methods import Method
from topicrates.experiments.replicate.task import Outcome, Task, metric_marks
from topicrates.experiments.workers.process import Worker, WorkerDiedError

TIMEOUT = "timeout"

Reporter = Callable[[Task, Method, Outcome], None]
Sweep = Callable[[list[Task], Reporter], object]


def timeout_status(time_limit: float) -> str:
    return f"{TIMEOUT}: over the limit of {time_limit:g} s"


class Supervisor:
    """Runs tasks from any number of threads, each on a process of its own.

    A process serves only tasks with the same plug-ins, so that all it has read is an input of its rows.
    `folder` is the study's, and `code` holds the versions that every process must have.
    """

    def __init__(self, folder: Path, code: dict[str, str]) -> None:
        self._folder, self._code = folder, code
        self._idle: dict[Worker, frozenset[str]] = {}
        self._busy: set[Worker] = set()
        self._lock = threading.Lock()
        self._is_closed = False

    def run(self, task: Task, report: Reporter) -> None:
        """Call `report` once for each of the task's methods, as soon as its outcome is known."""
        waiting, crashed = list(task.methods), set()
        while waiting and (taken := self._take(task)):
            (worker, is_new), is_alive = taken, False
            properties: Any = {}
            is_drawing = False
            try:
                if is_new:
                    self._check_code(worker)
                worker.start(serve.answers, replace(task, methods=tuple(waiting)))
                is_drawing = True
                answer = worker.receive()
                is_drawing = False
                properties = {} if isinstance(answer, Outcome) else answer
                while waiting:
                    outcome = answer if isinstance(answer, Outcome) else worker.receive()
                    report(task, waiting.pop(0), _completed(outcome, task, properties, worker))
                is_alive = True
            except WorkerDiedError as death:
                status = timeout_status(task.time_limit) if death.is_timeout else f"crash: {death}"
                # A kill from outside is no fault of the fit: a crash counts when it happens twice.
                culprit = GENERATOR if is_drawing else waiting[0].label
                is_final = death.is_timeout or culprit in crashed
                crashed.add(culprit)
                if is_final and not self._is_closed:
                    outcome = Outcome(
                        f"{DRAW_FAULT}: {status}" if is_drawing else status, traceback=death.log
                    )
                    for _ in range(len(waiting) if is_drawing else 1):
                        report(task, waiting.pop(0), _completed(outcome, task, properties, worker))
            finally:
                self._release(worker, task, is_alive)

    def outcomes(self, task: Task) -> list[Outcome]:
        """`run`, with the outcomes in the order of the task's methods."""
        outcomes: list[Outcome] = []
        self.run(task, lambda _task, _method, outcome: outcomes.append(outcome))
        return outcomes

    def close(self) -> None:
        """Stop every process. Threads that are waiting on one return without reporting."""
        with self._lock:
            self._is_closed = True
            for worker in self._busy:
                worker.kill()
            while self._idle:
                self._idle.popitem()[0].close()

    def _check_code(self, worker: Worker) -> None:
        worker.start(serve.other_code, self._code)
        if others := worker.receive():
            raise InputError(
                f"a worker has another version of {', '.join(others)}. Install the same versions on every "
                "machine, and change none during a run"
            )

    def _take(self, task: Task) -> tuple[Worker, bool] | None:
        """A process for the task, and whether it is new."""
        with self._lock:
            if self._is_closed:
                return None
            suited = next((worker for worker, homes in self._idle.items() if homes == task.homes), None)
            if suited:
                del self._idle[suited]
            elif self._idle:  # there are never more processes than threads
                self._idle.popitem()[0].close()
            worker = suited or Worker(serve.__name__, self._folder if task.homes else None)
            self._busy.add(worker)
            return worker, not suited

    def _release(self, worker: Worker, task: Task, is_alive: bool) -> None:
        with self._lock:
            self._busy.remove(worker)
            if is_alive and not self._is_closed:
                self._idle[worker] = task.homes
            else:
                worker.close()


def _completed(outcome: Outcome, task: Task, properties: dict[str, float], worker: Worker) -> Outcome:
    values = {**properties, **outcome.values}
    return replace(outcome, values=values, metrics=metric_marks(task.metrics), inputs=worker.inputs())
