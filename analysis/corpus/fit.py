"""A fitted corpus as arrays, and what its report reads from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from topicrates.analysis.corpus.choice import Choice
from topicrates.analysis.corpus.trust import Array, Stability

TOP_WORDS = 20
JOINERS = "\u200c\u200d"  # invisible, but part of Persian and Indic words

# Margin -> (place in the paper, quantity, the least value allowed if the paper fixes one).
CONDITIONS = {
    "a1_rarest": ("Assumption 1", "the rarest word's rate over the mean, each summed over the topics", None),
    "a2_balance": ("Assumption 2", "balance between the topics", None),
    "a2_overlap": ("Assumption 2", "the least overlap between two topics", None),
    "beta": ("Assumption 2", "strength of the signal, β", None),
    "a3_lengths": ("Assumption 3", "√(shortest document's length/longest)", None),
    "a3_size": ("Assumption 3", "min(p, N)/log³n", 1),
    "a3_signal": ("Assumption 3", "Nnβ²/(p log²n)", 1),
    "detection": ("Detection", "weakest topic over the threshold", 1),
}


@dataclass(frozen=True, eq=False)
class CorpusFit:
    """Arrays cover all the words and documents that were read, the unseen and the empty included."""

    name: str
    method: str
    notes: list[str]  # how the corpus was read
    words: list[str]
    documents: list[str]
    counts: csr_array  # n x p
    topics: Array  # K x p
    weights: Array  # n x K
    margins: dict[str, float]
    choice: Choice | str  # each string is the reason why there is none
    stability: Stability | str
    points: Array | None = None  # the words' embedding, p x (K - 1), with zeros for rare words
    identification: str = ""  # what the estimator says identifies the topics, if it says anything
    omissions: Sequence[str] = ()  # sentences on the documents that the fit did not use in full
    omitted: Sequence[int] = ()  # their rows
    openings: Sequence[str] = ()  # the starts of the first documents' texts

    @property
    def topic_names(self) -> list[str]:
        return [f"topic_{k + 1}" for k in range(len(self.topics))]

    @cached_property
    def word_counts(self) -> Array:
        return self.counts.sum(axis=0)

    @cached_property
    def lengths(self) -> Array:
        return self.counts.sum(axis=1)

    @cached_property
    def frequencies(self) -> Array:
        return self.word_counts / self.lengths.sum()

    @cached_property
    def shares(self) -> Array:
        """Each topic's share of the tokens."""
        return self.lengths @ self.weights / self.lengths.sum()

    @property
    def largest_first(self) -> Array:
        return np.argsort(-self.shares, kind="stable")

    @cached_property
    def profiles(self) -> Array:
        """P(topic | word), p x K; zeros for a word that no topic uses."""
        joint = self.topics.T * self.shares
        return joint / np.maximum(joint.sum(axis=1, keepdims=True), np.finfo(float).tiny)

    def vertices(self, points: Array) -> Array:
        """Where a word used by one topic alone would lie among `points`, K x (K - 1)."""
        # A word's point is the mean of the vertices under its profile, with variance 1/count.
        precision = np.sqrt(self.word_counts * points.any(axis=1))[:, None]
        return np.linalg.lstsq(self.profiles * precision, points * precision, rcond=None)[0]

    @cached_property
    def likeliest_words(self) -> list[Array]:
        """The columns of each topic's TOP_WORDS largest entries."""
        return [_best(topic, TOP_WORDS) for topic in self.topics]

    @cached_property
    def top_words(self) -> list[Array]:
        """The columns of the TOP_WORDS words that most set each topic apart from the corpus."""
        return [_best(self._distinction(topic, topic), TOP_WORDS) for topic in self.topics]

    def telling_words(self, row: int, topic: int, count: int) -> Array:
        """The columns of the words that most tie a document to a topic."""
        return _best(self._distinction(self.counts[[row]].toarray()[0], self.topics[topic]), count)

    def typical_documents(self, topic: int, count: int) -> Array:
        """The rows of the documents most surely about a topic, without those that the fit omitted."""
        # Noise gives short documents extreme weights. The cap keeps mere length from being rewarded.
        lengths = np.minimum(self.lengths, np.median(self.lengths[self.lengths > 0]))
        assured = self.weights[:, topic] * lengths / (lengths + np.sqrt(lengths + 1))
        assured[list(self.omitted)] = 0
        return _best(assured, count)

    def spell(self, columns: Array) -> list[str]:
        return [self.words[j] for j in columns]

    def _distinction(self, uses: Array, topic: Array) -> Array:
        # Without the root, a small excess of a stop word would outweigh a word that no other topic has.
        lifts = np.divide(topic, self.frequencies, out=np.ones_like(topic), where=self.word_counts > 0)
        return np.sqrt(uses) * np.log(np.maximum(lifts, 1)) * self._rarities

    @cached_property
    def _rarities(self) -> Array:
        """Inverse document frequencies, which mark the stop words of any language. All are positive."""
        return np.log1p(len(self.weights) / np.maximum((self.counts > 0).sum(axis=0), 1))


def _best(scores: Array, count: int) -> Array:
    """The places of the largest positive scores."""
    positive = np.flatnonzero(scores > 0)
    return positive[np.argsort(-scores[positive], kind="stable")[:count]]


def printable(text: str) -> str:
    """`text` with no control character, which a terminal would obey."""
    return "".join(c if c.isprintable() or c in JOINERS else " " for c in text)
