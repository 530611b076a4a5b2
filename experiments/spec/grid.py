"""From a study's [model] and [[grid]] tables to its cells."""

import json
import math
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import product
from numbers import Real
from typing import Any, get_args

import numpy as np

from topicrates.analysis.formula import SYMBOL_COLUMNS, check_names, evaluate, names_in, unknown
from topicrates.experiments.errors import explain
from topicrates.experiments.plugins.finder import PluginFinder, reference_name
from topicrates.experiments.replicate.samples import check_samples, mean_length
from topicrates.experiments.replicate.sources import Source
from topicrates.experiments.spec.entries import SourceReader
from topicrates.simulate.model import CONTAMINATION, READ_BY, READ_IF_POSITIVE, Model

MAX_CELLS = 100_000
SIZES = ("n_topics", "n_words", "n_docs", "doc_length")
TOKENS_PER_WORD = "tokens_per_word"  # Nn/p: the other way to give n_docs
CELL_NAME = "cell_name"  # stands for a cell on an axis or in a condition, and has no effect on its draws
DEFAULTS = Model().model_dump()
KEYS = [*DEFAULTS, TOKENS_PER_WORD, CELL_NAME, "generator", "twin", "corpus"]
CORPUS_KEYS = {"corpus", "n_topics", "n_docs", "doc_length", TOKENS_PER_WORD}
TWIN_KEYS = {"twin", "n_topics", "n_docs", "doc_length", *CONTAMINATION, TOKENS_PER_WORD}


def _takes(name: str, kind: type) -> bool:
    annotation = Model.model_fields[name].annotation
    return kind in (annotation, *get_args(annotation))


WHOLE = {name for name in DEFAULTS if _takes(name, int)}
NUMERIC = WHOLE | {name for name in DEFAULTS if _takes(name, float)} | {TOKENS_PER_WORD}


@dataclass(frozen=True)
class Cell:
    """A model, and the values that stand for it in tables."""

    model: Model
    source: Source
    values: dict[str, Any]
    # What the seeds come from. Writing out a default, or adding a new setting, leaves it unchanged.
    identity: str

    @property
    def key(self) -> str:
        """What the cell's rows are stored under: it changes with its generator, or its twin's data."""
        return self.identity + self.source.digest

    def meets(self, condition: str) -> bool:
        """A comparison with a setting that this cell leaves unset is false."""
        return bool(
            evaluate(condition, {name: math.nan if v is None else v for name, v in self.values.items()})
        )

    def __str__(self) -> str:
        return _shown({name: value for name, value in self.values.items() if value is not None})


def expand_grid(shared: dict[str, Any], blocks: list[dict[str, Any]], finder: PluginFinder) -> list[Cell]:
    """The distinct cells of each block's product, where a block overrides the shared settings."""
    sweeps = [_as_lists({**shared, **block}) for block in blocks or [{}]]
    count = sum(math.prod(map(len, sweep.values())) for sweep in sweeps)
    if count > MAX_CELLS:
        raise ValueError(f"the grid has {count:,} cells; the limit is {MAX_CELLS:,}")
    named = list(dict.fromkeys([*SIZES, *(name for sweep in sweeps for name in sweep)]))
    cells: dict[str, Cell] = {}
    reader = SourceReader(finder)
    for sweep in sweeps:
        for choice in product(*sweep.values()):
            cell = _make_cell(dict(zip(sweep, choice, strict=True)), named, reader)
            cells.setdefault(cell.key, cell)
    for name in named if "generator" not in named else []:
        if not any(is_read(name, vars(cell.model)) for cell in cells.values()):
            raise ValueError(f"{name} has no effect unless {_when_read(name)}")
    if any(isinstance(cell.model.alpha, tuple) for cell in cells.values()):
        for cell in cells.values():  # a table's column holds numbers or words, and not both
            cell.values["alpha"] = json.dumps(cell.model.alpha)
    return list(cells.values())


def is_read(name: str, settings: dict[str, Any]) -> bool:
    """Whether the built-in model with these settings reads the one called `name`."""
    if name in READ_IF_POSITIVE:
        return bool(settings[READ_IF_POSITIVE[name]])
    return all(settings[key] in values for key, values in READ_BY.get(name, {}).items())


def unknown_setting(name: str) -> str:
    if name in SYMBOL_COLUMNS:
        return f"write {SYMBOL_COLUMNS[name]} in place of {name}, which stands for it only in formulas"
    return unknown("setting", name, KEYS)


