"""Joining the stores of a study's shards."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from topicrates.analysis.phrases import listed
from topicrates.analysis.report import Report
from topicrates.analysis.results import OK
from topicrates.experiments.errors import InputError
from topicrates.experiments.run import REPORT_LOCK, open_output, publish_report
from topicrates.experiments.storage.current import (
    MAX_NAMED,
    disagreements,
    distinct_inputs,
    stored_rows,
    with_outdated,
)
from topicrates.experiments.storage.locks import WAIT_SECONDS, locked
from topicrates.experiments.storage.recipes import Plan
from topicrates.experiments.storage.store import Row, existing_store

# What must agree, and its name in a message.
SHARED = {
    "name": "name",
    "cells": "grid",
    "replicates": "replicates",
    "recipes": "seed, estimators or code",
    "metrics": "metrics",
}


def merge_shards(folders: Sequence[str | Path], out: str | Path) -> Report:
    """Copy the rows of all shards into `out`, and report. Raises InputError unless they are one study."""
    if not folders:
        raise InputError("there are no folders to merge")
    shards = {folder: existing_store(folder) for folder in map(Path, folders)}
    plan = _whole({folder: plan for folder, (_, plan) in shards.items()})
    found = [(store, row) for store, own in shards.values() for row in stored_rows(own, store).values()]
    if names := disagreements(rows := [row for _, row in found]):
        raise InputError(f"the shards were run with different versions of {listed(names, most=MAX_NAMED)}")
    with open_output(Path(out), plan) as whole:
        # What the folder has from an earlier merge counts only if it read what these shards read.
        read = {name: digest for inputs in distinct_inputs(rows).values() for name, digest in inputs.items()}
        plan = with_outdated(plan, whole.rows(plan.recipes.values()), read.get)
        best = {key: (whole, row) for key, row in stored_rows(plan, whole).items()}
        for store, row in found:
            # A row that has succeeded, perhaps on a retry, is never replaced.
            if row.key not in best or _improves(row, best[row.key][1]):
                best[row.key] = store, row
        whole.save(
            (key, store.whole(row, plan.tables)) for key, (store, row) in best.items() if store is not whole
        )
        whole.save_plan(plan)
        with locked(Path(out, REPORT_LOCK), WAIT_SECONDS):
            return publish_report(plan, whole, stored_rows(plan, whole))


def _improves(new: Row, old: Row) -> bool:
    return old.outcome.status not in (OK, new.outcome.status)


def _whole(plans: dict[Path, Plan]) -> Plan:
    (first, plan), *others = plans.items()
    for folder, other in others:
        for part, name in SHARED.items():
            if getattr(other, part) != getattr(plan, part):
                raise InputError(f"{first} and {folder} hold different studies: they differ in {name}")
    totals = {other.shard[1] for other in plans.values()}
    if len(totals) > 1:
        raise InputError(
            f"the shards come from different splits: into {' and '.join(map(str, sorted(totals)))}"
        )
    total = totals.pop()
    missing = sorted(set(range(1, total + 1)) - {other.shard[0] for other in plans.values()})
    if missing:
        raise InputError(f"shards are missing: {', '.join(f'{index}/{total}' for index in missing)}")
    outputs = {part: _united(plans, part) for part, value in plan.outputs if isinstance(value, list)}
    return plan.model_copy(update={"shard": (1, 1), "outputs": plan.outputs.model_copy(update=outputs)})


def _united(plans: dict[Path, Plan], part: str) -> list[Any]:
    """The claims, comparisons or maps of all shards: some may have been added between their runs."""
    found: dict[str, tuple[Path, Any]] = {}
    for folder, plan in plans.items():
        for each in getattr(plan.outputs, part):
            first, kept = found.setdefault(each.name, (folder, each))
            if kept != each:
                raise InputError(
                    f"{first} and {folder} differ in {each.name!r} among their {part}. Run each shard's "
                    "command again with one study file, which computes nothing new"
                )
    return [each for _, each in found.values()]
