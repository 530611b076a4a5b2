"""The scaled co-occurrence matrix R of Bing, Bunea and Wegkamp, and the error margin of each entry."""

from dataclasses import dataclass

import numpy as np

from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats, Ints, Numbers
from topicrates.estimators.numerics.compiling import compiled
from topicrates.estimators.rivals.cooccurrence import Pairs, mirror, upper_grams

MAX_WORDS = 14_000  # two p x p arrays of float32 then take 1.6 GB


@dataclass(frozen=True, eq=False)
class Moments:
    """All that TOP and Sparse TOP take from the counts. Population moments have zeros for the noise.

    Over the documents' frequencies d_ij, let m_j be the largest, S_jl the mean of d_ij d_il / N_i, u_j the
    mean of d_ij / N_i and t_j the mean of d_ij / N_i^3. With L = log max(n, p, N_i), the harmonic mean
    length N and the scale s, the error of Pairs is bounded by

        eta_jl = 3 (sqrt(m_j) + sqrt(m_l)) sqrt(6 S_jl L / (n s)) + 2 (m_j + m_l) L / (n N s)
                 + 31 L^2 sqrt((t_j + t_l) / (n s^3)).
    """

    ratios: Numbers  # R_jl = Pairs_jl / (h_j h_l)
    margins: Numbers  # delta_jl, the bound on the error of R_jl
    frequencies: Floats  # h_j
    frequency_margins: Floats  # e_j, where delta_jl = eta_jl / (h_j h_l) + R_jl (e_j + e_l)
    frequency_noise: Floats  # the relative error of h_j: sqrt(u_j L / n) / h_j
    rarity: float  # L / (n N), the unit in which a word is called rare

    @classmethod
    def of(cls, corpus: Corpus, scale: float) -> "Moments":
        """With the margins evaluated on `scale` times the frequencies: 1 in the paper, p in its code."""
        n, p = corpus.counts.shape
        if p > MAX_WORDS:
            raise ValueError(f"this method forms p x p arrays: {p:,} words is past its limit, {MAX_WORDS:,}")
        counts, lengths, h, pairs = corpus.counts, corpus.lengths, corpus.frequencies, Pairs.of(corpus)
        log = np.log(max(n, p, lengths.max()))
        u, t = corpus.noise / lengths.mean(), counts.T @ lengths**-4 / n
        peaks = _peak_frequencies(counts.indptr, counts.indices, counts.data, lengths, p)
        noise, rarity = np.sqrt(u * log / n) / h, float(log / n * np.mean(1 / lengths))
        frequency_margins = 2 * noise / np.sqrt(scale)

        # Weights near one keep the sums within the range of float32.
        pair_unit, spread_unit = pairs.doc_scale.max(), lengths.min() ** -3 / n
        weights = np.array([pairs.doc_scale / pair_unit, lengths**-3 / n / spread_unit], np.float32)
        ratios, margins = upper_grams(counts, weights)
        # In float32 the subtraction of self-pairs would cancel most digits.
        np.fill_diagonal(
            ratios, _repeats(counts.indptr, counts.indices, counts.data, pairs.doc_scale, p) / pair_unit
        )
        # For each word: 1 / h_j, its parts of eta's three terms, and e_j, in the units of the two matrices.
        by_word = [
            np.sqrt(pair_unit) / h,
            3 * np.sqrt(6 * peaks * spread_unit * log / (n * scale)) / pair_unit,
            2 * peaks * rarity / scale / pair_unit,
            (31 * log**2 / pair_unit) ** 2 * t / (n * scale**3),
            frequency_margins,
        ]
        _scale_upper(ratios, margins, np.array(by_word, np.float32))
        mirror(ratios)
        mirror(margins)
        return cls(ratios, margins, h, frequency_margins, noise, rarity)

    def pairs(self, words: Ints) -> Floats:
        """The columns `words` of Pairs."""
        return self.ratios[words].T * np.outer(self.frequencies, self.frequencies[words])

    def pair_margins(self, words: Ints) -> Floats:
        """eta, the bound on the error of Pairs, among `words`."""
        block, h, part = np.ix_(words, words), self.frequencies[words], self.frequency_margins[words]
        return np.maximum(self.margins[block] - self.ratios[block] * np.add.outer(part, part), 0) * np.outer(
            h, h
        )


@compiled
def _peak_frequencies(indptr: Ints, indices: Ints, data: Numbers, lengths: Floats, n_words: int) -> Floats:
    peaks = np.zeros(n_words)
    for i in range(lengths.size):
        for entry in range(indptr[i], indptr[i + 1]):
            peaks[indices[entry]] = max(peaks[indices[entry]], data[entry] / lengths[i])
    return peaks


@compiled
def _repeats(indptr: Ints, indices: Ints, data: Numbers, doc_scale: Floats, n_words: int) -> Floats:
    """The diagonal of Pairs."""
    sums = np.zeros(n_words)
    for i in range(doc_scale.size):
        for entry in range(indptr[i], indptr[i + 1]):
            sums[indices[entry]] += doc_scale[i] * data[entry] * (data[entry] - 1)
    return sums


@compiled(error_model="numpy")
def _scale_upper(ratios: Numbers, margins: Numbers, by_word: Numbers) -> None:
    """Turn the two Gram matrices into R and delta in place."""
    for j in range(len(ratios)):
        # Slices, so that the loop starts at 0 and is vectorised.
        ratio, margin = ratios[j, j:], margins[j, j:]
        inverse, root, linear = by_word[0, j:], by_word[1, j:], by_word[2, j:]
        tail, relative = by_word[3, j:], by_word[4, j:]
        inverse_j, root_j, linear_j, tail_j, relative_j = inverse[0], root[0], linear[0], tail[0], relative[0]
        for k in range(ratio.size):
            ratio[k] *= inverse_j * inverse[k]
        for k in range(ratio.size):
            eta = (root_j + root[k]) * np.sqrt(margin[k]) + linear_j + linear[k] + np.sqrt(tail_j + tail[k])
            margin[k] = eta * inverse_j * inverse[k] + ratio[k] * (relative_j + relative[k])
