import numpy as np
import pandas as pd
import pytest
from synthetic import SETTINGS, synthetic

from topicrates.analysis import Results
from topicrates.analysis.comparisons import Comparison, Panel, comparison_table, readable_table
from topicrates.analysis.figures.comparisons import draw_comparison
from topicrates.analysis.ranking import cells_best
from topicrates.analysis.tables import markdown_table
from topicrates.experiments import load_study
from topicrates.experiments.errors import InputError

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
    assert table.loc["all", "cells_best"].tolist()[:2] == [12, 0]
    assert slow["ratio"] == pytest.approx(2)
    assert (slow["difference"], slow["difference_se"]) == pytest.approx(
        (slow["mean"] / 2, slow["mean_se"] / 2)
    )
    assert [slow[f"exponent_{name}"] for name in "npN"] == pytest.approx([-0.5, 0.5, -0.5], abs=0.03)


def test_an_exponent_that_a_panel_lacks_is_named_and_spares_the_others(results):
    table = comparison_table(COMPARISON, results)
    assert table.loc[3, "exponent_n"] == pytest.approx(-0.5, abs=0.03)
    assert readable_table(COMPARISON, table).loc[3, "exponent of p"] == "not estimable"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"exponents": ["n", "p"]}, "no panel identifies the exponent of p"),
        ({"exponents": ["n", "Nn"]}, "no panel identifies the exponent of Nn"),
        ({"exponents": ["n"], "panels": [{"where": "n == 100"}]}, "no panel identifies the exponent of n"),
        ({"panels": [{"best": "lowset"}]}, "unknown name 'lowset'"),
        ({"panels": [{"against": "2*frequencies"}]}, "mixes words with numbers"),
    ],
)
def test_what_cannot_be_made_is_refused(keys, message):
    study = {"name": "s", "model": {"n_docs": [100, 200], "frequencies": ["flat", "zipf"]}}
    load_study(study | {"comparisons": [{"name": "c", "panels": [{"against": "frequencies"}]}]})
    with pytest.raises(InputError, match=message):
        load_study(study | {"comparisons": [{"name": "c", **keys}]})


def compare(estimators, **panel):
    """The table and the axes for `estimators`, which maps each label to its runs."""
    runs = pd.concat([own.assign(estimator=label) for label, own in estimators.items()], ignore_index=True)
    runs = runs.assign(seconds=1.0, converged=np.nan, n_topics=3)
    results = Results("test", "", "", runs, SETTINGS, ["beta"], ["l1"])
    comparison = Comparison(name="c", baseline=next(iter(estimators)), panels=[Panel(**panel)])
    table = comparison_table(comparison, results).set_index("estimator")
    return table, draw_comparison(comparison, results).axes[0]


def test_equal_estimators_have_equal_means_whichever_cells_they_ran():
    runs = synthetic()
    most, few = runs[runs["n_docs"] > 1000], runs[runs["cell"] == 0]
    table, axes = compare({"a": runs, "b": most, "c": most, "few": few}, against="p")
    assert table["mean"].tolist()[:3] == pytest.approx([most["l1"].mean()] * 3)
    assert table.loc["few", ["mean", "difference", "seconds"]].isna().all()
    assert table["ratio"].tolist() == pytest.approx([1] * 4)
    a, b, _, none = (bars.lines[0].get_ydata().tolist() for bars in axes.containers)
    assert (len(a), a, none) == (2, b, [])


def test_k_is_best_when_nearest_and_only_when_chosen():
    runs = synthetic().assign(chose_k=1)
    found = {"low": 1, "near": 4, "erratic": 1 + 4 * (runs["replicate"] % 2)}
    estimators = {label: runs.assign(topics_found=k) for label, k in found.items()}
    estimators["given"] = runs.assign(topics_found=3, chose_k=0)
    estimators["old"] = runs.assign(topics_found=3, chose_k=np.nan)
    table, axes = compare(estimators, metric="topics_found", against="n")
    np.testing.assert_array_equal(table["cells_best"], [0, 12, 0, np.nan, np.nan])
    assert np.isnan(table.loc["given", "mean"])
    assert table.loc["given", "note"] == "It was given K."
    assert "given" not in [entry.get_text() for entry in axes.figure.legends[0].get_texts()]


@pytest.mark.parametrize(
    ("best", "wins"),
    [("lowest", [12, 0, 0]), ("highest", [0, 0, 12]), ("0.8", [0, 12, 0]), (None, [np.nan] * 3)],
)
def test_proportions_are_ranked_as_asked_on_a_linear_axis(best, wins):
    runs = synthetic(replicates=100)
    estimators = {
        str(share): runs.assign(covers=1.0 * (runs["replicate"] < share)) for share in (20, 80, 100)
    }
    table, axes = compare(estimators, metric="covers", against="n", best=best)
    np.testing.assert_array_equal(table["cells_best"], wins)
    assert axes.get_yscale() == "linear"


@pytest.mark.parametrize(("n_estimators", "replicates"), [(2, 10), (9, 10), (19, 5)])
def test_equal_estimators_tie_and_a_worse_one_does_not(n_estimators, replicates, rng):
    places = [range(100), range(replicates), range(n_estimators)]
    runs = pd.MultiIndex.from_product(places, names=["cell", "replicate", "estimator"]).to_frame(index=False)
    runs = runs.assign(value=rng.lognormal(0, 0.2, len(runs)))
    assert cells_best(runs, "lowest").mean() >= 92
    runs.loc[runs["estimator"] == 0, "value"] += 2
    assert cells_best(runs, "lowest")[0] == 0


def test_a_setting_that_is_a_word_makes_an_axis():
    runs = synthetic()
    runs = runs.assign(frequencies=np.where(runs["n_words"] == 100, "zipf", "flat"))
    _, axes = compare({"a": runs}, against="frequencies")
    assert [label.get_text() for label in axes.get_xticklabels()] == ["Zipf", "flat"]
    means = runs.groupby("frequencies", sort=False)["l1"].mean()
    assert axes.containers[0].lines[0].get_ydata().tolist() == pytest.approx(means.tolist())


def test_failures_stand_beside_every_mean(results):
    text = readable_table(COMPARISON, comparison_table(COMPARISON, results))
    assert text.loc[2, ["estimator", "mean (s.e.)", "failed"]].tolist() == ["broken", "", "120/120"]
    legend = draw_comparison(COMPARISON, results).legends[0]
    assert [entry.get_text() for entry in legend.get_texts()] == ["a", "slow", "broken (120 failed)"]


def test_users_text_stays_text():
    table = pd.DataFrame({"name": ["a|<b>_\\input{x}\n%"]})
    assert markdown_table(table).splitlines()[2] == r"| a\|\<b\>\_\\input{x} % |"


def test_a_panel_by_estimator_shows_each_cells_ratio():
    runs = pd.concat([synthetic("1", noise=0), synthetic("3", noise=0, estimator="b").query("cell < 2")])
    results = Results("test", "", "", runs.assign(chose_k=0), SETTINGS, ["beta"], ["l1"])
    comparison = Comparison(name="c", baseline="a", panels=[Panel(against="estimator")])
    [axes] = draw_comparison(comparison, results).axes
    assert ([tick.get_text() for tick in axes.get_yticklabels()], list(axes.lines[0].get_xdata())) == (
        ["b"],
        [3, 3],
    )
