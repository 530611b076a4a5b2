"""The third moment of a document's words, seen through a thin basis."""

import numpy as np

from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.numerics.products import doc_sums, word_sums
from topicrates.estimators.numerics.tensors import distinct_triples
from topicrates.estimators.rivals.cooccurrence import tuple_scale

MIN_LENGTH = 3


def project_triples(corpus: Corpus, basis: Floats) -> Floats:
    """Triples(B, B, B), K x K x K for a p x K basis B, in O(nnz K + (n + p) K^3).

    Triples is the mean over documents of the law of three distinct tokens, which is unbiased for
    mean_i (A w_i)^3. Documents of under three words are left out.
    """
    counts, scale = corpus.counts, tuple_scale(corpus, 3, MIN_LENGTH)
    scores = doc_sums(counts, basis)
    by_word = word_sums(counts, np.column_stack([scale, scale[:, None] * scores]))
    return distinct_triples(scores, scale, basis, by_word)
