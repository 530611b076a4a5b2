"""The steps of a search: explore, confirm on fresh corpora, and shrink."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from math import log

import optuna
from numpy.random import SeedSequence

from topicrates.analysis.regression import ALPHA
from topicrates.experiments.errors import InputError
from topicrates.experiments.search.bench import Bench, Measurement
from topicrates.experiments.search.space import Design, Space

# Each step has corpora of its own. Those of the last are the first, which the replaying study draws.
FINAL, CONFIRMING, SHRINKING, EXPLORING = range(10), range(10, 16), range(16, 19), range(19, 20)
BATCH = 20  # fixed, so that the designs do not depend on the number of workers
RANDOM_SHARE = 0.5  # of the trials. A weakness in a small corner has no slope that leads to it
N_CANDIDATES = 6
ROUND = 1500  # trials. The sampler's cost grows as their square, and a fresh one finds other corners
MOST_REJECTED = 2000  # designs in a row, before the class is taken to be empty


@dataclass(frozen=True, eq=False)
class Weakness:
    """`worst` is the design that was found, and `simplest` what is left of it after shrinking.

    `drivers` has, for each setting that remains, the measurement with that one set back to its default.
    """

    worst: Measurement
    simplest: Measurement
    drivers: dict[str, Measurement]


def explore(
    bench: Bench, space: Space, n_trials: int, seed: int, advance: Callable[[int], object]
) -> list[Measurement]:
    """One corpus of each of `n_trials` designs: in each round, at random and then near its worst so far."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    found: list[Measurement] = []
    for done in range(0, n_trials, ROUND):
        round_seed = int(SeedSequence([seed, done]).generate_state(1)[0]) if done else seed % 2**32
        found += _round(bench, space, min(ROUND, n_trials - done), round_seed, advance)
        if all(each.flaw for each in found):
            flaws = [each.flaw for each in found]
            raise InputError(f"no design proves anything. Most often {_commonest(flaws)}")
    return found


def _round(
    bench: Bench, space: Space, n_trials: int, seed: int, advance: Callable[[int], object]
) -> list[Measurement]:
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.RandomSampler(seed))
    found: list[Measurement] = []
    while len(found) < n_trials:
        if len(found) >= RANDOM_SHARE * n_trials and isinstance(study.sampler, optuna.samplers.RandomSampler):
            study.sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=0, multivariate=False)
        batch = [_admissible(study, bench, space) for _ in range(min(BATCH, n_trials - len(found)))]
        measured = bench.measure([design for _, design in batch], EXPLORING)
        for (trial, _), each in zip(batch, measured, strict=True):
            study.tell(trial, _score(each))
        found += measured
        advance(len(measured))
    return found


def confirm(bench: Bench, explored: list[Measurement]) -> list[Measurement]:
    """Each round's suspects, measured again without the search's luck."""
    rounds = (explored[start : start + ROUND] for start in range(0, len(explored), ROUND))
    return bench.measure([design for each in rounds for design in suspects(each)], CONFIRMING)


def suspects(measured: list[Measurement]) -> list[Design]:
    """The designs with the highest ratios, and a failure of each of a few kinds."""
    ranked = sorted((each for each in measured if not each.flaw), key=_score, reverse=True)
    kinds = {each.failures[0][:40]: each for each in ranked if each.failures}
    chosen = [
        *distinct([each for each in ranked if not each.failures])[:N_CANDIDATES],
        *list(kinds.values())[:2],
    ]
    return [each.design for each in chosen]


def is_weak(measured: Measurement, limit: float, n_tests: int = 1) -> bool:
    return not measured.flaw and (bool(measured.failures) or measured.ratio(ALPHA / n_tests).low > limit)


def shrink(bench: Bench, space: Space, found: Measurement, limit: float) -> Weakness | None:
    """Reset whatever the weakness does not need. None if it fails a last test on new corpora."""
    least = (limit * found.ratio().estimate) ** 0.5  # half of the excess must stay

    def persists(measured: Measurement) -> bool:
        return not measured.flaw and (
            bool(measured.failures) if found.failures else measured.ratio().estimate > least
        )

    design = found.design
    while True:
        drivers = _each_reset(bench, space, design)
        needless = [name for name, measured in drivers.items() if persists(measured)]
        if not needless:
            break
        # Settings that do not matter alone may matter together: then keep the half that matter more.
        needless.sort(key=lambda name: _score(drivers[name]), reverse=True)
        while not persists(bench.measure([space.reset(design, needless)], SHRINKING)[0]):
            needless = needless[: len(needless) // 2]
        design = space.reset(design, needless)
    worst, simplest = bench.measure([found.design, design], FINAL)
    if is_weak(simplest, limit, 2):
        return Weakness(worst, simplest, drivers)
    return (
        Weakness(worst, worst, _each_reset(bench, space, found.design)) if is_weak(worst, limit, 2) else None
    )


def _each_reset(bench: Bench, space: Space, design: Design) -> dict[str, Measurement]:
    names = space.changed(design)
    return dict(
        zip(names, bench.measure([space.reset(design, [name]) for name in names], SHRINKING), strict=True)
    )


def _admissible(study: optuna.Study, bench: Bench, space: Space) -> tuple[optuna.Trial, Design]:
    flaws = []
    for _ in range(MOST_REJECTED):
        design = space.suggest(trial := study.ask())
        if not (flaw := bench.flaw(design)):
            return trial, design
        study.tell(trial, -float("inf"))
        flaws.append(flaw)
    raise InputError(
        f"none of {MOST_REJECTED:,} designs in these ranges can be used. Most often {_commonest(flaws)}"
    )


def _score(measured: Measurement) -> float:
    """The log ratio. A failed fit counts as one that learnt nothing."""
    if measured.flaw:
        return -float("inf")
    return log(max(measured.ceiling if measured.failures else measured.ratio().estimate, 1e-300))


def distinct(measurements: list[Measurement]) -> list[Measurement]:
    return list({repr(each.design): each for each in measurements}.values())


def _commonest(flaws: list[str]) -> str:
    return Counter(flaws).most_common(1)[0][0]
