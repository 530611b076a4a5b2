"""Thresholded Topic-SCORE: drop the rare words, then SCORE on the debiased co-occurrence matrix."""

from dataclasses import dataclass
from math import ceil
from typing import ClassVar

import numpy as np

from topicrates.estimators.base import TopicModel, check_choice, check_number, check_whole
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats, Ints, clip_to_simplex
from topicrates.estimators.numerics.eigen import Operator, check_rank, top_eigenpairs
from topicrates.estimators.numerics.simplex import barycentric
from topicrates.estimators.rivals.cooccurrence import LOW_RANK, Pairs
from topicrates.estimators.topic_score.vertex_hunting import VERTEX_HUNTERS, VertexHunter

MIN_SHARE = 0.1  # of the words, kept whatever the threshold
EIGEN_TOLERANCE = 1e-8  # rare words divide by small entries of the first vector


@dataclass(eq=False, repr=False, kw_only=True)
class ThresholdedTopicScore(TopicModel):
    """Thresholded Topic-SCORE (Tran, Liu and Donnat). Words under a threshold get 0 in every topic.

    1. Keep the words whose mean frequency exceeds alpha sqrt(log(max(p, n)) / (n N)), and in any case the
       most frequent tenth.
    2. Take K eigenvectors of those words' co-occurrence matrix, without normalising by frequency.
    3. Go on as Topic-SCORE does: divide by the first vector, hunt for vertices, and read off the topics.

    Parameters
    ----------
    alpha : the threshold's constant. The default is that of the authors' experiments.
    vertex_hunter : a key of `VERTEX_HUNTERS`.

    Attributes
    ----------
    kept_words_ : the columns of the counts that passed the threshold.

    Departures
    ----------
    - The authors' matrix D D' - (n/N) diag(h) is for documents of one length N. We use `Pairs`, which is
      then a multiple of it, and is also unbiased for unequal lengths. One-word documents are left out.
    - In the threshold, N is the median length and p counts the words seen.
    - The eigenvalues are the algebraically largest. The authors' code can take a negative one.
    - K must be given, and is not estimated.
    """

    alpha: float = 0.005
    vertex_hunter: str = "spa"

    sets_strays_aside: ClassVar[bool] = True

    def check_options(self) -> None:
        super().check_options()
        check_whole("n_topics", self.n_topics, 2)
        check_number("alpha", self.alpha, 0)
        check_choice("vertex_hunter", self.vertex_hunter, VERTEX_HUNTERS)

    def _fit_topics(self, corpus: Corpus, rng: np.random.Generator) -> Floats:
        pairs = Pairs.of(corpus)
        lengths = corpus.lengths[pairs.doc_scale > 0]
        kept = frequent_words(pairs.frequencies, len(lengths), float(np.median(lengths)), self.alpha)
        if len(kept) < self.n_topics:
            raise ValueError(
                f"the threshold leaves {len(kept)} words for {self.n_topics} topics: lower alpha"
            )
        self.kept_words_ = np.flatnonzero(corpus.kept_words)[kept]

        def operator(block: Floats) -> Floats:
            full = np.zeros((corpus.n_words, block.shape[1]))
            full[kept] = block
            return (pairs @ full)[kept]

        topics = np.zeros((self.n_topics, corpus.n_words))
        hunter = VERTEX_HUNTERS[self.vertex_hunter]
        topics[:, kept] = score_topics(operator, pairs.frequencies[kept], self.n_topics, hunter, rng)
        return topics


def frequent_words(frequencies: Floats, n_docs: int, length: float, alpha: float) -> Ints:
    """The words above the threshold, or the most frequent tenth if those are more."""
    threshold = alpha * np.sqrt(np.log(max(len(frequencies), n_docs)) / (n_docs * length))
    count = max(int((frequencies > threshold).sum()), ceil(MIN_SHARE * len(frequencies)))
    return np.sort(np.argsort(-frequencies, kind="stable")[:count])


def score_topics(
    pairs: Operator, frequencies: Floats, n_topics: int, hunter: VertexHunter, rng: np.random.Generator
) -> Floats:
    """K x p topics, each up to a factor, from products with the co-occurrence matrix."""
    values, xi = top_eigenpairs(pairs, len(frequencies), n_topics, rng, frequencies[:, None], EIGEN_TOLERANCE)
    check_rank(values, LOW_RANK)
    mass = np.abs(xi[:, :1])
    if not mass.min() > EIGEN_TOLERANCE * mass.max():
        raise ValueError(
            "the first eigenvector misses some words: the kept vocabulary is disconnected or barely linked. "
            "Raise alpha, or fit each group of words apart"
        )
    points = xi[:, 1:] / mass
    return (mass * clip_to_simplex(barycentric(points, hunter(points, n_topics, rng)))).T
