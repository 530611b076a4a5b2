"""Vertices and word profiles from a cloud whose points have known, unequal noise.

The cloud is modelled as a mixture: anchor words exactly at the vertices, perhaps one cluster for each topic
further in, and a bulk that is partly Dirichlet (uniform, or crowding the faces) and partly Gaussian.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from topicrates.estimators.numerics.arrays import Floats, clip_to_simplex
from topicrates.estimators.numerics.simplex import lifted, successive_projection
from topicrates.estimators.refined.cloud import Cloud
from topicrates.estimators.refined.posterior import Posterior, on_simplex

SHAPES = (1.0, 0.6, 0.37, 0.22, 0.12, 0.06)
SPARSE, VERY_SPARSE = 0.5, 0.3  # shapes below these
# In nats. A slightly crowded simplex looks like a larger uniform one, so a shape must earn its place.
SHAPE_COST = 4.0
ROUNDS_PER_SHAPE = 4
SURE = 3.0  # standard deviations
MAX_SHIFT = 0.2  # of a vertex in one round, in barycentric coordinates


@dataclass(frozen=True, eq=False)
class Mixture:
    """The mixture, placed on a cloud."""

    cloud: Cloud
    vertices: Floats
    clusters: Floats  # K x (K - 1), or no rows
    shares: Floats  # of the vertices, the clusters, the Dirichlet part and the Gaussian part
    centre: Floats
    scatter: Floats
    shape: float = 1.0  # of the Dirichlet part

    @classmethod
    def start(cls, cloud: Cloud, vertices: Floats | None = None) -> "Mixture":
        """A first guess, with no clusters."""
        points, noise, size = cloud.points, cloud.noise, cloud.points.shape[1] + 1
        centre, scatter = _moments(points, noise, np.ones_like(noise), np.median(noise, axis=0))
        if vertices is None:
            vertices = centre + _outermost(points - centre, noise, scatter)
        shares = np.r_[np.full(size, 0.1 / size), 0.45, 0.45]
        return cls(cloud, vertices, vertices[:0], shares, centre, scatter)

    def with_clusters(self, clusters: Floats) -> "Mixture":
        size = len(clusters)
        shares = np.r_[np.full(size, 0.02 / size), np.full(size, 0.18 / size), 0.4, 0.4]
        return replace(self, clusters=clusters, shares=shares)

    @property
    def points(self) -> Floats:
        return self.cloud.points

    @property
    def noise(self) -> Floats:
        return self.cloud.noise

    @cached_property
    def inverse(self) -> Floats:
        """Maps lifted points to barycentric coordinates."""
        return np.linalg.inv(lifted(self.vertices))

    @property
    def evidence(self) -> float:
        """The log-likelihood of the cloud, less the cost of a shape."""
        return self._parts[0] - SHAPE_COST * (self.shape != 1)

    @property
    def bulk_shape(self) -> float:
        """How sparse the topics are; 1 if clusters, and not the Dirichlet part, may hold most words."""
        return 1.0 if len(self.clusters) else self.shape

    @property
    def is_sparse(self) -> bool:
        """Whether many words lie on the faces."""
        return bool(self.shape < SPARSE and self.shares[-2] > 0.3)

    @property
    def membership(self) -> Floats:
        """Each word's posterior probabilities of the parts, in the order of `shares`."""
        return self._parts[1]

    @property
    def rough_profiles(self) -> Floats:
        """The barycentric coordinates of the shrunken points, clipped."""
        return clip_to_simplex(lifted(self._shrunk) @ self.inverse)

    def profiles(self, points: Floats) -> Floats:
        """Each word's barycentric coordinates, p x K. `points` may be a sharper view of the same cloud."""
        kept = self.scatter / (self.scatter + self.noise)
        if_atom = clip_to_simplex(lifted(self._atoms) @ self.inverse)
        if_dirichlet = on_simplex(*self._barycentric(points, self.noise), self.shape).medians
        shrunk = self.centre + (points - self.centre) * kept
        if_gaussian = on_simplex(*self._barycentric(shrunk, kept * self.noise), 1.0).medians
        # The l1 loss asks for a posterior median, which favours the likeliest part more than a mean does.
        weights = clip_to_simplex(self.membership**2)
        profiles = weights[:, :-2] @ if_atom + weights[:, [-2]] * clip_to_simplex(if_dirichlet)
        return profiles + weights[:, [-1]] * clip_to_simplex(if_gaussian)

    def fitted(self, n_rounds: int, moves_vertices: bool = True) -> "Mixture":
        """After rounds of EM, with a Newton step for the vertices."""
        mixture = self
        for done in range(1, n_rounds + 1):
            if done % ROUNDS_PER_SHAPE == 0:
                mixture = mixture._with_best_shape()
            mixture = mixture._improved(mixture._moved_vertices() if moves_vertices else mixture.vertices)
        return mixture

    @property
    def _atoms(self) -> Floats:
        return np.vstack([self.vertices, self.clusters])

    def _barycentric(self, points: Floats, variances: Floats) -> tuple[Floats, Floats]:
        """Coordinates and deviations, as `on_simplex` takes them."""
        inverse, size = self.inverse, len(self.vertices)
        spread = np.broadcast_to(variances, points.shape) @ inverse[1:] ** 2 * self._ratios
        return inverse[0] + points @ inverse[1:], np.sqrt(spread * size / (size - 1))

    @cached_property
    def _shrunk(self) -> Floats:
        return self.centre + (self.points - self.centre) * self.scatter / (self.scatter + self.noise)

    @cached_property
    def _ratios(self) -> Floats:
        return self.cloud.variance_ratios(self.inverse, self._shrunk)

    @cached_property
    def _seen(self) -> tuple[Floats, Floats]:
        return self._barycentric(self.points, self.noise)

    @cached_property
    def _posterior(self) -> Posterior:
        return on_simplex(*self._seen, self.shape)

    @cached_property
    def _parts(self) -> tuple[float, Floats]:
        points, noise, at_atom = self.points, self.noise, self._log_at_atoms()
        dirichlet = self._posterior.log_evidence + np.linalg.slogdet(self.inverse)[1]
        spread = self.scatter + noise
        gaussian = -_row_sums((points - self.centre) ** 2 / spread + np.log(2 * np.pi * spread)) / 2
        # The Gaussian part must not explain away words that lie well outside the simplex.
        gaussian -= _row_sums(np.minimum(np.divide(*self._seen) + 2, 0) ** 2) / 2
        logs = np.column_stack([at_atom, dirichlet, gaussian]) + np.log(self.shares)
        peaks = np.asfortranarray(logs).max(axis=1, keepdims=True)
        odds = np.exp(np.maximum(logs - peaks, -60))  # subnormal numbers would slow every later product
        totals = _row_sums(odds)[:, None]
        return float((peaks + np.log(totals)).sum()), odds / totals

    def _log_at_atoms(self) -> Floats:
        """Log densities. An atom's noise has one variance along its own topic's axis, and one across it."""
        points, atoms, size = self.points, self._atoms, len(self.vertices)
        own, ratios = np.arange(len(atoms)) % size, self.cloud.variance_ratios(self.inverse, atoms)
        along = ratios[np.arange(len(atoms)), own]
        across = (ratios.sum(axis=1) - along) / (size - 1)
        axes = (self.inverse[1:] / np.linalg.norm(self.inverse[1:], axis=0))[:, own]
        squares = _row_sums(points**2)[:, None] + (atoms**2).sum(axis=1) - 2 * points @ atoms.T
        lengthwise = (points @ axes - (atoms * axes.T).sum(axis=1)) ** 2
        scaled = (lengthwise / along + (squares - lengthwise) / across) / self.noise
        return -(scaled + (size - 1) * np.log(2 * np.pi * self.noise * across) + np.log(along / across)) / 2

    def _with_best_shape(self) -> "Mixture":
        for direction in (1, -1):
            best = self
            for shape in SHAPES[SHAPES.index(self.shape) :: direction][1:]:
                trial = replace(self, shape=shape)
                if trial.evidence <= best.evidence:
                    break
                best = trial
            if best is not self:
                break
        return best

    def _improved(self, vertices: Floats) -> "Mixture":
        shares = self.membership.mean(axis=0) + 1 / len(self.points)
        centre, scatter = _moments(self.points, self.noise, self.membership[:, -1:] + 1e-3, self.scatter)
        pulls, inertia = self.membership[:, len(vertices) : -2] / self.noise, 0.1 / self.noise.mean()
        clusters = (pulls.T @ self.points + inertia * self.clusters) / (pulls.sum(axis=0) + inertia)[:, None]
        clusters = clip_to_simplex(lifted(clusters) @ np.linalg.inv(lifted(vertices))) @ vertices
        return Mixture(self.cloud, vertices, clusters, shares, centre, scatter, self.shape)

    def _moved_vertices(self) -> Floats:
        """Each face is pulled onto the other vertices' anchors, and out to the edge of the Dirichlet part."""
        size, (seen, deviations), posterior = len(self.vertices), self._seen, self._posterior
        precision, anchored, bulk = deviations**-2, self.membership[:, :size], self.membership[:, [-2]]
        left = posterior.variances * precision
        # Entry (l, k): a gradient in the k-th coordinate of vertex l.
        gradient = (bulk * posterior.means).T @ ((seen - posterior.means) * precision)
        gradient += (bulk * clip_to_simplex(posterior.variances)).T @ left - np.diag(bulk[:, 0] @ left)
        gradient -= np.diag(gradient)[:, None]
        gradient += anchored.T @ (seen * precision) * size / (size - 1)
        shifts = np.zeros((size, size))
        stiffness = bulk * precision * (1 - left).clip(0)
        # A fraction of a typical word's precision damps the step where a vertex has no anchors.
        damping = 0.3 * np.median(precision[:: len(precision) // 500 + 1], axis=0)
        anchors = (anchored.T @ precision + damping) * size / (size - 1)
        for k in range(size):
            others = np.arange(size) != k
            hessian = (posterior.means.T * stiffness[:, k]) @ posterior.means + np.diag(anchors[:, k])
            shifts[others, k] = np.linalg.solve(hessian[np.ix_(others, others)], gradient[others, k])
        shifts *= np.minimum(1, MAX_SHIFT / np.abs(shifts).sum(axis=1, keepdims=True).clip(1e-300))
        return (np.diag(1 - shifts.sum(axis=1)) + shifts) @ self.vertices


def _outermost(points: Floats, noise: Floats, scatter: Floats) -> Floats:
    """K of the centred `points` by SPA, each judged by how far out it surely is, lest the noisiest win."""
    shrunk = points * scatter / (scatter + noise)
    margins = SURE * np.sqrt(noise) / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-300)
    surely = shrunk * np.maximum(1 - margins, 0.3)
    return shrunk[successive_projection(lifted(surely / np.sqrt(scatter) / 10), points.shape[1] + 1)]


def _row_sums(matrix: Floats) -> Floats:
    return matrix @ np.ones(matrix.shape[1])  # several times as fast as `sum` on short rows


def _moments(points: Floats, noise: Floats, weights: Floats, scatter: Floats) -> tuple[Floats, Floats]:
    """The points' mean and variances without their noise. `scatter` is a guess that sets the weighting."""
    precision = weights / (noise + scatter)
    centre = _row_sums((precision * points).T) / _row_sums(precision.T)
    precision = precision / (noise + scatter)
    excess = _row_sums((precision * ((points - centre) ** 2 - noise)).T) / _row_sums(precision.T)
    return centre, np.maximum(excess, 0.01 * np.median(noise))
