"""Phase diagrams: a metric as colour over two settings, with boundaries drawn in."""

from pydantic import BaseModel

from topicrates.analysis.claims import STRICT, Name


class Map(BaseModel):
    """`boundaries` maps a label to a formula, which is drawn where it equals 1."""

    model_config = STRICT

    name: Name
    title: str = ""
    estimator: str | None = None
    x: str
    y: str
    metrics: list[str]
    where: str | None = None
    boundaries: dict[str, str] = {}
    x_label: str | None = None
    y_label: str | None = None

    @property
    def formulas(self) -> list[str]:
        return [self.x, self.y, *self.metrics, *self.boundaries.values()]
