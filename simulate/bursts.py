"""Bursty counts, in which a word once used tends to recur: the Dirichlet-multinomial law."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from topicrates.estimators.numerics.compiling import compiled
from topicrates.simulate.sampler import MAX_ENTRIES, Int32s, sample_counts
from topicrates.simulate.truth import Floats, Ints, Truth
from topicrates.simulate.variates import fast_generator

N_CLASSES = 8  # levels of burstiness, where it differs by word


def sample_bursty_counts(truth: Truth, burstiness: float | Floats, rng: np.random.Generator) -> csr_array:
    """Draw row i from the Dirichlet-multinomial law of mean N_i d_i and concentration 1 / burstiness.

    Variances are those of the multinomial times (1 + N_i burstiness) / (1 + burstiness).
    In Pólya's urn a token either starts a burst with a fresh draw from d_i, or joins the burst of an
    earlier token. The bursts do not depend on the words, so the fresh draws are an ordinary multinomial.
    """
    if (n_tokens := int(truth.lengths.sum())) > MAX_ENTRIES:
        raise ValueError(
            f"bursts are drawn token by token; the limit is {MAX_ENTRIES:,} tokens, not {n_tokens:,}"
        )
    n_bursts, sizes = _draw_bursts(
        truth.lengths, np.full(truth.lengths.size, burstiness, float), fast_generator(rng)
    )
    counts = sample_counts(truth.topics, truth.weights, n_bursts, rng)
    starts = np.cumsum(counts.data) - counts.data
    counts.data[:] = np.add.reduceat(sizes, starts)
    return counts


def word_burstiness(n_words: int, burstiness: float, log_sd: float, rng: np.random.Generator) -> Floats:
    """Each word's burstiness. The logs are evenly spaced normal quantiles, dealt out at random."""
    scores = ndtri((np.arange(n_words) % N_CLASSES + 0.5) / N_CLASSES)
    return burstiness * np.exp(log_sd * rng.permutation(scores - scores.mean()) / scores.std())


def sample_uneven_bursts(
    truth: Truth, burstiness: float, by_word: Floats, rng: np.random.Generator
) -> csr_array:
    """Bursty counts of mean N_i d_i and length N_i, where `by_word` has a few distinct levels.

    One urn splits a document's tokens among the levels, and one for each level splits them among its words.
    With `burstiness` at every level, that is the Dirichlet-multinomial law.
    """
    classes = by_word == (levels := np.unique(by_word))[:, None]
    masses = truth.topics @ classes.T
    tokens = sample_bursty_counts(Truth(masses, truth.weights, truth.lengths), burstiness, rng).toarray()
    parts = []
    for level, words, mass, lengths in zip(levels, classes, masses.T, tokens.T, strict=True):
        part = Truth(
            _conditional(truth.topics * words), _conditional(truth.weights * mass), lengths.astype(np.int64)
        )
        share = np.maximum(truth.weights @ mass, np.finfo(float).eps)
        parts.append(sample_bursty_counts(part, level / share, rng))
    return sum(parts[1:], parts[0])


def _conditional(rows: Floats) -> Floats:
    """Rows scaled to sum to one. A row of zeros gets no tokens, so any distribution can stand for it."""
    rows = np.where(rows.any(axis=1, keepdims=True), rows, 1)
    return rows / rows.sum(axis=1, keepdims=True)


@compiled
def _draw_bursts(lengths: Ints, burstiness: Floats, rng: np.random.Generator) -> tuple[Ints, Int32s]:
    """Each document's number of bursts, and their sizes in random order, document after document."""
    n_bursts, sizes = np.zeros(lengths.size, np.int64), np.zeros(lengths.sum(), np.int32)
    burst_of, first = np.empty(lengths.max(), np.int64), 0
    for i in range(lengths.size):
        for token in range(lengths[i]):
            place = rng.random() * (token + 1 / burstiness[i])
            if place < token:
                burst_of[token] = burst_of[int(place)]
            else:
                burst_of[token] = first + n_bursts[i]
                n_bursts[i] += 1
            sizes[burst_of[token]] += 1
        # Early bursts are larger and the sampler sorts its words, so unshuffled sizes would favour the first.
        for last in range(n_bursts[i] - 1, 0, -1):
            other = first + int(rng.random() * (last + 1))
            sizes[first + last], sizes[other] = sizes[other], sizes[first + last]
        first += n_bursts[i]
    return n_bursts, sizes[:first]
