"""How often the gate raises a false alarm, how often it sees a fault, and whether intervals cover.

Run as `python -m topicrates.experiments.calibration TABLES_DIR POOL_DIR`.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from topicrates.analysis.formula import evaluate
from topicrates.analysis.regression import Estimates, estimate_cell, regress
from topicrates.analysis.report import Report
from topicrates.analysis.tables import markdown_table, write_table
from topicrates.experiments.run import run_study
from topicrates.experiments.spec.study import load_study

REPEATS = 100
POOL_REPLICATES = 200
POOL_SEED = 102  # not the gate's own, nor the one behind its reference levels
N_REGRESSIONS = 4000
FAULTS = {
    "none": "1",
    "exponent 0.1 too high": "x^0.1",
    "exponent 0.1 too low": "x^-0.1",
    "level 25% too high": "1.25",
}


def gate_alarms(pool: Report, replicates: int, repeats: int, rng: np.random.Generator) -> pd.DataFrame:
    """For each fault and metric, how many of `repeats` random sets of the pool's replicates fail the gate."""
    runs = pool.results.runs
    rate = evaluate("p/(Nn)", runs)
    x = rate / np.exp(np.log(rate).mean())  # centred, so that a wrong exponent leaves the level alone
    chosen = [rng.choice(runs["replicate"].unique(), replicates, replace=False) for _ in range(repeats)]
    rows = []
    for fault, factor in FAULTS.items():
        for metric in ["l1", "xi_frobenius"] if fault != "none" else ["l1"]:
            faulty = runs.assign(**{metric: runs[metric] * evaluate(factor, {"x": x})})
            sets = [faulty[runs["replicate"].isin(subset)] for subset in chosen]
            alarms = sum(not replace(pool, results=replace(pool.results, runs=part)).passed for part in sets)
            rows.append([fault, metric if fault != "none" else "", alarms, len(sets)])
    return pd.DataFrame(rows, columns=["fault", "planted in", "alarms", "repeats"])


def slope_coverage(rng: np.random.Generator, count: int = N_REGRESSIONS) -> pd.DataFrame:
    """How often the 90% interval holds a known slope, under skewed errors whose spread varies by cell."""
    designs = [("mean", 5, 1), ("mean", 12, 1), ("mean", 12, 8), (0.9, 200, 1)]
    rows = []
    for statistic, replicates, points in designs:
        x = np.linspace(0, 4, 6 * points)
        design = np.column_stack([x, np.ones(x.size)])
        # A quantile keeps the slope only if every cell has the same law.
        spreads = np.linspace(0.05, 0.3, 6) if statistic == "mean" else np.full(6, 0.2)
        repeats, covered = count if statistic == "mean" else count // 8, 0
        for _ in range(repeats):
            cells = []
            for part, spread in zip(np.split(x, 6), spreads, strict=True):
                shared = rng.gamma(spread**-2, spread**2, (replicates, 1))  # common to a replicate's points
                samples = np.exp(part / 2) * shared * rng.gamma(400, 1, (replicates, points))
                cells.append(estimate_cell(samples, statistic, rng))  # type: ignore[arg-type]
            slope = regress(Estimates(cells), design).coefficients[0]
            covered += slope.low < 0.5 < slope.high
        share = covered / repeats
        rows.append(
            [statistic, replicates, points, round(share, 3), round((share * (1 - share) / repeats) ** 0.5, 3)]
        )
    return pd.DataFrame(rows, columns=["statistic", "replicates", "points in a cell", "coverage", "s.e."])


def calibrate(folder: Path, pool_folder: Path) -> bool:
    """Write both tables into `folder`. True if at most 1 alarm is false and each fault is seen 95 times."""
    gate = load_study("gate")
    file = gate.file.model_copy(update={"seed": POOL_SEED, "replicates": POOL_REPLICATES})
    alarms = gate_alarms(
        run_study(replace(gate, file=file), pool_folder),
        gate.file.replicates,
        REPEATS,
        np.random.default_rng(0),
    )
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in {"alarms": alarms, "coverage": slope_coverage(np.random.default_rng(0))}.items():
        write_table(table, table, folder / name)
        print(markdown_table(table))
    return bool(alarms["alarms"].iloc[0] <= 1 and alarms["alarms"].iloc[1:].min() >= 95)


if __name__ == "__main__":
    sys.exit(0 if calibrate(Path(sys.argv[1]), Path(sys.argv[2])) else 1)
