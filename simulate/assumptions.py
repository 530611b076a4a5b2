"""Where a model lies against the paper's assumptions."""

import numpy as np

from topicrates.simulate.population import Population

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
    "sin2_theta",
)


def assumption_margins(population: Population) -> dict[str, float]:
    """Beta, and where a model lies against Assumptions 1-3.

    `a1_*`, `a2_*` and `a3_lengths` are the largest constants c1, c2 and c3 that the model allows, and
    `a3_growth` is the smallest C0. `a3_size` and `a3_signal` are at least 1 where their inequality holds.
    `sin2_theta` is the spiked-covariance prediction of the weakest singular vector's squared sine.
    """
    h, lengths = population.h, population.truth.lengths
    n_docs, n_words, mean_length = lengths.size, h.size, lengths.mean()
    log_n = np.log(n_docs)
    spike, aspect = max(mean_length * population.eigenvalues[-1] / n_docs, 1e-100), n_words / n_docs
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
        "sin2_theta": 1 - max(1 - aspect / spike**2, 0) / (1 + aspect / spike),
    }
    return {name: float(margins[name]) for name in PROPERTIES}
