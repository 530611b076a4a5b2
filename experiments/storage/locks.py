"""Locks on an output folder. They are SQLite's, which work on every system and die with the process."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from topicrates.experiments.errors import InputError

WAIT_SECONDS = 3600  # for another process to finish reading the store, or writing the report
REFUSE_SECONDS = 0.5


@contextmanager
def locked(path: Path, seconds: float) -> Iterator[None]:
    """Keep others out of this block, waiting up to `seconds` for them. `path` stays as an empty file."""
    with explained(path):
        check_locks(path.parent)
        lock = _lock(path, seconds)
    with closing(lock):
        yield


def check_locks(folder: Path) -> None:
    """Raise InputError unless files in `folder` can be locked. SQLite would call it busy, or a bad disk."""
    with tempfile.TemporaryDirectory(dir=folder, prefix=".lock-") as private:
        try:
            _lock(Path(private, "probe"), 0).close()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname.startswith("SQLITE_BUSY") or error.sqlite_errorname.endswith("LOCK"):
                raise InputError(
                    f"the disk of {folder} has no file locks, which the store needs. Choose a folder on "
                    "another disk, or have this one mounted with locks"
                ) from None
            raise


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn SQLite's errors about `path` into messages that name the cause."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith("SQLITE_BUSY"):
            raise InputError(f"{path.parent} is in use by another run") from None
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")):
            raise InputError(
                f"cannot write {path}: {error}. If the disk is full, make room and run the same command; "
                "what was stored is kept"
            ) from None
        raise damaged(path, str(error)) from None


def damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is damaged ({cause}). It is left as it is; move it away to start afresh")


def _lock(path: Path, seconds: float) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=seconds)
    try:
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.DatabaseError:
        connection.close()
        raise
    return connection
