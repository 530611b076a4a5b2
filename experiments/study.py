"""Study files: read, checked and expanded before any work starts."""

import tomllib
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ConfigDict, Field

from topicrates.analysis.claims import Claim
from topicrates.analysis.comparisons import Comparison, Panel
from topicrates.analysis.formula import check_names, evaluate, names_in, unknown
from topicrates.analysis.maps import Map
from topicrates.analysis.report import Outputs
from topicrates.estimators.registry import ESTIMATORS
from topicrates.experiments.columns import RECORDED, Columns
from topicrates.experiments.errors import InputError, explain
from topicrates.experiments.grid import Cell, expand_grid
from topicrates.experiments.methods import Method
from topicrates.experiments.metrics import METRICS, TABLES
from topicrates.experiments.plugins import Plugin
from topicrates.simulate.assumptions import PROPERTIES

SHIPPED = Path(__file__).parent / "studies"
MAX_FITS = 5_000_000
MAX_FILE_BYTES = 10**7


class StudyFile(Outputs):
    """The top-level keys. docs/studies.md describes each."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    title: str = ""
    description: str = ""
    seed: int = Field(default=1, ge=0)
    replicates: int = Field(default=10, ge=1)
    time_limit: float = Field(default=3600, gt=0, le=10**7)
    estimators: list[Any] = Field(default=["topic-score"], min_length=1)
    metrics: list[str] = ["l1"]
    model: dict[str, Any] = {}
    grid: list[dict[str, Any]] = []


@dataclass(frozen=True, eq=False)
class Study:
    """A checked study. `metrics` maps each column's name to its plug-in, or to None if built in."""

    name: str
    text: str
    file: StudyFile
    cells: list[Cell]
    methods: list[Method]
    metrics: dict[str, Plugin | None]
    outputs: Outputs

    def methods_in(self, cell: Cell) -> list[Method]:
        return [m for m in self.methods if m.where is None or evaluate(m.where, cell.values)]


def shipped_studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}


def load_study(study: str | Path) -> Study:
    """Read a shipped study by name, or a TOML file. Raises InputError with the cause."""
    shipped = shipped_studies()
    path = shipped.get(str(study), Path(study))
    if not path.is_file():
        if path.suffix or len(path.parts) > 1:
            raise InputError(f"{study}: no such study file")
        raise InputError(unknown("study", str(study), shipped))
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"a study file may have at most {MAX_FILE_BYTES:,} bytes")
        return parse_study(path.read_text(encoding="utf-8-sig"), path.stem, path.parent)
    except UnicodeDecodeError:
        raise InputError(f"{study}: the file is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, OSError) as error:
        raise InputError(f"{study}: {error}") from None


def parse_study(text: str, name: str, folder: Path) -> Study:
    """Check a study's text. Plug-in files are looked for in `folder`."""
    try:
        file = StudyFile.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not valid TOML: {error}") from None
    except ValueError as error:
        raise InputError(
            explain(error, StudyFile, claims=Claim, comparisons=Comparison, panels=Panel, maps=Map)
        ) from None
    if not file.model_fields_set:
        raise InputError("the study is empty")
    cells = expand_grid(file.model, file.grid)
    methods = [method for entry in file.estimators for method in _methods(entry, folder)]
    labels = [method.label for method in methods]
    _check_distinct("estimator label", labels)
    _check_distinct("claim name", [claim.name.lower() for claim in file.claims])
    n_fits = len(cells) * len(methods) * file.replicates
    if n_fits > MAX_FITS:
        raise InputError(f"the study has {n_fits:,} fits; the limit is {MAX_FITS:,}")
    metrics = _metrics(file, list(cells[0].values), folder)
    study = Study(name, text, file, cells, methods, metrics, file.with_default(labels[0]))
    for method in methods:
        method.check(cells[0].model)
        check_names(method.where or "1", cells[0].values)
        if method.where and not any(evaluate(method.where, cell.values) for cell in cells):
            raise InputError(f"estimator {method.label}: no cell meets where = {method.where!r}")
    Columns(pd.DataFrame([cell.values for cell in cells]), list(metrics), labels).check(study.outputs)
    _check_distinct("output file", [name.lower() for name in study.outputs.files(list(TABLES))])
    return study


def _methods(entry: Any, folder: Path) -> list[Method]:
    """An entry is a name, or a table of `name`, `label`, `where` and options. A list of values is swept."""
    table = {"name": entry} if isinstance(entry, str) else entry
    if not isinstance(table, dict) or "name" not in table:
        raise InputError(f"estimators: each is a name or a table with a name; got {entry!r}")
    options = dict(table)
    name, label, where = options.pop("name"), options.pop("label", None), options.pop("where", None)
    if not all(isinstance(text, str | None) for text in (name, label, where)):
        raise InputError(f"estimators: name, label and where must be text; got {entry!r}")
    if ":" not in name and name not in ESTIMATORS:
        raise InputError(f"{unknown('estimator', name, ESTIMATORS)} (your own is written file.py:function)")
    plugin = Plugin.find(name, folder) if ":" in name else None
    sweeps = {key: value if isinstance(value, list) else [value] for key, value in options.items()}
    if not all(sweeps.values()):
        raise InputError(f"estimator {name}: an option is an empty list")
    shown = [key for key in options if label is None or isinstance(options[key], list)]
    methods = []
    for choice in product(*sweeps.values()):
        chosen = dict(zip(sweeps, choice, strict=True))
        suffix = f"({', '.join(f'{key}={chosen[key]}' for key in shown)})" if shown else ""
        methods.append(Method((label or name) + suffix, name, chosen, plugin, where))
    return methods


def _metrics(file: StudyFile, settings: list[str], folder: Path) -> dict[str, Plugin | None]:
    """The metrics listed, then the built-in ones that claims use."""
    metrics: dict[str, Plugin | None] = {}
    reserved = {*METRICS, *PROPERTIES, *RECORDED, *settings, "cell", "replicate", "estimator", "status"}
    for entry in file.metrics:
        if ":" in entry:
            plugin = Plugin.find(entry, folder)
            if plugin.attribute in reserved or plugin.attribute in metrics:
                raise InputError(f"metric {entry}: the column {plugin.attribute} is taken; rename it")
            metrics[plugin.attribute] = plugin
        elif entry in METRICS:
            metrics[entry] = None
        elif entry not in RECORDED:
            raise InputError(unknown("metric", entry, METRICS))
    used = {claim.table for claim in file.claims}.union(*map(names_in, file.formulas))
    return metrics | {name: None for name in METRICS if name in used}


def _check_distinct(what: str, names: list[str]) -> None:
    for name in (name for name in names if names.count(name) > 1):
        raise InputError(f"the {what} {name!r} is used twice")
