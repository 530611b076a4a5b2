import io
import re
import tomllib
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from synthetic import SETTINGS, curves, finding, synthetic

from topicrates.analysis import Results, draw_findings
from topicrates.analysis.comparisons import Comparison, Panel
from topicrates.analysis.figures.comparisons import draw_comparison
from topicrates.analysis.figures.looks import BUILT_IN, GREY, estimator_looks
from topicrates.analysis.figures.maps import draw_map
from topicrates.analysis.figures.naming import Names
from topicrates.analysis.figures.rows import ratios_to_best
from topicrates.analysis.figures.settings import Style
from topicrates.analysis.maps import Map
from topicrates.analysis.pages.captions import figure_captions
from topicrates.experiments import InputError, load_study, report_folder, run_study
from topicrates.experiments.spec.study import shipped_studies

STUDY = {
    "replicates": 2,
    "model": {"n_words": 40, "n_docs": [100, 400]},
    "claims": [{"name": "rate", "slope": 0.5}],
    "comparisons": [{"name": "table", "panels": [{"against": "n", "x_label": "size"}]}],
}


def laid_out(figure):
    FigureCanvasAgg(figure).draw()
    return figure


def crowd(count, **panel):
    parts = [synthetic(f"{1 + i}/sqrt(n)", estimator=f"e{i}", replicates=3) for i in range(count)]
    results = Results("test", "", "", pd.concat(parts).assign(seconds=1.0), SETTINGS, ["beta"], ["l1"])
    return Comparison(name="c", baseline="e0", panels=[Panel(**panel)]), results


def test_a_new_style_computes_nothing_and_is_stored(tmp_path):
    first = run_study(STUDY, tmp_path, jobs=1)
    assert "The claim is a slope of 0.5" in figure_captions(first)["rate"][0]
    style = {"width": "one-column", "labels": {"l1": r"$\ell_1$", "topic-score": "Ours"}}
    styled = STUDY | {"style": style, "figures": {"rate": {"verdict": False}}}
    assert run_study(styled, tmp_path, jobs=1).n_computed == 0
    assert b"/MediaBox [ 0 0 234 " in (tmp_path / "rate.pdf").read_bytes()
    report = report_folder(tmp_path)
    rate, table = (report.figures(font_size=7)[name] for name in ("rate", "table"))
    assert (rate.axes[0].get_ylabel(), rate.axes[0].yaxis.label.get_size()) == (r"$\ell_1$", 7)
    assert [text.get_text() for text in rate.axes[0].texts] == [" "]
    assert "The claim" not in figure_captions(report)["rate"][0]
    assert (table.axes[0].get_xlabel(), table.legends[0].get_texts()[0].get_text()) == ("size", "Ours")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"style": {"width": "wide"}}, "one-column"),
        ({"style": {"width": 1000}}, "less than or equal to 30"),
        ({"style": {"fontsize": 8}}, "did you mean 'font_size'"),
        ({"style": {"font": "No Such Type"}}, "unknown font"),
        ({"style": {"font": "cmr10"}}, "come out wrong.*Latin Modern Roman"),
        ({"style": {"labels": {"topic-scor": "x"}}}, "labels: unknown name 'topic-scor'.*'topic-score'"),
        ({"figures": {"rate": {"labels": {"p / (Nn)": "x"}}}}, r"did you mean 'p/\(Nn\)'"),
        ({"style": {"highlight": ["mine"]}}, "unknown estimator 'mine'"),
        ({"figures": {"rates": {}}}, "did you mean 'rate'"),
        ({"figures": {"rate": {"verdicts": False}}}, "did you mean 'verdict'"),
        ({"comparisons": [{"name": "c", "panels": [{"against": "design", "metric": "beta"}]}]}, "lowest"),
    ],
)
def test_a_bad_style_is_refused_before_any_work(keys, message):
    with pytest.raises(InputError, match=message):
        load_study(STUDY | keys)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"$\hat{A} \le 1$", r"$\hat{A} \leq 1$"),
        (r"$\tfrac12 \frac 1 4$", r"$\frac{1}{2} \frac{1}{4}$"),
        ("$5 or $10", r"\$5 or \$10"),
        ("N³ ≤ 2e-06, Knot", r"$N$$^{3}$ ≤ 2×$10^{-6}$, Knot"),
        ("_a%b\\", "_a%b\\"),
        ("\U000f0000", "[U+F0000]"),
    ],
)
def test_labels_are_typeset_or_stay_text(text, shown, caplog):
    found = finding(synthetic(), slope=0.5, title=text, x_label=text, curves={text: "l1"})
    figure = draw_findings([found])
    figure.savefig(pdf := io.BytesIO(), format="pdf")
    assert figure.axes[0].get_xlabel() == figure.legends[0].get_texts()[-1].get_text() == shown
    assert b"/Type3" not in pdf.getvalue()
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


