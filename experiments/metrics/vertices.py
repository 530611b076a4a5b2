"""Where Topic-SCORE's error comes from: the singular vectors, vertex hunting and clipping."""

import numpy as np

from topicrates.estimators.numerics.arrays import clip_to_simplex
from topicrates.estimators.numerics.simplex import successive_projection
from topicrates.experiments.metrics.trial import Trial, match_topics, procrustes
from topicrates.simulate.population import divide

MAX_DENSE = 10**7


def l1_svd(trial: Trial) -> float:
    """The unclipped l1 error with the true vertices: what the singular vectors alone cost."""
    estimate, population = trial.exposed("singular_vectors_"), trial.target
    # Xi = B V gives A = M0^(1/2) Xi V^-1, and Xi-hat estimates Xi O'.
    mixing = population.mixing @ procrustes(population.xi, estimate)
    topics = np.linalg.solve(mixing.T, estimate.T) * np.sqrt(trial.exposed("word_scale_"))
    return np.abs(topics / topics.sum(axis=1, keepdims=True) - trial.truth.topics).sum()


def l1_unclipped(trial: Trial) -> float:
    """The l1 error with the fit's vertices, before negative entries are set to 0."""
    return match_topics(trial.exposed("unclipped_components_"), trial.truth.topics)[2]


def vertex_max(trial: Trial) -> float:
    """The largest error of a vertex. Over `embedding_max` it is the paper's efficiency ratio."""
    vertices = trial.target.vertices @ trial.embedding_rotation
    return np.linalg.norm(trial.matched_difference(trial.exposed("vertices_"), vertices), axis=1).max()


def l1_noiseless(trial: Trial) -> float:
    """The l1 error of Topic-SCORE on the expected counts: any floor of the design. Forms them densely."""
    from topicrates.estimators.topic_score.estimator import TopicScore  # the driver does without scikit-learn

    truth = trial.truth
    if truth.weights.shape[0] * truth.topics.shape[1] > MAX_DENSE:
        raise ValueError(f"expected counts are dense, so n p may be at most {MAX_DENSE:,}")
    expected = truth.lengths[:, None] * (truth.weights @ truth.topics)
    return match_topics(
        TopicScore(len(truth.topics), random_state=0).fit(expected).components_, truth.topics
    )[2]


def w_first(trial: Trial) -> float:
    """The mean l1 error of W estimated first, by SPA on the right singular vectors (section 3.3)."""
    scaled = divide(trial.exposed("singular_vectors_"), np.sqrt(trial.exposed("word_scale_"))[:, None])
    right = trial.counts @ scaled / (trial.truth.lengths[:, None] * trial.exposed("singular_values_"))
    # Rows are linear in w_i, so pure documents are the corners.
    weights = clip_to_simplex(right @ np.linalg.inv(right[successive_projection(right, right.shape[1])]))
    return match_topics(weights.T, trial.truth.weights.T)[2] / len(weights)
