"""The errors that the paper's theorems bound. Each function's name is its column's."""

import numpy as np

from topicrates.experiments.metrics.trial import Trial
from topicrates.simulate.population import divide
from topicrates.simulate.predictions import singular_vector_variance
from topicrates.simulate.truth import Floats

BINS_PER_DECADE = 4


def l1(trial: Trial) -> float:
    """The l1 error of A, summed over topics under the optimal matching (Theorem 3)."""
    return trial.matching[2]


def a_max_relative(trial: Trial) -> float:
    """The largest row-wise relative error of A, |a-hat_j - a_j|_1 / h_j (Theorem 3)."""
    return divide(trial.topic_errors, trial.population.h).max()


def a_mean_relative(trial: Trial) -> float:
    """The mean row-wise relative error of A."""
    return divide(trial.topic_errors, trial.population.h).mean()


def xi_frobenius(trial: Trial) -> float:
    """The Frobenius error of the singular vectors, after the orthogonal alignment."""
    return float(np.linalg.norm(trial.xi_errors))


def xi_max_scaled(trial: Trial) -> float:
    """The largest row error of the singular vectors over sqrt(h_j) (Theorem 1)."""
    return divide(trial.xi_errors, np.sqrt(trial.population.h)).max()


def embedding_max(trial: Trial) -> float:
    """The largest error of a word's embedding (Theorem 2)."""
    return trial.embedding_errors.max()


def embedding_mean(trial: Trial) -> float:
    """The mean error of a word's embedding."""
    return trial.embedding_errors.mean()


def w_max(trial: Trial) -> float:
    """The largest l1 error of a document's weights (Theorem 4)."""
    return trial.weight_errors.max()


def w_mean(trial: Trial) -> float:
    """The mean l1 error of a document's weights."""
    return trial.weight_errors.mean()


WORD_COLUMNS = (
    "h",
    "xi_norm",
    "xi_error",
    "embedding_error",
    "a_relative",
    "xi_first_order",
    "xi_second_order",
)


def by_word(trial: Trial) -> dict[str, Floats]:
    """A table with a row for each word: h, its errors, and the predictions of xi_error."""
    h = trial.population.h
    norms = np.linalg.norm(trial.exposed("singular_vectors_"), axis=1)
    predicted = [np.sqrt(singular_vector_variance(trial.population, second)) for second in (False, True)]
    columns = (h, norms, trial.xi_errors, trial.embedding_errors, divide(trial.topic_errors, h), *predicted)
    return dict(zip(WORD_COLUMNS, columns, strict=True))


def by_frequency(trial: Trial) -> dict[str, Floats]:
    """`by_word` in bins of the true h: mean h, root mean squares of the rest, and xi_worst_scaled."""
    words, h = by_word(trial), trial.population.h
    order = np.argsort(-h, kind="stable")
    # Bins of log rank are the same in every replicate, and under Zipf's law they are bins of log h.
    edges = np.geomspace(1, h.size + 1, max(2, round(BINS_PER_DECADE * np.log10(h.size)) + 1))
    starts = np.unique(np.rint(edges[:-1]).astype(int)) - 1
    sizes = np.diff(starts, append=h.size)
    table = {name: np.sqrt(np.add.reduceat(words[name][order] ** 2, starts) / sizes) for name in words}
    table["h"] = np.add.reduceat(h[order], starts) / sizes
    table["xi_worst_scaled"] = np.maximum.reduceat(divide(trial.xi_errors, np.sqrt(h))[order], starts)
    return table
