"""Documents that are no draws from the topics: copies, lone outliers, and small groups of outliers."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr
from scipy.special import gammainc, gammaln, ndtri, stdtrit, xlogy

from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats, Ints, Numbers
from topicrates.estimators.numerics.eigen import top_eigenpairs
from topicrates.estimators.numerics.gram import scaled_gram
from topicrates.estimators.numerics.products import doc_sums
from topicrates.estimators.numerics.simd import WIDTH
from topicrates.estimators.spectral.decomposition import OUTLYING, Decomposition
from topicrates.estimators.spectral.significance import SURE, chance
from topicrates.estimators.spectral.spectral_noise import edge_between
from topicrates.estimators.spectral.squares import square_sums

TOLERANCE = 0.02  # of the iterations, which only sort documents


@dataclass(frozen=True, eq=False)
class Placement:
    """The documents against a span."""

    lengths: Floats
    scores: Floats  # n x its dimension: the coordinates of y_i
    dispersions: Floats  # the squared distance of y_i from it, over what multinomial noise gives

    @classmethod
    def of(cls, corpus: Corpus, vectors: Floats, scale: Floats, energies: Floats) -> "Placement":
        """`vectors` are orthonormal, and `energies` are |y_i|^2, both with diag(`scale`) for M."""
        outside = np.maximum(1 - (vectors**2).sum(axis=1), 0) / scale  # one token's squared distance
        sums = doc_sums(corpus.counts, np.column_stack([vectors / np.sqrt(scale)[:, None], outside]))
        scores, expected = sums[:, :-1] / np.sqrt(corpus.lengths)[:, None], sums[:, -1] / corpus.lengths
        distances = np.maximum(energies - np.einsum("ij,ij->i", scores, scores), 0)
        # A document's own tokens say too little when they happen to miss the rare words.
        return cls(corpus.lengths, scores, distances / np.maximum(expected, max(expected.mean(), 1)))

    def outliers(self, factor: float = OUTLYING) -> Numbers:
        """A mask of the documents whose dispersion is surely above the others', and `factor` times theirs."""
        if self.dispersions.max() <= factor:
            return np.zeros(self.dispersions.size, dtype=bool)
        logs = np.log(np.maximum(self.dispersions, np.finfo(float).tiny))
        # Neither many short documents nor a few long ones may set the standard.
        votes = np.minimum(self.lengths, self.lengths.mean())
        middle, upper = np.quantile(logs, [0.5, 0.75], weights=votes, method="inverted_cdf")
        # A spread read from one quartile is as uncertain as the standard deviation of a fifth of the values.
        reach = -stdtrit(logs.size / 5, chance(logs.size)) * (upper - middle) / ndtri(0.75)
        return np.asarray(logs > max(middle, 0) + max(reach, np.log(factor)))


def is_suspect(fit: Decomposition) -> bool:
    """Whether K topics and noise leave anything unexplained."""
    if fit.has_excess:
        return True
    return bool(Placement.of(fit.merged, fit.vectors, fit.merged.frequencies, fit.energies).outliers().any())


def place_robustly(fit: Decomposition, rng: np.random.Generator) -> Placement:
    """Against a span that no single document has bent: K vectors, and any more that documents share."""
    corpus, n_topics = fit.merged, fit.vectors.shape[1]
    counts, lengths = corpus.counts, corpus.lengths
    # A row with 1 + sqrt(n / p) times the others' energy can raise a singular value alone.
    energies = np.maximum(fit.energies - lengths, corpus.n_words)
    weights = np.minimum(np.median(energies) * (1 + (corpus.n_docs / corpus.n_words) ** 0.5) / energies, 1)
    scale = np.maximum((weights / lengths) @ counts / corpus.n_docs, np.finfo(float).tiny)
    root = np.sqrt(scale)[:, None]
    operator = scaled_gram(counts, weights / lengths, root, np.float32)
    width = min(n_topics + WIDTH, corpus.n_words, corpus.n_docs)
    guess = fit.vectors[:, : WIDTH - 1]
    values, vectors = top_eigenpairs(operator, corpus.n_words, width, rng, guess, TOLERANCE)
    by_doc, by_word = square_sums(counts, weights / lengths, scale)
    scores = doc_sums(corpus.counts, vectors / root) * np.sqrt(weights / lengths)[:, None]
    is_kept = _is_shared(values, vectors, scores, by_word, by_doc, n_topics) | (np.arange(width) < n_topics)
    return Placement.of(corpus, vectors[:, is_kept], scale, by_doc / weights)


