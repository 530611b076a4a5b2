import tracemalloc
import zlib

import numpy as np
import pytest
from helpers import truth_of
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from scipy import stats

from topicrates.simulate import sample_counts
from topicrates.simulate.variates import binomial

TOPICS = np.array([[0.5, 0.3, 0.2, 0, 0], [0, 0.1, 0.2, 0.7, 0]])
MIX = np.array([0.3, 0.7])


@njit  # handing a generator to compiled code costs far more than a draw
def draw_binomials(rng, trials, chance, size):
    return np.array([binomial(rng, trials, chance) for _ in range(size)])


def draw_rows(n_docs, length, rng):
    return sample_counts(TOPICS, np.tile(MIX, (n_docs, 1)), length, rng).toarray()


@pytest.mark.parametrize(
    ("trials", "chance"),
    [(3, 0.5), (39, 0.5), (41, 0.5), (200, 0.87), (5000, 0.1), (10**9, 1e-8), (10**9, 0.3)],
)
def test_binomial_law(trials, chance):
    draws = draw_binomials(np.random.Generator(np.random.SFC64(1)), trials, chance, 200_000)
    law = stats.binom(trials, chance)
    edges = np.unique(law.ppf([1e-4, 1e-3, *np.linspace(0.01, 0.99, 40), 0.999]))
    edges = edges[edges < trials]
    observed = np.bincount(np.searchsorted(edges, draws), minlength=edges.size + 1)
    assert stats.chisquare(observed, draws.size * np.diff([0, *law.cdf(edges), 1])).pvalue > 1e-4


def test_joint_law_of_a_short_document(rng):
    rows, observed = np.unique(draw_rows(200_000, 3, rng), axis=0, return_counts=True)
    assert len(rows) == 20  # every way to spend 3 tokens on the 4 possible words
    expected = 200_000 * stats.multinomial.pmf(rows, 3, MIX @ TOPICS)
    assert stats.chisquare(observed, expected).pvalue > 1e-4


@pytest.mark.parametrize("length", [2, 40, 60, 100_000])
def test_means_and_covariances(length, rng):
    n_docs, d = 100_000, (MIX @ TOPICS)[:4]
    rows = draw_rows(n_docs, length, rng)
    assert not rows[:, 4].any()
    centred = rows[:, :4] - length * d
    products = (centred[:, :, None] * centred[:, None, :]) - length * (np.diag(d) - np.outer(d, d))
    between_documents = centred[1:] * centred[:-1]
    for zero_mean in (centred, products, between_documents):
        assert np.all(np.abs(zero_mean.mean(axis=0)) < 4.5 * zero_mean.std(axis=0) / np.sqrt(n_docs))


def test_word_frequencies_over_a_large_vocabulary(rng):
    truth = truth_of(n_words=9000, n_docs=10_000, frequencies="zipf")
    observed = sample_counts(truth.topics, truth.weights, 100, rng).sum(axis=0)
    assert stats.chisquare(observed, 100 * truth.weights.sum(axis=0) @ truth.topics).pvalue > 1e-4


@given(st.integers(1, 200), st.integers(1, 6), st.lists(st.integers(0, 3000), min_size=1, max_size=8))
def test_rows_are_sorted_and_have_their_lengths(n_words, n_topics, lengths):
    rng = np.random.default_rng(0)
    topics, weights = (
        rng.dirichlet([0.05] * n_words, n_topics),
        rng.dirichlet([0.05] * n_topics, len(lengths)),
    )
    counts = sample_counts(topics, weights, lengths, rng)
    assert counts.sum(axis=1).tolist() == lengths
    assert np.all(counts.data > 0)
    assert all(np.all(np.diff(row) > 0) for row in np.split(counts.indices, counts.indptr[1:-1]))


def test_the_generator_decides_the_draw():
    rng = np.random.default_rng(1)
    first, second = draw_rows(20, 9, rng), draw_rows(20, 9, rng)
    assert np.array_equal(first, draw_rows(20, 9, np.random.default_rng(1)))
    assert not np.array_equal(first, second)


def test_a_seed_keeps_its_counts():
    """Stored rows and committed results rest on these draws."""
    topics = np.arange(1, 601).reshape(3, 200) ** 3.0
    topics /= topics.sum(axis=1, keepdims=True)
    lengths = np.tile([0, 3, 100, 1500, 5000], 20)
    counts = sample_counts(topics, np.tile([0.01, 0.3, 0.69], (100, 1)), lengths, np.random.default_rng(0))
    assert zlib.crc32(counts.toarray().astype("<i4").tobytes()) == 1350488071


def test_memory_follows_the_tokens(rng):
    truth = truth_of(n_words=100_000, n_docs=50_000)
    draw_rows(1, 1, rng)
    tracemalloc.start()
    sample_counts(truth.topics, truth.weights, 5, rng)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6


@pytest.mark.parametrize(
    ("topics", "weights", "lengths", "message"),
    [
        (TOPICS.T, [MIX], 5, "each row of topics must sum to one"),
        (TOPICS, [[1.5, -0.5]], 5, "negative or NaN"),
        (TOPICS, [[np.nan, 1]], 5, "negative or NaN"),
        (TOPICS, [[1, 0, 0]], 5, "K x p"),
        (TOPICS, [MIX], 2.5, "whole numbers"),
        (TOPICS, [MIX], [1, 2], "one number or 1"),
    ],
)
def test_bad_input_is_named(topics, weights, lengths, message, rng):
    with pytest.raises(ValueError, match=message):
        sample_counts(topics, weights, lengths, rng)
