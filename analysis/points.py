"""From a study's rows to the points that a claim is about."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from topicrates.analysis.claims import Claim
from topicrates.analysis.formula import evaluate, names_in
from topicrates.analysis.regression import Estimates, Floats, estimate_cell
from topicrates.analysis.results import MISSING, OK, PLACE, Results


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
    names = set().union(*map(names_in, [*claim.formulas, claim.where or "0"]))
    if claim.table is None and not names <= set(rows.columns):
        raise _no_value(claim)
    own = rows[rows["estimator"] == claim.estimator]
    means: Any = _average(own, ["cell"], names & set(rows.columns)).set_index("cell")
    rng = np.random.default_rng(0)  # the same tables always give the same verdict
    statistic = "max" if claim.kind == "tolerance" else claim.statistic
    columns, cells = [], []
    for number, cell in rows[rows["cell"].isin(means.index)].groupby("cell"):
        fits = {
            str(label): _samples(claim, results, part, names) for label, part in cell.groupby("estimator")
        }
        samples, table = fits.pop(str(claim.estimator))
        points = pd.DataFrame(
            {"cell": number, "point": samples.columns, **means.loc[number].to_dict(), **table}
        )
        is_kept = column(claim.where or "1", points) > 0
        baseline = min((rival for rival, _ in fits.values()), key=lambda r: r.to_numpy().mean(), default=None)
        shared = samples.index if baseline is None else samples.index.intersection(baseline.index)
        if is_kept.any() and len(shared) and (fits or not claim.rivals):
            paired = None if baseline is None else baseline.loc[shared, is_kept].to_numpy()
            values = samples.loc[shared, is_kept].to_numpy()
            cells.append(
                estimate_cell(np.abs(values) if claim.kind == "tolerance" else values, statistic, rng, paired)
            )
            columns.append(points[is_kept])
    if not cells:
        raise ValueError("no point meets the claim's `where`")
    return Points(pd.concat(columns, ignore_index=True), Estimates(cells))


def _samples(
    claim: Claim, results: Results, fits: pd.DataFrame, names: set[str]
) -> tuple[pd.DataFrame, dict[str, Floats]]:
    """One estimator's metric in one cell, as replicates x points, and the means of its table's `names`.

    A table is read a fit at a time, and only the metric is kept of each.
    """
    values: Any = []
    means: dict[str, Floats] = {}
    if claim.table is None:
        values = column(claim.metric, fits)[:, None]
    for fit in fits.to_dict("records") if claim.table else []:
        table = results.tables.read(claim.table, *(fit[name] for name in PLACE))
        if not table:
            raise _no_value(claim)
        size = len(next(iter(table.values())))
        if values and size != len(values[0]):
            raise ValueError(f"{claim.table} has a different number of rows in different replicates")
        values.append(np.broadcast_to(evaluate(claim.metric, {**fit, **table}), size))
        means = {name: means.get(name, 0) + table[name] / len(fits) for name in names & table.keys()}
    samples = pd.DataFrame(np.asarray(values, dtype=float), fits["replicate"], copy=False)
    if np.isnan(samples.to_numpy()).any():
        raise _no_value(claim)
    return samples, means


def _no_value(claim: Claim) -> ValueError:
    return ValueError(f"{claim.metric} has no value for some fits of {claim.estimator}")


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
