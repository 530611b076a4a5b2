"""Study files: read, checked and expanded before any work starts."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ConfigDict, Field

from topicrates.analysis.claims import Claim
from topicrates.analysis.comparisons import Comparison, Panel
from topicrates.analysis.figures.settings import Style
from topicrates.analysis.formula import check_names, check_words, unknown
from topicrates.analysis.maps import Map
from topicrates.analysis.report import Outputs
from topicrates.analysis.zips import ZipPlot
from topicrates.estimators.registry import estimator_class
from topicrates.experiments.errors import InputError, explain, misplaced, near_file
from topicrates.experiments.metrics.registry import TABLES
from topicrates.experiments.plugins.finder import PluginFinder
from topicrates.experiments.plugins.plugin import Plugin
from topicrates.experiments.replicate.methods import Method
from topicrates.experiments.replicate.task import Task
from topicrates.experiments.spec.columns import Columns
from topicrates.experiments.spec.entries import read_claims, read_methods, read_metrics
from topicrates.experiments.spec.grid import Cell, expand_grid
from topicrates.experiments.spec.texts import read_toml

SHIPPED = Path(__file__).parents[1] / "studies"
FROM_PACKAGE, FROM_PYTHON = "the shipped study", "a study given in Python"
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
    metrics: list[Any] = ["l1"]
    claims_from: list[Any] = []
    model: dict[str, Any] = {}
    grid: list[dict[str, Any]] = []


@dataclass(frozen=True, eq=False)
class Study:
    """A checked study. `metrics` maps each column's name to its plug-in, or to None if built in."""

    name: str
    text: str  # empty for a study given as Python objects
    folder: Path
    file: StudyFile
    cells: list[Cell]
    methods: list[Method]
    metrics: dict[str, Plugin | None]
    outputs: Outputs
    origin: str = FROM_PYTHON  # the file's path, or FROM_PACKAGE

    def methods_in(self, cell: Cell) -> list[Method]:
        return [m for m in self.methods if m.where is None or cell.meets(m.where)]

    def tasks(self, cell: Cell, replicate: int, methods: list[Method]) -> list[Task]:
        """A task for the built-in estimators, and one for each file of the user's, all on one corpus."""
        groups: dict[str, list[Method]] = {}
        for method in methods:
            groups.setdefault(method.plugin.home if method.plugin else "", []).append(method)
        return [self._task(cell, replicate, group) for group in groups.values()]

    def _task(self, cell: Cell, replicate: int, methods: list[Method]) -> Task:
        return Task(
            seed=self.file.seed,
            cell_identity=cell.identity,
            cell_key=cell.key,
            model=cell.model,
            source=cell.source,
            replicate=replicate,
            methods=tuple(methods),
            metrics=self.metrics,
            time_limit=self.file.time_limit,
        )


def shipped_studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}


