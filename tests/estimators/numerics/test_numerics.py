import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array, random_array
from scipy.sparse.csgraph import connected_components

from topicrates.estimators import VERTEX_HUNTERS
from topicrates.estimators.corpus import check_counts, count_word_groups
from topicrates.estimators.numerics.eigen import top_eigenpairs
from topicrates.estimators.numerics.gram import gram_product
from topicrates.estimators.numerics.likelihood import likelihood_gradients
from topicrates.estimators.numerics.simplex import simplex_least_squares
from topicrates.estimators.topic_score.sketching import best_subset


def random_counts(rng, density=0.3):
    return check_counts(random_array((30, 25), density=density, rng=rng))


@given(st.integers(1, 20))
def test_compiled_passes_agree_with_dense_algebra(width):
    rng = np.random.default_rng(width)
    counts, scale, block, weights = (
        random_counts(rng),
        rng.random(30),
        rng.random((25, width)),
        rng.random((30, width)),
    )
    dense = counts.toarray()
    np.testing.assert_allclose(gram_product(counts, scale, block), (dense.T * scale) @ dense @ block)
    ratios = dense / (weights @ block.T)
    by_topic, by_weight = likelihood_gradients(counts, block.T, weights)
    np.testing.assert_allclose(by_topic, weights.T @ ratios)
    np.testing.assert_allclose(by_weight, ratios @ block)


@pytest.mark.parametrize(
    ("data", "indices", "indptr"),
    [
        ([1, 2, 3], [0, 2, 1], [0, 2, 2, 3]),  # canonical, with an empty row
        ([1, 2, 3], [2, 0, 1], [0, 2, 2, 3]),
        ([1, 2, 3], [1, 1, 2], [0, 0, 2, 3]),
        ([0, 2, 3], [0, 1, 2], [0, 1, 2, 3]),
        ([1, 2, 0], [0, 1, 2], [0, 1, 2, 3]),
    ],
)
def test_counts_in_32_bits_are_made_canonical(data, indices, indptr):
    counts = csr_array(tuple(np.array(part, np.int32) for part in (data, indices, indptr)), shape=(3, 3))
    checked, expected = check_counts(counts), csr_array(counts.toarray())
    for part in ("data", "indices", "indptr"):
        np.testing.assert_array_equal(getattr(checked, part), getattr(expected, part))


@pytest.mark.parametrize(
    ("part", "place", "value"),
    [("indices", 0, -1), ("indices", 3, 2), ("indptr", 1, 9), ("indptr", 1, -1), ("data", 0, -1)],
)
def test_broken_counts_in_32_bits_are_refused(part, place, value):
    counts = check_counts(np.ones((2, 2)))
    getattr(counts, part)[place] = value
    with pytest.raises(ValueError, match=r"indices|indptr|negative"):
        check_counts(counts)


@pytest.mark.parametrize(
    ("value", "fault"), [(-1, "negative"), (np.nan, "not a number"), (np.inf, "infinite")]
)
def test_a_bad_count_is_located(value, fault):
    with pytest.raises(ValueError, match=rf"counts\[2, 1\].* is {fault}"):
        check_counts([[0.5, 3e9], [0, 0], [0, value]])


@given(st.floats(0.01, 0.2))
def test_word_groups_agree_with_csgraph(density):
    counts = random_counts(np.random.default_rng(0), density)
    assert count_word_groups(counts) == connected_components(counts.T @ counts)[0]


@pytest.mark.parametrize(
    ("spectrum", "count"),
    [
        (np.linspace(1, 0, 400), 5),  # no gap: needs restarts
        (np.r_[5, 4, 3, -np.linspace(0, 50, 397)], 3),  # algebraic order, not magnitude
        (np.r_[9, np.ones(19), np.zeros(380)], 20),  # more copies than a block holds
        (np.r_[1, 1, 1, 1e-6, np.zeros(396)], 4),
        (0.97 ** np.arange(400), 40),
    ],
)
def test_eigenpairs(spectrum, count, rng):
    basis = np.linalg.qr(rng.normal(size=(400, 400)))[0]
    matrix = (basis * spectrum) @ basis.T
    values, vectors = top_eigenpairs(lambda block: matrix @ block, 400, count, rng)
    np.testing.assert_allclose(values, spectrum[:count], atol=1e-10)
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=1e-8)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(count), atol=1e-10)


@given(st.integers(1, 12), st.integers(1, 12))
def test_simplex_least_squares_meets_its_optimality_conditions(size, dimension):
    rng = np.random.default_rng(size + dimension)
    vertices, points = rng.normal(size=(size, dimension)), rng.normal(size=(50, dimension))
    w = simplex_least_squares(vertices @ vertices.T, points @ vertices.T)
    gradient = (w @ vertices - points) @ vertices.T
    assert w.min() >= 0
    np.testing.assert_allclose(w.sum(axis=1), 1)
    np.testing.assert_allclose((w * gradient).sum(axis=1), gradient.min(axis=1), atol=1e-7)


@pytest.mark.parametrize("name", VERTEX_HUNTERS)
def test_hunters_find_a_noisy_triangle(name, rng):
    vertices = np.array([[1.0, 1], [2, 4], [5, 2]])
    mixtures = np.vstack([np.repeat(np.eye(3), 60, axis=0), rng.dirichlet([2, 2, 2], 400)])
    found = VERTEX_HUNTERS[name](mixtures @ vertices + rng.normal(0, 0.02, (580, 2)), 3, rng)
    assert np.linalg.norm(found[:, None] - vertices, axis=2).min(axis=0).max() < 0.1


@pytest.mark.parametrize("size", [3, 20])
def test_subset_search_finds_the_corners(size, rng):
    corners = rng.normal(size=(size, size - 1))
    candidates = rng.permutation(np.vstack([corners, rng.dirichlet(np.ones(size), 10) @ corners]))
    found, gap = best_subset(candidates, size)
    assert gap < 1e-12
    np.testing.assert_array_equal(np.sort(found, axis=0), np.sort(corners, axis=0))
