"""Vertex hunters: from a noisy cloud in K - 1 dimensions to the K vertices of its simplex.

Jin et al. (2024) also study P-SPA (project, then SPA) and D-SPA (average, then SPA). The projection is
on the affine span of the top K - 1 principal directions. For a cloud in K - 1 dimensions that is the whole
space, so no point moves: P-SPA is "spa", and D-SPA is "pp-spa" or "pp-spa-ball".
"""

from collections.abc import Callable, Iterator
from math import ceil, comb

import numpy as np
from scipy.spatial import ConvexHull, KDTree, QhullError
from scipy.spatial.distance import cdist

from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.numerics.simplex import lifted, successive_projection
from topicrates.estimators.topic_score.sketching import best_subset, kmeans_centres, largest_shift, shortlist

VertexHunter = Callable[..., Floats]  # from the points, K and a generator

MIN_BALL = 3  # a point with fewer in its ball, itself included, is an outlier
MAX_CVS_SUBSETS = 2_000_000
MAX_CVS_VERTICES = 6  # beyond 5 dimensions the hull alone has too many facets
MAX_STARTS = 20
KMEANS_BUDGET = 5_000_000  # starts x p x K^3, to which the cost of all of svs_mixed's k-means is proportional


def spa(points: Floats, n_vertices: int, rng: np.random.Generator) -> Floats:
    """The successive projection algorithm (Araújo et al. 2001) on (1, r_j). Exact without noise."""
    return points[successive_projection(lifted(points), n_vertices)]


def pp_spa(points: Floats, n_vertices: int, rng: np.random.Generator) -> Floats:
    """Pseudo-point SPA (Jin et al. 2024), with the constants of the authors' code.

    Its projection step is left out, since the cloud already has K - 1 dimensions.
    """
    return _spa_on_pseudo_points(_nearest_means(points, _reach(points) / 5), n_vertices, rng)


def pp_spa_ball(points: Floats, n_vertices: int, rng: np.random.Generator) -> Floats:
    """Pseudo-point SPA as in the paper: each point becomes the mean of its whole ball.

    The radius is that of `pp_spa`. It does not shrink with the noise, so the vertices keep an inward bias.
    """
    return _spa_on_pseudo_points(_ball_means(points, _reach(points) / 5), n_vertices, rng)


def knn_svs(points: Floats, n_vertices: int, rng: np.random.Generator) -> Floats:
    """Nearest-neighbour sketching: `pp_spa` with a twentieth of the cloud's diameter as its radius."""
    diameter = max(block.max() for block in _distance_blocks(points))
    return _spa_on_pseudo_points(_nearest_means(points, diameter / 20), n_vertices, rng)


def svs(points: Floats, n_vertices: int, rng: np.random.Generator, n_centres: int | None = None) -> Floats:
    """Sketched vertex search (Ke and Wang): the best K of a shortlist of 1.5 K among 10 K centres."""
    candidates = shortlist(kmeans_centres(points, n_centres or 10 * n_vertices, rng), ceil(1.5 * n_vertices))
    return best_subset(candidates, n_vertices)[0]


def svs_spa(
    points: Floats, n_vertices: int, rng: np.random.Generator, n_centres: int | None = None
) -> Floats:
    """K-means with 10 K centres, then SPA on the centres."""
    return spa(kmeans_centres(points, n_centres or 10 * n_vertices, rng), n_vertices, rng)


