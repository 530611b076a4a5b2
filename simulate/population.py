"""Population quantities of a topic model, without any p x p or p x n array."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from topicrates.simulate.truth import Floats, Truth


def overlap_matrix(topics: Floats) -> Floats:
    """Sigma_A = A' H^-1 A (equation 8). Words that no topic uses add nothing."""
    return divide(topics, topics.sum(axis=0)) @ topics.T


def divide(numerator: Floats, denominator: Floats) -> Floats:
    """The quotient, with 0 where the denominator is 0."""
    return numerator / np.where(denominator == 0, np.inf, denominator)


@dataclass(frozen=True, eq=False)
class Population:
    """The quantities of the paper's sections 2 and 3.1, each computed when first read.

    With `word_scale`, Xi and all that follows from it are those of that diagonal in place of M0.
    """

    truth: Truth
    word_scale: Floats | None = None

    @cached_property
    def h(self) -> Floats:
        """h_j = sum_k A_k(j)."""
        return self.truth.topics.sum(axis=0)

    @cached_property
    def m0(self) -> Floats:
        """The diagonal of M0 (equation 6)."""
        lengths = self.truth.lengths
        return (lengths.mean() / lengths / lengths.size) @ self.truth.weights @ self.truth.topics

    @cached_property
    def sigma_a(self) -> Floats:
        """Sigma_A (equation 8), K x K."""
        return overlap_matrix(self.truth.topics)

    @cached_property
    def sigma_w(self) -> Floats:
        """Sigma_W (equation 8), K x K."""
        weights, lengths = self.truth.weights, self.truth.lengths
        return (weights.T * (1 - 1 / lengths)) @ weights / lengths.size

    @cached_property
    def beta(self) -> float:
        """The smallest eigenvalue of Sigma_A."""
        return float(np.linalg.eigvalsh(self.sigma_a)[0])

    @cached_property
    def scaled_topics(self) -> Floats:
        """B = M0^(-1/2) A, p x K."""
        return divide(self.truth.topics, np.sqrt(self.m0 if self.word_scale is None else self.word_scale)).T

    @cached_property
    def _spectrum(self) -> tuple[Floats, Floats]:
        # G0 = n B Sigma_W B' has rank K: with B = QR its eigenproblem is that of a K x K matrix.
        basis, triangle = np.linalg.qr(self.scaled_topics)
        values, vectors = np.linalg.eigh(self.truth.lengths.size * triangle @ self.sigma_w @ triangle.T)
        xi = basis @ vectors[:, ::-1]
        xi[:, 0] *= np.sign(xi[:, 0].sum())
        xi[self.m0 == 0] = 0
        return values[::-1], xi

    @property
    def eigenvalues(self) -> Floats:
        """The K nonzero eigenvalues of G0 (equation 13), largest first."""
        return self._spectrum[0]

    @property
    def xi(self) -> Floats:
        """Xi (equation 7), p x K, with a positive first column."""
        return self._spectrum[1]

    @cached_property
    def embedding(self) -> Floats:
        """R (equation 11), p x (K - 1)."""
        return divide(self.xi[:, 1:], self.xi[:, :1])

    @cached_property
    def mixing(self) -> Floats:
        """The K x K matrix V with Xi = B V."""
        return np.linalg.lstsq(self.scaled_topics, self.xi, rcond=None)[0]

    @cached_property
    def vertices(self) -> Floats:
        """The simplex that holds the rows of R, K x (K - 1): where each topic's anchors lie."""
        # An anchor of topic k has a row of Xi proportional to row k of V.
        return divide(self.mixing[:, 1:], self.mixing[:, :1])
