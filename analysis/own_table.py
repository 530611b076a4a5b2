"""A verdict from a table of errors that came from elsewhere."""

from typing import Any

import numpy as np
import pandas as pd

from topicrates.analysis.claims import Claim
from topicrates.analysis.formula import check_names, names_in
from topicrates.analysis.points import column
from topicrates.analysis.results import OK, Results
from topicrates.analysis.verdicts import Finding, judge

SYMBOL_COLUMNS = {"n": "n_docs", "p": "n_words", "N": "doc_length", "K": "n_topics"}


def judge_table(table: pd.DataFrame, metric: str, **claim: Any) -> Finding:
    """Judge a claim on a table with a row for each independent replicate.

    `claim` takes the keys of a study's claim. Rows that agree in every column that `against`, `controls`,
    `series` and `where` read form a cell. A row with no value counts as a failed fit.

    >>> errors = pd.DataFrame({"n": [100, 100, 400, 400], "error": [0.2, 0.2001, 0.1, 0.1001]})
    >>> judge_table(errors, "error", against="n", slope=-0.5).verdict
    'confirmed'
    """
    if "against" not in claim and not {"n", "n_docs"} & set(table.columns):
        raise ValueError("give against=, the column or formula for the x axis")
    stated = Claim(**{"name": "claim", **claim, "metric": metric, "estimator": "own"})
    runs = table.rename(columns=SYMBOL_COLUMNS).reset_index(drop=True)
    if "estimator" in runs and runs["estimator"].nunique() > 1:
        raise ValueError("the table has several estimators; pass the rows of one")
    design = [stated.against, *stated.controls, *stated.series, stated.where or "1"]
    for formula in (*stated.formulas, *design):
        check_names(formula, [str(name) for name in runs.columns])
    settings = sorted(set().union(*map(names_in, design)))
    groups = runs.groupby(settings, dropna=False)
    status = np.where(np.isnan(column(metric, runs)), "no value", OK)
    runs = runs.assign(cell=groups.ngroup(), replicate=groups.cumcount(), estimator="own", status=status)
    return judge(stated, Results("table", "", "", runs, settings, [], []))
