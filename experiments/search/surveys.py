"""The searches behind two shipped studies, whose files they write: `worst-cases` and `beta-search`.

Run as `python -m topicrates.experiments.search.surveys STUDIES_DIR SEARCHES_DIR`.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from topicrates.analysis.formula import evaluate
from topicrates.estimators.registry import ESTIMATORS
from topicrates.experiments.execution.memory import affordable_workers
from topicrates.experiments.search.bench import Bench, Measurement, open_bench
from topicrates.experiments.search.entrants import QUICK_ORACLE, SLOW, TOLD, YARDSTICKS
from topicrates.experiments.search.hunt import is_in_class, stress
from topicrates.experiments.search.space import PAPERS_CONSTANTS, SIZES, Design, make_space, papers_condition
from topicrates.experiments.search.steps import confirm, explore
from topicrates.experiments.spec.study import load_study

HEADER = (
    "# `make searches` writes this file. Its seed is not that of the searches, so a design that was chosen\n"
    "# for an unlucky corpus is measured here on new ones.\n"
)
USUAL_SIZES = {
    "n_topics": (2, 6),
    "n_words": (100, 300),
    "doc_length": (20, 300),
    "tokens_per_word": (200, 1000),
}
SLOW_SIZES = {"n_topics": (2, 4), "n_words": (30, 50), "doc_length": (20, 300), "tokens_per_word": (200, 500)}
SHARP = "K * sqrt(2 * K / (3.14159 * tokens_per_word))"
BETAS = [0.4, 0.2, 0.1, 0.05]
# Sizes at which even the least beta can meet Assumption 3.
BETA_RANGES = {
    "topics": ["weak-anchors", "weak-dense"],
    "target_beta": BETAS[-1],
    "n_words": (500, 700),
    "doc_length": (8000, 30_000),
    "tokens_per_word": (30_000, 50_000),
}


def worst_cases(folder: Path) -> dict[str, Any]:
    """Each estimator on its own worst design, and Topic-SCORE on its worst inside the paper's assumptions."""
    found = {
        "topic-score, in the paper's class": (
            "topic-score",
            stress("topic-score", out=folder / "paper", model_class="paper", trials=200),
        )
    }
    for name in (name for name in ESTIMATORS if name not in YARDSTICKS):
        ranges, trials = (SLOW_SIZES, 40) if name in SLOW else (USUAL_SIZES, 80)
        # No ratio reaches this limit, so only failures are shrunk.
        found[name] = name, stress(name, out=folder / name, ranges=ranges, trials=trials, limit=1e9)
    own = [
        {"name": name, "label": label, **TOLD.get(name, {}), "where": _only(search.worst.design)}
        for label, (name, search) in found.items()
    ]
    constant = worst_in_class(_Constant, {}, folder / "constant")
    own.append({"name": "topic-score", "label": "topic-score, largest constant", "where": _only(constant)})
    failing = [
        label
        for label, (_, search) in found.items()
        if search.weaknesses and search.weaknesses[-1].worst.failures
    ]
    return {
        "title": "The worst design that a search found for each estimator",
        "description": (
            "For each estimator, a search looked for the design on which its ℓ¹ error is the largest "
            "multiple of that of oracle-weights, which is told the true weights. This study fits each "
            "estimator to its own worst design, so compare it with oracle-weights and not with the other "
            "estimators. The searches were short and used small corpora, the smallest for the slow "
            "methods. They covered all models in which the topics are identified, and many of those break "
            "an estimator's own assumptions. Two more searches kept Topic-SCORE inside the paper's "
            "assumptions. The claim is about the second of them, which compared its error with "
            "K√(2Kp/(πNn)), the value that our lower bound approaches in large corpora. The searches also "
            "found designs on which these estimators give no answer: "
            f"{', '.join(failing) or 'none'}."
        ),
        "order": 60,
        "seed": 2,
        "estimators": [QUICK_ORACLE, *own],
        "grid": [*(search.worst.design for _, search in found.values()), constant],
        "comparisons": [
            {
                "name": "worst",
                "title": "ℓ¹ error on the worst design, as a multiple of the error with the weights known",
                "panels": [{"title": "Each estimator on its own worst design", "against": "estimator"}],
            }
        ],
        "claims": [
            {
                "name": "constant",
                "title": "In the paper's models, is Topic-SCORE's error always within twice the lower bound?",
                "origin": "ours",
                "estimator": own[-1]["label"],
                "metric": f"l1 / ({SHARP})",
                "against": "weights",
                "y_label": "ℓ¹ error over the sharp lower bound",
                "max_level": 2.0,
                "expect": "violated",
            }
        ],
    }


