"""Errors that no estimator can beat. docs/lower-bound.md has the proof, whose steps the comments cite."""

from dataclasses import dataclass
from math import comb

import numpy as np
from scipy.special import bdtr, betaincinv, gammaincinv

from topicrates.simulate.beta_binomial import NEGLIGIBLE, bayes_risk, mean_difference
from topicrates.simulate.least_favourable import TopicPrior
from topicrates.simulate.truth import Floats, Ints

LEAVING_CHANCE = 0.004  # the bounds hold on any class that the prior leaves at most this often

# More tokens can only help, so counts are rounded up to these, and replicates share their sums.
TOKEN_STEPS = np.unique(np.append(0, np.ceil(1.005 ** np.arange(8000)))).astype(np.int64)


@dataclass(frozen=True)
class TopicsBound:
    """The Bayes risk with the topics' labels given, and what the proof takes off it."""

    labelled_risk: float
    matching: float
    leaving: float

    @property
    def value(self) -> float:
        return max(0.0, self.labelled_risk - self.matching - self.leaving)


@dataclass(frozen=True)
class ClassConstants:
    """Lower limits of `a1_rarest`, `a2_overlap` and `beta`, which 99.6% of draws or more meet together."""

    rarest: float
    overlap: float
    beta: float


def topics_bound(prior: TopicPrior, tokens: Ints) -> TopicsBound:
    """A lower bound on the mean matched l1 error, if pure documents give topic k `tokens[k]` tokens."""
    tokens = _round_up(tokens)
    blocks = [(prior.n_anchors, prior.anchor_alpha), (prior.n_shared, prior.shared_alpha)]
    risk = sum(
        size * bayes_risk(alpha, prior.total - alpha, int(count))
        for count in tokens
        for size, alpha in blocks
    )
    # Step 2: given the data, a topic's l1 distance from any point has at most this standard deviation.
    spreads = (prior.total + tokens) ** -0.5
    variance = float(spreads @ spreads)
    largest_risk = float(np.sqrt(prior.n_anchors + prior.n_shared) * spreads.sum())
    free_choice = float(np.sqrt(prior.n_topics - 1) * spreads.sum())
    matching = _matching_gain(prior, variance, largest_risk, free_choice)
    return TopicsBound(risk, matching, _leaving_cost(largest_risk, variance))


def _matching_gain(prior: TopicPrior, variance: float, largest_risk: float, free_choice: float) -> float:
    """Step 3. The best matching gains at most `free_choice`, and far less if the topics are well apart."""
    alpha, total = prior.shared_alpha, prior.total
    distance = 2 * prior.n_anchors * prior.anchor_alpha / total
    distance += prior.n_shared * mean_difference(alpha, total - alpha)
    gap = distance - largest_risk - free_choice
    if gap <= 0:
        return free_choice
    margin = gap * np.geomspace(1e-4, 0.9, 50)  # every value gives a bound
    gains = variance / margin + free_choice * np.exp((margin - gap) * np.sqrt(total / 2))
    return min(free_choice, 2 * comb(prior.n_topics, 2) * float(gains.min()))


def _leaving_cost(largest_risk: float, variance: float) -> float:
    """Step 4: the most that draws outside the class can add to the Bayes risk."""
    return float(LEAVING_CHANCE * largest_risk + np.sqrt(LEAVING_CHANCE * variance))


def class_constants(prior: TopicPrior) -> ClassConstants:
    """Step 5: constants of Assumptions 1 and 2 for which `topics_bound` bounds the minimax risk."""
    n_topics, alpha, total = prior.n_topics, prior.shared_alpha, prior.total
    n_words = n_topics * prior.n_anchors + prior.n_shared
    chance = LEAVING_CHANCE / 4  # for each of the four events below
    tail = chance / (2 * n_topics)
    least_sum, most_sum = gammaincinv(total, [tail, 1 - tail])
    rarest = gammaincinv(min(n_topics * alpha, prior.anchor_alpha), chance / n_words) / most_sum
    anchors = prior.n_anchors * prior.anchor_alpha
    beta = betaincinv(anchors, total - anchors, chance / n_topics)
    mean = alpha**2 / (n_topics * alpha + 1)
    mean_square = (alpha * (alpha + 1)) ** 2 / ((n_topics * alpha + 2) * (n_topics * alpha + 3))
    shortfall = np.sqrt(2 * prior.n_shared * mean_square * np.log(comb(n_topics, 2) / chance))
    overlap = max(0, prior.n_shared * mean - shortfall) * least_sum / most_sum**2
    return ClassConstants(float(rarest * n_words / n_topics), float(overlap), float(beta))


def weights_bound(topics: Floats, alphas: Floats, lengths: Ints) -> float:
    """A lower bound on the mean l1 error of Dirichlet(`alphas`) weights, even with the topics known."""
    # A token from the part that all topics have in common says nothing about the weights.
    telling = float(np.clip(1 - topics.min(axis=0).sum(), 0, 1))
    sizes, n_docs = np.unique(_round_up(lengths), return_counts=True)
    steps = TOKEN_STEPS[: np.searchsorted(TOKEN_STEPS, sizes[-1]) + 1]
    at_most = n_docs @ bdtr(np.minimum(steps, sizes[:, None]), sizes[:, None], telling) / lengths.size
    chances, total = np.diff(at_most, prepend=0), float(alphas.sum())
    likely = chances > NEGLIGIBLE
    risks = [sum(bayes_risk(alpha, total - alpha, int(step)) for alpha in alphas) for step in steps[likely]]
    variances = 1 / (total + steps)
    leaving = _leaving_cost(chances @ np.sqrt(alphas.size * variances), chances @ variances / lengths.size)
    return max(0.0, float(chances[likely] @ risks) - leaving)


def _round_up(counts: Ints) -> Ints:
    return TOKEN_STEPS[np.searchsorted(TOKEN_STEPS, counts)]
