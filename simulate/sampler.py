"""Exact multinomial counts, at a cost that follows the tokens."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from topicrates.estimators.numerics.compiling import compiled
from topicrates.simulate.model import MAX_LENGTH
from topicrates.simulate.truth import Floats, Ints
from topicrates.simulate.variates import binomial, fast_generator, inner_loop

Int32s = NDArray[np.int32]
Bits = NDArray[np.uint64]
Slots = NDArray[np.void]

MAX_ENTRIES = 2**31 - 1  # CSR indices are 32-bit
# Past this many tokens for each word, one binomial draw a word is cheaper than one draw a token.
BULK_TOKENS_PER_WORD = 10
# One slot of an alias table. A draw reads all of it, so it lies in one cache line.
SLOT = np.dtype([("cutoff", np.float64), ("words", np.int32, 2)])


def sample_counts(
    topics: ArrayLike, weights: ArrayLike, lengths: ArrayLike, rng: np.random.Generator
) -> csr_array:
    """Draw row i from Multinomial(lengths[i], weights[i] @ topics), independently (equation 1).

    Parameters
    ----------
    topics : K x p, rows summing to one.
    weights : n x K, rows summing to one.
    lengths : a whole number, or one for each document.

    Returns
    -------
    n x p integer counts, in CSR with sorted indices.

    >>> sample_counts([[0.5, 0.5, 0], [0, 0, 1]], [[0, 1]], 7, np.random.default_rng(0)).toarray().tolist()
    [[0, 0, 7]]
    """
    topics, weights = as_distributions("topics", topics), as_distributions("weights", weights)
    (n_topics, n_words), n_docs = topics.shape, len(weights)
    if weights.shape[1] != n_topics:
        raise ValueError(f"topics must be K x p and weights n x K; got {topics.shape} and {weights.shape}")
    lengths = as_lengths(lengths, n_docs)
    capacity = int(np.minimum(lengths, n_words).sum())
    if capacity > MAX_ENTRIES:
        raise ValueError(f"the counts could have {capacity:,} entries; the limit is {MAX_ENTRIES:,}")
    indptr = np.zeros(n_docs + 1, np.int32)
    # `_emit_by_bits` may write one index past the last.
    indices, data = np.empty(capacity + 1, np.int32), np.empty(capacity, np.int32)
    _fill_rows(topics, weights, lengths, fast_generator(rng), indptr, indices, data)
    for array in (indices, data):
        array.resize(indptr[-1], refcheck=False)
    counts = csr_array((data, indices, indptr), shape=(n_docs, n_words))
    counts.has_canonical_format = True
    return counts


def as_distributions(name: str, rows: ArrayLike) -> Floats:
    """`rows` as a matrix whose rows are probability vectors."""
    matrix = np.ascontiguousarray(rows, dtype=np.float64)
    if matrix.ndim != 2 or matrix.size == 0:
        raise ValueError(f"{name} must be a matrix with at least one entry; got shape {matrix.shape}")
    if not matrix.min() >= 0:
        raise ValueError(f"{name} has a negative or NaN entry")
    totals = matrix @ np.ones(matrix.shape[1])
    worst = int(np.abs(totals - 1).argmax())
    if abs(totals[worst] - 1) > 1e-6:
        raise ValueError(
            f"each row of {name} must sum to one, but row {worst} sums to {totals[worst]:.6g} "
            "(topics are K x p, weights n x K)"
        )
    return matrix


def as_lengths(lengths: ArrayLike, n_docs: int) -> Ints:
    """`lengths` as one whole number for each document."""
    values = np.asarray(lengths)
    if values.shape not in ((), (n_docs,)):
        raise ValueError(f"lengths must be one number or {n_docs} numbers; got shape {values.shape}")
    if not np.all((values >= 0) & (values <= MAX_LENGTH) & (values == np.floor(values))):
        raise ValueError(f"lengths must be whole numbers from 0 to {MAX_LENGTH:,}")
    return np.full(n_docs, values, np.int64)


@compiled(error_model="numpy")
def _fill_rows(
    topics: Floats,
    weights: Floats,
    lengths: Ints,
    rng: np.random.Generator,
    indptr: Int32s,
    indices: Int32s,
    data: Int32s,
) -> None:
    n_topics, n_words = topics.shape
    tables, longest = _alias_tables(topics), min(lengths.max(), BULK_TOKENS_PER_WORD * n_words)
    tokens, tally = np.empty(longest, np.int32), np.zeros(n_words, np.int32)
    # A bit for each word used, and a bit for each 64 of those, list a row in order with no sort
    # and no scan of the vocabulary.
    used = np.zeros(n_words // 64 + 1, np.uint64)
    used_blocks = np.zeros(used.size // 64 + 1, np.uint64)
    by_topic, chances = np.empty(n_topics, np.int32), np.empty(n_words)
    tail = np.empty(max(n_words, n_topics))
    filled = 0
    for i in range(len(weights)):
        if lengths[i] > longest:
            _mix(topics, weights[i], chances)
            _split(rng, lengths[i], chances, tail, tally)
        else:
            _split(rng, lengths[i], weights[i], tail, by_topic)
            _draw_tokens(rng, by_topic, tables, tokens, tally)
        if lengths[i] >= n_words:  # a scan of the vocabulary then costs less than the bits
            filled = _emit_by_scan(tally, indices, data, filled)
        else:
            _mark_words(tokens, lengths[i], used, used_blocks)
            filled = _emit_by_bits(tally, used, used_blocks, indices, data, filled)
        indptr[i + 1] = filled


@inner_loop
def _mix(topics: Floats, weights: Floats, chances: Floats) -> None:
    for j in range(chances.size):
        chances[j] = weights[0] * topics[0, j]
    for k in range(1, weights.size):
        for j in range(chances.size):
            chances[j] += weights[k] * topics[k, j]


@inner_loop
def _split(rng: np.random.Generator, tokens: int, chances: Floats, tail: Floats, counts: Int32s) -> None:
    """Set `counts` to a Multinomial(tokens, chances) draw, by conditional binomials."""
    total = 0.0
    for j in range(chances.size - 1, -1, -1):
        total += chances[j]
        tail[j] = total
    for j in range(chances.size):
        counts[j] = binomial(rng, tokens, chances[j] / tail[j]) if tokens else 0
        tokens -= counts[j]


@inner_loop
def _draw_tokens(
    rng: np.random.Generator, by_topic: Int32s, tables: Slots, tokens: Int32s, tally: Int32s
) -> None:
    """Begin `tokens` with by_topic[k] words of each topic k, and add them to `tally`."""
    n_words, place = float(tables.shape[1]), np.uint64(0)
    for k in range(by_topic.size):
        for _ in range(by_topic[k]):
            position = rng.random() * n_words
            slot = tables[k, np.uint64(np.int64(position))]
            # Indexing by the comparison avoids a branch that no processor can predict.
            tokens[place] = slot["words"][np.uint64(position < slot["cutoff"])]
            place += np.uint64(1)
    # Inside the loop that draws, these stores would hold up the next look-up until this one had ended.
    for token in range(place):
        tally[np.uint32(tokens[token])] += 1


@inner_loop
def _mark_words(tokens: Int32s, length: int, used: Bits, used_blocks: Bits) -> None:
    one, six, low_bits = np.uint64(1), np.uint64(6), np.uint64(63)
    for place in range(length):
        word = np.uint32(tokens[place])
        block = word >> six
        used[block] |= one << (word & low_bits)
        used_blocks[block >> six] |= one << (block & low_bits)


@compiled
def _alias_tables(topics: Floats) -> Slots:
    """Walker's tables: a uniform position in [j, j + 1) is word j below the cutoff, else its alias."""
    n_topics, n_words = topics.shape
    tables = np.empty((n_topics, n_words), SLOT)
    mass, light, heavy = np.empty(n_words), np.empty(n_words, np.int64), np.empty(n_words, np.int64)
    for k in range(n_topics):
        total, n_light, n_heavy, commonest = 0.0, 0, 0, 0
        for j in range(n_words):
            total += topics[k, j]
            if topics[k, j] > topics[k, commonest]:
                commonest = j
        for j in range(n_words):
            mass[j] = topics[k, j] * n_words / total
            # The commonest word takes what rounding leaves over, so no word of probability 0 does.
            tables[k, j]["words"][0], tables[k, j]["words"][1] = commonest, j
            if mass[j] < 1:
                light[n_light] = j
                n_light += 1
            else:
                heavy[n_heavy] = j
                n_heavy += 1
        while n_light and n_heavy:
            taker, giver = light[n_light - 1], heavy[n_heavy - 1]
            tables[k, taker]["words"][0] = giver
            mass[giver] -= 1 - mass[taker]
            if mass[giver] < 1:
                light[n_light - 1] = giver
                n_heavy -= 1
            else:
                n_light -= 1
        for j in range(n_words):
            tables[k, j]["cutoff"] = j + mass[j]
    return tables