def worst_in_class(kind: type[Bench], ranges: dict[str, Any], folder: Path) -> Design:
    """Inside the paper's assumptions, the design on which Topic-SCORE does worst on a `kind` of bench."""
    study = load_study({"name": "search", "estimators": ["topic-score", QUICK_ORACLE, "corpus-frequency"]})
    condition, space = papers_condition(*PAPERS_CONSTANTS), make_space("paper", ranges, False)
    with open_bench(
        study, folder, affordable_workers(study, -1), {}, condition, partial(is_in_class, "paper")
    ) as plain:
        bench = kind(**vars(plain))
        confirmed = confirm(bench, explore(bench, space, 120, 1, lambda _count: None))
    return max((each for each in confirmed if not each.flaw), key=lambda each: each.ratio().estimate).design


class _Constant(Bench):
    """A bench on which the baseline is the sharp value of the lower bound."""

    def measure(self, designs: Sequence[Design], replicates: range) -> list[Measurement]:
        return [
            replace(each, baseline=np.full(each.errors.size, evaluate(SHARP, each.design)))
            for each in super().measure(designs, replicates)
        ]


class _Growth(Bench):
    """A bench on which a design's baseline is the same estimator, at the largest beta."""

    def measure(self, designs: Sequence[Design], replicates: range) -> list[Measurement]:
        weak = super().measure(designs, replicates)
        strong = super().measure([design | {"target_beta": BETAS[0]} for design in designs], replicates)
        return [
            replace(low, baseline=high.errors, flaw=low.flaw or high.flaw or "".join(high.failures))
            for low, high in zip(weak, strong, strict=True)
        ]


def beta_search(folder: Path) -> dict[str, Any]:
    steepest = worst_in_class(_Growth, BETA_RANGES, folder)
    hardest = {name: steepest[name] for name in SIZES} | {"topics": "least-favourable", "weights": "single"}
    claim = {
        "source": "Conjecture",
        "origin": "ours",
        "against": "1/target_beta",
        "max_slope": 1.0,
        "margin": 0.1,
        "figure": "steepest",
    }
    return {
        "title": "A search for the models on which a weak signal costs most",
        "description": (
            "The signal β measures how far the topics differ. The paper conjectures that on the hardest "
            "models, every estimator's error grows as 1/β when β falls. We searched 120 families of "
            "models, all with anchor words and inside the paper's assumptions, for the one on which "
            "Topic-SCORE's ℓ¹ error grows most as β falls from 0.4 to 0.05. This study measures that "
            "growth on new corpora, beside the growth of our proven lower bound at the same sizes. Slower "
            "growth does not refute the conjecture, since a harder family may lie outside the search."
        ),
        "order": 61,
        "seed": 2,
        "grid": [design | {"target_beta": BETAS} for design in (steepest, hardest)],
        "claims": [
            {
                "name": "steepest",
                "title": "On the hardest family found, does Topic-SCORE's error grow no faster than 1/β?",
                "where": "topics != 'least-favourable'",
                **claim,
            },
            {
                "name": "lower-bound",
                "title": "At the same sizes, does the lower bound grow no faster than 1/β?",
                "metric": "l1_bayes_floor",
                "where": "topics == 'least-favourable'",
                **claim,
            },
        ],
    }


def _only(design: Design) -> str:
    return " and ".join(f"{name} == {design[name]}" for name in SIZES)


if __name__ == "__main__":
    studies, searches = map(Path, sys.argv[1:])
    for name, survey in {"worst-cases": worst_cases, "beta-search": beta_search}.items():
        (studies / f"{name}.toml").write_text(
            HEADER + tomli_w.dumps(survey(searches / name)), encoding="utf-8"
        )
