"""The word co-occurrence matrix, as an operator."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.numerics.gram import gram_product


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pairs = mean_i (x_i x_i' - diag x_i) / (N_i (N_i - 1)), which is unbiased for A (W W'/n) A'.

    It is p x p with entries summing to one, and is never formed: `pairs @ block` is one pass over the counts.
    """

    counts: csr_array
    doc_scale: Floats  # 1 / (n N_i (N_i - 1)), and 0 for documents left out
    self_pairs: Floats  # the diagonal that is subtracted
    frequencies: Floats  # the row sums

    @classmethod
    def of(cls, corpus: Corpus, min_length: int = 2) -> "Pairs":
        """Over the documents of at least `min_length` words."""
        lengths = corpus.lengths
        is_used = lengths >= min_length
        if not is_used.any():
            raise ValueError(f"this method needs documents of at least {min_length} words")
        scale = is_used / np.where(is_used, is_used.sum() * lengths * (lengths - 1), 1)
        sums = corpus.counts.T @ np.column_stack([scale, scale * (lengths - 1)])
        return cls(corpus.counts, scale, sums[:, 0], sums[:, 1])

    def __matmul__(self, block: Floats) -> Floats:
        return gram_product(self.counts, self.doc_scale, block) - self.self_pairs[:, None] * block