def _is_shared(
    values: Floats, vectors: Floats, scores: Floats, by_word: Floats, by_doc: Floats, n_topics: int
) -> Numbers:
    """Which squared singular values exceed the edge of the noise in the words and documents that carry them.

    All that the first K leave counts as noise. A bursty word, a lone document or a noisy corner of the corpus
    so raises its own edge.
    """
    least = np.finfo(np.float32).eps * values[0]
    values = np.maximum(values, least)

    def carried(shares: Floats, sums: Floats) -> Floats:
        return np.maximum((sums - shares[:, :n_topics] @ values[:n_topics]) @ shares, least)

    variance = max(by_doc.sum() - values[:n_topics].sum(), least) / (by_doc.size * by_word.size)
    edges = edge_between(carried(vectors**2, by_word), carried(scores**2 / values, by_doc), variance, SURE)
    return np.asarray(values > edges)


def is_endless(placement: Placement, fit: Decomposition) -> bool:
    """Whether, as in real text, every spare vector is shared and even the typical document does not fit."""
    is_full = placement.scores.shape[1] == fit.vectors.shape[1] + WIDTH
    return is_full and bool(np.median(placement.dispersions) > 1 + SURE * (2 / fit.merged.n_words) ** 0.5)


def copies(corpus: Corpus, rng: np.random.Generator) -> Numbers:
    """A mask of the documents that repeat an earlier one more often than chance could make them.

    No mixture of multinomials makes a document likelier than its own frequencies do.
    """
    if corpus.counts.dtype != np.int32:  # expected counts are not drawn
        return np.zeros(corpus.n_docs, dtype=bool)
    marks = doc_sums(corpus.counts, rng.random((corpus.n_words, 1)))[:, 0]
    _, firsts, kinds, sizes = np.unique(marks, return_index=True, return_inverse=True, return_counts=True)
    repeated = np.flatnonzero(sizes > 1)
    terms, lengths = corpus.counts[firsts[repeated]].astype(float), corpus.lengths[firsts[repeated]]
    terms.data = xlogy(terms.data, terms.data) - gammaln(terms.data + 1)
    likeliest = np.exp(terms.sum(axis=1) - xlogy(lengths, lengths) + gammaln(lengths + 1))
    tails = gammainc(sizes[repeated] - 1, corpus.n_docs * likeliest)  # Poisson's
    is_copy = np.isin(kinds, repeated[tails < chance(corpus.n_docs)])
    is_copy[firsts] = False
    return is_copy


def surplus_groups(placement: Placement, n_topics: int, most_tokens: float) -> Numbers:
    """A mask of one group of documents for each dimension of the span past the K-th.

    It is empty unless half of them or more are found, and they have at most `most_tokens` together.
    """
    lengths, n_wanted = placement.lengths, placement.scores.shape[1] - n_topics
    taken = np.zeros(lengths.size, dtype=bool)
    if n_wanted == 0:
        return taken
    whitened = qr(placement.scores.astype(np.float32), mode="economic")[0]
    seeds = qr(whitened.T, mode="r", pivoting=True)[1][: whitened.shape[1]]  # the most extreme documents
    groups = [_grow(whitened, seed, lengths, most_tokens) for seed in seeds]
    # A rare topic blends into the rest. Copies have no dispersion about their own direction, so cost nothing.
    sizes = np.minimum(placement.dispersions, 1)
    n_found = 0
    for members, explained in sorted(groups, key=lambda group: sizes[group[0]].sum() * (1 - group[1])):
        if n_found < n_wanted and explained > 1 / 2 and taken[members].mean() < 1 / 2:
            taken[members] = True
            n_found += 1
    return taken & (2 * n_found >= n_wanted and lengths[taken].sum() <= most_tokens)


def _grow(whitened: Floats, seed: int, lengths: Floats, most_tokens: float) -> tuple[Ints, float]:
    """The documents that lie along one's direction, and the R^2 of their membership on the span.

    A member's score is surely not noise, and is nearer to the group's mean than to 0.
    """
    roots, group, best = np.sqrt(lengths), np.array([seed]), 0.0
    direction = roots[seed] * whitened[seed]
    while True:
        scores = whitened @ direction.astype(whitened.dtype)
        noise, mean = np.median(np.abs(scores)) / ndtri(0.75), direction @ direction / lengths[group].sum()
        members = np.flatnonzero(scores > np.maximum(SURE * noise, roots * mean / 2))
        if not 0 < (n_tokens := lengths[members].sum()) <= most_tokens:
            return members, 0.0
        direction = roots[members] @ whitened[members]
        if (explained := direction @ direction / n_tokens) <= best + TOLERANCE:
            return (members, explained) if explained > best else (group, best)
        group, best = members, explained
