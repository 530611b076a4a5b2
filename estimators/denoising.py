"""Vertices and word profiles from a cloud whose points have known, unequal noise.

The cloud is modelled as a mixture: anchor words exactly at the vertices, and a bulk that is partly
Dirichlet (uniform, or crowding the faces) and partly Gaussian. Each point is seen through isotropic noise
of its own variance. As the noise vanishes, so does every effect of these priors.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import gammaln, softmax

from topicrates.estimators.arrays import Floats, clip_to_simplex
from topicrates.estimators.simplex import lifted, successive_projection
from topicrates.estimators.truncated import Truncated

SHARP_WORD = 0.3  # K times a coordinate's standard deviation


@dataclass(frozen=True, eq=False)
class Mixture:
    """The mixture, placed on a cloud."""

    points: Floats  # p x (K - 1), in uncorrelated coordinates
    noise: Floats  # p x 1 variances
    vertices: Floats
    shares: Floats  # of the K vertices, the Dirichlet part and the Gaussian part
    centre: Floats
    scatter: Floats
    shape: float  # of the Dirichlet part

    @cached_property
    def inverse(self) -> Floats:
        return np.linalg.inv(lifted(self.vertices))

    @cached_property
    def coordinates(self) -> Truncated:
        """Barycentric coordinates, with their noise."""
        return self._place(self.points, np.broadcast_to(self.noise, self.points.shape), self.shape)

    @cached_property
    def membership(self) -> Floats:
        """p x (K + 2) posterior probabilities of the parts."""
        points, noise, size = self.points, self.noise, len(self.vertices)
        squares = (points**2).sum(axis=1, keepdims=True) + (self.vertices**2).sum(axis=1)
        at_vertex = (2 * points @ self.vertices.T - squares) / (2 * noise)
        at_vertex -= (size - 1) / 2 * np.log(2 * np.pi * noise)
        dirichlet = _log_dirichlet(self.coordinates) + np.linalg.slogdet(self.inverse)[1]
        spread = self.scatter + noise
        gaussian = -((points - self.centre) ** 2 / spread + np.log(2 * np.pi * spread)).sum(axis=1) / 2
        return softmax(np.column_stack([at_vertex, dirichlet, gaussian]) + np.log(self.shares), axis=1)

    @property
    def overhang(self) -> float:
        """How far the words lie outside the simplex beyond two standard deviations, on average by token."""
        seen = self.coordinates
        outside = np.maximum(-seen.means - 2 * seen.deviations, 0).sum(axis=1)
        return float(np.average(outside, weights=1 / self.noise[:, 0]))

    def profiles(self, points: Floats) -> Floats:
        """Each word's barycentric coordinates, p x K. `points` may be a sharper view of the same cloud."""
        kept = self.scatter / (self.scatter + self.noise)
        if_dirichlet = self._place(points, np.broadcast_to(self.noise, points.shape), self.shape)
        if_gaussian = self._place(self.centre + (points - self.centre) * kept, kept * self.noise, 1.0)
        medians = [clip_to_simplex(part.medians) for part in (if_dirichlet, if_gaussian)]
        # The l1 loss asks for a posterior median, which favours the likeliest part more than a mean does.
        weights = clip_to_simplex(self.membership**2)
        return weights[:, :-2] + weights[:, -2:-1] * medians[0] + weights[:, -1:] * medians[1]

    def fitted(self, n_rounds: int) -> "Mixture":
        mixture = self
        for _ in range(n_rounds):
            mixture = mixture._improved()
        return mixture

    def _improved(self) -> "Mixture":
        """One round of EM, with a Newton step for the vertices."""
        shares = self.membership.mean(axis=0) + 1 / len(self.points)
        centre, scatter = _moments(self.points, self.noise, self.membership[:, -1:] + 1e-3, self.scatter)
        return replace(self, vertices=self._moved_vertices(), shares=shares, centre=centre, scatter=scatter)

    def _moved_vertices(self) -> Floats:
        """Each face is pulled onto the other vertices' anchors, and out to the edge of the Dirichlet part."""
        size, seen = len(self.vertices), self.coordinates
        anchored = self.membership[:, :-2]
        # Treating faces one by one is right only for words whose noise is small beside the simplex.
        is_sharp = size * seen.deviations.mean(axis=1, keepdims=True) < SHARP_WORD
        bulk = self.membership[:, -2:-1] * is_sharp
        precision, places = seen.deviations**-2, clip_to_simplex(seen.means + seen.deviations * seen.pulls)
        # Entry (l, k): a gradient in the k-th coordinate of vertex l.
        gradient = anchored.T @ (seen.means * precision)
        gradient += self.shape * bulk.sum() - (bulk * places).T @ (seen.pulls / seen.deviations)
        stiffness = bulk * precision * seen.curvatures
        anchor_stiffness = anchored.T @ precision + 0.3 * np.median(precision, axis=0)
        shifts = np.zeros((size, size))
        for k in range(size):
            others = np.arange(size) != k
            hessian = (places.T * stiffness[:, k]) @ places + np.diag(anchor_stiffness[:, k])
            shifts[others, k] = np.linalg.solve(hessian[np.ix_(others, others)], gradient[others, k])
        shifts *= np.minimum(1, 0.2 / np.abs(shifts).sum(axis=1, keepdims=True).clip(1e-300))
        return (np.diag(1 - shifts.sum(axis=1)) + shifts) @ self.vertices

    def _place(self, points: Floats, variances: Floats, shape: float) -> Truncated:
        inverse = self.inverse
        return Truncated(inverse[0] + points @ inverse[1:], np.sqrt(variances @ inverse[1:] ** 2), shape)


def fit_mixture(points: Floats, variances: Floats, n_rounds: int) -> Mixture:
    """Fit to p x (K - 1) points, each coordinate of which has its point's variance."""
    noise, n_topics = variances[:, None], points.shape[1] + 1
    centre, scatter = _moments(points, noise, np.ones_like(noise), np.median(noise, axis=0))
    # Shrinking first keeps SPA from choosing the noisiest point instead of the outermost.
    shrunk = (points - centre) * scatter / (scatter + noise)
    vertices = centre + shrunk[successive_projection(lifted(shrunk / np.sqrt(scatter) / 10), n_topics)]
    shares = np.r_[np.full(n_topics, 0.1 / n_topics), 0.45, 0.45]
    return Mixture(points, noise, vertices, shares, centre, scatter, 1.0).fitted(n_rounds)


def _log_dirichlet(coordinates: Truncated) -> Floats:
    """Each word's log density under a symmetric Dirichlet law, taking the faces one by one."""
    size, shape = coordinates.means.shape[1], coordinates.shape
    return coordinates.log_evidence.sum(axis=1) + gammaln(size * shape) - size * gammaln(shape)


def _moments(points: Floats, noise: Floats, weights: Floats, scatter: Floats) -> tuple[Floats, Floats]:
    """The points' mean and variances without their noise. `scatter` is a guess that sets the weighting."""
    precision = weights / (noise + scatter)
    centre = (precision * points).sum(axis=0) / precision.sum(axis=0)
    precision = precision / (noise + scatter)
    excess = (precision * ((points - centre) ** 2 - noise)).sum(axis=0) / precision.sum(axis=0)
    return centre, np.maximum(excess, 0.01 * np.median(noise))
