"""Argument parsing. Commands import what they need, so that `--help` is quick."""

import gc
import io
import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from topicrates.cli.options import JOBS, OUT, PROGRESS, SEED, reading_options, study_options

BAD_INPUT, INTERRUPTED = 2, 130


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn what the user can mend into a message and an exit code."""
    from topicrates.experiments.errors import InputError

    try:
        yield
    except (InputError, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        click.echo(
            "\nInterrupted. A study keeps the fits that it has finished, and the same command continues it.",
            err=True,
        )
        sys.exit(INTERRUPTED)


def run_and_show(study: str, dry_run: bool, smoke: bool, is_gate: bool, **options: Any) -> None:
    with plain_errors():
        from topicrates.experiments.loading import loading

        with loading():
            from topicrates.experiments import describe, load_study, preview, run_study

        if dry_run:
            finish(preview.dry_run(load_study(study), options["jobs"]))
        elif smoke:
            finish(*preview.smoke_run(load_study(study)))
        else:
            report = run_study(study, **options)
            finish(describe.describe_report(report), report.passed or not is_gate)


def finish(text: str, passed: bool = True) -> None:
    click.echo(text)
    gc.freeze()  # spares a last collection at exit
    sys.exit(0 if passed else 1)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="topicrates")
def main() -> None:
    """Test the convergence rates of topic-model estimators by simulation.

    A study is a TOML file that says which corpora to simulate, which estimators to fit to them, and which
    claims to test. To start one, run `topicrates new NAME`. To find the topics of a real corpus, use `fit`.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # an encoding such as cp1252 has no ≤ or ℓ
            stream.reconfigure(errors="backslashreplace")


@main.command()
@study_options
def run(**options: Any) -> None:
    """Run a study, and write its tables and figures.

    STUDY is a TOML file, or the name of a built-in study (see `list`). Finished fits are stored, so running
    the command again computes only what is missing or has changed. Failed fits and unexpected verdicts are
    results, so the command exits with 0 after them; `check` does not.
    """
    run_and_show(is_gate=False, **options)


@main.command()
@study_options
def check(**options: Any) -> None:
    """Run a study, and fail if a verdict is not as expected.

    This is `run` for continuous integration. It exits with 1 unless the study is complete and every claim
    gets its expected verdict. A study with no claims passes if no fit fails.

    STUDY is a TOML file, or the name of a built-in study (see `list`).
    """
    run_and_show(is_gate=True, **options)


@main.command()
@click.argument("folder", type=Path, metavar="DIR")
@click.option("--paper", is_flag=True, help="Also write DIR/paper, a simulation section in LaTeX.")
def report(folder: Path, paper: bool) -> None:
    """Write tables and figures again from stored fits.

    DIR is the output folder of a study, and nothing is fitted. If DIR holds the folders of several studies,
    the command also writes README.md and index.html about them all.
    """
    with plain_errors():
        from topicrates.experiments.describe import describe_report
        from topicrates.experiments.run import report_collection, report_folder
        from topicrates.experiments.storage.store import FILE_NAME

        if (folder / FILE_NAME).exists():
            reports = [report_folder(folder)]
            click.echo(describe_report(reports[0]))
        else:
            count = len(reports := report_collection(folder))
            click.echo(
                f"Wrote README.md and index.html in {folder}: {count} {'study' if count == 1 else 'studies'}"
            )
        if paper:
            from topicrates.experiments.paper import PAPER, write_paper

            for each in reports:
                kept = write_paper(each.folder)
                click.echo(
                    f"Wrote {each.folder / PAPER}: compile main.tex, or input section.tex in your paper"
                )
                for name in kept:
                    click.echo(
                        f"  Kept your version of {name}, which may be out of date; delete it to get ours"
                    )


@main.command()
@click.argument("folders", type=Path, nargs=-1, required=True, metavar="DIR...")
@click.option("--out", type=Path, required=True, metavar="DIR", help="Write the whole study into DIR.")
def merge(folders: tuple[Path, ...], out: Path) -> None:
    """Join the parts of a study that was run with --shard.

    Each DIR is the output folder of one part. The command exits with 1 if any fits are still missing.
    """
    with plain_errors():
        from topicrates.experiments import describe, merge_shards

        merged = merge_shards(folders, out)
        finish(describe.describe_report(merged), not merged.results.n_missing)


@main.command()
@click.argument("folder", type=Path, metavar="DIR")
@click.option("--cell", type=int, help="The number of the cell, as in runs.csv.")
@click.option("--replicate", type=int, help="The number of the replicate, as in runs.csv.")
@click.option("--estimator", help="The estimator's label, as in runs.csv.")
def replay(**options: Any) -> None:
    """Repeat one fit of a study, to see why it failed.

    DIR is the study's output folder, in which runs.csv has a row for each fit. Among the fits that match
    the options, the command takes the first that failed, or else the first. It shows the stored result and
    the new one, with any traceback, and exits with 1 if the new fit fails.
    """
    with plain_errors():
        from topicrates.experiments import preview

        finish(*preview.replay(**options))


