"""Joining the stores of a study's shards."""

from collections.abc import Sequence
from pathlib import Path

from topicrates.analysis.report import Report
from topicrates.analysis.results import OK
from topicrates.experiments.errors import InputError
from topicrates.experiments.replicate.task import Outcome
from topicrates.experiments.run import open_output, publish_report
from topicrates.experiments.storage.recipes import Plan, RowKey
from topicrates.experiments.storage.store import read_store

# What must agree, and its name in a message.
SHARED = {
    "name": "name",
    "cells": "grid",
    "replicates": "replicates",
    "recipes": "seed, estimators, metrics or code",
}


def merge_shards(folders: Sequence[str | Path], out: str | Path) -> Report:
    """Copy the rows of all shards into `out`, and report. Raises InputError unless they are one study."""
    plans: dict[Path, Plan] = {}
    rows: dict[RowKey, Outcome] = {}
    for folder in map(Path, folders):
        plans[folder], stored = read_store(folder)
        rows = _joined(rows, stored)
    plan = _whole(plans)
    with open_output(Path(out), plan) as store:
        store.save(_joined(store.outcomes(plan.recipes.values()), rows))
        return publish_report(Path(out), plan, store.outcomes(plan.recipes.values()))


def _joined(old: dict[RowKey, Outcome], new: dict[RowKey, Outcome]) -> dict[RowKey, Outcome]:
    """A row that has succeeded, perhaps on a retry, is never replaced."""
    return old | new | {key: outcome for key, outcome in old.items() if outcome.status == OK}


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
    return plan.model_copy(update={"shard": (1, 1)})
