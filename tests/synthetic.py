"""Tables of errors that follow a known law."""

import numpy as np
import pandas as pd

from topicrates.analysis import Claim, Results, judge
from topicrates.analysis.formula import evaluate

SETTINGS = ["n_docs", "n_words", "doc_length"]


def synthetic(formula="3*sqrt(p/(Nn))", noise=0.05, replicates=10, estimator="a"):
    cells = pd.MultiIndex.from_product([[1000, 4000, 16000], [100, 400], [20, 80]], names=SETTINGS)
    runs = cells.to_frame(index=False).reset_index(names="cell")
    runs = runs.merge(pd.DataFrame({"replicate": range(replicates)}), how="cross")
    errors = evaluate(formula, runs) * np.random.default_rng(0).lognormal(0, noise, len(runs))
    return runs.assign(estimator=estimator, status="ok", beta=0.5, l1=errors)


def finding(runs, **claim):
    settings = [name for name in (*SETTINGS, "frequencies") if name in runs]
    results = Results("test", "", "", runs, settings, ["beta"], ["l1"])
    return judge(Claim(name="claim", estimator="a", **claim), results)


def curves(
    formula, sizes=(300, 1000, 3000, 10_000, 30_000, 100_000), noise=0.03, replicates=10, seed=0, **designs
):
    """Errors along a sweep of n, in each combination of the other settings."""
    settings = {"n_words": [100], "doc_length": [100], **designs, "n_docs": sizes}
    runs = pd.MultiIndex.from_product(settings.values(), names=list(settings)).to_frame(index=False)
    runs = runs.reset_index(names="cell").merge(pd.DataFrame({"replicate": range(replicates)}), how="cross")
    errors = evaluate(formula, runs) * np.random.default_rng(seed).lognormal(0, noise, len(runs))
    return runs.assign(estimator="a", status="ok", beta=0.5, l1=errors)
