"""Small unlinked groups are set aside, and large ones are not."""

import numpy as np
import pytest
from helpers import corpus_of, l1
from scipy.linalg import block_diag

from topicrates.estimators import make_estimator

BULK = corpus_of(n_words=12, n_docs=40, doc_length=50, anchor_mass=0.6, pure_share=0.6)[1].toarray()
STRAYS = {
    "one word": [[1]],
    "several lines": np.eye(6),
    "several words": [[1, 2, 1, 1]],
    "large count": [[500]],
    "linked lines": [[30, 20, 0], [0, 40, 10]],
    "repeated lines": np.repeat(np.eye(3), 6, axis=0),
}
SCORES = ["topic-score", "topic-score-refined"]


def fit(name, counts, n_topics=3):
    return make_estimator(name, n_topics=n_topics, random_state=0).fit(counts)


@pytest.mark.parametrize("stray", STRAYS.values(), ids=STRAYS)
@pytest.mark.parametrize("name", [*SCORES, "thresholded-topic-score"])
def test_strays_leave_the_topics_as_they_were(name, stray):
    n_docs, n_words = np.shape(stray)
    counts = block_diag([[0]], stray, BULK)  # an empty document and an unseen word are not strays
    model, clean = fit(name, counts), fit(name, BULK)
    np.testing.assert_allclose(model.components_[:, 1 + n_words :], clean.components_, atol=1e-6)
    np.testing.assert_allclose(model.transform(counts)[: 1 + n_docs], 1 / 3)
    assert clean.set_aside_docs_.size == clean.set_aside_words_.size == 0
    if name in SCORES:  # the threshold leaves out one-word documents by itself
        assert list(model.set_aside_docs_) == list(range(1, 1 + n_docs))
        assert list(model.set_aside_words_) == list(range(1, 1 + n_words))


@pytest.mark.parametrize("name", ["lsi", "spoc", "tsvd"])
def test_a_stray_takes_no_topic_from_a_spectral_rival(name):
    bulk = BULK[:12]  # so few documents that the stray's singular value is among the first three
    model = fit(name, block_diag(bulk, [[500]]))
    assert list(model.set_aside_docs_) == [12]
    np.testing.assert_array_equal(model.components_[:, :-1], fit(name, bulk).components_)


@pytest.mark.parametrize("name", SCORES)
def test_a_stray_among_rare_words_takes_no_topic(name):
    truth, bulk = corpus_of(n_words=300, n_docs=200, doc_length=60, topics="dirichlet", frequencies="zipf")
    model = fit(name, block_diag(bulk.toarray(), [[3000]]))
    assert list(model.set_aside_docs_) == [200]
    assert l1(model.components_[:, :-1], truth.topics) == pytest.approx(
        l1(fit(name, bulk).components_, truth.topics)
    )


@pytest.mark.parametrize("name", SCORES)
def test_groups_that_can_be_topics_stay(name, rng):
    groups = [rng.multinomial(100, np.full(8, 1 / 8), size) for size in (60, 60, 10)]
    assert fit(name, block_diag(*groups)).set_aside_docs_.size == 0
    assert list(fit(name, block_diag(*groups, [[1]])).set_aside_docs_) == [130]


@pytest.mark.parametrize("name", SCORES)
def test_too_many_large_groups_get_advice_that_works(name, rng):
    counts = block_diag(*rng.multinomial(100, np.full(8, 1 / 8), (5, 20)), [[1]])
    with pytest.raises(ValueError, match="at least 5 topics"):
        fit(name, counts)
    assert list(fit(name, counts, 5).set_aside_docs_) == [100]


@pytest.mark.parametrize("count", [1, 7])
@pytest.mark.parametrize("name", [*SCORES, "thresholded-topic-score"])
def test_documents_of_one_word_are_named(name, count, rng):
    with pytest.raises(ValueError, match="only one distinct word"):
        fit(name, count * np.eye(10)[rng.integers(10, size=200)])
