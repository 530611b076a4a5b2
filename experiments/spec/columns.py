"""The columns that a study's tables will have, against which its claims are checked before it runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import pandas as pd

from topicrates.analysis.claims import Claim
from topicrates.analysis.comparisons import BY_DESIGN, BY_ESTIMATOR, Comparison, Panel, exponent_contrasts
from topicrates.analysis.designs import find_designs
from topicrates.analysis.figures.settings import Style
from topicrates.analysis.formula import check_names, check_words, evaluate, names_in, unknown
from topicrates.analysis.maps import Map
from topicrates.analysis.ranking import LOWEST
from topicrates.analysis.report import Outputs
from topicrates.analysis.results import RECORDED
from topicrates.analysis.samples import column
from topicrates.analysis.zips import ZipPlot
from topicrates.experiments.errors import InputError
from topicrates.experiments.metrics.registry import METRICS, TABLES
from topicrates.simulate.assumptions import PROPERTIES
from topicrates.simulate.model import Model

MOST_DESIGNS = 200  # rows of a figure


@dataclass(frozen=True, eq=False)
class Columns:
    """`cells` has a row of settings for each cell, and `labels` names the estimators."""

    cells: pd.DataFrame
    metrics: list[str]
    labels: list[str]
    replicates: int

    def check(self, outputs: Outputs) -> None:
        """Raise InputError for whatever could not be made of the study's rows."""
        panels = [panel for comparison in outputs.comparisons for panel in comparison.panels]
        parts: list[Claim | Panel | Map | ZipPlot] = [*outputs.claims, *panels, *outputs.maps]
        parts += outputs.zip_plots
        conditions = [c for comparison in outputs.comparisons for c in comparison.assumes.values()]
        for claim in outputs.claims:
            self._check_claim(claim)
        for comparison in outputs.comparisons:
            self._check_comparison(comparison)
        for diagram in outputs.maps:
            with _naming(f"map {diagram.name}"):
                self._check_labels([diagram.estimator])
                self._check_names(diagram.formulas)
                self._check_numeric(diagram.formulas)
                self._select(diagram.where)
        for plot in outputs.zip_plots:
            with _naming(f"zip plot {plot.name}"):
                self._check_labels([*(plot.estimators or [])])
                self._select(plot.where)
        described = [*self.labels, *(label.partition("(")[0] for label in self.labels), *self.metrics]
        for name in sorted(set(outputs.descriptions) - set(described)):
            raise InputError(
                f"descriptions: {unknown('estimator or metric', name, dict.fromkeys(described))}"
            )
        with _naming("style"):
            self._check_style(outputs.style, outputs)
        for name, style in outputs.figures.items():
            with _naming(f"figures {name}"):
                if name not in outputs.figure_names:
                    raise ValueError(unknown("figure", name, outputs.figure_names))
                self._check_style(style, outputs)
        for formula in [*outputs.formulas, *conditions, *(part.where or "1" for part in parts)]:
            check_words(formula, self.words)

    @cached_property
    def words(self) -> dict[str, set[str]]:
        """The values of each setting that is given in words: the model's choices, and the grid's."""
        text = {name: {v for v in self.cells[name] if isinstance(v, str)} for name in self.cells.columns}
        choices = {
            name: [choice for choice in get_args(field.annotation) if isinstance(choice, str)]
            for name, field in Model.model_fields.items()
        }
        return {name: {*values, *choices.get(name, ())} for name, values in text.items() if values}

    def _check_style(self, style: Style, outputs: Outputs) -> None:
        style.check(self.labels)
        names = [*self.labels, *self.metrics, *METRICS, *RECORDED, *self.cells.columns, *PROPERTIES]
        names += [name for group in (*TABLES.values(), *self.words.values()) for name in sorted(group)]
        for message in style.idle_labels([*names, *outputs.formulas]):
            raise ValueError(message)

    def _check_claim(self, claim: Claim) -> None:
        with _naming(f"claim {claim.name}"):
            claim.check_sense()
            if not isinstance(claim.statistic, str) and self.replicates < claim.least_replicates:
                raise ValueError(
                    f"statistic = {claim.statistic} needs at least {claim.least_replicates} replicates for "
                    f"its interval, and the study has {self.replicates}"
                )
            self._check_labels([claim.estimator, *claim.rivals])
            if claim.table is not None and claim.table not in TABLES:
                raise ValueError(unknown("table", claim.table, TABLES))
            self._check_names(claim.formulas, TABLES[claim.table] if claim.table else ())
            self._check_numeric([claim.metric, *([claim.against, *claim.controls] if claim.is_slope else [])])
            cells = self._select(claim.where, ("h",) if claim.table else ())
            regressors = set().union(*map(names_in, [claim.against, *claim.controls, *claim.series]))
            if claim.is_slope and regressors <= set(cells.columns):
                find_designs(claim, cells, [])

    def _check_comparison(self, comparison: Comparison) -> None:
        with _naming(f"comparison {comparison.name}"):
            self._check_labels([comparison.baseline, *comparison.assumes, *(comparison.estimators or [])])
            self._check_names(comparison.formulas, (BY_ESTIMATOR, BY_DESIGN))
            for panel in comparison.panels:
                if panel.against == BY_DESIGN and BY_DESIGN not in self.cells:
                    self._check_designs(panel)
            self._check_names(comparison.numeric_formulas)
            self._check_numeric(comparison.numeric_formulas)
            for formula in comparison.formulas:
                if names_in(formula) <= set(self.cells.columns):
                    evaluate(formula, self.cells)  # refuses arithmetic on words
            for condition in comparison.assumes.values():
                check_names(condition, [*self.cells.columns, *PROPERTIES])
            # Exponents of the truth's properties can be checked only once there are rows.
            names = [name for name in comparison.exponents if names_in(name) <= set(self.cells.columns)]
            contrasts = [exponent_contrasts(names, self._select(panel.where)) for panel in comparison.panels]
            for name in sorted(set(names).difference(*contrasts)):
                raise ValueError(
                    f"no panel identifies the exponent of {name}: it must be positive, and vary "
                    "apart from the other exponents' formulas"
                )

    def _check_designs(self, panel: Panel) -> None:
        if panel.standard != LOWEST:
            raise ValueError(
                'against = "design" shows ratios to the least error, so it needs best = "lowest"'
            )
        if (count := len(self._select(panel.where))) > MOST_DESIGNS:
            raise ValueError(
                f'against = "design" draws at most {MOST_DESIGNS} cells, not {count:,}; '
                "choose some by their settings, with where"
            )

    def _check_labels(self, labels: list[str | None]) -> None:
        for label in labels:
            if label is not None and label not in self.labels:
                # A swept estimator has several labels, so the nearest alone would hide the choice.
                raise ValueError(
                    f"the study has no estimator with the label {label!r}; "
                    f"its labels are {', '.join(map(repr, self.labels))}"
                )

    def _check_names(self, formulas: list[str], extra: tuple[str, ...] = ()) -> None:
        scalars = [name for name in dict.fromkeys([*METRICS, *self.metrics]) if name not in TABLES]
        for formula in formulas:
            check_names(formula, [*scalars, *RECORDED, *self.cells.columns, *PROPERTIES, *extra])

    def _check_numeric(self, formulas: list[str]) -> None:
        words = set(self.cells.select_dtypes(exclude="number").columns)
        for formula in formulas:
            for name in names_in(formula) & words:
                raise ValueError(f"{name} is not a number, so {formula!r} cannot go on an axis")

    def _select(self, where: str | None, extra: tuple[str, ...] = ()) -> pd.DataFrame:
        """The cells that may meet `where`."""
        if where is None:
            return self.cells
        # Cells are chosen by the design and the truth, never by the errors observed.
        check_names(where, [*self.cells.columns, *PROPERTIES, *extra])
        if not names_in(where) <= set(self.cells.columns):
            return self.cells
        if not (is_chosen := column(where, self.cells) > 0).any():
            raise ValueError(f"no cell meets where = {where!r}")
        return self.cells[is_chosen]


@contextmanager
def _naming(what: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(f"{what}: {error}") from None
