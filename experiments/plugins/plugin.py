"""Users' own functions and classes, in a form that travels to any worker."""

import importlib
import importlib.util
import pickle
import sys
from dataclasses import dataclass, field
from functools import reduce
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

import cloudpickle

from topicrates.analysis.formula import unknown
from topicrates.experiments.errors import InputError
from topicrates.experiments.provenance.trace import TextLoader

IMPORT_SECONDS = 15  # the least that an import gets, since a short time limit is meant for the fits

Files = dict[str, tuple[str, bytes]]  # each module's path and text


@dataclass(frozen=True)
class Plugin:
    """An attribute of a file or an installed module, or a live object from Python.

    A file's text travels with it, and so does that of the modules beside it that it imports. Remote
    workers therefore need no shared disk, and an edit during a run changes nothing.
    """

    module: str  # empty for a live object
    attribute: str
    digest: str  # of the reference, or of the live object. What the code reads is traced as it runs
    files: Files = field(default_factory=dict)
    pickled: bytes = b""  # made by this run's driver, and never stored
    settings: dict[tuple[str, ...], bytes] = field(default_factory=dict)  # what the session has changed

    @property
    def home(self) -> str:
        """Plug-ins of one home share their inputs, and so can share a process."""
        return self.files[self.module][0] if self.files else self.module or self.digest

    def load(self) -> Any:
        if not self.module:
            self._apply_settings()
            return pickle.loads(self.pickled)  # anew, so that no fit sees what another left in it
        if self.files and (finder := _Shipped(self.files)) not in sys.meta_path:
            sys.meta_path.insert(0, finder)
            sys.path.append(str(Path(self.home).parent))  # last, so that the user's files shadow nothing
        module = importlib.import_module(self.module)
        if self.files and self.module != Path(self.home).stem:
            cloudpickle.register_pickle_by_value(module)  # no other process could import it by this name
        if not hasattr(module, self.attribute):
            names = [name for name, value in vars(module).items() if callable(value)]
            raise InputError(unknown("function", self.attribute, names, "" if names else "it defines none"))
        return getattr(module, self.attribute)

    def _apply_settings(self) -> None:
        # Every module is imported first, so that none copies a changed value that the session's did not.
        modules = {name: importlib.import_module(name) for name, *_ in self.settings}
        for (name, *inner, attribute), value in self.settings.items():
            setattr(reduce(getattr, inner, modules[name]), attribute, pickle.loads(value))


def import_limit(time_limit: float) -> float:
    return max(time_limit, IMPORT_SECONDS)


@dataclass
class _Shipped:
    files: Files

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if fullname not in self.files:
            return None
        file, text = self.files[fullname]
        return importlib.util.spec_from_file_location(fullname, file, loader=TextLoader(fullname, file, text))
