"""The scaled co-occurrence matrix R of Bing, Bunea and Wegkamp, and the error margin of each entry."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import ssyrk

from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats, Ints, Numbers
from topicrates.estimators.numerics.compiling import compiled
from topicrates.estimators.rivals.cooccurrence import Pairs

MAX_WORDS = 14_000  # two p x p arrays of float32 then take 1.6 GB
DENSE_SHARE = 0.2  # with more entries filled than this, BLAS beats a loop over pairs of entries
DOC_BLOCK = 512
TILE = 32


@dataclass(frozen=True, eq=False)
class Moments:
    """All that TOP and Sparse TOP take from the counts. Population moments have zeros for the noise."""

    ratios: Numbers  # R_jl = Pairs_jl / (h_j h_l)
    margins: Numbers  # delta_jl, the bound on the error of R_jl
    frequencies: Floats  # h_j
    frequency_margins: Floats  # delta_jl = eta_jl / (h_j h_l) + R_jl (this_j + this_l)
    frequency_noise: Floats  # the relative error of h_j: sqrt(u_j log / n) / h_j
    rarity: float  # log / (n N), the unit in which a word is called rare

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
        ratios, margins = _upper_grams(corpus, pairs.doc_scale / pair_unit, lengths**-3 / n / spread_unit)
        # In float32 the subtraction of self-pairs would cancel most digits.
        np.fill_diagonal(
            ratios, _repeats(counts.indptr, counts.indices, counts.data, pairs.doc_scale, p) / pair_unit
        )
        by_word = [
            np.sqrt(pair_unit) / h,
            3 * np.sqrt(6 * peaks * spread_unit * log / (n * scale)) / pair_unit,
            2 * peaks * rarity / scale / pair_unit,
            (31 * log**2 / pair_unit) ** 2 * t / (n * scale**3),
            frequency_margins,
        ]
        _scale_upper(ratios, margins, np.array(by_word, np.float32))
        _mirror(ratios)
        _mirror(margins)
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


def _upper_grams(corpus: Corpus, first: Floats, second: Floats) -> tuple[Numbers, Numbers]:
    """The upper triangles of X' diag(first) X and X' diag(second) X."""
    counts, (n, p) = corpus.counts, corpus.counts.shape
    if counts.nnz > DENSE_SHARE * n * p:
        gram = _dense_upper_gram(corpus, first)
        return gram, gram.copy() if np.array_equal(first, second) else _dense_upper_gram(corpus, second)
    grams = np.zeros((p, p), np.float32), np.zeros((p, p), np.float32)
    by_word = counts.tocsc()
    weights = np.column_stack([first, second]).astype(np.float32)
    data = counts.data.astype(np.float32)
    _sparse_upper_grams(counts.indptr, counts.indices, data, by_word.indptr, by_word.indices, weights, *grams)
    return grams


def _dense_upper_gram(corpus: Corpus, weights: Floats) -> Numbers:
    gram = np.zeros((corpus.n_words, corpus.n_words), np.float32, order="F")
    for start in range(0, corpus.n_docs, DOC_BLOCK):
        block = corpus.counts[start : start + DOC_BLOCK].astype(np.float32).toarray()
        block *= np.sqrt(weights[start : start + DOC_BLOCK, None]).astype(np.float32)
        gram = ssyrk(1.0, block.T, beta=1.0, c=gram, lower=True, overwrite_c=True)
    return gram.T


@compiled
def _sparse_upper_grams(
    indptr: Ints,
    indices: Ints,
    data: Numbers,
    word_starts: Ints,
    docs: Ints,
    weights: Numbers,
    first: Numbers,
    second: Numbers,
) -> None:
    """A row at a time, so that the sums stay in the cache."""
    cursors = indptr.copy()
    is_same = np.array_equal(weights[:, 0], weights[:, 1])  # as for documents of one length
    for j in range(len(first)):
        first_row, second_row = first[j], second[j]
        for place in range(word_starts[j], word_starts[j + 1]):
            i = docs[place]
            start, stop = np.uint32(cursors[i]), np.uint32(indptr[i + 1])  # indices are sorted: j is next
            cursors[i] += 1
            left, right = weights[i, 0] * data[start], weights[i, 1] * data[start]
            if is_same:
                for entry in range(start, stop):
                    first_row[np.uint32(indices[entry])] += left * data[entry]
                continue
            for entry in range(start, stop):
                word, count = np.uint32(indices[entry]), data[entry]
                first_row[word] += left * count
                second_row[word] += right * count
        if is_same:
            for other in range(j, len(first)):
                second_row[np.uint32(other)] = first_row[np.uint32(other)]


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


@compiled
def _mirror(matrix: Numbers) -> None:
    """Copy the upper triangle onto the lower."""
    size = len(matrix)
    for top in range(0, size, TILE):
        for left in range(0, top + 1, TILE):
            for row in range(top, min(top + TILE, size)):
                for column in range(left, min(left + TILE, row)):
                    matrix[np.uint32(row), np.uint32(column)] = matrix[np.uint32(column), np.uint32(row)]
