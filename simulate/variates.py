"""Uniform and binomial variates for compiled loops.

A call into a NumPy generator costs more than all the rest of drawing a token, so the loops run their
own copy of NumPy's SFC64, seeded from the caller's generator.
"""

import math

import numpy as np
from numpy.typing import NDArray

from topicrates.estimators.numerics.compiling import compiled

State = NDArray[np.uint64]
HeldState = tuple[np.uint64, np.uint64, np.uint64, np.uint64]

# For functions that allocate nothing: without reference counts on their arrays, calls cost little.
inner_loop = compiled(error_model="numpy", _nrt=False)


def seeded_state(rng: np.random.Generator) -> State:
    """The state of an SFC64 stream seeded by 256 bits of `rng`."""
    seed = rng.integers(2**32, size=8).astype(np.uint32)  # NumPy converts any other type word by word
    return np.array(np.random.SFC64(seed).state["state"]["state"], dtype=np.uint64)


@inner_loop
def uniform(state: State) -> float:
    """The stream's next number in [0, 1)."""
    number, (state[0], state[1], state[2], state[3]) = advance((state[0], state[1], state[2], state[3]))
    return number


@inner_loop
def advance(held: HeldState) -> tuple[float, HeldState]:
    """`uniform` on a state held as a tuple, which stays in registers through a loop."""
    a, b, c, counter = held
    bits = a + b + counter
    rotated = (c << np.uint64(24)) | (c >> np.uint64(40))
    following = b ^ (b >> np.uint64(11)), c + (c << np.uint64(3)), rotated + bits, counter + np.uint64(1)
    return np.int64(bits >> np.uint64(11)) * 2.0**-53, following


@inner_loop
def binomial(state: State, trials: int, chance: float) -> int:
    """An exact Binomial(trials, chance) variate."""
    rarer = min(chance, 1 - chance)
    if rarer <= 0:
        hits = 0
    elif trials * rarer < 20:
        hits = _by_inversion(state, trials, rarer)
    else:
        hits = _by_rejection(state, trials, rarer)
    return hits if chance <= 0.5 else trials - hits


@inner_loop
def _by_inversion(state: State, trials: int, chance: float) -> int:
    left = uniform(state)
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
        left = uniform(state)


@inner_loop
def _by_rejection(state: State, trials: int, chance: float) -> int:
    """Transformed rejection with a squeeze: BTRS of Hörmann (1993), for trials * chance >= 10."""
    deviation = math.sqrt(trials * chance * (1 - chance))
    b = 1.15 + 2.53 * deviation
    a = -0.0873 + 0.0248 * b + 0.01 * chance
    while True:
        u, v = uniform(state) - 0.5, uniform(state)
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
