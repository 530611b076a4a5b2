"""The files that a study's results become."""

from pathlib import Path

from topicrates.analysis.claims import Claim
from topicrates.analysis.results import Results
from topicrates.analysis.tables import write_csv
from topicrates.analysis.verdicts import Finding, verdict_table


def report_files(claims: list[Claim], tables: list[str]) -> list[str]:
    """The names of the files that `write_report` writes."""
    figures = dict.fromkeys(claim.figure_name for claim in claims)
    names = [f"{table}.csv" for table in ("runs", "summary", "verdicts", *tables)]
    return names + [f"{figure}.{ending}" for figure in figures for ending in ("png", "pdf")]


def write_report(results: Results, findings: list[Finding], folder: Path) -> None:
    """Write the tables and the figures into `folder`."""
    # Matplotlib is slow to import, and a report that is up to date never gets here.
    from topicrates.analysis.figures import draw_findings
    from topicrates.analysis.style import save_figure

    tables = {"runs": results.runs, "summary": results.summary(), "verdicts": verdict_table(findings)}
    for name, table in {**tables, **results.tables}.items():
        write_csv(table, folder / f"{name}.csv")
    for name, members in group_by_figure(findings).items():
        save_figure(draw_findings(members), folder / name)


def group_by_figure(findings: list[Finding]) -> dict[str, list[Finding]]:
    figures: dict[str, list[Finding]] = {}
    for finding in findings:
        figures.setdefault(finding.claim.figure_name, []).append(finding)
    return figures
