"""From a study's rows to the values that a claim is about, cell by cell."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from topicrates.analysis.claims import Claim
from topicrates.analysis.formula import evaluate, names_in
from topicrates.analysis.regression import Floats, Ints
from topicrates.analysis.results import MISSING, PLACE, Results, count_faults, failed_draws_text


@dataclass(frozen=True, eq=False)
class Samples:
    """One cell's metric as replicates x points, and that of each rival on the same replicates."""

    rows: Ints  # of the claim's own estimator, among the successful runs
    values: Floats
    rivals: list[Floats]


def column(formula: str, table: pd.DataFrame) -> Floats:
    """`formula` for each row of `table`, as numbers."""
    return np.broadcast_to(np.asarray(evaluate(formula, table), dtype=float), len(table))


def select_runs(claim: Claim, results: Results) -> pd.DataFrame:
    """The planned runs of the claim's estimators in its cells, failed and missing ones included."""
    runs = results.runs[results.runs["estimator"].isin([claim.estimator, *claim.rivals])]
    if claim.rivals:
        is_own = runs["estimator"] == claim.estimator
        runs = runs[runs["cell"].isin(set(runs["cell"][is_own]) & set(runs["cell"][~is_own]))]
    if claim.where is not None and not names_in(claim.where) <= set(runs.columns):
        return runs  # a rule on a table's columns picks points, later
    return runs_where(runs, claim.where, results.properties)


def runs_where(runs: pd.DataFrame, where: str | None, properties: list[str]) -> pd.DataFrame:
    """The runs of the cells whose settings and mean `properties` meet the condition."""
    if where is None:
        return runs
    names = names_in(where)
    cells = _by_cell(runs, names, names - set(properties))
    # A cell whose truth is unknown cannot be ruled out.
    is_unknown = cells[sorted(names & set(properties))].isna().any(axis=1)
    return runs[runs["cell"].isin(cells.index[(column(where, cells) > 0) | is_unknown])]


def shortfall(runs: pd.DataFrame) -> str:
    """Why `runs` cannot carry a verdict, or "" if they all succeeded."""
    missing = int((runs["status"] == MISSING).sum())
    failed, draws = count_faults(runs)
    counts = {"failed": failed, "are missing": missing}
    reasons = [f"{count} of {len(runs)} fits {what}" for what, count in counts.items() if count]
    return "; ".join(filter(None, [failed_draws_text(draws), *reasons]))


def gather_samples(claim: Claim, results: Results, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[Samples]]:
    """A row for each point, with its settings and its columns' means, and the samples of each cell.

    `rows` are successful runs. Raises ValueError, with the reason, if they give no points.
    """
    names = set().union(*map(names_in, [*claim.formulas, claim.where or "0"]))
    if claim.table is None and not names <= set(rows.columns):
        raise _no_value(claim)
    scalars = column(claim.metric, rows)[:, None] if claim.table is None else None
    replicates = rows["replicate"].to_numpy()
    fits: Any = rows.groupby(["cell", "estimator"]).indices
    cells, tables = {}, []
    for cell in sorted(set(rows["cell"])):
        own, rivals = (
            fits.get((cell, claim.estimator)),
            [fits[cell, r] for r in claim.rivals if (cell, r) in fits],
        )
        if (
            own is None
            or (claim.rivals and not rivals)
            or not (paired := _paired([own, *rivals], replicates))
        ):
            continue
        read = [
            (scalars[i], {}) if scalars is not None else _table(claim, results, rows.iloc[i], names)
            for i in paired
        ]
        if any(np.isnan(values).any() for values, _ in read):
            raise _no_value(claim)
        cells[cell] = Samples(paired[0], read[0][0], [values for values, _ in read[1:]])
        tables.append(read[0][1])
    if not cells:
        raise ValueError("no corpus was fitted by both the estimator and its rivals")
    sizes, settings = [samples.values.shape[1] for samples in cells.values()], set(results.settings)
    means = _by_cell(
        rows[rows["estimator"] == claim.estimator], (names & set(rows.columns)) | settings, settings
    )
    points = means.loc[np.repeat(list(cells), sizes)].reset_index(drop=True)
    points = points.assign(**{name: np.concatenate([table[name] for table in tables]) for name in tables[0]})
    is_kept = column(claim.where or "1", points) > 0
    if not is_kept.any():
        raise ValueError("no point meets the claim's `where`")
    masks = zip(cells.values(), np.split(is_kept, np.cumsum(sizes)[:-1]), strict=True)
    return points[is_kept].reset_index(drop=True), [_only(each, mask) for each, mask in masks if mask.any()]


def _paired(fits: list[Ints], replicates: np.ndarray) -> list[Ints]:
    """Each estimator's rows for the replicates that all of them have, in order; or none."""
    shared = reduce(np.intersect1d, [replicates[rows] for rows in fits])
    return [
        rows[np.intersect1d(replicates[rows], shared, return_indices=True)[1]] for rows in fits if shared.size
    ]


def _only(samples: Samples, points: np.ndarray) -> Samples:
    if points.all():
        return samples
    return replace(samples, values=samples.values[:, points], rivals=[r[:, points] for r in samples.rivals])


def _table(
    claim: Claim, results: Results, fits: pd.DataFrame, names: set[str]
) -> tuple[Floats, dict[str, Any]]:
    """The metric as replicates x points, and the means of the table's `names`. It is read a fit at a time."""
    values: list[Floats] = []
    means: dict[str, Any] = {}
    for fit in fits.to_dict("records"):
        table = results.tables.read(claim.table, *(fit[name] for name in PLACE))
        if not table:
            raise _no_value(claim)
        size = len(next(iter(table.values())))
        if values and size != len(values[0]):
            raise ValueError(f"{claim.table} has a different number of rows in different replicates")
        values.append(np.broadcast_to(evaluate(claim.metric, {**fit, **table}), size))
        means = {name: means.get(name, 0) + table[name] / len(fits) for name in names & table.keys()}
    return np.array(values, dtype=float), means


def _by_cell(rows: pd.DataFrame, names: set[str], settings: set[str]) -> pd.DataFrame:
    """For each cell, the mean of each number among `names`. Words and `settings` are taken as they are."""
    numbers = [name for name in sorted(names - settings) if pd.api.types.is_numeric_dtype(rows[name])]
    firsts = rows.drop_duplicates("cell").set_index("cell", drop=False).rename_axis(None)
    return firsts[sorted(names - set(numbers))].join(rows[numbers].groupby(rows["cell"].to_numpy()).mean())


def _no_value(claim: Claim) -> ValueError:
    return ValueError(f"{claim.metric} has no value for some fits of {claim.estimator}")
