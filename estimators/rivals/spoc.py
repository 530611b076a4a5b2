"""Successive projection overlapping clustering: vertex hunting among documents rather than words."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from topicrates.estimators.base import TopicModel, check_choice
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.numerics.simplex import successive_projection
from topicrates.estimators.rivals.documents import project_documents

ELLIPSOID_TOLERANCE = 1e-6  # on squared norms, which are 1 on the boundary
MAX_ROUNDS = 200
STEPS_PER_ROUND = 1000


@dataclass(eq=False, repr=False, kw_only=True)
class SPOC(TopicModel):
    """SPOC (Klopp, Panov, Sigalla and Tsybakov). It needs a pure document for each topic, not anchor words.

    1. Take the rank-K SVD U Sigma V' of the documents' frequencies.
    2. Pick K rows H of U by successive projection. They stand for the pure documents.
    3. The topics are H Sigma V', so each is one document projected on the singular vectors.

    Parameters
    ----------
    precondition : whether step 2 first maps the smallest centred ellipsoid around the rows of U to a ball
        (Gillis and Vavasis 2015).

    Attributes
    ----------
    pure_documents_ : the row of the counts chosen for each topic.
    converged_ : False only if the ellipsoid missed its tolerance.

    Departures
    ----------
    - Preconditioning is on by default.
    - `transform` uses `weight_method`, because the paper's U H^(-1) covers only the fitted documents.
    - K must be given, and is not estimated.
    """

    precondition: bool = True

    sets_strays_aside: ClassVar[bool] = True

    def check_options(self) -> None:
        super().check_options()
        check_choice("precondition", self.precondition, (False, True))

    def _fit_topics(self, corpus: Corpus, rng: np.random.Generator) -> Floats:
        projections, singular_values, word_vectors = project_documents(corpus, self.n_topics, rng)
        rows: Floats = projections / singular_values
        self.converged_ = True
        if self.precondition:
            rows, self.converged_ = preconditioned(rows)
        chosen = successive_projection(rows, self.n_topics)
        self.pure_documents_ = np.flatnonzero(corpus.kept_docs)[chosen]
        return projections[chosen] @ word_vectors.T


def preconditioned(rows: Floats) -> tuple[Floats, bool]:
    """The rows L u_i, for the L of largest determinant with all ||L u_i|| <= 1, and whether it converged.

    By duality (L'L)^(-1) = K sum_i w_i u_i u_i' for the probability vector w of largest determinant. Few
    rows have weight, so each round works on those and the ones farthest outside. L is fixed up to a rotation.
    """
    size = rows.shape[1]
    weights = np.zeros(len(rows))
    weights[successive_projection(rows, size)] = 1 / size
    for _ in range(MAX_ROUNDS):
        support = np.flatnonzero(weights)
        factor = np.linalg.cholesky(size * (rows[support].T * weights[support]) @ rows[support])
        mapped = rows @ np.linalg.inv(factor).T
        squares = np.einsum("ij,ij->i", mapped, mapped)
        if squares.max() <= 1 + ELLIPSOID_TOLERANCE:
            return mapped, True
        working = np.union1d(support, np.argsort(squares)[-10 * size :])
        weights[working] = _raise_determinant(mapped[working], weights[working])
    return mapped, False


def _raise_determinant(rows: Floats, weights: Floats) -> Floats:
    """Raise det(sum_i w_i u_i u_i') by moving weight from the innermost row to the outermost, repeatedly."""
    weights = weights.copy()
    for _ in range(STEPS_PER_ROUND):
        solved = rows @ np.linalg.inv((rows.T * weights) @ rows)
        leverage = np.einsum("ij,ij->i", solved, rows)
        outer, inner = leverage.argmax(), np.where(weights > 0, leverage, np.inf).argmin()
        slope = leverage[outer] - leverage[inner]
        if slope <= ELLIPSOID_TOLERANCE * rows.shape[1] / 2:
            break
        # Moving t multiplies the determinant by 1 + slope t - curvature t^2.
        curvature = leverage[outer] * leverage[inner] - (solved[outer] @ rows[inner]) ** 2
        moved = weights[inner] if slope >= 2 * curvature * weights[inner] else slope / (2 * curvature)
        weights[outer] += moved
        weights[inner] -= moved
    return weights
