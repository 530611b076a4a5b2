import shutil

import numpy as np
import optuna
import pandas as pd
import pytest
from click.testing import CliRunner

from topicrates.cli.main import main
from topicrates.estimators.registry import ESTIMATORS, estimator_class
from topicrates.experiments import InputError, load_study, run_study, stress
from topicrates.experiments.calibration.searches import PLANTED, RANGES, random_corner
from topicrates.experiments.search import steps
from topicrates.experiments.search.entrants import baselines, entry
from topicrates.experiments.search.space import Range, make_space
from topicrates.experiments.search.steps import CONFIRMING, EXPLORING
from topicrates.experiments.spec.grid import expand_grid
from topicrates.experiments.storage.store import existing_store
from topicrates.simulate import Model, draw_corpus

SMALL = {"n_topics": (2, 4), "n_words": (50, 100), "doc_length": (30, 300), "tokens_per_word": 1000}
CORNER = {"n_topics": [4, 4], "doc_length": [120, 400]}
OWN = """
from topicrates.estimators import TopicScore
from topicrates.simulate import Truth

def fragile(counts, n_topics, rng):
    if n_topics == 2:
        raise RuntimeError("two topics")
    return TopicScore(n_topics, random_state=rng).fit(counts).components_

def draw(model, rng, sparsity):
    topics = rng.dirichlet([sparsity] * model.n_words, model.n_topics)
    return Truth(topics, rng.dirichlet([0.3] * model.n_topics, model.n_docs), model.doc_length)
"""


def test_a_planted_weakness_is_found_shrunk_replayed_and_resumed(tmp_path, monkeypatch):
    def search():
        planted = {"name": f"{PLANTED}:wasteful", "label": "planted", "corner": CORNER}
        return stress(planted, "topic-score", out=tmp_path / "out", trials=40, ranges=SMALL)

    def n_rows():
        store, plan = existing_store(tmp_path / "out/search")
        return len(store.rows(plan.recipes.values()))

    first, stored = search(), n_rows()
    [weakness] = first.weaknesses
    assert set(weakness.drivers) == {"n_topics", "doc_length"}
    assert [reset.ratio().estimate for reset in weakness.drivers.values()] == pytest.approx([1, 1], abs=0.01)
    assert weakness.simplest.ratio().estimate == pytest.approx(2**0.5, rel=0.15)
    assert (str(search()), n_rows()) == (str(first), stored)
    monkeypatch.chdir(tmp_path / "out/search")
    replayed = run_study(tmp_path / "out/worst.toml", tmp_path / "replay")
    means = replayed.results.runs.query("cell == 0").groupby("estimator")["l1"].mean()
    assert means["planted"] / means["topic-score"] == pytest.approx(
        pd.read_csv(tmp_path / "out/worst.csv")["ratio"][0]
    )
    assert replayed.findings[0].verdict == "violated"
    assert replayed.results.runs["cell_name"][0] == "weakness 1"
    assert "Before it was simplified, the design had" in str(first)
    assert f"Left out {sum(bool(each.flaw) for each in first.trials)} that" in str(first)