@pytest.mark.parametrize("text", [r"$\nonsense{x}$", "$x^2^3$ and $y$", "\U000f0000 $x$"])
def test_a_label_that_cannot_be_typeset_stays_text_and_is_named(text):
    with pytest.warns(UserWarning, match=re.escape(f"{text[1:]}' as written")):
        figure = laid_out(draw_findings([finding(synthetic(), slope=0.5, x_label=text)]))
    assert figure.axes[0].get_xlabel() == text.replace("$", r"\$").replace("\U000f0000", "[U+F0000]")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("font", ["serif", "sans-serif", "DejaVu Serif"])
def test_no_glyph_is_missing(font, caplog):
    found = finding(synthetic(), slope=0.5, title=r"Is $\hat{A}$'s ℓ¹ error ≲ ‖eⱼ′Ξ‖² √hⱼ, or ‖G − G₀‖?")
    figure = draw_findings([found], font=font)
    figure.savefig(io.BytesIO(), format="pdf")
    assert r"Is $\hat{A}$" in figure.axes[0].get_title("left")
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


@pytest.mark.parametrize(
    ("formula", "typeset", "plain"),
    [
        ("p/(Nn)", "$p/(Nn)$", "p/(Nn)"),
        ("N/p^(4/3)", "$N/p^{4/3}$", "N/p^(4/3)"),
        ("n - (p - K)", "$n-(p-K)$", "n − (p − K)"),
        ("my_error/sqrt(beta^2)", r"my error / $\sqrt{\beta^{2}}$", "my error / √(β²)"),
    ],
)
def test_formulas_are_written_out(formula, typeset, plain):
    assert (Names({}).formula(formula), Names({}, is_typeset=False).formula(formula)) == (typeset, plain)


@pytest.mark.parametrize(("width", "count"), [("one-column", 2), ("two-columns", 3)])
def test_long_titles_stay_on_the_page(width, count):
    title = "Does the largest error of the singular vectors fall as √(p/(Nn)) for every length of document?"
    figure = laid_out(draw_findings([finding(synthetic(), slope=0.5, title=title)] * count, width=width))
    boxes = [child.get_window_extent() for axes in figure.axes for child in (axes._left_title, *axes.texts)]
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_titles_start_level_and_the_legend_fills_a_gap():
    found = [finding(synthetic(), slope=0.5, title=title) for title in ("Short?", "Long " * 30 + "?", "Odd?")]
    figure = laid_out(draw_findings(found, columns=2))
    short, long = (axes._left_title.get_window_extent().y1 * 72 / figure.dpi for axes in figure.axes[:2])
    assert short == pytest.approx(long, abs=2)
    legend, last = figure.legends[0].get_window_extent(), figure.axes[2].bbox
    assert last.x1 < legend.x0 < legend.x1 < figure.bbox.x1
    assert last.y0 < legend.y0 < legend.y1 < last.y1


