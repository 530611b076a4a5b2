"""One fit beside the truth: what a metric is computed from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from topicrates.estimators.corpus import Corpus, check_counts
from topicrates.estimators.halves import N_SPLITS, Fit, half_sample_intervals, matched_halves
from topicrates.estimators.intervals import mixing_between, weight_intervals
from topicrates.estimators.numerics.arrays import Bounds, clip_to_simplex
from topicrates.estimators.weights import weighted_least_squares
from topicrates.simulate.model import Model
from topicrates.simulate.population import Population
from topicrates.simulate.truth import Floats, Ints, Truth

LEVEL = 0.95  # of every interval that a metric judges


class NotApplicableError(Exception):
    """The estimator or the model lacks what a metric needs, so the metric stays empty."""


def match_topics(estimate: Floats, truth: Floats) -> tuple[Ints, Ints, float]:
    """Rows of `estimate` and of `truth` paired to minimise the total l1 distance, and that distance.

    If their numbers differ, each topic left over is compared with zero.
    """
    size = max(len(estimate), len(truth))
    cost = cdist(pad_rows(truth, size), pad_rows(estimate, size), "cityblock")
    in_truth, in_estimate = linear_sum_assignment(cost)
    return in_estimate, in_truth, float(cost[in_truth, in_estimate].sum())


def pad_rows(matrix: Floats, size: int) -> Floats:
    return matrix if len(matrix) == size else np.pad(matrix, ((0, size - len(matrix)), (0, 0)))


def procrustes(source: Floats, target: Floats) -> Floats:
    """The orthogonal O that brings source @ O nearest to target: U V', where source' target = U S V'."""
    left, _, right = np.linalg.svd(source.T @ target)
    return left @ right


def _is_proportional(one: Floats, other: Floats) -> bool:
    return np.allclose(one / one.sum(), other / other.sum(), atol=0)


def _as_bounds(result: Any, method: str, shape: tuple[int, ...]) -> Floats:
    bounds = np.asarray(result, dtype=float)
    if bounds.shape != (2, *shape):
        raise ValueError(f"{method} must return (low, high), each of shape {shape}; got shape {bounds.shape}")
    if not (np.isfinite(bounds).all() and (bounds[0] <= bounds[1]).all()):
        raise ValueError(f"{method} must return finite bounds with low <= high")
    return bounds


