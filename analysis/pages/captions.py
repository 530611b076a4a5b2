"""Figure captions, made from the data."""

import pandas as pd

from topicrates.analysis.comparisons import Comparison
from topicrates.analysis.figures.findings import x_label, y_label
from topicrates.analysis.figures.style import readable
from topicrates.analysis.maps import Map
from topicrates.analysis.results import OK, Results
from topicrates.analysis.samples import runs_where
from topicrates.analysis.verdicts import Finding


def findings_caption(findings: list[Finding]) -> str:
    """A sentence for each panel, left to right and top to bottom."""
    numbered = len(findings) > 1
    panels = [f"({i}) " * numbered + _sentence(finding) for i, finding in enumerate(findings, 1)]
    return " ".join([*panels, "Bars and brackets are 90% intervals."])


def _sentence(finding: Finding) -> str:
    claim = finding.claim
    text = f"{claim.name}: {y_label(claim)} against {x_label(claim)}, for {claim.estimator}"
    if finding.points is not None:
        cells, x = finding.points.estimates.cells, finding.points.values(claim.against)
        text += f", from {x.min():.3g} to {x.max():.3g}"
        text += f" ({len(cells)} cells of {min(cell.n_replicates for cell in cells)} replicates)"
    text += f". Claimed {claim.statement}; measured {finding.measured}: {finding.verdict}."
    if (fit := finding.regression) and fit.lack_of_fit_p < 0.01:
        text += f" The line misses points by up to {fit.worst_residual:.0%}."
    return f"{text} {finding.note}." if finding.note else text


def comparison_caption(comparison: Comparison, table: pd.DataFrame) -> str:
    """`table` is the comparison's `comparison_table`."""
    counts = f"{table['estimator'].nunique()} estimators on the same corpora"
    return f"{comparison.title or comparison.name}: {counts}. Bars are standard errors."


def map_caption(diagram: Map, results: Results) -> str:
    runs: pd.DataFrame = runs_where(results.runs, diagram.where, results.properties)
    runs = runs[runs["estimator"] == diagram.estimator]
    return (
        f"{diagram.title or diagram.name}: means of {' and '.join(map(readable, diagram.metrics))} for "
        f"{diagram.estimator}, over {runs['cell'].nunique()} cells of {runs['replicate'].nunique()} "
        f"replicates; {(runs['status'] != OK).sum()} fits failed."
    )
