"""How often 95% intervals hold the truth, and how wide they are. Each function's name is its column's."""

import numpy as np
from scipy.special import ndtri

from topicrates.estimators.numerics.arrays import Bounds
from topicrates.experiments.metrics.trial import LEVEL, NotApplicableError, Trial
from topicrates.simulate.predictions import MEAN_ABSOLUTE
from topicrates.simulate.truth import Floats

N_TOP_WORDS = 20
RARE_SHARE = 0.1
N_LISTED = 50  # rows of `by_interval` for one fit
INTERVAL_COLUMNS = ("h", "low", "high")


def a_coverage(trial: Trial) -> float:
    """The share of the positive entries of A that lie in their intervals."""
    return _topic_coverage(trial, trial.truth.topics > 0)


def a_coverage_top(trial: Trial) -> float:
    """The same for the 20 largest entries of each true topic."""
    topics = trial.truth.topics
    return _topic_coverage(trial, (_ranks(topics) < N_TOP_WORDS) & (topics > 0))


def a_coverage_rare(trial: Trial) -> float:
    """The same for the smallest tenth of each true topic's positive entries."""
    topics = trial.truth.topics
    n_positive = np.count_nonzero(topics, axis=1, keepdims=True)
    return _topic_coverage(trial, (_ranks(topics) >= np.floor((1 - RARE_SHARE) * n_positive)) & (topics > 0))


def a_coverage_zeros(trial: Trial) -> float:
    """The same for the entries that are 0."""
    return _topic_coverage(trial, trial.truth.topics == 0)


def w_coverage(trial: Trial) -> float:
    """The share of the entries of W that lie in their intervals."""
    return _covers(trial.weight_intervals, trial.truth.weights).mean()


def a_width(trial: Trial) -> float:
    """The sum of the widths of the intervals for A, on the scale of `l1`."""
    return _widths(trial.topic_intervals).sum()


def w_width(trial: Trial) -> float:
    """The mean over documents of the sum of their intervals' widths, on the scale of `w_mean`."""
    return _widths(trial.weight_intervals).sum(axis=1).mean()


def a_width_ratio(trial: Trial) -> float:
    """The width for the positive entries of A, over what their errors call for. Word j counts 1/sqrt(h_j)."""
    widths, topics = _widths(trial.topic_intervals), trial.truth.topics
    errors, is_positive = trial.matched_difference(trial.topics, topics), topics > 0
    scales = np.sqrt(trial.population.h)[np.nonzero(is_positive)[1]]
    return _width_ratio(widths[is_positive] / scales, errors[is_positive] / scales)


def w_width_ratio(trial: Trial) -> float:
    """The width for W, over what its errors call for. Document i counts sqrt(N_i)."""
    widths, roots = _widths(trial.weight_intervals).T, np.sqrt(trial.truth.lengths)
    errors = trial.matched_difference(trial.weights.T, trial.truth.weights.T)
    return _width_ratio(widths * roots, errors * roots)


def by_interval(trial: Trial) -> dict[str, Floats]:
    """A table of 50 positive entries of A, evenly spaced: h, and each bound's error over sqrt(h/(Nn))."""
    truth, positive = trial.truth, np.argwhere(trial.truth.topics > 0)
    count = min(N_LISTED, len(positive))
    topic, word = positive[((np.arange(count) + 0.5) * len(positive) / count).astype(int)].T
    h = trial.population.h[word]
    scales = np.sqrt(h / truth.lengths.sum())
    low, high = ((bound - truth.topics)[topic, word] / scales for bound in trial.topic_intervals)
    return dict(zip(INTERVAL_COLUMNS, (h, low, high), strict=True))


def _topic_coverage(trial: Trial, is_chosen: np.ndarray) -> float:
    if not is_chosen.any():
        raise NotApplicableError("A has no such entry")
    return _covers(trial.topic_intervals, trial.truth.topics)[is_chosen].mean()


def _covers(bounds: Bounds, truth: Floats) -> np.ndarray:
    return (bounds[0] <= truth) & (truth <= bounds[1])


def _widths(bounds: Bounds) -> Floats:
    return bounds[1] - bounds[0]


def _ranks(topics: Floats) -> np.ndarray:
    """0 for each topic's largest entry."""
    return np.argsort(np.argsort(-topics, axis=1, kind="stable"), axis=1)


def _width_ratio(widths: Floats, errors: Floats) -> float:
    """A normal error of any size s has mean |error| s sqrt(2/pi) and calls for the width 2 z s.

    Both are linear in s, so their sums are in that proportion however the sizes differ.
    """
    if not errors.any():
        raise NotApplicableError("the estimate has no error")
    return widths.sum() / (2 * ndtri((1 + LEVEL) / 2) * np.abs(errors).sum() / MEAN_ABSOLUTE)
