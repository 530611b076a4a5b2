"""Products with the counts' Gram matrix, which is never formed."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array

from topicrates.estimators.numerics.arrays import Floats, Ints, Numbers
from topicrates.estimators.numerics.compiling import compiled
from topicrates.estimators.numerics.simd import WIDTH, aligned_zeros, load, padded, spread, store


def gram_product(
    counts: csr_array, doc_scale: Floats, block: Floats, precision: DTypeLike = np.float64
) -> Floats:
    """X' diag(doc_scale) X block, in one pass over the counts X for each eight columns of `block`."""
    product = np.empty_like(block, np.float64)
    for start in range(0, block.shape[1], WIDTH):
        panel = block[:, start : start + WIDTH]
        sums = aligned_zeros(len(block), WIDTH, precision)
        _gram_pass(counts.indptr, counts.indices, counts.data, doc_scale, padded(panel, precision), sums)
        product[:, start : start + WIDTH] = sums[:, : panel.shape[1]]
    return product


def scaled_gram(
    counts: csr_array, doc_scale: Floats, root: Floats, precision: DTypeLike = np.float64
) -> Callable[[Floats], Floats]:
    """The product with M^(-1/2) X' diag(doc_scale) X M^(-1/2). `root` is M^(1/2)'s diagonal, as a column."""
    return lambda block: gram_product(counts, doc_scale, block / root, precision) / root


@compiled
def _gram_pass(
    indptr: Ints, indices: Ints, data: Numbers, doc_scale: Floats, panel: Floats, sums: Floats
) -> None:
    zero = spread(panel, 0.0)
    for i in range(doc_scale.size):
        if doc_scale[i] == 0:
            continue
        start, stop = np.uint32(indptr[i]), np.uint32(indptr[i + 1])
        words, values, size = indices[start:stop], data[start:stop], np.int64(stop) - np.int64(start)
        # Two sums run at once, since each addition must wait for the one before.
        even, odd = zero, zero
        for pair in range(size >> 1):
            t, u = np.uint64(2 * pair), np.uint64(2 * pair + 1)
            even = spread(panel, values[t]) * load(panel, words[t] * WIDTH) + even
            odd = spread(panel, values[u]) * load(panel, words[u] * WIDTH) + odd
        if size & 1:
            even = spread(panel, values[size - 1]) * load(panel, words[size - 1] * WIDTH) + even
        scale = spread(panel, doc_scale[i])
        score = scale * even + (scale * odd + zero)
        for entry in range(size):
            place = words[entry] * WIDTH
            store(sums, place, spread(panel, values[entry]) * score + load(sums, place))
