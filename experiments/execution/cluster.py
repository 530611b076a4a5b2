"""Running tasks on Dask, through joblib. Each Dask thread drives a supervised process."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

from joblib import Parallel, delayed, parallel_config

from topicrates.estimators.extras import require_extra
from topicrates.experiments.errors import InputError
from topicrates.experiments.execution.supervisor import Reporter, Supervisor
from topicrates.experiments.replicate.task import Outcome, Task
from topicrates.experiments.storage.fingerprint import module_digest

CONNECT_SECONDS = 15

_supervisors: dict[str, Supervisor] = {}  # on a Dask worker, by run


@contextmanager
def dask_sweep(address: str, modules: list[str]) -> Iterator[Callable[[list[Task], Reporter], None]]:
    """Connect, and give the function that runs tasks. Workers must have our version of `modules`."""
    try:
        client = require_extra("distributed", "dask").Client(address, timeout=CONNECT_SECONDS)
    except (ImportError, OSError, ValueError) as error:
        raise InputError(f"cannot use the scheduler {address}: {error}") from None
    run, code = uuid.uuid4().hex, tuple((module, module_digest(module)) for module in modules)

    def sweep(tasks: list[Task], report: Reporter) -> None:
        client.wait_for_workers(1)  # a batch queue may not have started any yet
        # Not one call for each thread, which would leave workers that join later idle.
        with parallel_config(backend="dask", client=client):
            parallel = Parallel(
                -1, return_as="generator_unordered", pre_dispatch=max(len(tasks) // 20, 2000), batch_size=1
            )
            for index, outcomes in parallel(
                delayed(_run)(run, code, i, task) for i, task in enumerate(tasks)
            ):
                for method, outcome in zip(tasks[index].methods, outcomes, strict=True):
                    report(tasks[index], method, outcome)

    try:
        yield sweep
    finally:
        with suppress(Exception):  # the cluster may have gone
            client.run(_finish, run, on_error="ignore")
        client.close()


def _run(run: str, code: tuple[tuple[str, str], ...], index: int, task: Task) -> tuple[int, list[Outcome]]:
    _check_code(run, code)
    return index, _supervisors.setdefault(run, Supervisor()).outcomes(task)


@cache
def _check_code(run: str, code: tuple[tuple[str, str], ...]) -> None:
    for module, expected in code:
        if module_digest(module) != expected:
            raise InputError(
                f"a Dask worker has another version of {module}, or of a library that it uses; "
                "install the same versions everywhere"
            )


def _finish(run: str) -> None:
    # It stays listed, closed, so that a task still on its way starts no process.
    _supervisors.setdefault(run, Supervisor()).close()
