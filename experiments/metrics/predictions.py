"""The closed-form predictions as columns, and the observed quantities that they predict."""

import numpy as np

from topicrates.estimators.weights import weighted_least_squares
from topicrates.experiments.metrics.trial import Trial
from topicrates.simulate.predictions import (
    expected_l1_error,
    expected_weight_error,
    known_weights_floor,
    singular_vector_variance,
)


def xi_predicted(trial: Trial) -> float:
    """The prediction of xi_frobenius."""
    return np.sqrt(singular_vector_variance(trial.population).sum())


def l1_predicted(trial: Trial) -> float:
    """The prediction of l1_svd."""
    return expected_l1_error(trial.population)


def l1_floor(trial: Trial) -> float:
    """The Cramér-Rao value of the l1 error with W known."""
    return known_weights_floor(trial.population)


def w_predicted(trial: Trial) -> float:
    """The prediction of w_known_topics, before clipping."""
    return expected_weight_error(trial.population)


def sin2_observed(trial: Trial) -> float:
    """The squared sine of the largest angle between Xi-hat and Xi."""
    cosines = np.linalg.svd(trial.exposed("singular_vectors_").T @ trial.target.xi, compute_uv=False)
    return 1 - cosines[-1] ** 2


def w_known_topics(trial: Trial) -> float:
    """The mean l1 error of equation 12 with the true A: Theorem 4's second term."""
    known = weighted_least_squares(trial.counts, trial.truth.topics, trial.word_noise)
    return np.abs(known - trial.truth.weights).sum(axis=1).mean()


def w_from_topics(trial: Trial) -> float:
    """The mean l1 change in equation 12 from using A-hat for A: Theorem 4's first term."""
    estimated, known = (
        weighted_least_squares(trial.counts, topics, trial.word_noise)
        for topics in (trial.topics, trial.truth.topics)
    )
    return np.abs(trial.matched_difference(estimated.T, known.T)).sum(axis=0).mean()
