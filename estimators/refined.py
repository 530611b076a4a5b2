"""Our own estimator: Topic-SCORE with length weighting, noise-aware vertices and likelihood refinement."""

from dataclasses import dataclass, replace

import numpy as np

from topicrates.estimators.arrays import Floats, clip_to_simplex
from topicrates.estimators.base import TopicModel, check_whole
from topicrates.estimators.collapsed import refine_topics
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.denoising import Mixture, fit_mixture
from topicrates.estimators.embedding import Embedding, embed_words
from topicrates.estimators.topic_score import scarce_words
from topicrates.estimators.weights import weighted_least_squares

MIN_DOCS = 5  # words in fewer documents would draw singular vectors onto themselves
TOLERANCE = 1e-3
EDGE_SLACK = 1.25
N_ROUNDS = 15
N_PASSES = 40
FLAT_PRIOR = 0.1  # with it the collapsed update is close to maximum likelihood

# How far to trust the likelihood, set on a development panel. Disagreements are in units of the
# spectral noise variance: up to these sizes they are the likelihood's gain, and beyond them its bias.
FULL_GAIN, FULL_WEIGHT = 0.18, 1.0  # about single words
SIMPLEX_GAIN, SIMPLEX_WEIGHT = 0.03, 0.8  # about everything, the simplex included
# Sparse topics pile words onto the faces of the simplex, and there the likelihood gains more. From each
# share of near-zero entries up: the Dirichlet shape of the words' profiles, and the factor on the gains.
SPARSE_LEVELS = {0.21: (0.45, 3.0), 0.28: (0.3, 3.0), 0.42: (0.15, 1.5)}
MAX_OVERHANG = 1e-3
PURE_ALPHA = 0.05  # below this total, documents are so pure that the likelihood adds nothing


