"""Fair comparisons between estimators: on which cells, by what standard, and who is best."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from topicrates.analysis.regression import ALPHA
from topicrates.analysis.samples import column

LOWEST, HIGHEST = "lowest", "highest"
ERRORS = (
    *("l1", "l1_svd", "l1_unclipped", "a_max_relative", "a_mean_relative", "w_max", "w_mean"),
    *("xi_frobenius", "xi_max_scaled", "embedding_max", "embedding_mean", "vertex_max", "sin2_observed"),
)
RIGHT_K = [f"{a}=={b}" for k in ("K", "n_topics") for a, b in (("topics_found", k), (k, "topics_found"))]
# What is best, for the metrics whose meaning we know. They are written without spaces.
KNOWN_BEST = {
    **dict.fromkeys([*ERRORS, "seconds"], LOWEST),
    **dict.fromkeys([*RIGHT_K, "converged"], HIGHEST),
    "topics_found": "K",
}


def is_oracle(label: str) -> bool:
    """Whether the estimator sees the truth, and so takes no part in a contest."""
    return label.startswith("oracle-")


def is_yes_or_no(values: pd.Series) -> bool:
    """Whether the mean of `values` is the proportion of fits in which something happened."""
    return bool(values.dropna().isin([0, 1]).all())


def on_common_cells(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs with a `value` in the largest block of estimators and cells that has no gap.

    The cells that all estimators share would not do: one slow method can leave few of them, or none.
    """
    done = runs.dropna(subset="value")
    cells = {label: frozenset(own) for label, own in done.groupby("estimator", sort=False)["cell"]}
    candidates = dict.fromkeys(a & b for a in cells.values() for b in cells.values())
    blocks = {common: [label for label in cells if common <= cells[label]] for common in candidates}
    if not blocks:
        return done
    common = max(blocks, key=lambda common: (len(common) * len(blocks[common]), len(blocks[common])))
    return done[done["cell"].isin(common) & done["estimator"].isin(blocks[common])]


def cells_best(runs: pd.DataFrame, best: str) -> pd.Series:
    """For each estimator, the number of cells in which it never failed and is the best or tied with it.

    It is empty if there is no contest: fewer than two estimators, or a single replicate.
    """
    if runs["estimator"].nunique() < 2 or runs["replicate"].nunique() < 2:
        return pd.Series(dtype=float)
    wins = standings(runs, best)["is_tied"].groupby("estimator").sum()
    return wins.reindex(runs["estimator"].unique(), fill_value=0)


def standings(runs: pd.DataFrame, best: str) -> pd.DataFrame:
    """For each cell and each estimator that never failed in it: `is_best` on average, and `is_tied`."""
    rows, is_capped = [], not is_yes_or_no(runs["value"])  # the spread of 0s and 1s follows from their mean
    for number, cell in runs.assign(loss=_losses(runs, best)).groupby("cell"):
        complete = cell.pivot(index="replicate", columns="estimator", values="loss").dropna(axis=1)
        losses = complete.to_numpy()
        means = losses.mean(axis=0)
        is_best = means == means.min(initial=np.inf)
        is_tied = _is_tied(losses, is_capped) if len(losses) > 1 else is_best
        rows += [(number, *row) for row in zip(complete.columns, is_best, is_tied, strict=True)]
    table = pd.DataFrame(rows, columns=["cell", "estimator", "is_best", "is_tied"])
    return table.set_index(["cell", "estimator"]).astype(bool)


def _losses(runs: pd.DataFrame, best: str) -> pd.Series:
    """A number for each fit, whose mean is lower for a better estimator."""
    if best in (LOWEST, HIGHEST):
        return runs["value"] if best == LOWEST else -runs["value"]
    gaps = runs["value"] - column(best, runs)
    if is_yes_or_no(runs["value"]):  # no single fit covers 95% of the time: only the proportion can be near
        is_low = gaps.groupby([runs["cell"], runs["estimator"]]).transform("mean") < 0
        return gaps.mask(is_low, -gaps)
    return gaps.abs()


def _is_tied(losses: np.ndarray, is_capped: bool) -> np.ndarray:
    """Which columns of replicates x estimators are within Monte Carlo error of every other, or better.

    Testing against the apparent winner alone would ignore that it was picked on the same replicates.
    Each estimator meets every rival in a paired t test instead, and Bonferroni's correction shares ALPHA.
    An erratic estimator would never lose such a test, however poor. The cap counts the spread of a difference
    for at most twice the rival's own, which is the most that it can be between equally steady estimators.
    """
    count, size = losses.shape
    gaps = losses[:, :, None] - losses[:, None, :]
    spreads = np.minimum(gaps.std(axis=0, ddof=1), 2 * losses.std(axis=0, ddof=1) if is_capped else np.inf)
    critical = stdtrit(count - 1, 1 - ALPHA / max(size - 1, 1))
    return ~(gaps.mean(axis=0) > critical * spreads / np.sqrt(count)).any(axis=1)
