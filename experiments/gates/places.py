"""Where the files are that a test names. A test suite may be started from any folder."""

import inspect
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

PACKAGE = __name__.partition(".")[0]


def folder_of(files: Iterable[str | PathLike[str]]) -> Path:
    """The current folder, unless it lacks one of `files` that is beside the code that called the gate."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == PACKAGE:
        frame = frame.f_back
    beside = Path(frame.f_globals.get("__file__", "") if frame else "").parent
    return beside if any((beside / file).exists() and not Path(file).exists() for file in files) else Path()
