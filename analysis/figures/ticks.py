"""Ticks with plain numbers that never touch, however short the axis or few its decades."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axis import Axis, XAxis
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import Formatter, Locator, MaxNLocator, NullLocator

MOST_TICKS, ENOUGH_TICKS = 7, 3
DIGIT_EMS, GAP_EMS = 0.55, 0.7
# The leading digits of ticks on a log axis, from the roundest.
LEADING_DIGITS = ([1, 2, 5], [1, 3], [1], [1, 2, 3, 5], [1, 1.5, 2, 3, 5, 7])
BARE_END = 0.3  # of the axis; a point further than this beyond the last tick is hard to read
NEARLY_LINEAR = 3.5  # on a log axis that spans less than this factor, even steps look even


def tidy_axis(axis: Axis, values: Any = ()) -> None:
    """Give the axis its ticks. If its `values` are whole numbers, such as K, so are they."""
    axis.set_major_locator(RoomyLocator(np.unique(np.asarray(values, dtype=float))))
    axis.set_major_formatter(PlainFormatter())
    axis.set_minor_locator(NullLocator())


class PlainFormatter(Formatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return _labels([x])[0]

    def format_ticks(self, values: list[float]) -> list[str]:
        return _labels(values)


class RoomyLocator(Locator):
    """Takes the first set of ticks that fits. It is asked after the layout has fixed the axis's length."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values
        self.is_whole = bool(values.any() and np.allclose(values, values.round(), rtol=0, atol=1e-9))
        self.em = FontProperties(size=rcParams["xtick.labelsize"]).get_size_in_points()

    def __call__(self) -> Any:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        if len(self.values) == 1:
            return self.values
        sets = [ticks[(low <= ticks) & (ticks <= high)] for ticks in self._candidates(low, high, axis)]
        sets = [ticks[np.isclose(ticks, ticks.round())] if self.is_whole else ticks for ticks in sets]
        fitting = [ticks for ticks in sets if len(ticks) <= MOST_TICKS and self._fits(ticks, axis)]
        enough = min(ENOUGH_TICKS, len(self.values)) if self.is_whole else ENOUGH_TICKS
        return max(
            fitting, key=lambda ticks: (min(len(ticks), enough), _reaches_ends(ticks, axis)), default=[]
        )

    def _candidates(self, low: float, high: float, axis: Any) -> Iterator[np.ndarray]:
        if self.is_whole:
            yield self.values.round()
        if axis.get_scale() == "log" and high > NEARLY_LINEAR * low:
            powers = np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
            for leading in LEADING_DIGITS:
                yield np.outer(10**powers, leading).ravel()
            for stride in range(2, len(powers)):
                yield 10 ** powers[powers % stride == 0]
        for count in range(MOST_TICKS, 1, -1):
            yield np.asarray(MaxNLocator(count, steps=[1, 2, 5]).tick_values(low, high))

    def _fits(self, ticks: np.ndarray, axis: Any) -> bool:
        is_across = isinstance(axis, XAxis)
        points = 72 * axis.axes.bbox.size[0 if is_across else 1] / axis.figure.dpi
        gaps = np.diff(_along(ticks, axis)) * points
        digits = np.array([sum(sign not in "$^{}," for sign in label) for label in _labels(list(ticks))])
        sizes = DIGIT_EMS * digits if is_across else np.ones(len(ticks))
        return bool((gaps >= self.em * ((sizes[1:] + sizes[:-1]) / 2 + GAP_EMS)).all())


def _along(ticks: np.ndarray, axis: Any) -> np.ndarray:
    """The ticks' places, from 0 at the low end of the axis to 1 at the other."""
    ends, places = map(axis.get_transform().transform, (np.sort(axis.get_view_interval()), ticks))
    return np.asarray((places - ends[0]) / np.ptp(ends))


def _reaches_ends(ticks: np.ndarray, axis: Any) -> bool:
    places = _along(ticks, axis)
    return bool((places < BARE_END).any() and (places > 1 - BARE_END).any())


def _labels(values: Sequence[float]) -> list[str]:
    """If one value is too small or too large for decimals, all are written with powers of ten."""
    if all(value == 0 or 0.99e-4 < abs(value) < 1e6 for value in values):
        return [f"{value + 0.0:,g}".replace("-", "−") for value in values]
    return [_with_power(value) if value else "0" for value in values]


def _with_power(value: float) -> str:
    mantissa, exponent = f"{value:.3e}".split("e")
    factor = "" if float(mantissa) == 1 else f"{float(mantissa):g}×".replace("-", "−")
    return f"{factor}$10^{{{int(exponent)}}}$"
