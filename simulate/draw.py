"""From a model's settings to a corpus with known truth."""

import numpy as np
from scipy.sparse import csr_array

from topicrates.simulate.bursts import sample_bursty_counts, sample_uneven_bursts, word_burstiness
from topicrates.simulate.documents import draw_lengths, draw_weights
from topicrates.simulate.model import Model
from topicrates.simulate.sampler import sample_counts
from topicrates.simulate.strays import with_strays
from topicrates.simulate.topics import draw_topics
from topicrates.simulate.truth import Truth


def draw_truth(model: Model, rng: np.random.Generator) -> Truth:
    """Draw topics, weights and lengths."""
    topics = draw_topics(model, rng)
    weights = draw_weights(model, rng)
    return Truth(topics, weights, draw_lengths(model, weights, rng))


def draw_corpus(model: Model, rng: np.random.Generator) -> tuple[Truth, csr_array]:
    """Draw a truth, then n x p counts from it.

    Duplicates and outliers are the last rows of the counts, and the truth has no rows for them.

    >>> truth, counts = draw_corpus(Model(n_docs=50, n_words=30), np.random.default_rng(0))
    >>> truth.topics.shape, counts.shape
    ((3, 30), (50, 30))
    """
    truth = draw_truth(model, rng)
    return with_strays(model, truth, draw_counts(model, truth, rng), rng)


def draw_counts(model: Model, truth: Truth, rng: np.random.Generator) -> csr_array:
    """Counts for every document of `truth`: multinomial, or bursty if the model says so."""
    if model.burstiness_sd:
        by_word = word_burstiness(model.n_words, model.burstiness, model.burstiness_sd, rng)
        return sample_uneven_bursts(truth, model.burstiness, by_word, rng)
    if model.burstiness:
        return sample_bursty_counts(truth, model.burstiness, rng)
    return sample_counts(truth.topics, truth.weights, truth.lengths, rng)
