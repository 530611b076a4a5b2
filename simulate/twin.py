"""A simulated twin of a fitted corpus."""

import numpy as np

from topicrates.simulate.documents import whole_lengths
from topicrates.simulate.truth import Truth


def draw_twin(fitted: Truth, n_docs: int, doc_length: float, rng: np.random.Generator) -> Truth:
    """The fitted topics, with `n_docs` of its documents drawn with replacement.

    A document's weights and length stay together. Lengths are rescaled to a mean of `doc_length`.
    """
    chosen = rng.integers(fitted.lengths.size, size=n_docs)
    lengths = fitted.lengths[chosen] * (doc_length / fitted.lengths.mean())
    return Truth(fitted.topics, fitted.weights[chosen], whole_lengths(lengths))
