"""A folder that compiles to a paper's simulation section, after Morris, White and Crowther (2019)."""

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from markupsafe import Markup

from topicrates.analysis.figures.sheet import panel_letter
from topicrates.analysis.formula import names_in
from topicrates.analysis.pages.captions import figure_captions, rare_failures
from topicrates.analysis.pages.conclusions import counted
from topicrates.analysis.paper.cells import (
    SIZES,
    TIE,
    cell_settings,
    cells_legend,
    measure_tables,
    value_text,
)
from topicrates.analysis.paper.layout import latex_table
from topicrates.analysis.paper.outcomes import claim_text, comparison_parts, verdicts_latex
from topicrates.analysis.paper.text import TEMPLATES, Title, render
from topicrates.analysis.phrases import as_sentence, listed
from topicrates.analysis.report import Report
from topicrates.analysis.results import RECORDED, count_faults

MOST_LISTED = 6  # of more numbers, a sentence gives the range
LONGEST_REASON, LONGEST_CAPTION = 200, 1200  # characters; a longer caption would not fit under a tall figure


@dataclass(frozen=True, eq=False)
class Design:
    """What the section says of a study, beyond its results."""

    seed: str | None
    versions: dict[str, str]
    r_versions: dict[str, str]  # by package
    in_r: list[str]  # the labels of the estimators that are written in R
    methods: dict[
        str, str | None
    ]  # by label: a built-in name, a digest of the user's own, or None if not stored
    options: dict[str, str]  # by label
    models: pd.DataFrame  # every setting of each cell that a built-in model draws, defaults included
    setting_meanings: dict[str, str]
    metric_meanings: dict[str, str]


def paper_files(report: Report, design: Design) -> dict[str, bytes]:
    """The folder's files by name. The figures are those in the report's folder."""
    results, prefix = report.results, safe_name(report.results.name)
    names = report.outputs.names
    means = measure_tables(results, report.outputs.comparisons, names, f"tab:{prefix}:means")
    tables: dict[str, str] = {
        "cells": cells_legend(results, names, f"tab:{prefix}:cells"),
        "failures": _failures(report, f"tab:{prefix}:failures"),
        "verdicts": verdicts_latex(report, f"tab:{prefix}:verdicts"),
        "means": "\n".join(means),
    }
    compared = {}
    for comparison in report.outputs.comparisons:
        name = f"comparison-{safe_name(comparison.name)}"
        tables[name], compared[comparison.name] = comparison_parts(comparison, report, f"tab:{prefix}:{name}")
    tables = {name: latex for name, latex in tables.items() if latex}
    captions = figure_captions(report, is_brief=True)
    used = set().union(*map(names_in, report.outputs.formulas))
    failed, undrawn = count_faults(results.runs)
    section = render(
        "section.tex",
        report=report,
        results=results,
        design=design,
        prefix=prefix,
        settings=cell_settings(results),
        sizes=SIZES,
        metrics=[name for name in results.measures if name not in RECORDED or name in used]
        + list(results.tables),
        has_weights=any(
            name.startswith("w_") and name in design.metric_meanings for name in results.measures
        ),
        tables=list(tables),
        n_means=len(means),
        figures={name: " ".join(caption) for name, caption in captions.items()},
        claims=[(finding.claim, claim_text(finding, report)) for finding in report.findings],
        rare_failures=rare_failures(report.findings),
        compared=compared,
        tie=TIE,
        methods=_method_groups(design, report),
        safe_name=safe_name,
        panel_letter=panel_letter,
        as_sentence=as_sentence,
        longest_caption=LONGEST_CAPTION,
        names=names,
        failed=failed,
        undrawn=undrawn,
        choosers=results.runs.loc[results.runs["chose_k"] == 1, "estimator"].unique().tolist(),
        counted=counted,
        listed=listed,
        among=among,
        latex=Markup,
        typeset=Title,
    )
    texts = {f"table-{name}.tex": latex for name, latex in tables.items()}
    texts |= {name: render(name) for name in ("main.tex", "packages.tex")}
    texts |= {"section.tex": section, "references.bib": _references(section)}
    pictures = {
        f"figure-{safe_name(name)}.pdf": (report.folder / f"{name}.pdf").read_bytes() for name in captions
    }
    return {name: text.encode() for name, text in texts.items()} | pictures


def safe_name(name: str) -> Markup:
    """A name for a file or a label that every TeX reads. Different names stay different."""
    plain = re.sub(r"[^A-Za-z0-9-]", "-", name)
    return Markup(name if plain == name else f"{plain}-{zlib.crc32(name.encode()):08x}")


def among(values: Iterable[Any]) -> str:
    """The distinct values, for a sentence.

    >>> among([200, 50, 1000, 50]), among(range(1, 30))
    ('50, 200 or 1,000', 'between 1 and 29')
    """
    known = pd.Series(list(values), dtype=object).dropna().drop_duplicates().tolist()
    if not any(isinstance(value, bool | str) for value in known):
        known.sort()
        if len(known) > MOST_LISTED:
            return f"between {value_text(known[0])} and {value_text(known[-1])}"
    return listed(map(value_text, known or [None]), "or")


def _method_groups(design: Design, report: Report) -> dict[tuple[str | None, str], list[str]]:
    """The labels that differ only in their options, by their definition and description."""
    groups: dict[tuple[str | None, str], list[str]] = {}
    for label, definition in design.methods.items():
        groups.setdefault((definition, as_sentence(report.outputs.description_of(label))), []).append(label)
    return groups


def _failures(report: Report, label: str) -> str:
    """The commonest reason stands for an estimator's failures, since messages can differ in every fit."""
    rows = []
    for estimator, own in report.results.failures.groupby("estimator", sort=False):
        reason = own["status"].mode()[0].removeprefix("error: ")
        shown = reason[:LONGEST_REASON] + "…" * (len(reason) > LONGEST_REASON)
        rows.append(
            (Title(report.outputs.names.estimator(str(estimator))), len(own), own["cell"].nunique(), shown)
        )
    table = pd.DataFrame(
        rows, columns=["estimator", "failures", "in cells", "commonest reason"], dtype=object
    )
    return latex_table(table, 1, "Failures.", label) if rows else ""


def _references(section: str) -> str:
    """The entries that the section cites."""
    cited = {key for keys in re.findall(r"\\cite[pt]\{(.*?)\}", section) for key in keys.split(",")}
    entries = (TEMPLATES / "references.bib").read_text("utf-8").strip().split("\n\n")
    return "\n\n".join(entry for entry in entries if re.split("[{,]", entry)[1] in cited) + "\n"
