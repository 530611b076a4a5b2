"""Ways in which the judge could be fooled."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from synthetic import curves, finding

from topicrates.analysis import draw_findings, verdict_table
from topicrates.analysis.formula import evaluate
from topicrates.analysis.proportions import proportion_interval
from topicrates.experiments.calibration.verdicts import CASES, verdict_shares


def test_a_floor_refutes_a_rate_whose_overall_slope_is_right():
    found = finding(curves("330/n + 0.04"), slope=0.55, margin=0.1)
    assert 0.45 < found.interval.low < found.interval.high < 0.65
    assert (found.verdict, "for p/(Nn) from" in found.note) == ("refuted", True)


def test_a_bound_is_violated_by_its_far_end_and_only_kept_from_tight_by_its_near_end():
    assert finding(curves("330/n + 0.04"), against="n", max_slope=-0.55, margin=0.1).verdict == "violated"
    assert finding(curves("1/(n/330 + 25)"), against="n", max_slope=-0.45, margin=0.1).verdict == "holds"


def test_levels_that_differ_by_design_are_no_bend_and_do_not_tilt_the_slope():
    runs = curves("p^2 / sqrt(n)", n_words=[100, 1000], doc_length=[50, 200], frequencies=["flat", "zipf"])
    runs["l1"] *= np.where(runs["frequencies"] == "zipf", 7, 1)
    found = finding(runs, slope=0.5, margin=0.02)
    assert (found.verdict, verdict_table([found])["designs"][0]) == ("confirmed", 8)
    assert finding(runs, slope=0.5, separate_levels=False).verdict == "refuted"


@pytest.mark.parametrize(
    ("law", "lengths", "claim", "verdict", "note"),
    [
        ("sqrt(1/(Nn))", [50, 200, 800], {"slope": 0.5}, "confirmed", ""),
        ("sqrt(1/n)", [50, 200, 800], {"slope": 0.5}, "refuted", "as doc_length alone varies"),
        ("sqrt(1/n)", [50, 800], {"slope": 0.5}, "confirmed", "pairs of values cannot"),
        ("sqrt(1/n)", [50, 200, 800], {"slope": 0.5, "against": "1/n"}, "confirmed", ""),
        (
            "sqrt(1/n)",
            [50, 200, 800],
            {"slope": 0.5, "series": ["N"], "separate_levels": True},
            "confirmed",
            "",
        ),
        ("sqrt(1/n)", [50, 200, 800], {"max_slope": -0.5, "against": "Nn"}, "violated", "doc_length alone"),
        ("sqrt(1/n)/N", [50, 200, 800], {"max_slope": -0.5, "against": "Nn"}, "tight", ""),
    ],
)
def test_a_rate_is_tested_along_each_setting_of_its_formula(law, lengths, claim, verdict, note):
    found = finding(curves(law, doc_length=lengths), **claim)
    assert (found.verdict, note in found.note, bool(found.note)) == (verdict, True, bool(note))


@pytest.mark.parametrize(("law", "verdict"), [("sqrt(1/(Nn))", "confirmed"), ("sqrt(1/n)", "refuted")])
def test_a_grid_that_fixes_the_tokens_tests_the_lengths_too(law, verdict):
    runs = curves("1", doc_length=[50, 170, 800]).assign(
        n_docs=lambda r: 100 * r["n_docs"] // r["doc_length"]
    )
    assert finding(runs.assign(l1=runs["l1"] * evaluate(law, runs)), slope=0.5).verdict == verdict


def test_designs_whose_slopes_only_average_to_the_claim_refute_it():
    found = finding(curves("n^(-p/1000)", n_words=[300, 700]), slope=0.5)
    assert found.interval.estimate == pytest.approx(0.5, abs=0.01)
    assert (found.verdict, "with n_words = " in found.note) == ("refuted", True)


def test_each_design_can_sweep_a_setting_of_its_own():
    by_docs = curves("p / n", sizes=[100, 300, 1000, 3000], frequencies=["flat"])
    by_words = curves("n / p", sizes=[100], n_words=[3, 10, 30, 100], frequencies=["zipf"])
    found = finding(pd.concat([by_docs, by_words.assign(cell=by_words["cell"] + 4)]), slope=1.0)
    assert (found.regression.designs.max() + 1, found.verdict) == (2, "refuted")


def test_settings_that_grow_together_are_one_sweep():
    runs = curves("1").assign(
        n_words=lambda r: r["n_docs"] ** 0.5, l1=lambda r: r["l1"] * r["n_docs"] ** -0.25
    )
    assert finding(runs, slope=0.5).verdict == "confirmed"


@pytest.mark.parametrize("cell", range(6))
@pytest.mark.parametrize(
    "claim", [{"slope": 0.5}, {"metric": "l1 * sqrt(n)", "against": "n", "max_slope": 0.0}]
)
def test_one_gross_failure_counts_in_whichever_cell(cell, claim):
    runs = curves("10 / sqrt(n)")
    assert finding(runs, **claim).is_expected
    assert finding(runs, **claim).failures_excluded == pytest.approx(1 - 0.05 ** (1 / 60))
    runs.loc[10 * cell, "l1"] = 1.5
    found = finding(runs, **claim)
    assert not found.is_expected
    assert "1 of 60 fits failed grossly" in found.note


def test_outliers_that_shrink_with_the_rate_are_confirmed_by_enough_replicates(rng):
    runs = curves("10 / sqrt(n)", replicates=1000)
    runs["l1"] *= np.where(rng.random(len(runs)) < 0.03, 2, 1)
    assert finding(runs, slope=0.5).verdict == "confirmed"


@pytest.mark.parametrize(("slope", "verdict"), [(0.504, "tight"), (0.45, "holds"), (0.404, "loose")])
def test_a_bound_holds_wherever_the_slope_is_under_it(slope, verdict):
    found = finding(curves(f"n^-{slope}"), max_slope=0.5)
    assert (found.verdict, found.is_expected) == (verdict, True)


def test_the_best_of_equal_rivals_is_not_chosen_on_the_replicates_that_measure_it():
    rivals = list("bcdefghi")
    parts = [
        curves("1", noise=0.3, n_words=[1, 2, 3], seed=i).assign(estimator=e)
        for i, e in enumerate("abcdefghi")
    ]
    found = finding(pd.concat(parts), relative_to=rivals, max_level=1.0)
    assert found.interval.low < 1 < found.interval.high
    assert found.interval.estimate == pytest.approx(1, abs=0.06)


def test_a_quantile_needs_replicates_beyond_it():
    found = finding(curves("1"), level=1.0, statistic=0.9)
    assert (found.verdict, found.replicates_needed) == ("inconclusive", 50)


def test_an_expected_inconclusive_passes_with_a_failed_fit():
    runs = curves("1")
    runs.loc[0, "status"] = "error"
    found = finding(runs, level=1.0, expect="inconclusive")
    assert (found.is_expected, found.advice) == (True, "no number of replicates would decide it")


def test_the_replicates_that_are_advised_decide():
    def found(replicates, seed):
        return finding(curves("n^-0.5", (1000, 4000), 0.3, replicates, seed), slope=0.5, margin=0.1)

    first = min((found(10, seed) for seed in range(9)), key=lambda each: abs(each.interval.estimate - 0.5))
    assert first.verdict == "inconclusive"
    assert sum(found(int(first.replicates_needed), seed).is_expected for seed in range(20)) >= 10


@pytest.mark.parametrize("hits", [0, 3, 20])
def test_a_proportion_of_zeros_and_ones_has_the_exact_interval(hits):
    interval = proportion_interval(np.split(1.0 * (np.arange(20) < hits), 2))
    assert (interval.low, interval.high) == pytest.approx(tuple(stats.binomtest(hits, 20).proportion_ci(0.9)))


@pytest.mark.parametrize("share", [1.0, 59 / 60])
def test_shares_that_are_all_alike_allow_for_an_unseen_bad_corpus(share):
    # If a corpus misses everywhere with this chance, ten corpora without one still occur 5% of the time.
    chance = 1 - 0.05**0.1
    assert 0.7 < proportion_interval([np.full(10, share)]).low <= share * (1 - chance) + 1e-9


@pytest.mark.parametrize(
    ("formula", "claim", "verdict"),
    [
        ("l1 > 0", {"min_proportion": 1.0}, "tight"),
        ("l1 > 0", {"min_proportion": 1.0, "every_cell": True}, "inconclusive"),
        ("l1 < 0", {"proportion": 0.0}, "confirmed"),
        ("l1 < 0", {"min_proportion": 0.9}, "violated"),
        ("0.9 * l1", {"proportion": 0.9, "margin": 0.02, "every_cell": True}, "confirmed"),
        ("n > 300", {"min_proportion": 0.7, "every_cell": True}, "violated"),
        ("n > 300", {"max_proportion": 0.5}, "violated"),
    ],
)
def test_proportions_on_an_axis_of_words(formula, claim, verdict):
    found = finding(
        curves("1", noise=0.01, frequencies=["flat", "zipf"]), metric=formula, against="frequencies", **claim
    )
    [axes] = draw_findings([found]).axes
    assert found.verdict == verdict
    assert ([tick.get_text() for tick in axes.get_xticklabels()], axes.get_yscale()) == (
        ["flat", "Zipf"],
        "linear",
    )


def test_the_calibration_tells_true_claims_from_false(rng):
    cases = {case.name: case for case in CASES}
    assert verdict_shares(cases["A true rate"], 10, rng) == (1, 0)
    assert verdict_shares(cases["Slopes 0.35 and 0.65 in two designs"], 10, rng) == (0, 1)
