"""An R function as a plug-in. Once loaded, it is called like an estimator written in Python."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from topicrates.analysis.formula import unknown
from topicrates.experiments.errors import InputError
from topicrates.experiments.plugins.plugin import Plugin
from topicrates.experiments.plugins.questions import no_option
from topicrates.experiments.plugins.r.process import INSTALL, SERVER, RError, RProcess
from topicrates.experiments.plugins.r.values import Integers, encode
from topicrates.experiments.provenance.digests import digest
from topicrates.simulate.truth import Floats

DEFINITION = re.compile(r"^([\w.]+)\s*(?:<-|=)\s*function\b", re.MULTILINE)

_processes: dict[str, RProcess] = {}  # by home


@dataclass(frozen=True)
class RPlugin(Plugin):
    """`module` is the file's path. `files` holds it and the files that it sources, each under its path."""

    @classmethod
    def of(cls, file: Path, place: str, function: str) -> "RPlugin":
        identity = digest([Path(place).as_posix(), function, SERVER.read_text("utf-8")])
        return cls(str(file), function, identity, {str(file): (str(file), file.read_bytes())})

    def carrying(self, paths: list[str]) -> "RPlugin":
        found = {path: (path, Path(path).read_bytes()) for path in paths if Path(path).is_file()}
        return replace(self, files=found | self.files)

    def load(self) -> Any:
        if self.home not in _processes:
            process = RProcess(dict(self.files.values()))
            process.call("load", path=self.home, advice=INSTALL)
            _processes[self.home] = process
        return partial(_fit, _processes[self.home], self.attribute)


@dataclass(frozen=True)
class RInterface:
    """The names of an R function's arguments. Many, such as `lambda` and `max.iter`, are none in Python."""

    arguments: list[str]

    def check_estimator(self, options: dict[str, Any]) -> None:
        """Raises TypeError. An argument without a default may be left out, since R code can test for that."""
        call, is_open = "cannot be called as fit(counts, n_topics, ...)", "..." in self.arguments
        if len(self.arguments) < 2 and not is_open:
            raise TypeError(f"{call}: it takes fewer than two arguments")
        for name, value in options.items():
            if name in self.arguments[:2] or not (is_open or name in self.arguments):
                raise TypeError(f"{call}: {no_option(name, self.arguments[2:])}")
            try:
                encode(value)
            except ValueError as error:
                raise TypeError(f"cannot be given the option {name}: {error}") from None


def inspected(plugin: RPlugin) -> tuple[RInterface, list[str]]:
    """A question for a worker: how the function is called, and the files that were sourced."""
    plugin.load()
    process = _processes[plugin.home]
    try:
        names = process.call("arguments", name=plugin.attribute).decode(errors="replace")
    except RError as error:
        defined = DEFINITION.findall(plugin.files[plugin.home][1].decode(errors="replace"))
        raise InputError(unknown("function", plugin.attribute, defined) if defined else str(error)) from None
    return RInterface(names.splitlines()), sorted(process.sourced)


def _fit(
    process: RProcess,
    name: str,
    counts: csr_array,
    n_topics: int | None,
    rng: np.random.Generator,
    /,
    **options: Any,
) -> Floats:
    columns = counts.tocsc()
    columns.sum_duplicates()
    slots = {"i": columns.indices, "p": columns.indptr, "Dim": columns.shape}
    answer = process.call(
        "fit",
        name=name,
        slots={"x": columns.data} | {slot: Integers(numbers) for slot, numbers in slots.items()},
        n_topics=None if n_topics is None else Integers(n_topics),
        seed=rng.integers(2**31),
        options=options,
    )
    numbers = np.frombuffer(answer)
    return numbers[2:].reshape(numbers[:2].astype(int), order="F").copy()
