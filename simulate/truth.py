"""The parameters behind one simulated corpus."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicrates.estimators.numerics.arrays import Floats

Ints = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Truth:
    """Topics (K x p), weights (n x K) and document lengths (n)."""

    topics: Floats
    weights: Floats
    lengths: Ints

    def own_rows(self, counts: csr_array) -> csr_array:
        """The counts of these documents, without the duplicates and outliers that follow them."""
        return counts if counts.shape[0] == len(self.weights) else counts[: len(self.weights)]

    @property
    def anchors(self) -> list[Ints]:
        """For each topic, the words most exclusive to it: its anchor words, where it has any."""
        share = self.topics / np.maximum(self.topics.sum(axis=0), np.finfo(float).tiny)
        return [np.flatnonzero(row >= row.max() - 1e-12) for row in share]
