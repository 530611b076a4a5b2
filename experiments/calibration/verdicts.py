"""Whether the judge's intervals cover."""

from pathlib import Path

import numpy as np
import pandas as pd

from topicrates.analysis.regression import Estimates, estimate_cell, regress
from topicrates.analysis.tables import markdown_table, write_table

N_REGRESSIONS = 4000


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


def calibrate(folder: Path) -> bool:
    """Write the table into `folder`. True unless a coverage is over three standard errors below 90%."""
    table = slope_coverage(np.random.default_rng(0))
    write_table(table, table, folder / "coverage")
    print(markdown_table(table))
    return bool((table["coverage"] + 3 * table["s.e."] >= 0.9).all())
