"""The points that a claim is about, with their uncertainty."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from topicrates.analysis.claims import Claim
from topicrates.analysis.failures import gross_failures, hidden_increase, largest_share
from topicrates.analysis.formula import evaluate, names_in
from topicrates.analysis.regression import CellEstimate, Estimates, Floats, estimate_cell
from topicrates.analysis.results import OK, Results
from topicrates.analysis.samples import Samples, column, gather_samples


@dataclass(frozen=True, eq=False)
class Points:
    """A point for each cell (or each row of a cell's table), with its columns averaged over replicates.

    `doubts` are other readings of the same data, and a verdict must hold under each. `gross` counts the
    gross failures among the fits, and is None where they are not looked for.
    """

    columns: pd.DataFrame
    estimates: Estimates
    doubts: list[Estimates]
    replicates: list[int]  # of each cell
    gross: int | None
    shares: list[Floats]  # for a claim on a proportion, each cell's values

    def values(self, formula: str) -> Floats:
        return column(formula, self.columns)


def gather_points(claim: Claim, results: Results, runs: pd.DataFrame) -> Points:
    """Summarise the successful `runs`. Raises ValueError, with the reason, if they give no points."""
    rows = runs[runs["status"] == OK]
    if rows.empty:
        raise ValueError("no fit succeeded" if len(runs) else "no cell meets the claim's `where`")
    columns, samples = gather_samples(claim, results, rows)
    cells = [_estimate(claim, each.values, _best_by_other_half(each.rivals)) for each in samples]
    doubts = []
    if len(claim.rivals) > 1:
        # The rival that looks best here was lucky, and the one chosen on the other half may not be the best.
        doubts.append([_estimate(claim, each.values, min(each.rivals, key=np.mean)) for each in samples])
    gross, increases = _gross_failures(claim, results, rows, samples)
    if gross:
        doubts += [
            [replace(cell, values=cell.values + rise) for cell, rise in zip(reading, increases, strict=True)]
            for reading in [cells, *doubts]
        ]
    labels = [rows["replicate"].to_numpy()[each.rows] for each in samples]
    estimates, *others = (
        Estimates([_joined(r, labels)] if results.is_paired else r) for r in [cells, *doubts]
    )
    shares = [each.values[:, 0] for each in samples] if claim.is_proportion else []
    return Points(columns, estimates, others, [len(each.values) for each in samples], gross, shares)


def _estimate(claim: Claim, values: Floats, baseline: Floats | None) -> CellEstimate:
    if claim.kind == "tolerance":
        return estimate_cell(np.abs(values), "max", baseline)
    return estimate_cell(values, claim.statistic, baseline)


def _best_by_other_half(rivals: list[Floats]) -> Floats | None:
    """For even replicates, the values of the rival that is best on the odd ones, and the other way round."""
    if len(rivals) < 2 or len(rivals[0]) < 2:
        return rivals[0] if rivals else None
    chosen = np.empty_like(rivals[0])
    for half in (0, 1):
        chosen[half::2] = rivals[int(np.argmin([rival[1 - half :: 2].mean() for rival in rivals]))][half::2]
    return chosen


def _gross_failures(
    claim: Claim, results: Results, rows: pd.DataFrame, samples: list[Samples]
) -> tuple[int | None, list[float]]:
    """How many there are, and how far each cell's point would rise if it could have them too.

    A quantile is chosen to ignore them, and the points of a table all come from the same fits.
    """
    values = [each.values[:, 0] for each in samples]
    is_mean = claim.statistic in ("mean", "rms") and claim.kind != "tolerance" and not claim.is_proportion
    if claim.table or not is_mean or not all((np.isfinite(v) & (v > 0)).all() for v in values):
        return None, []
    failed = np.concatenate(
        [each.rows[mask] for each, mask in zip(samples, gross_failures(values), strict=True)]
    )
    if not failed.size:
        return 0, []
    columns = {name: rows[name].to_numpy() for name in names_in(claim.metric)}
    of_cell = {*results.settings, *results.properties}
    share, increases = largest_share(failed.size, sum(map(len, values))), []
    for each, own in zip(samples, values, strict=True):
        # The failed fits' measures under this cell's settings, since a metric may be scaled by those.
        moved = {name: data[each.rows[0] if name in of_cell else failed] for name, data in columns.items()}
        failures = np.broadcast_to(evaluate(claim.metric, moved), failed.size)
        increases.append(hidden_increase(own, failures, share, 2 if claim.statistic == "rms" else 1))
    return failed.size, increases


def _joined(cells: list[CellEstimate], replicates: list[np.ndarray]) -> CellEstimate:
    """Cells whose replicates of one number are dependent, as the points of a single cell."""
    sums = (
        pd.DataFrame(block_diag(*(cell.spread for cell in cells))).groupby(np.concatenate(replicates)).sum()
    )
    values = np.concatenate([cell.values for cell in cells])
    return CellEstimate(values, sums.to_numpy(), min(cell.n_replicates for cell in cells))
