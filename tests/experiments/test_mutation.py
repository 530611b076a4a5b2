"""Faults are planted in copies of the real code, and counted as the gates would see them."""

import numpy as np
import pandas as pd
import pytest
from helpers import corpus_of

from topicrates.analysis import Results
from topicrates.estimators import TopicScore
from topicrates.experiments import load_study
from topicrates.experiments.calibration.gates import GATES, caught_table, fault_table
from topicrates.experiments.calibration.mutation import mutant
from topicrates.experiments.calibration.pools import Fault, read_faults


def test_every_fault_still_has_its_place():
    faults = read_faults()
    assert len({fault.label for fault in faults}) == len(faults) >= 25
    with pytest.raises(ValueError, match="0 times"):
        mutant(None, 3, None, "topic-score", "base", "text that has gone", "")


def test_an_edit_reaches_the_copy_and_not_the_real_code(rng):
    counts = corpus_of(n_words=60, n_docs=300, doc_length=50)[1]
    before = TopicScore(3, random_state=0).fit(counts).components_
    edit = "base", "self._checked(X, reset=True)", "check_counts(X)[::2]"
    half = TopicScore(3, random_state=0).fit(counts[::2]).components_
    np.testing.assert_allclose(mutant(counts, 3, rng, "topic-score", *edit), half, atol=1e-6)
    np.testing.assert_array_equal(TopicScore(3, random_state=0).fit(counts).components_, before)


def test_harm_and_alarms_come_from_different_replicates(rng):
    cells = pd.DataFrame([cell.values for cell in load_study("gate").cells])
    runs = cells.rename_axis("cell").reset_index().merge(pd.DataFrame({"replicate": range(16)}), how="cross")
    predicted = 6 / np.sqrt(runs["tokens_per_word"])
    runs = runs.assign(status="ok", l1_predicted=predicted, l1=predicted * rng.lognormal(0, 0.02, len(runs)))
    is_seen = runs["replicate"] < 10
    factors = {"seen": np.where(is_seen, 1.5, 1), "unseen": np.where(is_seen, 1, 1.5), "slight": 1.15}
    faults = [Fault(name, 1, "pp-spa", "", "", "") for name in factors]
    faulty = pd.concat(runs.assign(estimator=f.label, l1=runs["l1"] * factors[f.name]) for f in faults)
    pools = [Results("", "", "", r, list(cells), [], []) for r in (runs.assign(estimator="pp-spa"), faulty)]
    table = fault_table(faults, *pools, [])
    assert table["harm"].tolist() == [1, 1.5, 1.15]
    assert table[GATES].to_numpy().tolist() == [[True, True, None], [False, False, None], [False, True, None]]
    assert caught_table(table)[["caught", "harmful faults"]].to_numpy().tolist() == [[0, 2], [1, 2], [0, 0]]
