"""Where an interval lies against a margin that was fixed beforehand, and what it would take to decide."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from topicrates.analysis.regression import ALPHA, Interval

INCONCLUSIVE = "inconclusive"
POWER_FACTOR = 1.5  # an interval this much narrower than it must be decides four times in five


@dataclass(frozen=True)
class Margin:
    """The values that count as equal to the target. `side` is 1 for an upper bound, -1 for a lower one."""

    low: float
    high: float
    side: int = 0

    @property
    def passing(self) -> tuple[float, float]:
        return -np.inf if self.side > 0 else self.low, np.inf if self.side < 0 else self.high

    def widened(self, factor: float) -> "Margin":
        extra = (factor - 1) * (self.high - self.low) / 2
        return Margin(self.low - extra, self.high + extra, self.side)

    def admits(self, interval: Interval) -> bool:
        return self.passing[0] <= interval.low and interval.high <= self.passing[1]

    def excludes(self, interval: Interval) -> bool:
        return interval.high < self.passing[0] or interval.low > self.passing[1]

    @property
    def two_sided(self) -> "Margin":
        return Margin(self.low, self.high)


def decide(interval: Interval, margin: Margin) -> str:
    """The verdict.

    >>> [decide(Interval(x, x - 0.01, x + 0.01), Margin(0.45, 0.55, 1)) for x in (0.5, 0.45, 0.4, 0.55, 0.6)]
    ['tight', 'holds', 'loose', 'inconclusive', 'violated']
    """
    if margin.excludes(interval):
        return "violated" if margin.side else "refuted"
    if not margin.admits(interval):
        return INCONCLUSIVE
    if not margin.side:
        return "confirmed"
    return (
        "tight"
        if margin.two_sided.admits(interval)
        else "loose"
        if margin.two_sided.excludes(interval)
        else "holds"
    )


def worst_point(intervals: Callable[[float], list[Interval]], margin: Margin) -> Interval:
    """The point that is most against the claim. `intervals` gives each point's, for a level of the test.

    To pass, every point must pass its own test, which needs no correction. To fail, one point is enough,
    so that takes Bonferroni's.
    """
    own = intervals(ALPHA)
    joint = intervals(ALPHA / len(own))
    if margin.side > 0:
        return Interval(max(i.estimate for i in own), max(i.low for i in joint), max(i.high for i in own))
    if margin.side < 0:
        return Interval(min(i.estimate for i in own), min(i.low for i in own), min(i.high for i in joint))
    worst = max(joint, key=lambda interval: max(interval.low - margin.high, margin.low - interval.high))
    if margin.excludes(worst):
        return worst
    return max(own, key=lambda interval: abs(2 * interval.estimate - margin.low - margin.high)).covering(own)


def growth_needed(interval: Interval, margin: Margin) -> float:
    """The multiple of the replicates that would probably decide, if the estimate is the truth."""
    estimate, (low, high) = interval.estimate, margin.passing
    below, above = estimate - interval.low, interval.high - estimate
    with np.errstate(all="ignore"):
        if estimate > high:
            ratio = np.divide(below, estimate - high)
        elif estimate < low:
            ratio = np.divide(above, low - estimate)
        else:
            ratio = np.fmax(np.divide(below, estimate - low), np.divide(above, high - estimate))
    return float((POWER_FACTOR * ratio) ** 2)
