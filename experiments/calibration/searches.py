"""How often `stress` finds a planted weakness, and how often it reports one between equal estimators."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from topicrates.analysis.tables import markdown_table, write_table
from topicrates.experiments.search.hunt import stress

PLANTED = "topicrates.experiments.calibration.planted"
# Small corpora, so that thirty searches take minutes. Every other setting keeps its whole range.
RANGES = {"n_topics": (2, 6), "n_words": (50, 200), "doc_length": (30, 300), "tokens_per_word": (500, 2000)}
TRIALS = 400
SHARE = 0.03  # of the space, where the weakness lies
N_PLANTED, LEAST_FOUND = 10, 9
N_EQUAL, MOST_FALSE = 20, 1


def random_corner(rng: np.random.Generator) -> dict[str, list[float]]:
    """One K, and ranges of p and N, that together take SHARE of the designs that are drawn at random."""
    fewest, most = RANGES["n_topics"]
    n_topics = int(rng.integers(fewest, most + 1))
    width = np.sqrt(
        SHARE * np.log((most + 0.5) / (fewest - 0.5)) / np.log((n_topics + 0.5) / (n_topics - 0.5))
    )
    corner = {"n_topics": [float(n_topics)] * 2}
    for name in ("n_words", "doc_length"):
        low, high = RANGES[name]
        corner[name] = (low * (high / low) ** (rng.uniform(0, 1 - width) + np.array([0, width]))).tolist()
    return corner


def calibrate(folder: Path, pool_folder: Path) -> bool:
    def is_found(estimator: Any, baseline: Any, name: str, seed: int) -> bool:
        out = pool_folder / f"search-{name}-{seed}"
        return not stress(estimator, baseline, out=out, trials=TRIALS, ranges=RANGES, seed=seed).passed

    corners = [random_corner(np.random.default_rng(seed)) for seed in range(N_PLANTED)]
    planted = [{"name": f"{PLANTED}:wasteful", "label": "wasteful", "corner": corner} for corner in corners]
    found = sum(is_found(entry, "topic-score", "planted", seed) for seed, entry in enumerate(planted))
    one, other = ({"name": f"{PLANTED}:sampling", "stream": stream} for stream in (0, 1))
    false = sum(is_found(one, other, "equal", seed) for seed in range(N_EQUAL))
    rows = [
        ["half of the documents lost in 3% of the space", found, N_PLANTED],
        ["equal estimators", false, N_EQUAL],
    ]
    table = pd.DataFrame(rows, columns=["case", "searches with a finding", "searches"])
    write_table(table, table, folder / "searches")
    print(markdown_table(table))
    return found >= LEAST_FOUND and false <= MOST_FALSE
