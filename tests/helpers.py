import numpy as np

from topicrates.experiments.trial import match_topics
from topicrates.simulate import Model, draw_corpus, draw_truth


def l1(estimate, truth):
    return match_topics(np.asarray(estimate), np.asarray(truth))[2]


def truth_of(seed=0, **settings):
    return draw_truth(Model(**settings), np.random.default_rng(seed))


def corpus_of(seed=0, **settings):
    return draw_corpus(Model(**settings), np.random.default_rng(seed))


def expected_counts(truth):
    return truth.lengths[:, None] * (truth.weights @ truth.topics)


def assert_distributions(rows, shape):
    assert rows.shape == shape
    assert rows.min() >= 0
    np.testing.assert_allclose(rows.sum(axis=1), 1)
