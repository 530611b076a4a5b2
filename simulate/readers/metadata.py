"""Tell totals and numeric metadata from counts. Where that is not certain, the error asks the user."""

import math
import re
from itertools import takewhile
from typing import Any

import numpy as np
from scipy.sparse import csc_array
from scipy.special import bdtrc, chdtr, gammaln

from topicrates.simulate.readers.names import SUMMARY, flags, name_pattern, wordiness

_TOTAL = re.compile(r"(?i)(grand |row |column )?(totals?|sums?)|all|(row|col)_?sums?|summe|gesamt")
_STATISTIC = re.compile(r"(?i)mean|average|median|min(imum)?|max(imum)?|s(t?d|tdev)")
_MEASURE = re.compile(
    r"(?i)(.*[_. ])?(id|index|year|month|day|week|date|time|age|length|depth"
    r"|start|end|total|sum|rating|score)"
)
_CATEGORY = re.compile(
    r"(?i)(.*[_. ])?(label|class|group|cluster|category|target|batch|sex|gender|treatment|treated"
    r"|condition|replicate|site|plot|phenotype|pop|population)"
)
# The chance that counts would look so regular: a column may be left out below _CLEAR, and the user is
# asked below _DOUBTFUL.
_CLEAR, _DOUBTFUL = 1e-9, 1e-3
_POISSON_MODE = 0.271  # for a Poisson count, the largest chance of any one value above 1
_SCALE_GAP = 3  # by Zipf's law, a word is at most about twice as common as the next


def counted_columns(
    table: Any,
    names: np.ndarray,
    left: dict[str, str],
    are_words: bool,
    known: frozenset[str],
    sums_only: bool = False,
) -> np.ndarray:
    """Which columns hold counts. Adds the others to `left`, with reasons. Raises ValueError if unclear.

    If a fit's words are `known`, they are counted, and nothing is asked about other words.
    """
    values = csc_array(table)
    reasons = {j: "a summary" for j, name in enumerate(names) if SUMMARY.fullmatch(name)}
    doubts = {} if sums_only else _examine(values, names, reasons, are_words)
    kept = np.setdiff1d(np.arange(len(names)), list(reasons))
    if (total := _total(values[:, kept], names[kept])) is not None:
        reasons[int(kept[total])] = "the sum of the others"
        kept = np.delete(kept, total)
        doubts = {} if sums_only else _examine(values, names, reasons, are_words)
    if not are_words:
        doubts |= {j: "named like a total, but not the sum" for j in kept if _TOTAL.fullmatch(names[j])}
        doubts |= {j: "named like a statistic" for j in kept if _STATISTIC.fullmatch(names[j])}
    elif known:
        reasons, doubts = {j: reason for j, reason in reasons.items() if names[j] not in known}, {}
    left |= {names[j]: reasons[j] for j in sorted(reasons)}
    if doubts:
        found = "; ".join(f"{names[j]!r} ({reason})" for j, reason in list(doubts.items())[:12])
        raise ValueError(
            f"cannot tell whether these are counts or metadata: {found}. To leave them out, pass "
            f"{flags(names[list(doubts)[:12]])}; to count them all, pass {flags([*left, '-'])}"
        )
    return np.setdiff1d(np.arange(len(names)), list(reasons))


def _total(values: csc_array, names: np.ndarray) -> int | None:
    """The column that is the sum of the others. Under a total's name, most rows are enough."""
    sums, sizes = values.sum(axis=1), values.sum(axis=0)
    for j in {int(sizes.argmax()), 0, len(names) - 1} if len(names) > 2 else ():
        agrees = (2 * values[:, [j]].toarray()[:, 0] == sums)[sums > 0]
        is_exact = len(names) > 3 and agrees.size > 3 and agrees.all()
        if is_exact or (_TOTAL.fullmatch(names[j]) and 2 * agrees.sum() > agrees.size):
            return j
    return None


