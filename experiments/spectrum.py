"""What a fit's report shows of a corpus whichever estimator was fitted: the evidence on K, and the words."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
from scipy.sparse import csr_array

from topicrates.analysis.corpus.choice import Choice, Rung
from topicrates.estimators.completion import completion_score
from topicrates.estimators.corpus import Corpus, check_counts, word_totals
from topicrates.estimators.halves import matched_distance
from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.refined.predictive import predictive_topics
from topicrates.estimators.refined.propagation import posterior_weights
from topicrates.estimators.spectral.counting import count_topics
from topicrates.estimators.spectral.embedding import embed_words
from topicrates.estimators.spectral.rare_words import merged_words
from topicrates.estimators.topic_score.estimator import TopicScore
from topicrates.estimators.weights import maximum_likelihood

MOST_IN_LADDER = 400_000  # nonzero counts; a larger corpus is sampled
TOLERANCE = 0.02  # of vectors that are only drawn


def choose_k(counts: csr_array, rng: np.random.Generator) -> Choice | str:
    """The K that the counts suggest, with its evidence; or the reason why there is none."""
    try:
        found = count_topics(corpus := Corpus.of(check_counts(counts)))
    except ValueError as error:
        return str(error)
    sizes = sorted({2, max(found.n_topics // 2, 2), found.n_topics, 2 * found.n_topics})
    ladder = () if found.is_sharp or found.n_topics == 1 else climb_ladder(corpus.counts, sizes, rng)
    return Choice(found.n_topics, found.reason, found.is_sharp, found.singular_values, found.edge, ladder)


def climb_ladder(counts: csr_array, sizes: Iterable[int], rng: np.random.Generator) -> tuple[Rung, ...]:
    """A rung for each K that both halves of the documents can be fitted with. All share the halves."""
    half = int(counts.shape[0] * min(MOST_IN_LADDER / counts.nnz, 1)) // 2
    halves = [counts[np.sort(rows)] for rows in rng.permutation(counts.shape[0])[: 2 * half].reshape(2, -1)]
    rungs = []
    for n_topics in sizes:
        with suppress(ValueError):
            one, other = (_quick_topics(part, n_topics, rng) for part in halves)
            gain = (_gain(one, *halves) + _gain(other, *halves[::-1])) / 2
            rungs.append(Rung(n_topics, gain, matched_distance(one, other) / n_topics))
    return tuple(rungs)


def _quick_topics(counts: csr_array, n_topics: int, rng: np.random.Generator) -> Floats:
    """The refined estimator's likelihood from Topic-SCORE's start, without its costly search."""
    corpus = Corpus.of(check_counts(counts))
    rough = TopicScore(n_topics, random_state=rng, tolerance=TOLERANCE).fit(corpus.counts).components_
    return corpus.expand(predictive_topics(corpus, rough, rng, n_clear=1).T).T


def _gain(topics: Floats, fitted: csr_array, unseen: csr_array) -> float:
    """How much better than the word frequencies of `fitted` its topics complete the documents of `unseen`."""
    shares = word_totals(fitted) / fitted.sum()
    alpha = np.full(len(topics), 1 / len(topics))  # without a prior, the weights of short documents overfit

    def weights_of(shown: csr_array) -> Floats:
        return posterior_weights(shown, topics, alpha, maximum_likelihood(shown, topics, shares))

    def ones(shown: csr_array) -> Floats:
        return np.ones((shown.shape[0], 1))

    # Equal seeds hide the same tokens.
    score = completion_score(unseen, topics, weights_of, np.random.default_rng(0))
    return score - completion_score(unseen, shares[None], ones, np.random.default_rng(0))


def word_points(counts: csr_array, n_topics: int, rng: np.random.Generator) -> Floats | None:
    """The p x (K - 1) embedding of the words, with zeros for rare ones; or None if the counts have none."""
    corpus = Corpus.of(check_counts(counts))
    is_rare = merged_words(corpus, n_topics)
    try:
        points = embed_words(
            corpus.counts, 1 / corpus.lengths, corpus.frequencies, is_rare, n_topics, rng, TOLERANCE
        ).points
    except ValueError:
        return None
    return corpus.expand(points * ~is_rare[:, None])
