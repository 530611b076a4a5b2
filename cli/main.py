"""Argument parsing. Commands import what they need, so that `--help` is quick."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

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
        click.echo("\nInterrupted. Finished fits are stored; the same command goes on from there.", err=True)
        sys.exit(INTERRUPTED)


def study_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.argument("study"),
        click.option("--out", type=Path, metavar="DIR", help="Output folder.  [default: results/STUDY]"),
        click.option("--jobs", "-j", default=-1, metavar="J", help="Workers.  [default: one for each core]"),
        click.option(
            "--progress/--no-progress", default=None, help="Progress bar.  [default: on a terminal]"
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def run_and_show(options: dict[str, Any]) -> bool:
    with plain_errors():
        from topicrates.experiments.describe import describe_report
        from topicrates.experiments.run import run_study

        report = run_study(**options)
    click.echo(describe_report(report))
    gc.freeze()  # spares a last collection at exit
    return report.passed


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="topicrates")
def main() -> None:
    """Test the convergence rates of topic-model estimators by simulation.

    STUDY is a shipped study's name (see `list`) or a TOML file.
    """


@main.command()
@study_options
def run(**options: Any) -> None:
    """Compute what is missing of STUDY, then report."""
    run_and_show(options)


@main.command()
@study_options
def check(**options: Any) -> None:
    """Run STUDY; exit 1 unless every claim gets its expected verdict."""
    sys.exit(0 if run_and_show(options) else 1)


@main.command()
@click.argument("folder", type=Path, metavar="DIR")
def report(folder: Path) -> None:
    """Write tables and figures from what DIR has stored.

    If DIR holds the folders of several studies, also write README.md and index.html about them all.
    """
    with plain_errors():
        from topicrates.experiments.describe import describe_report
        from topicrates.experiments.run import report_collection, report_folder
        from topicrates.experiments.store import FILE_NAME

        if (folder / FILE_NAME).exists():
            click.echo(describe_report(report_folder(folder)))
        else:
            click.echo(
                f"Wrote README.md and index.html in {folder}: {len(report_collection(folder))} studies"
            )


@main.command(name="list")
def list_everything() -> None:
    """List studies, estimators, metrics and model settings."""
    from topicrates.experiments.describe import describe_catalogue

    click.echo(describe_catalogue())
