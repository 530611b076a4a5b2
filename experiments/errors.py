"""Errors that the user can mend, and their messages."""

import os
from difflib import get_close_matches
from pathlib import Path

from pydantic import BaseModel, ValidationError

from topicrates.analysis.formula import unknown


class InputError(ValueError):
    """A study, a folder or a store that cannot be used. The message names the cause."""


def near_file(path: Path) -> str:
    """The end of the message about a missing file: the file beside it that may be meant, if there is one."""
    files = sorted(each for each in path.parent.glob("*") if os.path.isfile(each))
    # Another case, or an ending that an editor added; or else a slip in the stem.
    meant = [each.name for each in files if each.name.lower().startswith(path.name.lower())]
    stems = {each.stem: each.name for each in files if each.suffix.lower() == path.suffix.lower()}
    meant += [stems[stem] for stem in get_close_matches(path.stem, stems, n=1, cutoff=0.7)]
    return f"; did you mean {meant[0]!r}?" if meant else ""


def misplaced(key: str) -> str:
    """In TOML, every key below a heading belongs to that heading's table."""
    return f"{key} is a key of the whole study, so move it above [model] and every other heading in brackets"


def explain(error: ValueError, schema: type[BaseModel], **nested: type[BaseModel]) -> str:
    """A validation error in one line. The schemas supply the keys to suggest for a mistyped one."""
    if not isinstance(error, ValidationError):
        return str(error)
    problems = []
    for problem in error.errors():
        place = [f"#{part + 1}" if isinstance(part, int) else part for part in problem["loc"]]
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            key = place.pop()
            table = place[-2:][0] if place else None  # an entry's number or name follows its table's
            known = list((nested[table] if table else schema).model_fields)
            message = unknown("key", key, known)
            if key in schema.model_fields:  # `estimators` in a claim is more likely a slip for `estimator`
                message = message if get_close_matches(key, known, cutoff=0.9) else misplaced(key)
        elif problem["type"] not in ("value_error", "missing"):
            message += f"; got {problem['input']!r}"
        problems.append(f"{' '.join(place)}: {message}" if place else message)
    return "; ".join(problems[:5])
