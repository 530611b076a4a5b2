"""The documents that a real corpus needs, from the distance between fits to its disjoint samples."""

from dataclasses import dataclass
from math import ceil, exp, inf, log
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from topicrates.analysis.phrases import rounded
from topicrates.estimators.corpus import check_counts
from topicrates.experiments.errors import InputError
from topicrates.experiments.plans.fits import MAX_TOKENS, FitError, check_target, measuring
from topicrates.experiments.plugins.finder import reference_name
from topicrates.experiments.replicate.samples import mean_length
from topicrates.experiments.replicate.sources import Source
from topicrates.experiments.spec.origin import occurring
from topicrates.experiments.spec.twins import DEFAULT_ESTIMATOR, check_n_topics
from topicrates.simulate.model import Model
from topicrates.simulate.truth import Floats

PAIRS = 6  # of samples, at each size
MOST_SIZES, SLOPE_SIZES = 5, 3  # each half of the next; the largest few give the slope
DOCS_PER_TOPIC = 3  # in the smallest sample
RATE, STALLED = -0.5, -0.25  # slopes of log error against log n
HORIZON = 10  # a stalled curve is followed to this many times the corpus, and no further


class TooSmallError(InputError):
    """The corpus has too few documents for a curve."""


@dataclass(frozen=True, eq=False)
class CorpusPlan:
    """`errors` has a row for each of the rising `sizes`: each pair's distance over sqrt 2.

    `docs` is the answer, and `low` to `high` its range. None means that no size is expected to suffice.
    """

    target: float
    estimator: str
    n_docs: int  # in the corpus
    sizes: list[int]
    errors: Floats
    failure: str = ""  # why the curve has no smaller size

    @property
    def slope(self) -> float:
        """Of log error against log n, over the largest sizes."""
        return float(self._levels[-1] - self._levels[-SLOPE_SIZES]) / self._span

    @property
    def docs(self) -> int | None:
        # A curve is steeper than the rate only while the topics first come into view.
        return self._reach(self._levels, max(self.slope, RATE))

    @property
    def low(self) -> int:
        """If the errors are lower by their spread, and from here on fall at least at the model's rate."""
        return self._reach(self._levels - self._spreads, min(self.slope - self._slack, RATE)) or 0

    @property
    def high(self) -> int | None:
        return self._reach(self._levels + self._spreads, max(self.slope, RATE) + self._slack)

    @property
    def _levels(self) -> Floats:
        return np.log(self.errors.mean(axis=1))

    @property
    def _spreads(self) -> Floats:
        """Of one pair, not of their mean: all pairs come from one corpus, whose luck does not average out."""
        return self.errors.std(axis=1, ddof=1) / self.errors.mean(axis=1)

    @property
    def _slack(self) -> float:
        """How far the slope can tilt between the spreads at its two ends."""
        return float(self._spreads[[-SLOPE_SIZES, -1]].sum()) / self._span

    @property
    def _span(self) -> float:
        return log(self.sizes[-1] / self.sizes[-SLOPE_SIZES])

    def _reach(self, levels: Floats, slope: float) -> int | None:
        """The size from which the log errors stay under the target, if they go on with `slope`."""
        goal, logs = log(self.target), np.log(self.sizes)
        if levels[-1] <= goal:
            falling = np.maximum.accumulate(levels[::-1])
            return round(exp(np.interp(goal, falling, logs[::-1])))
        size = logs[-1] + (goal - levels[-1]) / slope if slope < 0 else inf
        return None if slope > STALLED and size > log(HORIZON * self.n_docs) else ceil(exp(size))

    def __str__(self) -> str:
        high = "no limit" if self.high is None else rounded(self.high)
        answer = f"about {rounded(self.docs)}" if self.docs else "none: the curve is too flat"
        lines = [
            f"Documents for an ℓ¹ error of {self.target:g}, summed over topics, with {self.estimator}:",
            f"  from the corpus's own curve  {answer}",
            f"  plausible range              {rounded(self.low)} to {high}",
            f"The corpus has {self.n_docs:,}. The error at n is the distance between fits to two disjoint "
            f"samples of n, over √2. Mean and standard deviation of {self.errors.shape[1]} pairs:",
            *(
                f"  n = {size:<9,} {row.mean():.3g} ± {row.std(ddof=1):.2g}"
                for size, row in zip(self.sizes, self.errors, strict=True)
            ),
            f"From n = {self.sizes[-SLOPE_SIZES]:,} it goes as n^{self.slope:.2f}; the model says n^-0.5.",
        ]
        return "\n".join([*lines, *self._remarks()])

    def _remarks(self) -> list[str]:
        remarks = [f"No smaller size is shown: {self.failure}."] * bool(self.failure)
        if self.docs is None:
            remarks.append(
                f"At this pace more documents will not get there, even {HORIZON} times as many. A flat curve "
                "can turn down later, when weak topics come into view, and the range's low end assumes so. "
                "Fewer topics are the surer way."
            )
        elif self.docs > self.sizes[-1]:
            remarks.append(
                f"The answer is extrapolated to {self.docs / self.sizes[-1]:,.1f} times the largest sample, "
                "for new documents like these."
            )
        elif self.docs == self.sizes[0]:
            remarks.append("The smallest sample already meets the target, so fewer documents may do.")
        return [*remarks, "A bias that all the fits share is not counted."]


def plan_corpus(
    counts: Any, n_topics: int, target: float, *, estimator: Any = DEFAULT_ESTIMATOR, seed: int = 0
) -> CorpusPlan:
    """How many documents like the rows of `counts` give a sampling error of `target` in l1.

    `estimator` is a name, a `file.py:function`, a function or a class, as in a study. Raises InputError for
    a target that cannot be used, a corpus that is too small, or an estimator that fails on its halves.
    """
    check_n_topics(n_topics)
    check_target(target, n_topics)
    corpus = occurring(csr_array(check_counts(counts)))
    (n_docs, n_words), length = corpus.shape, mean_length(corpus)
    least = DOCS_PER_TOPIC * n_topics
    if n_docs < least * 2**SLOPE_SIZES:
        raise TooSmallError(
            f"{n_docs:,} documents are too few for a curve; {n_topics} topics need {least * 2**SLOPE_SIZES:,}"
        )
    largest = min(n_docs // 2, max(MAX_TOKENS // length, least * 2**SLOPE_SIZES))
    errors, failure = {}, ""
    with measuring(estimator, seed) as measure:
        for size in [largest >> step for step in range(MOST_SIZES) if largest >> step >= least]:
            model = Model.model_construct(n_topics=n_topics, n_words=n_words, n_docs=size, doc_length=length)
            try:
                errors[size] = [measure(Source(corpus=corpus), model, pair) for pair in range(PAIRS)]
            except FitError as error:
                if len(errors) < SLOPE_SIZES:
                    raise
                failure = str(error)
                break
    # Two independent errors add up to sqrt 2 times one. An estimator that ignores its counts has none.
    table = np.array(list(errors.values())[::-1]).clip(np.finfo(float).eps) / 2**0.5
    return CorpusPlan(target, reference_name(estimator), n_docs, sorted(errors), table, failure)
