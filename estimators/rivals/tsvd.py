"""Thresholded SVD: cluster thresholded documents, find catchwords, and average the purest documents."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from topicrates.estimators.base import TopicModel, check_number, check_whole
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats, Ints, Numbers
from topicrates.estimators.numerics.eigen import check_rank, top_eigenpairs
from topicrates.estimators.numerics.gram import gram_product
from topicrates.estimators.rivals.documents import nearest_centres

EIGEN_TOLERANCE = 1e-3  # the projection only starts Lloyd's algorithm
MIN_CATCHWORD_MASS = 0.005  # divided by K; catchwords with no more frequency than that are not used


@dataclass(eq=False, repr=False, kw_only=True)
class ThresholdedSVD(TopicModel):
    """TSVD (Bansal, Bhattacharyya and Kannan 2014), with the rules and constants of the authors' code.

    1. Keep a word in a document only where its count reaches the word's threshold.
    2. Cluster the thresholded documents: by k-means on their rank-K projections, then by Lloyd's algorithm.
    3. Find each cluster's catchwords, which are the words more frequent there than in any other cluster.
    4. Take as the topic the mean of the documents that are richest in those catchwords.

    Parameters
    ----------
    min_share : w0, the least share of documents that a topic dominates; None for 1/K.
    tie_fraction : eps. A word's threshold starts at its (w0 n / 2)-th largest count, and falls while
        3 eps w0 n documents or more lie exactly on it.
    rank_fraction : eps0. A word's level in a cluster is its (eps0 w0 n / 2)-th largest frequency there.
    catchword_ratio : gamma. A catchword's level exceeds gamma times its level in every other cluster.
    pure_fraction : eps3. Step 4 averages eps3 w0 n / 2 documents, so a topic is biased unless that many are
        pure. It averages the whole cluster if the catchwords' total frequency is at most 0.005/K.
    max_steps : the limit on steps of Lloyd's algorithm.

    Attributes
    ----------
    catchwords_ : K x p mask of the catchwords used. A row with none marks a topic that is a cluster's mean.
    converged_ : whether Lloyd's algorithm came to rest.

    Departures
    ----------
    - A rank that would round down to 0 is 1.
    - Among documents equally rich in catchwords, those of the topic's own cluster go first.
    - A count equal to its threshold is kept, as in the authors' code but not in the paper.
    """

    min_share: float | None = None
    tie_fraction: float = 1 / 6
    rank_fraction: float = 1 / 3
    catchword_ratio: float = 1.1
    pure_fraction: float = 1.0
    max_steps: int = 300

    sets_strays_aside: ClassVar[bool] = True

    def check_options(self) -> None:
        super().check_options()
        if self.min_share is not None:
            check_number("min_share", self.min_share, 0, 1)
        for name in ("tie_fraction", "rank_fraction", "pure_fraction"):
            check_number(name, getattr(self, name), 0)
        check_number("catchword_ratio", self.catchword_ratio, 1)
        check_whole("max_steps", self.max_steps, 1)

    def _fit_topics(self, corpus: Corpus, rng: np.random.Generator) -> Floats:
        dominated = corpus.n_docs * (1 / self.n_topics if self.min_share is None else self.min_share)
        counts = corpus.counts
        frequencies = _with_data(counts, counts.data / np.repeat(corpus.lengths, np.diff(counts.indptr)))
        # 1. Threshold. Documents left with no word join no cluster.
        length = max(1, int(corpus.lengths.mean()))
        points = threshold(frequencies, length, _rank(dominated / 2), 3 * self.tie_fraction * dominated)
        is_kept = np.diff(points.indptr) > 0
        if not is_kept.all():
            points = points[is_kept]
        # 2. Cluster.
        labels = np.full(corpus.n_docs, -1)
        start = cluster_projections(points, self.n_topics, rng)
        labels[is_kept], self.converged_ = lloyd(points, start, self.n_topics, self.max_steps)
        members = labels == np.arange(self.n_topics)[:, None]
        # 3. Find catchwords.
        rank = _rank(self.rank_fraction * dominated / 2)
        catchwords = find_catchwords(frequencies, members, rank, self.catchword_ratio)
        catchwords[catchwords @ corpus.frequencies <= MIN_CATCHWORD_MASS / self.n_topics] = False
        self.catchwords_ = corpus.expand(catchwords.T).T > 0
        # 4. Average the purest documents.
        n_pure = _rank(self.pure_fraction * dominated / 2)
        topics = np.empty(catchwords.shape)
        for k, richness in enumerate((frequencies @ catchwords.T).T):
            docs = np.lexsort((~members[k], -richness))[:n_pure] if catchwords[k].any() else members[k]
            topics[k] = frequencies[docs].sum(axis=0)
        return topics


def threshold(frequencies: csr_array, length: int, rank: int, max_ties: float) -> csr_array:
    """The square root of a word's threshold wherever its count, rescaled to `length` words, reaches it."""
    # The margin sends exact halves up, whichever way the division rounded.
    rounded = _with_data(frequencies, np.floor(frequencies.data * length + (0.5 + 1e-9)))
    by_word = rounded.tocsc()
    by_word.eliminate_zeros()
    columns = np.split(by_word.data, by_word.indptr[1:-1])
    thresholds = np.array([word_threshold(column, rank, max_ties) for column in columns])
    levels = thresholds[rounded.indices]
    points = _with_data(rounded, np.sqrt(levels) * (rounded.data >= levels)).copy()
    points.eliminate_zeros()
    return points


