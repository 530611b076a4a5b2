"""The designs that a search may try. A design is a dict of model settings; what it leaves out is default."""

from dataclasses import dataclass
from math import exp, isfinite, log
from typing import Any

from topicrates.analysis.formula import unknown
from topicrates.experiments.errors import InputError
from topicrates.experiments.spec.grid import (
    DEFAULTS,
    KEYS,
    NUMERIC,
    TOKENS_PER_WORD,
    WHOLE,
    is_read,
    unknown_setting,
)
from topicrates.simulate.model import Model

Design = dict[str, Any]

CHANCE_ON = 0.25  # of each optional setting, so that a design has a few of them and not a dozen
PAPERS_CONSTANTS = (0.1, 0.01, 0.3)  # c1, c2 and c3 of Assumptions 1 to 3


@dataclass(frozen=True)
class Range:
    """Numbers from `low` to `high`, evenly in the log if both are positive."""

    low: float
    high: float
    is_whole: bool = False
    is_optional: bool = False

    def suggest(self, trial: Any, name: str) -> Any:
        """A value, or None for the default."""
        share = trial.suggest_float(name, 1 - 1 / CHANCE_ON if self.is_optional else 0, 1)
        return None if share < 0 else self._at(share)

    def nearest(self, value: Any) -> Any:
        if value is None:
            return None if self.is_optional else self._at(0.5)
        return value if self.is_optional else min(max(value, self.low), self.high)

    @property
    def numbers(self) -> list[float]:
        return [self.low, self.high]

    def _at(self, share: float) -> float:
        low, high = self.low - self.is_whole / 2, self.high + self.is_whole / 2
        value = exp(log(low) + share * log(high / low)) if low > 0 else low + share * (high - low)
        value = float(f"{value:.{2 if high > 1.5 * low else 4}g}")  # short enough to read
        return min(max(round(value) if self.is_whole else value, self.low), self.high)


@dataclass(frozen=True)
class Choice:
    values: tuple[Any, ...]

    def suggest(self, trial: Any, name: str) -> Any:
        return self.values[trial.suggest_categorical(name, range(len(self.values)))]

    def nearest(self, value: Any) -> Any:
        return value if value in self.values else self.values[0]

    @property
    def numbers(self) -> list[float]:
        return [value for value in self.values if isinstance(value, int | float)]


def _optional(low: float, high: float, is_whole: bool = False) -> Range:
    return Range(low, high, is_whole, is_optional=True)


SIZES = {
    "n_topics": Range(2, 10, is_whole=True),
    "n_words": Range(100, 2000, is_whole=True),
    "doc_length": Range(10, 1000, is_whole=True),
    TOKENS_PER_WORD: Range(100, 3000, is_whole=True),
}
# Assumption 3 needs p and N above log^3 n.
PAPERS_SIZES = SIZES | {
    "n_words": Range(300, 1500, is_whole=True),
    "doc_length": Range(600, 5000, is_whole=True),
    TOKENS_PER_WORD: Range(2000, 6000, is_whole=True),
}
# A setting comes after those that decide whether it is read.
ANCHORED: dict[str, Range | Choice] = {
    "topics": Choice(("random", "dirichlet", "gamma", "lognormal", "weak-anchors", "weak-dense")),
    "topic_alpha": Range(0.03, 1),
    "topic_shape": Range(0.3, 10),
    "topic_sd": Range(0.3, 2),
    "target_beta": Range(0.03, 0.8),
    "frequencies": Choice(("flat", "zipf", "two-scale")),
    "zipf_exponent": _optional(0.5, 1.5),
    "frequency_ratio": _optional(3, 100),
    "n_anchors": _optional(1, 10, is_whole=True),
    "anchor_rarity": _optional(2, 20),
    "topic_similarity": _optional(0.3, 0.9),
    "stop_word_mass": _optional(0.1, 0.7),
    "weights": Choice(("dirichlet", "single", "logistic-normal", "clustered")),
    "alpha": _optional(0.05, 3),
    "correlation": _optional(-0.8, 0.9),
    "n_clusters": _optional(10, 30, is_whole=True),
    "cluster_concentration": _optional(3, 100),
    "rare_topic": _optional(0.03, 0.5),
    "topic_coupling": _optional(0.3, 0.9),
    "pure_share": _optional(0.01, 0.5),
    "max_weight": _optional(0.6, 0.95),
    "lengths": Choice(("equal", "bounded", "lognormal", "by-topic")),
    "length_ratio": _optional(2, 30),
    "length_sd": _optional(0.3, 1.5),
}
UNANCHORED = {"anchored_topics": _optional(0, 1, is_whole=True), "anchor_leak": _optional(0.01, 0.2)}
CONTAMINATION = {
    "burstiness": _optional(0.001, 0.1),
    "burstiness_sd": _optional(0.5, 2),
    "duplicate_share": _optional(0.005, 0.05),
    "outlier_share": _optional(0.001, 0.03),
    "outlier_length": _optional(0.1, 10),
}
CLASSES = {
    "paper": PAPERS_SIZES | ANCHORED,
    "identified": SIZES | ANCHORED | UNANCHORED,
    "contaminated": SIZES | ANCHORED | UNANCHORED | CONTAMINATION,
}
SEARCHED_BETA = {"weak-anchors", "weak-dense", "least-favourable"}  # the topics that get a target_beta
HOME = DEFAULTS | {TOKENS_PER_WORD: 500}  # the default design


