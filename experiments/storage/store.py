"""The SQLite file that holds a study's rows. Everything in it is JSON or plain text."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from topicrates.experiments.errors import InputError
from topicrates.experiments.replicate.task import Outcome
from topicrates.experiments.storage.recipes import Plan, RowKey

FILE_NAME = "store.sqlite"
FORMAT = 1
APPLICATION_ID = int.from_bytes(b"TpRt")
SCHEMA = f"""
BEGIN;
CREATE TABLE plans (id INTEGER PRIMARY KEY, plan TEXT NOT NULL);
CREATE TABLE outcomes (
    recipe TEXT NOT NULL, cell TEXT NOT NULL, replicate INTEGER NOT NULL, outcome TEXT NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (recipe, cell, replicate)
);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Store:
    """Rows are kept under their recipe, so those of older code stay in the file and are never reported."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection, self.path = connection, path

    def plan(self) -> Plan | None:
        """The plan of the latest run."""
        row = self._connection.execute("SELECT plan FROM plans ORDER BY id DESC LIMIT 1").fetchone()
        with self._decoding():
            return Plan.model_validate_json(row[0]) if row else None

    def save_plan(self, plan: Plan) -> None:
        if plan != self.plan():
            with self._connection:
                self._connection.execute("INSERT INTO plans (plan) VALUES (?)", [plan.model_dump_json()])

    def outcomes(self, recipes: Iterable[str]) -> dict[RowKey, Outcome]:
        query = "SELECT recipe, cell, replicate, outcome, checksum FROM outcomes WHERE recipe = ?"
        found = {}
        with self._decoding():
            for recipe in set(recipes):
                for *key, outcome, checksum in self._connection.execute(query, [recipe]):
                    if checksum != _checksum([*key, outcome]):  # SQLite itself would not see a changed digit
                        raise ValueError("wrong checksum")
                    found[recipe, key[1], key[2]] = Outcome(**json.loads(outcome))
        return found

    def save(self, outcomes: dict[RowKey, Outcome]) -> None:
        """Add rows in one transaction."""
        rows = [[*key, json.dumps(vars(outcome))] for key, outcome in outcomes.items()]
        with self._connection:
            query = "INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?, ?, ?)"
            self._connection.executemany(query, [[*row, _checksum(row)] for row in rows])

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError) as error:
            raise _damaged(self.path, "an entry cannot be read") from error


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    """Open the folder's store, or create it, and keep everyone else out until the block ends."""
    path = folder / FILE_NAME
    try:
        with closing(sqlite3.connect(path, timeout=0.5)) as connection:
            # The lock dies with the process. Unlike a write-ahead log, this also suits network disks.
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.execute("PRAGMA trusted_schema = OFF")
            connection.executescript("BEGIN EXCLUSIVE; COMMIT")
            _check_or_create(connection, path)
            yield Store(connection, path)
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith("SQLITE_BUSY"):
            raise InputError(f"{folder} is in use by another run") from None
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")):
            raise InputError(
                f"cannot write {path}: {error}. If the disk is full, make room and run the same command; "
                "what was stored is kept"
            ) from None
        raise _damaged(path, str(error)) from None


def read_store(folder: Path) -> tuple[Plan, dict[RowKey, Outcome]]:
    """The latest plan of an existing store, and its rows."""
    if (folder / FILE_NAME).is_file():
        with open_store(folder) as store:
            if (plan := store.plan()) is not None:
                return plan, store.outcomes(plan.recipes.values())
    raise InputError(f"{folder} has no stored results ({FILE_NAME}); run the study first")


def _checksum(row: list[Any]) -> int:
    return zlib.crc32("\n".join(map(str, row)).encode())


def _check_or_create(connection: sqlite3.Connection, path: Path) -> None:
    def ask(query: str) -> object:
        return connection.execute(query).fetchone()[0]

    if ask("SELECT count(*) FROM sqlite_master") == 0:
        connection.executescript(SCHEMA)
    if ask("PRAGMA application_id") != APPLICATION_ID:
        raise InputError(f"{path} is not a topicrates store; choose another folder")
    if (found := ask("PRAGMA user_version")) != FORMAT:
        raise InputError(f"{path} has format {found}, from a newer topicrates; this one reads {FORMAT}")
    if (problem := ask("PRAGMA quick_check(1)")) != "ok":
        raise _damaged(path, " ".join(str(problem).split()))


def _damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is damaged ({cause}). It is left as it is; move it away to start afresh")
