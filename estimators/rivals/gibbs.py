"""LDA by tomotopy's collapsed Gibbs sampler, an optional extra."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from topicrates.estimators.base import TopicModel, check_choice, check_prior, check_whole, draw_seed
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.extras import require_extra
from topicrates.estimators.halves import order_like
from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.rivals.resampling import percentile_intervals

THINNING = 10  # sweeps between samples; also tomotopy's interval between updates of the prior
FIRST_WINDOW = 10  # samples in the first window
GROWTH = 1.5  # each window is this many times as long as the one before
N_DRAWS = 200  # from the posterior, for credible intervals


@dataclass(eq=False, repr=False, kw_only=True)
class GibbsLDA(TopicModel):
    """LDA by collapsed Gibbs sampling (Griffiths and Steyvers 2004), with tomotopy on one worker.

    The chain runs in windows of growing length. It stops when a window's mean log-likelihood differs from
    that of the window before by no more than its standard deviation within the window.
    A seed gives the same topics on the same build of tomotopy and kind of processor.

    Parameters
    ----------
    doc_topic_prior, topic_word_prior : the Dirichlet parameters; None means 1 / K, as in `LDA`.
        tomotopy's own topic prior, 0.01, mixes slowly and is less accurate unless topics are very sparse.
    learn_prior : whether tomotopy re-estimates `doc_topic_prior`, one value a topic, as it samples.
        tomotopy does by default, but when topics are alike the estimate grows without settling.
    max_steps : the limit on sweeps over the tokens.

    Attributes
    ----------
    converged_ : whether the log-likelihood levelled off.
    n_iter_ : the sweeps taken.
    seed_ : the chain's seed, with which `topic_intervals` repeats it.

    Departures
    ----------
    - The topics are the mean over the last window, not one sample.
    - The priors are not learnt, unless `learn_prior` is set.
    - `transform` uses `weight_method`, not the posterior.
    """

    doc_topic_prior: float | None = None
    topic_word_prior: float | None = None
    learn_prior: bool = False
    max_steps: int = 10_000

    def check_options(self) -> None:
        super().check_options()
        check_prior("doc_topic_prior", self.doc_topic_prior)
        check_prior("topic_word_prior", self.topic_word_prior)
        check_choice("learn_prior", self.learn_prior, (True, False))
        check_whole("max_steps", self.max_steps, THINNING)
        require_extra("tomotopy", "gibbs")

    def topic_intervals(self, X: Any, level: float = 0.95) -> tuple[Floats, Floats]:
        """K x p equal-tailed credible intervals. X is the corpus that was fitted.

        The fit's chain is repeated and continued. Given the tokens' topics, each topic has a Dirichlet law.
        We draw from that law, because its mean alone would vary too little. No lower bound is exactly 0.
        """
        counts, rng = self._for_topic_intervals(X, level)
        corpus = Corpus.of(counts)
        sampler = self._load_sampler(corpus, self.seed_)
        for _ in range(self.n_iter_ // THINNING):
            sampler.train(THINNING, workers=1)
        words = np.flatnonzero(corpus.kept_words)[[int(word) for word in sampler.used_vocabs]]
        parameters = np.full(self.components_.shape, sampler.eta)
        draws = np.empty((N_DRAWS, *parameters.shape), np.float32)
        for index in range(N_DRAWS):
            sampler.train(THINNING, workers=1)
            parameters[:, words] = [sampler.get_topic_word_dist(k, normalize=False) for k in range(sampler.k)]
            topics = np.array([rng.dirichlet(row) for row in parameters])
            draws[index] = topics[order_like(self.components_, topics)]
        return percentile_intervals(draws, level)

    def _fit_topics(self, corpus: Corpus, rng: np.random.Generator) -> Floats:
        self.seed_ = draw_seed(rng)
        sampler = self._load_sampler(corpus, self.seed_)
        size, previous = FIRST_WINDOW, -np.inf
        self.converged_, self.n_iter_ = False, 0
        while not self.converged_ and (left := (self.max_steps - self.n_iter_) // THINNING):
            # A remainder too short to be a window joins this one.
            size = size if left >= 2 * size else left
            topics, trace = _sample_window(sampler, size)
            self.n_iter_ += size * THINNING
            self.converged_ = bool(abs(trace.mean() - previous) <= trace.std())
            size, previous = int(GROWTH * size), trace.mean()
        return topics[:, np.argsort([int(word) for word in sampler.used_vocabs])]

    def _load_sampler(self, corpus: Corpus, seed: int) -> Any:
        counts = corpus.counts
        if np.any(counts.data % 1):
            raise ValueError("the Gibbs sampler assigns tokens to topics, so counts must be whole numbers")
        alpha, eta = (prior or 1 / self.n_topics for prior in (self.doc_topic_prior, self.topic_word_prior))
        sampler = require_extra("tomotopy", "gibbs").LDAModel(
            k=self.n_topics, alpha=alpha, eta=eta, seed=seed
        )
        sampler.optim_interval = THINNING if self.learn_prior else 0
        names, repeats = np.arange(corpus.n_words).astype(str).astype(object), counts.data.astype(int)
        for start, stop in pairwise(counts.indptr):
            sampler.add_doc(np.repeat(names[counts.indices[start:stop]], repeats[start:stop]).tolist())
        return sampler


def _sample_window(sampler: Any, n_samples: int) -> tuple[Floats, Floats]:
    """The mean of the topics, in the sampler's order of words, and each sample's log-likelihood."""
    sums, trace = np.zeros(()), np.empty(n_samples)
    for sample in range(n_samples):
        sampler.train(THINNING, workers=1)
        sums = sums + np.array([sampler.get_topic_word_dist(k) for k in range(sampler.k)], dtype=float)
        trace[sample] = sampler.ll_per_word
    return sums / n_samples, trace
