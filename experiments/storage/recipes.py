"""A study's plan: which stored rows are its results. It is plain data, so reports need no user code."""

import importlib.metadata
import platform
from typing import Any

import pandas as pd
from pydantic import BaseModel, ConfigDict

from topicrates.analysis.report import Outputs
from topicrates.analysis.results import MISSING, Results
from topicrates.estimators.registry import estimator_module
from topicrates.experiments.metrics.registry import METRICS, TABLES
from topicrates.experiments.replicate.methods import Method
from topicrates.experiments.replicate.task import Outcome
from topicrates.experiments.spec.columns import RECORDED
from topicrates.experiments.spec.study import Study
from topicrates.experiments.storage.fingerprint import REGISTRY, digest, module_digest
from topicrates.simulate.assumptions import PROPERTIES

# A row's identity: its recipe, its cell's key and its replicate.
RowKey = tuple[str, str, int]

LIBRARIES = ("topicrates", "numpy", "scipy", "scikit-learn", "numba", "pandas")
# They import every estimator and metric, and a row depends only on those it uses.
REGISTRIES = (REGISTRY, "topicrates.experiments.metrics.registry")


class PlannedCell(BaseModel):
    key: str
    values: dict[str, Any]
    estimators: list[str]


class Plan(BaseModel):
    """`recipes` maps each estimator's label to the digest of the seed, settings and code behind its rows."""

    model_config = ConfigDict(frozen=True)

    name: str
    title: str
    description: str
    text: str
    folder: str  # where the study's own files are
    shard: tuple[int, int]
    versions: dict[str, str]
    replicates: int
    cells: list[PlannedCell]
    recipes: dict[str, str]
    scalars: list[str]
    tables: list[str]
    outputs: Outputs

    @property
    def files(self) -> list[str]:
        return self.outputs.files(self.tables)


def make_plan(study: Study, shard: tuple[int, int] = (1, 1)) -> Plan:
    metrics = {
        name: plugin.digest if plugin else module_digest(METRICS[name].__module__)
        for name, plugin in study.metrics.items()
    }
    shared = [study.file.seed, module_digest("topicrates.experiments.replicate.task", REGISTRIES), metrics]
    versions = {name: importlib.metadata.version(name) for name in LIBRARIES}
    return Plan(
        name=study.name,
        title=study.file.title or study.name,
        description=study.file.description,
        text=study.text,
        folder=str(study.folder),
        shard=shard,
        versions={**versions, "python": platform.python_version(), "platform": platform.platform()},
        replicates=study.file.replicates,
        cells=[
            PlannedCell(
                key=cell.key, values=cell.values, estimators=[m.label for m in study.methods_in(cell)]
            )
            for cell in study.cells
        ],
        recipes={method.label: digest([shared, _method_recipe(method)]) for method in study.methods},
        scalars=[name for name in study.metrics if name not in TABLES],
        tables=[name for name in study.metrics if name in TABLES],
        outputs=study.outputs,
    )


def installed_modules(study: Study) -> list[str]:
    """The modules behind the study's rows that do not travel with a task."""
    named = {plugin.module for plugin in study.plugins if plugin.module and plugin.source is None}
    built_in = {estimator_module(method.name) for method in study.methods if method.plugin is None}
    return sorted({"topicrates.experiments.replicate.task", *named, *built_in})


def _method_recipe(method: Method) -> list[Any]:
    if method.plugin is not None:
        return [method.plugin.digest, method.options]
    return [method.name, module_digest(estimator_module(method.name)), method.options]


def assemble(plan: Plan, stored: dict[RowKey, Outcome]) -> Results:
    """The plan's rows in order. One that is not stored has the status "missing"."""
    rows: list[dict[str, Any]] = []
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in plan.tables}
    for number, cell in enumerate(plan.cells):
        for replicate in range(plan.replicates):
            for label in cell.estimators:
                outcome = stored.get((plan.recipes[label], cell.key, replicate)) or Outcome(MISSING)
                place: dict[str, Any] = {"cell": number, "replicate": replicate, "estimator": label}
                rows.append({**place, **cell.values, "status": outcome.status, **outcome.values})
                for name, table in outcome.tables.items():
                    points = range(len(next(iter(table.values()))))
                    parts[name].append(pd.DataFrame({**place, "point": points, **table}))
    runs, settings = pd.DataFrame(rows), list(plan.cells[0].values)
    measures = ["seconds", *plan.scalars, *RECORDED[1:]]
    front = ["cell", *settings, PROPERTIES[0], "replicate", "estimator", "status"]
    runs = runs.reindex(columns=[*front, *measures, *PROPERTIES[1:]])
    empty = pd.DataFrame(columns=["cell", "replicate", "estimator", "point"])
    tables = {name: pd.concat(frames or [empty], ignore_index=True) for name, frames in parts.items()}
    return Results(
        plan.name,
        plan.title,
        plan.description,
        runs,
        settings,
        list(PROPERTIES),
        measures,
        tables,
    )
