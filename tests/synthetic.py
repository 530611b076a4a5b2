"""Tables of errors that follow a known law."""

import numpy as np
import pandas as pd

from topicrates.analysis.formula import evaluate

SETTINGS = ["n_docs", "n_words", "doc_length"]


def synthetic(formula="3*sqrt(p/(Nn))", noise=0.05, replicates=10, estimator="a"):
    cells = pd.MultiIndex.from_product([[1000, 4000, 16000], [100, 400], [20, 80]], names=SETTINGS)
    runs = cells.to_frame(index=False).reset_index(names="cell")
    runs = runs.merge(pd.DataFrame({"replicate": range(replicates)}), how="cross")
    errors = evaluate(formula, runs) * np.random.default_rng(0).lognormal(0, noise, len(runs))
    return runs.assign(estimator=estimator, status="ok", beta=0.5, l1=errors)