@inner_loop
def _emit_by_scan(tally: Int32s, indices: Int32s, data: Int32s, filled: int) -> int:
    # A long row has room for every word, so writing first and keeping only nonzeros needs no branch.
    for word in range(tally.size):
        indices[filled], data[filled] = word, tally[word]
        filled += int(tally[word] > 0)
        tally[word] = 0
    return filled


@inner_loop
def _emit_by_bits(
    tally: Int32s,
    used: Bits,
    used_blocks: Bits,
    indices: Int32s,
    data: Int32s,
    filled: int,
) -> int:
    one, six, place = np.uint64(1), np.uint64(6), np.uint64(filled)
    for group in range(used_blocks.size):
        blocks, used_blocks[group] = used_blocks[group], 0
        while blocks:
            block = (np.uint64(group) << six) + _trailing_zeros(blocks)
            blocks &= blocks - one
            words, used[block] = used[block], 0
            while words:
                for _ in range(3):  # most blocks then take one round, so the branch can be predicted
                    indices[place] = (block << six) + _trailing_zeros(words)
                    place += np.uint64(words != 0)
                    words &= words - one
    for entry in range(np.uint64(filled), place):
        word = np.uint32(indices[entry])
        data[entry], tally[word] = tally[word], 0
    return np.int64(place)  # type: ignore[return-value]


@inner_loop
def _trailing_zeros(bits: np.uint64) -> np.uint64:
    """LLVM knows this loop, and replaces it by the processor's own count."""
    below, count = ~bits & (bits - np.uint64(1)), np.uint64(0)
    while below:
        below >>= np.uint64(1)
        count += np.uint64(1)
    return count
