"""The commands that write, run and report a study."""

import shlex
from pathlib import Path
from typing import Any

import click

from topicrates.cli.options import study_options
from topicrates.cli.terminal import finish, plain_errors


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


@click.command()
@study_options
def run(**options: Any) -> None:
    """Run a study, and write its tables and figures.

    STUDY is a TOML file, or the name of a built-in study (see `list`). Finished fits are stored, so running
    the command again computes only what is missing or has changed. Failed fits and unexpected verdicts are
    results, so the command exits with 0 after them; `check` does not.
    """
    run_and_show(is_gate=False, **options)


@click.command()
@study_options
def check(**options: Any) -> None:
    """Run a study, and fail if a verdict is not as expected.

    This is `run` for continuous integration. It exits with 1 unless the study is complete and every claim
    gets its expected verdict. A study with no claims passes if no fit fails.

    STUDY is a TOML file, or the name of a built-in study (see `list`).
    """
    run_and_show(is_gate=True, **options)


@click.command()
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


@click.command()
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


@click.command()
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


@click.command()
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


@click.command(name="list")
def list_everything() -> None:
    """List the built-in studies, estimators, metrics and settings."""
    from topicrates.experiments.describe import describe_catalogue

    click.echo(describe_catalogue())
