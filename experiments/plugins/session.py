"""Values that a notebook has set in the user's modules, such as `cfg.S = 0.5`.

A worker imports those modules from their files, so it would not see them.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from topicrates.experiments.provenance.digests import CLASS_TRIVIA, object_digest
from topicrates.experiments.provenance.inputs import file_digest

Key = tuple[str, ...]  # the module, perhaps a class, and the attribute


def imported_here(files: dict[str, Path]) -> list[str]:
    """Those of the modules that this session has imported from the same files."""
    loaded = {name: getattr(sys.modules.get(name), "__file__", None) for name in files}
    return sorted(
        name for name, file in loaded.items() if file and Path(file).resolve() == files[name].resolve()
    )


def settings_of(modules: list[str]) -> dict[Key, tuple[Any, str]]:
    """The attributes of imported modules and of their classes, each with its digest."""
    found = {}
    for name in modules:
        for key, value in _attributes((name,), sys.modules[name]):
            with suppress(Exception):  # what cannot be pickled, such as a lock, is no setting
                found[key] = value, object_digest(value)
    return found


def edited_since_import(name: str) -> bool:
    """Whether a module's file has changed since we first saw it imported. A reload gives it a new spec."""
    module = sys.modules[name]
    now = file_digest(Path(str(module.__file__)))
    return vars(module.__spec__ or module).setdefault("__topicrates_digest__", now) != now


def _attributes(key: Key, owner: ModuleType | type) -> Iterator[tuple[Key, Any]]:
    for name, value in list(vars(owner).items()):
        is_special = name.startswith("__") or name in CLASS_TRIVIA or not name.isidentifier()
        if not (is_special or isinstance(value, ModuleType)):
            yield (*key, name), value
            if isinstance(value, type) and key == (value.__module__,):
                yield from _attributes((*key, name), value)
