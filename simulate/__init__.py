"""Topic models with known truth: settings, an exact sampler and population quantities."""

from topicrates.simulate.assumptions import assumption_margins
from topicrates.simulate.draw import draw_corpus, draw_truth
from topicrates.simulate.model import Model
from topicrates.simulate.population import Population
from topicrates.simulate.sampler import sample_counts
from topicrates.simulate.truth import Truth

__all__ = [
    "Model",
    "Population",
    "Truth",
    "assumption_margins",
    "draw_corpus",
    "draw_truth",
    "sample_counts",
]
