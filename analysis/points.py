"""From a study's rows to the points that a claim is about."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from topicrates.analysis.claims import Claim
from topicrates.analysis.formula import evaluate, names_in
from topicrates.analysis.regression import Estimates, Floats, estimate_cell
from topicrates.analysis.results import MISSING, OK, Results


@dataclass(frozen=True, eq=False)
class Points:
    """A point for each cell (or each row of a cell's table), with its columns averaged over replicates."""

    columns: pd.DataFrame
    estimates: Estimates

    def values(self, formula: str) -> Floats:
        return column(formula, self.columns)


def column(formula: str, table: pd.DataFrame) -> Floats:
    """`formula` for each row of `table`, as numbers."""
    return np.broadcast_to(np.asarray(evaluate(formula, table), dtype=float), len(table))


def select_runs(claim: Claim, results: Results) -> pd.DataFrame:
    """The planned runs of the claim's estimators in its cells, failed and missing ones included."""
    runs = results.runs[results.runs["estimator"].isin([claim.estimator, *claim.rivals])]
    is_own = runs["estimator"] == claim.estimator
    cells = set(runs["cell"][is_own])
    if claim.rivals:
        cells &= set(runs["cell"][runs["estimator"].isin(claim.rivals)])
    runs = runs[runs["cell"].isin(cells)]
    if claim.where is not None and not names_in(claim.where) <= set(runs.columns):
        return runs  # a rule on a table's columns picks points, later
    return runs_where(runs, claim.where, results.properties)


def runs_where(runs: pd.DataFrame, where: str | None, properties: list[str]) -> pd.DataFrame:
    """The runs of the cells whose settings and mean `properties` meet the condition."""
    if where is None:
        return runs
    names = names_in(where)
    cells = _average(runs, ["cell"], names)
    # A cell whose truth is unknown cannot be ruled out.
    is_unknown = cells[sorted(names & set(properties))].isna().any(axis=1)
    return runs[runs["cell"].isin(cells["cell"][(column(where, cells) > 0) | is_unknown])]


def shortfall(runs: pd.DataFrame) -> str:
    """Why `runs` cannot carry a verdict, or "" if they all succeeded."""
    missing = int((runs["status"] == MISSING).sum())
    counts = {"failed": int((runs["status"] != OK).sum()) - missing, "are missing": missing}
    return "; ".join(f"{count} of {len(runs)} fits {what}" for what, count in counts.items() if count)


def gather_points(claim: Claim, results: Results, runs: pd.DataFrame) -> Points:
    """Summarise the successful `runs`. Raises ValueError, with the reason, if they give no points."""
    rows = runs[runs["status"] == OK]
    if rows.empty:
        raise ValueError("no fit succeeded" if len(runs) else "no cell meets the claim's `where`")
    if claim.table is None:
        rows = rows.assign(point=0)
    else:
        rows = rows.merge(results.tables[claim.table], on=["cell", "replicate", "estimator"])
    names = set().union(*map(names_in, [*claim.formulas, claim.where or "0"]))
    if rows.empty or not names <= set(rows.columns) or np.isnan(column(claim.metric, rows)).any():
        raise ValueError(f"{claim.metric} has no value for some fits of {claim.estimator}")
    rows = rows.assign(value=column(claim.metric, rows))
    own = rows[rows["estimator"] == claim.estimator]
    columns = _average(own, ["cell", "point"], names)
    if claim.where is not None:
        columns = columns[column(claim.where, columns) > 0]
    own = own.merge(columns[["cell", "point"]])
    if claim.rivals:
        rivals = rows[rows["estimator"].isin(claim.rivals)]
        keys = ["cell", "replicate", "point"]
        own = own.merge(best_in_each_cell(rivals)[[*keys, "value"]], on=keys)
        own = own.rename(columns={"value_x": "value", "value_y": "baseline"})
    if own.empty:
        raise ValueError("no point meets the claim's `where`")
    columns = columns[columns["cell"].isin(own["cell"])].reset_index(drop=True)
    return Points(columns, _estimate(claim, own))


def best_in_each_cell(rows: pd.DataFrame) -> pd.DataFrame:
    """In each cell, the rows of the estimator with the lowest mean `value`."""
    means = rows.groupby(["cell", "estimator"], as_index=False).agg(mean=("value", "mean")).dropna()
    return rows.merge(means.sort_values("mean").drop_duplicates("cell")[["cell", "estimator"]])


def design_matrix(claim: Claim, columns: pd.DataFrame) -> Floats:
    """Columns: log `against`, the log of each control, then the intercepts."""
    with np.errstate(all="ignore"):
        logs = [np.log(column(formula, columns)) for formula in (claim.against, *claim.controls)]
    groups = series_labels(claim, columns) if claim.separate_levels else [""] * len(columns)
    return np.column_stack([*logs, pd.get_dummies(pd.Series(groups), dtype=float)])


def series_labels(claim: Claim, columns: pd.DataFrame) -> list[str]:
    """The series that each point belongs to, such as "zipf, N = 50"."""
    parts = [
        [_label(formula, value) for value in np.broadcast_to(evaluate(formula, columns), len(columns))]
        for formula in claim.series
    ]
    return [", ".join(part[i] for part in parts) for i in range(len(columns))]


def _label(formula: str, value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return formula if value else f"not {formula}"
    return value if isinstance(value, str) else f"{formula} = {value:g}"


def _average(rows: pd.DataFrame, keys: list[str], names: set[str]) -> pd.DataFrame:
    numeric = set(rows.select_dtypes("number").columns)
    how = {name: "mean" if name in numeric else "first" for name in sorted(names - set(keys))}
    return rows.groupby(keys).agg({"status": "first", **how}).reset_index()


def _estimate(claim: Claim, rows: pd.DataFrame) -> Estimates:
    rng = np.random.default_rng(0)  # the same tables always give the same verdict
    statistic = "max" if claim.kind == "tolerance" else claim.statistic
    cells = []
    for _, cell in rows.sort_values(["replicate", "point"]).groupby("cell"):
        shape = cell["replicate"].nunique(), cell["point"].nunique()
        if shape[0] * shape[1] != len(cell):
            raise ValueError(f"{claim.table} has a different number of rows in different replicates")
        samples = cell["value"].to_numpy().reshape(shape)
        if claim.kind == "tolerance":
            samples = np.abs(samples)
        baseline = cell["baseline"].to_numpy().reshape(shape) if claim.rivals else None
        cells.append(estimate_cell(samples, statistic, rng, baseline))
    return Estimates(cells)
