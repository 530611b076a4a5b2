"""Numba's compiler, with a cache that notices a change in any file that a kernel can be built from.

Numba checks only the kernel's own file, although it compiles in the functions and constants of others.
"""

import atexit
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
import platformdirs

from topicrates.estimators.numerics.sources import packages_under, source_files

Function = TypeVar("Function", bound=Callable[..., Any])
SETTINGS: Any = numba.config  # its attributes are made at import


@overload
def compiled(function: Function, /) -> Function: ...
@overload
def compiled(**options: Any) -> Callable[[Function], Function]: ...
def compiled(function: Any = None, /, **options: Any) -> Any:
    """`numba.njit`, cached. Use it as `@compiled` or as `@compiled(fastmath=True)`."""
    if function is None:
        return partial(compiled, **options)
    packages = packages_under(function.__module__.rpartition(".")[0])
    key = hashlib.sha256(b"".join(map(_package_hash, packages))).hexdigest()[:16]
    # Numba reads this setting when it decorates, and other packages' kernels must keep their own.
    theirs, SETTINGS.CACHE_DIR = SETTINGS.CACHE_DIR, str(_cache_root() / f"kernels-{key}")
    try:
        return numba.njit(cache=True, **options)(function)
    finally:
        SETTINGS.CACHE_DIR = theirs


@cache
def _package_hash(package: str) -> bytes:
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in source_files(package))).digest()


@cache
def _cache_root() -> Path:
    """The first folder that can be written to, or else a temporary one."""
    chosen = [Path(SETTINGS.CACHE_DIR)] if SETTINGS.CACHE_DIR else []
    for folder in [
        *chosen,
        Path(__file__).with_name("__pycache__"),
        platformdirs.user_cache_path("topicrates"),
    ]:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    temporary = tempfile.mkdtemp(prefix="topicrates-")
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    os.environ["NUMBA_CACHE_DIR"] = temporary  # so that this process's workers compile once between them
    return Path(temporary)
