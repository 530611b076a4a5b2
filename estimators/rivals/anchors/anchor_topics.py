"""The anchortopics package behind the common interface."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import ArpackError

from topicrates.estimators.base import TopicModel, check_number, check_whole
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.extras import require_extra
from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.rivals.cooccurrence import long_documents

DECIMALS = 9


@dataclass(eq=False, repr=False, kw_only=True)
class AnchorTopics(TopicModel):
    """Anchor words with on-the-fly rectification (Lee et al. 2021), by the optional anchortopics package.

    Parameters
    ----------
    tolerance, max_steps : when rectification stops.

    Attributes
    ----------
    anchors_ : the anchor word of each topic.
    converged_ : whether rectification met `tolerance`.

    Departures
    ----------
    - Rectification takes up to 150 rounds, where the package stops at 20.
    - The package's eigensolver takes no seed, so its runs differ by rounding error. The topics are rounded
      to nine decimals to hide that.
    """

    tolerance: float = 1e-4
    max_steps: int = 150

    def check_options(self) -> None:
        super().check_options()
        check_number("tolerance", self.tolerance, 0, 1)
        check_whole("max_steps", self.max_steps, 1)
        require_extra("anchortopics", "anchortopics")

    def _fit_topics(self, corpus: Corpus, rng: np.random.Generator) -> Floats:
        long_documents(corpus, 2)  # refuses a corpus with no pair of tokens
        if self.n_topics >= corpus.n_words:
            raise ValueError(f"anchortopics needs more words than topics, but there are {corpus.n_words}")
        package = require_extra("anchortopics", "anchortopics")
        model = package.OTFR(self.n_topics, max_iter=self.max_steps, tol=self.tolerance)
        try:
            model.fit(corpus.counts.astype(float))
        except ArpackError as error:
            raise ValueError(f"the eigensolver of anchortopics failed: {error}") from error
        self.anchors_ = np.flatnonzero(corpus.kept_words)[model.anchors_]
        self.converged_ = bool(model.rectification_info_["history"][-1] < self.tolerance)
        return np.round(model.components_, DECIMALS)
