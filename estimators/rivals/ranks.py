"""Two published estimates of the rank of a matrix of counts, to set our choice of K against."""

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.sparse import csr_array
from scipy.special import ndtri

from topicrates.estimators.corpus import Corpus, check_counts, word_totals
from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.numerics.eigen import top_eigenpairs
from topicrates.estimators.numerics.gram import scaled_gram

MOST_SIDE = 5000  # biwhitening needs every eigenvalue of a dense square matrix of the shorter side
MOST_SCALINGS = 200
FEWEST_DOCS = 10  # both methods leave out a word that occurs in fewer documents


def biwhitened_rank(corpus: Corpus, is_adaptive: bool = True) -> int:
    """The eigenvalues above Marchenko and Pastur's edge after biwhitening (Landa, Zhang and Kluger 2022).

    Rows and columns are scaled until the estimated variances average 1 in each. The variances are the counts
    X, as under Poisson's law. If `is_adaptive`, they are a ((1 - b) X + b X^2): a matches the median
    eigenvalue to the law's, and b brings the spectrum nearest to the law in Kolmogorov's distance.

    Departures
    ----------
    - b is one of 0, 0.1, ..., 1.
    - Sparse counts may have no exact scaling, so words of under 10 documents are left out, and the scaling
      stops after 200 steps.
    """
    corpus = _widespread(corpus)
    counts = (corpus.counts if corpus.n_docs >= corpus.n_words else corpus.counts.T).astype(float).tocsr()
    long, short = counts.shape
    if short > MOST_SIDE:
        raise ValueError(f"biwhitening takes at most {MOST_SIDE:,} words or documents; both are more")
    grid, law = _marchenko_pastur(short / long)
    if not is_adaptive:
        return int((_whitened_values(counts, 0) > grid[-1]).sum())
    spectra = [_whitened_values(counts, share) for share in np.linspace(0, 1, 11)]
    spectra = [values * np.interp(0.5, law, grid) / np.median(values) for values in spectra]
    steps = (np.arange(short) + 0.5) / short
    nearest = min(spectra, key=lambda values: np.abs(np.interp(values, grid, law) - steps).max())
    return int((nearest > grid[-1]).sum())


def _widespread(corpus: Corpus) -> Corpus:
    return Corpus.of(check_counts(corpus.counts[:, np.bincount(corpus.counts.indices) >= FEWEST_DOCS]))


def _whitened_values(counts: csr_array, share: float) -> Floats:
    """The eigenvalues, rising, under Sinkhorn and Knopp's scaling of (1 - share) X + share X^2."""
    variances, (long, short) = (1 - share) * counts + share * counts.power(2), counts.shape
    columns = np.ones(short)
    for _ in range(MOST_SCALINGS):
        rows = short / (variances @ columns)
        before, columns = columns, long / (rows @ variances)
        if np.allclose(before, columns, rtol=1e-6, atol=0):
            break
    scaled = csr_array(counts * np.sqrt(rows)[:, None] * np.sqrt(columns))
    blocks = (scaled[start : start + short].toarray() for start in range(0, long, short))
    return np.linalg.eigvalsh(sum(block.T @ block for block in blocks) / long)


def _marchenko_pastur(aspect: float) -> tuple[Floats, Floats]:
    """Points from one edge of the law to the other, and its distribution function at them."""
    angles = np.linspace(0, np.pi, 2001)
    grid = 1 + aspect - 2 * aspect**0.5 * np.cos(angles)
    law = cumulative_trapezoid(np.sin(angles) ** 2 / np.maximum(grid, 1e-300), initial=0)
    return grid, law / law[-1]


def split_rank(
    corpus: Corpus,
    most: int,
    rng: np.random.Generator,
    n_splits: int = 10,
    held_out: float = 0.1,
    level: float = 0.05,
) -> int:
    """The singular vectors, up to `most`, that held-out tokens confirm (Chen, Roch, Rohe and Yu 2021).

    The vectors are those of the other tokens' Laplacian. The count ends before the first whose
    z score, averaged over the splits, is not significant. The defaults are those of the authors' package.

    Departures
    ----------
    - Words of under 10 documents are left out. The authors regularise instead, which hides rare anchors.
    """
    counts = _widespread(corpus).counts
    most = min(most, *counts.shape)
    scores = np.zeros(most)
    for _ in range(n_splits):
        test = csr_array((rng.binomial(counts.data, held_out), counts.indices, counts.indptr), counts.shape)
        docs, words = _laplacian_vectors(csr_array(counts - test, dtype=np.int32), most, rng)
        variances = held_out * (docs**2 * (counts @ words**2)).sum(axis=0)
        scores += (docs * np.asarray(test @ words)).sum(axis=0) / np.sqrt(variances) / n_splits
    return int(np.cumprod(scores > -ndtri(level)).sum())


def _laplacian_vectors(counts: csr_array, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The leading left and right singular vectors, up to their lengths."""
    lengths, totals = counts @ np.ones(counts.shape[1]), word_totals(counts)
    scale, root = 1 / lengths.clip(1), np.sqrt(totals.clip(1))[:, None]
    words = top_eigenpairs(scaled_gram(counts, scale, root), len(root), count, rng, tolerance=1e-3)[1]
    return np.sqrt(scale)[:, None] * (counts @ (words / root)), words
