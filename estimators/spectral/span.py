"""The first step: the span of the topics, from the documents that can be trusted."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Numbers
from topicrates.estimators.spectral.decomposition import Decomposition
from topicrates.estimators.spectral.discounting import (
    copies,
    is_endless,
    is_suspect,
    place_robustly,
    surplus_groups,
)
from topicrates.estimators.spectral.embedding import Embedding
from topicrates.estimators.strays import refuse_tiny_groups

MOST_IN_GROUPS = 0.1  # of the tokens; a larger group is a topic, even if K leaves no room for it


@dataclass(frozen=True, eq=False)
class Span:
    """`corpus` has the given words in their order, and the given documents less what was discounted.

    It has no empty document. A word that lost all its tokens has an empty column, but a positive frequency
    (that of half a token) and a point in the middle of the cloud.
    """

    corpus: Corpus
    embedding: Embedding  # of `corpus`
    floor: float  # the mean squared singular value of the noise
    has_gap: bool  # whether exactly K singular values stand clear of the noise
    n_clear: int  # how many of the first K + 1 are above its edge


def find_span(corpus: Corpus, n_topics: int, rng: np.random.Generator) -> Span:
    """Decompose the corpus, without the documents that are no draws from K topics.

    Copies and lone outliers always go. Groups go only if that leaves a gap: real text is full of groups.
    """
    refuse_tiny_groups(corpus)
    docs, words = np.ones(corpus.n_docs, dtype=bool), np.ones(corpus.n_words, dtype=bool)
    best = _Rest(docs, words, Decomposition.of(corpus, n_topics, rng))
    if not is_suspect(best.fit):
        return best.span(corpus)
    best = best.without(copies(corpus, rng), rng)
    trial, allowance = best, MOST_IN_GROUPS * best.fit.corpus.lengths.sum()
    while is_suspect(trial.fit):
        placement = place_robustly(trial.fit, rng)
        rest = trial.without(placement.outliers(), rng)
        if trial is best or rest.fit.has_gap:
            best = rest
        if not rest.fit.has_excess or is_endless(placement, trial.fit):
            break
        if rest is not trial:
            placement = place_robustly(rest.fit, rng)
        groups = surplus_groups(placement, n_topics, allowance)
        if (trial := rest.without(groups | placement.outliers(), rng)) is rest:
            break
        if trial.fit.has_gap:
            best = trial
        allowance -= placement.lengths[groups].sum()
    return best.span(corpus)


@dataclass(frozen=True, eq=False)
class _Rest:
    """Some of the given documents, and their decomposition."""

    is_kept: Numbers
    has_word: Numbers  # masks over the given documents and words
    fit: Decomposition

    def without(self, is_leaving: Numbers, rng: np.random.Generator) -> "_Rest":
        """Itself, if no document leaves or K topics cannot do without those that do."""
        corpus, n_topics = self.fit.corpus, self.fit.vectors.shape[1]
        if not is_leaving.any() or (~is_leaving).sum() <= n_topics:
            return self
        rest = Corpus.of(corpus.counts[~is_leaving])
        try:
            fit = Decomposition.of(rest, n_topics, rng)
        except ValueError:
            return self
        return _Rest(_within(self.is_kept, ~is_leaving), _within(self.has_word, rest.kept_words), fit)

    def span(self, given: Corpus) -> Span:
        rest, embedding = self.fit.corpus, self.fit.embedding
        if not self.is_kept.all():
            rest, least = replace(rest, kept_words=self.has_word), 0.5 / rest.lengths.sum()
            indices = np.flatnonzero(self.has_word).astype(np.int32)[rest.counts.indices]
            vectors = rest.expand(embedding.singular_vectors)
            vectors[~self.has_word, 0] = least**0.5
            embedding = replace(embedding, singular_vectors=vectors, points=rest.expand(embedding.points))
            shape = rest.n_docs, given.n_words
            rest = Corpus(
                csr_array((rest.counts.data, indices, rest.counts.indptr), shape=shape),
                rest.lengths,
                np.where(self.has_word, rest.expand(rest.frequencies), least),
                np.where(self.has_word, rest.expand(rest.noise), least),
                _within(given.kept_docs, self.is_kept),
                given.kept_words,
            )
        return Span(rest, embedding, self.fit.floor, self.fit.has_gap, self.fit.n_clear)


def _within(mask: Numbers, inner: Numbers) -> Numbers:
    """`mask`, with its true entries replaced by `inner`."""
    narrowed = mask.copy()
    narrowed[mask] = inner
    return narrowed