@main.command()
@click.argument("name", type=Path)
@click.option("--from", "shipped", metavar="STUDY", help="Copy this built-in study instead.")
@click.option(
    "--language",
    type=click.Choice(["python", "r"], case_sensitive=False),
    default="python",
    show_default=True,
    help="The language of the example estimator.",
)
def new(name: Path, shipped: str | None, language: str) -> None:
    """Write a small study for you to edit.

    The folder NAME gets a study file and an example estimator. Replace that estimator with your own.
    """
    with plain_errors():
        from topicrates.experiments.scaffold import new_study

        finish(f"Wrote {name}. Next: topicrates check {shlex.quote(str(new_study(name, shipped, language)))}")


def whole_or_auto(text: str) -> int | str:
    try:
        return text if text == "auto" else int(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is neither a whole number nor auto") from None


@main.command()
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


@main.command()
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


@main.command()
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


def parse_ranges(_context: object, _parameter: object, texts: tuple[str, ...]) -> dict[str, Any]:
    """KEY=LOW:HIGH, KEY=A,B or KEY=VALUE."""
    from topicrates.experiments.spec.texts import key_and_value

    def values(key: str, text: str, separator: str) -> list[Any]:
        return [key_and_value(f"{key}={part.strip()}")[1] for part in text.split(separator)]

    with plain_errors():
        given = {key_and_value(text)[0]: text.partition("=")[2] for text in texts}
        return {
            key: tuple(values(key, text, ":")) if ":" in text else values(key, text, ",")
            for key, text in given.items()
        }


@main.command()
@click.argument("estimator")
@click.option(
    "--against",
    multiple=True,
    metavar="BASELINE",
    help='Compare with this estimator, or with all the built-in ones if it is "rivals". Repeat it to compare '
    "with the best of several.  [default: oracle-weights, which is told the documents' true topic weights]",
)
@OUT
@click.option(
    "--trials", type=click.IntRange(1), metavar="T", help="The number of designs to try.  [default: 1500]"
)
@click.option(
    "--class",
    "model_class",
    type=click.Choice(["paper", "identified", "contaminated"]),
    help="Search the models that meet Ke and Wang's assumptions (paper), all whose topics are identified,"
    " or those with bursts, duplicates and outliers too (contaminated).  [default: identified]",
)
@click.option(
    "--constants",
    type=float,
    nargs=3,
    metavar="C1 C2 C3",
    help="The constants of Assumptions 1 to 3, for --class paper.  [default: 0.1 0.01 0.3]",
)
@click.option(
    "--range",
    "ranges",
    multiple=True,
    callback=parse_ranges,
    metavar="KEY=LOW:HIGH",
    help="Search a model setting over this range. KEY=A,B gives choices, and KEY=VALUE fixes it. Repeat "
    "it for more settings.",
)
@click.option(
    "--where",
    metavar="CONDITION",
    help="Search only the designs that meet a condition, such as 'beta > 0.1'.",
)
@click.option("--generator", metavar="FILE.py:NAME", help="Draw the corpora with your own function.")
@click.option(
    "--limit",
    type=float,
    help="The ratio of errors above which a design is a weakness.  [default: 1.15, or 2 against "
    "oracle-weights]",
)
@click.option("--seed", type=click.IntRange(0), help="The random seed.  [default: 1]")
@click.option(
    "--time-limit", type=float, metavar="SECONDS", help="The time that one fit may take.  [default: 30]"
)
@JOBS
@PROGRESS
def stress(estimator: str, **options: Any) -> None:
    """Search for the models on which an estimator does worst.

    ESTIMATOR is a built-in estimator, or your own as FILE.py:NAME or FILE.R:NAME. Options may follow, as in
    'mine.py:fit(tau=0.1)'. The search tries many designs (combinations of model settings) and divides the
    estimator's l1 error on each by a baseline's.

    A weakness is a design on which that ratio is above --limit, or on which the estimator fails. The
    command exits with 1 if new corpora confirm a weakness.
    """
    with plain_errors():
        from topicrates.experiments import stress

        search = stress(
            estimator, **{name: value for name, value in options.items() if value not in (None, ())}
        )
        # Every search's study has the same name, so each needs an output folder of its own.
        replay = shlex.join([str(options["out"] / "worst.toml"), "--out", str(options["out"] / "replay")])
        meaning = "" if search.passed else "\nIf its claim does not hold, the weakness was reproduced."
        finish(f"{search}\nTo replay it: topicrates run {replay}{meaning}", search.passed)


@main.command(name="list")
def list_everything() -> None:
    """List the built-in studies, estimators, metrics and settings."""
    from topicrates.experiments.describe import describe_catalogue

    click.echo(describe_catalogue())
