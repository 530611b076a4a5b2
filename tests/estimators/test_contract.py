"""What every estimator promises."""

import pickle

import numpy as np
import pytest
from helpers import assert_distributions, corpus_of
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from topicrates.estimators import ESTIMATORS, make_estimator

TRUTH, COUNTS = corpus_of(
    n_words=40, n_docs=300, doc_length=200, anchor_mass=0.3, pure_share=0.3, lengths="bounded"
)
pytestmark = pytest.mark.parametrize("name", ESTIMATORS)


def make(name, **options):
    try:
        estimator = make_estimator(name, **{"n_topics": 3, "random_state": 0, **options})
    except ImportError as error:
        pytest.skip(str(error))
    return estimator.set_params(
        **{option: getattr(TRUTH, part) for option, part in estimator.truth_options.items()}
    )


def test_valid_output_from_untouched_input(name):
    counts = COUNTS.astype(float)
    model = make(name).fit(counts)
    assert_distributions(model.components_, (3, 40))
    assert_distributions(model.transform(counts), (300, 3))
    for part in ("data", "indices", "indptr"):
        np.testing.assert_array_equal(getattr(counts, part), getattr(COUNTS, part))


def test_same_seed_same_answer_sparse_or_dense_cloned_or_pickled(name):
    model = make(name).fit(COUNTS)
    np.testing.assert_array_equal(clone(model).fit(COUNTS.toarray()).components_, model.components_)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).transform(COUNTS), model.transform(COUNTS)
    )


def test_empty_documents_and_unseen_words_keep_their_places(name):
    padded, model = np.pad(COUNTS.toarray(), ((0, 2), (0, 3))), make(name)
    if "weights" in model.truth_options:
        model.set_params(weights=np.pad(TRUTH.weights, ((0, 2), (0, 0))))
    expected = np.pad(make(name).fit(COUNTS).components_, ((0, 0), (0, 3)))
    np.testing.assert_allclose(model.fit(padded).components_, expected, atol=1e-12)
    np.testing.assert_allclose(model.transform(padded)[-2:], 1 / 3)


def test_in_a_pipeline(name):
    texts = [" ".join(f"w{j:02}" for j in np.repeat(np.arange(40), row)) for row in COUNTS.toarray()]
    pipeline = make_pipeline(CountVectorizer(), make(name))
    assert_distributions(pipeline.fit_transform(texts), (300, 3))
    assert len(pipeline.get_feature_names_out()) == 3


def test_misuse_is_named(name):
    with pytest.raises(ValueError, match="n_topics = 41 is too large"):
        make(name, n_topics=41).fit(COUNTS)
    with pytest.raises(ValueError, match="negative"):
        make(name).fit(-COUNTS)
    with pytest.raises(ValueError, match="NaN"):
        make(name).fit(COUNTS * np.nan)
    with pytest.raises(ValueError, match="weight_method"):
        make(name, weight_method="guess")
    with pytest.raises(NotFittedError):
        make(name).transform(COUNTS)
