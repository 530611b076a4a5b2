"""What users type: a study's TOML, a setting, and an estimator with options. None of it is ever executed."""

import ast
import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from textwrap import shorten
from typing import Any

from topicrates.experiments.errors import InputError

# The first pattern that matches the line at fault gives the hint.
TOML_HINTS = {
    r"[“”‘’]": "Use straight quotes in place of curly ones.",
    r"\xa0": "Replace the non-breaking space with an ordinary one.",
    r'"[^"]*\\': "Put text with a backslash in single quotes, as in '$\\gamma$'.",
    r"\{[^}]*$": "A table in braces must fit on one line. Give a long one a heading, such as [model].",
}
ESCAPE_IN_MATHEMATICS = re.compile(r"[\b\f\n\r\t][a-z]+")  # what TOML makes of \beta, \frac, \nu, \rho, \tau
LABEL = re.compile(r"((?:.*?:)?[\w.-]+)\((.*)\)")
NEXT_OPTION = re.compile(r",\s*(?=[\w.]+\s*=(?!=))")


def read_toml(text: str) -> dict[str, Any]:
    """Raises InputError for text that is no TOML, or whose LaTeX would be read as control characters."""
    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
        hint = next((hint for pattern, hint in TOML_HINTS.items() if re.search(pattern, line)), "")
        raise InputError(f"not valid TOML: {error}\n    {shorten(line, 200)}\n{hint}".rstrip()) from None
    for mathematics in (part for each in _strings(settings) for part in each.split("$")[1:-1:2]):
        for found in ESCAPE_IN_MATHEMATICS.findall(mathematics):
            if (written := json.dumps(found)[1:-1]) in text:  # and not a real tab or line break
                raise InputError(
                    f"in double quotes, {written} begins with a control character; put text with a "
                    f"backslash in single quotes, as in '${written}$'"
                )
    return settings


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(each)


def key_and_value(setting: str) -> tuple[str, Any]:
    key, sign, text = setting.partition("=")
    if not sign:
        raise InputError(f"write each setting as KEY=VALUE; got {setting!r}")
    try:
        return key, tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:  # a bare word
        return key, text


def as_entry(estimator: Any) -> dict[str, Any]:
    """An estimator as a table of its `name` and options. Text may give them as a label does.

    >>> as_entry("mine.R:fit(iter.max=50, start=random)")
    {'name': 'mine.R:fit', 'iter.max': 50, 'start': 'random'}
    """
    if isinstance(estimator, dict):
        return dict(estimator)
    if not (isinstance(estimator, str) and (label := LABEL.fullmatch(estimator))):
        return {"name": estimator}
    entry = {"name": label[1]}
    for option in filter(None, NEXT_OPTION.split(label[2].strip())):
        key, _, text = map(str.strip, option.partition("="))
        try:
            value = _literal(text)
        except ValueError:
            raise InputError(
                f"{estimator}: cannot read {option!r}; write each option as NAME=VALUE, with a number, "
                "a word or a list as its value"
            ) from None
        if key in entry:
            raise InputError(f"{estimator}: {key} is given twice")
        entry[key] = [value] if isinstance(value, list) else value  # a label names one estimator, not a sweep
    return entry


def _literal(text: str) -> Any:
    """A value as a label shows it, which is Python's way but for the quotes, or as TOML writes it."""
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if not isinstance(value := ast.literal_eval(text), tuple) or text.startswith("("):
            return value
    value = key_and_value(f"value={text}")[1]
    if value == text and not re.fullmatch(r"[\w./+-]+", text):
        raise ValueError(text)
    return value
