"""The estimators keep scikit-learn's conventions."""

import numpy as np
import pandas as pd
import pytest
from helpers import corpus_of
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from topicrates.estimators import make_estimator

NAMES = ["topic-score", "topic-score-refined"]
# The checks fit random numbers, in which the methods that correct for noise rightly find no second topic.
CHECKED = [*NAMES, "lsi", "spoc", "nmf", "corpus-frequency"]
_, COUNTS = corpus_of(n_words=60, n_docs=300, doc_length=100, anchor_mass=0.5, pure_share=0.3)
TABLE = pd.DataFrame(COUNTS.toarray(), columns=[f"w{j}" for j in range(60)])


@parametrize_with_checks([make_estimator(name, n_topics=2, random_state=0) for name in CHECKED])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", NAMES)
def test_columns_must_be_those_of_the_fit(name):
    model = make_estimator(name, random_state=0).fit(TABLE)
    assert list(model.feature_names_in_) == list(TABLE)
    for method in (model.transform, model.score):
        with pytest.raises(ValueError, match="same order"):
            method(TABLE.iloc[:, ::-1])
        with pytest.raises(ValueError, match="unseen at fit time"):
            method(TABLE.rename(columns={"w3": "other"}))
    assert not hasattr(model.fit(COUNTS), "feature_names_in_")


@pytest.mark.parametrize("name", NAMES)
def test_weights_as_a_table(name):
    model = make_estimator(name, random_state=0).set_output(transform="pandas").fit(TABLE)
    weights = model.transform(TABLE[5:9])
    assert (list(weights.index), list(weights)) == ([5, 6, 7, 8], list(model.get_feature_names_out()))


@pytest.mark.parametrize("name", NAMES)
def test_a_grid_search_finds_the_number_of_topics(name):
    search = GridSearchCV(make_estimator(name, random_state=0), {"n_topics": [2, 3, 8]}, cv=3)
    assert search.fit(COUNTS).best_params_ == {"n_topics": 3}


def test_score_is_a_log_probability_per_token():
    model = make_estimator("corpus-frequency", n_topics=1)
    assert model.fit(np.ones((4, 5))).score(np.full((3, 5), 7)) == pytest.approx(np.log(1 / 5))
    assert model.fit([[1, 0]]).score([[0, 50]]) == pytest.approx(np.log(0.01 / 2))
