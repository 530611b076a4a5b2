"""Combine the spectral profiles, which are unbiased, with a likelihood's, which are less noisy.

A profile is P(topic | word). The likelihood has a bias that more documents do not remove, so each of its
suggestions gets weight only as far as it agrees with the cloud within the cloud's noise.
"""

from typing import NamedTuple

import numpy as np

from topicrates.estimators.numerics.arrays import Floats, clip_to_simplex
from topicrates.estimators.refined.denoising import Mixture


class Trust(NamedTuple):
    gain: float  # in noise variances: a squared disagreement up to this is a gain, and beyond it a bias
    most: float  # the largest weight


# Set on development designs.
POINTS, PROFILES, SPARSE_PROFILES = Trust(0.35, 1.0), Trust(0.025, 0.5), Trust(0.08, 0.7)


def blend(mixture: Mixture, likely: Floats) -> Floats:
    """p x K profiles from the fitted `mixture` and the likelihood's profiles, in the same order of topics."""
    # Most of the bias is a linear map of the topics, and regressing on the cloud undoes it.
    change = likely @ corners(mixture, likely) - mixture.points
    profiles = mixture.profiles(mixture.points + _weight(mixture, change, POINTS) * change)
    return move_towards(mixture, profiles, likely, PROFILES)


def move_towards(mixture: Mixture, profiles: Floats, target: Floats, trust: Trust) -> Floats:
    change = target - profiles
    return profiles + _weight(mixture, change @ mixture.vertices, trust) * change


def _weight(mixture: Mixture, change: Floats, trust: Trust) -> float:
    return min(trust.most, trust.gain / max(float((change**2 / mixture.noise).mean()), 1e-300))


def profiles_of(topics: Floats, mass: Floats) -> Floats:
    """The profiles of K x p `topics`, with the topics' sizes that best add up to the words' `mass`."""
    root = np.sqrt(mass[:, 0])
    sizes = np.linalg.lstsq((topics / root).T, root, rcond=None)[0]
    return clip_to_simplex(topics.T * np.maximum(sizes, 1e-3 * sizes.max()))


def corners(mixture: Mixture, profiles: Floats) -> Floats:
    """The vertices under which `profiles` come nearest to the cloud."""
    scale = mixture.noise**-0.5
    return np.linalg.lstsq(profiles * scale, mixture.points * scale, rcond=None)[0]
