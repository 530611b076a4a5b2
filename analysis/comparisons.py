"""Estimators side by side: levels, paired differences, exponents and times."""

from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from topicrates.analysis.blame import GENERATOR
from topicrates.analysis.claims import STRICT, Name
from topicrates.analysis.formula import names_in
from topicrates.analysis.phrases import mean_text
from topicrates.analysis.ranking import HIGHEST, KNOWN_BEST, LOWEST, cells_best, is_oracle, on_common_cells
from topicrates.analysis.regression import Estimates, Floats, estimate_cell, slope_contrast
from topicrates.analysis.results import OK, Results, count_faults, is_undrawn
from topicrates.analysis.samples import column, runs_where

OTHER_CELLS = "It lacks cells of the mean; see its ratios."
SEES_TRUTH = "It sees the truth."
BY_ESTIMATOR = "estimator"  # as `against`: a row for each, with its ratios to the baseline
BY_DESIGN = "design"  # as `against`: a row for each cell, with each estimator's ratio to the best


class Panel(BaseModel):
    """A set of cells. With `against` it is drawn as curves, and without as error against time."""

    model_config = STRICT

    title: str = ""
    where: str | None = None
    metric: str = "l1"
    against: str | None = None
    best: str | None = None
    x_label: str | None = None
    y_label: str | None = None

    @property
    def standard(self) -> str | None:
        """What is best: LOWEST, HIGHEST or a formula to be near. It is None if nobody has said."""
        return self.best or KNOWN_BEST.get("".join(self.metric.split()))

    @property
    def target(self) -> str | None:
        return None if self.standard in (LOWEST, HIGHEST) else self.standard

    @property
    def is_about_k(self) -> bool:
        return "topics_found" in names_in(self.metric)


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
    def numeric_formulas(self) -> list[str]:
        measured = [formula for panel in self.panels for formula in (panel.metric, panel.target) if formula]
        return [*measured, *self.exponents]

    @property
    def formulas(self) -> list[str]:
        return [*self.numeric_formulas, *(panel.against for panel in self.panels if panel.against)]


def panel_runs(comparison: Comparison, panel: Panel, results: Results) -> pd.DataFrame:
    """The panel's runs, with the metric as `value`.

    It is NaN if the fit failed, or if `was_given_k`: the metric is the number of topics, and was an input.
    """
    runs = runs_where(results.runs, panel.where, results.properties)
    if comparison.estimators is not None:
        runs = runs[runs["estimator"].isin([*comparison.estimators, comparison.baseline])]
    was_given_k = runs["chose_k"] == 0 if panel.is_about_k else np.zeros(len(runs), dtype=bool)
    values = np.where((runs["status"] == OK) & ~was_given_k, column(panel.metric, runs), np.nan)
    return runs.assign(value=values, was_given_k=was_given_k)


def comparison_table(comparison: Comparison, results: Results) -> pd.DataFrame:
    """A row for each panel and estimator. Means are over successful fits; `failed` counts the rest.

    Corpora that could not be drawn count against no estimator: they have one row, the generator's.
    Within a panel, `mean`, `difference` and `seconds` are over the same `common_cells` cells.
    """
    rows = [
        {"panel": panel.title or str(number), **row}
        for number, panel in enumerate(comparison.panels, 1)
        for row in _panel_rows(comparison, panel, panel_runs(comparison, panel, results))
    ]
    columns = ["panel", "estimator", "cells", "common_cells", "best_is", "cells_best", "fits", "failed"]
    columns += ["unconverged", "cells_outside_assumptions"]
    estimates = ["mean", "difference", *(f"exponent_{name}" for name in comparison.exponents)]
    columns += [f"{name}{part}" for name in estimates for part in ("", "_se")]
    return pd.DataFrame(rows, columns=[*columns, "ratio", "seconds", "time_ratio", "note"])


