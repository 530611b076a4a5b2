"""Where Topic-SCORE's error comes from: the singular vectors, vertex hunting and clipping."""

import numpy as np

from topicrates.experiments.trial import Trial, match_topics, procrustes


def l1_svd(trial: Trial) -> float:
    """The unclipped l1 error with the true vertices: what the singular vectors alone cost."""
    estimate, population = trial.exposed("singular_vectors_"), trial.population
    # Xi = B V gives A = M0^(1/2) Xi V^-1, and Xi-hat estimates Xi O'.
    mixing = population.mixing @ procrustes(population.xi, estimate)
    topics = np.linalg.solve(mixing.T, estimate.T) * np.sqrt(trial.exposed("word_scale_"))
    return np.abs(topics / topics.sum(axis=1, keepdims=True) - trial.truth.topics).sum()


def l1_unclipped(trial: Trial) -> float:
    """The l1 error with the fit's vertices, before negative entries are set to 0."""
    return match_topics(trial.exposed("unclipped_components_"), trial.truth.topics)[2]


def vertex_max(trial: Trial) -> float:
    """The largest error of a vertex. Over `embedding_max` it is the paper's efficiency ratio."""
    vertices = trial.population.vertices @ trial.embedding_rotation
    return np.linalg.norm(trial.matched_difference(trial.exposed("vertices_"), vertices), axis=1).max()
