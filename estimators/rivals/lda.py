"""scikit-learn's variational LDA, run until it converges."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma

from topicrates.estimators.base import TopicModel, check_number, check_prior, check_whole, draw_seed
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.numerics.likelihood import accelerate_em


@dataclass(eq=False, repr=False, kw_only=True)
class LDA(TopicModel):
    """Latent Dirichlet allocation (Blei, Ng and Jordan 2003) by scikit-learn's batch variational EM.

    Parameters
    ----------
    doc_topic_prior, topic_word_prior : the Dirichlet parameters, the second at most 1; None means 1 / K.
    tolerance : EM stops when a pass moves the topics' expected counts by under this share, in l1.
    max_steps : the limit on passes over the corpus.

    Attributes
    ----------
    converged_ : whether `tolerance` was met.
    n_iter_ : the passes taken.

    Departures
    ----------
    - scikit-learn stops after ten passes, far from convergence. Here its pass is repeated until the topics
      stop moving, and is extrapolated by SQUAREM, which keeps the fixed points.
    - The priors are not learnt.
    - `transform` uses `weight_method`, not the posterior.
    """

    doc_topic_prior: float | None = None
    topic_word_prior: float | None = None
    tolerance: float = 1e-4
    max_steps: int = 500

    def check_options(self) -> None:
        super().check_options()
        check_prior("doc_topic_prior", self.doc_topic_prior)
        check_prior("topic_word_prior", self.topic_word_prior, 1)
        check_number("tolerance", self.tolerance, 0, 1)
        check_whole("max_steps", self.max_steps, 1)

    def _fit_topics(self, corpus: Corpus, rng: np.random.Generator) -> Floats:
        from sklearn.decomposition import LatentDirichletAllocation

        counts, seed = corpus.counts.astype(float), draw_seed(rng)
        alpha = self.doc_topic_prior or 1 / self.n_topics
        # With one batch and no decay, `partial_fit` is exactly one pass of batch EM.
        model = LatentDirichletAllocation(
            self.n_topics,
            doc_topic_prior=min(alpha, 1),
            topic_word_prior=self.topic_word_prior,
            learning_decay=0.0,
            batch_size=corpus.n_docs,
            total_samples=corpus.n_docs,
            random_state=seed,
        ).partial_fit(counts)
        model.doc_topic_prior_ = alpha  # scikit-learn's option stops at 1, but its updates hold for any

        def step(pseudo_counts: Floats) -> Floats:
            model.components_ = pseudo_counts.copy()
            totals = pseudo_counts.sum(axis=1, keepdims=True)
            model.exp_dirichlet_component_ = np.exp(digamma(pseudo_counts) - digamma(totals))
            model.random_state_.seed(seed)  # documents start at random, and SQUAREM needs a fixed map
            return model.partial_fit(counts).components_

        result = accelerate_em(step, model.components_, self.tolerance, self.max_steps)
        self.converged_, self.n_iter_ = result.converged, result.n_steps
        return result.point
