import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.sparse import csr_array

from topicrates.analysis.corpus import wording
from topicrates.analysis.corpus.choice import Choice, Rung
from topicrates.analysis.corpus.fit import CONDITIONS, CorpusFit
from topicrates.analysis.corpus.panels import draw_simplex
from topicrates.analysis.corpus.report import summary_lines, write_fit
from topicrates.analysis.corpus.trust import Curve, Stability


def made_up(n_topics, rng):
    """Topic k has the words 2k and 2k + 1 and the k-th document to itself, and grows with k."""
    topics = np.column_stack([np.repeat(np.eye(n_topics), 2, axis=1) / 4, np.full(n_topics, 0.5)])
    weights = np.vstack([np.eye(n_topics), np.arange(1, n_topics + 1) / sum(range(n_topics + 1))])
    counts = csr_array(rng.multinomial(400, weights @ topics))
    words, names = [*(f"w{j}" for j in range(2 * n_topics)), "the"], [f"<d{i}>" for i in range(n_topics + 1)]
    curve = Curve(np.array([10, 40]), np.array([2.0, 1.0]), np.array([0.1, 0.1]))
    returns = np.ones((2, n_topics), bool)
    returns[0, 0] = False
    stability = Stability(np.linspace(0.1, 0.5, n_topics), returns, topics * 0.9, topics * 1.2, 0.95, curve)
    ladder = Rung(2, 0.1, 0.2), Rung(4, 0.2, 0.6)
    choice = Choice(4, "A <reason>.", False, np.array([9.0, 5, 4, 3, 2]), 1.0, ladder)
    margins = dict.fromkeys(CONDITIONS, 2.0)
    return CorpusFit("c", "m", [], words, names, counts, topics, weights, margins, choice, stability)


def test_the_page_leads_with_every_topic_from_the_largest(rng, tmp_path):
    fit = replace(
        made_up(33, rng), identification="Anchors do.", omissions=["Without 'x'."], openings=["<b>Hi"]
    )
    write_fit(fit, tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    sections = re.findall(r'<section class="topic" id="topic_(\d+)">(.*?)</section>', page, re.DOTALL)
    assert [int(number) for number, _ in sections] == list(range(33, 0, -1))
    for fact in ("1 of 2 splits", "Error 0.10", "&lt;d0&gt;", "&lt;b&gt;Hi", "22.5 to 30%"):
        assert fact in sections[-1][1]
    assert "32 came back in both halves every time, 1 sometimes and 0 never" in page
    later = ["topic_1<", "A &lt;reason&gt;.", "held-out fit", "slope -0.50", "Anchors do.", "Without &#39;x"]
    assert (places := [page.index(text) for text in later]) == sorted(places)
    assert pd.read_csv(tmp_path / "trust.csv").came_back.tolist() == [1] + [2] * 32
    assert next(line.split()[0] for line in summary_lines(fit) if line.startswith("topic_")) == "topic_33"


@pytest.mark.filterwarnings("error")
def test_the_figure_is_a_journals_and_words_stay_text(rng, tmp_path):
    fit = made_up(3, rng)
    words = [r"$\bad{$", "$a", "b$", "W" * 200, *fit.words[4:]]
    for points in (None, rng.random((len(words), 2))):
        write_fit(replace(fit, words=words, points=points), tmp_path)
        pdf = (tmp_path / "report.pdf").read_bytes()
        assert (b"/MediaBox [ 0 0 468 " in pdf, b"STIXGeneral" in pdf, b"/Type3" in pdf) == (
            True,
            True,
            False,
        )


def test_a_stop_word_that_a_topic_favours_does_not_lead_it(rng):
    topics = np.array([[0.12, 0.02, 0, 0.86], [0.04, 0, 0.02, 0.94]])
    counts = csr_array((topics * [[10_000], [90_000]]).round().astype(int))
    fit = replace(made_up(2, rng), words=["the", "god", "gun", "rest"], counts=counts, topics=topics)
    assert fit.spell(fit.top_words[0]) == ["god", "the"]


def test_typical_documents_are_not_the_tiny_or_the_omitted(rng):
    lengths, shares = [2, 100, 100, 100, 10_000, 0], np.array([1, 0.95, 0.99, 0.2, 0.9, 0.5])
    counts, weights = csr_array(np.outer(lengths, [1, 0])), np.column_stack([shares, 1 - shares])
    fit = replace(made_up(2, rng), counts=counts, weights=weights, omitted=[2])
    assert fit.typical_documents(0, 9).tolist() == [1, 4, 0, 3]


@pytest.mark.parametrize(
    ("distances", "phrase"),
    [
        ([2, 1], "fits the theory"),
        ([2, 1.8], "helped less"),
        ([2, 0.2], "steeper"),
        ([0, 1e-9], "too regular"),
    ],
)
def test_the_rate_is_put_in_words(distances, phrase):
    assert phrase in wording.rate(Curve(np.array([10, 40]), np.array(distances), np.zeros(2)))


def test_a_noisy_slope_is_not_held_against_the_theory():
    curve = Curve(np.array([10, 40]), np.array([2, 1.8]), np.array([0.6, 0.72]))
    assert curve.slope_error == pytest.approx(0.5 / np.log(4))
    assert "fits the theory" in wording.rate(curve)


def test_each_diagnostic_has_its_own_picture(rng, tmp_path):
    write_fit(made_up(3, rng), tmp_path)
    sections = {
        part.split("<")[0]: part for part in (tmp_path / "report.html").read_text("utf-8").split("<h3>")
    }
    assert [
        sections[h].count("<img") for h in ("Do more documents help?", "How distinct are the topics?")
    ] == [1, 1]


def test_a_simplex_of_many_words_names_each_corners_top_words(rng):
    fit = made_up(3, rng)
    counts, topics = csr_array(np.tile(fit.counts.toarray(), 5)), np.tile(fit.topics, 5) / 5
    fit = replace(fit, counts=counts, topics=topics, words=[r"$\bad{$", *fit.words[1:]] * 5)
    draw_simplex(axes := Figure().add_subplot(), fit, rng.random((35, 2)))
    axes.figure.savefig(io.BytesIO())
    expected = [f"{k + 1}: {', '.join(fit.spell(fit.top_words[k][:3]))}" for k in range(3)]
    assert [text.get_text() for text in axes.get_legend().get_texts()] == expected


def test_each_kind_of_failed_condition_is_explained_once(rng):
    fit = made_up(2, rng)
    assert not wording.failures(fit)
    usual, faint = summary_lines(replace(fit, margins=dict.fromkeys(CONDITIONS, 0.5)))[-2:]
    assert ("usual for real corpora" in usual, "too faint" in faint) == (True, True)
