"""From `file.py:name`, `module:name` or a Python object to a checked plug-in with its digest."""

import dis
import hashlib
import importlib.util
import io
from dataclasses import replace
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from topicrates.experiments.plugins.plugin import Plugin, is_beside
from topicrates.experiments.storage.fingerprint import digest, module_digest, read_code, survey_imports


def is_reference(entry: object) -> bool:
    return callable(entry) or (isinstance(entry, str) and ":" in entry)


def reference_name(entry: Any) -> str:
    return entry if isinstance(entry, str) else getattr(entry, "__name__", type(entry).__name__)


def find_plugin(entry: Any, folder: Path) -> Plugin:
    """Raises ValueError unless `entry` loads and can be called. A file's path is relative to `folder`."""
    try:
        plugin = _from_object(entry) if callable(entry) else _from_text(entry, folder)
        with plugin.visit() as target:
            is_callable = callable(target)
    except (Exception, SystemExit) as error:
        raise ValueError(f"cannot load {reference_name(entry)}: {type(error).__name__}: {error}") from error
    if not is_callable:
        raise ValueError(f"{entry} is neither a function nor a class")
    return plugin


def _from_text(reference: str, folder: Path) -> Plugin:
    module, _, attribute = reference.rpartition(":")
    if not module.endswith(".py"):
        return Plugin(module, attribute, digest=digest([attribute, module_digest(module)]))
    path = (folder / module).resolve()
    plugin = Plugin(str(path), attribute, _text(path))
    code, imports = read_code(_text(path), "")
    with plugin.visit():
        imported, files = survey_imports(imports)
    neighbours = {name: (str(f), _text(f)) for name, f in files.items() if is_beside(path.parent, name, f)}
    return replace(plugin, neighbours=neighbours, digest=digest([attribute, code, imported]))


def _from_object(target: Any) -> Plugin:
    """A function of a notebook is pickled whole; one of a module, by name. The digest covers both kinds."""
    modules: set[str] = set()

    class Recorder(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            modules.add(value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", ""))
            if isinstance(value, CodeType):  # imports inside a function
                modules.update(
                    step.argval for step in dis.get_instructions(value) if step.opname == "IMPORT_NAME"
                )
            return super().reducer_override(value)

    Recorder(data := io.BytesIO()).dump(target)
    imported = survey_imports(filter(None, modules - {"__main__"}))[0]
    whole = digest([hashlib.sha256(data.getvalue()).hexdigest(), imported])
    return Plugin("", reference_name(target), pickled=data.getvalue(), digest=whole)


def _text(path: Path) -> str:
    return importlib.util.decode_source(path.read_bytes())
