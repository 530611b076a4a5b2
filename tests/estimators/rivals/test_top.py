"""TOP and Sparse TOP."""

import numpy as np
import pytest
from helpers import corpus_of, l1, truth_of
from scipy.sparse import csr_array

from topicrates.estimators.corpus import Corpus, check_counts
from topicrates.estimators.rivals.top import moments as top_moments
from topicrates.estimators.rivals.top.anchors import AnchorFinder
from topicrates.estimators.rivals.top.estimator import SparseTop, Top
from topicrates.estimators.rivals.top.moments import Moments
from topicrates.estimators.rivals.top.recovery import (
    recover_by_inversion,
    recover_on_simplex,
    regularized_inverse,
)

DESIGN = {"n_words": 200, "doc_length": 400, "n_anchors": 4, "anchor_mass": 0.2, "pure_share": 0.3}
TRUTH, COUNTS = corpus_of(n_docs=2000, **DESIGN)
both = pytest.mark.parametrize("method", [Top, SparseTop])


def anchors_of(topics):
    return [np.flatnonzero((topic > 0) & ((topics > 0).sum(axis=0) == 1)).tolist() for topic in topics]


def as_sets(groups):
    return {frozenset(map(int, group)) for group in groups}


def noisy_corpus(doc_length=30, lengths="bounded"):
    return Corpus.of(
        check_counts(corpus_of(n_words=300, n_docs=600, doc_length=doc_length, lengths=lengths)[1])
    )


def test_exact_recovery_from_population_moments():
    truth = truth_of(n_topics=4, n_words=80, n_docs=200, n_anchors=3, frequencies="zipf")
    means = truth.weights @ truth.topics
    h, zeros = means.mean(axis=0), np.zeros(80)
    moments = Moments(means.T @ means / 200 / np.outer(h, h), np.full((80, 80), 1e-12), h, zeros, zeros, 0.0)
    groups = AnchorFinder(moments).groups(1.1)
    assert as_sets(groups) == as_sets(anchors_of(truth.topics))
    assert l1(recover_by_inversion(moments, groups, 0.01, 3, np.random.default_rng(0)), truth.topics) < 1e-7
    assert l1(recover_on_simplex(moments, groups, 0.01, 7), truth.topics) < 1e-7


@pytest.mark.parametrize("lengths", ["equal", "bounded"])
@pytest.mark.parametrize(("doc_length", "s"), [(30, 300), (30, 1), (500, 300)])
def test_moments_match_the_dense_formulas(doc_length, s, lengths):
    corpus = noisy_corpus(doc_length, lengths)
    x, sizes, n = corpus.counts.toarray(), corpus.lengths[:, None], corpus.n_docs
    d, scaled = x / sizes, x / (sizes * (sizes - 1) * n)
    h, m, log = d.mean(axis=0), d.max(axis=0), np.log(max(*x.shape, sizes.max()))
    ratios = (x.T @ scaled - np.diag(scaled.sum(axis=0))) / np.outer(h, h)
    t, noise = (d / sizes**3).mean(axis=0), np.sqrt((d / sizes).mean(axis=0)) / h
    eta = (
        3 * np.sqrt(6 / s) * np.add.outer(m**0.5, m**0.5) * np.sqrt(d.T @ (d / sizes) * log) / n
        + 2 / s * np.add.outer(m, m) * log / n * np.mean(1 / sizes)
        + 31 / s**1.5 * log**2 * np.sqrt(np.add.outer(t, t) / n)
    )
    delta = eta / np.outer(h, h) + 2 * ratios * np.sqrt(log / n / s) * np.add.outer(noise, noise)
    moments = Moments.of(corpus, s)
    np.testing.assert_allclose(moments.ratios, ratios, rtol=1e-4, atol=1e-12)
    np.testing.assert_allclose(moments.margins, delta, rtol=1e-4)
    np.testing.assert_allclose(moments.pair_margins(np.arange(9)), eta[:9, :9], rtol=1e-4)


