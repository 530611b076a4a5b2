"""Tables as files and as text. Whatever a user wrote stays text."""

from pathlib import Path

import pandas as pd

from topicrates.analysis.verdicts import Finding


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write CSV in which no word can start a spreadsheet formula."""
    words = table.select_dtypes(exclude=["number", "bool"]).columns
    safe = table.assign(**{name: table[name].map(_as_text) for name in words})
    safe.rename(columns=_as_text).to_csv(path, index=False)


def _as_text(value: object) -> object:
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value


def verdict_lines(findings: list[Finding]) -> list[str]:
    """Aligned lines for a terminal."""
    rows = [["claim", "statement", "measured [90% interval]", "verdict", ""]]
    for finding in findings:
        remarks = [] if finding.is_expected else [f"EXPECTED {finding.claim.expected}"]
        remarks += [finding.note] if finding.note else []
        if finding.regression and finding.regression.lack_of_fit_p < 0.01:
            remarks.append(f"points lie up to {finding.regression.worst_residual:.0%} off the line")
        claim = finding.claim
        rows.append([claim.name, claim.statement, finding.measured, finding.verdict, "; ".join(remarks)])
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
