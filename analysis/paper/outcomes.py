"""What a paper says of a study's claims and comparisons, in tables and in sentences."""

import pandas as pd

from topicrates.analysis.comparisons import SEES_TRUTH, Comparison, Panel, comparison_table, readable_table
from topicrates.analysis.figures.sheet import panel_letter
from topicrates.analysis.figures.vocabulary import SYMBOLS
from topicrates.analysis.formula import names_in
from topicrates.analysis.pages.captions import judgement, subject, swept
from topicrates.analysis.pages.conclusions import counted
from topicrates.analysis.paper.cells import ORACLES
from topicrates.analysis.paper.layout import latex_table
from topicrates.analysis.paper.text import Title
from topicrates.analysis.phrases import as_sentence, listed, mean_text
from topicrates.analysis.ranking import HIGHEST, LOWEST
from topicrates.analysis.report import Report
from topicrates.analysis.samples import select_runs
from topicrates.analysis.verdicts import Finding

# What a caption says of a column, by the start of its heading.
COLUMNS = {
    "best or tied": "“Best or tied” counts the cells in which an estimator is the best or is tied with it.",
    "exponent of": "The exponents are the slopes of one regression of the cells' means, on logarithmic axes.",
    "seconds": "“Seconds” is the mean time of a fit.",
    "unconverged": "“Unconverged” counts the fits that did not meet their stopping rule.",
}


def verdicts_latex(report: Report, label: str) -> str:
    names, rows = report.outputs.names, []
    for number, finding in enumerate(report.findings, 1):
        claim, settings = finding.claim, swept(finding, report.results, names)
        what = subject(claim, names) + (f", over values of {listed(settings)}" if settings else "")
        what = f"{claim.title} ({what})" if claim.title else what
        statement = claim.statement + " at every point" * claim.every_cell
        verdict = finding.verdict + " (see text)" * bool(finding.note)
        rows.append((number, Title(what), statement, finding.measured, verdict))
    table = pd.DataFrame(rows, columns=["claim", "about", "tested as", "measured", "verdict"], dtype=object)
    sentences = ["The claims and their verdicts. Square brackets hold 90% intervals."]
    if any(claim.is_bound for claim in report.outputs.claims):
        sentences.append("The margin of a bound is in round brackets.")
    if any(claim.is_slope for claim in report.outputs.claims):
        sentences.append("A slope is fitted on logarithmic axes, with an intercept for each design.")
    return latex_table(table, 1, " ".join(sentences), label) if rows else ""


def claim_text(finding: Finding, report: Report) -> Title:
    claim, results, names = finding.claim, report.results, report.outputs.names
    count = select_runs(claim, results)["cell"].nunique()
    cells = f", in {count} of the cells" * bool(claim.where)
    if claim.where:
        cells += f" ({_condition(claim.where, report) or 'chosen by properties of their true models'})"
    title = as_sentence(claim.title)
    title = f"“{title}”" if title.endswith(".") else title  # quoted, since the verdict may deny it
    sentences = [title, f"We plot {subject(claim, names)}{cells}."]
    sentences += judgement(finding, results, names)
    return Title(" ".join(sentences))


def _condition(where: str | None, report: Report) -> str:
    """In words, or nothing if it names a column that the section does not define."""
    is_defined = where and names_in(where) <= {*report.results.settings, *SYMBOLS}
    return report.outputs.names.formula(str(where)) if is_defined else ""


def comparison_parts(comparison: Comparison, report: Report, label: str) -> tuple[str, Title]:
    """The comparison's table, and a sentence on each panel that has a winner."""
    tables, sentences, panels = [], [], []
    for index, panel in enumerate(comparison.panels):
        letter = f"({panel_letter(index)})"
        panels.append(f"{letter} {panel.title or _condition(panel.where, report)}".strip())
        alone = comparison.model_copy(update={"panels": [panel]})
        tables.append(comparison_table(alone, report.results).assign(panel=letter))
        if leaders := _leaders(panel, tables[-1], report):
            count = tables[-1]["common_cells"].max()
            place = f" of panel {letter}" * (len(comparison.panels) > 1)
            sentences.append(f"Over {counted(int(count), 'cell')}{place}, {leaders}")
    numbers = pd.concat([table for table in tables if not table.empty] or tables, ignore_index=True)
    opening = [as_sentence(comparison.title or "The estimators compared")]
    if len(panels) > 1 and any(" " in panel for panel in panels):
        opening.append(as_sentence(f"The panels are: {'; '.join(panels)}"))
    elif len(panels) == 1 and (condition := _condition(comparison.panels[0].where, report)):
        opening.append(f"The cells are those with {condition}.")
    return _comparison_latex(comparison, numbers, report, opening, label), Title(" ".join(sentences))


def _leaders(panel: Panel, numbers: pd.DataFrame, report: Report) -> str:
    ranked, names = numbers[numbers["note"] == ""].dropna(subset="mean"), report.outputs.names
    if panel.standard not in (LOWEST, HIGHEST) or len(ranked) < 2:
        return ""
    first = ranked.sort_values("mean", ascending=panel.standard == LOWEST, kind="stable")[:2]
    means = [
        f"{mean_text(mean, error)} for {names.estimator(label)}"
        + " (whose failed fits are left out)" * bool(failed)
        for label, mean, error, failed in first[["estimator", "mean", "mean_se", "failed"]].to_numpy()
    ]
    rest = f", the {panel.standard} two among {len(ranked)} estimators" * (len(ranked) > 2)
    return f"{names.axis(panel.metric)} averages {listed(means)}{rest}."


def _comparison_latex(
    comparison: Comparison, numbers: pd.DataFrame, report: Report, opening: list[str], label: str
) -> str:
    """Less the columns that the caption or the section can say in a sentence."""
    table, names, baseline = (
        readable_table(comparison, numbers),
        report.outputs.names,
        str(comparison.baseline),
    )
    if table.empty:
        return ""
    table["estimator"] = pd.Series(
        [Title(names.estimator(e)) for e in table["estimator"]], table.index, object
    )
    is_needless = {
        "panel": len(comparison.panels) == 1,
        "failed": not numbers["failed"].any(),
        "time ratio": True,
        "note": numbers["note"].isin(["", SEES_TRUTH]).all(),
    }
    table = table.drop(columns=[name for name in table if is_needless.get(str(name))])
    keys = 1 + ("panel" in table)
    metrics = listed(dict.fromkeys(names.axis(panel.metric) for panel in comparison.panels))
    difference = f"minus {baseline} (s.e.)"
    relative = (
        f"Differences and ratios are to {names.estimator(baseline)}; ratios are geometric means over cells."
    )
    sentences = [
        *opening,
        f"Entries for {metrics} are means over cells, with Monte Carlo standard errors in brackets.",
        *[relative] * bool({"ratio", difference} & set(table.columns)),
        *(text for start, text in COLUMNS.items() if table.columns.str.startswith(start).any()),
        *[ORACLES] * bool(numbers["note"].eq(SEES_TRUTH).any()),
    ]
    headings = {f"exponent of {name}": f"exponent of {names.formula(name)}" for name in comparison.exponents}
    headings |= {difference: "difference (s.e.)"}
    if (numbers["best_is"].dropna() == LOWEST).all():  # as a reader assumes
        headings[f"best or tied ({LOWEST})"] = "best or tied"
    table.columns = pd.Index([Title(headings.get(name, name)) for name in table.columns], dtype=object)
    return latex_table(table, keys, Title(" ".join(sentences)), label)
