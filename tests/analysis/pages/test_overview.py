import numpy as np
from synthetic import SETTINGS, synthetic

from topicrates.analysis import Report, Results
from topicrates.analysis.report import Outputs
from topicrates.experiments import load_study, report_collection, run_study
from topicrates.experiments.calibration import gate_alarms

STUDY = """
title = "<script>alert(1)</script> | *one*"
replicates = 3
[model]
n_words = [60, 120]
n_docs = [300, 1200]
[[claims]]
name = "rate"
slope = 0.5
margin = 0.3
[[comparisons]]
name = "table"
[[maps]]
name = "map"
x = "n"
y = "p"
metrics = ["l1"]
boundaries = { "n = 8p" = "n/(8*p)" }
"""


def test_one_report_on_several_studies(tmp_path):
    (tmp_path / "one.toml").write_text(STUDY)
    finding = run_study(tmp_path / "one.toml", tmp_path / "all/one", jobs=1).findings[0]
    (report,) = report_collection(tmp_path / "all")
    page, readme = ((tmp_path / "all" / name).read_text("utf-8") for name in ("index.html", "README.md"))
    assert finding.measured in page
    assert "1 claims in 1 studies: 1 confirmed. 12 fits, of which 0 failed." in readme
    assert page.count('src="data:image/png;base64,') == page.count("src=") == 3
    assert "<script>" not in page + readme
    assert "](one/map.png)" in readme
    (boundary,) = report.figures()["map"].axes[0].lines
    np.testing.assert_allclose(boundary.get_xdata(), 8 * boundary.get_ydata())
    written = (tmp_path / "all/index.html").stat().st_mtime_ns
    report_collection(tmp_path / "all")
    assert (tmp_path / "all/index.html").stat().st_mtime_ns == written


def test_calibration_counts_alarms(tmp_path, rng):
    runs = synthetic("6.55*sqrt(p/(Nn))", replicates=24, estimator="topic-score")
    runs = runs.assign(xi_frobenius=runs["l1"] * 4.09 / 6.55)
    outputs = Outputs(claims=[c for c in load_study("gate").outputs.claims if c.estimator == "topic-score"])

    def alarms(runs):
        pool = Report(tmp_path, Results("pool", "", "", runs, SETTINGS, [], []), outputs)
        return gate_alarms(pool, 12, 2, rng)["alarms"].tolist()

    assert alarms(runs) == [0, *[2] * 6]
    assert alarms(runs.assign(l1=1.0))[0] == 2
