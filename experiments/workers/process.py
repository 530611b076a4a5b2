"""The driver's handle on a worker process, and the clock that stops one.

joblib's own process pools lose every running task when one worker dies, cannot stop a single fit, and
keep users' modules loaded between runs.
"""

import faulthandler
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import cloudpickle

from topicrates.experiments.provenance.inputs import Inputs
from topicrates.experiments.workers.child import SCRATCH, TRACE_FOLDER, TRACE_LOG

# One thread each: workers do not compete, and sums do not depend on the number of cores.
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)
MAX_LOG = 8000
UNSTEADY = "changed while it was in use"  # stands for a digest, and matches no file's


class WorkerDiedError(Exception):
    def __init__(self, code: int, log: str, is_timeout: bool) -> None:
        cause = f"exit code {code}"
        if code < 0:
            cause = f"{signal.strsignal(-code)}{', perhaps for lack of memory' * (code == -9)}"
        super().__init__(f"the worker died ({cause})")
        self.log, self.is_timeout = log, is_timeout


class Worker:
    """One process, which first imports `module`. With the study's `folder`, it traces what it reads."""

    def __init__(self, module: str, folder: Path | None) -> None:
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self._scratch = tempfile.mkdtemp(prefix="topicrates-")
        Path(self._scratch, TRACE_LOG).touch()
        self._trace = Path(self._scratch, TRACE_LOG).open("rb")  # noqa: SIM115
        self._inputs: Inputs = {}
        variables = {"PYTHONHASHSEED": "0", SCRATCH: self._scratch, TRACE_FOLDER: str(folder or "")}
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "topicrates.experiments.workers.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, **dict.fromkeys(THREAD_VARIABLES, "1"), **variables},
            start_new_session=True,  # Ctrl-C is for the driver, and must not be recorded as a crash
        )
        self._send((sys.path, module))

    def start(self, function: Callable[..., Iterator[Any]], *arguments: Any) -> None:
        """Call a generator there. Each value that it yields must be taken with `receive`."""
        self._log.truncate(0)
        self._send((function, arguments))

    def receive(self) -> Any:
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            code = self._process.wait()
            self._log.seek(0)
            # Faulthandler says so before its tracebacks, which can be longer than what is kept of the log.
            is_timeout = code == 1 and any(b"Timeout (" in line for line in self._log)
            self._log.seek(max(self._log.seek(0, os.SEEK_END) - MAX_LOG, 0))
            raise WorkerDiedError(code, self._log.read().decode(errors="replace"), is_timeout) from None

    def inputs(self) -> Inputs:
        """All that the process has read so far: any of it may have shaped its later results."""
        if lines := self._trace.readlines():
            self._inputs = inputs = dict(self._inputs)  # earlier rows keep theirs
            for name, digest in map(json.loads, lines):
                if digest is None:
                    inputs.pop(name, None)
                elif inputs.setdefault(name, digest) != digest:
                    inputs[name] = UNSTEADY
        return self._inputs

    def kill(self) -> None:
        if hasattr(os, "killpg"):  # with whatever an estimator started
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def close(self) -> None:
        self.kill()
        with suppress(BrokenPipeError), self._process, self._log, self._trace:
            pass

    def _send(self, message: Any) -> None:
        data = cloudpickle.dumps(message)
        with suppress(BrokenPipeError):  # `receive` will find it dead
            self._process.stdin.write(data)
            self._process.stdin.flush()


@contextmanager
def deadline(seconds: float | None) -> Iterator[None]:
    """In a worker: end the process after `seconds`, which is the only way to stop compiled code."""
    if seconds is not None:
        faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
