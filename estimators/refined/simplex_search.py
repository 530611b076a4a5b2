"""Which mixture explains a cloud: the starts that are tried, and the choice among their fits.

Words that gather inside the simplex draw the vertices onto themselves, unless clusters explain them.
Clusters must pay for their parameters, since exact anchors fix a vertex far better than a bulk's edge does.
"""

import numpy as np

from topicrates.estimators.numerics.arrays import Floats
from topicrates.estimators.numerics.simplex import lifted
from topicrates.estimators.refined.denoising import VERY_SPARSE, Mixture

N_ROUNDS = 16
N_SETTLING = 4  # rounds in which the other parts find their places before the vertices move
# Clusters in the bulk also pick up small faults of the noise model, so they pay more than near-anchors.
BULK_CLUSTER_FACTOR = 4


def first_fit(start: Mixture) -> Mixture:
    """From the cloud alone: with no clusters, or with one among the words that lean to each topic."""
    leaning = (lifted(start.points) @ start.inverse).argmax(axis=1)
    pulls = np.eye(len(start.vertices))[leaning] / start.noise + 1e-12
    clustered = start.with_clusters(pulls.T @ start.points / pulls.sum(axis=0)[:, None])
    clustered = clustered.fitted(N_SETTLING, moves_vertices=False).fitted(N_ROUNDS // 2)
    plain = start.fitted(N_ROUNDS)
    needed = BULK_CLUSTER_FACTOR * _cluster_cost(start)
    return clustered if clustered.evidence - plain.evidence > needed else plain


def second_fit(first: Mixture, vertices: Floats) -> Mixture:
    """Try other `vertices`: as they are, as a start, and with near-anchors at the best vertices so far."""
    start = Mixture.start(first.cloud, vertices)
    fixed = start.with_clusters(first.clusters) if len(first.clusters) else start
    fixed = fixed.fitted(N_ROUNDS // 2, moves_vertices=False)
    best = max(first, fixed, fixed.fitted(N_ROUNDS - N_SETTLING), key=lambda mixture: mixture.evidence)
    # Near-anchors that are taken for vertices leave words outside, so the bulk seems to crowd the faces.
    if not VERY_SPARSE < best.bulk_shape < 1:
        return best
    leaky = start.with_clusters(best.vertices).fitted(N_ROUNDS)
    # If they leave the bulk uniform, they explain the crowding whole, and get the benefit of the doubt.
    needed = -vertices.size / 2 if leaky.shape == 1 else _cluster_cost(start)
    return leaky if leaky.shape > best.shape and leaky.evidence - best.evidence > needed else best


def _cluster_cost(mixture: Mixture) -> float:
    """In nats: what K free points gain by chance, and a margin."""
    return mixture.vertices.size / 2 + 4
