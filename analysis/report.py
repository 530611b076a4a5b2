"""The files that a study's results become."""

from pathlib import Path

from topicrates.analysis.claims import Claim
from topicrates.analysis.comparisons import Comparison, comparison_table, readable_table
from topicrates.analysis.results import Results
from topicrates.analysis.tables import ENDINGS, readable_verdicts, write_csv, write_table
from topicrates.analysis.verdicts import Finding, verdict_table


def report_files(claims: list[Claim], comparisons: list[Comparison], tables: list[str]) -> list[str]:
    """The names of the files that `write_report` writes."""
    compared = [comparison.name for comparison in comparisons]
    figures = [*dict.fromkeys(claim.figure_name for claim in claims), *compared]
    names = [f"{table}.csv" for table in ("runs", "summary", *tables)]
    names += [f"{table}.{ending}" for table in ("verdicts", *compared) for ending in ENDINGS]
    return names + [f"{figure}.{ending}" for figure in figures for ending in ("png", "pdf")]


def write_report(
    results: Results, findings: list[Finding], comparisons: list[Comparison], folder: Path
) -> None:
    """Write the tables and the figures into `folder`."""
    # Matplotlib is slow to import, and a report that is up to date never gets here.
    from topicrates.analysis.comparison_figures import draw_comparison
    from topicrates.analysis.figures import draw_findings
    from topicrates.analysis.style import save_figure

    for name, table in {"runs": results.runs, "summary": results.summary(), **results.tables}.items():
        write_csv(table, folder / f"{name}.csv")
    write_table(verdict_table(findings), readable_verdicts(findings), folder / "verdicts")
    for name, members in group_by_figure(findings).items():
        save_figure(draw_findings(members), folder / name)
    for comparison in comparisons:
        table = comparison_table(comparison, results)
        write_table(table, readable_table(comparison, table), folder / comparison.name)
        save_figure(draw_comparison(comparison, results), folder / comparison.name)


def group_by_figure(findings: list[Finding]) -> dict[str, list[Finding]]:
    figures: dict[str, list[Finding]] = {}
    for finding in findings:
        figures.setdefault(finding.claim.figure_name, []).append(finding)
    return figures
