"""Latent semantic indexing, and the rank-K projection of the documents that it rests on."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from topicrates.estimators.base import TopicModel, check_whole
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.numerics.eigen import check_rank, top_eigenpairs
from topicrates.estimators.numerics.gram import gram_product
from topicrates.estimators.topic_score.sketching import kmeans_centres

# Far below sampling error, and reached even when the K-th eigenvalue lies among those of the noise.
EIGEN_TOLERANCE = 1e-6


@dataclass(eq=False, repr=False, kw_only=True)
class LSI(TopicModel):
    """Latent semantic indexing (Papadimitriou et al. 2000), with documents clustered by angle.

    It assumes one topic a document and nearly disjoint topics. With mixed documents it is inconsistent.

    Departures: the paper shows that the rank-K projection makes documents of one topic nearly parallel,
    but estimates no topics. We run k-means on the projections scaled to unit length, and pool the counts of
    each cluster. The SVD is of frequencies, so that long documents do not dominate it.

    Parameters
    ----------
    n_starts : runs of k-means, of which the best is kept.
    """

    n_starts: int = 5

    sets_strays_aside: ClassVar[bool] = True

    def check_options(self) -> None:
        super().check_options()
        check_whole("n_starts", self.n_starts, 1)

    def _fit_topics(self, corpus: Corpus, rng: np.random.Generator) -> Floats:
        projections = project_documents(corpus, self.n_topics, rng)[0]
        norms = np.linalg.norm(projections, axis=1)
        # A document that shares no word with the leading vectors has no direction.
        has_angle = norms > EIGEN_TOLERANCE * norms.max()
        directions = projections[has_angle] / norms[has_angle, None]
        centres = kmeans_centres(directions, self.n_topics, rng, self.n_starts)
        nearest = (directions @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
        membership = np.zeros((corpus.n_docs, self.n_topics))
        membership[np.flatnonzero(has_angle), nearest] = 1
        return (corpus.counts.T @ membership).T


def project_documents(corpus: Corpus, rank: int, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """U Sigma (n x K), Sigma's diagonal and V (p x K), from the SVD U Sigma V' of the frequencies."""
    doc_scale = corpus.lengths**-2
    squares, vectors = top_eigenpairs(
        lambda block: gram_product(corpus.counts, doc_scale, block),
        corpus.n_words,
        rank,
        rng,
        corpus.frequencies[:, None],
        EIGEN_TOLERANCE,
    )
    check_rank(squares, "the counts have rank {}")
    return corpus.counts @ vectors / corpus.lengths[:, None], np.sqrt(squares), vectors
