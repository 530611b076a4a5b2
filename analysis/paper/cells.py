"""The table that referees expect: a row for each cell, a column for each estimator, the best in bold."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from markupsafe import Markup

from topicrates.analysis.comparisons import Comparison, Panel, panel_runs, why_not_ranked
from topicrates.analysis.figures.naming import Names
from topicrates.analysis.paper.layout import Bold, latex_table
from topicrates.analysis.paper.text import Title
from topicrates.analysis.phrases import mean_text
from topicrates.analysis.ranking import is_oracle, standings
from topicrates.analysis.regression import ALPHA
from topicrates.analysis.results import OK, RECORDED, Results

SIZES = {"n_topics": "K", "n_words": "p", "n_docs": "n", "doc_length": "N"}
CELL_NAME = "cell_name"
NO_SETTINGS = (CELL_NAME, "tokens_per_word")  # the second follows from the sizes
MOST_KEYS = 4  # cells that differ in more settings go by their numbers
UNSET = "unset"
TIED, PARTIAL = "*", "†"
ORACLES = "Oracles see the truth, and do not compete."
TIE = (
    "An estimator is tied with the best if no rival beats it in a one-sided paired t test at level "
    f"{ALPHA:.0%}, with Bonferroni's correction. Unless the values are 0 or 1, the test's standard error is "
    "capped at twice the rival's, so that an estimator cannot tie by being erratic."
)


def value_text(value: Any) -> str:
    if isinstance(value, bool | str):
        return str(value)
    if pd.isna(value):
        return UNSET
    return f"{value:,.0f}" if float(value).is_integer() and abs(value) < 1e15 else f"{value:g}"


def cell_settings(results: Results) -> pd.DataFrame:
    """The settings of each cell, as text."""
    cells = results.runs.drop_duplicates("cell").set_index("cell")[results.settings]
    return cells.drop(columns=list(NO_SETTINGS), errors="ignore").astype(object).map(value_text)


def cell_keys(results: Results) -> pd.DataFrame:
    """The columns that tell the cells apart: their names, the settings that vary, or their numbers."""
    settings = cell_settings(results)
    varied = settings.loc[:, settings.nunique() > 1]
    if CELL_NAME in results.settings:
        names = results.runs.groupby("cell")[CELL_NAME].first().fillna("")
        named = pd.concat([names.rename("design"), varied[varied.columns.intersection(list(SIZES))]], axis=1)
        varied = varied if named.duplicated().any() else named
    if varied.shape[1] > MOST_KEYS:
        return pd.DataFrame({"cell": settings.index.map(str)}, settings.index)
    return (varied if varied.shape[1] else settings[settings.columns.intersection(list(SIZES))]).rename(
        columns=SIZES
    )


def cells_legend(results: Results, names: Names, label: str = "") -> Markup:
    """A table of the cells' settings, or nothing if their keys hold them all."""
    settings, keys = cell_settings(results), cell_keys(results)
    varied = settings.loc[:, settings.nunique() > 1].rename(columns=SIZES)
    others = varied.drop(columns=[*SIZES.values(), *keys.columns], errors="ignore")
    if others.columns.empty:
        return Markup()
    usual = others.mode().iloc[0].mask((others == UNSET).any(), UNSET)
    sizes = varied.drop(columns=[*others.columns, *keys.columns], errors="ignore")
    changes = [_settings_text(row[row != usual], names) for _, row in others.iterrows()]
    table = _named(pd.concat([keys, sizes], axis=1), names)
    table.insert(table.shape[1], "other settings", pd.Series(changes, table.index, object))
    given = _settings_text(usual[usual != UNSET], names)
    caption = "The cells' settings." + f" Unless a row says otherwise, {given}." * bool(given)
    return latex_table(table, keys.shape[1], Title(caption), label)


def _settings_text(settings: pd.Series, names: Names) -> Title:
    return Title(", ".join(f"{names.formula(str(k))} = {names.word(value)}" for k, value in settings.items()))


def _named(keys: pd.DataFrame, names: Names) -> pd.DataFrame:
    """The columns that tell cells apart, in the words that the figures use."""
    words = [[Title(names.word(value)) for value in row] for row in keys.to_numpy()]
    headings = pd.Index([Title(names.formula(name)) for name in keys.columns], dtype=object)
    return pd.DataFrame(words, keys.index, headings, dtype=object)


@dataclass(frozen=True, eq=False)
class Measure:
    """A metric's `entries`: cells by estimators, as text. They are empty where nothing was measured."""

    panel: Panel
    entries: pd.DataFrame
    is_alike: bool  # every fit to a corpus has the same value


