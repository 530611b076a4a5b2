"""The shipped studies are fair to the paper, and the committed verdicts are theirs."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from topicrates.analysis.claims import HOLDING
from topicrates.analysis.designs import labels
from topicrates.analysis.samples import column
from topicrates.experiments import load_study
from topicrates.experiments.spec.study import shipped_studies
from topicrates.simulate import Population, assumption_margins, draw_truth

RESULTS = Path(__file__).parents[3] / "results"
STUDIES = [name for name in shipped_studies() if name != "gate"]
# Identities, and statements about any matrix or any cloud of points.
UNCONDITIONAL = {"Equations 3 and 4", "Remark 1", "Section 3.1", "Lemma 1"}


def conditional_claims(study):
    return [c for c in study.outputs.claims if c.origin == "paper" and c.source not in UNCONDITIONAL]


def mean_margins(model):
    """Over several truths, since one draw's rarest word is noisy. Large corpora get fewer."""
    rng = np.random.default_rng(0)
    truths = [draw_truth(model, rng) for _ in range(10 if model.n_docs <= 5000 else 1)]
    return pd.DataFrame(assumption_margins(Population(truth)) for truth in truths).mean().to_dict()


@pytest.mark.parametrize("name", STUDIES)
def test_every_claim_has_an_origin(name):
    assert [claim.name for claim in load_study(name).outputs.claims if claim.origin is None] == []


def test_every_theorem_and_lemma_is_judged():
    claims = [claim for name in STUDIES for claim in load_study(name).outputs.claims]
    wanted = {"Theorem 1", "Theorem 2", "Theorem 3", "Theorem 4", "Lemma 1", "Lemma 2"}
    assert wanted <= {claim.source for claim in claims if claim.origin == "paper"}


@pytest.mark.parametrize("name", [name for name in STUDIES if conditional_claims(load_study(name))])
def test_the_papers_bounds_are_judged_as_bounds_on_cells_that_meet_its_assumptions(name):
    study = load_study(name)
    cells = pd.DataFrame(cell.values | mean_margins(cell.model) for cell in study.cells)
    for claim in conditional_claims(study):
        chosen = cells[column(claim.where or "1", cells) > 0]
        assert (claim.kind, claim.target) == ("max_slope", 0), claim.name
        assert len(chosen) >= 3, claim.name
        assert chosen[["a3_size", "a3_signal"]].min(axis=None) >= 1, claim.name
        # The other assumptions name no constants. Theirs must not drift along a curve.
        for _, curve in chosen.groupby(np.array(labels(claim.series, chosen))):
            constants = curve[["a1_rarest", "a2_balance", "a2_overlap", "a3_lengths"]]
            assert (constants.max() < 2 * constants.min()).all(), claim.name


@pytest.mark.parametrize("name", STUDIES)
def test_committed_verdicts_are_the_expected_ones(name):
    claims = load_study(name).outputs.claims
    table = pd.read_csv(RESULTS / name / "verdicts.csv")
    assert list(table["claim"]) == [claim.name for claim in claims]
    assert list(table["expected"]) == [claim.expected for claim in claims]
    for claim, verdict in zip(claims, table["verdict"], strict=True):
        accepted = HOLDING if claim.expected == "holds" else (claim.expected,)
        assert verdict in accepted, claim.name
