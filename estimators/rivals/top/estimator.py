"""TOP and Sparse TOP (Bing, Bunea and Wegkamp), which find the anchor words and their number of groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from topicrates.estimators.base import TopicModel, check_choice, check_number, check_whole
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.numerics.simplex import simplex_least_squares
from topicrates.estimators.rivals.top.anchors import AnchorFinder, Groups
from topicrates.estimators.rivals.top.moments import Moments
from topicrates.estimators.rivals.top.recovery import recover_by_inversion, recover_on_simplex

MAX_CANDIDATES = 12  # groupings that are fitted when K is given
SCORED_DOCS = 2000  # documents on which those fits are compared


@dataclass(eq=False, repr=False, kw_only=True)
class AnchorGroupModel(TopicModel):
    """What TOP and Sparse TOP share: the groups of anchor words.

    The search works on R, the co-occurrences divided by both words' frequencies. Two anchors of one topic
    each have their row's largest entry at the other. The search groups the words for which that holds within
    C1 times a bound on the error of R. A subclass then recovers the topics from the groups.

    Parameters
    ----------
    n_topics : K, or None for as many topics as there are groups at `margin`.
    margin : C1, used when `n_topics` is None.
    margin_scale : "code" for the error bounds of the authors' code, which evaluates them on p times the
        frequencies; "paper" for the far wider ones on the frequencies themselves.
    regularization : C0, the constant that regularises the recovery.
    anchor_groups : for each topic the columns of its anchor words, in place of the search.

    Attributes
    ----------
    anchor_groups_ : for each topic the columns of its anchor words.
    margin_ : the C1 that gave them; None if they were given.

    Departures
    ----------
    - The published methods never take K. Given K, we search C1 from 2^-10 to 2^10 for groupings into exactly
      K, and fit up to 12 of them. We keep the topics that reproduce up to 2,000 of the documents best, in
      chi-square distance. If no margin gives K groups, `fit` raises ValueError.
    - C1 is not tuned on halves of the corpus, which is an option in the authors' code.
    - Co-occurrences are the unbiased ones, in float32. The authors' code corrects for length twice.
    """

    margin: float = 1.1
    margin_scale: str = "code"
    regularization: float = 0.01
    anchor_groups: Sequence[Sequence[int]] | None = None

    estimates_n_topics: ClassVar[bool] = True

    def check_options(self) -> None:
        super().check_options()
        check_number("margin", self.margin, 0)
        check_choice("margin_scale", self.margin_scale, ("code", "paper"))
        check_number("regularization", self.regularization, 0)
        if self.anchor_groups is not None:
            _check_groups(self.anchor_groups, self.n_topics)

    def _fit_topics(self, corpus: Corpus, rng: np.random.Generator) -> Floats:
        given = None if self.anchor_groups is None else _among_words_seen(self.anchor_groups, corpus)
        moments = Moments.of(corpus, corpus.n_words if self.margin_scale == "code" else 1)
        self.margin_: float | None
        if given is not None:
            self.margin_, groups = None, given
        elif self.n_topics is None:
            self.margin_, groups = self.margin, AnchorFinder(moments).groups(self.margin)
            if not groups:
                raise ValueError(f"no word passes as an anchor at margin = {self.margin}")
        else:
            self.margin_, groups = self._tune(corpus, moments, rng)
        columns = np.flatnonzero(corpus.kept_words)
        self.anchor_groups_ = [columns[group] for group in groups]
        return self._recover(moments, groups, rng)

    def _tune(self, corpus: Corpus, moments: Moments, rng: np.random.Generator) -> tuple[float, Groups]:
        """Of the margins that give K groups, the one whose topics fit best, and its groups."""
        candidates = list(AnchorFinder(moments).groupings(self.n_topics).items())
        if len(candidates) == 1:
            return candidates[0]
        places = np.linspace(0, len(candidates) - 1, min(len(candidates), MAX_CANDIDATES)).round().astype(int)
        docs = rng.permutation(corpus.n_docs)[:SCORED_DOCS]
        counts, lengths = corpus.counts[docs], corpus.lengths[docs]

        def misfit(candidate: tuple[float, Groups]) -> float:
            try:
                topics = self._recover(moments, candidate[1], rng, is_trial=True)
            except ValueError:
                return np.inf  # should all fail, the final fit names the cause
            scaled = (topics / corpus.frequencies).T
            gram, targets = topics @ scaled, counts @ scaled / lengths[:, None]
            weights = simplex_least_squares(gram, targets)
            return float(lengths @ (weights * (weights @ gram - 2 * targets)).sum(axis=1))

        return min((candidates[place] for place in places), key=misfit)

    def _recover(
        self, moments: Moments, groups: Groups, rng: np.random.Generator, is_trial: bool = False
    ) -> Floats:
        """K x p topics, rows summing to one. A trial only ranks `groups`, and may be rougher."""
        raise NotImplementedError


@dataclass(eq=False, repr=False, kw_only=True)
class Top(AnchorGroupModel):
    """TOP, which Ke and Wang call LOVE: regress each word's co-occurrences on those of K anchor words.

    Source: Bing, Bunea and Wegkamp (2020), "A fast algorithm with minimax optimal guarantees for topic
    models with an unknown number of topics". Options and departures are those of `AnchorGroupModel`.
    The linear programs were checked by their noiseless identity, not against the authors' code.

    Parameters
    ----------
    n_draws : T, the number of draws of one anchor from each group over which the topics are averaged.
    """

    n_draws: int = 10

    def check_options(self) -> None:
        super().check_options()
        check_whole("n_draws", self.n_draws, 1)

    def _recover(
        self, moments: Moments, groups: Groups, rng: np.random.Generator, is_trial: bool = False
    ) -> Floats:
        n_draws = min(self.n_draws, 2) if is_trial else self.n_draws
        return recover_by_inversion(moments, groups, self.regularization, n_draws, rng)


@dataclass(eq=False, repr=False, kw_only=True)
class SparseTop(AnchorGroupModel):
    """Sparse TOP: place each word in the simplex of the anchor groups by constrained least squares.

    Source: Bing, Bunea and Wegkamp (2020), "Optimal estimation of sparse topic models". Options and
    departures are those of `AnchorGroupModel`.

    Parameters
    ----------
    rare_below : a word that is no anchor gets probability 0 if it occurs fewer than about this many times
        log max(n, p, N) in the corpus; 0 turns this off.
    """

    rare_below: float = 7.0

    def check_options(self) -> None:
        super().check_options()
        check_number("rare_below", self.rare_below, 0)

    def _recover(
        self, moments: Moments, groups: Groups, rng: np.random.Generator, is_trial: bool = False
    ) -> Floats:
        return recover_on_simplex(moments, groups, self.regularization, self.rare_below)


def _check_groups(groups: Sequence[Sequence[int]], n_topics: int | None) -> None:
    if not (
        np.iterable(groups) and len(groups) and all(np.ndim(group) == 1 and len(group) for group in groups)
    ):
        raise ValueError("anchor_groups must hold a non-empty list of columns for each topic")
    words = [word for group in groups for word in group]
    for word in words:
        check_whole("a column in anchor_groups", word, 0)
    if len(set(words)) < len(words):
        raise ValueError("anchor_groups names a column twice")
    if n_topics not in (None, len(groups)):
        raise ValueError(f"anchor_groups has {len(groups)} groups, but n_topics = {n_topics}")


def _among_words_seen(groups: Sequence[Sequence[int]], corpus: Corpus) -> Groups:
    """Columns of the input as columns of `corpus`. Anchors that never occur are left out."""
    n_columns = corpus.kept_words.size
    if max(map(max, groups)) >= n_columns:
        raise ValueError(f"anchor_groups names a column past the {n_columns} of the counts")
    columns = np.flatnonzero(corpus.kept_words)
    seen: Groups = [np.flatnonzero(np.isin(columns, group)) for group in groups]
    if not all(map(len, seen)):
        raise ValueError("no word of one of the anchor_groups occurs in the counts")
    return seen
