"""One fit beside the truth: what a metric is computed from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from topicrates.estimators.corpus import Corpus, check_counts
from topicrates.estimators.numerics.arrays import clip_to_simplex
from topicrates.estimators.weights import weighted_least_squares
from topicrates.simulate.model import Model
from topicrates.simulate.population import Population
from topicrates.simulate.truth import Floats, Ints, Truth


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


@dataclass(frozen=True, eq=False)
class Trial:
    """Counts, the truth behind them and an estimate. Shared steps are computed once, when first read.

    `fitted` is the fitted estimator, or None for a plain function. `model` is the law that the truth was
    drawn from, or None if it came from a generator or a twin.
    """

    counts: csr_array
    population: Population
    topics: Floats
    fitted: Any = None
    model: Model | None = None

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
    def weight_errors(self) -> Floats:
        """|w-hat_i - w_i|_1 for each document: by `transform` if there is one, else by equation 12."""
        if hasattr(self.fitted, "transform"):
            weights = np.asarray(self.fitted.transform(self.counts))
            if not np.allclose(weights.sum(axis=1), 1):
                # A factorisation may leave any scale in either factor; only their product counts.
                weights = clip_to_simplex(weights * np.asarray(self.fitted.components_.sum(axis=1)).ravel())
        else:
            weights = weighted_least_squares(self.counts, self.topics, self.word_noise)
        return np.abs(self.matched_difference(weights.T, self.truth.weights.T)).sum(axis=0)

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
