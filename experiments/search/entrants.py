"""The estimators of a search, as entries of a study."""

from typing import Any

from topicrates.estimators.registry import ESTIMATORS
from topicrates.experiments.errors import InputError
from topicrates.experiments.plugins.finder import reference_name
from topicrates.experiments.spec.texts import as_entry

Entry = dict[str, Any]

ORACLE, ALL_RIVALS = "oracle-weights", "rivals"
# This tolerance changes its error by under 1%, and makes it several times as fast.
QUICK_ORACLE = {"name": ORACLE, "label": ORACLE, "tolerance": 1e-4}
NO_TOPICS = {"name": "corpus-frequency", "label": "no topics"}
YARDSTICKS = {ORACLE, "oracle-vertices", "corpus-frequency"}
SLOW = {"anchor-words-lp", "lda", "lda-gibbs", "nmf"}
# It stands in for the likelihood methods on the many designs that they are too slow for.
QUICK_PLSI = {"name": "plsi", "label": "plsi-quick", "init": "topic-score", "tolerance": 1e-4}
_TOTAL = {"alpha0": {"formula": "dirichlet_total"}}
_PRIOR = {"doc_topic_prior": {"formula": "max(dirichlet_total / K, 0.01)"}}  # LDA's must be positive
TOLD = {"observable-operator": _TOTAL, "tensor-power": _TOTAL, "lda": _PRIOR, "lda-gibbs": _PRIOR}


def entry(estimator: Any, is_told: bool = True) -> Entry:
    """With a label, and with the true Dirichlet parameter if it takes one and was given none."""
    given = as_entry(estimator)
    options = ", ".join(f"{name}={value}" for name, value in given.items() if name != "name")
    name = given.get("name")
    told = TOLD.get(name, {}) if is_told and isinstance(name, str) else {}
    return {"label": reference_name(name) + f"({options})" * bool(options), **told, **given}


def baselines(against: Any, own: Entry, is_told: bool) -> tuple[list[Entry], list[str]]:
    """The entries that `against` stands for, and the labels of those that are fitted on every design."""
    given = list(against) if isinstance(against, list | tuple) else [against]
    if not given:
        raise InputError("against is an empty list")
    named = [entry(each, is_told) for each in given if each != ALL_RIVALS]
    for each in named:
        each["label"] += " (baseline)" * (each["label"] == own["label"])
    taken = {*YARDSTICKS, *(each["label"] for each in [own, *named])}
    everyone = [*(entry(name, is_told) for name in ESTIMATORS), QUICK_PLSI] if ALL_RIVALS in given else []
    rivals = [each for each in everyone if each["label"] not in taken]
    fast = [each for each in rivals if each["label"] not in {*SLOW, "plsi"}]
    return named + rivals, [each["label"] for each in named + fast]
