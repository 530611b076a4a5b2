"""Users' own code, named in a study as `file.py:name` or `module:name`."""

import hashlib
import importlib
import importlib.util
import linecache
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any


@dataclass(frozen=True)
class Plugin:
    """A function or class. A file's text travels with it, so an edit during a run changes nothing."""

    module: str  # a file's absolute path, or a dotted name
    attribute: str
    source: str | None = None

    @classmethod
    def find(cls, reference: str, folder: Path) -> "Plugin":
        """Look `reference` up, with a file's path relative to `folder`, and check that it loads."""
        module, _, attribute = reference.rpartition(":")
        try:
            if module.endswith(".py"):
                path = (folder / module).resolve()
                plugin = cls(str(path), attribute, importlib.util.decode_source(path.read_bytes()))
            else:
                plugin = cls(module, attribute)
            with plugin.visit() as target:
                is_callable = callable(target)
        except (Exception, SystemExit) as error:
            raise ValueError(f"cannot load {reference}: {type(error).__name__}: {error}") from error
        if not is_callable:
            raise ValueError(f"{reference} is neither a function nor a class")
        return plugin

    def load(self) -> Any:
        if self.source is None:
            return getattr(importlib.import_module(self.module), self.attribute)
        if (folder := str(Path(self.module).parent)) not in sys.path:
            sys.path.append(folder)  # last, so that the user's files shadow nothing
        return getattr(_run_file(self.module, self.source), self.attribute)

    @contextmanager
    def visit(self) -> Iterator[Any]:
        """`load`, leaving no trace: the next study may have other modules of the same names beside it."""
        path, modules = list(sys.path), set(sys.modules)
        try:
            yield self.load()
        finally:
            added = [Path(folder) for folder in sys.path if folder not in path]
            for name in set(sys.modules) - modules:
                top = name.partition(".")[0]
                origin = Path(getattr(sys.modules[name], "__file__", None) or "/")
                if any(origin == f / f"{top}.py" or origin.is_relative_to(f / top) for f in added):
                    del sys.modules[name]
            sys.path[:] = path


@cache
def _run_file(path: str, source: str) -> ModuleType:
    # The digest keeps the name from clashing with an installed module or another file of the same name.
    module = ModuleType(f"{Path(path).stem}_{hashlib.sha256(source.encode()).hexdigest()[:8]}")
    module.__file__ = path
    sys.modules[module.__name__] = module
    linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
    exec(compile(source, path, "exec"), module.__dict__)
    return module
