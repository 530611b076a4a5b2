"""Optional packages."""

import importlib
from types import ModuleType


def require_extra(module: str, extra: str) -> ModuleType:
    """Import `module`, or raise ImportError with the command that installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"{module} is not installed. Run: pip install {module} "
            f'(or, in a clone of topicrates: pip install ".[{extra}]")'
        ) from error
