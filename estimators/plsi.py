"""Probabilistic latent semantic indexing: maximum likelihood in both topics and weights."""

from dataclasses import dataclass

import numpy as np

from topicrates.estimators.arrays import Floats, clip_to_simplex
from topicrates.estimators.base import TopicModel, check_choice, check_number, check_whole
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.likelihood import FixedPoint, accelerate_em, likelihood_gradients, softened
from topicrates.estimators.topic_score import TopicScore

STARTS = ("random", "topic-score")
FLOOR = 1e-16  # a parameter held here can still grow back, and is never a slow subnormal number


@dataclass(eq=False, repr=False, kw_only=True)
class PLSI(TopicModel):
    """pLSI (Hofmann 1999): maximum likelihood in topics and weights, by accelerated EM.

    Departures: EM is extrapolated by SQUAREM, and is not tempered. It finds a local maximum from one start.
    A step costs O(K) for each non-zero count, and a fit takes hundreds to thousands of steps, so the
    practical size is about 1e7 tokens.

    Parameters
    ----------
    init : "random", or "topic-score" to start from Topic-SCORE's topics and weights.
    tolerance : EM stops when a step moves topics and weights by under this, in mean l1 distance.
    max_steps : the limit on EM steps.

    Attributes
    ----------
    converged_ : whether `tolerance` was met.
    n_iter_ : the EM steps taken.
    """

    init: str = "random"
    tolerance: float = 1e-6
    max_steps: int = 10_000

    def check_options(self) -> None:
        super().check_options()
        check_choice("init", self.init, STARTS)
        check_number("tolerance", self.tolerance, 0, 1)
        check_whole("max_steps", self.max_steps, 1)

    def _fit_topics(self, corpus: Corpus, rng: np.random.Generator) -> Floats:
        start = random_start if self.init == "random" else topic_score_start
        result = maximise_jointly(corpus, *start(corpus, self.n_topics, rng), self.tolerance, self.max_steps)
        self.converged_, self.n_iter_ = result.converged, result.n_steps
        return result.point


def random_start(corpus: Corpus, n_topics: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Topics that scatter about the corpus's word frequencies, and equal weights."""
    topics = clip_to_simplex(corpus.frequencies * rng.exponential(size=(n_topics, corpus.n_words)))
    return topics, np.full((corpus.n_docs, n_topics), 1 / n_topics)


def topic_score_start(corpus: Corpus, n_topics: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    model = TopicScore(n_topics, random_state=rng).fit(corpus.counts)
    weights = softened(model.transform(corpus.counts), 1 / n_topics)
    return softened(model.components_, corpus.frequencies), weights


def maximise_jointly(
    corpus: Corpus, topics: Floats, weights: Floats, tolerance: float, max_steps: int
) -> FixedPoint:
    """The K x p topics that EM reaches from positive `topics` and `weights`."""
    n_topics, n_words = topics.shape
    # Topics and weights get the same total, so that both count in the extrapolation and the stopping rule.
    doc_mass = n_topics / corpus.n_docs

    def pack(topics: Floats, weights: Floats) -> Floats:
        point = np.concatenate([topics.ravel(), doc_mass * weights.ravel()])
        return np.maximum(point, FLOOR, out=point)

    def unpack(point: Floats) -> tuple[Floats, Floats]:
        return point[: topics.size].reshape(n_topics, n_words), point[topics.size :].reshape(-1, n_topics)

    def step(point: Floats) -> Floats:
        topics, weights = unpack(point)
        by_topic, by_doc = likelihood_gradients(corpus.counts, topics, weights)
        return pack(clip_to_simplex(topics * by_topic), clip_to_simplex(weights * by_doc))

    result = accelerate_em(step, pack(topics, weights), tolerance, max_steps)
    return FixedPoint(unpack(result.point)[0], result.n_steps, result.converged)
