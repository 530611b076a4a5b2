"""What `plan` answers from: a real corpus's own curve where there is one, and else a simulation."""

from typing import Any

import numpy as np

from topicrates.experiments.errors import InputError
from topicrates.experiments.plans.curve import TooSmallError, plan_corpus
from topicrates.experiments.sizing import documents_needed
from topicrates.experiments.spec.origin import LostCorpusError, load_counts
from topicrates.experiments.spec.study import load_study
from topicrates.experiments.spec.texts import key_and_value
from topicrates.experiments.spec.twins import load_twin
from topicrates.simulate.truth import Truth

TOO_HOPEFUL = (
    "This is the answer for the simulated twin, and is likely too hopeful: real corpora have larger errors, "
    "which fall more slowly. The corpus's own curve was not used, since {}."
)


def describe_plan(settings: list[str], target: float, estimator: str, seed: int) -> str:
    """How many documents the model or the corpus of `settings` (each KEY=VALUE) needs."""
    given = dict(map(key_and_value, settings))
    if {"n_docs", "tokens_per_word"} & given.keys():
        raise InputError("the number of documents is what plan finds, so it cannot be set")
    if "corpus" in given and "generator" not in given:
        raise InputError("give a corpus with --twin")
    if "twin" not in given:
        return _simulated(given, target, estimator, seed)
    source, n_topics = str(given["twin"]), given.get("n_topics")
    if changed := sorted(given.keys() - {"twin", "n_topics"}):
        reason = f"you set {', '.join(changed)}"
    else:
        n_topics = len(load_twin(source, None).topics) if n_topics is None else n_topics
        if not isinstance(n_topics, int):
            raise InputError(f"n_topics must be a whole number; got {n_topics!r}")
        try:
            return str(plan_corpus(load_counts(source), n_topics, target, estimator=estimator, seed=seed))
        except (TooSmallError, LostCorpusError) as error:
            reason = str(error)
    return f"{_simulated(given, target, estimator, seed)}\n{TOO_HOPEFUL.format(reason)}"


def _simulated(given: dict[str, Any], target: float, estimator: str, seed: int) -> str:
    cells = load_study({"model": given}).cells
    if len(cells) > 1:
        raise InputError("plan takes one value for each setting")
    model, source = cells[0].model, cells[0].source

    def draw(n_docs: int, rng: np.random.Generator) -> Truth:
        return source.draw_truth(model.model_copy(update={"n_docs": n_docs}), rng)[0]

    if model.is_contaminated:
        raise InputError(
            "the prediction is for multinomial counts, so plan takes no burstiness, duplicates or outliers"
        )
    return str(documents_needed(draw, target, estimator=estimator, seed=seed))
