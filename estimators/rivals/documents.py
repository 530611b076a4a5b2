"""Documents as points: their projection on K singular vectors, and their nearest cluster centres."""

import numpy as np
from scipy.sparse import csr_array

from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats, Ints
from topicrates.estimators.numerics.eigen import check_rank, top_eigenpairs
from topicrates.estimators.numerics.gram import gram_product

# Far below sampling error, and reached even when the K-th eigenvalue lies among those of the noise.
EIGEN_TOLERANCE = 1e-6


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


def nearest_centres(points: Floats | csr_array, centres: Floats) -> Ints:
    """For each row of `points`, the index of the nearest column of `centres`."""
    return (points @ centres - (centres**2).sum(axis=0) / 2).argmax(axis=1)