def _when_read(name: str) -> str:
    if name in READ_IF_POSITIVE:
        return f"{READ_IF_POSITIVE[name]} is above 0"
    return " and ".join(f"{key} is {' or '.join(sorted(values))}" for key, values in READ_BY[name].items())


def _as_lists(settings: dict[str, Any]) -> dict[str, list[Any]]:
    for name, value in settings.items():
        if name not in KEYS and "generator" not in settings:  # a generator takes the others as options
            raise ValueError(f"model: {unknown_setting(name)}")
        if value == []:
            raise ValueError(f"model: {name} is an empty list")
    if TOKENS_PER_WORD in settings and "n_docs" in settings:
        raise ValueError(f"model: {TOKENS_PER_WORD} sets n_docs, so give only one of them")
    return {name: value if isinstance(value, list) else [value] for name, value in settings.items()}


def _make_cell(settings: dict[str, Any], named: list[str], reader: SourceReader) -> Cell:
    if not isinstance(cell_name := settings.pop(CELL_NAME, ""), str):
        raise ValueError(f"model: {CELL_NAME} must be text; got {cell_name!r}")
    own = {name: value for name, value in settings.items() if name not in (*DEFAULTS, TOKENS_PER_WORD)}
    try:
        source, implied = _read_source(settings, own, reader)
        values = _resolve(implied | {name: settings[name] for name in settings if name not in own})
        tokens_per_word = values.pop(TOKENS_PER_WORD, None)
        model = Model(**values)
        if source.corpus is not None:
            check_samples(source.corpus, model)
    except ValueError as error:
        raise ValueError(f"model: {explain(error, Model)} (in the cell {_shown(settings)})") from None
    own = {name: reference_name(value) if callable(value) else value for name, value in own.items()}
    realised = model.doc_length * model.n_docs / model.n_words
    values = {
        **model.model_dump(),
        TOKENS_PER_WORD: tokens_per_word or realised,
        CELL_NAME: cell_name or None,
        **own,
    }
    identity = json.dumps(model.model_dump(exclude_defaults=True) | own, sort_keys=True)
    return Cell(model, source, {name: values.get(name) for name in named}, identity)


def _read_source(
    settings: dict[str, Any], own: dict[str, Any], reader: SourceReader
) -> tuple[Source, dict[str, Any]]:
    """The cell's source, and the settings that it implies."""
    if "twin" in own:
        for name in settings.keys() - TWIN_KEYS:
            raise ValueError(f"a twin brings its own topics, weights and lengths, so {name} has no effect")
        if not isinstance(settings.get("n_topics"), Real | None):
            raise ValueError("a twin's n_topics must be a number, and no formula")
        source = reader.twin(str(own["twin"]), settings.get("n_topics"))
        assert source.twin is not None
        (n_topics, n_words), lengths = source.twin.topics.shape, source.twin.lengths
        sizes = n_topics, n_words, lengths.size, max(round(lengths.mean()), 2)
        return source, {**dict(zip(SIZES, sizes, strict=True)), "n_anchors": 0}
    if "corpus" in own and "generator" not in own:  # a generator may have an option of this name
        for name in settings.keys() - CORPUS_KEYS:
            raise ValueError(f"a corpus is sampled as it is, so {name} has no effect")
        source = reader.corpus(str(own["corpus"]))
        assert source.corpus is not None
        (n_docs, n_words), length = source.corpus.shape, mean_length(source.corpus)
        return source, {"n_words": n_words, "n_docs": n_docs // 2, "doc_length": length, "n_anchors": 0}
    if "generator" in own:
        options = {name: value for name, value in own.items() if name != "generator"}
        if not all(isinstance(value, bool | int | float | str) for value in options.values()):
            raise ValueError("a generator's options must be numbers, words or booleans")
        return reader.generator(own["generator"], options), {}
    return Source(), {}


def _shown(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {value!r}" for name, value in settings.items())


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
        if not isinstance(number, Real | np.bool_) or not math.isfinite(number):
            raise ValueError(f"{name} = {formulas[name]!r} is not a finite number")
        values[name] = round(float(number)) if name in WHOLE else float(number)
    # TOML reads 1e4 as a float.
    is_whole = {name for name in WHOLE if isinstance(values.get(name), float) and values[name].is_integer()}
    return {name: int(value) if name in is_whole else value for name, value in values.items()}