@dataclass(eq=False, repr=False, kw_only=True)
class TopicScoreRefined(TopicModel):
    """Our refinement of Topic-SCORE; not the paper's. It needs no tuning. docs/refined.md has the method.

    Attributes
    ----------
    singular_values_ : the K largest of the length-weighted matrix.
    has_gap_ : whether exactly K singular values stand clear of the noise. If not, as on real text, the
        spectral fit is only a start for the likelihood.

    Raises
    ------
    ValueError from `fit`, as for `TopicScore`.
    """

    def check_options(self) -> None:
        super().check_options()
        check_whole("n_topics", self.n_topics, 2)

    def _fit_topics(self, corpus: Corpus, rng: np.random.Generator) -> Floats:
        embedding = embed_by_length(corpus, self.n_topics, rng)
        floor = noise_floor(corpus, embedding)
        self.singular_values_ = embedding.singular_values
        self.has_gap_ = _has_gap(corpus, embedding, floor)

        lead = embedding.singular_vectors[:, 0]
        points = embedding.points / _noise_scales(corpus, embedding, floor)
        mixture = fit_mixture(points, lead**-2, N_ROUNDS if self.has_gap_ else 1)
        mass = (np.sqrt(corpus.frequencies) * lead)[:, None]
        spectral = clip_to_simplex((mass * mixture.profiles(mixture.points)).T)
        # The likelihood needs tokens, and has nothing to add to noiseless input.
        if corpus.counts.data.min() < 1 or floor < 1e-6 * corpus.n_docs:
            return spectral

        # Updates multiply, so nothing may start at 0.
        start = 0.98 * spectral + 0.02 * corpus.frequencies
        weights = np.full((corpus.n_docs, self.n_topics), 1 / self.n_topics)
        if not self.has_gap_:
            n_passes = int(np.clip(600 // self.n_topics, 40, 120))  # a pass costs in proportion to K
            return refine_topics(corpus, start, weights, n_passes, None)[0]
        weights = 0.02 * weights + 0.98 * weighted_least_squares(corpus.counts, spectral, corpus.frequencies)
        likely, alpha = refine_topics(corpus, start, weights, N_PASSES, FLAT_PRIOR)
        profiles, gain = _profiles_of(likely, mass), 1.0
        if levels := [
            level for least, level in SPARSE_LEVELS.items() if _zero_share(profiles, mass) >= least
        ]:
            shape, gain = levels[-1]
            mixture = replace(mixture, shape=shape, vertices=_corners(mixture, profiles)).fitted(N_ROUNDS)
        elif mixture.overhang > MAX_OVERHANG:  # dense clusters have drawn the vertices in
            gain = 10.0
        return (mass * _blend(mixture, profiles, min(alpha.sum() / PURE_ALPHA, 1), gain)).T


def embed_by_length(corpus: Corpus, n_topics: int, rng: np.random.Generator) -> Embedding:
    """Embed by sum_i N_i d_i d_i', scaled by M-tilde.

    The noise is again a multiple of the identity, and the error follows the mean length of the documents
    instead of their harmonic mean.
    """
    is_rare = scarce_words(corpus) | (np.bincount(corpus.counts.indices) < MIN_DOCS)
    if (~is_rare).sum() < 3 * n_topics:
        is_rare[:] = False
    return embed_words(
        corpus.counts, 1 / corpus.lengths, corpus.frequencies, is_rare, n_topics, rng, TOLERANCE
    )


def noise_floor(corpus: Corpus, embedding: Embedding) -> float:
    """The mean of the squared singular values past the K-th: n for multinomial counts, 0 without noise."""
    n_topics, values = embedding.singular_values.size, embedding.singular_values**2
    squares = corpus.counts.astype(float).power(2)
    left = (squares @ (1 / corpus.frequencies)) @ (1 / corpus.lengths) - values.sum()
    freedom = max(corpus.n_words - n_topics, 1) * max(1 - n_topics / corpus.n_docs, 1e-3)
    return float(max(left / freedom, 1e-14 * values[0]))


def noise_edge(corpus: Corpus, floor: float) -> float:
    """The largest squared singular value that noise alone gives (Marchenko and Pastur)."""
    return floor * (1 + (corpus.n_words / corpus.n_docs) ** 0.5) ** 2


def _has_gap(corpus: Corpus, embedding: Embedding, floor: float) -> bool:
    edge, following = noise_edge(corpus, floor), embedding.next_value**2
    is_clear = embedding.singular_values[-1] ** 2 - floor > EDGE_SLACK * (max(following, edge) - floor)
    return bool(is_clear and following < EDGE_SLACK * edge)


def _noise_scales(corpus: Corpus, embedding: Embedding, floor: float) -> Floats:
    """The standard deviation of an entry of each singular vector after the first (docs/mathematics.md)."""
    signal = np.maximum(embedding.singular_values[1:] ** 2 - floor, 1e-3 * floor)
    linear = floor / (corpus.n_docs * signal)
    variances = linear * (1 + floor / signal) / (1 + corpus.n_words * linear)
    return np.sqrt(np.minimum(variances, 0.9 / corpus.n_words))


def _profiles_of(topics: Floats, mass: Floats) -> Floats:
    """P(topic | word), with the topics' sizes that best add up to the words' `mass`."""
    root = np.sqrt(mass[:, 0])
    sizes = np.linalg.lstsq((topics / root).T, root, rcond=None)[0]
    return clip_to_simplex(topics.T * np.maximum(sizes, 1e-3 * sizes.max()))


def _zero_share(profiles: Floats, mass: Floats) -> float:
    """Among the tokens of words that are not anchors, the share of the other topics that hardly use them."""
    n_topics, weights = profiles.shape[1], mass[:, 0] * (profiles.max(axis=1) < 0.97)
    return float(
        weights @ (profiles < 0.1 / n_topics).sum(axis=1) / (n_topics - 1) / max(weights.sum(), 1e-12)
    )


def _corners(mixture: Mixture, profiles: Floats) -> Floats:
    """The vertices under which `profiles` come nearest to the cloud."""
    scale = mixture.noise**-0.5
    return np.linalg.lstsq(profiles * scale, mixture.points * scale, rcond=None)[0]


def _blend(mixture: Mixture, likely: Floats, trust: float, factor: float) -> Floats:
    """Combine the spectral profiles, which are unbiased, with the likelihood's, which are less noisy."""
    points, scale = mixture.points, mixture.noise**-0.5

    def weight(difference: Floats, gain: float, most: float) -> float:
        return trust * min(most, gain / max(float(((difference * scale) ** 2).mean()), 1e-300))

    # Most of the likelihood's bias is a linear map of the topics, and regressing on the cloud undoes it.
    change = likely @ _corners(mixture, likely) - points
    profiles = mixture.profiles(points + weight(change, factor * FULL_GAIN, FULL_WEIGHT) * change)
    change = likely - profiles
    return profiles + weight(change @ mixture.vertices, factor**2 * SIMPLEX_GAIN, SIMPLEX_WEIGHT) * change
