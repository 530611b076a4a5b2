import json
import re
import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import block_diag, csr_array, save_npz

from topicrates.analysis.corpus.figure import _drawable, write_figure
from topicrates.analysis.corpus.fit import CorpusFit
from topicrates.analysis.figures import fonts
from topicrates.experiments.errors import InputError
from topicrates.experiments.fitting import fit_corpus
from topicrates.experiments.metrics.trial import match_topics
from topicrates.experiments.spec.twins import load_twin
from topicrates.experiments.spectrum import choose_k, climb_ladder, word_points
from topicrates.simulate import Model, Population, assumption_margins, draw_corpus
from topicrates.simulate.readers import read_corpus

WORDS = ["<script>x</script>", "=1+1", "NA", "$\\frac$", "漢字\x1b[2J", *(f"w{j}" for j in range(55))]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """A table whose document 3 is empty and whose word 10 is unseen, and its fit."""
    folder = tmp_path_factory.mktemp("fit")
    model = Model(n_docs=600, n_words=60, anchor_mass=0.4, n_anchors=2)
    truth, counts = draw_corpus(model, np.random.default_rng(0))
    table = pd.DataFrame(np.insert(counts.toarray(), 3, 0, axis=0), columns=WORDS)
    table.insert(10, "unseen", 0)
    table.to_csv(folder / "corpus.csv", index=False)
    return folder, truth, fit_corpus(folder / "corpus.csv", 3, folder / "out", rows="documents")


def test_tables_hold_the_topics_and_keep_every_place(fitted):
    folder, truth, text = fitted
    topics = pd.read_csv(folder / "out/topics.csv", keep_default_na=False)
    weights = pd.read_csv(folder / "out/weights.csv")
    assert list(topics) == ["word", "topic_1", "topic_2", "topic_3"]
    assert list(weights) == ["document", *topics.columns[1:]]
    assert topics.iloc[10].tolist() == ["unseen", 0, 0, 0]
    assert len(weights) == 601
    assert weights.iloc[3, 1:].tolist() == pytest.approx([1 / 3] * 3)
    assert match_topics(topics.drop(10).iloc[:, 1:].to_numpy().T, truth.topics)[2] < 0.2
    for fact in ("documents as rows", "get equal weights", "never occur get 0", "Suggested K: 3."):
        assert fact in text


def test_the_estimates_are_written_and_near_the_truth(fitted):
    folder, truth, _ = fitted
    topics = pd.read_csv(folder / "out/topics.csv").drop(10).iloc[:, 1:].to_numpy().T
    trust, words = pd.read_csv(folder / "out/trust.csv"), pd.read_csv(folder / "out/top_words.csv")
    assert trust.l1_error.sum() == pytest.approx(match_topics(topics, truth.topics)[2], rel=0.3)
    assert trust.came_back.tolist() == trust.splits.tolist() == [8] * 3
    assert set(words.topic) == set(trust.topic)
    assert ((words.low < words.rate) & (words.rate < words.high)).all()
    assert pd.read_csv(folder / "out/curve.csv").n_docs.tolist() == [37, 75, 150, 300]


@pytest.mark.parametrize(
    ("n_docs", "splits", "cause"), [(7, None, "too few to halve"), (50, 0, "--splits is 0")]
)
def test_a_fit_without_halves_says_why(n_docs, splits, cause, tmp_path, rng):
    save_npz(tmp_path / "few.npz", draw_corpus(Model(n_words=12, n_docs=n_docs, n_topics=2), rng)[1])
    assert cause in fit_corpus(tmp_path / "few.npz", 2, tmp_path / "out", splits=splits)
    assert cause in (tmp_path / "out/report.html").read_text("utf-8")
    assert pd.read_csv(tmp_path / "out/trust.csv").l1_error.isna().all()
    assert pd.read_csv(tmp_path / "out/curve.csv").empty


def test_words_stay_text(fitted):
    folder, _, text = fitted
    page = (folder / "out/report.html").read_text("utf-8")
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert 'src="data:image/png' in page
    assert pd.read_csv(folder / "out/topics.csv", keep_default_na=False).word[1:3].tolist() == ["'=1+1", "NA"]
    assert "漢字" in text
    assert "\x1b" not in text


