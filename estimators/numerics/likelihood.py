"""The multinomial likelihood of a topic model, and accelerated EM to maximise it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from topicrates.estimators.numerics.arrays import Floats, Ints, Numbers, clip_to_simplex
from topicrates.estimators.numerics.compiling import compiled
from topicrates.estimators.numerics.simd import WIDTH, aligned_zeros, load, padded, spread, store, total

FLOOR = 1e-16  # a parameter held here can still grow back, and is never a slow subnormal number


def softened(rows: Floats, flat: Floats | float) -> Floats:
    """A warm start with a little of a flat one in it, since updates that multiply never leave 0."""
    return 0.98 * rows + 0.02 * flat


def likelihood_gradients(counts: csr_array, topics: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Gradients of sum_ij X_ij log (weights @ topics)_ij in the topics (K x p) and the weights (n x K).

    A parameter times its gradient is its expected count, which is all that an EM step needs.
    """
    by_word, by_doc = padded(topics.T), padded(weights)
    word_sums, doc_sums = aligned_zeros(*by_word.shape), aligned_zeros(*by_doc.shape)
    _gradient_pass(counts.indptr, counts.indices, counts.data, by_word, by_doc, word_sums, doc_sums)
    return word_sums[:, : len(topics)].T, doc_sums[:, : len(topics)]


@dataclass(frozen=True, eq=False)
class FixedPoint:
    point: Floats
    n_steps: int
    converged: bool


def accelerate_em(
    step: Callable[[Floats], Floats], start: Floats, tolerance: float, max_steps: int
) -> FixedPoint:
    """Iterate an EM map on positive parameters with SQUAREM (Varadhan and Roland 2008).

    Stops when a step moves the parameters by under `tolerance` of their total, in l1.
    """
    point, longest, n_steps = start, 4.0, 0
    first = step(point)
    while n_steps < max_steps:
        change = first - point
        if np.abs(change).sum() <= tolerance * first.sum():
            return FixedPoint(first, n_steps, True)
        second = step(first)
        bend = second - first - change
        stride = np.clip(np.linalg.norm(change) / max(float(np.linalg.norm(bend)), 1e-300), 1, longest)
        # EM never leaves 0, so a leap stops short of it.
        leap = step(np.maximum(point + 2 * stride * change + stride**2 * bend, second / 10))
        after = step(leap)
        n_steps += 3
        if np.linalg.norm(after - leap) <= 3 * np.linalg.norm(change):
            point, first, longest = leap, after, longest * 2 if stride == longest else longest
        else:
            point, first, longest, n_steps = second, step(second), max(longest / 4, 1.0), n_steps + 1
    return FixedPoint(first, n_steps, False)


@compiled(error_model="numpy")
def _gradient_pass(
    indptr: Ints,
    indices: Ints,
    data: Numbers,
    by_word: Floats,
    by_doc: Floats,
    word_sums: Floats,
    doc_sums: Floats,
) -> None:
    width, zero = by_word.shape[1], spread(by_word, 0.0)
    ratios = np.empty(len(by_word))
    for i in range(len(by_doc)):
        words, row = indices[indptr[i] : indptr[i + 1]], data[indptr[i] : indptr[i + 1]]
        for t in range(words.size):
            rate = zero
            for k in range(0, width, WIDTH):
                rate = load(by_word, words[t] * width + k) * load(by_doc, i * width + k) + rate
            ratios[t] = row[t] / max(total(rate), 1e-100)
        for k in range(0, width, WIDTH):
            weight, pull = load(by_doc, i * width + k), zero
            for t in range(words.size):
                place, ratio = words[t] * width + k, spread(by_word, ratios[t])
                pull = ratio * load(by_word, place) + pull
                store(word_sums, place, ratio * weight + load(word_sums, place))
            store(doc_sums, i * width + k, pull)


def maximise_jointly(
    counts: csr_array, topics: Floats, weights: Floats, tolerance: float, max_steps: int
) -> FixedPoint:
    """The K x p topics that EM reaches from positive `topics` and `weights`."""
    n_topics, n_words = topics.shape
    # Topics and weights get the same total, so that both count in the extrapolation and the stopping rule.
    doc_mass = n_topics / len(weights)

    def pack(topics: Floats, weights: Floats) -> Floats:
        point = np.concatenate([topics.ravel(), doc_mass * weights.ravel()])
        return np.maximum(point, FLOOR, out=point)

    def unpack(point: Floats) -> tuple[Floats, Floats]:
        return point[: topics.size].reshape(n_topics, n_words), point[topics.size :].reshape(-1, n_topics)

    def step(point: Floats) -> Floats:
        topics, weights = unpack(point)
        by_topic, by_doc = likelihood_gradients(counts, topics, weights)
        return pack(clip_to_simplex(topics * by_topic), clip_to_simplex(weights * by_doc))

    result = accelerate_em(step, pack(topics, weights), tolerance, max_steps)
    return FixedPoint(unpack(result.point)[0], result.n_steps, result.converged)
