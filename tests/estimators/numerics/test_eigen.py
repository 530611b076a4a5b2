"""The eigensolver on spectra with repeated values, against LAPACK, and the check on rank."""

import numpy as np
import pytest

from topicrates.estimators.numerics.eigen import check_rank, top_eigenpairs

SIZE = 600  # too large for the dense route, even with a block of 40 columns


def clustered_spectrum(rng, tolerance):
    """A few clusters, exact or about as wide as `tolerance`, then distinct values and a tail."""
    parts = [[rng.choice([1.5, 9, 1000])]]
    for level in rng.uniform(0.5, 1, rng.integers(1, 4)):
        spread = rng.choice([0, min(tolerance * 10 ** rng.uniform(-3, 3), 0.1)])
        copies = rng.integers(2, 25)
        parts.append(level * (1 + spread * rng.random(copies) * (rng.random(copies) < rng.choice([0.2, 1]))))
    head = np.concatenate([*parts, rng.uniform(0.3, 0.5, rng.integers(15))])
    tail = rng.choice([0, 0.005, 0.3, -0.005, -5]) * rng.random(SIZE - len(head))
    return np.r_[head, tail] - rng.choice([0, 0, 0, 0.7]), int(rng.integers(2, min(len(head) + 3, 41)))


def assert_matches_lapack(spectrum, count, tolerance, rng, is_guessed=False):
    normal = rng.normal(size=SIZE)
    reflection = np.eye(SIZE) - 2 * np.outer(normal, normal) / (normal @ normal)
    matrix = (reflection * spectrum) @ reflection
    expected, exact_vectors = np.linalg.eigh(matrix)
    guess = exact_vectors[:, -1:] if is_guessed else None
    values, vectors = top_eigenpairs(matrix.__matmul__, SIZE, count, rng, guess, tolerance)
    floor = 1e-11 * np.abs(spectrum).max()
    np.testing.assert_allclose(values, expected[::-1][:count], rtol=5 * tolerance, atol=floor)
    residuals = np.linalg.norm(matrix @ vectors - vectors * values, axis=0)
    assert np.all(residuals <= tolerance * np.abs(values) + floor)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(count), atol=1e-9)


@pytest.mark.parametrize("tolerance", [1e-9, 1e-6, 1e-3])
def test_eleven_copies_are_all_found(tolerance):
    spectrum = np.r_[9, np.ones(11), np.linspace(0.5, 0.3, 12), np.linspace(0.005, 0, SIZE - 24)]
    assert_matches_lapack(spectrum, 12, tolerance, np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("tolerance", [1e-9, 1e-6, 1e-3])
def test_clustered_spectra_match_lapack(tolerance, seed):
    rng = np.random.default_rng([seed, round(1 / tolerance)])
    assert_matches_lapack(*clustered_spectrum(rng, tolerance), tolerance, rng, is_guessed=seed % 2)


@pytest.mark.parametrize("ratio", [0.9, 0.997])
def test_distinct_values_need_no_wide_block(ratio):
    spectrum, widths = ratio ** np.arange(SIZE), set()

    def operator(block):
        widths.add(block.shape[1])
        return spectrum[:, None] * block

    top_eigenpairs(operator, SIZE, 30, np.random.default_rng(0), tolerance=1e-3)
    assert widths == {8}


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_rounding_error_is_not_taken_for_rank(precision):
    rng = np.random.default_rng(0)
    factor = rng.random((SIZE, 3))
    matrix = (factor @ factor.T).astype(precision)
    values = top_eigenpairs(
        lambda block: (matrix @ block.astype(precision)).astype(float), SIZE, 3, rng, None, 1e-4, 1
    )[0]
    check_rank(values[:3], "rank {}", precision)
    with pytest.raises(ValueError, match="rank 3, not enough for n_topics = 4"):
        check_rank(values, "rank {}", precision)