def test_programs_get_the_exact_names(fitted):
    names = json.loads((fitted[0] / "out/names.json").read_text("utf-8"))
    corpus = read_corpus(fitted[0] / "corpus.csv")
    assert names == {"words": corpus.words, "documents": corpus.names}
    assert "=1+1" in names["words"]


def test_no_word_is_drawn_as_a_box(tmp_path, rng, monkeypatch):
    words = [
        "\U00016e40",
        "漢字",
        "ไทย",
        "شعر",
        *map(str, range(8)),
    ]  # the first is in a script that few fonts have
    truth, counts = draw_corpus(Model(n_words=12, n_docs=50), rng)
    margins = assumption_margins(Population(truth))
    points = word_points(counts, 3, rng)
    fit = CorpusFit("", "", [], words, [], counts, truth.topics, truth.weights, margins, "", "", points)
    with warnings.catch_warnings(
        action="error", category=UserWarning
    ):  # as matplotlib reports a missing glyph
        write_figure(fit, tmp_path / "report")
    monkeypatch.setattr(fonts, "fontManager", SimpleNamespace(ttflist=[]))
    assert _drawable(fit)[0].words[:5] == ["#1", "#2", "#3", "شعر", "0"]


def test_a_stray_line_is_named_and_left_out(tmp_path, rng):
    counts = draw_corpus(Model(n_words=12, n_docs=30), rng)[1].toarray()
    words = np.array([f"w{letter}" for letter in "abcdefghijkl"])
    lines = [" ".join(words.repeat(row)) for row in counts]
    (tmp_path / "corpus.txt").write_text("\n".join([*lines, "goodbye"]))
    text = fit_corpus(tmp_path / "corpus.txt", 3, tmp_path / "out")
    assert "the documents '31' (which get equal weights) and their words 'goodbye'" in text
    assert "Suggested K" in text
    page = (tmp_path / "out/report.html").read_text("utf-8")
    number, excerpt = re.findall(r"<bdi>(\d+)</bdi></b>.*?<q><bdi>([a-z ]+)", page, re.DOTALL)[0]
    assert lines[int(number) - 1].startswith(excerpt)
    assert load_twin(tmp_path / "out", 3).weights.shape == (30, 3)


def test_what_a_killed_fit_left_is_removed_by_the_next(fitted, tmp_path):
    (tmp_path / ".writing-abc").mkdir()
    (tmp_path / ".writing-abc/topics.csv").touch()
    fit_corpus(fitted[0] / "corpus.csv", 3, tmp_path)
    assert not list(tmp_path.glob(".writing-*"))


def test_a_twin_is_the_same_from_the_folder_and_from_the_corpus(fitted):
    stored, fresh = load_twin(fitted[0] / "out", None), load_twin(fitted[0] / "corpus.csv", 3)
    assert stored.topics.shape == (3, 60)
    assert stored.lengths.tolist() == [100] * 600
    assert np.array_equal(stored.topics, fresh.topics)
    assert np.array_equal(stored.weights, fresh.weights)


def test_a_twin_needs_the_right_number_of_topics(fitted):
    with pytest.raises(InputError, match="fitted with 3 topics"):
        load_twin(fitted[0] / "out", 4)
    with pytest.raises(InputError, match="give n_topics"):
        load_twin(fitted[0] / "corpus.csv", None)


