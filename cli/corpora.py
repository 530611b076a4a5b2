"""The commands for a real corpus: its topics, its new documents, and the size that it needs."""

import signal
import sys
from pathlib import Path
from typing import Any

import click

from topicrates.cli.options import OUT, PROGRESS, SEED, reading_options
from topicrates.cli.terminal import finish, plain_errors


def whole_or_auto(text: str) -> int | str:
    try:
        return text if text == "auto" else int(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is neither a whole number nor auto") from None


@click.command()
@click.argument("corpus")
@click.option(
    "-k",
    "n_topics",
    type=whole_or_auto,
    required=True,
    metavar="K|auto",
    help="The number of topics, or auto to choose it from the counts.",
)
@OUT
@click.option(
    "--estimator",
    default="topic-score-refined",
    show_default=True,
    help="The built-in estimator to fit; see `list`.",
)
@SEED
@click.option(
    "--splits",
    type=click.IntRange(0),
    metavar="N",
    help="Estimate the topics' errors by fitting both halves of N random splits of the documents; 0 skips"
    " this.  [default: 8, or as few as 2 for a large corpus]",
)
@reading_options
@click.option(
    "--stop-words",
    metavar="english|FILE",
    help="Leave out common English words, or those in FILE, when reading text.",
)
@click.option(
    "--min-count",
    type=click.IntRange(1),
    metavar="N",
    help="Leave out words that occur fewer than N times, when reading text.",
)
@PROGRESS
def fit(corpus: str, n_topics: int | str, out: Path, **options: Any) -> None:
    """Find the topics of a real corpus.

    CORPUS is a file of counts or of texts, or a folder of texts. The command writes the topics to
    topics.csv and each document's weights on them to weights.csv, with a report on how far they can be
    trusted.

    Most formats are recognised without help. If a file can be read in two ways, the command stops and says
    which options to add.
    """
    # Leave by the ordinary way, which removes files that are half written.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    with plain_errors():
        from topicrates.experiments import fit_corpus

        finish(fit_corpus(corpus, n_topics if isinstance(n_topics, int) else None, out, **options))


@click.command()
@click.argument("fit", type=Path)
@click.argument("corpus")
@OUT
@click.option(
    "--same-columns",
    is_flag=True,
    help="If the words have no names, take them to be in the same order as in the fitted corpus.",
)
@reading_options
@PROGRESS
def apply(fit: Path, corpus: str, out: Path, **options: Any) -> None:
    """Find the topic weights of new documents.

    FIT is a folder that `fit` wrote. The command keeps its topics, and writes weights.csv for the documents
    of CORPUS, which may be in any format that `fit` reads.
    """
    with plain_errors():
        from topicrates.experiments import apply_fit

        finish(apply_fit(fit, corpus, out, **options))


@click.command()
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="Set the model, as in n_words=2000. Repeat it for more settings; `list` names them all.",
)
@click.option(
    "--error",
    "target",
    type=float,
    required=True,
    help="The error to reach: the l1 distance between estimated and true topics, summed over the topics.",
)
@click.option(
    "--twin",
    metavar="DIR",
    help="Plan for a real corpus. Give the folder that `fit` wrote, or the corpus itself with --set "
    "n_topics=K.",
)
@click.option(
    "--estimator",
    default="topic-score-refined",
    show_default=True,
    help="A built-in estimator, or your own as FILE.py:NAME or FILE.R:NAME. Options may follow, as in "
    "'mine.py:fit(tau=0.1)'.",
)
@SEED
def plan(settings: tuple[str, ...], twin: str | None, **options: Any) -> None:
    """Say how many documents are needed to reach an error.

    Describe a simulated model with --set, or give a real corpus with --twin.
    """
    with plain_errors():
        from topicrates.experiments.planning import describe_plan

        finish(describe_plan([*settings, *([f"twin={twin}"] if twin else [])], **options))