@pytest.mark.filterwarnings("error")
def test_a_label_may_serve_another_figure_but_not_name_nothing():
    labels = {"n_docs": "size", "lda": "LDA", "zipf": "skewed", "N = 50": "short"}
    load_study(STUDY | {"style": {"labels": labels}})
    found = [finding(synthetic(), against="n", slope=-0.5)]
    assert draw_findings(found, labels=labels).axes[0].get_xlabel() == "size"
    with pytest.warns(UserWarning, match="unknown name 'n_doc'; did you mean 'n_docs'"):
        draw_findings(found, labels={"n_doc": "size"})


def test_a_bound_that_holds_lies_over_every_design():
    runs = pd.concat(
        [synthetic("1/n^0.2"), synthetic("9/n^0.2").assign(n_topics=4, cell=lambda r: r.cell + 99)]
    )
    [axes] = draw_findings([finding(runs, against="n", max_slope=0.0, series=["K"])]).axes
    [bound] = (line for line in axes.lines if line.get_linestyle() == "--")
    assert bound.get_ydata()[0] == pytest.approx(runs.groupby("cell")["l1"].mean().max(), rel=0.1)


@pytest.mark.parametrize(
    ("low", "high"), [(0.18, 0.95), (2.3, 10.7), (0.31, 1.4), (2e-5, 2e-3), (90, 2e6), (0.042, 0.45)]
)
def test_a_log_axis_has_ticks_near_both_ends_in_one_notation(low, high):
    figure = draw_findings([finding(synthetic(), slope=0.5)], width="one-column")
    figure.axes[0].set_ylim(low, high)
    ticks = laid_out(figure).axes[0].get_yticklabels()
    places = np.log([tick.get_position()[1] / low for tick in ticks]) / np.log(high / low)
    assert (len(ticks) > 2, places[0] < 0.3, places[-1] > 0.7) == (True, True, True)
    assert len({"$" in tick.get_text() for tick in ticks}) == 1


@pytest.mark.filterwarnings("error")
def test_a_map_tells_a_proportion_of_0_from_a_failed_cell():
    places = pd.MultiIndex.from_product([[0, 1], [10, 20]], names=["alpha", "n_docs"]).to_frame(index=False)
    runs = places.assign(cell=range(4), estimator="e", status=["ok"] * 3 + ["error"], hit=[0, 0.01, 1, 1])
    results = Results("test", "", "", runs, ["alpha", "n_docs"], [], ["hit"])
    figure = laid_out(draw_map(Map(name="m", estimator="e", x="n", y="alpha", metrics=["hit"]), results))
    axes, pixels = figure.axes[0], np.asarray(figure.canvas.buffer_rgba())[::-1, :, :3]
    centres = axes.transData.transform(places[["n_docs", "alpha"]].to_numpy()).astype(int)
    zero, nearly_zero, _, failed = (pixels[y - 8 : y + 8, x - 8 : x + 8].astype(int) for x, y in centres)
    assert zero.mean() < 80
    assert np.abs(zero - nearly_zero).max() < 10
    assert failed.max() == 255 > failed.min()  # hatched
    assert "failed" in figure.legends[0].get_texts()[0].get_text()


def test_an_unsupported_title_is_not_stated_as_fact():
    found = [finding(synthetic(), slope=slope, title="It falls") for slope in (0.5, 2.0)]
    titles = [axes.get_title("left") for axes in draw_findings(found, verdict=False).axes]
    assert titles == ["(a) It falls", "(b) Tested: It falls"]


@pytest.mark.parametrize("values", [[4, 5], [3, 4, 5, 6], list(range(2, 20))])
def test_whole_settings_get_whole_ticks(values):
    runs = pd.concat(synthetic().assign(n_topics=k, cell=k) for k in values)
    runs = runs.drop_duplicates(["cell", "replicate"])
    ticks = laid_out(draw_findings([finding(runs, against="K", max_level=9.0)])).axes[0].get_xticks()
    assert len(ticks) > 1
    np.testing.assert_array_equal(ticks, np.round(ticks))


