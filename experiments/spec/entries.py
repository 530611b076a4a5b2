"""The entries of a study that may name users' code or data: estimators, metrics, claims and models."""

import hashlib
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from topicrates.analysis import zips
from topicrates.analysis.formula import names_in, unknown
from topicrates.analysis.report import Outputs
from topicrates.analysis.results import RECORDED
from topicrates.estimators.registry import ESTIMATORS
from topicrates.experiments.errors import InputError
from topicrates.experiments.metrics.registry import METRICS
from topicrates.experiments.plugins import questions
from topicrates.experiments.plugins.finder import PluginFinder, is_file, is_reference, reference_name
from topicrates.experiments.plugins.plugin import Plugin
from topicrates.experiments.replicate.methods import Method
from topicrates.experiments.replicate.sources import Source
from topicrates.experiments.spec.origin import load_counts
from topicrates.experiments.spec.texts import as_entry
from topicrates.experiments.spec.twins import load_twin
from topicrates.simulate.assumptions import PROPERTIES

TAKEN = {*METRICS, *PROPERTIES, *RECORDED, "cell", "replicate", "estimator", "status"}


def read_methods(entry: Any, finder: PluginFinder) -> list[Method]:
    """An entry is a name, or a table of `name`, `label`, `where` and options. A list of values is swept."""
    options = as_entry(entry)
    target, label, where = (options.pop(key, None) for key in ("name", "label", "where"))
    if not (isinstance(target, str) or callable(target)):
        raise InputError(
            f"estimators: each is a name, a function, a class or a table with one; got {entry!r}"
        )
    if not all(isinstance(text, str | None) for text in (label, where)):
        raise InputError(f"estimators: label and where must be text; got {entry!r}")
    name = reference_name(target)
    if not is_reference(target) and is_file(name):
        raise InputError(f"estimator {name}: add the name of the function, as in {name}:fit")
    if not is_reference(target) and name not in ESTIMATORS:
        raise InputError(
            f"{unknown('estimator', name, ESTIMATORS)} (your own is written file.py:name or file.R:name)"
        )
    plugin = _estimator_plugin(target, options, finder) if is_reference(target) else None
    sweeps = {key: value if isinstance(value, list) else [value] for key, value in options.items()}
    if not all(sweeps.values()):
        raise InputError(f"estimator {name}: an option is an empty list")
    shown = [key for key in options if label is None or isinstance(options[key], list)]
    methods = []
    for choice in product(*sweeps.values()):
        chosen = dict(zip(sweeps, choice, strict=True))
        suffix = f"({', '.join(f'{key}={_shown(chosen[key])}' for key in shown)})" if shown else ""
        methods.append(Method((label or name) + suffix, name, chosen, plugin, where))
    return methods


def _shown(value: Any) -> Any:
    """A function's or a class's own text holds its address in memory, which would change with each run."""
    return getattr(value, "__name__", value)


def _estimator_plugin(target: Any, options: dict[str, Any], finder: PluginFinder) -> Plugin:
    plugin, interface = finder.find_estimator(target)
    try:
        interface.check_estimator({name: value for name, value in options.items() if name != "n_topics"})
    except TypeError as error:
        raise InputError(f"{reference_name(target)} {error}") from None
    return plugin


def read_metrics(
    entries: list[Any], outputs: Outputs, settings: list[str], finder: PluginFinder
) -> dict[str, Plugin | None]:
    """The metrics listed, then the built-in ones that claims and figures use."""
    metrics: dict[str, Plugin | None] = {}
    for entry in entries:
        if is_reference(entry):
            plugin = finder.find(entry)[0]
            if plugin.attribute in {*TAKEN, *settings, *metrics}:
                raise InputError(f"metric {plugin.attribute}: that column is taken; rename the function")
            metrics[plugin.attribute] = plugin
        elif str(entry) in METRICS:
            metrics[entry] = None
        elif entry not in RECORDED:
            raise InputError(unknown("metric", str(entry), METRICS))
    used = {claim.table for claim in outputs.claims}.union(*map(names_in, outputs.formulas))
    used |= {zips.TABLE for _ in outputs.zip_plots}
    return metrics | {name: None for name in METRICS if name in used}


def read_claims(entry: Any, finder: PluginFinder) -> list[Any]:
    """The claims that a user's function returns."""
    plugin = finder.find(entry)[0]
    try:
        return finder.ask(plugin, questions.claims, plugin)
    except ValueError as error:
        raise InputError(f"claims_from {reference_name(entry)}: {error}") from error


@dataclass
class SourceReader:
    """Reads the `generator`, `twin` and `corpus` of a grid's cells, each once."""

    finder: PluginFinder
    _generators: dict[Any, tuple[Plugin, questions.Interface]] = field(default_factory=dict)
    _twins: dict[tuple[str, int | None], Source] = field(default_factory=dict)
    _corpora: dict[str, Source] = field(default_factory=dict)

    def generator(self, entry: Any, options: dict[str, Any]) -> Source:
        if not is_reference(entry):
            raise InputError(f"generator is written file.py:function; got {entry!r}")
        if entry not in self._generators:
            self._generators[entry] = self.finder.find(entry)
        plugin, interface = self._generators[entry]
        try:
            interface.signature.bind("model", "rng", **options)
        except TypeError as error:
            raise InputError(f"{plugin.attribute}(model, rng, **options) cannot be called: {error}") from None
        for name in TAKEN.intersection(options):
            raise InputError(f"the column {name} is taken; rename that option of {plugin.attribute}")
        return Source(generator=plugin, options=options, digest=plugin.digest)

    def twin(self, name: str, n_topics: int | None) -> Source:
        if (name, n_topics) not in self._twins:
            truth = load_twin(self._place(name), n_topics)
            self._twins[name, n_topics] = Source(twin=truth, digest=_content_digest(*vars(truth).values()))
        return self._twins[name, n_topics]

    def corpus(self, name: str) -> Source:
        if name not in self._corpora:
            counts = load_counts(self._place(name))
            digest = _content_digest(counts.indptr, counts.indices, counts.data)
            self._corpora[name] = Source(corpus=counts, digest=digest)
        return self._corpora[name]

    def _place(self, name: str) -> str | Path:
        return beside if (beside := self.finder.folder / name).exists() else name


def _content_digest(*arrays: Any) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:24]
