"""What every estimator shares: checks of its input, all p words in its output, and `transform`."""

from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from topicrates.estimators.corpus import Corpus, check_counts
from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.weights import WEIGHT_METHODS


@dataclass(eq=False, repr=False)
class TopicModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Base class. A subclass is a dataclass of its options with a `_fit_topics` method.

    Parameters
    ----------
    n_topics : K.
    random_state : a seed or a `numpy.random.Generator`.
    weight_method : how `transform` estimates weights given the topics; a key of `WEIGHT_METHODS`.

    Attributes
    ----------
    components_ : K x p topics, rows summing to one. Words that never occur get 0.
    word_noise_ : the diagonal of M (equation 5).
    """

    n_topics: int = 3
    _: KW_ONLY
    random_state: int | np.random.Generator | None = None
    weight_method: str = "weighted-least-squares"

    # A yardstick names the options that the runner fills from the truth, with the attribute for each.
    truth_options: ClassVar[dict[str, str]] = {}
    # Whether n_topics=None asks the method to choose K.
    estimates_n_topics: ClassVar[bool] = False

    def fit(self, X: Any, y: None = None) -> Self:
        """Fit to documents x words counts, sparse or dense. Empty documents are ignored."""
        self.check_options()
        corpus = Corpus.of(check_counts(X))
        if (self.n_topics or 1) > min(corpus.n_docs, corpus.n_words):
            raise ValueError(
                f"n_topics = {self.n_topics} is too large for {corpus.n_docs} non-empty documents "
                f"over {corpus.n_words} words seen"
            )
        topics = np.maximum(self._fit_topics(corpus, np.random.default_rng(self.random_state)), 0)
        totals = topics.sum(axis=1, keepdims=True)
        if not np.all(np.isfinite(totals) & (totals > 0)):
            raise ValueError(f"a topic came out empty: the counts do not support n_topics = {self.n_topics}")
        self.components_ = np.ascontiguousarray(corpus.expand((topics / totals).T).T)
        self.word_noise_ = corpus.expand(corpus.noise)
        self.n_features_in_ = corpus.kept_words.size
        return self

    def transform(self, X: Any) -> Floats:
        """n x K weights, rows summing to one. A document with no known word gets equal weights."""
        check_is_fitted(self, "components_")
        counts = check_counts(X)
        if counts.shape[1] != self.n_features_in_:
            raise ValueError(f"counts has {counts.shape[1]} words, but the fit had {self.n_features_in_}")
        return WEIGHT_METHODS[self.weight_method](counts, self.components_, self.word_noise_)

    def check_options(self) -> None:
        """Raise ValueError for an option that is wrong whatever the counts."""
        if not (self.estimates_n_topics and self.n_topics is None):
            check_whole("n_topics", self.n_topics, 1)
        check_choice("weight_method", self.weight_method, WEIGHT_METHODS)

    def _fit_topics(self, corpus: Corpus, rng: np.random.Generator) -> Floats:
        """K x (words seen) topics. `fit` clips them at 0 and rescales each to sum to one."""
        raise NotImplementedError

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in tuple(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")


def check_whole(name: str, value: Any, low: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < low:
        raise ValueError(f"{name} must be a whole number of at least {low}; got {value!r}")


def check_number(name: str, value: Any, low: float, high: float = np.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) < high:
        raise ValueError(f"{name} must be a number in [{low:g}, {high:g}); got {value!r}")


def draw_seed(rng: np.random.Generator) -> int:
    """A seed for a library that takes no Generator."""
    return int(rng.integers(1, 2**31))


def check_prior(name: str, value: float | None, high: float = np.inf) -> None:
    if value is None:
        return
    check_number(name, value, 0)
    if not 0 < value <= high:
        raise ValueError(f"{name} must be a number in (0, {high:g}]; got {value!r}")
