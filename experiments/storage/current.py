"""Which stored rows are a plan's results, and why the others are set aside."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from topicrates.analysis.phrases import listed
from topicrates.analysis.results import OK
from topicrates.experiments.provenance.inputs import Inputs
from topicrates.experiments.storage.recipes import Plan, RowKey
from topicrates.experiments.storage.store import Row, Store

MAX_NAMED = 3


def current_rows(plan: Plan, rows: Iterable[Row]) -> dict[RowKey, Row]:
    """For each key, the latest row whose inputs stand and that has the plan's metrics. This reads no code."""
    wanted = set(plan.metrics)

    def has_metrics(row: Row) -> bool:
        # A failure may have been the fault of a metric that has since been dropped.
        return (
            wanted <= set(row.outcome.metrics)
            if row.outcome.status == OK
            else wanted == set(row.outcome.metrics)
        )

    return {row.key: row for row in rows if row.inputs_id not in plan.outdated and has_metrics(row)}


def stored_rows(plan: Plan, store: Store) -> dict[RowKey, Row]:
    return current_rows(plan, store.rows(plan.recipes.values()))


def distinct_inputs(rows: Iterable[Row]) -> dict[str, Inputs]:
    return {row.inputs_id: row.outcome.inputs for row in rows}


def with_outdated(plan: Plan, rows: Iterable[Row], now: Callable[[str], str | None]) -> Plan:
    """The plan, listing as outdated the inputs of `rows` in which some name has another digest `now`."""
    changed = {
        inputs_id: sorted({name.partition(":")[2] for name, digest in inputs.items() if now(name) != digest})
        for inputs_id, inputs in distinct_inputs(rows).items()
    }
    return plan.model_copy(update={"outdated": {key: names for key, names in changed.items() if names}})


def disagreements(rows: Iterable[Row]) -> list[str]:
    """The inputs of which `rows` saw more than one version."""
    versions = defaultdict(set)
    for inputs in distinct_inputs(rows).values():
        for name, digest in inputs.items():
            versions[name].add(digest)
    return sorted(name.partition(":")[2] for name, digests in versions.items() if len(digests) > 1)


def set_aside(before: Plan, rows_before: dict[RowKey, Row], plan: Plan, rows: dict[RowKey, Row]) -> list[str]:
    """A sentence for each reason why fits that `before` had, and `plan` still wants, are not among `rows`."""
    had = {place: rows_before[key] for place, key in _places(before) if key in rows_before}
    reasons = Counter(
        _reason(before, plan, place[0], had[place], key)
        for place, key in _places(plan)
        if place in had and key not in rows
    )
    return [f"{count} stored fits are set aside: {reason}" for reason, count in reasons.most_common()]


def _places(plan: Plan) -> Iterator[tuple[tuple[str, str, int], RowKey]]:
    """Each planned row as a user knows it, by label, settings and replicate, with its key in the store."""
    for cell in plan.cells:
        settings = cell.key.rpartition("}")[0]  # what follows is the digest of the cell's source
        for label in cell.estimators:
            for replicate in range(plan.replicates):
                yield (label, settings, replicate), (plan.recipes[label], cell.key, replicate)


def _reason(before: Plan, plan: Plan, label: str, row: Row, key: RowKey) -> str:
    if row.key[0] != key[0]:
        old, new = before.parts.get(label), plan.parts[label]
        names = [name for name in {**old, **new} if old.get(name) != new.get(name)] if old else ["topicrates"]
    elif row.key != key:
        names = ["the cell's generator or twin"]
    else:
        names = plan.outdated.get(row.inputs_id) or ["the metrics"]
    return f"{listed(names, most=MAX_NAMED)} changed"
