"""How mixed the documents are, given the topics, and the likelihood for documents of one topic each.

Pairs of distinct tokens in a document give the second moment of its weights without sampling bias.
"""

import numpy as np
from scipy.special import softmax

from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats, clip_to_simplex
from topicrates.estimators.numerics.likelihood import softened
from topicrates.estimators.weights import dual_topics

SHORT = 10  # documents count alike, except that those shorter than about this say less
N_STEPS = 15
PSEUDO_COUNT = 0.1  # without it, one word that a topic lacks would bar a document for good
MAX_SCORE = 3  # standard errors


def weight_prior(corpus: Corpus, topics: Floats) -> Floats:
    """The Dirichlet parameters that have the weights' mean and total variance."""
    duals, weights = dual_topics(topics, corpus.frequencies), _pair_weights(corpus)
    sums = corpus.counts @ duals
    pairs = (sums.T * weights) @ sums - (duals.T * (corpus.counts.T @ weights)) @ duals
    mean = clip_to_simplex(pairs.sum(axis=0, keepdims=True))[0].clip(1e-3)
    purity = (np.trace(pairs) / max(pairs.sum(), 1e-300) - mean @ mean) / max(1 - mean @ mean, 1e-3)
    return mean * np.clip(1 / max(purity, 1e-3) - 1, 0.01, 10 * len(topics))


def pure_topics(corpus: Corpus, topics: Floats) -> tuple[Floats, float] | None:
    """A mixture of unigrams by EM from `topics` (Nigam et al. 2000), or None if the counts reject it.

    With the topics comes the share of tokens whose documents it expects to classify rightly.
    """
    rates, sizes = softened(topics, corpus.frequencies), np.ones(len(topics))
    for _ in range(N_STEPS):
        membership = softmax(corpus.counts @ np.log(rates).T + np.log(sizes), axis=1)
        tokens, sizes = (corpus.counts.T @ membership).T, membership.sum(axis=0) + 1
        rates = clip_to_simplex(tokens + PSEUDO_COUNT)
    topics = clip_to_simplex(tokens)
    # Each document's squared distance from its topic's vertex, which has mean 0 if it is pure.
    duals, lengths = dual_topics(topics, corpus.frequencies), corpus.lengths
    sums = corpus.counts @ duals
    pairs = (sums**2).sum(axis=1) - corpus.counts @ (duals**2).sum(axis=1)
    towards_vertex = (sums * membership).sum(axis=1)
    squares = _pair_weights(corpus) * (pairs + (lengths - 1) * (lengths - 2 * towards_vertex))
    if squares.sum() > MAX_SCORE * np.linalg.norm(squares):
        return None
    return topics, float(np.average(membership.max(axis=1), weights=lengths))


def _pair_weights(corpus: Corpus) -> Floats:
    return 1 / (corpus.lengths * (corpus.lengths + SHORT))
