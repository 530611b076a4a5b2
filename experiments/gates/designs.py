"""The corpora on which the gates try an estimator."""

from typing import Any

import pandas as pd

from topicrates.simulate.model import READ_BY

SEED, REPLICATES = 1, 10
SHARED: dict[str, Any] = {"n_words": 200, "tokens_per_word": [200, 600, 1800, 5400]}
DESIGNS: list[dict[str, Any]] = [
    {"n_topics": 3, "doc_length": 100, "frequencies": "flat", "lengths": "equal"},
    {"n_topics": 3, "doc_length": 20, "frequencies": "zipf", "lengths": "equal"},
    {"n_topics": 4, "doc_length": 400, "frequencies": "zipf", "lengths": "equal"},
    {"n_topics": 3, "doc_length": 100, "frequencies": "zipf", "lengths": "bounded"},
    {"n_topics": 3, "doc_length": 100, "frequencies": "zipf", "lengths": "by-topic"},
]
WORDING = {"n_topics": "K = {}", "doc_length": "N = {}", "frequencies": "{} words", "lengths": "{} lengths"}


def grid_with(model: dict[str, Any]) -> list[dict[str, Any]]:
    """The designs as a study's grid. Each setting of `model` takes the place of theirs."""
    replaced = {"tokens_per_word"} if "n_docs" in model else set()
    if isinstance(family := model.get("topics"), str) and family not in READ_BY["frequencies"]["topics"]:
        replaced.add("frequencies")
    return [{k: v for k, v in (SHARED | own).items() if k not in replaced} | model for own in DESIGNS]


def with_designs(runs: pd.DataFrame) -> pd.DataFrame:
    """`runs`, with the name of each row's design in the column `design`."""
    parts = [runs[name].map(wording.format) for name, wording in WORDING.items() if name in runs]
    return runs.assign(design=[", ".join(row) for row in zip(*parts, strict=True)])
