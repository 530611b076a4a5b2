"""Metrics by name."""

from collections.abc import Callable
from typing import Any

import topicrates.experiments.error_metrics as errors
import topicrates.experiments.vertex_metrics as vertices
from topicrates.experiments.trial import Trial

_SCALARS = (
    errors.l1,
    errors.a_max_relative,
    errors.a_mean_relative,
    errors.xi_frobenius,
    errors.xi_max_scaled,
    errors.embedding_max,
    errors.embedding_mean,
    errors.w_max,
    errors.w_mean,
    vertices.l1_svd,
    vertices.l1_unclipped,
    vertices.vertex_max,
)
# Metrics that give several rows for one fit, with their columns.
TABLES = {"by_word": errors.WORD_COLUMNS, "by_frequency": (*errors.WORD_COLUMNS, "xi_worst_scaled")}

METRICS: dict[str, Callable[[Trial], Any]] = {
    metric.__name__: metric for metric in (*_SCALARS, errors.by_word, errors.by_frequency)
}
