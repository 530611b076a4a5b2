"""The first anchor-word algorithm: linear programs find the anchors, and a matrix inverse the topics."""

import heapq
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog, nnls
from scipy.spatial.distance import cdist

from topicrates.estimators.base import TopicModel, check_number, check_whole
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats, Ints
from topicrates.estimators.numerics.simplex import FLAT
from topicrates.estimators.rivals.anchors.profiles import Profiles, anchor_candidates
from topicrates.estimators.rivals.cooccurrence import Pairs

MAX_WORDS = 500


@dataclass(eq=False, repr=False, kw_only=True)
class AnchorWordsLP(TopicModel):
    """Anchor words by linear programming (Arora, Ge and Moitra 2012), for at most 500 words.

    1. Rescale each word's row of the co-occurrence matrix to sum to one, which gives its profile.
    2. Choose K loners as anchors. A loner's profile is far, in l1, from the convex hull of the profiles that
       are not its neighbours. Each such distance is a linear program.
    3. Solve for the topics, by inverting the anchors' block of the matrix.

    Parameters
    ----------
    radius : two words are neighbours if their distance is within this multiple of their summed noise,
        and within half the distance from either to its farthest word.
    min_docs : as in `AnchorWords`.

    Attributes
    ----------
    anchors_ : the anchor word of each topic.

    Departures
    ----------
    - The paper sets its radius and threshold from constants of the unknown truth. Here a word's noise is the
      l1 residual of its profile from rank K. The anchors are the K words, no two of them neighbours, whose
      distances most exceed their noise.
    - Co-occurrence uses all pairs of tokens, not two halves of each document.
    - `min_docs` comes from the 2013 algorithm.
    """

    radius: float = 2.0
    min_docs: int = 100

    def check_options(self) -> None:
        super().check_options()
        check_number("radius", self.radius, 0)
        check_whole("min_docs", self.min_docs, 0)

    def _fit_topics(self, corpus: Corpus, rng: np.random.Generator) -> Floats:
        if corpus.n_words > MAX_WORDS:
            raise ValueError(
                f"anchor-words-lp takes at most {MAX_WORDS} words, but the counts have {corpus.n_words:,}; "
                "use anchor-words"
            )
        matrix = Pairs.of(corpus).dense()
        candidates = anchor_candidates(corpus.counts, self.min_docs, self.n_topics)
        anchors = find_loners(matrix, candidates, self.n_topics, self.radius)
        self.anchors_ = np.flatnonzero(corpus.kept_words)[anchors]
        return invert_anchors(matrix, anchors)


def find_loners(matrix: Floats, candidates: Ints, count: int, radius: float) -> Ints:
    """The `count` loneliest candidates of a co-occurrence matrix, no two of them neighbours."""
    profiles = Profiles.of_matrix(matrix.copy())
    candidates = profiles.usable(candidates, count)
    points, signal = profiles.points[candidates], np.linalg.eigh(matrix)[1][:, -count:]
    noise = np.abs(points - points @ signal @ signal.T).sum(axis=1)
    distances = cdist(points, points, "cityblock")
    reach = distances.max(axis=1) / 2
    is_near = (
        distances <= np.minimum(radius * np.add.outer(noise, noise), np.minimum.outer(reach, reach)) + FLAT
    )

    # Best first: a word's score is refined only while it leads, so most programs are never solved.
    refinements = (_least_squares_bound, hull_distance)
    queue = [(-np.inf, j, 0) for j in range(len(points)) if not is_near[j].all()]
    chosen: list[int] = []
    while queue and len(chosen) < count:
        _, j, stage = heapq.heappop(queue)
        if is_near[j, chosen].any():
            continue
        if stage == len(refinements):
            chosen.append(j)
        else:
            score = refinements[stage](points[j], points[~is_near[j]]) - noise[j]
            heapq.heappush(queue, (-score, j, stage + 1))
    if len(chosen) < count:
        raise ValueError(f"the words form only {len(chosen)} separate groups, not {count}; lower radius")
    return candidates[chosen]


def hull_distance(point: Floats, others: Floats) -> float:
    """The l1 distance to the convex hull of `others`: the widest margin of a direction in [-1, 1]^p."""
    size = len(point)
    gaps = size * (others - point)  # entries of order one suit the solver's tolerances
    result = linprog(
        np.r_[np.zeros(size), -1.0],
        A_ub=np.column_stack([gaps, np.ones(len(others))]),
        b_ub=np.zeros(len(others)),
        bounds=[(-1, 1)] * size + [(None, None)],
        options={"presolve": False},
    )
    if result.fun is None or not result.success:
        raise ValueError(f"a linear program failed: {result.message}")
    return -result.fun / size


def _least_squares_bound(point: Floats, others: Floats) -> float:
    """An upper bound on `hull_distance`: the l1 distance to the point of the hull that is nearest in l2."""
    gaps = (others - point).T
    weights = nnls(np.vstack([gaps, np.ones(len(others))]), np.r_[np.zeros(len(point)), 1.0])[0]
    return float(np.abs(gaps @ weights).sum() / weights.sum())


def invert_anchors(matrix: Floats, anchors: Ints) -> Floats:
    """K x p topics A'. With R = W W' / n, the anchors' rows are D R A' and their block is D R D.

    D is diagonal, and holds each anchor's probability in its topic. The rows' sums, D R 1, give it away.
    """
    rows = matrix[anchors]
    block = rows[:, anchors]
    if not np.linalg.cond(block) < 1 / FLAT:
        raise ValueError("the co-occurrence matrix of the anchors is singular")
    return np.linalg.solve(block * np.linalg.solve(block, rows.sum(axis=1)), rows)
