"""Digests of code, so that a result is reused only while the code behind it is unchanged.

A digest covers a module and all that it imports: the syntax trees of this package and of the user's own
code (so comments and docstrings do not count), and the versions of installed libraries.
"""

import ast
import hashlib
import importlib.metadata
import importlib.util
import json
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import joblib

from topicrates.estimators.registry import ESTIMATORS, estimator_module

PACKAGE = "topicrates"
REGISTRY = "topicrates.estimators.registry"  # it imports estimators by name


def digest(value: Any) -> str:
    """A short, stable hash. What JSON cannot hold, such as an array, is hashed by its content."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=joblib.hash).encode()).hexdigest()[:24]


def module_digest(module: str, skip: Iterable[str] = ()) -> str:
    """The digest of `module` and its imports, not following those in `skip`."""
    return survey_imports([module], module.partition(".")[0], skip)[0]


def survey_imports(
    modules: Iterable[str], own_package: str = PACKAGE, skip: Iterable[str] = ()
) -> tuple[str, dict[str, Path]]:
    """The digest of `modules` and their imports, and the source files that were read for it."""
    parts: dict[str, Any] = {}
    files, seen = {}, set(skip)
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        top = module.partition(".")[0]
        if not top or module in seen or top in sys.stdlib_module_names:
            continue
        seen.add(module)
        if top not in (PACKAGE, own_package) and _is_installed(top):
            parts[top] = _versions(top)
        elif home := _lazy_homes(module.rpartition(".")[0]).get(module):
            waiting.append(home)
        elif (path := _source_file(module)) is not None:
            package = module if path.name == "__init__.py" else module.rpartition(".")[0]
            parts[module], imports = read_code(importlib.util.decode_source(path.read_bytes()), package)
            waiting += imports
            files[module] = path
            if module == REGISTRY:
                waiting += map(estimator_module, ESTIMATORS)
            if top != PACKAGE and "." in module:  # our own __init__ files only list names
                waiting.append(module.rpartition(".")[0])
    return digest(parts), files


@cache
def _lazy_homes(package: str) -> dict[str, str]:
    """For one of our packages that loads its names lazily, the module of each name."""
    path = _source_file(package) if package.startswith(f"{PACKAGE}.") else None
    if path is None or not (stub := path.with_suffix(".pyi")).exists():
        return {}
    imports = [node for node in ast.parse(stub.read_bytes()).body if isinstance(node, ast.ImportFrom)]
    return {f"{package}.{alias.name}": f"{package}.{node.module}" for node in imports for alias in node.names}


def _roots(top: str) -> list[Path]:
    """Where a top-level module lies, as paths without an ending."""
    try:
        spec = importlib.util.find_spec(top)
    except ValueError:  # loaded, but with no spec
        return []
    if spec is None:
        return []
    if spec.submodule_search_locations:
        return [Path(place) for place in spec.submodule_search_locations]
    return [Path(spec.origin).with_suffix("")] if spec.origin else []


def _is_installed(top: str) -> bool:
    return any({"site-packages", "dist-packages"} & set(root.parts) for root in _roots(top))


def _source_file(module: str) -> Path | None:
    top, *rest = module.split(".")
    stems = [root.joinpath(*rest) for root in _roots(top)]
    paths = (path for stem in stems for path in (stem / "__init__.py", stem.with_suffix(".py")))
    return next((path for path in paths if path.is_file()), None)


@cache
def _versions(top: str) -> list[str]:
    try:
        return [importlib.metadata.version({"sklearn": "scikit-learn"}.get(top, top))]
    except importlib.metadata.PackageNotFoundError:  # the search by import name is slow
        return [
            importlib.metadata.version(d) for d in importlib.metadata.packages_distributions().get(top, [])
        ]


@cache
def read_code(source: str, package: str) -> tuple[str, tuple[str, ...]]:
    """The digest of a file's code, and the modules that it may import."""
    tree = ast.parse(source)
    imports: list[str] = []
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            imports += [module, *(f"{module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    return digest(ast.dump(tree)), tuple(imports)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _statements(child)
