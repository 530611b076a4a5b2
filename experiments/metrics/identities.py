"""Gaps in the paper's identities, by enumerating every count vector of a tiny multinomial."""

from itertools import combinations_with_replacement
from math import comb

import numpy as np
from scipy.special import gammaln, xlogy

from topicrates.experiments.metrics.trial import Trial
from topicrates.simulate.truth import Floats, Ints

MAX_OUTCOMES = 100_000


def equation3_gap(trial: Trial) -> float:
    """The largest entry of E[DD'] - n A Sigma_W A' - (n/N) M0, relative to E[DD']. Tiny models only."""
    truth, population, moment = trial.truth, trial.population, _second_moment(trial)
    signal = truth.topics.T @ population.sigma_w @ truth.topics
    claimed = truth.lengths.size * (signal + np.diag(population.m0) / truth.lengths.mean())
    return np.abs(moment - claimed).max() / moment.max()


def equation4_gap(trial: Trial) -> float:
    """The largest entry of M0^(-1/2) E[DD'] M0^(-1/2) - G0 - (n/N) I, relatively. Tiny models only."""
    lengths, population = trial.truth.lengths, trial.population
    moment = _second_moment(trial) / np.sqrt(np.outer(population.m0, population.m0))
    signal = (population.xi * population.eigenvalues) @ population.xi.T
    return np.abs(moment - signal - lengths.size / lengths.mean() * np.eye(len(moment))).max() / moment.max()


def remark1_gap(trial: Trial) -> float:
    """How far the law of merged counts is from that under merged topics. Tiny models only."""
    truth, worst = trial.truth, 0.0
    is_rare = np.argsort(np.argsort(trial.population.m0)) < trial.population.m0.size // 2

    def merge(rows: np.ndarray) -> np.ndarray:
        return np.column_stack([rows[:, ~is_rare], rows[:, is_rare].sum(axis=1)])

    for weights, length in zip(truth.weights, truth.lengths, strict=True):
        counts = _all_counts(is_rare.size, length)
        merged, which = np.unique(merge(counts), axis=0, return_inverse=True)
        law = np.bincount(which.ravel(), _probabilities(counts, weights @ truth.topics))
        worst = max(worst, np.abs(law - _probabilities(merged, weights @ merge(truth.topics))).sum())
    return worst


def _second_moment(trial: Trial) -> Floats:
    truth = trial.truth
    moment = np.zeros((truth.topics.shape[1],) * 2)
    for weights, length in zip(truth.weights, truth.lengths, strict=True):
        counts = _all_counts(len(moment), length)
        moment += (counts.T * _probabilities(counts, weights @ truth.topics)) @ counts / length**2
    return moment


def _all_counts(n_words: int, length: int) -> Ints:
    if n_words * length > MAX_OUTCOMES or comb(n_words + length - 1, length) > MAX_OUTCOMES:
        raise ValueError(f"{length} tokens over {n_words} words have too many outcomes to enumerate")
    tokens = combinations_with_replacement(range(n_words), length)
    return np.array([np.bincount(choice, minlength=n_words) for choice in tokens])


def _probabilities(counts: Ints, chances: Floats) -> Floats:
    return np.exp(
        gammaln(counts.sum(axis=1) + 1) + (xlogy(counts, chances) - gammaln(counts + 1)).sum(axis=1)
    )