@pytest.mark.parametrize("topics", [np.array([{}]), np.ones((2, 2)), np.eye(3), None])
def test_a_damaged_twin_is_refused(topics, tmp_path):
    np.savez(tmp_path / "twin.npz", topics=topics, weights=np.eye(2), lengths=[5, 5])
    if topics is None:
        (tmp_path / "twin.npz").write_bytes((tmp_path / "twin.npz").read_bytes()[:100])
    with pytest.raises(InputError, match="damaged"):
        load_twin(tmp_path, None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_topics": 1}, "from 2 to"),
        ({"n_topics": 61}, "too large"),
        ({"estimator": "best"}, "unknown estimator"),
        ({"estimator": "oracle-weights"}, "needs the truth"),
        ({"seed": -1}, "negative"),
        ({"splits": 1}, "0 or at least 2"),
        ({"corpus": "absent.csv"}, "absent.csv"),
    ],
)
def test_bad_input_writes_nothing(fitted, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        fit_corpus(**{"corpus": fitted[0] / "corpus.csv", "n_topics": 3, "out": tmp_path / "out", **options})
    assert not list(tmp_path.iterdir())


def test_a_users_file_and_another_corpus_fit_are_kept(fitted, tmp_path):
    (tmp_path / "topics.csv").write_text("mine")
    with pytest.raises(InputError, match="not written by us"):
        fit_corpus(fitted[0] / "corpus.csv", 3, tmp_path)
    assert (tmp_path / "topics.csv").read_text() == "mine"
    with pytest.raises(InputError, match="holds the results of"):
        fit_corpus(tmp_path / "topics.csv", 3, fitted[0] / "out")


def test_two_corpora_of_one_name_do_not_share_a_folder(fitted, tmp_path):
    lines = (fitted[0] / "corpus.csv").read_text("utf-8").splitlines(keepends=True)
    (tmp_path / "corpus.csv").write_text("".join(lines[:-1]), "utf-8")
    with pytest.raises(InputError, match=f"holds the results of {fitted[0] / 'corpus.csv'}, not of"):
        fit_corpus(tmp_path / "corpus.csv", 3, fitted[0] / "out")


def test_fitting_again_replaces_the_fit(fitted, tmp_path):
    for n_topics in (2, 4):
        assert "Suggested K: 3." in fit_corpus(fitted[0] / "corpus.csv", n_topics, tmp_path)
        assert len(load_twin(tmp_path, None).topics) == n_topics


def test_a_corpus_with_no_embedding_still_gets_a_report(tmp_path, rng):
    save_npz(tmp_path / "apart.npz", block_diag([rng.poisson(3, (20, 2)) for _ in range(12)], "csr"))
    assert "Suggested K: 12." in fit_corpus(tmp_path / "apart.npz", 2, tmp_path / "out", estimator="plsi")


def test_the_suggested_k_does_not_depend_on_the_fitted_one_and_auto_fits_it(tmp_path, rng):
    model = Model(n_topics=4, n_words=200, n_docs=600, topics="dirichlet", outlier_share=0.01)
    save_npz(tmp_path / "c.npz", draw_corpus(model, rng)[1])
    for n_topics in (2, 7, None):
        assert "Suggested K: 4." in fit_corpus(
            tmp_path / "c.npz", n_topics, tmp_path / f"{n_topics}", splits=0
        )
    assert len(np.load(tmp_path / "None/twin.npz")["topics"]) == 4


def test_auto_refuses_noise_alone(tmp_path, rng):
    save_npz(tmp_path / "c.npz", csr_array(rng.multinomial(50, np.full(200, 1 / 200), 1000)))
    with pytest.raises(InputError, match="no topics can be detected"):
        fit_corpus(tmp_path / "c.npz", None, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_ladder_peaks_at_the_true_k_and_is_least_reproducible_past_it(rng):
    counts = draw_corpus(Model(n_topics=4, n_words=200, n_docs=1000, topics="dirichlet"), rng)[1]
    assert choose_k(counts, rng).ladder == ()  # the gap is sharp
    rungs = {rung.n_topics: rung for rung in climb_ladder(counts, [2, 4, 16], rng)}
    assert rungs[4].gain > max(rungs[2].gain, rungs[16].gain) > 0
    assert rungs[4].distance < rungs[16].distance / 2


def test_the_drawn_vertices_lie_at_the_anchor_words(rng):
    truth, counts = draw_corpus(Model(n_words=60), rng)
    points = word_points(counts, 3, rng)
    fit = CorpusFit("", "", [], [], [], counts, truth.topics, truth.weights, {}, "", "")
    anchors = [points[words].mean(axis=0) for words in truth.anchors]
    assert fit.vertices(points) == pytest.approx(np.array(anchors), abs=0.1)


def test_real_text_is_said_to_have_no_gap(outside_data, tmp_path):
    text = fit_corpus(outside_data / "corpora/docword.kos.txt.gz", 3, tmp_path)
    assert "no sharp gap" in text
    assert "Assumption 3 on the corpus's sizes fails" in text
