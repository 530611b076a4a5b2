"""The tables of one study, and their summary."""

from dataclasses import dataclass, field

import pandas as pd

OK = "ok"
MISSING = "missing"  # planned, and not yet computed


@dataclass(frozen=True, eq=False)
class Results:
    """What a study has stored.

    `runs` has a row for each planned cell, replicate and estimator. Its columns are `cell`, then
    `settings`, `properties` (of the truth), `replicate`, `estimator`, `status` and `measures`.
    `tables` holds the metrics that give several rows for a fit, numbered by `point`.
    """

    name: str
    title: str
    description: str
    runs: pd.DataFrame
    settings: list[str]
    properties: list[str]
    measures: list[str]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def n_missing(self) -> int:
        return int((self.runs["status"] == MISSING).sum())

    @property
    def failures(self) -> pd.DataFrame:
        return self.runs[~self.runs["status"].isin([OK, MISSING])]

    def summary(self) -> pd.DataFrame:
        """A row for each cell and estimator: replicates achieved and failed, means and standard errors."""
        status = self.runs["status"]
        runs = self.runs.assign(
            replicates=status == OK, failed=~status.isin([OK, MISSING]), missing=status == MISSING
        )
        runs.loc[status != OK, self.measures] = float("nan")
        groups = runs.groupby(["cell", "estimator"], sort=False)
        means, errors = groups[self.measures].mean(), groups[self.measures].sem().add_suffix("_se")
        parts = [
            groups[self.settings].first(),
            groups[["replicates", "failed", "missing"]].sum(),
            means.join(errors)[[column for name in self.measures for column in (name, f"{name}_se")]],
            groups[self.properties].mean(),
        ]
        return pd.concat(parts, axis=1).reset_index()
