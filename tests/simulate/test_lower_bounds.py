"""Each step of the proof in docs/lower-bound.md, against brute force."""

from itertools import permutations, product

import numpy as np
import pytest
from scipy.stats import beta as beta_law
from scipy.stats import betabinom, binom

from topicrates.simulate import Model, Population, draw_truth
from topicrates.simulate.beta_binomial import bayes_risk, mean_difference
from topicrates.simulate.least_favourable import TopicPrior
from topicrates.simulate.lower_bounds import class_constants, topics_bound, weights_bound
from topicrates.simulate.population import overlap_matrix


def prior_of(**settings):
    return TopicPrior.of(Model(topics="least-favourable", **settings))


def least_loss(values, masses):
    """The least of sum(masses * |values - c|) over c, which a weighted median attains."""
    order = np.argsort(values)
    median = values[order][np.searchsorted(np.cumsum(masses[order]), masses.sum() / 2)]
    return masses @ np.abs(values - median)


def matched_loss(estimate, draws):
    orders = permutations(range(len(estimate)))
    return np.array([np.abs(estimate[list(order)] - draws).sum(axis=(1, 2)) for order in orders])


def best_matched_loss(draws, masses, start):
    """Alternate between each draw's best matching and the weighted medians, as k-medians does."""
    orders, estimate = np.array(list(permutations(range(len(start))))), start
    for _ in range(6):
        inverse = np.argsort(orders[matched_loss(estimate, draws).argmin(axis=0)], axis=1)
        aligned = np.take_along_axis(draws, inverse[:, :, None], axis=1)
        estimate = np.quantile(aligned, 0.5, axis=0, weights=masses, method="inverted_cdf")
    return masses @ matched_loss(estimate, draws).min(axis=0)


@pytest.mark.parametrize(("alpha", "beta", "trials"), [(1, 1, 1), (5, 95, 60), (0.3, 0.6, 25), (1e-4, 2, 9)])
def test_the_beta_binomial_risk_is_that_of_quadrature(alpha, beta, trials):
    rates = beta_law.ppf((np.arange(200_000) + 0.5) / 200_000, alpha, beta).clip(1e-200)
    brute = sum(least_loss(rates, binom.pmf(x, trials, rates) / rates.size) for x in range(trials + 1))
    assert bayes_risk(alpha, beta, trials) == pytest.approx(brute, rel=2e-3, abs=2e-6)


def test_the_shortcuts_for_many_tokens_err_downwards_and_little():
    alpha, beta, trials = 5, 45, 20_000
    hits = np.arange(trials + 1)
    a, b = alpha + hits, beta + trials - hits
    deviation = a / (a + b) * (1 - 2 * beta_law.cdf(beta_law.median(a, b), a + 1, b))
    assert (
        0.9995 < bayes_risk(alpha, beta, trials) / (betabinom.pmf(hits, trials, alpha, beta) @ deviation) < 1
    )


def test_the_mean_difference_is_that_of_draws(rng):
    first, second = rng.beta(0.7, 30, (2, 200_000))
    assert mean_difference(0.7, 30) == pytest.approx(np.abs(first - second).mean(), rel=0.01)


def test_a_tiny_model_with_every_corpus_enumerated(rng):
    """Two topics on four words. The best estimate for each corpus is found among draws from the prior."""
    prior, tokens = prior_of(n_topics=2, n_words=4, anchor_mass=0.3), np.array([2, 3])
    draws = np.array([prior.draw(rng) for _ in range(4000)])
    labelled = matched = 0.0
    for words in product([0, 2, 3], [0, 2, 3], [1, 2, 3], [1, 2, 3], [1, 2, 3]):
        masses = draws[:, [0, 0, 1, 1, 1], words].prod(axis=1) / len(draws)
        labelled += sum(least_loss(entry, masses) for entry in draws.reshape(len(draws), -1).T)
        matched += masses @ matched_loss(np.average(draws, 0, masses), draws).min(axis=0)
    bound = topics_bound(prior, tokens)
    assert bound.labelled_risk == pytest.approx(labelled, rel=0.02)
    assert bound.value < matched


