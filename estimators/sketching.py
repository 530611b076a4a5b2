"""Steps of the sketched vertex searches: cluster the cloud, then search subsets of the centres."""

from itertools import combinations
from math import comb

import numpy as np
from scipy.spatial.distance import cdist

from topicrates.estimators.arrays import Floats
from topicrates.estimators.simplex import lifted, squared_hull_distances, successive_projection

MAX_SUBSETS = 5000  # covers the authors' shortlist up to K = 10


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


def best_subset(candidates: Floats, size: int) -> tuple[Floats, float]:
    """The `size` candidates whose hull leaves the farthest candidate nearest, and that squared distance.

    Past MAX_SUBSETS subsets the search is local: from SPA's choice, swap one vertex while that helps.
    """

    def gap(subset: tuple[int, ...]) -> float:
        return float(squared_hull_distances(candidates, candidates[list(subset)]).max())

    everyone = range(len(candidates))
    best = tuple(successive_projection(lifted(candidates), size).tolist())
    if comb(len(candidates), size) <= MAX_SUBSETS:
        best = min(combinations(everyone, size), key=gap)
    else:
        while True:
            others = [other for other in everyone if other not in best]
            swap = min(((*best[:k], new, *best[k + 1 :]) for k in range(size) for new in others), key=gap)
            if gap(swap) >= gap(best) * (1 - 1e-9):
                break
            best = swap
    return candidates[list(best)], gap(best)
