"""One replicate of one cell: draw a corpus, then fit and score each method on it."""

import hashlib
import time
import traceback
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from topicrates.estimators.halves import Fit
from topicrates.experiments.metrics.registry import METRICS, TABLES
from topicrates.experiments.metrics.trial import NotApplicableError, Trial, match_topics
from topicrates.experiments.plugins.plugin import Plugin
from topicrates.experiments.provenance.inputs import Inputs
from topicrates.experiments.replicate.methods import Method
from topicrates.experiments.replicate.samples import draw_samples
from topicrates.experiments.replicate.sources import Source
from topicrates.simulate.assumptions import assumption_margins
from topicrates.simulate.model import Model
from topicrates.simulate.population import Population

DATA_STREAM, FIT_STREAM, REFIT_STREAM = 0, 1, 2
MAX_REASON = 300

Table = dict[str, Any]  # columns of equal length
Reference = Population | csr_array  # what scores a fit: the truth, or a second sample of a real corpus


@dataclass(frozen=True)
class Task:
    """The work that is missing from one replicate."""

    seed: int
    cell_identity: str
    cell_key: str
    model: Model
    source: Source
    replicate: int
    methods: tuple[Method, ...]
    metrics: dict[str, Plugin | None]
    time_limit: float

    @property
    def plugins(self) -> list[Plugin]:
        found = [self.source.generator, *(method.plugin for method in self.methods), *self.metrics.values()]
        return [plugin for plugin in found if plugin is not None]

    @property
    def homes(self) -> frozenset[str]:
        return frozenset(plugin.home for plugin in self.plugins)

    def rng(self, stream: int) -> np.random.Generator:
        """A generator that depends on nothing but the seed, the cell's values and the replicate."""
        text = f"{self.seed} {self.cell_identity} {self.replicate} {stream}"
        # The digest as one number, lowest word first. NumPy is slow to split an int into these words.
        words = np.frombuffer(hashlib.sha256(text.encode()).digest(), ">u4")[::-1].astype(np.uint32)
        return np.random.default_rng(words)


@dataclass(frozen=True)
class Outcome:
    """One row of results. `status` is "ok", or the reason why not.

    `metrics` marks those that were asked for, and `inputs` lists what users' code read.
    """

    status: str
    values: dict[str, float] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    traceback: str = ""
    metrics: list[str] = field(default_factory=list)
    inputs: Inputs = field(default_factory=dict)

    @classmethod
    def of_error(cls, stage: str, error: BaseException) -> "Outcome":
        reason = " ".join(f"{stage}: {type(error).__name__}: {error}".split())[:MAX_REASON]
        return cls(reason, traceback="".join(traceback.format_exception(error)))


def metric_marks(metrics: dict[str, Plugin | None]) -> list[str]:
    """The metrics' names, each with what defines it if it is the user's."""
    return [f"{name}={plugin.digest}" if plugin else name for name, plugin in metrics.items()]


def draw(task: Task) -> tuple[csr_array, Reference, dict[str, float]]:
    """The replicate's counts, what scores their fit, and the properties of the truth, if there is one."""
    if task.source.corpus is not None:
        return *draw_samples(task.source.corpus, task.model, task.rng(DATA_STREAM)), {}
    truth, counts = task.source.draw(task.model, task.rng(DATA_STREAM))
    population = Population(truth)
    return counts, population, assumption_margins(population)


def fit_and_score(task: Task, method: Method, counts: csr_array, reference: Reference) -> Outcome:
    """Whatever goes wrong becomes the outcome's status."""
    stage, rng = "error", task.rng(FIT_STREAM)
    try:
        start, truth = time.perf_counter(), reference.truth if isinstance(reference, Population) else None
        fitted, topics = method.fit(counts, task.model, truth, rng)
        values, tables = {"seconds": time.perf_counter() - start, "topics_found": len(topics)}, {}
        values["chose_k"] = float(method.chooses_k)
        if hasattr(fitted, "converged_"):
            values["converged"] = float(fitted.converged_)
        if not isinstance(reference, Population):
            other = method.fit(reference, task.model, None, rng)[1]
            return Outcome("ok", values | {"l1": match_topics(topics, other)[2]})
        trial = Trial(
            reference.truth.own_rows(counts),
            reference,
            topics,
            fitted,
            task.model if task.source.is_built_in else None,
            _refitter(task, method, reference, len(topics)),
            counts,
        )
        for name, plugin in task.metrics.items():
            stage = f"error in metric {name}"
            try:
                result = (plugin.load() if plugin else METRICS[name])(trial)
            except NotApplicableError:
                continue
            if name in TABLES:
                tables[name] = {column: _finite(numbers) for column, numbers in result.items()}
            else:
                values[name] = float(_finite(result))
    except (Exception, SystemExit) as error:
        return Outcome.of_error(stage, error)
    return Outcome("ok", values, tables)


def _refitter(task: Task, method: Method, population: Population, n_topics: int) -> Fit:
    """Fits of the method to other counts, with the number of topics that it found in the replicate's."""
    fixed, rng = replace(method, options=method.options | {"n_topics": n_topics}), task.rng(REFIT_STREAM)
    return lambda counts: fixed.fit(counts, task.model, population.truth, rng)[1]


def _finite(result: Any) -> np.ndarray:
    numbers = np.asarray(result, dtype=float)
    if not np.isfinite(numbers).all():
        raise ValueError("the value is NaN or infinite")
    return numbers
