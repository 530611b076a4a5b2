"""The process in which fits run. It reads tasks from standard input and answers on standard output.

For each task it sends the truth's properties (or an Outcome, if the draw failed), then an Outcome for
each method. A fit past the time limit ends the process, which is the only way to stop compiled code.
"""

import faulthandler
import gc
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from topicrates.experiments.replicate.methods import Method
from topicrates.experiments.replicate.sources import Source
from topicrates.experiments.replicate.task import Outcome, Task, draw, fit_and_score
from topicrates.simulate.model import Model

WARM_UP_SECONDS = 600
WARM_UP_MODEL = Model(n_topics=2, n_words=150, n_docs=200, doc_length=300)


def serve() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Estimators that print, or read, must not disturb the exchange.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if hasattr(os, "register_at_fork"):
        # If an estimator's own child processes held the pipe open, the driver would never see us die.
        os.register_at_fork(after_in_child=partial(os.dup2, 2, answers.fileno()))
    warmed: set[str] = set()
    with suppress(EOFError, BrokenPipeError):  # the driver has gone
        sys.path[:] = pickle.load(requests)
        while True:
            task = pickle.load(requests)
            for answer in _answers(task, warmed):
                sys.stdout.flush()
                pickle.dump(answer, answers)
                answers.flush()
    os._exit(0)


def _warm_up(task: Task, method: Method) -> None:
    """Import and compile before any clock runs. Users' code is loaded, but not called."""
    with suppress(Exception, SystemExit):  # the real fit will report it
        if method.plugin is None:
            tiny = replace(task, model=WARM_UP_MODEL, source=Source(), metrics={})
            fit_and_score(tiny, method, *draw(tiny)[:2])
        else:
            method.plugin.load()
    gc.freeze()  # the imports' objects would make each full collection a pause inside some fit


def _answers(task: Task, warmed: set[str]) -> Iterator[Any]:
    try:
        with _time_limit(task.time_limit if task.source.generator else None):
            counts, population, properties = draw(task)
    except (Exception, SystemExit) as error:
        yield Outcome.of_error("error in the draw", error)
        return
    yield properties
    for method in task.methods:
        if method.label not in warmed:
            warmed.add(method.label)
            with _time_limit(task.time_limit + WARM_UP_SECONDS):
                _warm_up(task, method)
        with _time_limit(task.time_limit):
            outcome = fit_and_score(task, method, counts, population)
        yield outcome


@contextmanager
def _time_limit(seconds: float | None) -> Iterator[None]:
    if seconds is not None:
        faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    faulthandler.enable()
    serve()
