"""Tell totals and numeric metadata from counts. Values can leave a column out; a name only raises a doubt."""

import math
import re

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.special import bdtrc, chdtr

from topicrates.simulate.readers.base import listed
from topicrates.simulate.readers.cells import ignore_flags

TOTAL = re.compile(r"(grand |row |column )?(totals?|sums?)|all|(row|col)_?sums?|summe|gesamt", re.IGNORECASE)
_MEASURE = re.compile(
    r"(.*[_. ])?(id|index|year|month|day|week|date|time|age|length|depth|start|end|total|sum|rating|score)",
    re.IGNORECASE,
)
_CATEGORY = re.compile(
    r"(.*[_. ])?(label|class|group|cluster|category|target|batch|sex|gender|treatment|treated"
    r"|condition|replicate|site|plot)",
    re.IGNORECASE,
)
# The chance that counts would look so regular: below the first it is metadata, below the second we ask.
_CLEAR, _DOUBTFUL = 1e-9, 1e-3
# For a Poisson count, the largest chance of any one value above 1.
_POISSON_MODE = 0.271


def total_row(values: csr_array, labels: list[str], by_name_only: bool) -> int | None:
    """The first or last row, if it is the sum of the others."""
    sums = values.sum(axis=0)
    for row in (len(labels) - 1, 0):
        agrees = (2 * values[[row]].toarray()[0] == sums)[sums > 0]
        if TOTAL.fullmatch(labels[row]):
            # Most is enough, since metadata is not summed.
            if len(labels) > 2 and 2 * agrees.sum() > agrees.size:
                return row
        elif not by_name_only and len(labels) > 3 and agrees.size > 3 and agrees.all():
            return row
    return None


def word_columns(values: csr_array, names: list[str], kind: str) -> tuple[list[int], list[str]]:
    """The columns that hold counts, and notes on the rest. Raises ValueError where that is unclear.

    `kind` is what they are in the user's file: "column" or "row".
    """
    by_column = csc_array(values)
    reasons, chances = {}, np.ones(len(names))
    filled = np.diff(by_column.indptr)
    # A running number may start at 0; other regular columns have no zeros.
    for j in np.flatnonzero(filled >= values.shape[0] - 1).tolist():
        chances[j], reasons[j] = _regularity(by_column[:, [j]].toarray()[:, 0])

    dropped = _outer(chances < _CLEAR)
    if 2 * len(dropped) > len(names):
        dropped = set()  # a table that is mostly regular is no evidence against any one column
    kept = [j for j in range(len(names)) if j not in dropped]
    total = total_row(csr_array(by_column[:, kept].T), [names[j] for j in kept], by_name_only=False)
    if total is not None:
        reasons[kept[total]] = "the sum of the others"
        dropped.add(kept.pop(total))

    doubts = {}
    for j in kept:
        outermost = j in (kept[0], kept[-1])
        if chances[j] < _DOUBTFUL / (1 if outermost else len(names)):
            doubts[names[j]] = reasons[j]
        elif _MEASURE.fullmatch(names[j]) and _stands_out(by_column[:, [j]].data, values.shape[0], filled):
            doubts[names[j]] = "named like metadata, and never zero"
        elif (outermost and _CATEGORY.fullmatch(names[j])) or not names[j]:
            doubts[names[j]] = "named like metadata" if names[j] else "unnamed"
    if doubts:
        certain = [names[j] for j in sorted(dropped)]
        found = "; ".join(f"{name!r} ({reason})" for name, reason in list(doubts.items())[:12])
        raise ValueError(
            f"cannot tell whether these {kind}s are counts or metadata: {found}. To leave them out, pass "
            f"{ignore_flags(list(doubts)[:12])}; to count them all, pass {ignore_flags([*certain, '-'])}"
        )

    notes = []
    if dropped:
        found = ", ".join(f"{names[j]!r} ({reasons[j]})" for j in sorted(dropped))
        notes.append(f"Left out as metadata: {found}. To count every {kind} of numbers, pass --ignore -")
    if alike := [names[j] for j in kept if _MEASURE.fullmatch(names[j]) or _CATEGORY.fullmatch(names[j])]:
        notes.append(
            f"Counted, since their values look like counts: {listed(alike)}. --ignore leaves one out."
        )
    return kept, notes


def _outer(flags: np.ndarray) -> set[int]:
    """The flagged places that run in from either end, which is where metadata stands."""
    runs = np.logical_and.accumulate(flags) | np.logical_and.accumulate(flags[::-1])[::-1]
    return set(np.flatnonzero(runs).tolist())


def _stands_out(nonzero: np.ndarray, n_rows: int, filled: np.ndarray) -> bool:
    """Whether a column is never zero though most are at times, or holds only large numbers."""
    return len(nonzero) == n_rows and bool(np.median(filled) < n_rows or nonzero.min() >= 1000)


def _regularity(column: np.ndarray) -> tuple[float, str]:
    """How unlike counts a column is: the chance that counts would be as regular, and in what way."""
    n = len(column)
    if n < 3:
        return 1.0, ""
    if (np.diff(column) > 0).all():
        return math.exp(-math.lgamma(n + 1)), "always rising"
    if column.min() == 0:
        return 1.0, ""
    # Counts vary about as much as their mean, or more; years and amounts of effort vary far less.
    dispersion = column.var(ddof=1) / column.mean()
    chance = float(chdtr(n - 1, (n - 1) * dispersion)) if dispersion < 0.25 else 1.0
    levels, times = np.unique(column, return_counts=True)
    if 2 * times.max() > n and levels[times.argmax()] > 1:
        chance = min(chance, float(bdtrc(times.max() - 1, n, _POISSON_MODE)))
    if column.mean() < 2:
        chance = max(chance, _CLEAR)  # it may be a common word in a table of presences
    return chance, "nearly constant"
