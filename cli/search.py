"""The command that searches for an estimator's worst case."""

import shlex
from typing import Any

import click

from topicrates.cli.options import JOBS, OUT, PROGRESS
from topicrates.cli.terminal import finish, plain_errors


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


@click.command()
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
