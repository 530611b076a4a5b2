"""Users' own functions and classes, in a form that travels to any worker."""

import hashlib
import importlib
import importlib.abc
import importlib.util
import linecache
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any


@dataclass(frozen=True)
class Plugin:
    """An attribute of a file or an installed module, or a live object from Python.

    A file's text travels with it, and so does that of the modules beside it that it imports. Remote
    workers therefore need no shared disk, and an edit during a run changes nothing.
    """

    module: str  # a file's absolute path, or a dotted name
    attribute: str
    source: str | None = None
    neighbours: dict[str, tuple[str, str]] = field(default_factory=dict)  # module -> (path, text)
    pickled: bytes | None = None  # made by this run's driver, and never stored
    digest: str = ""

    def load(self) -> Any:
        if self.pickled is not None:
            return pickle.loads(self.pickled)
        if self.source is None:
            return getattr(importlib.import_module(self.module), self.attribute)
        if (folder := str(Path(self.module).parent)) not in sys.path:
            sys.path.append(folder)  # last, so that the user's files shadow nothing
        if self.neighbours and (finder := _Neighbours(self.neighbours)) not in sys.meta_path:
            sys.meta_path.insert(0, finder)
        return getattr(_run_file(self.module, self.source), self.attribute)

    @contextmanager
    def visit(self) -> Iterator[Any]:
        """`load`, leaving no trace: the next study may have other modules of the same names beside it."""
        path, finders, modules = list(sys.path), list(sys.meta_path), set(sys.modules)
        try:
            yield self.load()
        finally:
            added = [Path(folder) for folder in sys.path if folder not in path]
            for name in set(sys.modules) - modules:
                origin = Path(getattr(sys.modules[name], "__file__", None) or "/")
                if any(is_beside(folder, name, origin) for folder in added):
                    del sys.modules[name]
            _run_file.cache_clear()  # its effects on the path and its imports are undone
            sys.path[:] = path
            sys.meta_path[:] = [f for f in sys.meta_path if f in finders or not isinstance(f, _Neighbours)]


def is_beside(folder: Path, module: str, origin: Path) -> bool:
    """Whether `module`, whose file is `origin`, is imported from `folder`."""
    top = module.partition(".")[0]
    return origin == folder / f"{top}.py" or origin.is_relative_to(folder / top)


@dataclass
class _Neighbours(importlib.abc.MetaPathFinder, importlib.abc.SourceLoader):  # type: ignore[misc]
    files: dict[str, tuple[str, str]]

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return importlib.util.spec_from_loader(fullname, self) if fullname in self.files else None

    def get_filename(self, fullname: str) -> str:
        return self.files[fullname][0]

    def get_data(self, path: str) -> bytes:
        return dict(self.files.values())[path].encode()


@cache
def _run_file(path: str, source: str) -> ModuleType:
    # The digest keeps the name from clashing with an installed module or another file of the same name.
    module = ModuleType(f"{Path(path).stem}_{hashlib.sha256(source.encode()).hexdigest()[:8]}")
    module.__file__ = path
    sys.modules[module.__name__] = module
    linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
    exec(compile(source, path, "exec"), module.__dict__)
    return module
