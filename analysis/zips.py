"""Zip plots (Morris, White and Crowther 2019): intervals around their truth, ranked by how far off."""

import pandas as pd
from pydantic import BaseModel, Field

from topicrates.analysis.claims import STRICT, Name
from topicrates.analysis.results import OK, PLACE, Results
from topicrates.analysis.samples import runs_where

TABLE = "by_interval"  # its columns `low` and `high` are measured from the truth
LEVEL = 0.95  # of that table's intervals


class ZipPlot(BaseModel):
    """A panel for each of `estimators`; by default, for all of them."""

    model_config = STRICT

    name: Name
    title: str = ""
    estimators: list[str] | None = Field(default=None, min_length=1)
    where: str | None = None


def zip_runs(plot: ZipPlot, results: Results) -> dict[str, pd.DataFrame]:
    """The runs of each panel."""
    runs = runs_where(results.runs, plot.where, results.properties)
    labels = plot.estimators or results.runs["estimator"].unique()
    return {label: runs[runs["estimator"] == label] for label in labels}


def ranked_intervals(runs: pd.DataFrame, results: Results) -> pd.DataFrame:
    """The intervals, by the truth's distance from the middle in half-widths. Misses come last."""
    places = runs.loc[runs["status"] == OK, PLACE].itertuples(index=False)
    tables = [pd.DataFrame(table) for place in places if (table := results.tables.read(TABLE, *place))]
    intervals = pd.concat(tables) if tables else pd.DataFrame({"low": [], "high": []})
    low, high = intervals["low"], intervals["high"]
    distance = ((low + high).abs() / (high - low)).fillna(0)  # 0/0 is an interval that is the truth itself
    ranked = intervals.assign(covers=(low <= 0) & (high >= 0), distance=distance)
    return ranked.sort_values(["covers", "distance"], ascending=[False, True], ignore_index=True)
