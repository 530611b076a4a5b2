"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import io
import sys

import click

from topicrates.cli.corpora import apply, fit, plan
from topicrates.cli.search import stress
from topicrates.cli.studies import check, list_everything, merge, new, replay, report, run

COMMANDS = [run, check, report, merge, replay, new, list_everything, fit, apply, plan, stress]


@click.group(commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="topicrates")
def main() -> None:
    """Test the convergence rates of topic-model estimators by simulation.

    A study is a TOML file that says which corpora to simulate, which estimators to fit to them, and which
    claims to test. To start one, run `topicrates new NAME`. To find the topics of a real corpus, use `fit`.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # an encoding such as cp1252 has no ≤ or ℓ
            stream.reconfigure(errors="backslashreplace")
