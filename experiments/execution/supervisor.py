"""Worker processes, watched so that a crash or a hang costs one row and not the sweep.

joblib's own process pools lose every running task when one worker dies, cannot stop a single fit, and
keep users' modules loaded between runs. So each joblib thread drives one process of ours.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from topicrates.experiments.replicate.methods import Method
from topicrates.experiments.replicate.task import Outcome, Task

# One thread each: workers do not compete, and sums do not depend on the number of cores.
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)
TIMEOUT = "timeout"
MAX_LOG = 8000

Reporter = Callable[[Task, Method, Outcome], None]


def timeout_status(time_limit: float) -> str:
    return f"{TIMEOUT}: over the limit of {time_limit:g} s"


class WorkerDiedError(Exception):
    def __init__(self, code: int, log: str) -> None:
        self.code, self.log = code, log

    def outcome(self, time_limit: float) -> Outcome:
        if self.code == 1 and "Timeout (" in self.log:  # faulthandler's last words
            return Outcome(timeout_status(time_limit), traceback=self.log)
        cause = f"exit code {self.code}"
        if self.code < 0:
            cause = f"{signal.strsignal(-self.code)}{', perhaps for lack of memory' * (self.code == -9)}"
        return Outcome(f"crash: the worker died ({cause})", traceback=self.log)


class Worker:
    """One process. What it prints is kept for the traceback of a row that fails."""

    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "topicrates.experiments.execution.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, **dict.fromkeys(THREAD_VARIABLES, "1"), "PYTHONHASHSEED": "0"},
            start_new_session=True,  # Ctrl-C is for the driver, and must not be recorded as a crash
        )
        self.send(sys.path)

    def send(self, message: Any) -> None:
        self._log.truncate(0)
        with suppress(BrokenPipeError):  # `receive` will find it dead
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def receive(self) -> Any:
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            code = self._process.wait()
            self._log.seek(max(self._log.seek(0, os.SEEK_END) - MAX_LOG, 0))
            raise WorkerDiedError(code, self._log.read().decode(errors="replace")) from None

    def kill(self) -> None:
        if hasattr(os, "killpg"):  # with whatever an estimator started
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(BrokenPipeError), self._process, self._log:
            pass


class Supervisor:
    """Runs tasks from any number of threads, each on a process of its own."""

    def __init__(self) -> None:
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._lock = threading.Lock()
        self._is_closed = False

    def run(self, task: Task, report: Reporter) -> None:
        """Call `report` once for each of the task's methods, as soon as its outcome is known."""
        waiting, crashed = list(task.methods), set()
        while waiting and (worker := self._take()):
            properties: Any = {}
            try:
                worker.send(replace(task, methods=tuple(waiting)))
                properties = worker.receive()
                while waiting:
                    if isinstance(properties, Outcome):
                        report(task, waiting.pop(0), properties)
                    else:
                        outcome = _with(worker.receive(), properties)
                        report(task, waiting.pop(0), outcome)
            except WorkerDiedError as death:
                self._release(worker, is_alive=False)
                outcome = _with(death.outcome(task.time_limit), properties)
                # A kill from outside is no fault of the fit: a crash counts when it happens twice.
                is_final = outcome.status.startswith(TIMEOUT) or waiting[0].label in crashed
                crashed.add(waiting[0].label)
                if is_final and not self._is_closed:
                    report(task, waiting.pop(0), outcome)
            else:
                self._release(worker, is_alive=True)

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
                self._idle.pop().close()

    def _take(self) -> Worker | None:
        with self._lock:
            if self._is_closed:
                return None
            worker = self._idle.pop() if self._idle else Worker()
            self._busy.add(worker)
            return worker

    def _release(self, worker: Worker, is_alive: bool) -> None:
        with self._lock:
            self._busy.remove(worker)
            if is_alive and not self._is_closed:
                self._idle.append(worker)
            else:
                worker.close()


def _with(outcome: Outcome, properties: dict[str, float]) -> Outcome:
    return replace(outcome, values={**properties, **outcome.values})