def word_threshold(counts: Floats, rank: int, max_ties: float) -> float:
    """The largest of a word's positive counts that `rank` documents reach and under `max_ties` equal.

    If no count does both, it is the smallest.
    """
    if counts.size <= rank:
        return counts.min() if counts.size else 1.0
    values, ties = np.unique(counts, return_counts=True)
    at_least = np.cumsum(ties[::-1])[::-1]
    return values[(at_least >= rank) & (ties < max_ties)].max(initial=values[0])


def cluster_projections(points: csr_array, count: int, rng: np.random.Generator) -> Ints:
    """Labels from k-means on the rows' projections onto the `count` leading singular vectors."""
    from sklearn.cluster import KMeans  # slow to import

    n_docs, n_words = points.shape
    gram = partial(gram_product, points, np.ones(n_docs))
    values, vectors = top_eigenpairs(gram, n_words, count, rng, tolerance=EIGEN_TOLERANCE)
    check_rank(values, "the thresholded counts have rank {}")
    n_starts = 5 if n_docs <= 5000 else 3 if n_docs < 50000 else 1
    kmeans = KMeans(count, n_init=n_starts, random_state=int(rng.integers(2**32)))
    return kmeans.fit_predict(points @ vectors)


def lloyd(points: csr_array, labels: Ints, count: int, max_steps: int) -> tuple[Ints, bool]:
    """Lloyd's algorithm on sparse rows from the partition `labels`, and whether it came to rest."""
    indicators = np.eye(count)
    sums = points.T @ indicators[labels]
    for _ in range(max_steps):
        nearest = nearest_centres(points, sums / _cluster_sizes(labels, count))
        moved = np.flatnonzero(nearest != labels)
        if not moved.size:
            return labels, True
        sums += points[moved].T @ (indicators[nearest[moved]] - indicators[labels[moved]])
        labels = nearest
    _cluster_sizes(labels, count)  # the last step too may have emptied a cluster
    return labels, False


def find_catchwords(frequencies: csr_array, members: Numbers, rank: int, ratio: float) -> Numbers:
    """K x p mask of the words whose `rank`-th largest frequency in one cluster stands out by `ratio`."""
    levels = np.zeros((len(members), frequencies.shape[1]))
    for level, is_member in zip(levels, members, strict=True):
        by_word, place = frequencies[is_member].tocsc(), min(rank, is_member.sum())
        for word in np.flatnonzero(np.diff(by_word.indptr) >= place):
            column = by_word.data[by_word.indptr[word] : by_word.indptr[word + 1]]
            level[word] = np.partition(column, -place)[-place]
    # With a ratio of at least 1, only the highest level can beat the second highest.
    return levels > ratio * (np.sort(levels, axis=0)[-2] if len(levels) > 1 else 0)


def _cluster_sizes(labels: Ints, count: int) -> Ints:
    sizes = np.bincount(labels, minlength=count)
    if not sizes.all():
        raise ValueError(f"a cluster came out empty: the counts do not support n_topics = {count}")
    return sizes


def _rank(position: float) -> int:
    return max(1, int(position + 1e-9))  # a whole number must not round down through 1/3 or 1/K


def _with_data(matrix: csr_array, data: Floats) -> csr_array:
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)
