from itertools import permutations

import numpy as np
import pytest
from helpers import corpus_of, l1

from topicrates.estimators.corpus import Corpus, check_counts
from topicrates.estimators.rivals.moments import Moments, ObservableOperator, TensorPower, decompose_tensor

both = pytest.mark.parametrize("method", [ObservableOperator, TensorPower])


def moments_of(counts):
    return Moments.of(Corpus.of(check_counts(counts)))


def population_moments(topics, shares, alpha0):
    """From the Polya urn, which gives the topics of a document's tokens under Dirichlet weights."""
    same, alpha = np.eye(len(shares)), alpha0 * shares
    second = shares[:, None] * (alpha + same) / (alpha0 + 1)
    third = second[:, :, None] * (alpha + same[:, None, :] + same[None, :, :]) / (alpha0 + 2)
    return Moments(
        shares @ topics,
        lambda block: topics.T @ second @ (topics @ block),
        lambda basis: np.einsum("ijk,ia,jb,kc->abc", third, *[topics @ basis] * 3),
    )


def test_moments_match_enumeration_of_token_triples():
    docs = [[0, 0, 0], [1, 2, 2, 3, 3, 3], [0, 1], [4], [0, 1, 2, 4], [4, 4, 4, 4, 1]]
    law = np.zeros((5, 5, 5))
    for doc in docs:
        triples = list(permutations(doc, 3))
        for triple in triples:
            law[triple] += 1 / (4 * len(triples))
    moments = moments_of([np.bincount(doc, minlength=5) for doc in docs])
    basis = np.random.default_rng(0).normal(size=(5, 3))
    np.testing.assert_allclose(moments.triples(np.eye(5)), law, atol=1e-15)
    np.testing.assert_allclose(moments.triples(basis), np.einsum("ijk,ia,jb,kc->abc", law, *[basis] * 3))
    np.testing.assert_allclose(moments.pairs(np.eye(5)), law.sum(axis=2), atol=1e-15)
    np.testing.assert_allclose(moments.frequencies, law.sum(axis=(1, 2)))


@both
@pytest.mark.parametrize("alpha0", [0, 0.3, 5])
@pytest.mark.parametrize("n_topics", [1, 2, 5])
def test_population_moments_give_the_topics_without_anchor_words(method, alpha0, n_topics):
    rng = np.random.default_rng(0)
    topics, shares = rng.dirichlet(np.ones(200), n_topics), rng.dirichlet(np.full(n_topics, 5))
    model = method(n_topics, alpha0=alpha0)
    estimate = model.topics_from_moments(population_moments(topics, shares, alpha0), rng)
    assert l1(estimate / estimate.sum(axis=1, keepdims=True), topics) < 1e-8
    if method is TensorPower:
        assert model.converged_
        np.testing.assert_allclose(estimate.sum(axis=1), 1)
        np.testing.assert_allclose(model.topic_shares_, np.sort(shares))


@both
@pytest.mark.parametrize(("alpha0", "law"), [(0, {"weights": "single"}), (1.5, {"alpha": 0.5})])
def test_error_falls_with_more_documents(method, alpha0, law):
    errors = []
    for n_docs in (1000, 16000):
        truth, counts = corpus_of(n_docs=n_docs, n_words=100, doc_length=50, anchor_mass=0.3, **law)
        errors.append(l1(method(3, alpha0=alpha0, random_state=0).fit(counts).components_, truth.topics))
    assert errors[1] < 0.4 * errors[0]


def test_observable_operator_matches_the_dense_unsymmetric_operator():
    _, counts = corpus_of(n_docs=300, n_words=20, weights="single", anchor_mass=0.3)
    moments = moments_of(counts)
    pairs, triples = moments.pairs(np.eye(20)), moments.triples(np.eye(20))
    span = np.linalg.eigh(pairs)[1][:, :-4:-1]
    eta = span @ np.random.default_rng(0).standard_normal(3)
    operator = span.T @ (triples @ eta) @ span @ np.linalg.inv(span.T @ pairs @ span)
    topics = span @ np.linalg.eig(operator)[1]
    topics = np.maximum(topics / topics.sum(axis=0), 0)
    model = ObservableOperator(3, n_directions=1, random_state=0).fit(counts)
    assert l1(model.components_, (topics / topics.sum(axis=0)).T) < 1e-8


def test_too_few_power_steps_are_recorded():
    _, counts = corpus_of(n_docs=300, n_words=40)
    assert not TensorPower(3, max_steps=1, random_state=0).fit(counts).converged_


def test_a_tensor_of_low_rank_is_refused():
    tensor = np.zeros((2, 2, 2))
    tensor[0, 0, 0] = 1
    with pytest.raises(ValueError, match="has 1 components"):
        decompose_tensor(tensor, 5, 10, 1e-8, np.random.default_rng(0))


@both
def test_what_cannot_be_fitted_is_named(method):
    with pytest.raises(ValueError, match="at least 3 words"):
        method(2).fit([[1, 1, 0], [0, 1, 1]])
    with pytest.raises(ValueError, match="1 positive eigenvalues"):
        method(2).fit([[3, 2, 1]] * 4)
    with pytest.raises(ValueError, match="alpha0"):
        method(2, alpha0=-1).check_options()
    with pytest.raises(ValueError, match="limit of 100"):
        method(101).check_options()
