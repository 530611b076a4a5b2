import optuna
import pandas as pd
import pytest
from click.testing import CliRunner

from topicrates.cli.main import main
from topicrates.experiments import InputError, run_study, stress
from topicrates.experiments.calibration.searches import PLANTED, RANGES, random_corner
from topicrates.experiments.search.space import Range, make_space
from topicrates.experiments.storage.store import existing_store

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


def test_the_command_exits_by_whether_it_found_a_failure(tmp_path, monkeypatch):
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
    assert str(tmp_path / "own.py") in (tmp_path / "out-own/worst.toml").read_text("utf-8")
    assert call("topic-score").exit_code == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ranges": {"n_word": 5}}, "did you mean 'n_words'"),
        ({"ranges": {"n_words": (9, 5)}}, "no range of numbers"),
        ({"where": "l1 > 1"}, "unknown name 'l1'"),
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
