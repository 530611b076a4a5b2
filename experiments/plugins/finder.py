"""From `file.py:name`, `file.R:name`, `module:name` or a Python object to a checked plug-in."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import cloudpickle

from topicrates.experiments.errors import near_file
from topicrates.experiments.plugins import questions
from topicrates.experiments.plugins.imports import named_in_file, own_modules, pickle_with_names
from topicrates.experiments.plugins.plugin import Plugin, import_limit
from topicrates.experiments.plugins.questions import Interface
from topicrates.experiments.plugins.r.plugin import RInterface, RPlugin, inspected
from topicrates.experiments.plugins.r.process import is_r_file
from topicrates.experiments.plugins.session import Key, edited_since_import, imported_here, settings_of
from topicrates.experiments.provenance.digests import digest, object_digest
from topicrates.experiments.provenance.inputs import import_roots, top_name
from topicrates.experiments.workers.process import Worker, WorkerDiedError


def is_reference(entry: object) -> bool:
    return callable(entry) or (isinstance(entry, str) and ":" in entry)


def is_file(place: str) -> bool:
    """Whether what stands before a reference's colon is a file, and not a module."""
    return place.endswith(".py") or is_r_file(place)


def reference_name(entry: Any) -> str:
    return entry if isinstance(entry, str) else getattr(entry, "__name__", type(entry).__name__)


class PluginFinder:
    """Finds one study's plug-ins. Files are relative to `folder`, and are never imported by the driver."""

    def __init__(self, folder: Path, time_limit: float) -> None:
        self.folder, self._seconds = folder, import_limit(time_limit)
        self._workers: dict[str, Worker] = {}
        self._files: dict[str, Path] = {}  # the file behind each module name given out

    def find(self, entry: Any) -> tuple[Plugin, Interface]:
        """Raises ValueError unless `entry` loads and can be called."""
        with _naming(entry):
            return self._from_object(entry) if callable(entry) else self._from_text(entry)

    def find_estimator(self, entry: Any) -> tuple[Plugin, Interface | RInterface]:
        """As `find`, but it may also be in R."""
        place, _, function = entry.rpartition(":") if isinstance(entry, str) else ("", "", "")
        if not is_r_file(place):
            return self.find(entry)
        with _naming(entry):
            plugin = RPlugin.of(self._file(place), place, function)
            interface, sourced = self.ask(plugin, inspected, plugin)
            return plugin.carrying(sourced), interface

    def ask(self, plugin: Plugin, question: Callable[..., Any], argument: Any) -> Any:
        """`question(argument)`, in the process of the plug-in's home. Raises ValueError with any fault."""
        if plugin.home not in self._workers:
            self._workers[plugin.home] = Worker(questions.__name__, None)
        worker = self._workers[plugin.home]
        worker.start(questions.answer, self._seconds, question, argument)
        try:
            result, fault = worker.receive()
        except WorkerDiedError as death:
            slow = f"it took over {self._seconds:g} s. If it needs longer, raise time_limit"
            raise ValueError(f"{slow if death.is_timeout else death}\n{death.log}".rstrip()) from None
        if fault:
            raise ValueError(fault)
        return result

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()

    def _file(self, place: str) -> Path:
        if not (file := (self.folder / place).resolve()).exists():
            raise ValueError(f"there is no file {file}{near_file(file)}")
        return file

    def _from_text(self, reference: str) -> tuple[Plugin, Interface]:
        place, _, attribute = reference.rpartition(":")
        if is_r_file(place):
            raise ValueError("only estimators can be written in R")
        if is_file(place):
            file = self._file(place)
            name = self._module_name(file)
            own = own_modules(named_in_file(file), [*sys.path, str(file.parent)]) | {name: file}
            beside = {m: f for m, f in own.items() if f == file or _is_imported_from(file.parent, m, f)}
            files = {module: (str(path), path.read_bytes()) for module, path in beside.items()}
            plugin = Plugin(name, attribute, digest([Path(place).as_posix(), attribute]), files)
        else:
            own, plugin = own_modules([place], sys.path), Plugin(place, attribute, digest(reference))
        interface = self.ask(plugin, questions.interface, plugin)
        for key in self._changed_settings(plugin, own):
            if not key[-1].startswith("_"):
                raise ValueError(
                    f"{'.'.join(key)} has one value in this session and another in its file. To use the "
                    "session's, give the function itself in place of its name; else reload the module"
                )
        return plugin, interface

    def _from_object(self, target: Any) -> tuple[Plugin, Interface]:
        """A function of a notebook is pickled whole; one of a module, by name."""
        pickled, names = pickle_with_names(target)
        plugin = Plugin("", reference_name(target), object_digest(target), pickled=pickled)
        changed = self._changed_settings(plugin, own_modules(names, sys.path))
        settings = {key: cloudpickle.dumps(value) for key, (value, _) in changed.items()}
        whole = digest([plugin.digest, sorted((key, content) for key, (_, content) in changed.items())])
        return replace(plugin, settings=settings, digest=whole), Interface.of(target)

    def _changed_settings(self, plugin: Plugin, own: dict[str, Path]) -> dict[Key, tuple[Any, str]]:
        """What this session holds in the user's modules, where their files would give something else."""
        if not (modules := imported_here(own)):
            return {}
        fresh = self.ask(plugin, questions.fresh_settings, modules)
        changed = {key: found for key, found in settings_of(modules).items() if found[1] != fresh.get(key)}
        edited = [name for name in modules if edited_since_import(name)]
        for key in (key for key in changed if key[0] in edited):
            raise ValueError(
                f"{own[key[0]].name} was edited after this session imported it, and the two now differ in "
                f"{'.'.join(key)}; reload the module"
            )
        return changed

    def _module_name(self, file: Path) -> str:
        """The file's own name if that is free, so that pickles and child processes can import it."""
        roots = import_roots(file.stem, sys.path) if file.stem.isidentifier() else [Path()]
        is_free = all(root.resolve() == file.parent for root in roots) and not file.with_suffix("").is_dir()
        if is_free and self._files.setdefault(file.stem, file) == file:
            return file.stem
        return f"plugin_{digest(str(file))}"


@contextmanager
def _naming(entry: Any) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
        raise ValueError(f"cannot load {reference_name(entry)}: {cause}") from error


def _is_imported_from(folder: Path, module: str, file: Path) -> bool:
    top = folder / top_name(module)
    return file == top.with_suffix(".py") or file.is_relative_to(top)