def test_a_crowd_is_named_at_the_curves_without_overlap():
    figure = laid_out(draw_comparison(*crowd(20, against="n"), Style(highlight=["e3"])))
    [axes] = figure.axes
    names = axes.texts[:-1]
    assert [text.get_text() for text in names][::19] == ["e0", "e19"]
    heights = np.array([text.xyann[1] for text in names]) * axes.bbox.height * 72 / figure.dpi
    assert np.diff(heights).min() > 0.95 * names[0].get_size()
    assert [i for i, bars in enumerate(axes.containers) if bars.lines[0].get_color() != GREY] == [3]


@pytest.mark.parametrize(("lengths", "colours"), [([50, 200], 2), (range(50, 450, 50), 1)])
def test_a_few_designs_are_told_apart_and_the_claim_spans_them_all(lengths, colours):
    runs = curves("1/sqrt(Nn)", np.geomspace(300, 100_000, 9).round(), doc_length=lengths)
    figure = draw_findings([finding(runs, against="Nn", slope=-0.5)])
    lines, legend = figure.axes[0].lines, [text.get_text() for text in figure.legends[0].get_texts()]
    assert legend[:-2] == ["$N$ = 50", "$N$ = 200"] * (colours > 1)
    assert len({line.get_color() for line in lines if line.get_linestyle() == "-"}) == colours
    [span] = (line.get_xdata() for line in lines if line.get_linestyle() == "--")
    assert (span.min(), span.max()) == (300 * 50, 100_000 * max(lengths))


@pytest.mark.parametrize(
    ("panel", "remark"),
    [
        ({"against": "n"}, "Points average over $p$ and $N$"),
        ({"against": "n", "where": "p == 100 and N == 20"}, ""),
        (
            {"against": "n/p", "where": "N == 20 and n != 4000"},
            "Curves mix cells that differ in $n$ and $p$",
        ),
        ({}, "Means over 12 cells"),
    ],
)
def test_a_comparison_says_when_it_mixes_designs(panel, remark):
    assert draw_comparison(*crowd(2, **panel)).axes[0].texts[-1].get_text().strip() == remark


def test_a_curve_that_would_hide_another_is_dashed():
    comparison, results = crowd(3, against="n")
    runs = results.runs
    runs.loc[runs["estimator"] == "e2", "l1"] /= 3.01
    [axes] = draw_comparison(comparison, results).axes
    assert [bars.lines[0].get_linestyle() for bars in axes.containers] == ["-", "-", "--"]


def test_estimators_keep_distinct_looks():
    labels = [*BUILT_IN, *(f"mine {i}" for i in range(20))]
    looks = estimator_looks(labels)
    assert len({(look["color"], look["marker"]) for look in looks.values()}) == len(labels)
    assert estimator_looks(["mine", "lda"])["lda"] == looks["lda"]


def test_the_best_in_a_design_neither_sees_the_truth_nor_failed():
    values = {"oracle-weights": [1, 1], "lucky": [2, np.nan], "sound": [4, 4], "poor": [8, 16]}
    runs = pd.DataFrame(values).melt(var_name="estimator").assign(cell=0)
    ratios, failed = ratios_to_best(runs.assign(status=np.where(runs["value"].isna(), "error", "ok")))
    assert ratios.loc[0].to_dict() == {"oracle-weights": 0.25, "lucky": 0.5, "sound": 1, "poor": 3}
    assert list(failed.columns[failed.loc[0]]) == ["lucky"]
    [axes] = draw_comparison(*crowd(3, against="design")).axes
    assert len({tick.get_text() for tick in axes.get_yticklabels()}) == 12


def test_shipped_titles_are_questions():
    for path in shipped_studies().values():
        claims = tomllib.loads(path.read_text("utf-8")).get("claims", [])
        assert [claim["name"] for claim in claims if not claim.get("title", "").endswith("?")] == []
