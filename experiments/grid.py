"""From a study's [model] and [[grid]] tables to its cells."""

import json
import math
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import product
from typing import Any, get_args

from topicrates.analysis.formula import check_names, evaluate, names_in, unknown
from topicrates.experiments.errors import explain
from topicrates.simulate.model import READ_BY, Model

MAX_CELLS = 100_000
SIZES = ("n_topics", "n_words", "n_docs", "doc_length")
TOKENS_PER_WORD = "tokens_per_word"  # Nn/p: the other way to give n_docs
DEFAULTS = Model().model_dump()


def _takes(name: str, kind: type) -> bool:
    annotation = Model.model_fields[name].annotation
    return kind in (annotation, *get_args(annotation))


WHOLE = {name for name in DEFAULTS if _takes(name, int)}
NUMERIC = WHOLE | {name for name in DEFAULTS if _takes(name, float)} | {TOKENS_PER_WORD}


@dataclass(frozen=True)
class Cell:
    """A model, and the values that stand for it in tables."""

    model: Model
    values: dict[str, Any]

    @property
    def key(self) -> str:
        """The cell's identity. Writing out a default, or adding a new setting, leaves it unchanged."""
        return json.dumps(self.model.model_dump(exclude_defaults=True), sort_keys=True)


def expand_grid(shared: dict[str, Any], blocks: list[dict[str, Any]]) -> list[Cell]:
    """The distinct cells of each block's product, where a block overrides the shared settings."""
    sweeps = [_as_lists({**shared, **block}) for block in blocks or [{}]]
    count = sum(math.prod(map(len, sweep.values())) for sweep in sweeps)
    if count > MAX_CELLS:
        raise ValueError(f"the grid has {count:,} cells; the limit is {MAX_CELLS:,}")
    named = list(dict.fromkeys([*SIZES, *(name for sweep in sweeps for name in sweep)]))
    cells: dict[str, Cell] = {}
    for sweep in sweeps:
        for choice in product(*sweep.values()):
            cell = _make_cell(dict(zip(sweep, choice, strict=True)), named)
            cells.setdefault(cell.key, cell)
    for name in (name for name in named if name in READ_BY):
        needs = READ_BY[name].items()
        if not any(
            all(getattr(cell.model, key) in values for key, values in needs) for cell in cells.values()
        ):
            wanted = " and ".join(f"{key} is {' or '.join(sorted(values))}" for key, values in needs)
            raise ValueError(f"{name} has no effect unless {wanted}")
    return list(cells.values())


def _as_lists(settings: dict[str, Any]) -> dict[str, list[Any]]:
    for name, value in settings.items():
        if name not in DEFAULTS and name != TOKENS_PER_WORD:
            raise ValueError(f"model: {unknown('key', name, [*DEFAULTS, TOKENS_PER_WORD])}")
        if value == []:
            raise ValueError(f"model: {name} is an empty list")
    if TOKENS_PER_WORD in settings and "n_docs" in settings:
        raise ValueError(f"model: {TOKENS_PER_WORD} sets n_docs, so give only one of them")
    return {name: value if isinstance(value, list) else [value] for name, value in settings.items()}


def _make_cell(settings: dict[str, Any], named: list[str]) -> Cell:
    try:
        values = _resolve(settings)
        tokens_per_word = values.pop(TOKENS_PER_WORD, None)
        model = Model(**values)
    except ValueError as error:
        shown = ", ".join(f"{name} = {value!r}" for name, value in settings.items())
        raise ValueError(f"model: {explain(error, Model)} (in the cell {shown})") from None
    realised = model.doc_length * model.n_docs / model.n_words
    values = {**model.model_dump(), TOKENS_PER_WORD: tokens_per_word or realised}
    return Cell(model, {name: values[name] for name in named})


def _resolve(settings: dict[str, Any]) -> dict[str, Any]:
    """Replace each formula by its value."""
    values = dict(settings)
    if TOKENS_PER_WORD in values:
        values["n_docs"] = f"{TOKENS_PER_WORD} * p / N"
    formulas = {name: text for name, text in values.items() if name in NUMERIC and isinstance(text, str)}
    try:
        order = list(TopologicalSorter({name: names_in(f) for name, f in formulas.items()}).static_order())
    except CycleError as error:
        raise ValueError(f"formulas depend on each other: {' -> '.join(error.args[1])}") from None
    for name in (name for name in order if name in formulas):
        known = {key: value for key, value in {**DEFAULTS, **values}.items() if value is not None}
        check_names(formulas[name], known)
        number = evaluate(formulas[name], known)
        if isinstance(number, str) or not math.isfinite(number):
            raise ValueError(f"{name} = {formulas[name]!r} is not a finite number")
        values[name] = round(float(number)) if name in WHOLE else float(number)
    # TOML reads 1e4 as a float.
    is_whole = {name for name in WHOLE if isinstance(values.get(name), float) and values[name].is_integer()}
    return {name: int(value) if name in is_whole else value for name, value in values.items()}
