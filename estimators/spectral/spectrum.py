"""The leading singular values of the counts, each against the noise that it must stand above."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats, Numbers
from topicrates.estimators.numerics.eigen import NEGLIGIBLE, top_eigenpairs
from topicrates.estimators.numerics.gram import scaled_gram
from topicrates.estimators.numerics.products import doc_sums
from topicrates.estimators.spectral.discounting import Placement
from topicrates.estimators.spectral.significance import SURE
from topicrates.estimators.spectral.spectral_noise import edge_between
from topicrates.estimators.spectral.squares import square_sums

DEVIATIONS = 1.0  # of the largest value of noise; Tracy and Widom's law passes this three times in a hundred
STRAYING = 1.5  # times the others' dispersion; outliers too mild to harm a fit can still add a value together
TOLERANCE = 0.05  # of the vectors, relative to the spread of the noise; the values are far more exact


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The leading squared singular values and vectors of X[i, j] / sqrt(N_i scale[j])."""

    corpus: Corpus
    scale: Floats
    is_whitened: bool  # whether `scale` follows each word's measured variance, and not just its frequency
    values: Floats
    words: Floats  # p x width
    docs: Floats  # n x width
    by_word: Floats  # the matrix's sums of squares
    by_doc: Floats

    @classmethod
    def of(
        cls, corpus: Corpus, width: int, rng: np.random.Generator, variances: Floats | None = None
    ) -> "Spectrum":
        scale = corpus.frequencies if variances is None else variances
        root, (short, long) = np.sqrt(scale)[:, None], sorted(corpus.counts.shape)
        operator = scaled_gram(corpus.counts, 1 / corpus.lengths, root)
        tolerance = TOLERANCE * (short / long) ** 0.5
        values, words = top_eigenpairs(operator, corpus.n_words, min(width, short), rng, root, tolerance)
        values = np.maximum(values, NEGLIGIBLE * values[0])
        docs = doc_sums(corpus.counts, words / root) / np.sqrt(corpus.lengths[:, None] * values)
        by_doc, by_word = square_sums(corpus.counts, 1 / corpus.lengths, scale)
        return cls(corpus, scale, variances is not None, values, words, docs, by_word, by_doc)

    def edges(self, deviations: float) -> Floats:
        """For each value, the largest that noise gives, if all that the values before it leave is noise.

        The noise is that of the documents which carry the value's vector, so a noisy corner of the corpus
        raises its own edge. Once words may be bursty, the same goes for them.
        """
        least, before = 10 * NEGLIGIBLE * self.values[0], np.arange(self.values.size)
        rest = np.maximum(self.by_doc.sum() - np.cumsum(self.values) + self.values, least)
        variance = rest / (self.corpus.n_docs - before) / (self.corpus.n_words - before)

        def carried(vectors: Floats, sums: Floats) -> Floats:
            shares = vectors**2
            taken = shares * self.values
            left = sums[:, None] - np.cumsum(taken, axis=1) + taken
            room = np.maximum(1 - np.cumsum(shares, axis=1) + shares, NEGLIGIBLE)
            return np.maximum((shares * left / room).sum(axis=0), least)

        even = np.maximum(rest / (self.corpus.n_words - before), least)
        by_word = carried(self.words, self.by_word) if self.is_whitened else even
        return edge_between(by_word, carried(self.docs, self.by_doc), variance, deviations)

    @cached_property
    def count(self) -> int:
        """The place of the last value above its edge. Earlier ones may fail: later topics pass for noise."""
        return 1 + int(np.flatnonzero(self.values > self.edges(DEVIATIONS)).max(initial=0))

    def outliers(self) -> Numbers:
        """A mask of the documents far from the span. What one has added to the span does not excuse it."""
        shares = self.docs[:, 1 : self.count] ** 2
        own = shares.sum(axis=1) * (shares @ self.values[1 : self.count])
        return Placement.of(self.corpus, self.words[:, : self.count], self.scale, self.by_doc + own).outliers(
            STRAYING
        )

    def word_variances(self) -> Floats:
        """Each word's frequency, raised by as much as it varies more than the typical token's word.

        None is lowered: where lengths are fixed, the bursts of some words move all the calm ones together.
        """
        shares, squares = self.corpus.frequencies, self.words[:, : self.count] ** 2
        left = np.maximum(self.by_word - squares @ self.values[: self.count], NEGLIGIBLE * self.by_word)
        # As in regression, this is about what a span fitted without the word would leave.
        dispersions = self.scale / shares * left / np.maximum(1 - squares.sum(axis=1), NEGLIGIBLE) ** 2
        typical = np.quantile(dispersions, 0.5, weights=shares, method="inverted_cdf")
        return shares * np.maximum(dispersions / typical, 1)

    def is_multinomial(self) -> bool:
        """Whether the counted values leave no more than sampling gives. For a spectrum not yet whitened."""
        freedom = max((self.corpus.n_docs - self.count) * (self.corpus.n_words - self.count), 1)
        left = self.by_doc.sum() - self.values[: self.count].sum()
        return bool(left <= freedom + SURE * (2 * freedom) ** 0.5)
