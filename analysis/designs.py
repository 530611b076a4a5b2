"""Which points lie on one curve. A slope is estimated within designs, each of which has its own level."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from topicrates.analysis.claims import Claim
from topicrates.analysis.formula import evaluate, names_in
from topicrates.analysis.regression import Floats, Ints, check_design, has_full_rank, own_variation, within

# A property of the truth, such as beta, differs a little between any two cells. That is no sweep.
LEAST_SWEEP = np.log(1.2)
SAMPLE_SIZES = ("n_docs", "tokens_per_word")


@dataclass(frozen=True, eq=False)
class Designs:
    """`regressors` holds the logs of `against` and of each control; `numbers`, the design of each point."""

    regressors: Floats
    numbers: Ints
    names: list[str]
    formulas: list[str]  # those that tell the designs apart


def find_designs(claim: Claim, points: pd.DataFrame, settings: list[str]) -> Designs:
    """Hold every setting fixed that can be, leaving the sweep with the most values to give the slope.

    Raises ValueError if the slope cannot be estimated.
    """
    with np.errstate(all="ignore"):
        regressors = np.log([_values(f, points).astype(float) for f in (claim.against, *claim.controls)]).T
    forced = claim.series if claim.separate_levels else []
    numbers: Ints = np.zeros(len(points), dtype=np.int64)
    for formula in forced:
        numbers = _split(numbers, _values(formula, points))
    check_design(regressors if not np.isfinite(regressors).all() else within(regressors, numbers))
    fixed = {formula: np.ones(len(points), dtype=bool) for formula in forced}  # at which points
    for formula in [] if claim.separate_levels is False else _candidates(claim, points, settings):
        finer = _split(numbers, _values(formula, points))
        is_split = _still_sweeps(regressors, numbers, finer)
        finer = _split(numbers, np.where(is_split, finer, -1))
        if is_split.any() and has_full_rank(within(regressors, finer)):
            fixed[formula], numbers = is_split, finer
    firsts = np.unique(numbers, return_index=True)[1]
    parts = [np.where(where[firsts], labels([f], points.iloc[firsts]), "") for f, where in fixed.items()]
    names = [", ".join(filter(None, (p[i] for p in parts))) for i in range(firsts.size)]
    return Designs(regressors, numbers, names, list(fixed))


@dataclass(frozen=True, eq=False)
class Sweep:
    """Groups of points along which one setting moves `against`, with the number of documents held fixed."""

    name: str
    regressors: Floats
    groups: Ints
    n_values: Ints  # of the setting, in each point's group


def other_sweeps(claim: Claim, points: pd.DataFrame, settings: list[str], designs: Designs) -> list[Sweep]:
    """One for each setting in `against` that differs between designs.

    A claim against p/(Nn) is about p and N too, even if its slope is measured as n grows.
    """
    if claim.table or claim.separate_levels is False:
        return []
    own_levels = [*claim.controls, *(claim.series if claim.separate_levels else [])]
    names = names_in(claim.against) & set(settings) - set().union(*map(names_in, own_levels))
    sweeps = []
    for name in sorted(names):
        groups: Ints = np.zeros(len(points), dtype=np.int64)
        for other in set(settings) - {name, *SAMPLE_SIZES}:
            groups = _split(groups, _values(other, points))
        if _split(groups, designs.numbers).max() == groups.max():
            continue
        # A grid that fixes Nn/p has other n for each N, so the regression holds n fixed, and not the groups.
        sizes = ["n_docs"] if "n_docs" in settings and name not in SAMPLE_SIZES else []
        regressors = np.column_stack([designs.regressors, np.log(points[sizes].to_numpy(float))])
        n_values = points[name].groupby(groups).transform("nunique").to_numpy()
        sweeps.append(Sweep(name, regressors, groups, n_values))
    return sweeps


def labels(formulas: list[str], points: pd.DataFrame) -> list[str]:
    """Each point's values of the formulas, such as "zipf, N = 50"."""
    parts = [[_label(formula, value) for value in _values(formula, points)] for formula in formulas]
    return [", ".join(filter(None, (part[i] for part in parts))) for i in range(len(points))]


def _candidates(claim: Claim, points: pd.DataFrame, settings: list[str]) -> list[str]:
    controlled = set().union(*map(names_in, claim.controls))
    counts = {name: points[name].nunique(dropna=False) for name in settings if name not in controlled}
    varied = [name for name, count in counts.items() if count > 1]
    return [*claim.series, *sorted(varied, key=lambda name: (counts[name], name in SAMPLE_SIZES))]


def _still_sweeps(regressors: Floats, numbers: Ints, finer: Ints) -> np.ndarray:
    """A mask of the designs that `finer` divides, leaving most of their points in parts where x varies."""
    parts = pd.Series(own_variation(regressors, finer)).groupby(finer)
    is_swept = (parts.max() - parts.min()).to_numpy()[finer] >= min(LEAST_SWEEP, np.ptp(regressors[:, 0]) / 2)
    sizes = np.bincount(numbers)
    return (np.bincount(numbers, is_swept) > sizes / 2)[numbers] & (
        np.bincount(finer)[finer] < sizes[numbers]
    )


def _split(numbers: Ints, values: Any) -> Ints:
    return pd.factorize(numbers * len(numbers) + pd.factorize(values, use_na_sentinel=False)[0])[0]


def _values(formula: str, points: pd.DataFrame) -> Any:
    """A setting's name need not be one that a formula could hold."""
    return np.broadcast_to(points[formula] if formula in points else evaluate(formula, points), len(points))


def _label(formula: str, value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return formula if value else f"not {formula}"
    return value if isinstance(value, str) else "" if pd.isna(value) else f"{formula} = {value:g}"
