"""A claim, as a study file states it."""

from math import ceil
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

STRICT = ConfigDict(frozen=True, extra="forbid", strict=True)
# Names become file names.
Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=100)]
Share = Annotated[float, Field(ge=0, le=1)]
Quantile = Annotated[float, Field(gt=0, lt=1)]

KINDS = (
    "slope",
    "max_slope",
    "level",
    "max_level",
    "proportion",
    "min_proportion",
    "max_proportion",
    "tolerance",
)
HOLDING = ("holds", "tight", "loose")
EQUALITY_VERDICTS = ("confirmed", "refuted", "inconclusive")
BOUND_VERDICTS = (*HOLDING, "violated", "inconclusive")
BEYOND_A_QUANTILE = 5  # replicates on its far side; with fewer its interval misses too often


class Claim(BaseModel):
    """One statement about a metric. docs/verdicts.md describes each key."""

    model_config = STRICT | ConfigDict(allow_inf_nan=False)

    name: Name
    title: str = ""
    source: str = ""
    origin: Literal["paper", "control", "ours"] | None = None
    summary: str = ""

    estimator: str | None = None
    relative_to: str | list[str] | None = None
    metric: str = "l1"
    table: str | None = None
    statistic: Literal["mean", "rms", "max"] | Quantile = "mean"
    where: str | None = None

    against: str = "p/(Nn)"
    controls: list[str] = []
    series: list[str] = []
    separate_levels: bool | None = None

    slope: float | None = None
    max_slope: float | None = None
    level: float | None = Field(default=None, gt=0)
    max_level: float | None = Field(default=None, gt=0)
    proportion: Share | None = None
    min_proportion: Share | None = None
    max_proportion: Share | None = None
    tolerance: float | None = Field(default=None, ge=0)
    every_cell: bool = False
    margin: float = Field(default=0.05, gt=0)
    expect: str | None = None

    figure: Name | None = None
    x_label: str | None = None
    y_label: str | None = None
    curves: dict[str, str] = {}
    scaled_curves: dict[str, str] = {}

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    @property
    def target(self) -> float:
        return float(getattr(self, self.kind))

    @property
    def is_bound(self) -> bool:
        return self.kind.startswith(("max_", "min_"))

    @property
    def is_slope(self) -> bool:
        return self.kind.endswith("slope")

    @property
    def is_proportion(self) -> bool:
        return self.kind.endswith("proportion")

    @property
    def quantity(self) -> str:
        return self.kind.rpartition("_")[2]

    @property
    def least_replicates(self) -> int:
        """The fewest in a cell that give an interval."""
        if isinstance(self.statistic, str):
            return 2
        return ceil(round(BEYOND_A_QUANTILE / min(self.statistic, 1 - self.statistic), 6))

    @property
    def expected(self) -> str:
        """The verdict that `topicrates check` requires. "holds" includes tight and loose."""
        return self.expect or ("holds" if self.is_bound else "confirmed")

    @property
    def rivals(self) -> list[str]:
        return [self.relative_to] if isinstance(self.relative_to, str) else self.relative_to or []

    @property
    def figure_name(self) -> str:
        return self.figure or self.name

    @property
    def formulas(self) -> list[str]:
        """Every formula but `where`."""
        curves = [*self.curves.values(), *self.scaled_curves.values()]
        return [self.metric, self.against, *self.controls, *self.series, *curves]

    @property
    def statement(self) -> str:
        """What is claimed, in a few characters."""
        if self.kind == "tolerance":
            return f"0 within {self.target:g}"
        margin = f"{100 * self.margin:g}%" if self.quantity == "level" else f"{self.margin:g}"
        if self.is_bound:
            relation, sign = "≥−" if self.kind.startswith("min_") else "≤+"
            slack = f" ({sign}{margin})" if self.margin >= 1e-6 else ""
            return f"{self.quantity} {relation} {self.target:g}{slack}"
        return f"{self.kind} {self.target:g} ± {margin}"

    def check_sense(self) -> None:
        """Raise ValueError for a claim that could hardly fail. One that is already stored is still judged."""
        if not self.is_slope and self.kind != "tolerance" and self.margin >= 1:
            raise ValueError(
                f"margin = {self.margin:g} is a fraction, so it must be under 1; for {self.margin:g}%, "
                f"write {self.margin / 100:g}"
            )
        if self.estimator is not None and self.estimator in self.rivals:
            raise ValueError(f"relative_to names the claim's own estimator, {self.estimator}")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in KINDS) != 1:
            raise ValueError(f"a claim needs exactly one of {', '.join(KINDS)}")
        verdicts = BOUND_VERDICTS if self.is_bound else EQUALITY_VERDICTS
        if self.expected not in verdicts:
            raise ValueError(f"with {self.kind}, expect must be one of {', '.join(verdicts)}")
        if self.is_slope and self.every_cell:
            raise ValueError("every_cell goes with a level or a proportion")
        if self.is_proportion and (self.rivals or self.table or self.statistic != "mean"):
            raise ValueError("a proportion takes no relative_to, table or statistic")
        if not self.is_slope and (self.controls or self.separate_levels):
            raise ValueError("controls and separate_levels go with slope or max_slope")
        if self.statistic == "max" and not (self.kind == "max_level" and self.every_cell):
            raise ValueError('statistic = "max" has no interval: use it with max_level and every_cell')
        return self
