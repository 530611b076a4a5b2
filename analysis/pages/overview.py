"""The pages on a folder of studies, in Markdown for a code host and in HTML.

The first page gives the conclusions. Each study's page lies in STUDY_PAGES, and links to its figures.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment
from markupsafe import Markup

from topicrates.analysis.comparisons import comparison_table, readable_table
from topicrates.analysis.pages.captions import figure_captions
from topicrates.analysis.pages.conclusions import answer, entries_of, expectations, fits, paper_lines, tally
from topicrates.analysis.pages.style import screen_width
from topicrates.analysis.pages.templating import TEMPLATES, page_environment
from topicrates.analysis.report import Report
from topicrates.analysis.tables import markdown_table, markdown_text

FIRST_PAGES = {"md": "README.md", "html": "index.html"}
STUDY_PAGES = "study-pages"


@dataclass(frozen=True, eq=False)
class Exhibit:
    path: Path  # the PNG
    caption: list[str]  # its paragraphs
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # by panel


def template_texts() -> list[str]:
    return [path.read_text("utf-8") for path in sorted(TEMPLATES.iterdir())]


def study_page_names(reports: list[Report]) -> list[str]:
    return [f"{report.folder.name}.{ending}" for report in reports for ending in FIRST_PAGES]


def write_first_pages(reports: list[Report], folder: Path) -> None:
    """Write FIRST_PAGES into `folder`."""
    entries = [entry for report in reports for entry in entries_of(report)]
    lines = paper_lines(entries)
    others = [e for e in entries if not (e.is_control or e.is_the_papers or e.is_on_conjecture)]
    context = {
        "answer": answer(entries),
        "lines": lines,
        "findings": [entry for entry in others if entry.summary or not lines],
        "controls": [entry for entry in entries if entry.is_control],
        "surprises": [entry for entry in entries if not entry.finding.is_expected],
        "reports": reports,
        "pages": f"{STUDY_PAGES}/",
    }
    for ending, name in FIRST_PAGES.items():
        (folder / name).write_text(
            _environment(ending).get_template(f"first.{ending}").render(context), "utf-8"
        )


def write_study_pages(reports: list[Report], folder: Path) -> None:
    """Write the `study_page_names` into `folder`."""
    templates = {ending: _environment(ending).get_template(f"study.{ending}") for ending in FIRST_PAGES}
    is_about_paper = any(paper_lines(entries_of(report)) for report in reports)
    for report in reports:
        context = {
            "report": report,
            "entries": entries_of(report),
            "exhibits": _exhibits(report),
            "is_about_paper": is_about_paper,
            "pages": "",
        }
        for ending, template in templates.items():
            (folder / f"{report.folder.name}.{ending}").write_text(template.render(context), "utf-8")


def _environment(ending: str) -> Environment:
    """Every value that a template prints is escaped, as HTML or as Markdown."""
    environment = page_environment(_as_markdown if ending == "md" else None)
    environment.globals |= {each.__name__: each for each in (entries_of, expectations, fits, tally)}
    environment.filters |= {"markdown_table": markdown_table, "screen_width": screen_width}
    return environment


def _as_markdown(value: Any) -> Markup:
    return value if isinstance(value, Markup) else Markup(markdown_text(value))


def _exhibits(report: Report) -> list[Exhibit]:
    tables: dict[str, dict[str, pd.DataFrame]] = {}
    for comparison in report.outputs.comparisons:
        table = readable_table(comparison, comparison_table(comparison, report.results))
        panels = table.groupby("panel", sort=False)
        tables[comparison.name] = {str(title): rows.drop(columns="panel") for title, rows in panels}
    captions = figure_captions(report).items()
    return [
        Exhibit(report.folder / f"{name}.png", caption, tables.get(name, {})) for name, caption in captions
    ]
