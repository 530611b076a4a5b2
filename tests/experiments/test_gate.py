"""The gate must fail on planted faults. That it passes on the real thing is `make slopes`."""

import pytest

from topicrates.experiments import run_study
from topicrates.experiments.spec.study import parse_study, shipped_studies

FAULTS = """
import numpy as np
from topicrates.estimators import TopicScore
from topicrates.experiments.metrics.registry import METRICS

class RootN(TopicScore):
    def fit(self, X, y=None):
        return super().fit(X[: int(np.sqrt(X.shape[0]))])

def inflated(trial):
    return 1.5 * METRICS["l1"](trial)
"""


@pytest.mark.parametrize(
    ("edits", "refuted", "confirmed"),
    [
        (
            {'["topic-score"]': '[{name = "topic-score", normalization = "none"}]'},
            {"l1-slope", "xi-slope"},
            set(),
        ),
        ({'["topic-score"]': '["faults.py:RootN"]'}, {"l1-slope", "l1-level"}, set()),
        (
            {'["l1",': '["faults.py:inflated",', '"l1"': '"inflated"', '"l1 /': '"inflated /'},
            {"l1-level"},
            {"l1-slope"},
        ),
    ],
    ids=["no normalisation", "only sqrt(n) documents", "error inflated by half"],
)
def test_the_gate_fails_on(edits, refuted, confirmed, tmp_path):
    (tmp_path / "faults.py").write_text(FAULTS)
    text = shipped_studies()["gate"].read_text("utf-8")
    text = text.partition('[[claims]]\nname = "refined')[0].replace(', "topic-score-refined"', "")
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    report = run_study(parse_study(text, "gate", tmp_path), tmp_path / "out")
    verdicts = {finding.claim.name: finding.verdict for finding in report.findings}
    assert not report.passed
    assert {verdicts[name] for name in refuted} == {"refuted"}
    assert all(verdicts[name] == "confirmed" for name in confirmed)
