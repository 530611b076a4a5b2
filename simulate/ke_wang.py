"""The five topic designs of Ke and Wang, "Using SVD for Topic Modeling".

In their symbols, n_anchors is m_p, anchor_mass is m_p delta_p, anchor_leak is P_d and frequent_rate is h_max.
"""

import numpy as np

from topicrates.simulate.model import ZIPF_SHIFT, Model
from topicrates.simulate.truth import Floats

ZIPF_EXPONENT = 1.07


def ke_wang_topics(model: Model, rng: np.random.Generator) -> Floats:
    """Designs 1 to 3 by `frequencies`, and design 4 with `anchor_leak`."""
    n_topics, (count, mass) = model.n_topics, model.anchor_plan
    profile = model.anchor_leak + (1 - model.anchor_leak) * np.eye(n_topics)
    anchors = np.repeat(profile, count, axis=1) * mass / max(count, 1)
    size = model.n_words - n_topics * count
    if model.frequencies == "zipf":
        shared = _zipf_entries(model, rng)[:, -size:]
    else:
        shared = rng.random((n_topics, size))
    if model.frequencies == "two-scale":
        n_frequent = int((1 - mass) / (2 * model.frequent_rate))
        rare_rate = (1 - mass - n_frequent * model.frequent_rate) / (size - n_frequent)
        shared *= np.where(np.arange(size) < n_frequent, model.frequent_rate, rare_rate)
    left = 1 - anchors.sum(axis=1, keepdims=True)
    return np.hstack([anchors, shared * left / shared.sum(axis=1, keepdims=True)])


def ke_wang_zipf_anchors(model: Model, rng: np.random.Generator) -> Floats:
    """Design 5: every word follows Zipf's law, and some of each topic's own are damped in the others."""
    entries, (count, _) = _zipf_entries(model, rng), model.anchor_plan
    owner = entries.argmax(axis=0)
    for k in range(model.n_topics):
        words = rng.permutation(np.flatnonzero(owner == k))[:count]
        if len(words) < count:
            raise ValueError(f"n_anchors = {count}, but topic {k} leads in only {len(words)} words")
        entries[np.ix_(np.arange(model.n_topics) != k, words)] *= model.anchor_leak
    return entries / entries.sum(axis=1, keepdims=True)


def _zipf_entries(model: Model, rng: np.random.Generator) -> Floats:
    means = (np.arange(1, model.n_words + 1) + ZIPF_SHIFT) ** -ZIPF_EXPONENT
    return rng.exponential(means, (model.n_topics, model.n_words))
