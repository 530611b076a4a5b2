"""The quantities in the paper's proofs (section 4), measured through products with G - G0."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from topicrates.estimators.numerics.eigen import top_eigenpairs
from topicrates.estimators.numerics.gram import gram_product
from topicrates.experiments.metrics.trial import NotApplicableError, Trial
from topicrates.simulate.population import divide
from topicrates.simulate.truth import Floats

MAX_ROWS = 512  # a row of G - G0 costs a product, so larger vocabularies are sampled evenly
ROWS_AT_ONCE = 64
NORM_TOLERANCE = 5e-3


@dataclass(frozen=True, eq=False)
class Perturbation:
    """E = G - G0 of equations 13 and 14, as an operator."""

    trial: Trial

    def __matmul__(self, block: Floats) -> Floats:
        trial, population = self.trial, self.trial.population
        lengths, root = trial.truth.lengths, np.sqrt(trial.word_noise)[:, None]
        product = divide(gram_product(trial.counts, lengths**-2.0, divide(block, root)), root)
        signal = population.xi @ (population.eigenvalues[:, None] * (population.xi.T @ block))
        return product - lengths.size / lengths.mean() * block - signal

    @cached_property
    def norm(self) -> float:
        size, rng = self.trial.population.h.size, np.random.default_rng(0)
        square = top_eigenpairs(lambda block: self @ (self @ block), size, 1, rng, tolerance=NORM_TOLERANCE)
        return float(np.sqrt(square[0][0]))

    @cached_property
    def projected_rows(self) -> Floats:
        """|e_j' E Xi| for each word."""
        return np.linalg.norm(self @ self.trial.population.xi, axis=1)

    @cached_property
    def sampled_words(self) -> np.ndarray:
        size = self.trial.population.h.size
        return np.linspace(0, size - 1, min(size, MAX_ROWS)).round().astype(int)

    def row_norms(self, words: np.ndarray, weights: Floats, order: int) -> Floats:
        """The norms of rows `words` of E diag(weights)."""
        norms = []
        for start in range(0, words.size, ROWS_AT_ONCE):
            units = np.arange(weights.size)[:, None] == words[start : start + ROWS_AT_ONCE]
            norms.append(np.linalg.norm(weights[:, None] * (self @ units.astype(float)), order, axis=0))
        return np.concatenate(norms)

    @cached_property
    def smallest_eigenvalue(self) -> float:
        """lambda-hat_K, of G."""
        if self.trial.target is not self.trial.population:
            raise NotApplicableError("the proofs are about the paper's M")
        lengths = self.trial.truth.lengths
        return self.trial.exposed("singular_values_")[-1] ** 2 - lengths.size / lengths.mean()

    @cached_property
    def gamma(self) -> Floats:
        """The least gamma_j that Lemma 1 allows."""
        return np.linalg.norm(self.trial.population.xi, axis=1) * self.norm + self.projected_rows

    @cached_property
    def premise(self) -> float:
        """The least 1 - c0 that meets both conditions of Lemma 1. It takes all p rows."""
        rows = self.row_norms(np.arange(self.gamma.size), self.gamma, 1) / self.gamma
        return max(self.norm, rows.max()) / abs(self.smallest_eigenvalue)


_perturbation = lru_cache(maxsize=1)(Perturbation)  # the metrics of one fit share it


def g_norm(trial: Trial) -> float:
    """The spectral norm of G - G0 (Lemma 2, first part)."""
    return _perturbation(trial).norm


def g_xi_row_max(trial: Trial) -> float:
    """The largest |e_j' (G - G0) Xi| / sqrt(h_j) (Lemma 2, second part)."""
    return divide(_perturbation(trial).projected_rows, np.sqrt(trial.population.h)).max()


def g_row_gain(trial: Trial) -> float:
    """|e_j' (G - G0)| over |e_j' (G - G0) Xi|, in root mean square: equation 15 against 17."""
    error = _perturbation(trial)
    whole = error.row_norms(error.sampled_words, np.ones(trial.population.h.size), 2)
    return float(np.linalg.norm(whole) / np.linalg.norm(error.projected_rows[error.sampled_words]))


def g_row_l1(trial: Trial) -> float:
    """The largest row l1 norm of H^(-1/2) (G - G0) H^(1/2) (section 4.5)."""
    error, root = _perturbation(trial), np.sqrt(trial.population.h)
    return divide(error.row_norms(error.sampled_words, root, 1), root[error.sampled_words]).max()


def lambda_k(trial: Trial) -> float:
    """The K-th eigenvalue of G0 (section 4.5)."""
    return trial.population.eigenvalues[-1]


def leverage_max(trial: Trial) -> float:
    """The largest |e_j' Xi|^2 / h_j (section 4.5)."""
    return divide((trial.population.xi**2).sum(axis=1), trial.population.h).max()


def lemma1_premise(trial: Trial) -> float:
    """The larger side of Lemma 1's conditions over lambda-hat_K. The lemma applies below 1."""
    return _perturbation(trial).premise


def lemma1_applies(trial: Trial) -> float:
    """1 if Lemma 1's premise holds, else 0."""
    return float(lemma1_premise(trial) < 1)


def lemma1_ratio(trial: Trial) -> float:
    """The largest row error over Lemma 1's bound, with the best c0; 0 where the premise fails."""
    error = _perturbation(trial)
    return max(1 - error.premise, 0) * abs(error.smallest_eigenvalue) * (trial.xi_errors / error.gamma).max()
