"""The embedded words, with the noise of each.

A word's point is the mean of its tokens' scores, and a token's score is its document's place in the
embedding. On average the noise is isotropic. But the documents that use a word vary little in the topics
that the word avoids, so the noise is smallest across the nearest face of the simplex.
"""

from dataclasses import dataclass

import numpy as np

from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats

MAX_DOCS = 5000  # enough for K third moments
LEAST_RATIO, MOST_RATIO = 0.1, 4.0


@dataclass(frozen=True, eq=False)
class Cloud:
    points: Floats  # p x (K - 1), in uncorrelated coordinates
    noise: Floats  # p x 1: each coordinate's variance, for a word that all topics use alike
    middle: Floats  # the mean point of a token
    places: Floats  # of some documents: the mean point of their tokens, less `middle`
    scores: Floats  # the same, stretched to the variance of one token's score
    lengths: Floats
    n_tokens: float

    @classmethod
    def of(cls, corpus: Corpus, points: Floats, mass: Floats) -> "Cloud":
        """`mass` is p x 1, the words' shares of the tokens. A point's variance must be its reciprocal."""
        some = slice(None, None, -(-corpus.n_docs // MAX_DOCS))
        middle, lengths, n_tokens = mass[:, 0] @ points, corpus.lengths[some], corpus.lengths.sum()
        places = corpus.counts[some] @ points / lengths[:, None] - middle
        scores = places * np.sqrt(n_tokens / np.average(places**2, axis=0, weights=lengths).clip(1e-300))
        return cls(points, 1 / mass, middle, places, scores, lengths, n_tokens)

    def variance_ratios(self, inverse: Floats, points: Floats) -> Floats:
        """The variance of each barycentric coordinate at `points`, over what `noise` gives.

        `inverse` maps lifted points to those coordinates. A score's mean square is linear in the place.
        """
        gradients, centre = inverse[1:], inverse[0] + self.middle @ inverse[1:]
        scores = self.scores @ gradients
        products = scores * (self.places @ gradients)
        covariances = np.maximum(self.lengths @ products, 0.1 * self.lengths @ np.abs(products) + 1e-300)
        skews = self.lengths @ (products * scores) / covariances
        offsets = np.clip(inverse[0] + points @ gradients, 0, 1) - centre
        ratios = 1 + offsets * (skews - offsets) / (self.n_tokens * (gradients**2).sum(axis=0))
        return np.clip(ratios, LEAST_RATIO, MOST_RATIO)
