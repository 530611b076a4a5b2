"""scikit-learn's KL NMF, run until it converges."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from topicrates.estimators.base import TopicModel, check_choice, check_number, check_whole, draw_seed
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats


@dataclass(eq=False, repr=False, kw_only=True)
class NMF(TopicModel):
    """Non-negative matrix factorisation in KL divergence, by scikit-learn's multiplicative updates.

    The updates are Lee and Seung's (2001), and the objective is pLSI's.

    Parameters
    ----------
    init : scikit-learn's start, "nndsvda", "nndsvdar" or "random".
    tolerance : the fit stops when ten updates lower the error by under this share of the start's error.
    max_steps : the limit on updates.

    Attributes
    ----------
    converged_ : whether `tolerance` was met before the limit.
    n_iter_ : the updates taken.

    Departures
    ----------
    - The tolerance is far smaller than scikit-learn's, and the limit on steps far larger.
    - Each factor is rescaled to sum to one, which makes it a topic.
    """

    init: str = "nndsvda"
    tolerance: float = 1e-6
    max_steps: int = 5000

    def check_options(self) -> None:
        super().check_options()
        check_choice("init", self.init, ("nndsvda", "nndsvdar", "random"))
        check_number("tolerance", self.tolerance, 0, 1)
        check_whole("max_steps", self.max_steps, 1)

    def _fit_topics(self, corpus: Corpus, rng: np.random.Generator) -> Floats:
        from sklearn.decomposition import non_negative_factorization

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # `converged_` reports it
            _, topics, self.n_iter_ = non_negative_factorization(
                corpus.counts.astype(float),
                n_components=self.n_topics,
                init=self.init,
                solver="mu",
                beta_loss="kullback-leibler",
                tol=self.tolerance,
                max_iter=self.max_steps,
                random_state=draw_seed(rng),
            )
        self.converged_ = self.n_iter_ < self.max_steps
        return topics