def _panel_rows(comparison: Comparison, panel: Panel, runs: pd.DataFrame) -> list[dict[str, Any]]:
    baseline = runs.loc[runs["estimator"] == comparison.baseline, ["cell", "replicate", "value", "seconds"]]
    generator = _generator_rows(runs)
    runs = runs[~is_undrawn(runs)].merge(
        baseline, how="left", on=["cell", "replicate"], suffixes=("", "_baseline")
    )
    common = on_common_cells(runs)
    groups = {str(label): own for label, own in runs.groupby("estimator", sort=False)}
    notes = {label: why_not_ranked(panel, label, own) for label, own in groups.items()}
    ranked = runs[runs["estimator"].map(notes) == ""]
    wins = cells_best(ranked, panel.standard) if panel.standard else pd.Series(dtype=float)
    rows = []
    for label, own in groups.items():
        done, shared = own.dropna(subset="value"), common[common["estimator"] == label]
        if shared.empty and not done.empty:
            notes[label] += f" {OTHER_CELLS}"
        row = {"estimator": label, "common_cells": common["cell"].nunique(), "note": notes[label].strip()}
        row |= {"best_is": f"nearest {panel.target}" if panel.target else panel.standard}
        row |= {"cells_best": wins.get(label, np.nan), **_counts(own, comparison.assumes.get(label))}
        rows.append(row | _means(shared) | _ratios(done) | _exponents(comparison.exponents, done))
    return rows + generator


def _generator_rows(runs: pd.DataFrame) -> list[dict[str, Any]]:
    if not (failed := count_faults(runs)[1]):
        return []
    draws = runs.drop_duplicates(["cell", "replicate"])
    counts = _counts(draws, None) | {"failed": failed, "unconverged": 0}
    return [{"estimator": GENERATOR, **counts, "note": "These are draws of a corpus, not fits."}]


def why_not_ranked(panel: Panel, label: str, runs: pd.DataFrame) -> str:
    if runs["was_given_k"].any():
        return "It was given K."
    if runs["value"].isna().all():
        return "No fit gave this metric."
    if panel.is_about_k and runs["chose_k"].isna().all():
        return "The store does not say whether it was given K."
    return SEES_TRUTH if is_oracle(label) else ""


def _counts(runs: pd.DataFrame, assumes: str | None) -> dict[str, Any]:
    n_cells = runs["cell"].nunique()
    return {
        "cells": n_cells,
        "fits": len(runs),
        "failed": int((runs["status"] != OK).sum()),
        "unconverged": int((runs["converged"] == 0).sum()),
        "cells_outside_assumptions": n_cells - runs_where(runs, assumes, [])["cell"].nunique(),
    }


def _means(runs: pd.DataFrame) -> dict[str, Any]:
    """Means of the cells' means, with Monte Carlo standard errors. A cell with no value makes them NaN."""
    if runs.empty:
        return {}
    means = {"seconds": runs.groupby("cell")["seconds"].mean().mean()}
    for name, values in {"mean": runs["value"], "difference": runs["value"] - runs["value_baseline"]}.items():
        cells = values.groupby(runs["cell"])
        means[name] = cells.mean().mean(skipna=False)
        means[f"{name}_se"] = np.sqrt((cells.sem() ** 2).sum(skipna=False)) / cells.ngroups
    return means


def _ratios(runs: pd.DataFrame) -> dict[str, Any]:
    """Geometric means over cells of the ratio to the baseline, on the corpora that both fitted."""
    cells = runs.dropna(subset="value_baseline").groupby("cell")
    ratios = {}
    for name, measure in {"ratio": "value", "time_ratio": "seconds"}.items():
        own, baseline = cells[measure].mean(), cells[f"{measure}_baseline"].mean()
        if (own > 0).all() and (baseline > 0).all():
            ratios[name] = np.exp(np.log(own / baseline).mean())
    return ratios


