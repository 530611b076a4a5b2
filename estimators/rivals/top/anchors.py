"""TOP's search for groups of anchor words, at one margin constant C1 or at those that give K groups."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from topicrates.estimators.numerics.arrays import Floats, Ints, Numbers
from topicrates.estimators.numerics.compiling import compiled
from topicrates.estimators.rivals.top.moments import Moments

Groups = list[Ints]

STEPS_PER_OCTAVE = 8  # margins tried for each factor of 2
OCTAVES = 10  # searched to either side of a margin of 1
SURPLUS = 3  # smaller margins are not tried once an octave of them gives over this many times K groups
BISECTIONS = 12  # between neighbouring margins that give too many groups and too few
CHUNK = 256  # words searched for an objector at a time
FEW_ELIGIBLE = 0.05  # up to this share of the words, visiting them beats a vectorised pass over a row


class AnchorFinder:
    """Keeps what does not depend on C1, so that a further margin costs far less than a pass over R."""

    def __init__(self, moments: Moments) -> None:
        self.ratios, self.margins = moments.ratios, moments.margins
        partners = self.ratios.argmax(axis=1)
        places = np.arange(len(partners)), partners
        self.peaks, self.peak_margins = self.ratios[places].astype(float), self.margins[places].astype(float)
        self.objectors = partners  # each word's last objector is tried first, which only saves time

    def groups(self, margin: float) -> Groups:
        """Disjoint groups of anchor words, in the order found."""
        floors = self.peaks - margin * self.peak_margins
        accepted = _accepted_words(self.ratios, self.margins, margin, floors, self.objectors)
        members, starts, sizes = _merge(self.ratios, self.margins, margin, floors, accepted)
        return [members[start : start + size].copy() for start, size in zip(starts, sizes, strict=True)]

    def groupings(self, n_groups: int) -> dict[float, Groups]:
        """The distinct groupings into `n_groups` groups, each under the least margin found to give it."""
        found = self._sweep(1, lambda count: count == 1) | self._sweep(
            -1, lambda count: count > SURPLUS * n_groups
        )
        # The number of groups is not monotone in the margin, so every step across K is searched.
        for low, high in pairwise(sorted(found)):
            for _ in range(BISECTIONS):
                excess = len(found[low]) - n_groups
                if excess * (len(found[high]) - n_groups) >= 0:
                    break
                middle = (low + high) / 2
                found[middle] = self.groups(middle)
                low, high = (middle, high) if excess * (len(found[middle]) - n_groups) > 0 else (low, middle)
        distinct: dict[frozenset[bytes], float] = {}
        for margin in sorted(found):
            if len(found[margin]) == n_groups:
                distinct.setdefault(frozenset(group.tobytes() for group in found[margin]), margin)
        if not distinct:
            sizes = [len(groups) for groups in found.values()]
            raise ValueError(
                f"no margin gives {n_groups} groups of anchor words: "
                f"those tried give between {min(sizes)} and {max(sizes)}"
            )
        return {margin: found[margin] for margin in distinct.values()}

    def _sweep(self, direction: int, is_hopeless: Callable[[int], bool]) -> dict[float, Groups]:
        """Groups at margins from 1 up or down, until their number has been hopeless for an octave."""
        found, streak = {}, 0
        for step in range(OCTAVES * STEPS_PER_OCTAVE + 1):
            margin = 2 ** (direction * step / STEPS_PER_OCTAVE)
            found[margin] = self.groups(margin)
            streak = streak + 1 if is_hopeless(len(found[margin])) else 0
            if streak == STEPS_PER_OCTAVE:
                break
        return found


# With floor_j = max_l R_jl - C1 delta_(j, argmax) and ceiling_jl = R_jl + C1 delta_jl:
# l is a companion of j if floor_j <= ceiling_jl, and a companion objects to j if ceiling_jl < floor_l.
# No ceiling is negative. So a word with floor <= 0 objects to none, and has all words as companions.


@compiled
def _accepted_words(
    ratios: Numbers, margins: Numbers, margin: float, floors: Floats, objectors: Ints
) -> Ints:
    """The words to which no companion objects."""
    accepted, count = np.empty(len(floors), np.int64), 0
    eligible = np.flatnonzero(floors > 0)  # the only words that can object
    for j in range(len(floors)):
        ratio, delta, floor, last = ratios[j], margins[j], floors[j], objectors[j]
        if floor <= ratio[last] + margin * delta[last] < floors[last]:
            continue
        if len(eligible) > FEW_ELIGIBLE * len(floors):
            objector = _first_objector(ratio, delta, margin, floor, floors)
        else:
            objector = -1
            for word in eligible:
                if floor <= ratio[word] + margin * delta[word] < floors[word]:
                    objector = int(word)
                    break
        if objector < 0:
            accepted[count] = j
            count += 1
        else:
            objectors[j] = objector
    return accepted[:count]


@compiled
def _first_objector(ratio: Numbers, delta: Numbers, margin: float, floor: float, floors: Floats) -> int:
    """The first companion that objects, or -1. Chunks are searched whole, since exits stop vectorising."""
    for start in range(0, len(floors), CHUNK):
        first = len(floors)
        for other in range(start, min(start + CHUNK, len(floors))):
            word = np.uint64(other)
            ceiling = ratio[word] + margin * delta[word]
            first = min(first, other if (floor <= ceiling) & (ceiling < floors[word]) else len(floors))
        if first < len(floors):
            return first
    return -1


@compiled
def _merge(
    ratios: Numbers, margins: Numbers, margin: float, floors: Floats, accepted: Ints
) -> tuple[Ints, Ints, Ints]:
    """Each word's companions cut down the first group that they meet, or else start a group."""
    n_words, n_groups = len(floors), 0
    members = np.empty(n_words, np.int64)
    starts, sizes = np.empty(n_words, np.int64), np.empty(n_words, np.int64)
    for j in accepted:
        ratio, delta, floor = ratios[j], margins[j], floors[j]
        if n_groups and floor <= 0:
            continue
        for group in range(n_groups):
            kept = 0
            for place in range(starts[group], starts[group] + sizes[group]):
                word = members[place]
                if floor <= ratio[word] + margin * delta[word]:
                    members[starts[group] + kept] = word
                    kept += 1
            if kept:
                sizes[group] = kept
                break
        else:
            end = 0
            for group in range(n_groups):  # close the gaps: disjoint groups then fit in n_words places
                for offset in range(sizes[group]):
                    members[end + offset] = members[starts[group] + offset]
                starts[group] = end
                end += sizes[group]
            starts[n_groups], sizes[n_groups] = end, 0
            for word in range(n_words):
                if floor <= ratio[word] + margin * delta[word]:
                    members[end + sizes[n_groups]] = word
                    sizes[n_groups] += 1
            n_groups += 1
    return members, starts[:n_groups], sizes[:n_groups]