def load_study(study: str | Path | dict[str, Any]) -> Study:
    """Read a shipped study by name, a TOML file, or a dict of the same keys. Raises InputError.

    A dict may hold functions and classes wherever a file holds `file.py:name`, and may have a `name`.
    """
    if isinstance(study, dict):
        return study_of(study, Path())
    shipped = shipped_studies()
    path = shipped.get(str(study), Path(study))
    if path.is_dir():  # as `topicrates new` makes it
        path /= f"{path.resolve().name}.toml"
    if not path.is_file():
        if Path(study).suffix or len(Path(study).parts) > 1:
            raise InputError(f"{study}: no such study file{near_file(path)}")
        raise InputError(unknown("study", str(study), shipped))
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"a study file may have at most {MAX_FILE_BYTES:,} bytes")
        loaded = parse_study(path.read_text(encoding="utf-8-sig"), path.stem, path.parent)
        is_shipped = path.resolve() in map(Path.resolve, shipped.values())
        return replace(loaded, origin=FROM_PACKAGE if is_shipped else str(path.resolve()))
    except UnicodeDecodeError:
        raise InputError(f"{study}: the file is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, OSError) as error:
        raise InputError(f"{study}: {error}") from None


def parse_study(text: str, name: str, folder: Path) -> Study:
    """Check a study's text. Plug-in files are looked for in `folder`."""
    return _checked(read_toml(text), name, text, folder)


def study_of(keys: dict[str, Any], folder: Path) -> Study:
    """Check a study that is given as a dict. Plug-in files are looked for in `folder`."""
    settings = {key: value for key, value in keys.items() if key != "name"}
    return _checked(settings, str(keys.get("name", "study")), "", folder)


def _checked(settings: dict[str, Any], name: str, text: str, folder: Path) -> Study:
    try:
        file = StudyFile.model_validate(settings)
        with closing(PluginFinder(folder.resolve(), file.time_limit)) as finder:
            if more := [claim for entry in file.claims_from for claim in read_claims(entry, finder)]:
                file = StudyFile.model_validate({**settings, "claims": [*file.claims, *more]})
            return _expanded(file, name, text, finder)
    except ValueError as error:
        schemas: Any = {"claims": Claim, "comparisons": Comparison, "panels": Panel, "maps": Map}
        raise InputError(
            explain(error, StudyFile, **schemas, zip_plots=ZipPlot, style=Style, figures=Style)
        ) from None


def _expanded(file: StudyFile, name: str, text: str, finder: PluginFinder) -> Study:
    if not file.model_fields_set:
        raise InputError("the study is empty")
    for settings in (file.model | block for block in file.grid or [{}]):
        for key in settings.keys() & StudyFile.model_fields if "generator" not in settings else ():
            raise InputError(misplaced(key))
    cells = expand_grid(file.model, file.grid, finder)
    methods = [method for entry in file.estimators for method in read_methods(entry, finder)]
    labels = [method.label for method in methods]
    _check_distinct("estimator label", labels)
    _check_distinct("claim name", [claim.name.lower() for claim in file.claims])
    n_fits = len(cells) * len(methods) * file.replicates
    if n_fits > MAX_FITS:
        raise InputError(f"the study has {n_fits:,} fits; the limit is {MAX_FITS:,}")
    metrics = read_metrics(file.metrics, file, list(cells[0].values), finder)
    study = Study(name, text, finder.folder, file, cells, methods, metrics, file.with_default(labels[0]))
    for cell in {cell.source.digest: cell for cell in cells}.values():
        for task in study.tasks(cell, 0, methods):
            _check_neighbours(task.plugins)
    _check_without_truth(study)
    columns = Columns(pd.DataFrame([cell.values for cell in cells]), list(metrics), labels, file.replicates)
    for method in methods:
        check_names(method.where or "1", cells[0].values)
        check_words(method.where or "1", columns.words)
        if (first := next((cell for cell in cells if cell.meets(method.where or "1")), None)) is None:
            raise InputError(f"estimator {method.label}: no cell meets where = {method.where!r}")
        method.check(first.model)
    columns.check(study.outputs)
    _check_distinct("output file", [name.lower() for name in study.outputs.files(list(TABLES))])
    return study


def _check_without_truth(study: Study) -> None:
    real = [cell for cell in study.cells if cell.source.corpus is not None]
    for name in (name for name in study.metrics if real and name != "l1"):
        raise InputError(f"a real corpus has no truth, so its only metric is l1, and not {name}")
    for name in {m.name for cell in real for m in study.methods_in(cell) if m.plugin is None}:
        if estimator_class(name).truth_options:
            raise InputError(f"{name} is a yardstick that needs the truth, and a real corpus has none")


def _check_distinct(what: str, names: list[str]) -> None:
    for name in (name for name in names if names.count(name) > 1):
        raise InputError(f"the {what} {name!r} is used twice")


def _check_neighbours(plugins: list[Plugin]) -> None:
    """A process has one module of each name, so two files of one name would both run the first."""
    paths: dict[str, str] = {}
    for name, (path, _) in (item for plugin in plugins for item in plugin.files.items()):
        if paths.setdefault(name, path) != path:
            raise InputError(f"{paths[name]} and {path} are both imported as {name!r}; rename one")
