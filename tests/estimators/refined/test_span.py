import numpy as np
import pytest
from helpers import assert_distributions, corpus_of, expected_counts, l1, truth_of
from scipy.sparse import csr_array, vstack

from topicrates.estimators import TopicScoreRefined
from topicrates.estimators.corpus import Corpus, check_counts
from topicrates.estimators.geometry.cloud import Clouds
from topicrates.estimators.spectral.decomposition import Decomposition
from topicrates.estimators.spectral.span import find_span
from topicrates.estimators.spectral.spectral_noise import noise_edge
from topicrates.estimators.spectral.squares import square_sums
from topicrates.experiments.fitting import fit_corpus

DESIGN = {"n_topics": 4, "n_words": 600, "n_docs": 4000, "doc_length": 80}


def span_of(counts, n_topics=4):
    return find_span(Corpus.of(check_counts(counts)), n_topics, np.random.default_rng(0))


def fit(counts):
    return TopicScoreRefined(4, random_state=0).fit(counts)


def strays(kind, counts):
    """Up to 5% more tokens for a corpus of DESIGN."""
    rng = np.random.default_rng(1)
    laws = rng.dirichlet(np.full(600, 0.03), 200)
    rows = {
        "one long": lambda: rng.multinomial([16_000], laws[0]),
        "each its own": lambda: rng.multinomial(80, laws),
        "one vocabulary": lambda: rng.multinomial([80] * 200, laws[0]),
        "short, one vocabulary": lambda: rng.multinomial([10] * 1600, laws[0]),
        "copies": lambda: counts[[0] * 120],
        "copies of many": lambda: counts[np.repeat(np.arange(20), 10)],
        "near-copies": lambda: rng.binomial(counts[[0] * 200].toarray(), 0.8),
    }
    return csr_array(rows[kind]())


@pytest.mark.parametrize(
    "kind",
    [
        "one long",
        "each its own",
        "one vocabulary",
        "short, one vocabulary",
        "copies",
        "copies of many",
        "near-copies",
    ],
)
def test_strays_are_named_and_cost_little(kind):
    truth, counts = corpus_of(**DESIGN)
    extra = strays(kind, counts)
    model = fit(vstack([counts, extra]))
    assert l1(model.components_, truth.topics) < 1.1 * l1(fit(counts).components_, truth.topics)
    assert model.has_gap_
    assert (model.discounted_docs_ >= 4000).sum() > 0.9 * extra.shape[0]
    assert (model.discounted_docs_ < 4000).sum() <= 3


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"lengths": "lognormal", "length_sd": 1.4, "frequencies": "zipf"},
        {"rare_topic": 0.03, "weights": "single", "anchor_mass": 0.6},
        {"doc_length": 2, "n_docs": 100_000, "n_words": 50},
        {"doc_length": 20_000, "n_docs": 12},
        {"n_words": 12, "n_anchors": 1},
        {"burstiness": 0.005},
    ],
)
def test_clean_corpora_have_a_gap_and_stay_whole(settings):
    span = span_of(corpus_of(**DESIGN | settings)[1])
    assert span.has_gap
    assert span.corpus.kept_docs.all()


def test_noiseless_input_stays_whole():
    span = span_of(expected_counts(truth_of(n_topics=4, n_words=100, n_docs=200, weights="single")))
    assert span.has_gap
    assert span.corpus.kept_docs.all()


@pytest.mark.parametrize("n_topics", [2, 3, 5])
def test_a_wrong_number_of_topics_has_no_gap_and_costs_no_document(n_topics):
    span = span_of(corpus_of(**DESIGN, weights="single")[1], n_topics)
    assert not span.has_gap
    assert span.corpus.kept_docs.all()


def test_chance_copies_stay_beside_an_outlier():
    counts = corpus_of(n_topics=4, n_words=50, n_docs=50_000, doc_length=3)[1]
    span = span_of(vstack([counts, csr_array(np.eye(50)[[30]] * 5000)]))
    assert len(np.unique(counts.toarray(), axis=0)) < 25_000
    assert not span.corpus.kept_docs[-1]
    assert span.corpus.kept_docs.mean() > 0.9999


def test_rows_keep_their_places_and_words_may_lose_every_token():
    truth, counts = corpus_of(**DESIGN)
    padded = np.pad(counts.toarray(), ((2, 0), (20, 0)))  # row 0 stays empty
    padded[1, :40] = 400
    span, model = span_of(padded), fit(padded)
    assert span.corpus.counts.shape == (4000, 620)
    assert span.corpus.frequencies.min() > 0
    assert np.isfinite(Clouds.of(span).words.points.T).all()
    assert model.discounted_docs_.tolist() == [1]
    assert_distributions(model.components_, (4, 620))
    assert l1(model.components_[:, 20:], truth.topics) < 1.1 * l1(fit(counts).components_, truth.topics)


def test_rare_words_that_meet_raise_no_singular_value():
    padded = np.pad(corpus_of(**DESIGN)[1].toarray(), ((0, 0), (0, 30)))
    padded[np.arange(30) // 3, 600 + np.arange(30)] = 1
    decomposition = Decomposition.of(Corpus.of(check_counts(padded)), 4, np.random.default_rng(0))
    assert decomposition.merged.n_words == 600
    assert not decomposition.has_excess


def test_the_edge_and_its_scatter_are_those_of_normal_noise():
    corpus, rng = Corpus.of(check_counts(np.ones((300, 60)))), np.random.default_rng(0)
    tops = np.linalg.norm(rng.normal(size=(300, 300, 60)), 2, axis=(1, 2)) ** 2
    edge = noise_edge(corpus, 300)
    scatter = noise_edge(corpus, 300, 1) - edge
    assert tops.std() == pytest.approx(scatter, rel=0.15)
    assert edge - 1.5 * scatter < tops.mean() < edge  # the law of Tracy and Widom has a negative mean


def test_square_sums_agree_with_dense_arithmetic():
    rng = np.random.default_rng(0)
    dense, by_doc, by_word = rng.poisson(1, (7, 5)), rng.random(7), rng.random(5)
    squares = by_doc[:, None] * dense**2 / by_word
    rows, columns = square_sums(check_counts(dense), by_doc, by_word)
    np.testing.assert_allclose(np.r_[rows, columns], np.r_[squares.sum(axis=1), squares.sum(axis=0)])


@pytest.mark.parametrize("settings", [{}, {"burstiness": 0.01, "lengths": "lognormal"}])
def test_the_words_points_have_the_stated_variance(settings):
    truth, counts = corpus_of(**DESIGN | {"n_docs": 10_000} | settings)
    span = span_of(counts)
    root = np.sqrt(counts.sum(axis=0) / counts.sum())[:, None]
    points = root * Clouds.of(span).words.points.T
    residuals = np.linalg.lstsq(truth.topics.T / root, points)[1]
    assert residuals.mean() / 600 == pytest.approx(1, abs=0.15)


def test_a_fit_names_the_documents(tmp_path):
    counts = corpus_of(n_words=60, n_docs=300)[1].toarray()
    counts[7] = 1000 * (np.arange(60) > 55)
    lines = [",".join(["name", *(f"w{j}" for j in range(60))])]
    lines += [",".join([f"doc{i}", *map(str, row)]) for i, row in enumerate(counts)]
    (tmp_path / "counts.csv").write_text("\n".join(lines))
    summary = " ".join(fit_corpus(tmp_path / "counts.csv", 3, tmp_path / "fit").split())
    assert "fitted without 1 of the documents" in summary
    assert "'doc7'" in summary
    assert "fitted without 1 of the documents" in (tmp_path / "fit" / "report.html").read_text()