@dataclass(frozen=True, eq=False)
class Trial:
    """Counts, the truth behind them and an estimate. Shared steps are computed once, when first read.

    `fitted` is the fitted estimator, or None for a plain function. `model` is the law that the truth was
    drawn from, or None if it came from a generator or a twin. `refit` fits the same estimator to other
    counts. `fitted_counts` are those that it saw, if they had duplicates or outliers that `counts` lacks.
    """

    counts: csr_array
    population: Population
    topics: Floats
    fitted: Any = None
    model: Model | None = None
    refit: Fit | None = None
    fitted_counts: csr_array | None = None

    @property
    def truth(self) -> Truth:
        return self.population.truth

    def exposed(self, attribute: str) -> Any:
        """An attribute of an estimator that was fitted with the true K."""
        if not hasattr(self.fitted, attribute) or len(self.topics) != len(self.truth.topics):
            raise NotApplicableError(attribute)
        return getattr(self.fitted, attribute)

    @cached_property
    def _corpus(self) -> Corpus:
        return Corpus.of(check_counts(self.counts))

    @cached_property
    def word_noise(self) -> Floats:
        """The diagonal of M."""
        return self._corpus.expand(self._corpus.noise)

    @cached_property
    def target(self) -> Population:
        """The population whose Xi and vertices this fit estimates, which depends on how it scales the words.

        M and M-tilde stand for their expectations. Any other scale is taken as it is.
        """
        scale, seen = getattr(self.fitted, "word_scale_", None), self._corpus.kept_words
        if scale is None or _is_proportional(scale[seen], self._corpus.noise):
            return self.population
        if _is_proportional(scale[seen], self._corpus.frequencies):
            return Population(self.truth, self.truth.weights.mean(axis=0) @ self.truth.topics)
        return Population(self.truth, np.where(seen, scale, scale[seen].min()))

    @cached_property
    def matching(self) -> tuple[Ints, Ints, float]:
        return match_topics(self.topics, self.truth.topics)

    def matched_difference(self, estimate: Floats, truth: Floats) -> Floats:
        """estimate - truth, for arrays with a row for each topic, under the optimal matching."""
        order = self.matching[0]
        return pad_rows(estimate, order.size)[order] - pad_rows(truth, order.size)

    @cached_property
    def topic_errors(self) -> Floats:
        """|a-hat_j - a_j|_1 for each word."""
        return np.abs(self.matched_difference(self.topics, self.truth.topics)).sum(axis=0)

    @cached_property
    def weights(self) -> Floats:
        """W-hat, n x K: by `transform` if there is one, else by equation 12."""
        if not hasattr(self.fitted, "transform"):
            return weighted_least_squares(self.counts, self.topics, self.word_noise)
        weights = np.asarray(self.fitted.transform(self.counts.copy()))
        if np.allclose(weights.sum(axis=1), 1):
            return weights
        # A factorisation may leave any scale in either factor; only their product counts.
        return clip_to_simplex(weights * np.asarray(self.fitted.components_.sum(axis=1)).ravel())

    @cached_property
    def weight_errors(self) -> Floats:
        """|w-hat_i - w_i|_1 for each document."""
        return np.abs(self.matched_difference(self.weights.T, self.truth.weights.T)).sum(axis=0)

    @cached_property
    def topic_intervals(self) -> Bounds:
        """K x p bounds at LEVEL, in the truth's order: the estimator's own, or else by half-samples."""
        order = self._order
        if hasattr(self.fitted, "topic_intervals"):
            bounds = self.fitted.topic_intervals(self._seen_counts.copy(), LEVEL)
        else:
            bounds = half_sample_intervals(self.topics, self._halves, LEVEL, self._seen_counts.sum())
        low, high = _as_bounds(bounds, "topic_intervals", self.topics.shape)
        return low[order], high[order]

    @cached_property
    def weight_intervals(self) -> Bounds:
        """n x K bounds at LEVEL, in the truth's order: the estimator's own, or else those of equation 12."""
        order = self._order
        if hasattr(self.fitted, "weight_intervals"):
            bounds = self.fitted.weight_intervals(self._seen_counts.copy(), LEVEL)
        else:
            mixing = mixing_between(self._halves, self.word_noise)
            bounds = weight_intervals(self._seen_counts, self.topics, self.word_noise, mixing, LEVEL)
        low, high = _as_bounds(bounds, "weight_intervals", (self._seen_counts.shape[0], order.size))
        return low[: self.counts.shape[0], order], high[: self.counts.shape[0], order]

    @property
    def _order(self) -> Ints:
        """The fit's topic for each true one, if the fit can have intervals."""
        if getattr(self.fitted, "truth_options", None):
            raise NotApplicableError("an estimator that sees the truth cannot be refitted")
        if len(self.topics) != len(self.truth.topics):
            raise NotApplicableError("intervals need the true K")
        return self.matching[0]

    @property
    def _seen_counts(self) -> csr_array:
        return self.counts if self.fitted_counts is None else self.fitted_counts

    @cached_property
    def _halves(self) -> Floats:
        if self.refit is None:
            raise NotApplicableError("refit")
        return matched_halves(self.refit, self._seen_counts, self.topics, N_SPLITS, np.random.default_rng(0))

    @cached_property
    def xi_errors(self) -> Floats:
        """|e_j' (Xi-hat - Xi O')| for each word (Theorem 1)."""
        estimate, xi = self.exposed("singular_vectors_"), self.target.xi
        return np.linalg.norm(estimate - xi @ procrustes(xi, estimate), axis=1)

    @cached_property
    def embedding_rotation(self) -> Floats:
        """Theorem 2's Omega', which aligns singular vectors 2 to K."""
        return procrustes(self.target.xi[:, 1:], self.exposed("singular_vectors_")[:, 1:])

    @cached_property
    def embedding_errors(self) -> Floats:
        """|r-hat_j - Omega r_j| for each word (Theorem 2)."""
        aligned = self.target.embedding @ self.embedding_rotation
        return np.linalg.norm(self.exposed("embedding_") - aligned, axis=1)
