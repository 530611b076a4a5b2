"""The baseline sweep, as one would write it in an afternoon: dense multinomial, svds, SPA and joblib."""

import sys

import numpy as np
from joblib import Parallel, delayed
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import svds
from scipy.spatial.distance import cdist

from topicrates.simulate import Model, draw_truth

SIZES = (10_000, 20_000, 40_000)


def l1_error(n_docs: int, seed: int) -> float:
    rng = np.random.default_rng(seed)
    truth = draw_truth(Model(n_docs=n_docs, n_words=5000, n_topics=6, frequencies="zipf"), rng)
    frequencies = csr_array(rng.multinomial(100, truth.weights @ truth.topics)) / 100
    root = np.sqrt(frequencies.mean(axis=0).clip(1e-12))
    xi = svds(frequencies @ diags_array(1 / root), 6, rng=rng)[2][::-1].T
    points = xi / np.where(xi[:, :1] == 0, 1, xi[:, :1])
    residuals, corners = points.copy(), []
    for _ in range(6):
        corners.append((residuals**2).sum(axis=1).argmax())
        direction = residuals[corners[-1]] / np.linalg.norm(residuals[corners[-1]])
        residuals -= np.outer(residuals @ direction, direction)
    shares = (points @ np.linalg.inv(points[corners])).clip(1e-300)
    topics = (shares / shares.sum(axis=1, keepdims=True)).T * root * np.abs(xi[:, 0])
    cost = cdist(topics / topics.sum(axis=1, keepdims=True), truth.topics, "cityblock")
    return cost[linear_sum_assignment(cost)].sum()


if __name__ == "__main__":
    replicates = int(sys.argv[1])
    errors = Parallel(2)(delayed(l1_error)(n, seed) for n in SIZES for seed in range(replicates))
    means = np.reshape(errors, (len(SIZES), replicates)).mean(axis=1)
    print(np.polyfit(-np.log(SIZES), np.log(means), 1)[0])
