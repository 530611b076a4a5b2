import pytest

from topicrates.experiments import InputError, load_study
from topicrates.experiments.spec.study import shipped_studies

CLAIM = "[model]\nn_docs = [100, 200]\n[[claims]]\nname = 'c'\n"


@pytest.fixture
def load(tmp_path):
    (tmp_path / "mine.py").write_text("def fit(counts, n_topics, rng): pass\ndef short(counts): pass\n")

    def load(text, encoding="utf-8"):
        (tmp_path / "study.toml").write_text(text, encoding=encoding)
        return load_study(tmp_path / "study.toml")

    return load


@pytest.mark.parametrize("name", shipped_studies())
def test_shipped_studies_are_valid(name):
    assert load_study(name).file.title


def test_grids_that_are_not_products(load):
    study = load("""
        [model]
        n_words = [100, 4e2]
        tokens_per_word = 50
        [[grid]]
        doc_length = "p/10"
        [[grid]]
        doc_length = [10, 20]
        n_words = 100
    """)
    sizes = [(cell.model.n_words, cell.model.doc_length, cell.model.n_docs) for cell in study.cells]
    assert sizes == [(100, 10, 500), (400, 40, 500), (100, 20, 250)]


def test_writing_out_a_default_keeps_the_cell(load):
    assert load("[model]\nn_topics = 3\nalpha = 1").cells[0].key == load("model.alpha = 1.0").cells[0].key


def test_options_are_swept_and_claims_add_their_metrics(load):
    text = "estimators = [{name = 'topic-score', vertex_hunter = ['spa', 'svs']}]\n"
    study = load(text + CLAIM + "metric = 'w_mean'\nslope = 0")
    assert [method.label for method in study.methods] == [
        f"topic-score(vertex_hunter={h})" for h in ("spa", "svs")
    ]
    assert list(study.metrics) == ["l1", "w_mean"]


def test_an_options_formula_is_checked_in_a_cell_where_its_estimator_runs():
    estimator = {"name": "tensor-power", "where": "target_beta > 0", "alpha0": {"formula": "target_beta"}}
    grid = [{"n_docs": 100}, {"topics": "weak-dense", "target_beta": 0.3}]
    study = load_study({"estimators": [estimator], "grid": grid})
    assert [len(study.methods_in(cell)) for cell in study.cells] == [0, 1]


def test_a_byte_order_mark_changes_nothing(load):
    assert load("seed = 7\r\n", "utf-8-sig").file.seed == 7
    with pytest.raises(InputError, match="not UTF-8"):
        load("seed = 7", "utf-16")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("seed = ", "not valid TOML"),
        ("replicate = 3", "did you mean 'replicates'"),
        ("replicates = 0", "replicates: .* greater than or equal to 1"),
        ("replicates = 100000000", "the limit is"),
        ("model.n_doc = 5", "did you mean 'n_docs'"),
        ("model.n_docs = []", "empty list"),
        ("model.n_docs = 10.5", "n_docs: .*integer"),
        ("model.n_docs = 'q'", "unknown name 'q'"),
        ("[model]\nn_docs = 'p'\nn_words = 'n'", "depend on each other"),
        ("model = {twin = 'counts.csv', n_topics = 'p/4'}", "a twin's n_topics must be a number"),
        ("model.length_sd = 2", "no effect unless lengths is lognormal"),
        ("[model]\ntopics = 'weak-dense'\ntarget_beta = 2", "feasible range"),
        ("estimators = ['topicscore']", "did you mean 'topic-score'"),
        ("estimators = ['topic-score', 'topic-score']", "used twice"),
        ("estimators = [{name = 'topic-score', merge_below = 'x'}]", "merge_below must be"),
        ("estimators = ['gone.py:fit']", "cannot load gone.py:fit"),
        ("estimators = ['mine.py:other']", "unknown function 'other'"),
        ("estimators = ['mine.py:short']", "cannot be called as"),
        ("metrics = ['l2']", "unknown metric 'l2'"),
        (CLAIM, "exactly one of"),
        (CLAIM + "slop = 0.5", "did you mean 'slope'"),
        (CLAIM + "slope = 0.5\nestimator = 'lda'", "no estimator with the label 'lda'"),
        (CLAIM + "slope = 0.5\nagainst = 'p'", "not identified"),
        (CLAIM + "slope = 0.5\nwhere = 'l1 < 1'", "unknown name 'l1'"),
        (CLAIM + "slope = 0.5\nwhere = 'n > 1000'", "no cell meets"),
        (CLAIM + "slope = 0.5\nexpect = 'loose'", "expect must be"),
        ("[[claims]]\nname = '../c'\nlevel = 1", "name: String should match"),
    ],
)
def test_mistakes_are_named(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"level": 3.0, "margin": 5.0}, "for 5%, write 0.05"),
        ({"slope": 0.5, "statistic": 0.9}, "needs at least 50 replicates"),
        ({"slope": 0.5, "statistic": 0.99}, "needs at least 500 replicates"),
        ({"slope": 0.5, "where": "n > 0 or frequencies == 'Zipf'"}, "did you mean 'zipf'"),
        ({"slope": 0.5, "where": "frequencies != 'Zipf' and beta > 0"}, "did you mean 'zipf'"),
        ({"slope": 0.5, "series": ["frequencies == 1"]}, "mixes words with numbers"),
        ({"slope": 0.5, "against": "frequencies"}, "not a number"),
        ({"level": 1.0, "relative_to": ["topic-score"]}, "the claim's own estimator"),
    ],
)
def test_claims_that_could_not_be_judged_are_refused(claim, message):
    model = {"n_docs": [100, 1000], "frequencies": ["flat", "zipf"]}
    with pytest.raises(InputError, match=message):
        load_study({"model": model, "claims": [{"name": "c", **claim}]})


def test_a_function_among_the_options_is_labelled_by_its_name():
    def fit(counts, n_topics, rng, transform):
        raise NotImplementedError

    study = load_study({"estimators": [{"name": fit, "transform": [sorted, shipped_studies]}]})
    assert [method.label for method in study.methods] == [
        "fit(transform=sorted)",
        "fit(transform=shipped_studies)",
    ]
