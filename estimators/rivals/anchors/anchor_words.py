"""The anchor-word algorithm: find one word for each topic, and write every word as a mixture of them."""

from dataclasses import dataclass

import numpy as np

from topicrates.estimators.base import TopicModel, check_choice, check_number, check_whole
from topicrates.estimators.corpus import Corpus
from topicrates.estimators.numerics.arrays import Floats, Ints
from topicrates.estimators.numerics.simplex import simplex_least_squares, successive_projection
from topicrates.estimators.rivals.anchors.kl import nearest_mixtures
from topicrates.estimators.rivals.anchors.profiles import Profiles, anchor_candidates
from topicrates.estimators.rivals.anchors.rectification import rectify
from topicrates.estimators.rivals.cooccurrence import Pairs

MAX_DENSE_WORDS = 10_000
WORDS_PER_BLOCK = 32  # so that a block of profiles stays in cache


@dataclass(eq=False, repr=False, kw_only=True)
class AnchorWords(TopicModel):
    """Anchor words (Arora et al. 2013), by default after rectification (Lee, Bindel and Mimno 2015).

    1. Rectify the co-occurrence matrix: make it non-negative, positive semidefinite and of rank K.
    2. Rescale each word's row to sum to one, which gives its profile.
    3. Choose as anchors K words whose profiles are extreme, each time the farthest from those so far.
    4. Write each profile as a mixture of the anchors'. The shares are P(topic | word), and Bayes' rule
       turns them into topics.

    Parameters
    ----------
    recovery : "l2" or "kl", the loss of step 4.
    rectify : whether to take step 1.
    min_docs : an anchor must occur in this many documents. In a small corpus the cut falls to half the
        documents of the word of rank 10 K.
    tolerance, max_steps : when rectification stops.

    Attributes
    ----------
    anchors_ : the anchor word of each topic.
    converged_ : whether rectification and KL recovery, where used, met their tolerances.

    Departures
    ----------
    - Step 3 uses exact distances, with no random projection. Like the authors' code, it makes no second pass.
    - `min_docs` falls for small corpora, and applies after rectification too.
    - L2 recovery is solved exactly and KL recovery by Newton's method, in place of exponentiated gradient.
    - Rectification stores only a p x K factor, updates it by one Nystrom step a round, has momentum, and
      clips in float32. It may stop before 150 rounds, and ends on the rank-K matrix, not the clipped one.
    """

    recovery: str = "l2"
    rectify: bool = True
    min_docs: int = 100
    tolerance: float = 1e-4
    max_steps: int = 150

    def check_options(self) -> None:
        super().check_options()
        check_choice("recovery", self.recovery, ("l2", "kl"))
        check_choice("rectify", self.rectify, (True, False))
        check_whole("min_docs", self.min_docs, 0)
        check_number("tolerance", self.tolerance, 0, 1)
        check_whole("max_steps", self.max_steps, 1)

    def _fit_topics(self, corpus: Corpus, rng: np.random.Generator) -> Floats:
        if corpus.n_words > MAX_DENSE_WORDS and not (self.rectify and self.recovery == "l2"):
            raise ValueError(
                f'only rectify=True with recovery="l2" takes more than {MAX_DENSE_WORDS:,} words; '
                f"the counts have {corpus.n_words:,}"
            )
        pairs = Pairs.of(corpus)
        if self.rectify:
            matrix = rectify(
                pairs.__matmul__, pairs.frequencies, self.n_topics, rng, self.tolerance, self.max_steps
            )
            profiles, self.converged_ = Profiles.of_rectified(matrix), matrix.converged
        else:
            profiles, self.converged_ = Profiles.of_matrix(pairs.dense()), True
        candidates = anchor_candidates(corpus.counts, self.min_docs, self.n_topics)
        anchors = find_anchors(profiles, candidates, self.n_topics, is_affine=not self.rectify)
        self.anchors_ = np.flatnonzero(corpus.kept_words)[anchors]
        topics, converged = recover_topics(profiles, anchors, self.recovery)
        self.converged_ &= converged
        return topics


def find_anchors(profiles: Profiles, candidates: Ints, count: int, is_affine: bool) -> Ints:
    """The longest profile, then each time the one farthest from the affine hull or span of those so far."""
    candidates = profiles.usable(candidates, count)
    points = profiles.points[candidates]
    if not is_affine:
        return candidates[successive_projection(points, count)]
    first = np.einsum("ij,ij->i", points, points).argmax()
    points -= points[first].copy()
    return candidates[np.r_[first, successive_projection(points, count - 1)]]


def recover_topics(profiles: Profiles, anchors: Ints, recovery: str) -> tuple[Floats, bool]:
    """K x p topics up to scale, by Bayes' rule from P(topic | word), and whether the solver converged."""
    corners = profiles.points[anchors]
    shares, converged = simplex_least_squares(corners @ corners.T, profiles.points @ corners.T), True
    if recovery == "kl":
        shares, converged = _kl_shares(profiles, anchors, shares)
    shares[anchors] = np.eye(len(anchors))
    return shares.T * profiles.masses, converged


def _kl_shares(profiles: Profiles, anchors: Ints, start: Floats) -> tuple[Floats, bool]:
    """For each word, the mixture of the anchors' profiles that is nearest to its own in KL divergence."""
    corners, shares, converged = profiles.rows(anchors), np.empty(start.shape), True
    for words in np.array_split(np.arange(len(start)), -(-len(start) // WORDS_PER_BLOCK)):
        shares[words], block_converged = nearest_mixtures(profiles.rows(words), corners, start[words])
        converged &= block_converged
    return shares, converged
