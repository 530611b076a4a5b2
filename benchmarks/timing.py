"""Timing side by side, and printing the result."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from topicrates.simulate import Model

REFERENCE = Model(n_docs=20_000, n_words=5000, doc_length=100, n_topics=6, frequencies="zipf")
COMMAND = str(Path(sys.executable).with_name("topicrates"))


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def repeat(work: Callable[[], object], count: int) -> np.ndarray:
    """Times of `count` runs, after one that imports and compiles."""
    work()
    return np.array([seconds(work) for _ in range(count)])


def side_by_side(ours: Callable[[], object], theirs: Callable[[], object], count: int) -> str:
    """Runs alternate, so that a drift in the machine's speed reaches both."""
    ours()
    times = np.array([[seconds(ours), seconds(theirs)] for _ in range(count)])
    mine, other = np.median(times, axis=0)
    return f"{spread(times[:, 1] / times[:, 0], '×')}: {mine:.3g} s against {other:.3g} s"


def spread(values: np.ndarray, unit: str) -> str:
    """The median, and the range."""
    return f"{np.median(values):.3g}{unit} ({values.min():.3g} to {values.max():.3g})"


def call(*arguments: object) -> str:
    return subprocess.run(list(map(str, arguments)), check=True, capture_output=True, text=True).stdout
