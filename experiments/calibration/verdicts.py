"""How often the judge passes a false claim, and fails a true one, on errors whose law is known."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from topicrates.analysis import Claim, Results, judge
from topicrates.analysis.claims import HOLDING
from topicrates.analysis.regression import ALPHA, Floats
from topicrates.analysis.tables import markdown_table, write_table

REPEATS = 500
SIX_SIZES = [300, 1000, 3000, 10_000, 30_000, 100_000]
FOUR_SIZES = [400, 1200, 4000, 12_000]
RIVALS = [f"rival-{number}" for number in range(8)]
RATE = {"against": "1/n", "slope": 0.5}
IN_TOKENS = {"against": "1/(Nn)", "slope": 0.5}
RATE_BOUND = {"against": "1/n", "max_slope": 0.5}
LEVEL_BOUND = {"max_level": 1.0}
NO_WORSE = {"max_level": 1.0, "relative_to": RIVALS}

Law = Callable[[pd.DataFrame, np.random.Generator], Any]


@dataclass(frozen=True)
class Case:
    """A claim on errors of a known law. `is_limit` marks a false one that docs/verdicts.md warns of."""

    name: str
    is_true: bool
    law: Law
    claim: dict[str, Any]
    sizes: list[int] = field(default_factory=SIX_SIZES.copy)
    designs: int = 1
    replicates: int = 10
    is_limit: bool = False


def noisy(mean: Callable[[pd.DataFrame], Any], sd: Any = 0.1) -> Law:
    """Lognormal errors with the given mean. `sd`, of their log, may depend on the row."""

    def law(runs: pd.DataFrame, rng: np.random.Generator) -> Floats:
        spread = sd(runs) if callable(sd) else sd
        return mean(runs) * rng.lognormal(-(spread**2) / 2, spread, len(runs))

    return law


def power(slope: Any, floor: float = 0.0) -> Callable[[pd.DataFrame], Any]:
    """A power of n that starts at about 0.6, with a level for each design, and perhaps a floor."""

    def mean(runs: pd.DataFrame) -> Any:
        exponent = np.take(slope, runs["design"], mode="wrap")
        return np.hypot(0.6 * 2.0 ** -runs["design"] * (runs["n_docs"] / 300) ** -exponent, floor)

    return mean


def by_length(slope: float) -> Callable[[pd.DataFrame], Any]:
    return lambda runs: runs["n_docs"] ** -0.5 * runs["doc_length"] ** -slope


def flat(level: float) -> Callable[[pd.DataFrame], Any]:
    return lambda runs: np.where(runs["estimator"] == "own", level, 1.0)


def useless(share: float) -> Law:
    """A true rate, but on a share of the corpora an error of 1.5 whatever their size."""
    return lambda runs, rng: np.where(rng.random(len(runs)) < share, 1.5, noisy(power(0.5), 0.05)(runs, rng))


def hits(chance: float) -> Law:
    return lambda runs, rng: rng.random(len(runs)) < chance


def uneven(runs: pd.DataFrame) -> Any:
    return np.interp(np.log(runs["n_docs"]), np.log([300, 100_000]), [0.05, 0.3])


# A false claim lies just outside its margin, where a false pass is likeliest.
CASES = [
    Case("A true rate", True, noisy(power(0.5)), RATE),
    Case("A true rate, at a level of its own in each of 4 designs", True, noisy(power(0.5)), RATE, designs=4),
    Case("A true rate, skewed errors (sd 0.05 to 0.3)", True, noisy(power(0.5), uneven), RATE),
    Case(
        "A true rate, very skewed errors (sd 0.5), 4 designs", True, noisy(power(0.5), 0.5), RATE, designs=4
    ),
    Case("A bound with slope 0.45 under 0.5", True, noisy(power(0.45)), RATE_BOUND),
    Case("Equal to the best of 8 equal rivals", True, noisy(flat(1)), NO_WORSE),
    Case("A proportion of 1, at least 0.9, 120 fits", True, hits(1), {"min_proportion": 0.9}, designs=2),
    Case("Slope 0.55", False, noisy(power(0.55)), RATE),
    Case("Slope 0.45, skewed errors (sd 0.05 to 0.3)", False, noisy(power(0.45), uneven), RATE),
    Case(
        "Slope 0.55, very skewed errors (sd 0.5), 4 designs", False, noisy(power(0.55), 0.5), RATE, designs=4
    ),
    Case("Slope 0.55 against a bound of 0.5", False, noisy(power(0.55), uneven), RATE_BOUND),
    Case(
        "A floor: local slopes from 0.91 to 0.09",
        False,
        lambda r, g: noisy(power(0.5))(r, g) ** 2 + 0.0196,
        RATE,
    ),
    Case("A floor: the last local slope is 0.25", False, noisy(power(0.56, 0.036), 0.05), RATE),
    Case(
        "A floor: the last local slope is 0.35 (sd 0.05)",
        False,
        noisy(power(0.53, 0.027), 0.05),
        RATE,
    ),
    Case(
        "A floor: the last local slope is 0.35 (sd 0.2)",
        False,
        noisy(power(0.53, 0.027), 0.2),
        RATE,
        is_limit=True,
    ),
    Case("Slopes 0.35 and 0.65 in two designs", False, noisy(power([0.35, 0.65])), RATE, designs=2),
    Case(
        "Slopes 0.42 and 0.58 in two designs",
        False,
        noisy(power([0.42, 0.58])),
        RATE,
        designs=2,
        is_limit=True,
    ),
    Case("Useless on 5% of corpora, 60 fits", False, useless(0.05), RATE),
    Case("Useless on 5% of corpora, 40 fits", False, useless(0.05), RATE, FOUR_SIZES, is_limit=True),
    Case("Useless on 1% of corpora, 60 fits", False, useless(0.01), RATE, is_limit=True),
    Case("Level 1.05 against a bound of 1", False, noisy(flat(1.05)), LEVEL_BOUND),
    Case(
        "The same, very skewed errors (sd 0.5), 24 cells",
        False,
        noisy(flat(1.05), 0.5),
        LEVEL_BOUND,
        designs=4,
    ),
    Case(
        "The same in every cell, one cell (sd 0.5)",
        False,
        noisy(flat(1.05), 0.5),
        {"max_level": 1.0, "every_cell": True},
        [1000],
    ),
    Case("5% above the best of 8 equal rivals", False, noisy(flat(1.05)), NO_WORSE),
    Case(
        "A 90% quantile 5% above its bound, 50 replicates",
        False,
        noisy(flat(1.05 * np.exp(0.02 - 0.2 * ndtri(0.9))), 0.2),
        {"max_level": 1.0, "statistic": 0.9},
        replicates=50,
    ),
    Case(
        "A proportion of 0.85, at least 0.9, 120 fits", False, hits(0.85), {"min_proportion": 0.9}, designs=2
    ),
    Case("A true rate in Nn, at 3 lengths", True, noisy(by_length(0.5)), IN_TOKENS, designs=3),
    Case("Slope 0.5 in n, but 0.35 in N, at 3 lengths", False, noisy(by_length(0.35)), IN_TOKENS, designs=3),
    Case(
        "Slope 0.5 in n, but 0 in N, at 2 lengths",
        False,
        noisy(by_length(0)),
        IN_TOKENS,
        designs=2,
        is_limit=True,
    ),
]


def verdict_shares(case: Case, repeats: int, rng: np.random.Generator) -> tuple[float, float]:
    """The shares of independent studies in which the claim passes, and in which it is refuted or violated."""
    claim = Claim(name="claim", estimator="own", **{"against": "n", **case.claim})
    lengths = [25 * 4**design for design in range(case.designs)]
    levels = [lengths, case.sizes, range(case.replicates), ["own", *claim.rivals]]
    names = ["doc_length", "n_docs", "replicate", "estimator"]
    runs = pd.MultiIndex.from_product(levels, names=names).to_frame(index=False)
    runs = runs.assign(cell=runs.groupby(names[:2]).ngroup(), status="ok")
    runs["design"] = runs.groupby("doc_length").ngroup()
    studies = (
        Results("", "", "", runs.assign(l1=case.law(runs, rng)), names[:2], [], []) for _ in range(repeats)
    )
    verdicts = [judge(claim, results).verdict for results in studies]
    return np.isin(verdicts, ["confirmed", *HOLDING]).mean(), np.isin(
        verdicts, ["refuted", "violated"]
    ).mean()


def calibrate(folder: Path, repeats: int = REPEATS) -> bool:
    """Write the table into `folder`. True unless some wrong verdict is clearly more likely than 5%."""
    rows = [
        (
            case.name,
            case.is_true,
            *verdict_shares(case, repeats, np.random.default_rng(number)),
            case.is_limit,
        )
        for number, case in enumerate(CASES)
    ]
    table = pd.DataFrame(rows, columns=["errors", "claim is true", "passes", "fails", "known limit"])
    text = table.assign(**{name: table[name].map("{:.1%}".format) for name in ("passes", "fails")})
    text = text.assign(
        **{name: table[name].map({True: "yes", False: "no"}) for name in ("claim is true", "known limit")}
    )
    write_table(table, text, folder / "verdicts")
    print(markdown_table(text))
    wrong = table["fails"].where(table["claim is true"], table["passes"])[~table["known limit"]]
    return bool((wrong <= ALPHA + 3 * np.sqrt(ALPHA * (1 - ALPHA) / repeats)).all())