def test_groups_match_a_plain_search():
    corpus = noisy_corpus(100)
    moments = Moments.of(corpus, corpus.n_words)
    finder, ratios, delta = AnchorFinder(moments), moments.ratios.astype(float), moments.margins.astype(float)
    peaks, peak_margins = ratios.max(axis=1), delta[np.arange(len(delta)), ratios.argmax(axis=1)]
    for margin in (0.3, 0.01, 1.1, 0.1, 0.2, 5.0):
        groups = []
        for j in range(len(ratios)):
            near = peaks[j] - ratios[j] <= margin * (peak_margins[j] + delta[j])
            if np.all((np.abs(ratios[j] - peaks) <= margin * (delta[j] + peak_margins))[near]):
                words = set(np.flatnonzero(near))
                met = [group for group in groups if group & words]
                if met:
                    met[0] &= words
                else:
                    groups.append(words)
        assert [set(group) for group in finder.groups(margin)] == groups


def test_the_linear_programme_shrinks_the_inverse():
    # For a diagonal entry a, omega = t solves 1 - a t = slack t.
    diagonal = np.array([1e-8, 3e-8])
    np.testing.assert_allclose(regularized_inverse(np.diag(diagonal), 1e-8), np.diag(1 / (diagonal + 1e-8)))


@both
def test_error_falls_with_more_documents(method):
    errors = []
    for n_docs in (500, 8000):
        truth, counts = corpus_of(n_docs=n_docs, **DESIGN)
        errors.append(l1(method(3, random_state=0).fit(counts).components_, truth.topics))
    assert errors[1] < 0.4 * errors[0]


@both
@pytest.mark.parametrize("n_topics", [None, 3])
def test_finds_the_groups_in_the_columns_given(method, n_topics):
    pad = ((0, 0), (2, 0))
    model = method(n_topics, random_state=0).fit(csr_array(np.pad(COUNTS.toarray(), pad)))
    assert len(model.components_) == 3
    topics = np.pad(TRUTH.topics, pad)
    for anchors, topic in zip(anchors_of(topics), topics, strict=True):
        (group,) = (group for group in model.anchor_groups_ if set(anchors) <= set(group))
        assert (topic[group] / topics[:, group].sum(axis=0)).min() > 0.8  # words close to anchors may join


@both
def test_given_groups_set_the_order_of_topics(method):
    model = method(None, anchor_groups=anchors_of(TRUTH.topics)[::-1], random_state=0).fit(COUNTS)
    assert model.margin_ is None
    assert np.abs(model.components_ - TRUTH.topics[::-1]).sum(axis=1).max() < 0.1


def test_sparse_top_drops_rare_words_and_survives_groups_of_one_topic():
    counts = np.column_stack([COUNTS.toarray(), np.arange(2000) < 5])
    first, second, _ = anchors_of(TRUTH.topics)
    groups = [first[:1], first[1:2], first[2:], second]
    assert SparseTop(4, anchor_groups=groups).fit(counts).components_[:, -1].max() == 0
    assert SparseTop(4, anchor_groups=groups, rare_below=0).fit(counts).components_[:, -1].max() > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_topics": 150}, "no margin gives 150 groups"),
        ({"anchor_groups": [[0], [1]]}, "has 2 groups"),
        ({"anchor_groups": [[0], [1], [1]]}, "twice"),
        ({"anchor_groups": [0, 1, 2]}, "non-empty list"),
        ({"anchor_groups": [[0], [1], [-1]]}, "whole number"),
        ({"anchor_groups": [[0], [1], [200]]}, "past the 200"),
        ({"margin_scale": "wide"}, "margin_scale"),
        ({"n_draws": 0}, "n_draws"),
    ],
)
def test_refusals_name_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        Top(**options).fit(COUNTS)


def test_a_large_vocabulary_is_refused():
    with pytest.raises(ValueError, match="past its limit"):
        Top().fit(np.ones((3, top_moments.MAX_WORDS + 1)))
