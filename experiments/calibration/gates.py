"""How many planted faults each gate catches, and how often it fails code that is sound."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from topicrates.analysis.claims import Claim
from topicrates.analysis.formula import names_in
from topicrates.analysis.results import Results
from topicrates.analysis.tables import markdown_table, write_table
from topicrates.analysis.verdicts import judge
from topicrates.experiments.calibration.pools import HONEST, Fault, pool_studies, read_faults
from topicrates.experiments.gates.designs import REPLICATES, with_designs
from topicrates.experiments.gates.rules import (
    MARGIN,
    MAX_EXCESS,
    failed_fits,
    judge_rate,
    judge_ratio,
    ratios,
)
from topicrates.experiments.run import run_study
from topicrates.experiments.spec.study import load_study

HARMFUL = 1.1  # the error on some design, over the sound code's
LEAST_CAUGHT, MOST_FALSE = 0.95, 0.01
N_SETS = 200
RATE, NO_WORSE, SLOPES = GATES = ["assert_rate", "assert_no_worse", "make slopes"]


def fault_table(faults: list[Fault], honest: Results, faulty: Results, claims: list[Claim]) -> pd.DataFrame:
    """Each fault's harm, and whether each gate fails. The two are measured on different replicates."""
    # The mutants show no singular vectors, so the claims on those catch nothing here.
    claims = [claim for claim in claims if "l1" in names_in(claim.metric)]
    rows = []
    for fault in faults:
        sound = _rows(honest.runs, fault.subject)
        runs = _rows(faulty.runs, fault.label).assign(
            estimator=fault.subject, l1_predicted=sound["l1_predicted"]
        )
        is_seen = runs["replicate"] < REPLICATES
        seen = replace(honest, runs=runs[is_seen])
        harm = _harm(runs[~is_seen], sound["l1"][~is_seen])
        alarms = rate_alarm(seen), no_worse_alarm(seen.runs, sound[is_seen]), slopes_alarm(seen, claims)
        rows.append([fault.name, fault.subject, fault.batch, harm, *alarms])
    return pd.DataFrame(rows, columns=["fault", "estimator", "batch", "harm", *GATES])


def caught_table(faults: pd.DataFrame) -> pd.DataFrame:
    """Of the harmful faults that each gate was tried on, how many it caught."""
    harmful = faults[faults["harm"] >= HARMFUL]
    rows = [
        [gate, batch, int(part[gate].dropna().sum()), part[gate].count()]
        for gate in GATES
        for batch, part in harmful.groupby("batch")
    ]
    return pd.DataFrame(rows, columns=["gate", "batch", "caught", "harmful faults"])


def false_alarm_table(
    quiet: Results, equal: Results, claims: list[Claim], rng: np.random.Generator, n_sets: int = N_SETS
) -> pd.DataFrame:
    """Each set takes a gate's replicates from every cell of the pools, at random and without replacement.

    One set is thus distributed as a run with a new seed, but the sets overlap.
    """
    rows = []
    for _ in range(n_sets):
        sound, pair = (_subset(pool.runs, rng) for pool in (quiet, equal))
        rows += [[RATE, label, rate_alarm(replace(quiet, runs=_rows(sound, label)))] for label in HONEST]
        rows.append(_equal_row(pair))
        rows.append([SLOPES, "both of its estimators", slopes_alarm(replace(quiet, runs=sound), claims)])
    # This gate's false alarms are not so rare, and it is quick: more sets tell whether they are under 1%.
    rows += [_equal_row(_subset(equal.runs, rng)) for _ in range(4 * n_sets)]
    groups = pd.DataFrame(rows, columns=["gate", "tried on", "alarm"]).groupby(
        ["gate", "tried on"], sort=False
    )
    return groups["alarm"].agg(alarms="sum", sets="count").reset_index()


def rate_alarm(results: Results) -> bool:
    claim = Claim(name="rate", estimator=results.runs["estimator"].iloc[0], slope=0.5, margin=MARGIN)
    return bool(failed_fits(results.runs) or judge_rate(results, claim, None, MAX_EXCESS)[1])


def no_worse_alarm(runs: pd.DataFrame, baseline: pd.DataFrame) -> bool:
    return bool(failed_fits(runs) or judge_ratio(runs, baseline["l1"].to_numpy(), MARGIN)[1])


def slopes_alarm(results: Results, claims: list[Claim]) -> bool | None:
    """None if no claim is about these estimators."""
    labels = set(results.runs["estimator"])
    if not (own := [claim for claim in claims if claim.estimator in labels]):
        return None
    return not all(judge(claim, results).is_expected for claim in own)


def publish(folder: Path, faults: pd.DataFrame, alarms: pd.DataFrame) -> bool:
    """Write the tables. True if false alarms are rare, and the two gates with a baseline catch enough."""
    caught = caught_table(faults)
    words = {gate: faults[gate].map({True: "caught", False: "passed"}).fillna("not tried") for gate in GATES}
    readable = faults.assign(harm=faults["harm"].map("{:.2f}".format).replace("inf", "fits fail"), **words)
    write_table(faults, readable, folder / "faults")
    for name, table in {"caught": caught, "alarms": alarms}.items():
        write_table(table, table, folder / name)
        print(markdown_table(table))
    totals = caught.groupby("gate").sum().loc[[NO_WORSE, SLOPES]]
    is_sharp = (totals["caught"] >= LEAST_CAUGHT * totals["harmful faults"]).all()
    return bool(is_sharp and (alarms["alarms"] <= MOST_FALSE * alarms["sets"]).all())


def calibrate(folder: Path, pool_folder: Path) -> bool:
    faults, claims = read_faults(), load_study("gate").outputs.claims
    pools = {
        name: run_study(study, pool_folder / name).results for name, study in pool_studies(faults).items()
    }
    return publish(
        folder,
        fault_table(faults, pools["honest"], pools["faulty"], claims),
        false_alarm_table(pools["quiet"], pools["equal"], claims, np.random.default_rng(0)),
    )


def _equal_row(pair: pd.DataFrame) -> list[object]:
    return [NO_WORSE, "equal estimators", no_worse_alarm(_rows(pair, "stream 0"), _rows(pair, "stream 1"))]


def _harm(runs: pd.DataFrame, sound: pd.Series) -> float:
    """The error over the sound code's, on the design where that is largest."""
    if failed_fits(runs):
        return np.inf
    return round(max(ratio.estimate for ratio in ratios(with_designs(runs), sound)[1].values()), 3)


def _rows(runs: pd.DataFrame, label: str) -> pd.DataFrame:
    """Numbered afresh, so that two estimators' rows of one corpus share an index."""
    return runs[runs["estimator"] == label].reset_index(drop=True)


def _subset(runs: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    cells, replicates = runs["cell"].to_numpy(), runs["replicate"].to_numpy()
    is_chosen = np.tile(np.arange(replicates.max() + 1) < REPLICATES, (cells.max() + 1, 1))
    return runs[rng.permuted(is_chosen, axis=1)[cells, replicates]]
