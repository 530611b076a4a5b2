"""Studies: their files, metrics, runner and store."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from topicrates.experiments.errors import InputError
    from topicrates.experiments.run import report_collection, report_folder, run_study
    from topicrates.experiments.study import Study, load_study
    from topicrates.experiments.trial import Trial

__all__ = ["InputError", "Study", "Trial", "load_study", "report_collection", "report_folder", "run_study"]

_HOMES = {"InputError": "errors", "Study": "study", "load_study": "study", "Trial": "trial"}


def __getattr__(name: str) -> Any:
    # Every worker imports this package, and should not pay for the driver's imports.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'run')}"), name)
