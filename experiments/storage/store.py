"""The SQLite file that holds a study's rows. Rows are only ever added, so others can read during a run."""

import io
import json
import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from topicrates.experiments.errors import InputError
from topicrates.experiments.provenance.digests import digest
from topicrates.experiments.provenance.inputs import Inputs
from topicrates.experiments.replicate.task import Outcome, Table
from topicrates.experiments.storage import formats
from topicrates.experiments.storage.locks import WAIT_SECONDS, check_locks, damaged, explained
from topicrates.experiments.storage.recipes import Plan, RowKey

FILE_NAME = "store.sqlite"


@dataclass(frozen=True)
class Row:
    """A stored outcome. Its tables stay in the store until they are asked for by its `id`."""

    id: int
    key: RowKey
    inputs_id: str
    outcome: Outcome


class Store:
    """Opens a folder's store, or creates it. It stays open while anything, such as a report, refers to it."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        with self._reading():
            check_locks(folder)
            self._connection = sqlite3.connect(self.path, timeout=WAIT_SECONDS, check_same_thread=False)
            weakref.finalize(self, self._connection.close)
            self._connection.execute("PRAGMA trusted_schema = OFF")
            self._prepare()

    def plan(self) -> Plan | None:
        """The plan of the latest run."""
        with self._reading():
            text = self._ask("SELECT plan FROM plans ORDER BY id DESC LIMIT 1")
            return Plan.model_validate_json(text) if text else None

    def save_plan(self, plan: Plan) -> None:
        if plan != self.plan():
            with explained(self.path), self._connection:
                self._connection.execute("INSERT INTO plans (plan) VALUES (?)", [plan.model_dump_json()])

    def rows(self, recipes: Iterable[str], after: int = 0) -> list[Row]:
        """Every row of the recipes with an id above `after`, current or not; under each, the oldest first."""
        query = "SELECT * FROM outcomes WHERE recipe = ? AND id > ? ORDER BY id"
        rows, inputs = [], {}
        with self._reading():
            for recipe in set(recipes):
                for number, *row, checksum in self._connection.execute(query, [recipe, after]).fetchall():
                    formats.verify(row, checksum)
                    _, cell, replicate, inputs_id, text = row
                    if inputs_id not in inputs:
                        inputs[inputs_id] = self._inputs(inputs_id)
                    outcome = Outcome(**json.loads(text), inputs=inputs[inputs_id])
                    rows.append(Row(number, (recipe, cell, replicate), inputs_id, outcome))
        return rows

    def latest_id(self) -> int:
        with self._reading():
            return self._ask("SELECT max(id) FROM outcomes") or 0

    def table(self, row: Row, name: str) -> Table:
        """One of a row's tables, with no columns if it has none."""
        with self._reading():
            data = self._ask("SELECT npz FROM tables WHERE outcome = ? AND name = ?", row.id, name)
            return dict(np.load(io.BytesIO(data), allow_pickle=False)) if data else {}

    def whole(self, row: Row, names: list[str]) -> Outcome:
        """A row's outcome, with those of the tables `names` that it has."""
        return replace(
            row.outcome, tables={name: table for name in names if (table := self.table(row, name))}
        )

    def save(self, outcomes: Iterable[tuple[RowKey, Outcome]]) -> None:
        """Add rows in one transaction."""
        with explained(self.path), self._connection:
            formats.insert(self._connection, outcomes)

    def _inputs(self, inputs_id: str) -> Inputs:
        inputs = json.loads(self._ask("SELECT inputs FROM inputs WHERE id = ?", inputs_id))
        if digest(inputs) != inputs_id:
            raise ValueError("wrong digest")
        return inputs

    def _prepare(self) -> None:
        if self._format() != formats.FORMAT:
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                if (found := self._format()) != formats.FORMAT:  # another process may have been quicker
                    (formats.migrate_from_1 if found else formats.create)(self._connection)
        if (problem := self._ask("PRAGMA quick_check(1)")) != "ok":
            raise damaged(self.path, " ".join(str(problem).split()))

    def _format(self) -> int:
        """The file's format, or 0 if it is empty. Raises InputError for one that we cannot read."""
        if self._ask("SELECT count(*) FROM sqlite_master") == 0:
            return 0
        if self._ask("PRAGMA application_id") != formats.APPLICATION_ID:
            raise InputError(f"{self.path} is not a topicrates store; choose another folder")
        if not 1 <= (found := self._ask("PRAGMA user_version")) <= formats.FORMAT:
            raise InputError(
                f"{self.path} has format {found}, from a newer topicrates; "
                f"this one reads up to {formats.FORMAT}"
            )
        return found

    def _ask(self, query: str, *values: object) -> Any:
        found = self._connection.execute(query, values).fetchall()
        return found[0][0] if found else None

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with explained(self.path):
                yield
        except InputError:
            raise
        except (ValueError, TypeError, BadZipFile) as error:
            raise damaged(self.path, "an entry cannot be read") from error


def existing_store(folder: Path) -> tuple[Store, Plan]:
    """A folder's store, and its latest plan. Raises InputError if it has none."""
    if (folder / FILE_NAME).is_file() and (plan := (store := Store(folder)).plan()) is not None:
        return store, plan
    raise no_results(folder)


def no_results(folder: Path) -> InputError:
    """Users often give the study in place of its output folder."""
    usual = Path("results", folder.stem if folder.is_file() else folder.name)
    if usual != folder and (usual / FILE_NAME).is_file():
        advice = f"give the study's output folder, {usual}"
    else:
        advice = "run the study first, and give its output folder"
    return InputError(f"{folder} has no stored results ({FILE_NAME}); {advice}")
