"""What a study or a call may set about its figures. This module does not import matplotlib."""

import warnings
from collections.abc import Iterable
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_serializer

from topicrates.analysis.figures.vocabulary import CHOICES, ESTIMATORS, SYMBOLS, WORDS
from topicrates.analysis.formula import unknown

INCHES = {"one-column": 3.25, "two-columns": 6.5}
LABELLED = "give a metric, a setting or its value, an estimator, or a formula as the study writes it"
NARROWEST, WIDEST = 2, 30
# Matplotlib brings these, with mathematics to match, so they look the same on every machine.
FONTS = {"serif": ("STIXGeneral", "stix"), "sans-serif": ("DejaVu Sans", "dejavusans")}


class Style(BaseModel):
    """docs/figures.md describes each key. None means that it is chosen to suit the figure."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    width: float = Field(default=INCHES["two-columns"], ge=NARROWEST, le=WIDEST)
    panel_height: float | None = Field(default=None, ge=1, le=12)
    columns: int | None = Field(default=None, ge=1, le=12)
    font: str = "serif"
    font_size: float = Field(default=9, ge=4, le=24)
    titles: bool = True
    verdict: bool = True
    highlight: list[str] | None = None
    labels: dict[str, str] = {}

    @field_validator("width", mode="before")
    @classmethod
    def _in_inches(cls, width: Any) -> Any:
        if isinstance(width, str) and width not in INCHES:
            raise ValueError(f'give "one-column", "two-columns" or a number of inches; got {width!r}')
        return INCHES[width] if isinstance(width, str) else width

    @model_serializer
    def _given(self) -> dict[str, Any]:
        """Only the keys that were given are stored, so that a default never overrides a choice."""
        return {key: getattr(self, key) for key in sorted(self.model_fields_set)}

    def updated(self, changes: "Style") -> Self:
        """A copy with the keys that `changes` gives. Labels are added to those already here."""
        return self.model_copy(update=changes.model_dump() | {"labels": self.labels | changes.labels})

    def check(self, estimators: list[str]) -> None:
        """Raise ValueError if this machine lacks the font, or a highlighted label is not in `estimators`."""
        for label in sorted(set(self.highlight or []) - set(estimators)):
            raise ValueError(f"highlight: {unknown('estimator', label, estimators)}")
        if self.font not in FONTS:
            from topicrates.analysis.figures.fonts import check_installed

            check_installed(self.font)

    def idle_labels(self, names: Iterable[str]) -> list[str]:
        """A message for each key of `labels` that is neither among `names` nor built in.

        A series is named by its formula's value, so "not K > 5" and "N = 50" are keys too.
        """
        known = list(dict.fromkeys([*names, *SYMBOLS, *WORDS, *ESTIMATORS, *CHOICES]))
        return [
            f"labels: {unknown('name', key, known, otherwise=LABELLED)}"
            for key in self.labels
            if {key, key.removeprefix("not "), key.rpartition(" = ")[0]}.isdisjoint(known)
        ]

    def warn_of_idle_labels(self, names: Iterable[str], tables: Iterable[Any]) -> None:
        """For a call from Python, whose labels may also serve other calls. `tables` give their words too."""
        words = [
            word for table in tables for word in (*table, *table.select_dtypes(exclude="number").values.flat)
        ]
        for message in self.idle_labels([*names, *(word for word in words if isinstance(word, str))]):
            warnings.warn(message, stacklevel=3)


DEFAULT_STYLE = Style()
