"""Errors predicted in closed form, with no free constant and no sampling. docs/mathematics.md derives them.

They are perturbation results for Topic-SCORE with the paper's normalisation, and hold well above the
detection threshold. Sums over documents go through the K topics, so no p x n array is formed.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from topicrates.simulate.population import Population, divide
from topicrates.simulate.truth import Floats

MEAN_ABSOLUTE = np.sqrt(2 / np.pi)  # E|Z| of a standard normal
BLOCK_ENTRIES = 2**20

Product = Callable[[Floats, Floats], Floats]  # of two rows: entrywise for variances, outer for covariances


@dataclass(frozen=True)
class Threshold:
    """`margin` is the weakest signal over the detection threshold. It would be 1 if beta were `beta`."""

    margin: float
    beta: float
    sin2_theta: float


def detection_threshold(population: Population) -> Threshold:
    """Where the K-th singular vector emerges from the noise: N lambda_K = sqrt(np).

    `sin2_theta` is the spiked-covariance value of its squared sine, which is 1 below the threshold.
    """
    lengths = population.truth.lengths
    spike = max(lengths.mean() * population.eigenvalues[-1] / lengths.size, 1e-100)
    aspect = population.h.size / lengths.size
    margin = float(spike / np.sqrt(aspect))
    cos2 = max(1 - margin**-2, 0) / (1 + aspect / spike)
    return Threshold(margin, population.beta / margin, float(1 - cos2))


def singular_vector_variance(population: Population, second_order: bool = True) -> Floats:
    """E |e_j' (Xi-hat - Xi O')|^2 for each word.

    To first order it hardly depends on the word's frequency. The second order adds the shrinkage
    Xi_j (1 - cos Theta), which grows as sqrt(h_j) and shows for very frequent words in small corpora.
    """
    linear, quadratic = _column_variances(population)
    if not second_order:
        return (linear + quadratic).sum(axis=1)
    shrinkage, cosines = _shrinkage(linear, quadratic)
    return (shrinkage * (linear + quadratic) + (population.xi * (1 - cosines)) ** 2).sum(axis=1)


def singular_vector_moments(population: Population) -> tuple[Floats, Floats]:
    """The mean (p x K) and covariance (p x K x K) of each row of Xi-hat O, to second order."""
    shrinkage, cosines = _shrinkage(*_column_variances(population))
    covariances = np.add(*_column_variances(population, _outer)).reshape(-1, cosines.size, cosines.size)
    return population.xi * cosines, covariances * np.sqrt(np.outer(shrinkage, shrinkage))


def expected_l1_error(population: Population) -> float:
    """The expected l1 error of A with the true vertices, before clipping."""
    truth = population.truth
    kept, lengths = _kept_share(population), truth.lengths[:, None]
    regression = truth.weights @ np.linalg.inv(truth.lengths.size * population.sigma_w)
    loadings = divide(population.xi, np.sqrt(population.m0)[:, None]) / population.eigenvalues
    loadings = loadings @ (population.xi.T @ population.scaled_topics)
    by_doc = (kept * regression) ** 2 + kept / lengths * _token_variance(population, loadings)
    return float(MEAN_ABSOLUTE * np.sqrt(_by_word(population, by_doc)).sum())


def known_weights_floor(population: Population) -> float:
    """The l1 error of an efficient unbiased estimator of A that knows W and which entries of A are zero.

    This is the Cramér-Rao bound, a benchmark for words with many tokens: shrinkage can beat it.
    It takes time n p K^2.
    """
    truth = population.truth
    n_topics, n_words = truth.topics.shape
    information = np.zeros((n_words, n_topics**2))
    step = max(BLOCK_ENTRIES // n_words, 1)
    for start in range(0, truth.lengths.size, step):
        weights, lengths = truth.weights[start : start + step], truth.lengths[start : start + step]
        outer = _outer(weights, weights)
        information += (1 / np.maximum(weights @ truth.topics, 1e-100)).T @ (lengths[:, None] * outer)
    is_free = truth.topics.T > 0
    free = is_free[:, :, None] & is_free[:, None, :]
    inverses = np.linalg.inv(np.where(free, information.reshape(free.shape), np.eye(n_topics))) * free
    # Each topic sums to one.
    covariances = inverses - inverses @ np.linalg.inv(inverses.sum(axis=0)) @ inverses
    return float(MEAN_ABSOLUTE * np.sqrt(np.maximum(np.einsum("jkk->jk", covariances), 0)).sum())


def expected_weight_error(population: Population) -> float:
    """The mean over documents of E |w-hat_i - w_i|_1 for equation 12 with A known, before clipping."""
    scaled = population.scaled_topics
    loadings = divide(scaled, np.sqrt(population.m0)[:, None]) @ np.linalg.inv(scaled.T @ scaled)
    variances = _token_variance(population, loadings) / population.truth.lengths[:, None]
    return float(MEAN_ABSOLUTE * np.sqrt(variances).sum(axis=1).mean())


def _column_variances(population: Population, product: Product = np.multiply) -> tuple[Floats, Floats]:
    """First-order variances of the entries of Xi-hat, p x K: signal x noise, and noise x noise.

    With `_outer` as the product, they are each row's covariances, p x K^2.
    """
    truth, xi, values = population.truth, population.xi, population.eigenvalues
    kept, lengths = _kept_share(population), truth.lengths[:, None]
    loadings = divide(xi, np.sqrt(population.m0)[:, None])
    pull = kept * (truth.weights @ (truth.topics @ loadings)) / values
    share = truth.lengths.mean() / (lengths.size * lengths)  # a document's weight in M
    cross = _by_word(population, pull * share)
    linear = (
        _by_word(population, product(pull, pull))
        - (product(loadings, cross) + product(cross, loadings)) / 2
        + product(loadings, loadings) / 4 * _by_word(population, share**2)
    )
    quadratic = _by_word(population, kept / lengths * _token_variance(population, loadings / values, product))
    # Noise inside the span of Xi only rotates it, and the alignment undoes that.
    scale = divide(1 - (xi**2).sum(axis=1), population.m0)[:, None]
    return scale * linear, scale * quadratic


def _shrinkage(linear: Floats, quadratic: Floats) -> tuple[Floats, Floats]:
    """The factors by which the second order shrinks each column's variances, and its signal."""
    # Each column has unit length, so noise that leaves the span takes the place of signal inside it.
    noise = (linear + quadratic).sum(axis=0)
    shrinkage = 1 / np.maximum(1 + linear.sum(axis=0), noise)
    return shrinkage, np.sqrt(np.maximum(1 - shrinkage * noise, 0))


def _outer(left: Floats, right: Floats) -> Floats:
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)


def _kept_share(population: Population) -> Floats:
    """1 - 1/N_i, as a column."""
    return 1 - 1 / population.truth.lengths[:, None]


def _by_word(population: Population, by_doc: Floats) -> Floats:
    """sum_i d_ij by_doc[i] / N_i for each word j."""
    truth = population.truth
    return truth.topics.T @ (truth.weights.T @ (by_doc / truth.lengths[:, None]))


def _token_variance(population: Population, loadings: Floats, product: Product = np.multiply) -> Floats:
    """For each document, the variance of each column of `loadings` at one of its tokens."""
    topics, weights = population.truth.topics, population.truth.weights
    means = weights @ (topics @ loadings)
    moments = weights @ (topics @ product(loadings, loadings)) - product(means, means)
    return np.maximum(moments, 0) if product is np.multiply else moments
