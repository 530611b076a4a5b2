"""Probabilistic latent semantic indexing: maximum likelihood in both topics and weights."""

from dataclasses import dataclass

import numpy as np

from topicrates.estimators.base import TopicModel, check_choice, check_number, check_whole
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats, clip_to_simplex
from topicrates.estimators.numerics.likelihood import maximise_jointly, softened
from topicrates.estimators.topic_score.estimator import TopicScore

STARTS = ("random", "topic-score")


@dataclass(eq=False, repr=False, kw_only=True)
class PLSI(TopicModel):
    """pLSI (Hofmann 1999): maximum likelihood in topics and weights, by accelerated EM.

    EM climbs from one start to a local maximum.

    Parameters
    ----------
    init : "random", or "topic-score" to start from Topic-SCORE's topics and weights.
    tolerance : EM stops when a step moves topics and weights by under this, in mean l1 distance.
    max_steps : the limit on EM steps.

    Attributes
    ----------
    converged_ : whether `tolerance` was met.
    n_iter_ : the EM steps taken.

    Departures
    ----------
    - EM is extrapolated by SQUAREM (Varadhan and Roland 2008).
    - EM is not tempered.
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
        result = maximise_jointly(
            corpus.counts, *start(corpus, self.n_topics, rng), self.tolerance, self.max_steps
        )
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