@dataclass(frozen=True)
class Space:
    dimensions: dict[str, Range | Choice]

    def suggest(self, trial: Any) -> Design:
        """The design that an Optuna trial stands for."""
        design: Design = {}
        for name, dimension in self.dimensions.items():
            if _is_read(name, design):
                design[name] = dimension.suggest(trial, name)
        return _tidied(design)

    def largest(self) -> list[tuple[str, Model]]:
        """The models that take most memory, each after its sizes in words. They need not be valid."""
        ends = {name: each.numbers for name, each in self.dimensions.items() if each.numbers}
        top = HOME | {name: max(numbers) for name, numbers in ends.items()}
        lengths, models = ends.get("doc_length", [HOME["doc_length"]]), []
        # For a given number of tokens, the shortest documents are the most.
        for length in (max(min(lengths), 1), max(*lengths, 1)):
            n_docs = top["n_docs"] if "n_docs" in ends else top[TOKENS_PER_WORD] * top["n_words"] // length
            sizes = {
                "n_topics": top["n_topics"],
                "n_words": top["n_words"],
                "n_docs": n_docs,
                "doc_length": length,
            }
            text = ", ".join(f"{name} = {size:,.0f}" for name, size in sizes.items())
            models.append((text, Model.model_construct(None, **top | sizes)))
        return models

    def changed(self, design: Design) -> list[str]:
        """The settings in which a design differs from the default one, as far as the ranges allow."""
        return [name for name in design if self.reset(design, [name]) != design]

    def reset(self, design: Design, names: list[str]) -> Design:
        return _tidied(design | {name: self.dimensions[name].nearest(HOME.get(name)) for name in names})


def make_space(model_class: str, ranges: dict[str, Any], has_generator: bool) -> Space:
    """A class's space, in which `ranges` gives some settings a pair (low, high), a list, or one value."""
    if model_class not in CLASSES:
        raise InputError(unknown("class", model_class, CLASSES))
    dimensions = {
        name: each for name, each in CLASSES[model_class].items() if name in SIZES or not has_generator
    }
    if "n_docs" in ranges:
        del dimensions[TOKENS_PER_WORD]
    for name, given in ranges.items():
        if name not in KEYS and not has_generator:
            raise InputError(f"ranges: {unknown_setting(name)}")
        dimensions[name] = _dimension(name, given)
    return Space(dimensions)


def papers_condition(c1: float, c2: float, c3: float) -> str:
    """Assumptions 1 to 3, in the margins that each run records."""
    sizes = "a3_size >= 1 and a3_signal >= 1"
    return f"a1_rarest >= {c1} and min(a2_balance, a2_overlap) >= {c2} and a3_lengths >= {c3} and {sizes}"


def _dimension(name: str, given: Any) -> Range | Choice:
    if any(
        isinstance(each, float) and not isfinite(each)
        for each in (given if isinstance(given, list | tuple) else [given])
    ):
        raise InputError(f"ranges: {name} = {given} is not finite")
    if not isinstance(given, tuple) or not all(isinstance(end, int | float) for end in given):
        values = tuple(given) if isinstance(given, list | tuple) else (given,)
        if not values:
            raise InputError(f"ranges: {name} is an empty list")
        return Choice(values)
    if len(given) != 2 or not given[0] <= given[1] or (name in KEYS and name not in NUMERIC):
        raise InputError(f"ranges: {name} = {given} is no range of numbers from low to high")
    is_whole = name in WHOLE if name in KEYS else all(isinstance(end, int) for end in given)
    return Range(*given, is_whole=is_whole)


def _is_read(name: str, design: Design) -> bool:
    settings = HOME | {key: value for key, value in design.items() if value is not None}
    return settings["topics"] in SEARCHED_BETA if name == "target_beta" else is_read(name, settings)


def _tidied(design: Design) -> Design:
    """Without the settings that are default or that nothing reads. The sizes always stay."""
    return {
        name: value
        for name, value in design.items()
        if value is not None and _is_read(name, design) and (name in SIZES or value != HOME.get(name))
    }
