import numpy as np
import pandas as pd
import pytest
from synthetic import SETTINGS, synthetic

from topicrates.analysis import Results
from topicrates.analysis.comparisons import Comparison, Panel, comparison_table, readable_table
from topicrates.analysis.figures.comparisons import draw_comparison
from topicrates.analysis.tables import latex_table, markdown_table

COMPARISON = Comparison(
    name="all",
    baseline="a",
    exponents=["n", "p", "N"],
    assumes={"slow": "N > 50"},
    panels=[Panel(title="all"), Panel(title="small", where="p == 100", against="n")],
)


@pytest.fixture
def results():
    fast = synthetic()
    slow = fast[fast["n_docs"] < 10_000].assign(estimator="slow", l1=lambda runs: 2 * runs["l1"])
    broken = fast.assign(estimator="broken", status="error: no", l1=np.nan)
    runs = pd.concat([fast, slow, broken], ignore_index=True).assign(seconds=1.0, converged=np.nan)
    return Results("test", "", "", runs, SETTINGS, ["beta"], ["l1"])


def test_rows_are_paired_on_the_cells_that_both_ran(results):
    table = comparison_table(COMPARISON, results).set_index(["panel", "estimator"])
    slow = table.loc["all", "slow"]
    assert (slow["cells"], slow["cells_outside_assumptions"]) == (8, 4)
    assert table.loc["all", "cells_best"].tolist() == [12, 0, 0]
    assert slow["ratio"] == pytest.approx(2)
    assert (slow["difference"], slow["difference_se"]) == pytest.approx(
        (slow["mean"] / 2, slow["mean_se"] / 2)
    )
    assert [slow[f"exponent_{name}"] for name in "npN"] == pytest.approx([-0.5, 0.5, -0.5], abs=0.03)
    assert np.isnan(table.loc[("small", "a"), "exponent_p"])


def test_failures_stand_beside_every_mean(results):
    text = readable_table(COMPARISON, comparison_table(COMPARISON, results))
    assert text.loc[2, ["estimator", "mean (s.e.)", "failed"]].tolist() == ["broken", "", "120/120"]
    legend = draw_comparison(COMPARISON, results).legends[0]
    assert [entry.get_text() for entry in legend.get_texts()] == ["a", "slow", "broken (120 failed)"]


def test_users_text_stays_text():
    table = pd.DataFrame({"name": ["a|<b>_\\input{x}\n%"]})
    assert markdown_table(table).splitlines()[2] == r"| a\|\<b\>\_\\input{x} % |"
    assert r"a$|$$<$b$>$\_\textbackslash{}input\{x\} \% \\" in latex_table(table)