@pytest.mark.parametrize(("n_topics", "n_words", "tokens"), [(2, 12, 0), (3, 24, 30), (2, 12, 3000)])
def test_an_estimate_that_exploits_the_matching_gains_no_more_than_is_subtracted(
    rng, n_topics, n_words, tokens
):
    # With almost no mass on the anchors, the topics are exchangeable and the matching helps most.
    prior = prior_of(n_topics=n_topics, n_words=n_words, anchor_mass=1e-6)
    losses = []
    for _ in range(30 if tokens else 3):
        counts = [rng.multinomial(tokens, topic)[n_topics:] for topic in prior.draw(rng)]
        draws = np.stack([rng.dirichlet(prior.shared_alpha + row, 500) for row in counts], axis=1)
        losses.append(best_matched_loss(draws, np.full(500, 1 / 500), draws[0]))
    bound = topics_bound(prior, np.full(n_topics, tokens))
    assert 0 < bound.value < np.mean(losses)
    if not tokens:
        assert np.mean(losses) < 0.98 * bound.labelled_risk, "the labelled risk alone is no bound"


@pytest.mark.parametrize(("n_topics", "n_words"), [(2, 100), (3, 100), (3, 1000), (5, 500), (10, 5000)])
def test_plentiful_tokens_bring_the_bound_within_a_tenth_of_the_sharp_value(n_topics, n_words):
    tokens = 10_000 * n_words
    bound = topics_bound(prior_of(n_topics=n_topics, n_words=n_words), np.full(n_topics, tokens // n_topics))
    assert 0.9 < bound.value / (n_topics * np.sqrt(2 * n_topics * n_words / (np.pi * tokens))) < 1


@pytest.mark.parametrize(
    "settings",
    [{}, {"target_beta": 0.02}, {"target_beta": 0.5, "n_topics": 2}, {"n_anchors": 1, "n_topics": 5}],
)
def test_the_prior_stays_in_the_stated_class(rng, settings):
    prior = prior_of(n_words=300, **settings)
    limits, inside = class_constants(prior), 0
    for _ in range(1000):
        topics = prior.draw(rng)
        h, overlap = topics.sum(axis=0), overlap_matrix(topics)
        margins = (h.min() / h.mean(), overlap.min(), np.linalg.eigvalsh(overlap)[0])
        inside += np.greater_equal(margins, (limits.rarest, limits.overlap, limits.beta)).all()
    assert min(limits.rarest, limits.overlap, limits.beta) > 0
    assert inside >= 996


@pytest.mark.parametrize("target", [0.01, 0.1, 0.7])
def test_the_family_keeps_its_anchors_and_comes_near_its_beta(rng, target):
    model = Model(topics="least-favourable", target_beta=target, n_words=3000, n_docs=10)
    truth = draw_truth(model, rng)
    assert Population(truth).beta == pytest.approx(target, rel=0.08)
    assert ((truth.topics > 0).sum(axis=0) == 1).sum() == 3 * model.anchor_plan[0]


@pytest.mark.parametrize(
    ("topics", "least_share"),
    [([[0.3, 0, 0.7], [0, 0.3, 0.7]], 0.98), ([[0.5, 0.3, 0.2], [0.1, 0.4, 0.5]], 0.5)],
)
def test_the_weights_bound_against_every_document(topics, least_share):
    """It is the Bayes risk itself where only anchors tell the topics apart, and below it elsewhere."""
    topics, length = np.array(topics), 6
    weight = beta_law.ppf((np.arange(2000) + 0.5) / 2000, 0.5, 1.5)
    rates = np.column_stack([weight, 1 - weight]) @ topics
    documents = product(range(3), repeat=length)
    brute = sum(2 * least_loss(weight, rates[:, words].prod(axis=1) / weight.size) for words in documents)
    assert least_share < weights_bound(topics, np.array([0.5, 1.5]), np.full(10_000, length)) / brute < 1
