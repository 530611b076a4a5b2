"""Estimators side by side: levels, paired differences, exponents and times."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from topicrates.analysis.claims import Name
from topicrates.analysis.regression import Estimates, check_design, estimate_cell
from topicrates.analysis.results import OK, Results
from topicrates.analysis.samples import best_in_each_cell, column, runs_where

STRICT = ConfigDict(frozen=True, extra="forbid", strict=True)


class Panel(BaseModel):
    """A set of cells. With `against` it is drawn as curves, and without as error against time."""

    model_config = STRICT

    title: str = ""
    where: str | None = None
    metric: str = "l1"
    against: str | None = None


class Comparison(BaseModel):
    """A table and a figure over a study's estimators. docs/studies.md describes each key."""

    model_config = STRICT

    name: Name
    title: str = ""
    baseline: str | None = None
    estimators: list[str] | None = None
    exponents: list[str] = []
    assumes: dict[str, str] = {}
    panels: list[Panel] = Field(default=[Panel()], min_length=1)

    @property
    def formulas(self) -> list[str]:
        plotted = [formula for panel in self.panels for formula in (panel.metric, panel.against) if formula]
        return [*plotted, *self.exponents]


def panel_runs(comparison: Comparison, panel: Panel, results: Results) -> pd.DataFrame:
    """The panel's runs, with the metric as `value` (NaN unless the fit succeeded)."""
    runs = runs_where(results.runs, panel.where, results.properties)
    if comparison.estimators is not None:
        runs = runs[runs["estimator"].isin([*comparison.estimators, comparison.baseline])]
    return runs.assign(value=np.where(runs["status"] == OK, column(panel.metric, runs), np.nan))


def comparison_table(comparison: Comparison, results: Results) -> pd.DataFrame:
    """A row for each panel and estimator. Means are over successful fits; `failed` counts the rest."""
    rows = []
    for number, panel in enumerate(comparison.panels):
        runs = panel_runs(comparison, panel, results)
        baseline = runs.loc[runs["estimator"] == comparison.baseline, ["cell", "replicate", "value"]]
        runs = runs.merge(baseline.rename(columns={"value": "baseline"}), how="left")
        competitors = runs[~runs["estimator"].str.startswith("oracle-")]  # those see the truth
        best = best_in_each_cell(competitors)[["cell", "replicate", "value"]]
        runs = runs.merge(best.rename(columns={"value": "best"}), how="left")
        for label, own in runs.groupby("estimator", sort=False):
            place = {"panel": panel.title or str(number + 1), "estimator": label}
            rows.append(
                {**place, **_counts(own, comparison.assumes.get(str(label))), **_measures(comparison, own)}
            )
    columns = [
        "panel",
        "estimator",
        "cells",
        "cells_best",
        "fits",
        "failed",
        "unconverged",
        "cells_outside_assumptions",
    ]
    estimates = ["mean", "difference", *(f"exponent_{name}" for name in comparison.exponents)]
    columns += [f"{name}{part}" for name in estimates for part in ("", "_se")]
    return pd.DataFrame(rows, columns=[*columns, "ratio", "seconds"])


def _counts(runs: pd.DataFrame, assumes: str | None) -> dict[str, Any]:
    n_cells = runs["cell"].nunique()
    gaps = (runs["value"] - runs["best"]).groupby(runs["cell"])
    return {
        "cells": n_cells,
        # Lowest, or within two paired standard errors of the lowest, with no failure.
        "cells_best": int(((gaps.mean() <= 2 * gaps.sem().fillna(0)) & (gaps.count() == gaps.size())).sum()),
        "fits": len(runs),
        "failed": int((runs["status"] != OK).sum()),
        "unconverged": int((runs["converged"] == 0).sum()),
        "cells_outside_assumptions": n_cells - runs_where(runs, assumes, [])["cell"].nunique(),
    }


def _measures(comparison: Comparison, runs: pd.DataFrame) -> dict[str, float]:
    done = runs.dropna(subset="value")
    paired = done.dropna(subset="baseline")
    means = paired.groupby("cell")[["value", "baseline"]].mean()
    measures = {"seconds": done["seconds"].mean(), **_exponents(comparison.exponents, done)}
    if done["cell"].nunique() == runs["cell"].nunique():  # without a whole cell it would mean something else
        measures["mean"], measures["mean_se"] = _over_cells(done["value"], done["cell"])
    gaps = paired["value"] - paired["baseline"]
    measures["difference"], measures["difference_se"] = _over_cells(gaps, paired["cell"])
    if (means > 0).all(axis=None):
        measures["ratio"] = np.exp(np.log(means["value"] / means["baseline"]).mean())
    return measures


def _over_cells(values: pd.Series, cells: pd.Series) -> tuple[float, float]:
    """The mean of the cells' means, and its Monte Carlo standard error."""
    groups = values.groupby(cells)
    return groups.mean().mean(), np.sqrt((groups.sem() ** 2).sum(skipna=False)) / (groups.ngroups or np.nan)


def _exponents(names: list[str], runs: pd.DataFrame) -> dict[str, float]:
    """The slopes of one regression on all `names`, where the cells with two or more fits identify them."""
    cells = [cell for _, cell in runs.groupby("cell") if len(cell) > 1 and cell["value"].mean() > 0]
    if not (names and cells):
        return {}
    design = np.array([[*(np.log(column(name, cell).mean()) for name in names), 1] for cell in cells])
    try:
        check_design(design)
    except ValueError:
        return {}
    estimates = Estimates([estimate_cell(cell[["value"]].to_numpy(), "mean") for cell in cells])
    exponents = {}
    for name, contrast in zip(names, np.linalg.pinv(design), strict=False):
        exponents[f"exponent_{name}"] = contrast @ estimates.values
        exponents[f"exponent_{name}_se"] = np.sqrt(contrast**2 @ estimates.variances)
    return exponents


def readable_table(comparison: Comparison, table: pd.DataFrame) -> pd.DataFrame:
    """`comparison_table` as text, with standard errors in brackets."""

    def with_error(name: str, style: str) -> list[str]:
        pairs = zip(table[name], table[f"{name}_se"], strict=True)
        return ["" if np.isnan(value) else f"{value:{style}} ({error:.2g})" for value, error in pairs]

    def share(part: str, whole: str) -> list[str]:
        return [f"{a}/{b}" for a, b in zip(table[part], table[whole], strict=True)]

    text: dict[str, Any] = {"panel": table["panel"], "estimator": table["estimator"]}
    text |= {"mean (s.e.)": with_error("mean", "#.3g"), "failed": share("failed", "fits")}
    text[f"minus {comparison.baseline} (s.e.)"] = with_error("difference", "+.3f")
    text["ratio"] = ["" if np.isnan(ratio) else f"{ratio:.2f}" for ratio in table["ratio"]]
    text["best in cells"] = share("cells_best", "cells")
    text |= {f"exponent of {name}": with_error(f"exponent_{name}", "+.2f") for name in comparison.exponents}
    text["seconds"] = ["" if np.isnan(seconds) else f"{seconds:.2g}" for seconds in table["seconds"]]
    if table["unconverged"].any():
        text["unconverged"] = table["unconverged"]
    if comparison.assumes:
        text["cells outside its assumptions"] = share("cells_outside_assumptions", "cells")
    return pd.DataFrame(text)
