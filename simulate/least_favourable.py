"""The prior behind the lower bound: independent Dirichlet topics that keep their anchor words."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from topicrates.simulate.model import Model
from topicrates.simulate.truth import Floats

# Nearly flat topics are the hardest to estimate in l1, but a prior that is too narrow gives them away.
SHARED_ALPHA = 5.0


@dataclass(frozen=True)
class TopicPrior:
    """Each topic is Dirichlet on its own `n_anchors` anchors and the `n_shared` other words."""

    n_topics: int
    n_anchors: int
    n_shared: int
    anchor_alpha: float
    shared_alpha: float

    @classmethod
    def of(cls, model: Model) -> Self:
        n_topics, (count, mass), beta = model.n_topics, model.anchor_plan, model.target_beta
        n_shared = model.n_words - n_topics * count
        # As the vocabulary grows, beta tends to mass + (1 - mass) / (K alpha + 1).
        alpha = SHARED_ALPHA if beta is None else (1 - beta) / (n_topics * (beta - mass))
        return cls(n_topics, count, n_shared, n_shared * alpha * mass / ((1 - mass) * count), alpha)

    @property
    def total(self) -> float:
        """The sum of a topic's Dirichlet parameters: the prior is worth this many tokens."""
        return self.n_anchors * self.anchor_alpha + self.n_shared * self.shared_alpha

    def draw(self, rng: np.random.Generator) -> Floats:
        """K x p topics, with the anchors first."""
        alphas = np.repeat([self.anchor_alpha, self.shared_alpha], [self.n_anchors, self.n_shared])
        own, shared = np.hsplit(rng.dirichlet(alphas, self.n_topics), [self.n_anchors])
        anchors = np.eye(self.n_topics)[:, :, None] * own
        return np.hstack([anchors.reshape(self.n_topics, -1), shared])
