"""Random variates for compiled loops.

The binomial sampler here is faster than NumPy's on long documents. docs/speed.md has the figures.
"""

import math

import numpy as np

from topicrates.estimators.numerics.compiling import compiled

# Inlined, so that a call does not count references to its arrays and its generator.
inner_loop = compiled(error_model="numpy", forceinline=True)


def fast_generator(rng: np.random.Generator) -> np.random.Generator:
    """NumPy's fastest generator, seeded by 256 bits of `rng`."""
    seed = rng.integers(2**32, size=8).astype(np.uint32)  # NumPy converts any other type word by word
    return np.random.Generator(np.random.SFC64(seed))


@inner_loop
def binomial(rng: np.random.Generator, trials: int, chance: float) -> int:
    """An exact Binomial(trials, chance) variate."""
    rarer = min(chance, 1 - chance)
    if rarer <= 0:
        hits = 0
    elif trials * rarer < 20:
        hits = _by_inversion(rng, trials, rarer)
    else:
        hits = _by_rejection(rng, trials, rarer)
    return hits if chance <= 0.5 else trials - hits


@inner_loop
def _by_inversion(rng: np.random.Generator, trials: int, chance: float) -> int:
    left = rng.random()
    if left < 1 - trials * chance - 1e-12:  # below P(0) by Bernoulli's inequality, which needs no logarithm
        return 0
    odds, first = chance / (1 - chance), math.exp(trials * math.log1p(-chance))
    while True:  # repeats only if rounding leaves the probabilities short of one
        mass = first
        for hits in range(min(trials, 200) + 1):
            if left < mass:
                return hits
            left -= mass
            mass *= odds * (trials - hits) / (hits + 1)
        left = rng.random()


@inner_loop
def _by_rejection(rng: np.random.Generator, trials: int, chance: float) -> int:
    """Transformed rejection with a squeeze: BTRS of Hörmann (1993), for trials * chance >= 10."""
    deviation = math.sqrt(trials * chance * (1 - chance))
    b = 1.15 + 2.53 * deviation
    a = -0.0873 + 0.0248 * b + 0.01 * chance
    while True:
        u, v = rng.random() - 0.5, rng.random()
        edge = 0.5 - abs(u)
        place = (2 * a / edge + b) * u + trials * chance + 0.5
        if not 0 <= place < trials + 1:
            continue
        hits = int(place)
        if edge >= 0.07 and v * b <= 0.92 * b - 4.2:
            return hits
        mode = int((trials + 1) * chance)
        height = v * (2.83 + 5.1 / b) * deviation / (a / edge**2 + b)
        if _is_below_mass_ratio(height, hits, mode, trials, chance):
            return hits


@inner_loop
def _is_below_mass_ratio(height: float, hits: int, mode: int, trials: int, chance: float) -> bool:
    """Whether height <= P(hits) / P(mode)."""
    odds, distance = chance / (1 - chance), abs(hits - mode)
    if distance <= 15:
        above, below = 1.0, 1.0
        for step in range(min(hits, mode), max(hits, mode)):
            above, below = above * odds * (trials - step), below * (step + 1)
        return height * below <= above if hits > mode else height * above <= below
    # The normal approximation of the log ratio decides most cases, given a bound on its error
    # (Kachitvichyanukul and Schmeiser 1988).
    variance, log_height = trials * chance * (1 - chance), math.log(height)
    slack = distance / variance * (((distance / 3 + 0.625) * distance + 1 / 6) / variance + 0.5)
    excess = log_height + distance**2 / (2 * variance)
    if distance < variance / 2 - 1 and abs(excess) > slack:
        return excess < 0
    factorials = math.lgamma(mode + 1.0) - math.lgamma(hits + 1.0)
    factorials += math.lgamma(trials - mode + 1.0) - math.lgamma(trials - hits + 1.0)
    return log_height <= factorials + (hits - mode) * math.log(odds)
