"""The user's own modules that some code names. They travel with it, and are compared with the session's.

Syntax cannot show every import, so this never decides whether a stored row is current: the trace does.
"""

import dis
import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from topicrates.experiments.provenance.digests import nested_code
from topicrates.experiments.provenance.inputs import import_roots, is_installed, top_name


def own_modules(names: Iterable[str], path: list[str]) -> dict[str, Path]:
    """The files of those of `names` that are the user's own, and of all that these name in turn."""
    files, seen, waiting = {}, {""}, list(names)
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            waiting.append(parent := name.rpartition(".")[0])
            if file := _own_file(name, path):
                files[name] = file
                waiting += named_in_file(file, name if file.name == "__init__.py" else parent)
    return files


def named_in_file(file: Path, package: str = "") -> list[str]:
    try:
        code = compile(file.read_bytes(), file, "exec", dont_inherit=True)
    except (SyntaxError, ValueError):  # its import will say so, if there is one
        return []
    return list(_named_in(code, package))


def pickle_with_names(target: Any) -> tuple[bytes, set[str]]:
    """A live object's pickle, and the modules that it names."""
    names: set[str] = set()

    class Recorder(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            names.add(value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", ""))
            names.update(_named_in(value, "") if isinstance(value, CodeType) else [])
            return super().reducer_override(value)

    Recorder(data := io.BytesIO()).dump(target)
    return data.getvalue(), {name for name in names if isinstance(name, str)}


def _own_file(name: str, path: list[str]) -> Path | None:
    top, parts = top_name(name), name.split(".")
    if top in (*sys.stdlib_module_names, "__main__", "topicrates") or not all(map(str.isidentifier, parts)):
        return None
    stems = [root.joinpath(*parts) for root in import_roots(top, path) if not is_installed(root)]
    files = (file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py")))
    return next((file for file in files if file.is_file()), None)


def _named_in(outer: CodeType, package: str) -> Iterator[str]:
    for code in nested_code(outer):
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                with suppress(ImportError):  # a relative import with no package
                    module = resolve_name("." * level.argval + step.argval, package)
                    yield from (module, *(f"{module}.{member}" for member in members.argval or ()))
        if "import_module" in code.co_names:
            yield from (constant for constant in code.co_consts if isinstance(constant, str))