def measures(results: Results, comparisons: list[Comparison]) -> list[Measure]:
    """The study's metrics, and the formulas that its comparisons show."""
    panels = {name: Panel(metric=name) for name in results.measures if name not in RECORDED}
    for panel in (panel for comparison in comparisons for panel in comparison.panels):
        if panel.best or panel.metric not in panels:
            panels[panel.metric] = Panel(metric=panel.metric, best=panel.best)
    found = [_measure(panel, results) for panel in panels.values()]
    return [measure for measure in found if not measure.entries.empty]


def _measure(panel: Panel, results: Results) -> Measure:
    runs = panel_runs(Comparison(name="all"), panel, results)
    values = runs.groupby(["cell", "replicate"])["value"]
    is_alike = values.nunique(dropna=False).max() == 1 and values.size().max() > 1
    is_alike = (is_alike and not panel.standard) or runs["estimator"].nunique() == 1  # a tie is a contest
    runs = runs[runs.groupby("estimator")["value"].transform("count") > 0]
    ranked = [label for label, own in runs.groupby("estimator") if not why_not_ranked(panel, str(label), own)]
    contests = runs[runs["estimator"].isin(ranked)]
    contests = contests[contests.groupby("cell")["estimator"].transform("nunique") > 1]
    best, tied = set(), set()
    if panel.standard and not contests.empty:
        places = standings(contests, panel.standard)
        best, tied = (set(places.index[places[name]]) for name in ("is_best", "is_tied"))
    groups = runs.assign(is_lost=runs["status"] != OK).groupby(["cell", "estimator"], sort=False)
    numbers = groups.agg(mean=("value", "mean"), error=("value", "sem"), is_partial=("is_lost", "any"))
    entries: dict[str, dict[int, str]] = {label: {} for label in runs["estimator"].unique()}
    for place, mean, error, is_partial in numbers.itertuples():
        text = PARTIAL * is_partial if pd.isna(mean) else mean_text(mean, error) + PARTIAL * is_partial
        entries[place[1]][place[0]] = Bold(text) if place in best else text + TIED * (place in tied)
    table = pd.DataFrame(entries, dtype=object).sort_index().fillna("")
    return Measure(panel, table[(table != "").any(axis=1)], bool(is_alike))


def measure_tables(
    results: Results, comparisons: list[Comparison], names: Names, label: str = ""
) -> list[Markup]:
    """A table for each measure, labelled `label`:1 and so on.

    Those that are alike for all estimators, as a prediction is, share a last table.
    """
    keys = _named(cell_keys(results), names)
    parts, shared = [], {}
    for measure in measures(results, comparisons):
        name, entries = names.axis(measure.panel.metric), measure.entries
        if measure.is_alike:
            shared[name] = entries.max(axis=1)  # the entry that is not empty
        else:
            parts.append((f"Means by cell and estimator: {name}", entries, measure.panel))
    if shared:
        entries = pd.concat(shared, axis=1).sort_index().fillna("")
        parts.append(("Means by cell" + ", alike for all estimators" * bool(parts), entries, Panel()))
    tables = []
    for number, (subject, entries, panel) in enumerate(parts, 1):
        table = pd.concat([keys.loc[entries.index], entries], axis=1)
        headings: list[str] = [*keys.columns, *(Title(names.estimator(name)) for name in entries.columns)]
        table.columns = pd.Index(headings, dtype=object)
        tie = "" if label else f" {TIE}"  # a paper's section says it once
        explanation = _explanation(entries, panel, results.runs["replicate"].nunique(), tie)
        caption = Title(f"{subject}. {explanation}")
        tables.append(latex_table(table, keys.shape[1], caption, label and f"{label}:{number}"))
    return tables


def _explanation(entries: pd.DataFrame, panel: Panel, replicates: int, tie: str) -> str:
    texts = list(entries.to_numpy().ravel())
    sentences = ["Each entry is one replicate."]
    if replicates > 1:
        sentences = [
            f"Entries are over {replicates:,} replicates, with Monte Carlo standard errors in brackets."
        ]
    if any(isinstance(text, Bold) for text in texts):
        best = f"nearest on average to {panel.target}" if panel.target else f"with the {panel.standard} mean"
        sentences.append(f"In each cell the estimator {best} is in bold.")
        if any(map(is_oracle, entries.columns)):
            sentences.append(ORACLES)
    if any(text.endswith(TIED) for text in texts):
        sentences.append(f"{TIED} Tied with the best.{tie}")
    if any(PARTIAL in text for text in texts):
        sentences.append(
            f"{PARTIAL} Fits failed or are missing; a mean is over the rest, and does not compete."
        )
    if "" in texts:
        sentences.append("A blank was not measured.")
    return " ".join(sentences)


def summary_latex(results: Results, comparisons: list[Comparison], names: Names) -> str:
    return "\n".join([cells_legend(results, names), *measure_tables(results, comparisons, names)])
