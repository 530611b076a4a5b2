"""Metrics by name: every public function of the modules below."""

import inspect
from collections.abc import Callable
from typing import Any

from topicrates.experiments import (
    error_metrics,
    exact_metrics,
    predicted_metrics,
    proof_metrics,
    vertex_metrics,
)
from topicrates.experiments.trial import Trial

METRICS: dict[str, Callable[[Trial], Any]] = {
    name: function
    for module in (error_metrics, vertex_metrics, predicted_metrics, proof_metrics, exact_metrics)
    for name, function in vars(module).items()
    if inspect.isfunction(function) and function.__module__ == module.__name__ and not name.startswith("_")
}

# Metrics that give several rows for one fit, with their columns.
TABLES = {
    "by_word": error_metrics.WORD_COLUMNS,
    "by_frequency": (*error_metrics.WORD_COLUMNS, "xi_worst_scaled"),
}
