"""Steps of the sketched vertex searches: cluster the cloud, then search subsets of the centres."""

from bisect import bisect_left
from itertools import chain, combinations
from math import comb

import numpy as np
from scipy.spatial.distance import cdist

from topicrates.estimators.numerics.arrays import Floats, Ints
from topicrates.estimators.numerics.compiling import compiled
from topicrates.estimators.numerics.simplex import (
    lifted,
    solve_rows,
    squared_hull_distances,
    successive_projection,
)

MAX_SUBSETS = 20_000  # covers the authors' shortlist up to K = 12, and 3 K centres up to K = 6
TIE = 1e-9  # a smaller relative gain is rounding error


def kmeans_centres(points: Floats, count: int, rng: np.random.Generator, n_starts: int = 1) -> Floats:
    """`count` k-means centres, or the distinct points themselves if there are no more than that."""
    from sklearn.cluster import KMeans  # slow to import, and the default hunter does without it

    distinct = np.unique(points.round(12), axis=0, return_index=True)[1]
    if len(distinct) <= count:
        return points[distinct]
    kmeans = KMeans(count, n_init=n_starts, max_iter=100, random_state=int(rng.integers(2**32)))
    return kmeans.fit(points).cluster_centers_


def shortlist(centres: Floats, count: int) -> Floats:
    """The two centres farthest apart, then again and again the one farthest from the list's mean."""
    listed = list(divmod(int(cdist(centres, centres).argmax()), len(centres)))
    while len(listed) < min(count, len(centres)):
        distances = np.linalg.norm(centres - centres[listed].mean(axis=0), axis=1)
        distances[listed] = -1
        listed.append(int(distances.argmax()))
    return centres[listed]


def best_subset(candidates: Floats, size: int, max_subsets: int = MAX_SUBSETS) -> tuple[Floats, float]:
    """The `size` candidates whose hull leaves the farthest candidate nearest, and that squared distance.

    Past `max_subsets` subsets the search is local: from SPA's choice, swap one vertex while that helps.
    """
    start = successive_projection(lifted(candidates), size)  # also refuses a flat cloud
    centred = candidates - candidates.mean(axis=0)
    gram = centred @ centred.T
    gram /= gram.max() or 1.0
    if comb(len(candidates), size) <= max_subsets:
        members = chain.from_iterable(combinations(range(len(candidates)), size))
        subsets = np.fromiter(members, np.int64).reshape(-1, size)
        best = subsets[_smallest_gap(gram, subsets)]
    else:
        best = _swap_while_it_helps(gram, start)
    return candidates[best], float(squared_hull_distances(candidates, candidates[best]).max())


def largest_shift(vertices: Floats, previous: Floats) -> float:
    """The largest squared distance between matched vertices, under the matching that makes it least."""
    from scipy.optimize import linear_sum_assignment

    squares = cdist(vertices, previous, "sqeuclidean")

    def allows_matching(level: float) -> bool:
        is_too_far = squares > level
        return not is_too_far[linear_sum_assignment(is_too_far)].any()

    levels = np.unique(squares).tolist()
    return levels[bisect_left(levels, True, key=allows_matching)]


def _swap_while_it_helps(gram: Floats, subset: Ints) -> Ints:
    while True:
        others = np.setdiff1d(np.arange(len(gram)), subset)
        # Row 0 stays as it is, and so wins ties.
        trials = np.tile(subset, (1 + len(subset) * len(others), 1))
        places = np.repeat(np.arange(len(subset)), len(others))
        trials[np.arange(1, len(trials)), places] = np.tile(others, len(subset))
        winner = _smallest_gap(gram, trials)
        if winner == 0:
            return subset
        subset = trials[winner]


@compiled
def _smallest_gap(gram: Floats, subsets: Ints) -> int:
    """The first row of `subsets` whose hull leaves the farthest point nearest. `gram` peaks at 1.

    One far point rules a subset out, and usually the next subset too, so it is tried first from then on.
    """
    size = subsets.shape[1]
    order, face, target = np.arange(len(gram)), np.empty((size, size)), np.empty((1, size))
    winner, bound = 0, np.inf
    for row in range(len(subsets)):
        subset = subsets[row]
        for a in range(size):
            for b in range(size):
                face[a, b] = gram[subset[a], subset[b]] + 1  # made definite as in simplex_least_squares
            face[a, a] += 1e-13
        gap = 0.0
        for place in range(len(order)):
            point = order[place]
            for a in range(size):
                target[0, a] = gram[point, subset[a]]
            w = solve_rows(face, target)[0]
            square = gram[point, point]
            for a in range(size):
                square -= 2 * w[a] * target[0, a]
                for b in range(size):
                    square += w[a] * w[b] * gram[subset[a], subset[b]]
            gap = max(gap, square)
            if gap >= bound:
                for later in range(place, 0, -1):
                    order[later] = order[later - 1]
                order[0] = point
                break
        if gap < bound:
            winner, bound = row, gap * (1 - TIE) - 1e-14
    return winner
