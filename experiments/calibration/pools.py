"""The fits behind the gates' calibration. Each pool is a stored study, so an interrupted run resumes."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from topicrates.estimators import TopicScore
from topicrates.experiments.calibration import mutation
from topicrates.experiments.gates.designs import REPLICATES, SEED, grid_with

EFFECT_REPLICATES = 6  # beyond those that the gates see
QUIET_SEED = 102  # neither the gates' own, nor the one behind gate.toml's levels
HONEST: dict[str, dict[str, Any]] = {
    "topic-score": {"name": "topic-score"},
    "pp-spa": {"name": "topic-score", "vertex_hunter": "pp-spa"},
    "topic-score-refined": {"name": "topic-score-refined"},
}


@dataclass(frozen=True)
class Fault:
    name: str
    batch: int
    subject: str
    module: str
    old: str
    new: str

    @property
    def label(self) -> str:
        return f"{self.subject}: {self.name}"

    @property
    def entry(self) -> dict[str, Any]:
        """The faulty estimator, as a study names it."""
        edit = {"subject": self.subject, "module": self.module, "old": self.old, "new": self.new}
        return {"name": f"{mutation.__name__}:mutant", "label": self.label, **edit}


def read_faults() -> list[Fault]:
    """Raises ValueError if the code that a fault edits has gone."""
    text = Path(__file__).with_name("faults.toml").read_text("utf-8")
    faults = [Fault(**entry) for entry in tomllib.loads(text)["faults"]]
    for fault in faults:
        mutation.edited_sources(fault.module, fault.old, fault.new)
    return faults


def subsampled(counts: csr_array, n_topics: int, rng: np.random.Generator, stream: int) -> np.ndarray:
    """Topic-SCORE on a random 80% of the documents. Two streams are equally good, and differ in every fit."""
    kept = rng.random((stream + 1, counts.shape[0]))[stream] < 0.8
    return TopicScore(n_topics, random_state=rng).fit(counts[kept]).components_


def pool_studies(faults: list[Fault]) -> dict[str, dict[str, Any]]:
    """The first two share their corpora. The others are for false alarms."""
    honest = [entry | {"label": label} for label, entry in HONEST.items()]
    equals = [{"name": f"{__name__}:subsampled", "label": f"stream {i}", "stream": i} for i in range(2)]
    both = REPLICATES + EFFECT_REPLICATES
    pools = {
        "honest": (honest, ["l1", "l1_predicted"], SEED, both),
        "faulty": ([fault.entry for fault in faults], ["l1"], SEED, both),
        "quiet": (honest, ["l1", "l1_predicted", "xi_frobenius"], QUIET_SEED, 4 * REPLICATES),
        "equal": (equals, ["l1"], QUIET_SEED, 4 * REPLICATES),
    }
    keys, grid = ("estimators", "metrics", "seed", "replicates"), grid_with({})
    return {name: dict(zip(keys, pool, strict=True), name=name, grid=grid) for name, pool in pools.items()}
