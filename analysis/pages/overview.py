"""One report on many studies: Markdown for a code host, and a self-contained HTML page."""

import base64
from collections import Counter
from dataclasses import dataclass
from html import escape
from pathlib import Path
from urllib.parse import quote

import pandas as pd
from PIL import Image

from topicrates.analysis.comparisons import comparison_table, readable_table
from topicrates.analysis.pages.captions import comparison_caption, findings_caption, map_caption
from topicrates.analysis.report import Report, group_by_figure
from topicrates.analysis.tables import markdown_table, markdown_text
from topicrates.analysis.verdicts import Finding

FILES = ["README.md", "index.html"]
TITLE = "Verdicts"
KEY = (
    "Slopes are log-log, and brackets are 90% intervals. An equality is confirmed if its interval is in "
    "the margin, and refuted if wholly outside. An upper bound, with its margin in round brackets, is tight, "
    "loose (true, with room to spare) or "
    "violated. Controls are faults planted on purpose, and should fail. Finitely many designs can refute a "
    "rate, but cannot establish a supremum over all models or a minimax lower bound."
)
COLUMNS = ["Claim", "Place in the paper", "Bound or value", "Measured", "Verdict"]
CSS = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 78em; margin: 2em auto; padding: 0 1em;
  color: #1a1a1a; background: #fff }
.scroll { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .25em .6em; border-bottom: 1px solid #ddd; vertical-align: top }
td:nth-child(n+3) { white-space: nowrap }
th[colspan] { background: #f2f2f2; padding-top: .6em }
a { color: #005a8e }
.confirmed, .tight { color: #00654a; font-weight: 600 }
.refuted, .violated { color: #a84400; font-weight: 600 }
.loose { color: #005a8e; font-weight: 600 }
figure { margin: 2em 0 } img { max-width: 100%; height: auto }
figcaption { font-size: 13px; color: #444 }
"""


@dataclass(frozen=True, eq=False)
class Exhibit:
    path: Path  # the PNG
    caption: str
    table: pd.DataFrame | None = None


def write_overview(reports: list[Report], folder: Path) -> None:
    """Write FILES into `folder`. They refer to the reports' folders as their neighbours."""
    exhibits = [_exhibits(report) for report in reports]
    for name, render in zip(FILES, (_markdown, _html), strict=True):
        (folder / name).write_text(render(reports, exhibits), encoding="utf-8")


def _exhibits(report: Report) -> list[Exhibit]:
    folder, results = report.folder, report.results
    groups = group_by_figure(report.findings).items()
    exhibits = [Exhibit(folder / f"{name}.png", findings_caption(members)) for name, members in groups]
    exhibits += [Exhibit(folder / f"{m.name}.png", map_caption(m, results)) for m in report.outputs.maps]
    for comparison in report.outputs.comparisons:
        table = comparison_table(comparison, results)
        caption = comparison_caption(comparison, table)
        exhibits.append(
            Exhibit(folder / f"{comparison.name}.png", caption, readable_table(comparison, table))
        )
    return exhibits


def _tally(reports: list[Report]) -> str:
    verdicts = Counter(finding.verdict for report in reports for finding in report.findings)
    counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    return f"{verdicts.total()} claims in {len(reports)} studies: {counts or 'none'}. {_fits(reports)}"


def _fits(reports: list[Report]) -> str:
    planned = sum(len(report.results.runs) for report in reports)
    failed = sum(len(report.results.failures) for report in reports)
    missing = sum(report.results.n_missing for report in reports)
    return (
        f"{planned - missing:,} fits, of which {failed:,} failed."
        + f" INCOMPLETE: {missing:,} are missing." * (missing > 0)
    )


def _cells(finding: Finding) -> list[str]:
    claim = finding.claim
    verdict = f"{finding.verdict} ({finding.note})" if finding.note else finding.verdict
    return [claim.title or claim.name, claim.source, claim.statement, finding.measured, verdict]


def _markdown(reports: list[Report], exhibits: list[list[Exhibit]]) -> str:
    parts = [
        f"# {TITLE}",
        _tally(reports),
        KEY,
        f"`topicrates report` wrote this file and [{FILES[1]}]({FILES[1]}).",
    ]
    rows = [COLUMNS, ["---"] * len(COLUMNS)]
    for report in (report for report in reports if report.findings):
        place = quote(report.folder.name)
        rows.append([f"**[{markdown_text(report.results.title)}]({place})**", *[""] * (len(COLUMNS) - 1)])
        for finding in report.findings:
            title, *rest = map(markdown_text, _cells(finding))
            rows.append([f"[{title}]({place}/{quote(finding.claim.figure_name)}.png)", *rest])
    parts.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    for report, shown in zip(reports, exhibits, strict=True):
        parts += [f"## {markdown_text(report.results.title)}"]
        parts += [markdown_text(f"{report.results.description} {_fits([report])}")]
        for exhibit in shown:
            link = quote(f"{report.folder.name}/{exhibit.path.name}")
            parts += [f"![{markdown_text(exhibit.path.stem)}]({link})", markdown_text(exhibit.caption)]
            if exhibit.table is not None:
                parts.append(
                    f"<details><summary>Table</summary>\n\n{markdown_table(exhibit.table)}\n</details>"
                )
    return "\n\n".join(parts) + "\n"


def _html(reports: list[Report], exhibits: list[list[Exhibit]]) -> str:
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><link rel="icon" href="data:,">',
        f'<meta name="viewport" content="width=device-width"><title>{TITLE}</title><style>{CSS}</style>',
        f"<h1>{TITLE}</h1><p>{_tally(reports)}</p><p>{KEY}</p>",
        f'<div class="scroll"><table><tr>{"".join(f"<th>{name}</th>" for name in COLUMNS)}</tr>',
    ]
    for number, report in enumerate(reports):
        title = f'<a href="#study-{number}">{escape(report.results.title)}</a>'
        parts.append(f'<tr><th colspan="{len(COLUMNS)}">{title}</th></tr>')
        for finding in report.findings:
            title, *middle, verdict = map(escape, _cells(finding))
            link = f'<a href="#{number}-{escape(finding.claim.figure_name)}">{title}</a>'
            cells = "".join(f"<td>{cell}</td>" for cell in (link, *middle))
            parts.append(f'<tr>{cells}<td class="{finding.verdict}">{verdict}</td></tr>')
    parts.append("</table></div>")
    for number, (report, shown) in enumerate(zip(reports, exhibits, strict=True)):
        parts.append(f'<h2 id="study-{number}">{escape(report.results.title)}</h2>')
        parts.append(f"<p>{escape(report.results.description)} {_fits([report])}</p>")
        for exhibit in shown:
            parts.append(f'<figure id="{number}-{escape(exhibit.path.stem)}">{embedded_image(exhibit.path)}')
            parts.append(f"<figcaption>{escape(exhibit.caption)}</figcaption></figure>")
            if exhibit.table is not None:
                table = exhibit.table.to_html(index=False, border=0, justify="left")
                parts.append(f'<details><summary>Table</summary><div class="scroll">{table}</div></details>')
    return "\n".join([*parts, "</html>\n"])


def embedded_image(path: Path) -> str:
    with Image.open(path) as image:
        width = round(image.width * 0.75)
    source = f"data:image/png;base64,{base64.b64encode(path.read_bytes()).decode()}"
    return f'<img width="{width}" alt="{escape(path.stem)}" src="{source}">'
