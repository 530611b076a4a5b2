"""The files and the terminal's text for a fitted corpus. Whatever a user wrote stays text."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from topicrates.analysis.corpus import wording
from topicrates.analysis.corpus.figure import write_figure
from topicrates.analysis.corpus.fit import CorpusFit, printable
from topicrates.analysis.corpus.trust import CURVE_COLUMNS, CURVE_FILE, Array
from topicrates.analysis.pages.style import embedded_image
from topicrates.analysis.pages.templating import page_environment
from topicrates.analysis.tables import write_csv

FILES = [
    *("topics.csv", "weights.csv", "names.json", "trust.csv", "top_words.csv", CURVE_FILE),
    *("report.html", "report.png", "report.pdf"),
]
WORDS_PRINTED = 8


def write_fit(fit: CorpusFit, folder: Path) -> None:
    """Write FILES into `folder`."""
    write_csv(_by_topic(fit, fit.topics.T, "word", fit.words), folder / "topics.csv")
    write_csv(_by_topic(fit, fit.weights, "document", fit.documents), folder / "weights.csv")
    # A spreadsheet must not run a name, so the CSV files cannot hold each one exactly.
    names = json.dumps({"words": fit.words, "documents": fit.documents}, ensure_ascii=False)
    (folder / "names.json").write_text(names + "\n", encoding="utf-8")
    write_csv(_trust(fit), folder / "trust.csv")
    write_csv(_top_words(fit), folder / "top_words.csv")
    write_csv(_curve(fit), folder / CURVE_FILE)
    strips = write_figure(fit, folder / "report")
    environment = page_environment()
    environment.filters |= {"embedded_image": embedded_image, "printable": printable}
    page = environment.get_template("fit.html").render(fit=fit, wording=wording, strips=strips)
    (folder / "report.html").write_text(page, encoding="utf-8")


def summary_lines(fit: CorpusFit) -> list[str]:
    """How the corpus was read, its topics, how far to trust them, the suggested K and what fails."""
    lines = [
        *wording.facts(fit),
        "",
        *_topic_lines(fit),
        "",
        wording.trust(fit),
        *([] if isinstance(fit.stability, str) else [wording.rate(fit.stability.curve)]),
        wording.advice(fit),
        *filter(None, [fit.identification]),
        *fit.omissions,
        *wording.failures(fit),
    ]
    return [printable(line) for line in lines]


def _topic_lines(fit: CorpusFit) -> list[str]:
    heading, trust = "", [""] * len(fit.topics)
    if not isinstance(fit.stability, str):
        heading, returns = "error  came back  ", fit.stability.returns
        times = (f"{count} of {len(returns)}" for count in returns.sum(axis=0))
        trust = [f"{error:5.2f}  {back:<11}" for error, back in zip(fit.stability.errors, times, strict=True)]
    return ["The topics, from the largest:", f"{'share':>14}  {heading}words"] + [
        f"{fit.topic_names[k]:<10}{fit.shares[k]:>4.0%}  {trust[k]}"
        + ", ".join(fit.spell(fit.top_words[k][:WORDS_PRINTED]))
        for k in fit.largest_first
    ]


def _by_topic(fit: CorpusFit, values: Array, heading: str, labels: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(values, columns=fit.topic_names)
    table.insert(0, heading, labels)
    return table


def _trust(fit: CorpusFit) -> pd.DataFrame:
    table = pd.DataFrame({"topic": fit.topic_names, "share": fit.shares})
    if isinstance(fit.stability, str):
        return table.assign(l1_error=np.nan, came_back=0, splits=0)
    returns = fit.stability.returns
    return table.assign(l1_error=fit.stability.errors, came_back=returns.sum(axis=0), splits=len(returns))


def _top_words(fit: CorpusFit) -> pd.DataFrame:
    rows = np.repeat(np.arange(len(fit.topics)), [words.size for words in fit.top_words])
    columns = np.concatenate(fit.top_words)
    table = pd.DataFrame(
        {
            "topic": np.array(fit.topic_names)[rows],
            "word": fit.spell(columns),
            "rate": fit.topics[rows, columns],
        }
    )
    if isinstance(fit.stability, str):
        return table.assign(low=np.nan, high=np.nan)
    return table.assign(low=fit.stability.low[rows, columns], high=fit.stability.high[rows, columns])


def _curve(fit: CorpusFit) -> pd.DataFrame:
    if isinstance(fit.stability, str):
        return pd.DataFrame(columns=CURVE_COLUMNS)
    curve = fit.stability.curve
    values = curve.sizes, curve.distances, curve.standard_errors
    return pd.DataFrame(dict(zip(CURVE_COLUMNS, values, strict=True)))
