"""Documents that are not drawn from the topics: copies of one document, and outliers."""

import numpy as np
from scipy.sparse import csr_array, vstack

from topicrates.simulate.bursts import sample_bursty_counts
from topicrates.simulate.model import Model
from topicrates.simulate.truth import Truth

OUTLIER_CONCENTRATION = 10  # an outlier of 100 tokens then has about 24 distinct words


def with_strays(
    model: Model, truth: Truth, counts: csr_array, rng: np.random.Generator
) -> tuple[Truth, csr_array]:
    """Replace the last documents by copies, then outliers. The truth keeps only the documents before them."""
    if (kept := model.n_genuine) == model.n_docs:
        return truth, counts
    rows = np.append(np.arange(kept), np.full(model.n_duplicates, rng.integers(kept)))
    parts = [counts[rows], _draw_outliers(model, rng)] if model.n_outliers else [counts[rows]]
    return Truth(truth.topics, truth.weights[:kept], truth.lengths[:kept]), vstack(parts, format="csr")


def _draw_outliers(model: Model, rng: np.random.Generator) -> csr_array:
    """Each outlier has its own Dirichlet word distribution, which is the law of bursts from a flat topic."""
    flat = np.full((1, model.n_words), 1 / model.n_words)
    outliers = Truth(flat, np.ones((model.n_outliers, 1)), np.full(model.n_outliers, model.outlier_tokens))
    return sample_bursty_counts(outliers, 1 / OUTLIER_CONCENTRATION, rng)