def svs_mixed(points: Floats, n_vertices: int, rng: np.random.Generator) -> Floats:
    """Sketched vertex search as in Mixed-SCORE (Jin, Ke and Luo), which chooses the number L of centres.

    For L = K + 1, ..., 3 K it finds the best K of all L centres, and keeps the L with the least
    (squared shift of the vertices since L - 1) / (1 + squared gap to the farthest centre).
    So few centres give an inward bias unless many points lie near each vertex.

    Departures: k-means++ with 20 starts, falling to one as p K^3 grows, replaces 100 random starts;
    and above K = 6 the larger searches are local (see `best_subset`).
    """
    n_starts = int(np.clip(KMEANS_BUDGET // (len(points) * n_vertices**3), 1, MAX_STARTS))
    previous = kmeans_centres(points, n_vertices, rng, n_starts)
    found: list[Floats] = []
    scores = []
    for count in range(n_vertices + 1, 3 * n_vertices + 1):
        centres = kmeans_centres(points, count, rng, n_starts)
        if found and len(centres) < count:  # out of distinct points: a repeat would pass for stability
            break
        vertices, gap = best_subset(centres, n_vertices)
        found.append(vertices)
        scores.append(largest_shift(vertices, previous) / (1 + gap))
        previous = vertices
    return found[int(np.argmin(scores))]


def cvs(points: Floats, n_vertices: int, rng: np.random.Generator) -> Floats:
    """Combinatorial vertex search: the K raw points whose hull leaves the farthest point nearest.

    The farthest point is always an extreme point of the cloud. As a departure, the vertices too are
    sought among those only. The search is exhaustive, so it refuses K above 6 or over two million subsets.
    """
    advice = 'try vertex_hunter="svs"'
    if n_vertices > MAX_CVS_VERTICES:
        raise ValueError(f"cvs is limited to {MAX_CVS_VERTICES} vertices, not {n_vertices}; {advice}")
    extremes = _extreme_points(points)
    n_subsets = comb(len(extremes), n_vertices)
    if n_subsets > MAX_CVS_SUBSETS:
        raise ValueError(
            f"cvs is limited to {MAX_CVS_SUBSETS:,} subsets, but {len(extremes)} extreme points have "
            f"{n_subsets:,} of size {n_vertices}; {advice}"
        )
    return best_subset(extremes, n_vertices, MAX_CVS_SUBSETS)[0]


def _extreme_points(points: Floats) -> Floats:
    if points.shape[1] == 1:
        return points[[points.argmin(), points.argmax()]]
    try:
        return points[np.sort(ConvexHull(points).vertices)]
    except QhullError as error:
        raise ValueError("the simplex is degenerate: the points' hull is flat, or nearly so") from error


def _reach(points: Floats) -> float:
    """The largest distance from the mean."""
    return float(np.linalg.norm(points - points.mean(axis=0), axis=1).max())


def _distance_blocks(points: Floats) -> Iterator[Floats]:
    """All pairwise distances, a few rows at a time."""
    for start in range(0, len(points), 64):
        yield cdist(points[start : start + 64], points)


def _nearest_means(points: Floats, radius: float) -> Floats:
    """For each point but the outliers, the mean of its nearest 4 within the ball."""
    distances, nearest = KDTree(points).query(points, k=[1, 2, 3, 4], distance_upper_bound=radius)
    is_near = np.isfinite(distances)
    sums = (points[np.where(is_near, nearest, 0)] * is_near[:, :, None]).sum(axis=1)
    return (sums / np.maximum(is_near.sum(axis=1), 1)[:, None])[is_near[:, MIN_BALL - 1]]


def _ball_means(points: Floats, radius: float) -> Floats:
    """For each point but the outliers, the mean of its ball."""
    rows = lifted(points)  # the column of ones counts the ball
    sums = np.vstack([(block <= radius) @ rows for block in _distance_blocks(points)])
    return (sums[:, 1:] / sums[:, :1])[sums[:, 0] >= MIN_BALL]


def _spa_on_pseudo_points(pseudo_points: Floats, n_vertices: int, rng: np.random.Generator) -> Floats:
    if len(pseudo_points) < n_vertices:
        raise ValueError(
            f"only {len(pseudo_points)} words have close neighbours, too few for {n_vertices} vertices; "
            'try vertex_hunter="spa"'
        )
    return spa(pseudo_points, n_vertices, rng)


VERTEX_HUNTERS: dict[str, VertexHunter] = {
    "spa": spa,
    "pp-spa": pp_spa,
    "pp-spa-ball": pp_spa_ball,
    "knn-svs": knn_svs,
    "svs": svs,
    "svs-spa": svs_spa,
    "svs-mixed": svs_mixed,
    "cvs": cvs,
}
