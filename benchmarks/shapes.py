"""Every part of the package on corpora of very different shapes."""

import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import REFERENCE, repeat, seconds

from topicrates.estimators import ESTIMATORS, WEIGHT_METHODS, TopicScore, make_estimator
from topicrates.experiments import run_study
from topicrates.experiments.metrics.registry import METRICS
from topicrates.experiments.metrics.trial import Trial
from topicrates.simulate import Model, Population, draw_corpus, known_weights_floor

SHAPES: dict[str, dict[str, int]] = {
    "reference": {},
    "K = 2": {"n_topics": 2},
    "K = 50": {"n_topics": 50},
    "N = 5": {"doc_length": 5, "n_docs": 400_000},
    "N = 10,000": {"doc_length": 10_000, "n_docs": 1000},
    "n ≪ p": {"n_docs": 500, "n_words": 50_000, "doc_length": 4000},
    "p ≪ n": {"n_docs": 100_000, "n_words": 50, "doc_length": 20},
    "10 × n": {"n_docs": 200_000},
}
# These take seconds to minutes at a tenth of the reference size: the comparison study times them.
SLOW = {"lda", "lda-gibbs", "nmf", "plsi", "anchor-words-lp"}
METRIC_GROUPS = {
    "errors of A, Ξ and W": ["l1", "xi_max_scaled", "embedding_max", "w_mean", "by_frequency"],
    "predictions but the floor": ["xi_predicted", "l1_predicted", "w_predicted"],
}


def parts(model: Model) -> dict[str, Callable[[], object]]:
    rng = np.random.default_rng(0)
    truth, counts = draw_corpus(model, rng)
    fitted = TopicScore(model.n_topics, random_state=0).fit(counts)

    def score(names: list[str]) -> None:
        trial = Trial(counts, Population(truth), fitted.components_, fitted)
        for name in names:
            METRICS[name](trial)

    work: dict[str, Callable[[], object]] = {"drawing a corpus": partial(draw_corpus, model, rng)}
    for name in (name for name in ESTIMATORS if name not in SLOW):
        estimator = make_estimator(name, n_topics=model.n_topics, random_state=0)
        estimator.set_params(
            **{option: getattr(truth, part) for option, part in estimator.truth_options.items()}
        )
        work[name] = partial(estimator.fit, counts)
    for name, method in WEIGHT_METHODS.items():
        work[f"W: {name}"] = partial(method, counts, fitted.components_, fitted.word_noise_)
    return work | {name: partial(score, names) for name, names in METRIC_GROUPS.items()}


def by_shape() -> pd.DataFrame:
    """Seconds of a second run, since a shape may need kernels that no other has compiled.

    "refuses" is a method's own error, such as a limit of size.
    """
    table: dict[str, dict[str, str]] = {}
    for shape, changes in SHAPES.items():
        table[shape] = {}
        for name, work in parts(REFERENCE.model_copy(update=changes)).items():
            try:
                table[shape][name] = f"{repeat(work, 1)[0]:.2g}"
            except ValueError:
                table[shape][name] = "refuses"
    return pd.DataFrame(table).reset_index(names="seconds")


def memory() -> pd.DataFrame:
    """Peak megabytes of arrays."""
    rows = []
    for shape in ("reference", "10 × n"):
        work, row = parts(REFERENCE.model_copy(update=SHAPES[shape])), {"peak MB": shape}
        for name in ("drawing a corpus", "topic-score", "topic-score-refined"):
            tracemalloc.start()
            work[name]()
            row[name] = f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f}"
            tracemalloc.stop()
        rows.append(row)
    return pd.DataFrame(rows)


def analysis() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    population = Population(draw_corpus(REFERENCE, rng)[0])
    work = {
        "The floor with W known, at the reference size": partial(known_weights_floor, population),
    }
    with tempfile.TemporaryDirectory() as folder:
        report = run_study("gate", folder)
        work["The gate's tables and figure"] = partial(report.write, Path(folder))
        return pd.DataFrame(
            [(name, f"{seconds(step):.2g}") for name, step in work.items()], columns=["what", "seconds"]
        )
