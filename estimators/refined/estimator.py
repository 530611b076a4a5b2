"""Our own estimator: the span from the SVD, the simplex from words or documents, then denoising."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from topicrates.estimators.base import TopicModel, check_whole
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.geometry.choice import choose_simplex
from topicrates.estimators.geometry.cloud import Clouds
from topicrates.estimators.geometry.identification import Identification
from topicrates.estimators.geometry.mixture import Mixture
from topicrates.estimators.geometry.uncertainty import formula_intervals
from topicrates.estimators.numerics.arrays import Bounds, Floats
from topicrates.estimators.refined.predictive import predictive_topics
from topicrates.estimators.refined.propagation import posterior_weights
from topicrates.estimators.refined.purity import weight_prior
from topicrates.estimators.refined.sharpening import sharpened
from topicrates.estimators.spectral.counting import chosen_n_topics
from topicrates.estimators.spectral.span import find_span
from topicrates.estimators.weights import maximum_likelihood


@dataclass(eq=False, repr=False, kw_only=True)
class TopicScoreRefined(TopicModel):
    """Our refinement of Topic-SCORE; not the paper's. It needs no tuning. docs/refined.md has the method.

    Attributes
    ----------
    singular_values_ : the K largest of the length-weighted matrix.
    has_gap_ : whether exactly K singular values stand clear of the noise. If not, as on real text, the
        spectral fit is only a start for the likelihood.
    identification_ : which condition identified the topics, if any did. Print it for a sentence.
    discounted_docs_ : the indices of the rows of X that were left out as outliers or copies.
    weight_prior_ : the K Dirichlet parameters of the weights, learnt from the corpus. None if the input
        was noiseless or not tokens; "posterior-mean" is then maximum likelihood.

    Raises
    ------
    ValueError from `fit`, as for `TopicScore`.
    """

    weight_method: str = "posterior-mean"

    weight_methods: ClassVar[tuple[str, ...]] = ("posterior-mean", *TopicModel.weight_methods)
    estimates_n_topics: ClassVar[bool] = True
    sets_strays_aside: ClassVar[bool] = True

    def check_options(self) -> None:
        super().check_options()
        if self.n_topics is not None:
            check_whole("n_topics", self.n_topics, 2)

    def _fit_topics(self, corpus: Corpus, rng: np.random.Generator) -> Floats:
        span = find_span(corpus, self.n_topics or chosen_n_topics(corpus), rng)
        self.discounted_docs_ = np.flatnonzero(corpus.kept_docs & ~span.corpus.kept_docs)
        self.singular_values_, self.has_gap_ = span.embedding.singular_values, span.has_gap

        corpus, clouds = span.corpus, Clouds.of(span)
        self.mixing_variances_: Floats | None = None
        # The likelihood needs tokens, and has nothing to add to noiseless input.
        has_tokens = corpus.counts.data.min() >= 1 and clouds.dispersion > 1e-6
        if has_tokens and not self.has_gap_:
            self.identification_ = Identification(was_tested=False)
            rough = clouds.topics(Mixture.start(clouds.words).guess)
            topics = predictive_topics(corpus, rough, rng, span.n_clear)
            self.weight_prior_: Floats | None = weight_prior(corpus, topics)
            return topics
        mixture, simplex, self.identification_ = choose_simplex(corpus, clouds, rng)
        self.mixing_variances_ = simplex.dual(clouds).variances
        topics = clouds.topics(mixture.profiles)
        self.weight_prior_ = weight_prior(corpus, topics) if has_tokens else None
        if self.weight_prior_ is None:
            return topics
        cloud = sharpened(corpus, clouds, mixture, topics, self.weight_prior_)
        return clouds.topics(replace(mixture, cloud=cloud).profiles)

    def _formula_intervals(self, corpus: Corpus, level: float, rng: np.random.Generator) -> Bounds | None:
        return formula_intervals(corpus, self.n_topics_, level, rng) if self.has_gap_ else None

    def _weights(self, counts: csr_array) -> Floats:
        if self.weight_method != "posterior-mean":
            return super()._weights(counts)
        likeliest = maximum_likelihood(counts, self.components_, self.word_noise_)
        if self.weight_prior_ is None:
            return likeliest
        return posterior_weights(counts, self.components_, self.weight_prior_, likeliest)
