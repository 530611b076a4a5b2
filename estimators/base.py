"""What every estimator shares: checks of its input, all p words in its output, `transform` and `score`."""

from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from topicrates.estimators.completion import completion_score
from topicrates.estimators.corpus import Corpus, check_counts, without_rows
from topicrates.estimators.halves import N_SPLITS, Fit, half_sample_intervals, matched_halves, order_like
from topicrates.estimators.intervals import mixing_between, weight_intervals
from topicrates.estimators.numerics.arrays import Bounds, Floats
from topicrates.estimators.strays import fit_without_strays
from topicrates.estimators.weights import WEIGHT_METHODS


@dataclass(eq=False, repr=False)
class TopicModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Base class. A subclass is a dataclass of its options with a `_fit_topics` method.

    Parameters
    ----------
    n_topics : K. Topic-SCORE, its refinement and TOP also take None, and then choose it.
    random_state : a seed or a `numpy.random.Generator`.
    weight_method : how `transform` estimates weights given the topics; one of `weight_methods`.

    Attributes
    ----------
    components_ : K x p topics, rows summing to one. Words that never occur get 0.
    n_topics_ : K, as given or as chosen.
    word_noise_ : the diagonal of M (equation 5).
    set_aside_words_, set_aside_docs_ : the indices of the columns and rows that were left out of the fit
        because nothing links them to the rest. They are treated as unseen words and empty documents.
    n_features_in_, feature_names_in_ : the number of columns, and their names if they had any.
    """

    n_topics: int = 3
    _: KW_ONLY
    random_state: int | np.random.Generator | None = None
    weight_method: str = "weighted-least-squares"

    # A yardstick names the options that the runner fills from the truth, with the attribute for each.
    truth_options: ClassVar[dict[str, str]] = {}
    # Whether n_topics=None asks the method to choose K.
    estimates_n_topics: ClassVar[bool] = False
    # Whether the method needs linked words, so that `fit` leaves out small groups that nothing links.
    sets_strays_aside: ClassVar[bool] = False
    weight_methods: ClassVar[tuple[str, ...]] = tuple(WEIGHT_METHODS)

    def fit(self, X: Any, y: None = None) -> Self:
        """Fit to documents x words counts, sparse or dense. Empty documents are ignored."""
        self.check_options()
        counts = self._checked(X, reset=True)
        whole = Corpus.of(counts)
        if self.sets_strays_aside:
            topics, corpus = fit_without_strays(self._fit_corpus, counts, whole)
        else:
            topics, corpus = self._fit_corpus(whole), whole
        self.components_ = np.ascontiguousarray(corpus.expand(topics.T).T)
        self.word_noise_ = corpus.expand(corpus.noise)
        self.set_aside_words_ = np.flatnonzero(whole.kept_words != corpus.kept_words)
        self.set_aside_docs_ = np.flatnonzero(whole.kept_docs != corpus.kept_docs)
        return self

    def transform(self, X: Any) -> Floats:
        """n x K weights, rows summing to one. A document with no known word gets equal weights."""
        check_is_fitted(self, "components_")
        return self._weights(self._checked(X, reset=False))

    def score(self, X: Any, y: None = None) -> float:
        """The mean log-probability of half of each document's tokens, given the rest. Higher is better.

        The halves are random, but the same in every call, so that all models face the same test.
        """
        check_is_fitted(self, "components_")
        counts = self._checked(X, reset=False)
        return completion_score(counts, self.components_, self._weights, np.random.default_rng(0))

    def topic_intervals(self, X: Any, level: float = 0.95) -> Bounds:
        """K x p lower and upper bounds for the entries of the topics. X is the corpus that was fitted.

        Each interval holds its true entry with about the probability `level`. See docs/intervals.md.
        """
        if bounds := self.formula_intervals(X, level):
            return bounds
        counts, rng = self._for_topic_intervals(X, level)
        return half_sample_intervals(self.components_, self._halves(counts, rng), level, counts.sum())

    def formula_intervals(self, X: Any, level: float = 0.95) -> Bounds | None:
        """`topic_intervals` if a formula gives them for this estimator and corpus, and else None."""
        counts, rng = self._for_topic_intervals(X, level)
        if not (bounds := self._formula_intervals(Corpus.of(counts), level, rng)):
            return None
        order = order_like(self.components_, (bounds[0] + bounds[1]) / 2)
        return bounds[0][order], bounds[1][order]

    def weight_intervals(self, X: Any, level: float = 0.95) -> Bounds:
        """n x K lower and upper bounds for the weights of any documents."""
        counts, rng = self._for_intervals(X, level)
        mixing = getattr(self, "mixing_variances_", None)
        # Without a formula, only the corpus that was fitted can tell the topics' error.
        if mixing is None and (fitted := self._fitted_part(counts)) is not None:
            mixing = mixing_between(self._halves(fitted, rng), self.word_noise_)
        elif mixing is None:
            mixing = np.zeros((self.n_topics_, self.n_topics_))
        return weight_intervals(counts, self.components_, self.word_noise_, mixing, level)

    @property
    def n_topics_(self) -> int:
        return len(self.components_)

    def refitter(self, random_state: int | np.random.Generator) -> Fit:
        """A function that fits a copy of this estimator, with the same K, to other counts."""
        if self.truth_options:
            raise ValueError("an estimator that sees the truth cannot be fitted to samples of the documents")
        model = clone(self).set_params(n_topics=self.n_topics_, random_state=random_state)
        return lambda counts: model.fit(counts).components_

    def _formula_intervals(self, corpus: Corpus, level: float, rng: np.random.Generator) -> Bounds | None:
        """K x p bounds, with the topics in any order, if a formula gives them for this corpus."""
        return None

    def _for_intervals(self, X: Any, level: float) -> tuple[csr_array, np.random.Generator]:
        """The counts, and a generator that is the same in every call."""
        check_is_fitted(self, "components_")
        if not (isinstance(level, Real) and 0 < level < 1):
            raise ValueError(f"level must be a number between 0 and 1, such as 0.95; got {level!r}")
        return self._checked(X, reset=False), np.random.default_rng(0)

    def _for_topic_intervals(self, X: Any, level: float) -> tuple[csr_array, np.random.Generator]:
        counts, rng = self._for_intervals(X, level)
        if (fitted := self._fitted_part(counts)) is None:
            raise ValueError("intervals for the topics need the counts that were fitted; these are others")
        return fitted, rng

    def _fitted_part(self, counts: csr_array) -> csr_array | None:
        """The counts less the documents that were set aside, or None if they are not the fitted corpus."""
        if not (rest := without_rows(counts, self.set_aside_docs_)).nnz:
            return None
        corpus = Corpus.of(rest)
        return rest if np.allclose(corpus.expand(corpus.noise), self.word_noise_, atol=0) else None

    def _halves(self, counts: csr_array, rng: np.random.Generator) -> Floats:
        return matched_halves(self.refitter(rng), counts, self.components_, N_SPLITS, rng)

    def check_options(self) -> None:
        """Raise ValueError for an option that is wrong whatever the counts."""
        if not (self.estimates_n_topics and self.n_topics is None):
            check_whole("n_topics", self.n_topics, 1)
        check_choice("weight_method", self.weight_method, self.weight_methods)

    def _checked(self, X: Any, reset: bool) -> csr_array:
        """The counts. Their columns' number and names are recorded if `reset`, and else must match."""
        counts = check_counts(X)
        if reset and type(X) is csr_array and not hasattr(self, "feature_names_in_"):
            self.n_features_in_ = counts.shape[1]  # looking for names would add a twentieth to a small fit
        else:
            validate_data(self, X, reset=reset, skip_check_array=True)
        return counts

    def _fit_corpus(self, corpus: Corpus) -> Floats:
        """K x (words seen) topics, rows summing to one."""
        if (self.n_topics or 1) > min(corpus.n_docs, corpus.n_words):
            raise ValueError(
                f"n_topics = {self.n_topics} is too large for {corpus.n_docs} non-empty documents "
                f"over {corpus.n_words} words seen (n_samples = {corpus.kept_docs.size}, "
                f"n_features = {corpus.kept_words.size})"
            )
        topics = np.maximum(self._fit_topics(corpus, np.random.default_rng(self.random_state)), 0)
        totals = topics.sum(axis=1, keepdims=True)
        if not np.all(np.isfinite(totals) & (totals > 0)):
            raise ValueError(f"a topic came out empty: the counts do not support n_topics = {self.n_topics}")
        return topics / totals

    def _weights(self, counts: csr_array) -> Floats:
        return WEIGHT_METHODS[self.weight_method](counts, self.components_, self.word_noise_)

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
