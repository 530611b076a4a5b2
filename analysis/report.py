"""What a study's results become: findings, and files."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic import BaseModel, ConfigDict

from topicrates.analysis.claims import Claim
from topicrates.analysis.comparisons import Comparison, comparison_table, readable_table
from topicrates.analysis.figures.naming import Names
from topicrates.analysis.figures.settings import Style
from topicrates.analysis.maps import Map
from topicrates.analysis.paper.cells import summary_latex
from topicrates.analysis.results import Results
from topicrates.analysis.tables import ENDINGS, readable_verdicts, write_csv, write_csv_pieces, write_table
from topicrates.analysis.verdicts import Finding, judge, verdict_table
from topicrates.analysis.zips import ZipPlot

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Outputs(BaseModel):
    """The part of a study file that says what to make of the rows."""

    model_config = ConfigDict(frozen=True)

    order: int = 0  # the place in a report on several studies
    claims: list[Claim] = []
    comparisons: list[Comparison] = []
    maps: list[Map] = []
    zip_plots: list[ZipPlot] = []
    style: Style = Style()
    figures: dict[str, Style] = {}  # by name, what differs from `style`
    descriptions: dict[str, str] = {}  # of estimators and metrics, for a paper

    @property
    def figure_names(self) -> list[str]:
        others: list[Comparison | Map | ZipPlot] = [*self.comparisons, *self.maps, *self.zip_plots]
        return [*dict.fromkeys(c.figure_name for c in self.claims), *(each.name for each in others)]

    @property
    def names(self) -> Names:
        """What tables and sentences call things."""
        return Names(self.style.labels, is_typeset=False)

    def description_of(self, label: str) -> str:
        """A swept estimator's labels end in their options, and can share the description of what precedes."""
        return self.descriptions.get(label) or self.descriptions.get(label.partition("(")[0], "")

    def style_of(self, figure: str) -> Style:
        return self.style.updated(self.figures.get(figure, Style()))

    @property
    def formulas(self) -> list[str]:
        parts: list[Claim | Comparison | Map] = [*self.claims, *self.comparisons, *self.maps]
        return [formula for part in parts for formula in part.formulas]

    def with_default(self, label: str) -> "Outputs":
        """A copy in which `label` stands wherever no estimator is named."""
        return Outputs(
            order=self.order,
            claims=[c.model_copy(update={"estimator": c.estimator or label}) for c in self.claims],
            comparisons=[c.model_copy(update={"baseline": c.baseline or label}) for c in self.comparisons],
            maps=[m.model_copy(update={"estimator": m.estimator or label}) for m in self.maps],
            zip_plots=self.zip_plots,
            style=self.style,
            figures=self.figures,
            descriptions=self.descriptions,
        )

    def files(self, tables: list[str]) -> list[str]:
        """The names of the files that `Report.write` writes."""
        compared = [comparison.name for comparison in self.comparisons]
        names = [f"{table}.csv" for table in ("runs", "summary", *tables)] + ["summary.tex"]
        names += [f"{table}.{ending}" for table in ("verdicts", *compared) for ending in ENDINGS]
        return names + [f"{figure}.{ending}" for figure in self.figure_names for ending in ("png", "pdf")]


@dataclass(frozen=True, eq=False)
class Report:
    """A study's tables and findings. `n_computed` counts the fits that the run had to make."""

    folder: Path
    results: Results
    outputs: Outputs
    n_computed: int = 0

    @cached_property
    def findings(self) -> list[Finding]:
        return [judge(claim, self.results) for claim in self.outputs.claims]

    @property
    def passed(self) -> bool:
        """Whether the sweep is complete, with every verdict as expected (with no claims: no failure)."""
        is_sound = all(f.is_expected for f in self.findings) if self.findings else self.results.failures.empty
        return is_sound and not self.results.n_missing

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables by name: runs, summary, verdicts, each comparison, and the metrics by word."""
        return self._small_tables() | dict(self.results.tables)

    def _small_tables(self) -> dict[str, pd.DataFrame]:
        results = self.results
        tables = {
            "runs": results.runs,
            "summary": results.summary(),
            "verdicts": verdict_table(self.findings),
        }
        compared = {each.name: comparison_table(each, results) for each in self.outputs.comparisons}
        return tables | compared

    def figures(self, **style: Any) -> dict[str, "Figure"]:
        """The matplotlib figures, by name. Keys of a study's `[style]` given here override the study's."""
        # Matplotlib is slow to import, and a report that is up to date never gets here.
        from topicrates.analysis.figures.comparisons import draw_comparison
        from topicrates.analysis.figures.findings import draw_claims
        from topicrates.analysis.figures.maps import draw_map
        from topicrates.analysis.figures.zips import draw_zips

        changes, outputs, results = Style(**style), self.outputs, self.results
        changes.check(list(results.runs["estimator"].unique()))
        if changes.labels:
            changes.warn_of_idle_labels(outputs.formulas, [results.runs])
        styles = {name: outputs.style_of(name).updated(changes) for name in outputs.figure_names}
        groups = group_by_figure(self.findings).items()
        figures = {name: draw_claims(members, styles[name]) for name, members in groups}
        figures |= {
            each.name: draw_comparison(each, results, styles[each.name]) for each in outputs.comparisons
        }
        figures |= {each.name: draw_zips(each, results, styles[each.name]) for each in outputs.zip_plots}
        return figures | {each.name: draw_map(each, results, styles[each.name]) for each in outputs.maps}

    def write(self, folder: Path) -> None:
        """Write the tables and the figures into `folder`."""
        from topicrates.analysis.figures.style import save_figure

        tables = self._small_tables()
        write_table(tables.pop("verdicts"), readable_verdicts(self.findings), folder / "verdicts")
        for comparison in self.outputs.comparisons:
            table = tables.pop(comparison.name)
            write_table(table, readable_table(comparison, table), folder / comparison.name, keys=2)
        summary = summary_latex(self.results, self.outputs.comparisons, self.outputs.names)
        (folder / "summary.tex").write_text(summary, "utf-8")
        for name, table in tables.items():
            write_csv(table, folder / f"{name}.csv")
        for name in self.results.tables:
            write_csv_pieces(self.results.tables.pieces(name), folder / f"{name}.csv")
        for name, figure in self.figures().items():
            save_figure(figure, folder / name)


def group_by_figure(findings: list[Finding]) -> dict[str, list[Finding]]:
    figures: dict[str, list[Finding]] = {}
    for finding in findings:
        figures.setdefault(finding.claim.figure_name, []).append(finding)
    return figures