def exponent_contrasts(names: list[str], cells: pd.DataFrame) -> dict[str, Floats]:
    """The weights on the cells' log means that give each exponent, for those of `names` that are identified.

    An exponent is the slope on what is left of its formula's logarithm once the others are regressed out.
    """
    with np.errstate(all="ignore"):
        logs = {name: np.log(column(name, cells)) for name in names}
    logs = {name: values for name, values in logs.items() if np.isfinite(values).all()}
    contrasts, one_design = {}, np.zeros(len(cells), dtype=np.int64)
    for name, own in logs.items():
        regressors = np.column_stack([own, *(logs[other] for other in logs if other != name)])
        if (contrast := slope_contrast(regressors, one_design)) is not None:
            contrasts[name] = contrast
    return contrasts


def _exponents(names: list[str], runs: pd.DataFrame) -> dict[str, Any]:
    """The slopes of one regression on all `names`, over the cells with two or more fits."""
    runs = runs[runs.groupby("cell")["value"].transform("size") > 1]
    cells = runs.groupby("cell")
    if not names or runs.empty or not (cells["value"].mean() > 0).all():
        return {}
    estimates = Estimates([estimate_cell(cell[["value"]].to_numpy(), "mean") for _, cell in cells])
    exponents = {}
    for name, contrast in exponent_contrasts(names, cells.mean(numeric_only=True)).items():
        exponents[f"exponent_{name}"] = contrast @ estimates.values
        exponents[f"exponent_{name}_se"] = np.sqrt(contrast**2 @ estimates.variances)
    return exponents


def readable_table(comparison: Comparison, table: pd.DataFrame) -> pd.DataFrame:
    """`comparison_table` as text, with standard errors in brackets. Empty columns are left out."""

    def number(name: str, style: str) -> list[str]:
        return ["" if np.isnan(value) else format(value, style) for value in table[name]]

    def with_error(name: str, otherwise: str = "") -> list[str]:
        # An exponent near 0 is given no more finely than one of a half.
        beside = table["mean"] if name in ("mean", "difference") else 0.5
        rows = np.broadcast(table[name], table[f"{name}_se"], beside)
        return [otherwise if np.isnan(row[0]) else mean_text(*row) for row in rows]

    def figures(name: str) -> list[str]:
        """Three of them, with any final zeros."""
        return [text and f"{Decimal(text):,f}" for text in number(name, ".2e")]

    def share(part: str, whole: str) -> list[str]:
        return [a and f"{a}/{b}" for a, b in zip(number(part, ".0f"), table[whole], strict=True)]

    is_apart = [OTHER_CELLS in note for note in table["note"]]
    is_baseline = table["estimator"] == comparison.baseline
    text: dict[str, Any] = {"panel": table["panel"], "estimator": table["estimator"]}
    text["mean (s.e.)"] = np.where(is_apart, "not comparable", with_error("mean"))
    if (table["common_cells"] < table["cells"]).any():
        text["cells in the mean"] = pd.Series(number("common_cells", ".0f")).where(table["mean"].notna(), "")
    text["failed"] = share("failed", "fits")
    text[f"minus {comparison.baseline} (s.e.)"] = np.where(is_baseline, "", with_error("difference"))
    text["ratio"] = number("ratio", ".2f")
    for best in table["best_is"].dropna().unique():
        text[f"best or tied ({best})"] = np.where(table["best_is"] == best, share("cells_best", "cells"), "")
    for name in comparison.exponents:
        text[f"exponent of {name}"] = with_error(f"exponent_{name}", "not estimable")
    text |= {"seconds": figures("seconds"), "time ratio": figures("time_ratio")}
    if table["unconverged"].any():
        text["unconverged"] = table["unconverged"]
    if comparison.assumes:
        text["cells outside its assumptions"] = share("cells_outside_assumptions", "cells")
    whole = pd.DataFrame(text | {"note": table["note"]})
    return whole if whole.empty else whole.loc[:, (whole != "").any()]
