"""Topic-SCORE: Algorithm 1 of Ke and Wang (2024)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from topicrates.estimators.base import TopicModel, check_choice, check_number, check_whole
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.geometry.uncertainty import formula_intervals
from topicrates.estimators.intervals import mixing_variances
from topicrates.estimators.numerics.arrays import Bounds, Floats, Numbers, clip_to_simplex
from topicrates.estimators.numerics.eigen import TOLERANCE
from topicrates.estimators.numerics.simplex import barycentric, lifted
from topicrates.estimators.spectral.counting import chosen_n_topics
from topicrates.estimators.spectral.embedding import Embedding, embed_words, statistical_tolerance
from topicrates.estimators.spectral.spectral_noise import vector_variances
from topicrates.estimators.topic_score.vertex_hunting import VERTEX_HUNTERS

NORMALIZATIONS = ("length", "mean", "none")
PAPERS_FRACTION = 0.05
ENOUGH_TOKENS = 30
FAR_OUTSIDE = 6  # standard deviations
OUTERMOST = 1.5  # the standard deviations by which the word that is taken for a vertex is typically off
EXACT_UP_TO = 500_000  # nonzero counts


@dataclass(eq=False, repr=False, kw_only=True)
class TopicScore(TopicModel):
    """Topic-SCORE (Ke and Wang 2024, Algorithm 1), with weights by equation 12.

    Parameters
    ----------
    normalization : "length" for the paper's M (equation 5), "mean" for M-tilde, or "none".
    vertex_hunter : a key of `VERTEX_HUNTERS`.
    n_centres : of the k-means in "svs" and "svs-spa"; by default 10 K, as published.
    merge_below : words whose M(j, j) is under this fraction of the mean form one meta-word
        (Remark 1); 0 turns this off. "auto" is the paper's 0.05, unless that swallows anchors: then
        words of 30 tokens or more are spared.
    tolerance : of the singular vectors. By default they are exact to 1e-9 on up to 500,000 nonzero counts,
        and beyond that to a small fraction of their sampling error.

    Attributes
    ----------
    word_scale_ : the diagonal of the normalising matrix.
    singular_values_ : the K largest of M^(-1/2) D.
    singular_vectors_ : Xi-hat, p x K.
    embedding_ : R-hat (equation 10), p x (K - 1). Unseen words have zeros here and in Xi-hat.
    vertices_ : K x (K - 1), in the order of the topics.
    unclipped_components_ : the topics before negative barycentric coordinates are set to 0.

    Raises
    ------
    ValueError from `fit`, if the counts have rank below K or more large unlinked groups of words than
    K singular vectors reach.

    >>> counts = [[8, 0, 2], [0, 6, 4], [4, 3, 3]]
    >>> sorted(TopicScore(2).fit(counts).components_.round(6).tolist())
    [[0.0, 0.6, 0.4], [0.8, 0.0, 0.2]]
    """

    normalization: str = "length"
    vertex_hunter: str = "spa"
    n_centres: int | None = None
    merge_below: float | str = "auto"
    tolerance: float | None = None

    estimates_n_topics: ClassVar[bool] = True
    sets_strays_aside: ClassVar[bool] = True

    def check_options(self) -> None:
        super().check_options()
        if self.n_topics is not None:
            check_whole("n_topics", self.n_topics, 2)
        check_choice("normalization", self.normalization, NORMALIZATIONS)
        check_choice("vertex_hunter", self.vertex_hunter, VERTEX_HUNTERS)
        if self.n_centres is not None:
            check_whole("n_centres", self.n_centres, self.n_topics or 2)
            check_choice("with n_centres, vertex_hunter", self.vertex_hunter, ("svs", "svs-spa"))
        if self.tolerance is not None:
            check_number("tolerance", self.tolerance, 1e-14, 1)
        if self.merge_below != "auto":
            check_number("merge_below", self.merge_below, 0, 1)

    def _fit_topics(self, corpus: Corpus, rng: np.random.Generator) -> Floats:
        n_topics = self.n_topics or chosen_n_topics(corpus)
        if self.n_centres is not None:
            check_whole("n_centres", self.n_centres, n_topics)
        if self.merge_below != "auto":
            return self._fit_merged(corpus, n_topics, rare_words(corpus, float(self.merge_below)), rng)
        is_rare, is_scarce = rare_words(corpus, PAPERS_FRACTION), scarce_words(corpus)
        topics = self._fit_merged(corpus, n_topics, is_rare, rng)
        # A fixed fraction swallows rare anchors however many tokens they have. They then lie far outside.
        is_suspect = is_rare & ~is_scarce
        if is_suspect.any() and self._sticks_out(corpus, np.flatnonzero(corpus.kept_words)[is_suspect]):
            return self._fit_merged(corpus, n_topics, is_scarce, rng)
        return topics

    def _formula_intervals(self, corpus: Corpus, level: float, rng: np.random.Generator) -> Bounds | None:
        # Vertex hunting picks the noisiest words, so intervals around our own estimate would not cover.
        return formula_intervals(corpus, self.n_topics_, level, rng)

    def _sticks_out(self, corpus: Corpus, words: Numbers) -> bool:
        """Whether any of `words` lies outside the fitted simplex by more than noise can explain."""
        if self.normalization == "none":  # the noise formula needs a normalisation
            return False
        deviations = self._deviations(corpus)
        scores = (
            barycentric(self.embedding_[words], self.vertices_)
            * self.singular_vectors_[words, :1]
            / deviations
        )
        return bool(scores.min() < -FAR_OUTSIDE)

    def _deviations(self, corpus: Corpus) -> Floats:
        """Of a word's K barycentric coordinates, times its entry in the first singular vector."""
        variances = vector_variances(corpus, self.singular_values_[1:], corpus.n_docs / corpus.lengths.mean())
        return np.sqrt(variances @ np.linalg.inv(lifted(self.vertices_))[1:] ** 2)

    def _fit_merged(
        self, corpus: Corpus, n_topics: int, is_rare: Numbers, rng: np.random.Generator
    ) -> Floats:
        # 1. Word embedding.
        scales = {"length": corpus.noise, "mean": corpus.frequencies, "none": np.ones(corpus.n_words)}
        scale, tolerance = scales[self.normalization], self.tolerance or solver_tolerance(corpus)
        embedding = embed_words(corpus.counts, corpus.lengths**-2, scale, is_rare, n_topics, rng, tolerance)
        self.word_scale_ = corpus.expand(scale)
        self.singular_values_ = embedding.singular_values
        self.singular_vectors_ = corpus.expand(embedding.singular_vectors)
        self.embedding_ = corpus.expand(embedding.points)
        # 2. Vertex hunting.
        self.vertices_ = self._find_vertices(embedding, rng)
        # 3. Topic matrix estimation.
        coordinates = barycentric(embedding.points, self.vertices_)
        mass = (np.sqrt(scale) * embedding.singular_vectors[:, 0])[:, None]
        self.unclipped_components_ = corpus.expand(mass * coordinates / (mass.T @ coordinates)).T
        self.mixing_variances_: Floats | None = None
        if self.normalization != "none":
            at_vertices = embedding.singular_vectors[coordinates.argmax(axis=0), :1]
            errors = OUTERMOST * self._deviations(corpus) / at_vertices
            self.mixing_variances_ = mixing_variances(errors**2, mass[:, 0] @ coordinates)
        return (mass * clip_to_simplex(coordinates)).T

    def _find_vertices(self, embedding: Embedding, rng: np.random.Generator) -> Floats:
        options = {"n_centres": self.n_centres} if self.n_centres else {}
        n_topics = embedding.singular_values.size
        return VERTEX_HUNTERS[self.vertex_hunter](embedding.landmarks, n_topics, rng, **options)


def solver_tolerance(corpus: Corpus) -> float:
    """Exact where that is cheap or the input has no noise; else under 2% of the sampling error."""
    if corpus.counts.nnz <= EXACT_UP_TO or corpus.counts.dtype != np.int32:
        return TOLERANCE
    return min(statistical_tolerance(corpus), 2e-3)


def rare_words(corpus: Corpus, fraction: float) -> Numbers:
    """A mask of the words that Remark 1 merges."""
    return corpus.noise < fraction * corpus.noise.mean()


def scarce_words(corpus: Corpus) -> Numbers:
    """The paper's rare words, less those with enough tokens to be placed well."""
    return rare_words(corpus, min(PAPERS_FRACTION, ENOUGH_TOKENS * corpus.n_words / corpus.lengths.sum()))
