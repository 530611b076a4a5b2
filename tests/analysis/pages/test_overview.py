import re
from urllib.parse import unquote

import numpy as np

from topicrates.experiments import report_collection, run_study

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
    finding = run_study(tmp_path / "one.toml", tmp_path / "all/one (#1)", jobs=1).findings[0]
    (report,) = report_collection(tmp_path / "all")
    page, readme = ((tmp_path / "all" / name).read_text("utf-8") for name in ("index.html", "README.md"))
    assert finding.measured in page
    assert "1 of 1 claim got the expected verdict." in readme
    assert "0 of 12 fits failed." in readme
    pages = [path for ending in ("md", "html") for path in (tmp_path / "all").glob(f"*-pages/*.{ending}")]
    targets = set()
    for path in [tmp_path / "all/index.html", tmp_path / "all/README.md", *pages]:
        text = path.read_text("utf-8")
        assert not re.search("<script>|Wang|paper|base64", text)
        links = re.findall(r'(?:href="|src="|\]\()([^"#)]+)', text.replace('href="data:,"', ""))
        targets |= {(path.parent / unquote(link)).resolve() for link in links}
    assert all(target.exists() for target in targets)
    assert {*pages, *(tmp_path / "all").glob("*/*.png")} <= targets
    (boundary,) = report.figures()["map"].axes[0].lines
    np.testing.assert_allclose(boundary.get_xdata(), 8 * boundary.get_ydata())
    written = (tmp_path / "all/index.html").stat().st_mtime_ns
    report_collection(tmp_path / "all")
    assert (tmp_path / "all/index.html").stat().st_mtime_ns == written
