"""A verdict from a table of errors that came from elsewhere."""

import re
from typing import Any

import numpy as np
import pandas as pd

from topicrates.analysis.claims import Claim
from topicrates.analysis.formula import SYMBOL_COLUMNS, check_names, check_words, evaluate, names_in, unknown
from topicrates.analysis.results import OK, PLACE, Results
from topicrates.analysis.verdicts import Finding, judge

SUCCESSES = {OK, "success", "succeeded", "successful", "done", "complete", "completed", "converged", "true"}
REPLICATE_NAME = re.compile(
    r"(.*_)?(seed|rep|repeat|replicate|replication|run|trial|sim|random_state)(_?id)?", re.I
)


def judge_table(table: pd.DataFrame, metric: str, *, paired_by: str | None = None, **claim: Any) -> Finding:
    """Judge a claim on a table with a row for each fit. `claim` takes the keys of a study's claim.

    Rows that agree in every setting form a cell. A row with no value, or whose `status` is not a success,
    is a failed fit. Rows of different cells that share a value of `paired_by` are taken to be dependent;
    by default that is a column such as `seed`. Raises ValueError for a table that mixes methods.

    >>> errors = pd.DataFrame({"n": [100, 100, 400, 400], "error": [0.2, 0.2001, 0.1, 0.1001]})
    >>> judge_table(errors, "error", against="n", slope=-0.5).verdict
    'confirmed'
    """
    if "against" not in claim and not {"n", "n_docs"} & set(table.columns):
        raise ValueError("give against=, the column or formula for the x axis")
    stated = Claim(**{"name": "claim", **claim, "metric": metric, "estimator": "own"})
    stated.check_sense()
    rows = table.rename(columns=str).rename(columns=SYMBOL_COLUMNS).reset_index(drop=True)
    design = [stated.against, *stated.controls, *stated.series, stated.where or "1"]
    words = {name: set(rows[name].dropna()) for name in rows.columns if _is_text(rows[name])}
    for formula in (*stated.formulas, *design):
        check_names(formula, list(rows.columns))
        check_words(formula, words)
    read, settings = (set().union(*map(names_in, part)) for part in ([*stated.formulas, *design], design))
    for name in read & {*PLACE, "status"}:
        raise ValueError(f"the column name {name!r} has a meaning of its own here; rename it")
    is_ok = _succeeded(rows) & ~np.isnan(np.asarray(evaluate(metric, rows), dtype=float))
    others = [name for name in rows.columns if name not in read and name.lower() != "status"]
    pairing = _pairing(rows, sorted(settings), others, paired_by)
    found = sorted(settings) + _more_settings(
        rows, is_ok, sorted(settings), [n for n in others if n != pairing]
    )
    cells = _groups(rows, found)
    replicates = pd.factorize(rows[pairing], use_na_sentinel=False)[0] if pairing else cells.cumcount()
    runs = rows.assign(
        cell=cells.ngroup(), replicate=replicates, estimator="own", status=np.where(is_ok, OK, "failed")
    )
    if runs.duplicated(["cell", "replicate"]).any():
        raise ValueError(
            f"rows of one cell share a value of {pairing!r}. If they differ in a setting or a method, "
            "name its column in series=; if not, pass one row of each"
        )
    is_paired = pairing is not None and bool(runs["replicate"].duplicated().any())
    return judge(stated, Results("table", "", "", runs, found, [], [], is_paired=is_paired))


def _succeeded(rows: pd.DataFrame) -> np.ndarray:
    is_ok = np.ones(len(rows), dtype=bool)
    for name in (name for name in rows.columns if name.lower() == "status"):
        if pd.api.types.is_numeric_dtype(rows[name]) and not pd.api.types.is_bool_dtype(rows[name]):
            if rows[name].nunique(dropna=False) > 1:
                raise ValueError(f'the codes in {name!r} differ; write "ok" for each success')
        else:
            is_ok &= (
                rows[name].fillna(OK).astype(str).str.strip().str.lower().isin([*SUCCESSES, ""]).to_numpy()
            )
    return is_ok


def _pairing(rows: pd.DataFrame, settings: list[str], others: list[str], given: str | None) -> str | None:
    """The column that tells a cell's replicates apart: by its name, or since every cell repeats it."""
    if given is not None and given not in others:
        raise ValueError(f"paired_by: {unknown('column', given, others)}")
    named = [name for name in others if REPLICATE_NAME.fullmatch(name) and rows[name].nunique() > 1]
    # Of a seed and a row's number, the one that repeats more is the one that links the cells.
    numbering = [
        name
        for name in others
        if pd.api.types.is_integer_dtype(rows[name]) and _copies(rows, settings, name) == 1
    ]
    return given or min(named or numbering, key=lambda name: rows[name].nunique(), default=None)


def _more_settings(
    rows: pd.DataFrame, is_ok: np.ndarray, settings: list[str], others: list[str]
) -> list[str]:
    """The columns that the claim does not read, but that were varied on purpose."""
    found = []
    for name in others:
        values = rows.loc[is_ok, name] if _is_text(rows[name]) else rows[name]
        if not pd.api.types.is_hashable(rows[name].iloc[0]) or not 1 < values.nunique() <= len(values) / 2:
            continue  # a constant, a row's own label, or a measurement
        is_mixed = _groups(rows.loc[values.index], settings)[name].nunique().max() > 1
        if is_mixed and (_is_text(values) or name == "estimator"):
            shown = ", ".join(map(repr, values.dropna().unique()[:3].tolist()))
            raise ValueError(
                f"the column {name!r} has several values ({shown}) in one cell. Pass the rows of one, "
                "name it in series= to judge each, or drop the column to pool them"
            )
        if name not in PLACE and (not is_mixed or (_copies(rows, settings, name) or 0) > 1):
            found.append(name)
    return found


def _copies(rows: pd.DataFrame, settings: list[str], name: str) -> int | None:
    """How often each of a column's several values stands in each cell, if that is always the same."""
    counts = _groups(rows, [*settings, name]).size()
    n_cells, n_values = _groups(rows, settings).ngroups, rows[name].nunique()
    is_crossed = n_values > 1 and counts.nunique() == 1 and len(counts) == n_cells * n_values
    return int(counts.iloc[0]) if is_crossed else None


def _groups(rows: pd.DataFrame, names: list[str]) -> Any:
    return rows.groupby(names, dropna=False, observed=True)


def _is_text(values: pd.Series) -> bool:
    return pd.api.types.infer_dtype(values.astype(object)) == "string"