def _examine(
    values: csc_array, names: np.ndarray, reasons: dict[int, str], are_words: bool
) -> dict[int, str]:
    """The doubtful columns. Adds to `reasons` those at either end that cannot be counts."""
    n_rows, filled = values.shape[0], values.count_nonzero(axis=0)
    full = np.flatnonzero(filled >= min(n_rows - 1, 0.9 * n_rows)).tolist()
    patterns = {j: _regularity(values[:, [j]].toarray()[:, 0]) for j in full}
    sizes = values.sum(axis=0)
    kept = [j for j in range(len(names)) if j not in reasons]
    clear = {j for j, (chance, _) in patterns.items() if chance < _CLEAR}
    largest = max((sizes[j] for j in kept if j not in clear), default=math.inf)
    for end in (kept, kept[::-1]):
        run = end[: next((at for at, j in enumerate(end) if j not in clear), 0)]
        # A word may occur twice in every document, but not steadily and far more often than all others.
        while run and patterns[run[-1]][1] != "a running number" and sizes[run[-1]] < _SCALE_GAP**2 * largest:
            run.pop()
        reasons |= {j: patterns[j][1] for j in run}
    kept = [j for j in kept if j not in reasons]
    ends = {kept[0], kept[-1]} if kept else set()
    doubts = {kept[at]: "named unlike the others" for at in _odd_ends(names[kept])}
    outsized = _out_of_scale(sizes, kept, set(full) if n_rows > 4 else set())
    series = {name_pattern(names[j]) for j in kept if j not in outsized} - {"0"} if outsized else set()
    for j in outsized:
        # A deep sample or a dominant taxon is named like its neighbours: S7 beside S8, or OTU1 beside OTU2.
        # So are ids in the first of the columns V1, V2, V3.
        sign = wordiness([names[j]])
        is_plausible = sign == 2 if are_words else sign < 0 or j not in ends
        if not (is_plausible and name_pattern(names[j]) in series):
            doubts[j] = "out of scale"
    has_zeros = np.median(filled) < n_rows
    for j in kept:
        is_outer, (chance, pattern) = j in ends, patterns.get(j, (1, ""))
        stands_out = filled[j] == n_rows and (has_zeros or is_outer)
        is_measure = _MEASURE.fullmatch(names[j]) and stands_out
        if chance < _DOUBTFUL / (1 if is_outer else len(kept)):
            doubts[j] = pattern
        elif is_measure or ((is_outer or stands_out) and _CATEGORY.fullmatch(names[j])):
            doubts[j] = "named like metadata"
        elif is_outer and has_zeros and j in full and _is_grade(values[:, [j]].toarray()[:, 0]):
            doubts[j] = "always from 1 to 5"
        elif not names[j]:
            doubts[j] = "unnamed"
    return doubts


def _style(name: str) -> tuple[bool, bool, bool]:
    """Whether a name has capitals, other letters and underscores."""
    return any(map(str.isupper, name)), any(c.isalpha() and not c.isupper() for c in name), "_" in name


def _odd_ends(names: np.ndarray) -> list[int]:
    """The places at either end of names that are unlike the middle half, such as pH beside OTU1."""
    quarter = len(names) // 4
    if quarter < 2:
        return []
    middle = names[quarter:-quarter]
    styles, is_series = set(map(_style, middle)), len(set(map(name_pattern, middle))) == 1

    def is_odd(at: int) -> bool:
        is_unlike = _style(names[at]) not in styles or (is_series and "0" not in name_pattern(names[at]))
        return is_unlike and names[at][:1].isalpha()  # sorted words may start with 000 or _x

    places = range(len(names))
    return [*takewhile(is_odd, places), *takewhile(is_odd, reversed(places))]


def _is_grade(column: np.ndarray) -> bool:
    """Whether values are like one to five stars. Over twenty counts are seldom all in that range."""
    return len(column) > 20 and column.min() > 0 and column.max() <= 5


def _out_of_scale(sizes: np.ndarray, kept: list[int], full: set[int]) -> list[int]:
    """The largest columns, if seldom zero: one with most of the tokens, or a few far above the rest."""
    order = sorted(kept, key=lambda j: -sizes[j])
    for few in range(min(8, len(order) // 2), 0, -1):
        is_apart = sizes[order[few - 1]] > _SCALE_GAP * sizes[order[few]] > 0
        is_most = few == 1 and len(order) > 3 and 2 * sizes[order[0]] > sizes[order].sum()
        if (is_apart or is_most) and (found := [j for j in order[:few] if j in full]):
            return found
    return []


def _regularity(column: np.ndarray) -> tuple[float, str]:
    """How unlike counts a column is: the chance that counts would be as regular, and in what way."""
    n, steps = len(column), np.diff(column)
    if n < 3:
        return 1.0, ""
    if (steps > 0).all():
        is_even = 2 * (steps == np.median(steps)).sum() > len(steps)
        return math.exp(-math.lgamma(n + 1)), "a running number" if is_even else "always rising"
    levels, times = np.unique(column, return_counts=True)
    if len(levels) == n == np.ptp(levels) + 1:
        return math.exp(math.lgamma(n + 1) - n * math.log(n)), "a numbering"
    if levels[0] == 0:
        return 1.0, ""
    # Counts vary about as much as their mean, or more; years and amounts of effort vary far less.
    dispersion = column.var(ddof=1) / column.mean()
    chance = float(chdtr(n - 1, (n - 1) * dispersion)) if dispersion < 0.25 else 1.0
    if 2 * times.max() > n and levels[times.argmax()] > 1:
        chance = min(chance, float(bdtrc(times.max() - 1, n, _POISSON_MODE)))
    if chance < _DOUBTFUL:
        return chance, "nearly constant"
    # Codes such as 1, 2, 3 for groups are sorted, or are never 0 though counts so small often would be.
    is_sorted = (steps >= 0).all() and len(levels) > 1
    by_order = math.exp(gammaln(times + 1).sum() - gammaln(n + 1)) if is_sorted else 1.0
    return max(_CLEAR, min(by_order, (1 - math.exp(-column.mean())) ** n)), "like the codes of groups"
