"""Bursty counts, in which a word once used tends to recur: the Dirichlet-multinomial law."""

import numpy as np
from scipy.sparse import csr_array

from topicrates.estimators.numerics.compiling import compiled
from topicrates.simulate.sampler import MAX_ENTRIES, Int32s, sample_counts
from topicrates.simulate.truth import Ints, Truth
from topicrates.simulate.variates import fast_generator


def sample_bursty_counts(truth: Truth, burstiness: float, rng: np.random.Generator) -> csr_array:
    """Draw row i from the Dirichlet-multinomial law of mean N_i d_i and concentration 1 / burstiness.

    Variances are those of the multinomial times (1 + N_i burstiness) / (1 + burstiness).
    In Pólya's urn a token either starts a burst with a fresh draw from d_i, or joins the burst of an
    earlier token. The bursts do not depend on the words, so the fresh draws are an ordinary multinomial.
    """
    if (n_tokens := int(truth.lengths.sum())) > MAX_ENTRIES:
        raise ValueError(
            f"bursts are drawn token by token; the limit is {MAX_ENTRIES:,} tokens, not {n_tokens:,}"
        )
    n_bursts, sizes = _draw_bursts(truth.lengths, burstiness, fast_generator(rng))
    counts = sample_counts(truth.topics, truth.weights, n_bursts, rng)
    starts = np.cumsum(counts.data) - counts.data
    counts.data[:] = np.add.reduceat(sizes, starts)
    return counts


@compiled
def _draw_bursts(lengths: Ints, burstiness: float, rng: np.random.Generator) -> tuple[Ints, Int32s]:
    """Each document's number of bursts, and their sizes in random order, document after document."""
    n_bursts, sizes = np.zeros(lengths.size, np.int64), np.zeros(lengths.sum(), np.int32)
    burst_of, first = np.empty(lengths.max(), np.int64), 0
    for i in range(lengths.size):
        for token in range(lengths[i]):
            place = rng.random() * (token + 1 / burstiness)
            if place < token:
                burst_of[token] = burst_of[int(place)]
            else:
                burst_of[token] = first + n_bursts[i]
                n_bursts[i] += 1
            sizes[burst_of[token]] += 1
        for last in range(n_bursts[i] - 1, 0, -1):  # early bursts are larger, and words come out sorted
            other = first + int(rng.random() * (last + 1))
            sizes[first + last], sizes[other] = sizes[other], sizes[first + last]
        first += n_bursts[i]
    return n_bursts, sizes[:first]
