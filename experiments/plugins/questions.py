"""What the driver asks of users' code before a run. A worker answers, since it may hang or crash."""

import importlib
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from topicrates.analysis.formula import unknown
from topicrates.experiments.errors import InputError
from topicrates.experiments.plugins.plugin import Plugin
from topicrates.experiments.plugins.session import Key, settings_of
from topicrates.experiments.workers.process import deadline


@dataclass(frozen=True)
class Interface:
    """How a plug-in is called. Its defaults and annotations are left out, as they may be the user's types."""

    signature: inspect.Signature
    is_class: bool

    @classmethod
    def of(cls, target: Any) -> "Interface":
        if not callable(target):
            raise TypeError("it is neither a function nor a class")
        parameters = [
            inspect.Parameter(
                each.name, each.kind, default=each.empty if each.default is each.empty else None
            )
            for each in inspect.signature(target).parameters.values()
        ]
        return cls(inspect.Signature(parameters), inspect.isclass(target))

    def check_estimator(self, options: dict[str, Any]) -> None:
        """Raises TypeError unless it can be called as an estimator with these options."""
        try:
            if self.is_class:
                self.signature.bind_partial(**options)
            else:
                self.signature.bind("counts", "n_topics", "rng", **options)
        except TypeError as error:
            call = "cls(**options)" if self.is_class else "fit(counts, n_topics, rng, **options)"
            raise TypeError(f"cannot be called as {call}: {self._fault(options) or error}") from None

    def _fault(self, options: dict[str, Any]) -> str:
        """The two common faults, which Python's own words do not help to mend."""
        kinds = {each.kind for each in self.signature.parameters.values()}
        names, n_given = list(self.signature.parameters), 0 if self.is_class else 3
        if kinds & {inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD}:
            return ""
        if missing := ["counts", "n_topics", "rng"][len(names) : n_given]:
            return f"add {' and '.join(missing)} to its arguments, even if it does not use them all"
        return next((no_option(name, names[n_given:]) for name in options if name not in names), "")


def no_option(name: str, options: list[str]) -> str:
    return unknown("option", name, options, "" if options else "it takes none")


def answer(seconds: float, question: Callable[..., Any], *arguments: Any) -> Iterator[tuple[Any, str]]:
    """The question's answer, or else the reason why it has none."""
    try:
        with deadline(seconds):
            result = question(*arguments), ""
    except (Exception, SystemExit) as error:
        result = None, str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    yield result


def interface(plugin: Plugin) -> Interface:
    return Interface.of(plugin.load())


def claims(plugin: Plugin) -> list[Any]:
    return list(plugin.load()())


def fresh_settings(modules: list[str]) -> dict[Key, str]:
    """The digests of the modules' attributes, as their files set them."""
    for name in modules:
        importlib.import_module(name)
    return {key: digest for key, (_, digest) in settings_of(modules).items()}
