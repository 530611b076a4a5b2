"""The store's tables, how a row is written into them, and the migration from format 1."""

import io
import json
import sqlite3
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from topicrates.experiments.provenance.digests import digest
from topicrates.experiments.replicate.task import Outcome
from topicrates.experiments.storage.recipes import RowKey

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"TpRt")
SCHEMA = [
    "CREATE TABLE IF NOT EXISTS plans (id INTEGER PRIMARY KEY, plan TEXT NOT NULL)",
    "CREATE TABLE inputs (id TEXT PRIMARY KEY, inputs TEXT NOT NULL)",
    """CREATE TABLE outcomes (
        id INTEGER PRIMARY KEY, recipe TEXT NOT NULL, cell TEXT NOT NULL, replicate INTEGER NOT NULL,
        inputs TEXT NOT NULL, outcome TEXT NOT NULL, checksum INTEGER NOT NULL)""",
    "CREATE INDEX by_recipe ON outcomes (recipe)",
    """CREATE TABLE tables (
        outcome INTEGER NOT NULL, name TEXT NOT NULL, npz BLOB NOT NULL, PRIMARY KEY (outcome, name))""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
]


def create(connection: sqlite3.Connection) -> None:
    for statement in SCHEMA:
        connection.execute(statement)


def migrate_from_1(connection: sqlite3.Connection) -> None:
    """Format 1 had no inputs, and kept a row's tables inside its JSON."""
    connection.execute("ALTER TABLE outcomes RENAME TO old")
    create(connection)
    for *row, expected in connection.execute("SELECT recipe, cell, replicate, outcome, checksum FROM old"):
        verify(row, expected)
        insert(connection, [((row[0], row[1], row[2]), Outcome(**json.loads(row[3])))])
    connection.execute("DROP TABLE old")


def insert(connection: sqlite3.Connection, outcomes: Iterable[tuple[RowKey, Outcome]]) -> None:
    inputs, inputs_id = None, ""
    for key, outcome in outcomes:
        if outcome.inputs != inputs:  # most rows share theirs
            inputs, inputs_id = outcome.inputs, digest(outcome.inputs)
            connection.execute("INSERT OR IGNORE INTO inputs VALUES (?, ?)", [inputs_id, json.dumps(inputs)])
        plain = {name: value for name, value in vars(outcome).items() if name not in ("inputs", "tables")}
        row = [*key, inputs_id, json.dumps(plain)]
        added = connection.execute(
            "INSERT INTO outcomes VALUES (NULL, ?, ?, ?, ?, ?, ?)", [*row, _checksum(row)]
        )
        for name, table in outcome.tables.items():
            np.savez(data := io.BytesIO(), **table)
            connection.execute(
                "INSERT INTO tables VALUES (?, ?, ?)", [added.lastrowid, name, data.getvalue()]
            )


def verify(row: list[Any], expected: int) -> None:
    """Raise ValueError unless the row is as it was written. SQLite itself would not see a changed digit."""
    if _checksum(row) != expected:
        raise ValueError("wrong checksum")


def _checksum(row: list[Any]) -> int:
    return zlib.crc32("\n".join(map(str, row)).encode())
