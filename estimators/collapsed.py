"""Collapsed variational updates (CVB0, Asuncion et al. 2009), with priors learnt from the counts.

Each token's topic is inferred from all the other tokens, so the normaliser of its update is a
leave-one-out prediction of it. The priors climb that predictive likelihood.
"""

import numpy as np
from numba import njit

from topicrates.estimators.arrays import Floats, Ints, Numbers, clip_to_simplex
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.lanes import WIDTH, aligned_zeros, load, multiply_add, padded, spread, store, total

MAX_BYTES = 16 * 10**9
PRIOR_POWER = 3  # the plain fixed-point update of a prior crawls


def refine_topics(
    corpus: Corpus, topics: Floats, weights: Floats, n_passes: int, word_prior: float | None
) -> tuple[Floats, Floats]:
    """K x p topics after `n_passes` from `topics` and `weights`, and the Dirichlet prior of the weights.

    `word_prior` is the pseudo-count of each word in each topic, or None to learn it.
    """
    counts, n_topics = corpus.counts, len(topics)
    parts = counts.indptr, counts.indices, counts.data
    by_word, by_doc = padded(topics.T, np.float32), padded(weights, np.float32)
    if (size := 4 * counts.nnz * by_word.shape[1]) > MAX_BYTES:
        raise ValueError(f"refining needs {size / 1e9:.0f} GB, and the limit is {MAX_BYTES / 1e9:.0f}")
    shares = aligned_zeros(counts.nnz, by_word.shape[1], np.float32)
    # A word's pseudo-count has a constant part and a part that follows its frequency.
    shapes = np.stack([np.ones(corpus.n_words), corpus.frequencies * corpus.n_words])
    strengths = np.array([0.02, 0.02] if word_prior is None else [word_prior, 0])
    alpha = np.full(n_topics, 1 / n_topics)
    relative = shapes[1].astype(np.float32)

    def run(pseudo_counts: Floats, alpha: Floats, scale: Floats, own: float) -> Floats:
        nonlocal by_word
        table = padded(np.stack([alpha, scale]), np.float32)
        new_by_word, pulls = (
            aligned_zeros(len(by_word), by_word.shape[1], np.float32),
            np.zeros((3, by_word.shape[1])),
        )
        pseudo = pseudo_counts.astype(np.float32)
        _update(*parts, shares, by_doc, by_word, new_by_word, pseudo, relative, table, own, pulls)
        by_word = new_by_word
        return pulls[:, :n_topics]

    run(np.zeros(corpus.n_words), np.zeros(n_topics), np.ones(n_topics), 0.0)
    for _ in range(n_passes):
        sizes = np.ones(corpus.n_words) @ by_word[:, :n_topics]
        scale = 1 / (sizes + corpus.n_words * strengths.sum())
        pulls = run(strengths @ shapes, alpha, scale, 1.0)
        ratio = pulls[0] / (corpus.lengths / (corpus.lengths - 1 + alpha.sum()).clip(1e-3)).sum()
        alpha = (alpha * ratio.clip(0.7, 1.4) ** PRIOR_POWER).clip(1e-3, 1e3)
        if word_prior is None:
            ratio = pulls[1:].sum(axis=1) / (corpus.n_words * (sizes @ scale))
            strengths = (strengths * ratio.clip(0.7, 1.4) ** PRIOR_POWER).clip(1e-4, 1e3)
    return clip_to_simplex(by_word[:, :n_topics].T + strengths @ shapes), alpha


@njit(cache=True, error_model="numpy")
def _update(
    indptr: Ints,
    indices: Ints,
    data: Numbers,
    shares: Floats,
    by_doc: Floats,
    by_word: Floats,
    new_by_word: Floats,
    pseudo: Floats,
    relative: Floats,
    table: Floats,
    own: float,
    pulls: Floats,
) -> None:
    """One pass. `table` holds alpha and each topic's 1/size; `own` is how much of a token to leave out.

    `pulls` gets the gradients of the predictive likelihood in alpha and in the two word priors.
    """
    width = by_word.shape[1]
    zero, one, minus = spread(shares, 0.0), spread(shares, 1.0), spread(shares, -own)
    inverses, sums = np.empty(len(by_word), np.float32), np.zeros((3, width), np.float32)
    for i in range(len(by_doc)):
        start, stop = np.int64(indptr[i]), np.int64(indptr[i + 1])
        words = indices[start:stop]
        for t in range(words.size):
            word, norm = np.uint32(words[t]), zero
            for k in range(0, width, WIDTH):
                old = load(shares, (start + t) * width + k)
                in_word = multiply_add(minus, old, load(by_word, word * width + k))
                in_word = multiply_add(one, in_word, spread(shares, pseudo[word]))
                in_doc = multiply_add(
                    one, multiply_add(minus, old, load(by_doc, i * width + k)), load(table, k)
                )
                norm = multiply_add(in_word, multiply_add(in_doc, load(table, width + k), zero), norm)
            inverses[t] = np.float32(1) / max(total(norm), np.float32(1e-30))
        for k in range(0, width, WIDTH):
            doc, alpha, scale = load(by_doc, i * width + k), load(table, k), load(table, width + k)
            new_doc, on_alpha, on_constant, on_frequency = zero, zero, zero, zero
            for t in range(words.size):
                word, place = np.uint32(words[t]), (start + t) * width + k
                old, count = load(shares, place), spread(shares, data[np.uint64(start + t)])
                in_word = multiply_add(minus, old, load(by_word, word * width + k))
                in_word = multiply_add(one, in_word, spread(shares, pseudo[word]))
                in_doc = multiply_add(one, multiply_add(minus, old, doc), alpha)
                factor = multiply_add(scale, spread(shares, inverses[t]), zero)
                new = multiply_add(multiply_add(in_word, in_doc, zero), factor, zero)
                store(shares, place, new)
                new_doc = multiply_add(count, new, new_doc)
                place = word * width + k
                store(new_by_word, place, multiply_add(count, new, load(new_by_word, place)))
                factor = multiply_add(count, factor, zero)
                on_alpha = multiply_add(in_word, factor, on_alpha)
                factor = multiply_add(in_doc, factor, zero)
                on_constant = multiply_add(one, factor, on_constant)
                on_frequency = multiply_add(spread(shares, relative[word]), factor, on_frequency)
            store(by_doc, i * width + k, new_doc)
            store(sums, k, on_alpha)
            store(sums, width + k, on_constant)
            store(sums, 2 * width + k, on_frequency)
        for row in range(3):
            for k in range(width):
                pulls[row, k] += sums[row, k]
