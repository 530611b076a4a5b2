"""How a command ends: its message and its exit status."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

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
        click.echo(
            "\nInterrupted. A study keeps the fits that it has finished, and the same command continues it.",
            err=True,
        )
        sys.exit(INTERRUPTED)


def finish(text: str, passed: bool = True) -> None:
    click.echo(text)
    gc.freeze()  # spares a last collection at exit
    sys.exit(0 if passed else 1)
