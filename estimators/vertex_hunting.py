"""Vertex hunters: from a noisy cloud in K - 1 dimensions to the K vertices of its simplex."""

from collections.abc import Callable
from math import ceil

import numpy as np
from scipy.spatial import KDTree

from topicrates.estimators.arrays import Floats
from topicrates.estimators.simplex import lifted, successive_projection
from topicrates.estimators.sketching import best_subset, kmeans_centres, shortlist

VertexHunter = Callable[[Floats, int, np.random.Generator], Floats]


def spa(points: Floats, n_vertices: int, rng: np.random.Generator) -> Floats:
    """The successive projection algorithm (Araújo et al. 2001) on (1, r_j). Exact without noise."""
    return points[successive_projection(lifted(points), n_vertices)]


def pp_spa(points: Floats, n_vertices: int, rng: np.random.Generator) -> Floats:
    """Pseudo-point SPA (Jin et al. 2024), with the constants of the authors' code.

    Its projection step is left out, since the cloud already has K - 1 dimensions.
    """
    radius = np.linalg.norm(points - points.mean(axis=0), axis=1).max() / 5
    return _spa_on_pseudo_points(points, n_vertices, radius, rng)


def svs(points: Floats, n_vertices: int, rng: np.random.Generator) -> Floats:
    """Sketched vertex search (Ke and Wang): the best K of a shortlist of 1.5 K among 10 K centres."""
    candidates = shortlist(kmeans_centres(points, 10 * n_vertices, rng), ceil(1.5 * n_vertices))
    return best_subset(candidates, n_vertices)[0]


def svs_spa(points: Floats, n_vertices: int, rng: np.random.Generator) -> Floats:
    """K-means with 10 K centres, then SPA on the centres."""
    return spa(kmeans_centres(points, 10 * n_vertices, rng), n_vertices, rng)


def _spa_on_pseudo_points(points: Floats, n_vertices: int, radius: float, rng: np.random.Generator) -> Floats:
    """Drop points with under 3 points in their ball, and average each other's nearest 4 within it."""
    distances, nearest = KDTree(points).query(points, k=[1, 2, 3, 4], distance_upper_bound=radius)
    is_near = np.isfinite(distances)
    sums = (points[np.where(is_near, nearest, 0)] * is_near[:, :, None]).sum(axis=1)
    pseudo_points = (sums / np.maximum(is_near.sum(axis=1), 1)[:, None])[is_near[:, 2]]
    if len(pseudo_points) < n_vertices:
        raise ValueError(
            f"only {len(pseudo_points)} words have close neighbours, too few for {n_vertices} vertices; "
            'try vertex_hunter="spa"'
        )
    return spa(pseudo_points, n_vertices, rng)


VERTEX_HUNTERS: dict[str, VertexHunter] = {"spa": spa, "pp-spa": pp_spa, "svs": svs, "svs-spa": svs_spa}
