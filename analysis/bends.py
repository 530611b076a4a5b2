"""Slopes over parts of the curves. An error floor, or one odd design, can leave the common slope right."""

from dataclasses import dataclass

import numpy as np

from topicrates.analysis.designs import Designs, Sweep
from topicrates.analysis.phrases import rounded
from topicrates.analysis.regression import (
    ALPHA,
    LEAST_VARIATION,
    Estimates,
    Floats,
    Interval,
    Ints,
    slope_contrast,
)

LOWER_HALF, UPPER_HALF = (0, 0.5), (0.5, 1)
# Shares of a design's range of log x. Shorter stretches would take a small bump for a large bend.
PARTS = [(0, 1), LOWER_HALF, UPPER_HALF, (0, 0.25), (0.25, 0.5), (0.5, 0.75), (0.75, 1)]


@dataclass(frozen=True)
class Stretch:
    """The slope over some points. Its interval holds jointly with those of all other stretches."""

    place: str
    slope: Interval
    reaches_top: bool  # the largest x, which for a bound is the limit of interest


def stretches(estimates: Estimates, designs: Designs, x_name: str) -> list[Stretch]:
    """Each part of each design, and each part of all designs together."""
    found: dict[bytes, tuple[str, Ints, bool]] = {}
    for low, high in PARTS:
        windows = _windows(designs, low, high)
        for name, points in [
            ("", np.sort(np.concatenate(windows))),
            *zip(designs.names, windows, strict=True),
        ]:
            x = np.exp(designs.regressors[points, 0])
            place = (
                f"for {x_name} from {rounded(x.min(), 3)} to {rounded(x.max(), 3)}"
                + f" with {name}" * bool(name)
            )
            is_top = high == 1 or found.get(points.tobytes(), ("", points, False))[2]
            found[points.tobytes()] = place, points, is_top
    return [
        Stretch(place, estimates.interval(contrast, points, ALPHA / len(found)), is_top)
        for place, points, is_top in found.values()
        if (contrast := _slope_contrast(designs, points)) is not None
    ]


def slopes_across(estimates: Estimates, sweeps: list[Sweep], least: int) -> list[Stretch]:
    """The slope as each sweep's setting alone varies, in groups with `least` values of it or more."""
    found = []
    for sweep in sweeps:
        points = np.flatnonzero(sweep.n_values >= least)
        contrast = slope_contrast(sweep.regressors[points], sweep.groups[points]) if points.size else None
        if contrast is not None:
            slope = estimates.interval(contrast, points, ALPHA / len(sweeps))
            found.append(Stretch(f"as {sweep.name} alone varies", slope, reaches_top=True))
    return found


def slope_over(estimates: Estimates, designs: Designs, part: tuple[float, float]) -> Interval | None:
    """The common slope over one part of every design, if that part identifies it."""
    points = np.sort(np.concatenate(_windows(designs, *part)))
    contrast = _slope_contrast(designs, points)
    return None if contrast is None else estimates.interval(contrast, points)


def _windows(designs: Designs, low: float, high: float) -> list[Ints]:
    """In each design, the points between those that are nearest to the two shares of its range."""
    order = np.argsort(designs.numbers, kind="stable")
    windows = []
    for points in np.split(order, np.cumsum(np.bincount(designs.numbers))[:-1]):
        x = designs.regressors[points, 0]
        # Cells of about the same x are one level, however rounding has parted them.
        ordered = np.sort(x)
        levels = ordered[np.diff(ordered, prepend=-np.inf) > min(LEAST_VARIATION, np.ptp(x) / x.size)]
        first, last = (np.abs(levels - levels[0] - share * np.ptp(levels)).argmin() for share in (low, high))
        if first == last:
            first, last = (first, last + 1) if last + 1 < levels.size else (max(first - 1, 0), last)
        windows.append(points[(x >= levels[first]) & (x < np.append(levels, np.inf)[last + 1])])
    return windows


def _slope_contrast(designs: Designs, points: Ints) -> Floats | None:
    return slope_contrast(designs.regressors[points], designs.numbers[points])
