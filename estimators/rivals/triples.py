"""The third moment of a document's words, seen through a thin basis."""

import numpy as np

from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats

MIN_LENGTH = 3


def project_triples(corpus: Corpus, basis: Floats) -> Floats:
    """Triples(B, B, B), K x K x K for a p x K basis B, in O(nnz K + (n + p) K^3).

    Triples is the mean over documents of the law of three distinct tokens, which is unbiased for
    mean_i (A w_i)^3. Documents of under three words are left out; there must be a longer one.
    """
    counts, lengths = corpus.counts, corpus.lengths
    is_used = lengths >= MIN_LENGTH
    scale = is_used / np.where(is_used, is_used.sum() * lengths * (lengths - 1) * (lengths - 2), 1)
    scores = counts @ basis
    scaled = scale[:, None] * scores
    by_word = counts.T @ np.column_stack([scale, scaled])
    # Inclusion-exclusion: all triples, less those that repeat a token. Those that use one token three
    # times are taken away three times, so two thirds of them go back with each of the three placements.
    repeats = by_word[:, 1:] - 2 / 3 * by_word[:, :1] * basis
    return _sum_of_products(scores, scaled) - placements(_sum_of_products(basis, repeats))


def placements(tensor: Floats) -> Floats:
    """T_abc + T_acb + T_bca: for T = M (x) v with M symmetric, the sum over the three places of v."""
    return tensor + tensor.transpose(0, 2, 1) + tensor.transpose(2, 0, 1)


def cube(vector: Floats) -> Floats:
    """The threefold outer product."""
    return vector[:, None, None] * vector[:, None] * vector


def _sum_of_products(twice: Floats, once: Floats) -> Floats:
    """sum_i twice_i (x) twice_i (x) once_i, a slice at a time so that no n x K^2 array is formed."""
    columns = np.ascontiguousarray(twice.T)
    sums = np.empty((len(columns), len(columns), once.shape[1]))
    for k, column in enumerate(columns):
        sums[k, k:] = sums[k:, k] = (columns[k:] * column) @ once
    return sums
