"""How much of a decomposition is sampling noise."""

import numpy as np

from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.topic_score.embedding import Embedding

EDGE_SLACK = 1.25
WIDE_GAP = 5  # beside such a gap it does not matter that a small vocabulary blurs the edge
MAX_DISPERSION = 1.15  # of the noise floor, over its multinomial value


def noise_floor(corpus: Corpus, embedding: Embedding) -> float:
    """The mean of the squared singular values past the K-th: n for multinomial counts, 0 without noise."""
    n_topics, values = embedding.singular_values.size, embedding.singular_values**2
    squares = corpus.counts.astype(float).power(2)
    left = (squares @ (1 / corpus.frequencies)) @ (1 / corpus.lengths) - values.sum()
    freedom = max(corpus.n_words - n_topics, 1) * max(1 - n_topics / corpus.n_docs, 1e-3)
    return float(max(left / freedom, 1e-14 * values[0]))


def noise_edge(corpus: Corpus, floor: float) -> float:
    """The largest squared singular value that noise alone gives (Marchenko and Pastur)."""
    return floor * (1 + (corpus.n_words / corpus.n_docs) ** 0.5) ** 2


def has_gap(corpus: Corpus, embedding: Embedding, floor: float) -> bool:
    """Whether exactly K singular values stand clear of the noise."""
    edge, following = noise_edge(corpus, floor), embedding.next_value**2
    if embedding.singular_values[-1] ** 2 > WIDE_GAP * max(following, edge):
        return True
    # Overdispersed noise has a less certain edge.
    slack = EDGE_SLACK if floor < MAX_DISPERSION * corpus.n_docs else 2 * EDGE_SLACK
    is_clear = embedding.singular_values[-1] ** 2 - floor > slack * (max(following, edge) - floor)
    return bool(is_clear and following < EDGE_SLACK * edge)


def fits_multinomial(corpus: Corpus, embedding: Embedding, floor: float) -> bool:
    """Whether all that K singular vectors leave is multinomial noise."""
    is_all_noise = embedding.next_value**2 < 1.05 * noise_edge(corpus, floor)
    return is_all_noise and floor < MAX_DISPERSION * corpus.n_docs


def vector_variances(corpus: Corpus, singular_values: Floats, floor: float) -> Floats:
    """The variance of an entry of each of these values' singular vectors (docs/mathematics.md)."""
    signal = np.maximum(singular_values**2 - floor, 1e-3 * floor)
    return (1 + floor / signal) * floor / (corpus.n_docs * signal)


def whitened_points(corpus: Corpus, embedding: Embedding, floor: float) -> Floats:
    """The embedded words, scaled so that each one's variance is 1 / its share of the tokens."""
    values = embedding.singular_values[1:]
    # Near the detection threshold, a vector's unit length limits its noise.
    crowding = 1 + corpus.n_words / corpus.n_docs * floor / np.maximum(values**2 - floor, 1e-3 * floor)
    variances = np.minimum(vector_variances(corpus, values, floor) / crowding, 0.9 / corpus.n_words)
    return embedding.points / np.sqrt(variances)
