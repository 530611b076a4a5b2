from pathlib import Path
from types import SimpleNamespace

import pytest
from synthetic import SETTINGS, synthetic

from topicrates.analysis import Results
from topicrates.analysis.claims import Claim
from topicrates.analysis.pages.overview import FIRST_PAGES, write_first_pages
from topicrates.analysis.regression import Interval
from topicrates.analysis.verdicts import Finding


def finding(verdict, origin, source="", **keys):
    kind = "slope" if verdict in ("confirmed", "refuted") else "max_slope"
    claim = Claim(name="c", origin=origin, source=source, **{kind: 0.5}, **keys)
    return Finding(claim, Interval(0.123, 0.1, 0.2), verdict)


@pytest.fixture(params=FIRST_PAGES.values())
def page(request, tmp_path):
    def write(*findings):
        results = Results("s", "A study", "", synthetic(), SETTINGS, [], ["l1"])
        write_first_pages([SimpleNamespace(folder=Path("s"), results=results, findings=findings)], tmp_path)
        return (tmp_path / request.param).read_text("utf-8")

    return write


@pytest.mark.parametrize(
    ("verdict", "expect", "answer"),
    [
        ("loose", None, "Yes, as far as these simulations can tell: 2 of 2 tests"),
        ("violated", None, "Not entirely: 1 of 2 tests passed. Contradicted: Lemma 1."),
        ("refuted", "refuted", "Contradicted: Lemma 1."),
        (
            "inconclusive",
            "inconclusive",
            "cannot say yet: 1 of 2 tests passed. Undecided: Lemma 1.",
        ),
    ],
)
def test_the_answer_follows_the_papers_verdicts_whatever_was_expected(page, verdict, expect, answer):
    ours = finding("refuted", "ours", "Theorem 1", expect="refuted")
    text = page(
        finding(verdict, "paper", "Lemma 1", expect=expect), finding("tight", "paper", "Theorem 1"), ours
    )
    assert answer in text
    assert text.rindex("Theorem 1", 0, text.index("Studies")) < text.rindex("Lemma 1")


def test_a_fault_elsewhere_is_not_laid_on_the_theorems(page):
    text = page(finding("holds", "paper", "Theorem 1"), finding("violated", "paper", "Section 4"))
    assert "lemmas pass, but not all" in text
    assert "Contradicted: Section 4." in text


def test_a_control_passes_by_failing_and_otherwise_voids_the_answer(page):
    theorem = finding("tight", "paper", "Theorem 1")
    assert "control passed" in page(theorem, finding("refuted", "control", expect="refuted"))
    text = page(theorem, finding("confirmed", "control", expect="refuted"))
    assert text.index("CONTROL FAILED") < text.index("Theorem 1")
    assert "Yes" not in text


@pytest.mark.parametrize("origin", ["paper", "ours"])
def test_the_conjecture_stays_open(page, origin):
    text = page(finding("tight", "paper"), finding("refuted", origin, "Conjecture", expect="refuted"))
    first_screen = text[: text.index("Studies")]
    assert "Yes" in first_screen
    assert "cannot decide" in first_screen
    assert "refuted" not in first_screen


@pytest.mark.parametrize(
    ("origin", "source"), [("paper", "Lemma 1"), ("ours", "Conjecture"), ("ours", ""), (None, "")]
)
@pytest.mark.parametrize("verdict", ["holds", "violated", "inconclusive"])
def test_a_summary_needs_its_verdict_and_stays_text(page, origin, source, verdict):
    text = page(finding("tight", "paper"), finding(verdict, origin, source, summary="Truly <i>so</i>"))
    assert text.count("Truly") == (verdict == "holds")
    assert ("Unexpected verdicts" in text) == (verdict != "holds")
    assert "<i>" not in text


def test_studies_without_origins_are_not_about_the_paper(page):
    text = page(finding("tight", None, "Conjecture"), finding("violated", None, "Theorem 1"))
    assert "1 of 2 claims got the expected verdict." in text
    assert "Wang" not in text
    assert "paper" not in text


def test_a_study_that_expects_its_failures_still_shows_them(page):
    text = page(
        finding("tight", None),
        finding("loose", None),
        finding("violated", None, expect="violated"),
        finding("refuted", "control", expect="refuted"),
    )
    assert "2 held, 1 violated, 1 passed as a control" in text
    assert "holds and is loose" in text


def test_a_claim_on_every_cell_is_shown_as_the_worst_cell(page):
    claim = Claim(name="c", max_level=2, every_cell=True)
    assert "worst level" in page(Finding(claim, Interval(1.5, 1.4, 1.6), "loose"))
    assert "worst slope" not in page(finding("loose", None))
