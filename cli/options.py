"""Options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

JOBS = click.option(
    "--jobs", "-j", default=-1, metavar="J", help="Use J worker processes.  [default: one for each core]"
)
OUT = click.option("--out", type=Path, required=True, metavar="DIR", help="Write the results into DIR.")
SEED = click.option("--seed", default=0, type=click.IntRange(0), show_default=True, help="The random seed.")
PROGRESS = click.option(
    "--progress/--no-progress", default=None, help="Show progress.  [default: on a terminal]"
)


def parse_shard(_context: object, _parameter: object, text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)/(\d+)", text)):
        raise click.BadParameter(f"write it as I/M, such as 2/8; got {text!r}")
    return int(match[1]), int(match[2])


def study_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.argument("study"),
        click.option(
            "--out", type=Path, metavar="DIR", help="Write the results into DIR.  [default: results/STUDY]"
        ),
        JOBS,
        click.option(
            "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster whose scheduler is at ADDRESS."
        ),
        click.option(
            "--shard",
            default="1/1",
            metavar="I/M",
            callback=parse_shard,
            help="Split the work into M parts and do only part I; `merge` joins the parts.",
        ),
        click.option(
            "--retry-failed", is_flag=True, help="Try the fits that failed again, on the same corpora."
        ),
        click.option(
            "--dry-run",
            is_flag=True,
            help="Only list the combinations of settings, with the expected time and memory.",
        ),
        click.option(
            "--smoke", is_flag=True, help="Only try each estimator on one small corpus, to see that it works."
        ),
        PROGRESS,
    ]
    return _with(options, command)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option(
            "--format", help="The corpus's format, such as table, text, uci or mtx, if it is not recognised."
        ),
        click.option(
            "--rows",
            type=click.Choice(["documents", "words"]),
            help="Whether a table of counts has a row for each document or for each word.",
        ),
        click.option(
            "--header/--no-header", default=None, help="Whether a table's first row names its columns."
        ),
        click.option(
            "--ignore",
            multiple=True,
            metavar="COLUMN",
            help="Leave out a column that holds no counts. Repeat it for more, or give - to keep all.",
        ),
        click.option(
            "--vocabulary",
            type=Path,
            metavar="FILE",
            help="Read the words from FILE, one on each line, with or without ids.",
        ),
        click.option(
            "--encoding", default="utf-8", show_default=True, help="The encoding of the text files."
        ),
        click.option(
            "--text-column", metavar="COLUMN", help="Read each document's text from this column of a table."
        ),
        click.option(
            "--columns",
            nargs=3,
            metavar="DOC WORD COUNT",
            help="Read these columns of a table that has a row for each document and word. If each row is "
            "one token, give - for COUNT.",
        ),
        click.option("--sheet", metavar="NAME", help="Read this sheet of an Excel workbook."),
        click.option("--layer", metavar="NAME", help="The layer of an .h5ad file that holds the counts."),
        click.option(
            "--skip-fields",
            type=click.IntRange(0),
            metavar="N",
            help="Skip N fields, such as an id and a label, at the start of each line of text.",
        ),
    ]
    return _with(options, command)


def _with(options: list[Any], command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(options):  # so that the help lists them in order
        command = option(command)
    return command
