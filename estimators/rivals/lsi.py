"""Latent semantic indexing, with each topic taken from one cluster of documents."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from topicrates.estimators.base import TopicModel, check_whole
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.rivals.documents import EIGEN_TOLERANCE, nearest_centres, project_documents
from topicrates.estimators.topic_score.sketching import kmeans_centres


@dataclass(eq=False, repr=False, kw_only=True)
class LSI(TopicModel):
    """Latent semantic indexing (Papadimitriou et al. 2000), with documents clustered by angle.

    1. Project the documents on the K leading singular vectors, and scale each to unit length.
    2. Cluster them by k-means, and pool the counts of each cluster into a topic.

    Parameters
    ----------
    n_starts : runs of k-means, of which the best is kept.

    Departures
    ----------
    - The paper shows that the projection makes documents of one topic nearly parallel, but it estimates no
      topics. Step 2 is ours.
    - The SVD is of frequencies, not counts, so that long documents do not dominate it.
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
        membership = np.zeros((corpus.n_docs, self.n_topics))
        membership[np.flatnonzero(has_angle), nearest_centres(directions, centres.T)] = 1
        return (corpus.counts.T @ membership).T