def test_the_command_exits_by_whether_it_found_a_failure(tmp_path, tmp_path_factory, monkeypatch):
    def call(estimator, *more):
        ranges = ["--range=n_topics=2:3", "--range=n_words=50", "--range=tokens_per_word=500,600", *more]
        arguments = [
            "stress",
            estimator,
            "--against=topic-score",
            "--trials=10",
            f"--out=out-{estimator[:3]}",
        ]
        return CliRunner().invoke(main, [*arguments, *ranges], catch_exceptions=False)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(OWN)
    found = call("own.py:fragile", "--generator=own.py:draw", "--range=sparsity=0.05:0.2")
    assert found.exit_code == 1
    assert (
        "with n_topics = 2, own.py:fragile fails on 10 of 10 corpora (error: RuntimeError: two topics)"
        in found.output
    )
    assert "This was measured at n_words = 50, doc_length = 100" in found.output
    moved = shutil.copy(tmp_path / "out-own/worst.toml", tmp_path_factory.mktemp("moved"))
    assert load_study(moved).methods[0].plugin.home == str(tmp_path / "own.py")
    assert call("topic-score(vertex_hunter=spa)").exit_code == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ranges": {"n_word": 5}}, "did you mean 'n_words'"),
        ({"ranges": {"n_words": (9, 5)}}, "no range of numbers"),
        ({"ranges": {"n_words": (100, 10**7)}}, "n_words = 10,000,000, .* needs about"),
        ({"ranges": {"n_docs": [100, 10**12]}}, "needs about"),
        ({"ranges": {"tokens_per_word": (100, np.inf)}}, "not finite"),
        ({"where": "l1 > 1"}, "unknown name 'l1'"),
        ({"model_class": "paper", "constants": (0.1, np.nan, 0.3)}, "constants must be finite"),
        ({"where": "topics > 1"}, "where: .* mixes words with numbers"),
        ({"where": "tokens_per_word > 1", "ranges": {"n_docs": 300}}, "unknown name 'tokens_per_word'"),
        ({"model_class": "contaminated", "ranges": {"burstiness": "x"}}, "unknown name 'x'"),
        (
            {"ranges": {"n_anchors": 0, "weights": "logistic-normal", "pure_share": 0.0, "topics": "random"}},
            "outside the class",
        ),
        ({"ranges": SMALL, "against": "corpus-frequency"}, "the baseline learns nothing"),
    ],
)
def test_a_search_that_could_prove_nothing_is_refused(options, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        stress("topic-score", out=tmp_path, trials=2, **options)


def test_ranges_are_kept_and_the_planted_corner_has_its_share(rng):
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    space = make_space("identified", RANGES, has_generator=True)
    designs = pd.DataFrame([space.suggest(study.ask()) for _ in range(3000)])
    assert all(designs[name].between(*ends).all() for name, ends in RANGES.items())
    shares = [
        pd.concat([designs[n].between(*ends) for n, ends in random_corner(rng).items()], axis=1)
        .all(axis=1)
        .mean()
        for _ in range(20)
    ]
    assert sum(shares) / 20 == pytest.approx(0.03, abs=0.006)
    assert (Range(4, 9).nearest(3), Range(4, 9, is_optional=True).nearest(3)) == (4, 3)


def test_the_best_baseline_counts_and_one_that_fails_is_left_out_and_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(OWN)
    ranges = SMALL | {"n_topics": 2, "topics": "random", "weights": "dirichlet", "pure_share": 0.0}
    search = stress("lsi", ["own.py:fragile", "tsvd", "tensor-power"], out="out", trials=4, ranges=ranges)
    assert "baselines failed or ran out of time: own.py:fragile on 4." in str(search)
    store, plan = existing_store(tmp_path / "out/search")
    replicates = {row.key[2] for row in store.rows([plan.recipes["own.py:fragile"]])}
    assert replicates == {EXPLORING[0], CONFIRMING[0]}
    for measured in search.confirmed:
        [cell] = expand_grid({}, [measured.design], None)
        means = {
            label: np.mean([row.outcome.values["l1"] for row in rows])
            for label in ("tsvd", "tensor-power")
            for rows in [
                [
                    r
                    for r in store.rows([plan.recipes[label]])
                    if r.key[1] == cell.key and r.key[2] in CONFIRMING
                ]
            ]
        }
        assert measured.baseline.mean() == pytest.approx(means[measured.rival]) == min(means.values())
    [weakness] = search.weaknesses
    assert weakness.simplest.rival == "tensor-power"
    replayed = (
        run_study("out/worst.toml", "replay")
        .results.runs.query("cell == 0")
        .groupby("estimator")["l1"]
        .mean()
    )
    assert replayed["lsi"] / replayed["tensor-power"] == pytest.approx(weakness.simplest.ratio().estimate)


def test_rivals_are_all_that_do_not_see_the_truth_and_the_slow_ones_do_not_screen():
    entries, screen = baselines(["rivals", "lda"], entry("topic-score"), is_told=True)
    blind = {name for name in ESTIMATORS if not estimator_class(name)(n_topics=2).truth_options}
    assert {each["name"] for each in entries} == blind - {"topic-score", "corpus-frequency"}
    assert {each["label"] for each in entries} - set(screen) == {
        "lda-gibbs",
        "nmf",
        "plsi",
        "anchor-words-lp",
    }


@pytest.mark.parametrize(
    ("settings", "total", "prior"),
    [
        ({"alpha": 3.0}, 12, 3),
        ({"alpha": 0.2, "rare_topic": 0.5}, 0.7, 0.175),
        ({"weights": "single"}, 0, 0.01),
    ],
)
def test_the_moment_methods_and_lda_are_told_the_same_dirichlet_parameter(settings, total, prior, rng):
    model = Model(n_topics=4, n_words=40, n_docs=200, **settings)
    truth, counts = draw_corpus(model, rng)
    entries = [entry("tensor-power"), entry({"name": "lda", "max_steps": 1})]
    moments, lda = (m.fit(counts, model, truth, rng)[0] for m in load_study({"estimators": entries}).methods)
    assert (moments.alpha0, lda.doc_topic_prior) == pytest.approx((total, prior))


def test_each_round_of_a_long_search_has_its_own_designs_and_suspects(tmp_path, monkeypatch):
    monkeypatch.setattr(steps, "ROUND", 4)
    search = stress("topic-score", "topic-score", out=tmp_path, trials=10, ranges=SMALL)
    assert len({repr(each.design) for each in search.trials}) == 10
    assert len(search.confirmed) == steps.N_CANDIDATES


def test_a_condition_on_an_unset_setting_an_option_in_a_list_and_a_long_seed(tmp_path):
    baseline = {"name": "topic-score", "vertex_hunter": ["spa"]}
    options = {"trials": 2, "ranges": SMALL, "where": "target_beta > 0.1", "seed": 2**40, "jobs": 1}
    search = stress("topic-score", baseline, out=tmp_path, **options)
    assert [each.design["target_beta"] > 0.1 for each in search.trials] == [True, True]
    assert load_study(tmp_path / "worst.toml").methods[1].label == search.worst.rival
