"""A method: an estimator with its options, as a study names it."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from topicrates.analysis.formula import check_names, evaluate
from topicrates.estimators.registry import EXTRAS, make_estimator
from topicrates.experiments.plugins.plugin import Plugin
from topicrates.simulate.model import Model
from topicrates.simulate.truth import Floats, Truth


@dataclass(frozen=True)
class Method:
    """A built-in estimator's `name`, or a `plugin`, with options. `label` stands for it in tables."""

    label: str
    name: str
    options: dict[str, Any]
    plugin: Plugin | None = None
    where: str | None = None

    @property
    def chooses_k(self) -> bool:
        """A study file says "auto", since TOML has no None."""
        return self.options.get("n_topics", "given") in ("auto", None)

    def check(self, model: Model) -> None:
        """Raise ValueError for a bad formula, or for options that a built-in estimator does not take."""
        arguments = self._arguments(model)
        try:
            if self.plugin is None and (self.options or self.name in EXTRAS):  # else it need not be imported
                make_estimator(self.name, **arguments)
        except ImportError as error:
            raise ValueError(f"{self.name}: {error}") from None

    def _arguments(self, model: Model) -> dict[str, Any]:
        """A cell's options, with the true K unless they give another, or None if the method chooses it."""
        options = {name: _in_cell(value, model) for name, value in self.options.items()}
        return {**options, "n_topics": None if self.chooses_k else options.get("n_topics", model.n_topics)}

    def fit(
        self, counts: csr_array, model: Model, truth: Truth | None, rng: np.random.Generator
    ) -> tuple[Any, Floats]:
        """The fitted estimator (None for a function) and its topics."""
        options = self._arguments(model)
        if self.plugin is None:
            estimator = make_estimator(self.name, **{"random_state": rng, **options})
            seen = {option: getattr(truth, part) for option, part in estimator.truth_options.items()}
            # Who knows W knows which documents have none.
            if truth and "weights" in estimator.truth_options.values():
                counts = truth.own_rows(counts)
            return estimator, estimator.set_params(**seen).fit(counts).components_
        # Users' code gets a copy, so that the next estimator sees the same corpus whatever it does.
        target, n_topics = self.plugin.load(), options.pop("n_topics")
        counts = counts.astype(np.promote_types(counts.dtype, np.int64))
        if not inspect.isclass(target):
            return None, _as_topics(target(counts, n_topics, rng, **options), n_topics, counts.shape[1])
        offered = {"n_topics": n_topics, "n_components": n_topics, "random_state": int(rng.integers(2**31))}
        taken = {name: offered[name] for name in inspect.signature(target).parameters if name in offered}
        fitted: Any = target(**{**taken, **options})
        fitted.fit(counts)
        # scikit-learn's own topic models leave components_ unscaled.
        return fitted, _as_topics(fitted.components_, n_topics, counts.shape[1], rescale=True)


def _in_cell(value: Any, model: Model) -> Any:
    """`value`, or for { formula = "..." } the formula's value in the model's settings."""
    if not (isinstance(value, dict) and list(value) == ["formula"]):
        return value
    settings = model.model_dump(exclude_none=True) | {"dirichlet_total": model.dirichlet_total}
    check_names(str(value["formula"]), settings)
    if np.ndim(result := evaluate(str(value["formula"]), settings)):
        raise ValueError(f"formula {value['formula']!r} gives several numbers, not one")
    number = float(result)
    return int(number) if number.is_integer() else number


def _as_topics(result: Any, n_topics: int | None, n_words: int, rescale: bool = False) -> Floats:
    if result is None:
        raise ValueError("the estimator returned None, not K x p topics")
    topics = np.asarray(result.toarray() if hasattr(result, "toarray") else result, dtype=np.float64)
    if topics.shape != (len(np.atleast_2d(topics)) if n_topics is None else n_topics, n_words):
        wanted = n_topics, n_words
        advice = "; transpose them, so that each row is a topic" * (topics.shape[::-1] == wanted)
        raise ValueError(f"wrong shape: topics must be K x p = {wanted}, not {topics.shape}{advice}")
    if not np.isfinite(topics).all():
        raise ValueError("the topics hold NaN or infinite values")
    totals = topics.sum(axis=1, keepdims=True)
    if (is_wrong := totals <= 0 if rescale else np.abs(totals - 1) > 1e-3).any():
        raise ValueError(f"each topic must sum to one, but one sums to {totals[is_wrong][0]:.4g}")
    return topics / totals if rescale else topics
