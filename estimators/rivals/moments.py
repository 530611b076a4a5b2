"""The method of moments: whiten with the second moment, then decompose the third."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from topicrates.estimators.base import TopicModel, check_number, check_whole
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats, Numbers
from topicrates.estimators.numerics.compiling import compiled
from topicrates.estimators.numerics.eigen import Operator, check_rank, top_eigenpairs
from topicrates.estimators.numerics.simplex import FLAT
from topicrates.estimators.numerics.tensors import cube, placements
from topicrates.estimators.rivals.cooccurrence import Pairs
from topicrates.estimators.rivals.triples import MIN_LENGTH, project_triples

MAX_TOPICS = 100  # the whitened moment has K^3 entries, and the power method costs K^5
EIGEN_TOLERANCE = 1e-6  # far below sampling error; the K-th eigenvalue often lies close to the noise
SEARCH_TOLERANCE = 1e-4  # the error in lambda, by which starts are ranked, is about its square


@dataclass(frozen=True, eq=False)
class Moments:
    """The laws of one, two and three distinct tokens of a document, the last two as products."""

    frequencies: Floats
    pairs: Operator  # B -> Pairs B
    triples: Callable[[Floats], Floats]  # B -> Triples(B, B, B)

    @classmethod
    def of(cls, corpus: Corpus) -> "Moments":
        """Unbiased estimates, all from the documents of at least three words."""
        pairs = Pairs.of(corpus, MIN_LENGTH)
        return cls(pairs.frequencies, pairs.__matmul__, partial(project_triples, corpus))


@dataclass(frozen=True, eq=False)
class Whitened:
    """Under the model `tensor` is sum_k lambda_k v_k^3 with orthonormal v_k, one for each topic."""

    values: Floats  # Lambda, the K largest eigenvalues of the second moment
    vectors: Floats  # U, p x K
    tensor: Floats

    def unwhiten(self, directions: Floats) -> Floats:
        """The row U Lambda^(1/2) v for each row v: a topic, up to its scale."""
        return (directions * np.sqrt(self.values)) @ self.vectors.T


def whiten(moments: Moments, n_topics: int, alpha0: float, rng: np.random.Generator) -> Whitened:
    """Remove the cross terms of Dirichlet weights, and go to a basis where the second moment is I."""
    mean, share = moments.frequencies, alpha0 / (alpha0 + 1)

    def second_moment(block: Floats) -> Floats:
        return moments.pairs(block) - share * np.outer(mean, mean @ block)

    values, vectors = top_eigenpairs(second_moment, mean.size, n_topics, rng, tolerance=EIGEN_TOLERANCE)
    check_rank(values, "the second moment has only {} positive eigenvalues", scale=float(mean @ mean))
    basis = vectors / np.sqrt(values)
    centre = mean @ basis
    pairs = np.eye(n_topics) + share * np.outer(centre, centre)
    correction = placements(pairs[:, :, None] * centre) - 2 * share * cube(centre)
    return Whitened(values, vectors, moments.triples(basis) - alpha0 / (alpha0 + 2) * correction)


def decompose_tensor(
    tensor: Floats, n_starts: int, max_steps: int, tolerance: float, rng: np.random.Generator
) -> tuple[Floats, Floats, bool]:
    """The robust tensor power method: each lambda_k, the v_k as rows, and whether all of them settled."""
    size = len(tensor)
    values, directions, converged = np.empty(size), np.empty((size, size)), True
    floor = FLAT * np.linalg.norm(tensor)
    for k in range(size):
        folded = _fold(tensor)
        ends = _search(folded, _unit_rows(n_starts, size, rng), max_steps, tolerance)
        best = (_contract(folded, ends) * ends).sum(axis=1).argmax()
        end, has_settled = _power_iterate(folded, ends[[best]], max_steps, tolerance)
        value = (_contract(folded, end) * end).sum()
        if not abs(value) > floor:
            raise ValueError(f"the third moment has {k} components, under n_topics = {size}")
        values[k], directions[k] = abs(value), np.sign(value) * end[0]
        converged &= has_settled
        tensor = tensor - values[k] * cube(directions[k])
    return values, directions, converged


def _search(folded: Floats, starts: Floats, max_steps: int, tolerance: float) -> Floats:
    """Where each start ends, roughly: the ends are only ranked, and the best is then refined."""
    rough = (folded / (np.abs(folded).max() or 1)).astype(np.float32)
    ends, _ = _power_iterate(rough, starts.astype(np.float32), max_steps, max(tolerance, SEARCH_TOLERANCE))
    return ends.astype(float)


def _power_iterate(
    folded: Numbers, starts: Numbers, max_steps: int, tolerance: float
) -> tuple[Numbers, bool]:
    """Each row steps until it has settled. Returns the ends, and whether all did."""
    ends, moving = starts.copy(), np.arange(len(starts))
    for _ in range(max_steps):
        previous = ends[moving]
        rows = _contract(folded, previous)
        rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.finfo(rows.dtype).tiny)
        ends[moving] = rows
        moving = moving[np.abs(rows - previous).max(axis=1) > tolerance]
        if not moving.size:
            return ends, True
    return ends, False


def _fold(tensor: Floats) -> Floats:
    """T_abc for b <= c, as a matrix with a row for each a. Symmetry halves the work of a contraction."""
    first, second = np.triu_indices(len(tensor))
    return np.ascontiguousarray(tensor[:, first, second] * np.where(first == second, 1, 2))


def _contract(folded: Numbers, rows: Numbers) -> Numbers:
    """T(., v, v) for each row v."""
    return (folded @ _pair_products(np.ascontiguousarray(rows.T))).T


@compiled
def _pair_products(columns: Numbers) -> Numbers:
    """v_b v_c for b <= c, for each column v."""
    size, count = columns.shape
    products, place = np.empty((size * (size + 1) // 2, count), columns.dtype), 0
    for b in range(size):
        for c in range(b, size):
            for column in range(count):
                products[place, column] = columns[b, column] * columns[c, column]
            place += 1
    return products


def _unit_rows(count: int, size: int, rng: np.random.Generator) -> Floats:
    rows = rng.standard_normal((count, size))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@dataclass(eq=False, repr=False, kw_only=True)
class MomentMethod(TopicModel):
    """What the moment methods share. A subclass says how the whitened third moment gives topics."""

    alpha0: float = 0.0

    def check_options(self) -> None:
        super().check_options()
        check_number("alpha0", self.alpha0, 0)
        if self.n_topics > MAX_TOPICS:
            raise ValueError(f"n_topics = {self.n_topics} is past this method's limit of {MAX_TOPICS}")

    def topics_from_moments(self, moments: Moments, rng: np.random.Generator) -> Floats:
        """K x p topics before clipping and rescaling, from sample or population moments."""
        return self._decompose(whiten(moments, self.n_topics, self.alpha0, rng), rng)

    def _fit_topics(self, corpus: Corpus, rng: np.random.Generator) -> Floats:
        return self.topics_from_moments(Moments.of(corpus), rng)

    def _decompose(self, whitened: Whitened, rng: np.random.Generator) -> Floats:
        raise NotImplementedError


@dataclass(eq=False, repr=False, kw_only=True)
class ObservableOperator(MomentMethod):
    """Topics as the eigenvectors of (U' Triples(eta) U) (U' Pairs U)^(-1), for a random eta = U theta.

    This is the method of Anandkumar et al. (2012), as in Liu's "An Introduction to Spectral Learning" (2013).
    Pairs and Triples are the laws of two and three tokens of a document, and U holds K eigenvectors of Pairs.

    Parameters
    ----------
    alpha0 : the sum of the weights' Dirichlet parameters; 0 for one topic per document.
    n_directions : how many theta to draw. The one whose closest eigenvalues lie farthest apart is kept.

    Departures
    ----------
    - The source draws one theta, which is `n_directions=1`.
    - The source has alpha0 = 0. For other values, both moments get the corrections of spectral LDA.
    - The moments average over all tuples of distinct tokens, in documents of at least three words.
    - U belongs to the algebraically largest eigenvalues. The operator is then similar to a symmetric
      matrix, so its spectrum is real.
    """

    n_directions: int = 100

    def check_options(self) -> None:
        super().check_options()
        check_whole("n_directions", self.n_directions, 1)

    def _decompose(self, whitened: Whitened, rng: np.random.Generator) -> Floats:
        # The operator is Lambda^(1/2) S Lambda^(-1/2), for the slice S = T(., ., Lambda^(1/2) theta).
        directions = _unit_rows(self.n_directions, self.n_topics, rng) * np.sqrt(whitened.values)
        slices = np.tensordot(directions, whitened.tensor, axes=1)
        spectra = np.linalg.eigvalsh(slices)
        gaps = np.diff(spectra, axis=1).min(axis=1, initial=np.inf)
        if not gaps.max() > FLAT * np.abs(spectra).max():
            raise ValueError("the observable operator has a repeated eigenvalue in every direction tried")
        topics = whitened.unwhiten(np.linalg.eigh(slices[gaps.argmax()])[1].T)
        return np.where(topics.sum(axis=1, keepdims=True) < 0, -topics, topics)


@dataclass(eq=False, repr=False, kw_only=True)
class TensorPower(MomentMethod):
    """Whitening, then the robust tensor power method with deflation (Anandkumar et al. 2014).

    1. Go to a basis in which the second moment of a document's tokens is the identity.
    2. From many random starts, iterate v -> T(., v, v) with the third moment T, and keep the best end.
    3. That end gives a topic. Subtract its term from T, and repeat step 2 for the next topic.

    Parameters
    ----------
    alpha0 : the sum of the weights' Dirichlet parameters; 0 for one topic per document.
    n_starts : random starts for each topic; None for 10 + 5K.
    max_steps : the limit on power steps from each start, and again from the best of them.
    tolerance : the steps end once no coordinate moves by more than this.

    Attributes
    ----------
    topic_shares_ : the estimated mean weight of each topic, alpha_k / alpha0 for Dirichlet weights.
        Their sum is near one only where the model holds.
    converged_ : whether the best start met `tolerance` for every topic.

    Departures
    ----------
    - The moments average over all tuples of distinct tokens, in documents of at least three words.
    - The steps end on a tolerance, where the source takes a fixed number.
    - The starts are followed in float32, to a tolerance of 1e-4 or more. The best goes on in float64.
    """

    n_starts: int | None = None
    max_steps: int = 100
    tolerance: float = 1e-8

    def check_options(self) -> None:
        super().check_options()
        if self.n_starts is not None:
            check_whole("n_starts", self.n_starts, 1)
        check_whole("max_steps", self.max_steps, 1)
        check_number("tolerance", self.tolerance, 0, 1)

    def _decompose(self, whitened: Whitened, rng: np.random.Generator) -> Floats:
        n_starts = self.n_starts or 10 + 5 * self.n_topics
        values, directions, self.converged_ = decompose_tensor(
            whitened.tensor, n_starts, self.max_steps, self.tolerance, rng
        )
        scales = (self.alpha0 + 2) / 2 * values
        self.topic_shares_ = (self.alpha0 + 1) / scales**2
        return scales[:, None] * whitened.unwhiten(directions)
