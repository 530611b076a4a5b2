"""A positive quantity with prior density t^(shape - 1), seen through normal noise."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from topicrates.estimators.arrays import Floats

LOWEST, HIGHEST, STEP = -30.0, 12.0, 0.05  # of the scores that are tabulated


@dataclass(frozen=True, eq=False)
class Truncated:
    """Estimates `means` of such quantities, with their standard deviations. Shape 1 is a flat prior."""

    means: Floats
    deviations: Floats
    shape: float

    @cached_property
    def scores(self) -> Floats:
        return np.maximum(self.means / self.deviations, LOWEST)

    @cached_property
    def log_evidence(self) -> Floats:
        """The log of the prior density, smoothed by the noise."""
        return self._look_up(0) + (self.shape - 1) * np.log(
            self.deviations * np.maximum(self.scores / HIGHEST, 1)
        )

    @cached_property
    def pulls(self) -> Floats:
        """The posterior mean less the estimate, in standard deviations."""
        return self._look_up(1) / np.maximum(self.scores / HIGHEST, 1)

    @property
    def curvatures(self) -> Floats:
        """One less the posterior variance in the same units, and at least 0."""
        return self._look_up(2)

    @property
    def medians(self) -> Floats:
        return self.deviations * (self._look_up(3) + np.maximum(self.scores - HIGHEST, 0))

    @cached_property
    def _places(self) -> tuple[np.ndarray, Floats]:
        position = (np.minimum(self.scores, HIGHEST) - LOWEST) / STEP
        return (index := position.astype(np.intp)), position - index

    def _look_up(self, row: int) -> Floats:
        table, (index, fraction) = _tables(self.shape)[row], self._places
        return table[index] + fraction * np.diff(table, append=table[-1])[index]


@cache
def _tables(shape: float) -> Floats:
    """Log evidence, pull, curvature and median for each score, by quadrature."""
    scores = np.arange(LOWEST, HIGHEST + STEP / 2, STEP)
    edges = np.r_[0, np.geomspace(1e-4, 0.5, 60), np.arange(0.55, HIGHEST + 7, 0.05)]
    places, masses = (edges[1:] + edges[:-1]) / 2, np.diff(edges**shape) / shape
    joint = masses * np.exp(-((places - scores[:, None]) ** 2) / 2) / np.sqrt(2 * np.pi)
    evidence = joint.sum(axis=1)
    posterior = joint / evidence[:, None]
    mean = posterior @ places
    medians = [np.interp(0.5, np.r_[0, row], edges) for row in posterior.cumsum(axis=1)]
    return np.array(
        [np.log(evidence), mean - scores, np.maximum(1 - posterior @ places**2 + mean**2, 0), medians]
    )
