"""Where a model lies against the paper's assumptions."""

import numpy as np

from topicrates.simulate.population import Population
from topicrates.simulate.predictions import detection_threshold

PROPERTIES = (
    "beta",
    "h_ratio",
    "a1_rarest",
    "a2_balance",
    "a2_overlap",
    "a3_lengths",
    "a3_size",
    "a3_growth",
    "a3_signal",
    "detection",
    "sin2_theta",
)


def assumption_margins(population: Population) -> dict[str, float]:
    """Beta, and where a model lies against Assumptions 1-3.

    `a1_*`, `a2_*` and `a3_lengths` are the largest constants c1, c2 and c3 that the model allows, and
    `a3_growth` is the smallest C0. `a3_size` and `a3_signal` are at least 1 where their inequality holds.
    `detection` and `sin2_theta` come from `detection_threshold`.
    """
    h, lengths = population.h, population.truth.lengths
    n_docs, n_words, mean_length = lengths.size, h.size, lengths.mean()
    log_n = np.log(n_docs)
    threshold = detection_threshold(population)
    margins = {
        "beta": population.beta,
        "a1_rarest": h.min() / h.mean(),
        "h_ratio": h.max() / h[h > 0].min(),
        "a2_balance": np.linalg.eigvalsh(population.sigma_w)[0],
        "a2_overlap": population.sigma_a.min(),
        "a3_lengths": np.sqrt(lengths.min() / lengths.max()),
        "a3_size": min(n_words, mean_length) / log_n**3,
        "a3_growth": np.log(max(n_words, mean_length)) / log_n,
        "a3_signal": mean_length * n_docs * population.beta**2 / (n_words * log_n**2),
        "detection": threshold.margin,
        "sin2_theta": threshold.sin2_theta,
    }
    return {name: float(margins[name]) for name in PROPERTIES}
