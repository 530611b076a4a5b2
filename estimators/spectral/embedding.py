"""Singular vectors of the normalised frequencies, and the SCORE embedding of the words."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array

from topicrates.estimators.corpus import Corpus, count_word_groups
from topicrates.estimators.numerics.arrays import Floats, Numbers
from topicrates.estimators.numerics.eigen import TOLERANCE, check_rank, top_eigenpairs
from topicrates.estimators.numerics.gram import gram_product, scaled_gram
from topicrates.estimators.numerics.simd import WIDTH

SINGLE_PRECISION = 1e-4  # tolerances from here up cannot see the rounding error of float32
HEAD_START_ABOVE = 500_000  # nonzero counts
HEAD_START_SHARE = 1 / 8  # of the documents
RUN = 32  # neighbouring documents are drawn together, since memory is faster read in order


@dataclass(frozen=True, eq=False)
class Embedding:
    """The K leading left singular vectors Xi of M^(-1/2) D, and R (equation 10)."""

    singular_values: Floats  # K
    next_value: float  # a lower bound on singular value K + 1
    singular_vectors: Floats  # p x K
    points: Floats  # p x (K - 1)
    landmarks: Floats  # the points that vertex hunting sees: rare words count as one meta-word


def embed_words(
    counts: csr_array,
    doc_scale: Floats,
    word_scale: Floats,
    is_rare: Numbers,
    n_topics: int,
    rng: np.random.Generator,
    tolerance: float = TOLERANCE,
) -> Embedding:
    """Embed by the eigenvectors of M^(-1/2) X' diag(doc_scale) X M^(-1/2), with M = diag(word_scale).

    Words in `is_rare` are merged into one for the decomposition (Remark 1). Afterwards each gets a row
    of its own, by projecting its frequencies on the right singular vectors.
    """
    n_kept = int((~is_rare).sum())
    merged_word = np.where(is_rare, n_kept, np.cumsum(~is_rare) - 1)
    root = np.sqrt(np.bincount(merged_word, word_scale))[:, None]
    if len(root) < n_topics:
        raise ValueError(f"merging leaves {len(root)} words for {n_topics} topics: lower merge_below")
    merged = _merge_columns(counts, merged_word) if is_rare.any() else counts
    n_groups = count_word_groups(merged)
    if n_groups > n_topics:
        raise _disconnected(n_groups, n_topics)

    precision = np.float32 if tolerance >= SINGLE_PRECISION and counts.dtype == np.int32 else np.float64
    operator = scaled_gram(merged, doc_scale, root, precision)

    # Unlinked groups can share their top eigenvalue, and the block must be wide enough to hold them all.
    if merged.nnz > HEAD_START_ABOVE:
        others = _head_start(merged, doc_scale, root, max(n_groups, WIDTH) - 1, precision, rng)
    else:
        others = root * rng.random((len(root), n_groups - 1))
    guess = np.hstack([root, others])
    values, xi = top_eigenpairs(operator, len(root), n_topics, rng, guess, tolerance, n_spare=1)
    values, next_value = values[:n_topics], float(np.sqrt(values[n_topics:].max(initial=0)))
    check_rank(values, "the simplex is degenerate: the counts have rank {}", precision)
    # The solver's signs depend on its random start.
    xi = xi * np.sign(xi[np.abs(xi).argmax(axis=0), np.arange(n_topics)])
    rotation = _towards(xi.T @ root[:, 0]) if n_groups > 1 else np.eye(n_topics)
    landmarks = xi @ rotation
    if not landmarks[:, 0].min() > 1e-12:
        raise _disconnected(n_groups, n_topics)
    if is_rare.any():
        folded = gram_product(counts, doc_scale, (xi / root)[merged_word]) / values
        xi = np.where(is_rare[:, None], folded / np.sqrt(word_scale)[:, None], xi[merged_word])
    xi = xi @ rotation
    return Embedding(
        np.sqrt(values), next_value, xi, xi[:, 1:] / xi[:, :1], landmarks[:, 1:] / landmarks[:, :1]
    )


def _head_start(
    counts: csr_array,
    doc_scale: Floats,
    root: Floats,
    width: int,
    precision: DTypeLike,
    rng: np.random.Generator,
) -> Floats:
    """Random columns that lean towards the singular vectors, which saves the solver about one pass.

    Like those vectors they grow as `root`, and they have been through the operator of a few documents.
    """
    columns = rng.random((width, len(root))) - 0.5
    columns -= columns @ root**2 / (root**2).sum()  # else the first singular vector would swamp the image
    is_drawn = np.repeat(rng.random(doc_scale.size // RUN + 1) < HEAD_START_SHARE, RUN)[: doc_scale.size]
    image = gram_product(counts, doc_scale * is_drawn, columns.T, precision) / root
    start = root * columns.T
    # Some of the start stays, since the documents drawn may miss a whole topic.
    return image / (np.linalg.norm(image) or 1) + 0.25 * start / np.linalg.norm(start)


def _merge_columns(counts: csr_array, merged_word: Numbers) -> csr_array:
    # Repeated indices stay unsummed: the products and the search for groups treat them alike.
    indices = merged_word.astype(np.int32)[counts.indices]
    return csr_array((counts.data, indices, counts.indptr), shape=(counts.shape[0], merged_word.max() + 1))


def _towards(direction: Floats) -> Floats:
    """A rotation whose first column points along `direction`.

    With unlinked groups of words the top singular vector covers only one of them. Any positive vector
    in the span serves as SCORE's denominator, such as the projection of M^(1/2) 1.
    """
    rotation = np.linalg.qr(direction[:, None], mode="complete")[0]
    return rotation * np.sign(rotation[:, 0] @ direction)


def _disconnected(n_groups: int, n_topics: int) -> ValueError:
    groups = f"{n_groups} groups that no document links" if n_groups > 1 else "groups that are barely linked"
    more = f"at least {n_groups}" if n_groups > n_topics else f"more than {n_topics}"
    return ValueError(
        f"the vocabulary is disconnected: its words fall into {groups}, and {n_topics} singular vectors "
        f"do not reach them all. Ask for {more} topics, fit each group apart, or use the estimator plsi, "
        "which needs no links. If the documents should share words, check how they were split into words"
    )


def statistical_tolerance(corpus: Corpus) -> float:
    """2% of sqrt(p / tokens). No singular vector but the first has a sampling error below that root."""
    return 0.02 * (corpus.n_words / corpus.lengths.sum()) ** 0.5
