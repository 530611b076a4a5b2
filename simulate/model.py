"""The settings of a simulated topic model, and their limits."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_TOPICS = 500
MAX_WORDS = 10**7
MAX_DOCS = 10**8
MAX_LENGTH = 10**9
ZIPF_SHIFT = 2.7  # Mandelbrot's value for English

OUR_TOPICS = {"random", "dirichlet", "weak-anchors", "weak-dense"}

# Settings that only some families read, with the choices under which they are read.
READ_BY = {
    "frequencies": {"topics": OUR_TOPICS | {"ke-wang"}},
    "anchor_mass": {"topics": OUR_TOPICS | {"ke-wang", "least-favourable"}},
    "zipf_exponent": {"frequencies": {"zipf"}, "topics": OUR_TOPICS},
    "frequency_ratio": {"frequencies": {"two-scale"}, "topics": OUR_TOPICS},
    "frequent_rate": {"frequencies": {"two-scale"}, "topics": {"ke-wang"}},
    "topic_alpha": {"topics": {"dirichlet"}},
    "alpha": {"weights": {"dirichlet"}},
    "correlation": {"weights": {"logistic-normal"}},
    "length_ratio": {"lengths": {"bounded", "by-topic"}},
    "length_sd": {"lengths": {"lognormal"}},
}


class Model(BaseModel):
    """One cell of a study. `draw_truth` turns it into topics, weights and lengths."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    n_topics: int = Field(default=3, ge=2, le=MAX_TOPICS, description="K")
    n_words: int = Field(default=1000, ge=2, le=MAX_WORDS, description="p")
    n_docs: int = Field(default=5000, ge=2, le=MAX_DOCS, description="n")
    doc_length: int = Field(default=100, ge=2, le=MAX_LENGTH, description="N, the mean length")

    topics: Literal[
        "random", "dirichlet", "weak-anchors", "weak-dense", "ke-wang", "ke-wang-zipf", "least-favourable"
    ] = Field(default="random", description="how topics differ")
    topic_alpha: float = Field(default=0.1, ge=0.01, description="of dirichlet topics; smaller is sparser")
    target_beta: float | None = Field(default=None, description="the beta that a weak family reaches")
    frequencies: Literal["flat", "zipf", "two-scale"] = Field(
        default="flat", description="frequencies of the words that are not anchors"
    )
    zipf_exponent: float = Field(default=1.0, gt=0, le=5, description="a in (rank + 2.7)^-a")
    frequency_ratio: float = Field(default=10.0, ge=1, description="frequent tenth over the other words")
    frequent_rate: float = Field(
        default=0.01, gt=0, lt=0.5, description="h_max of the ke-wang two-scale design"
    )
    n_anchors: int | None = Field(default=None, ge=0, description="anchor words of each topic")
    anchor_mass: float | None = Field(default=None, description="a topic's mass on its anchors")
    anchor_leak: float = Field(default=0.0, description="an anchor's rate in other topics over its own")

    weights: Literal["dirichlet", "single", "logistic-normal", "ke-wang"] = Field(
        default="dirichlet", description="law of a document's weights"
    )
    alpha: float = Field(default=0.5, gt=0, description="each Dirichlet parameter")
    correlation: float = Field(default=0.5, gt=-1, lt=1, description="of neighbouring topics' logits")
    pure_share: float = Field(default=0.0, ge=0, le=1, description="share of one-topic documents")
    max_weight: float = Field(default=1.0, le=1, description="weights shrink so that none exceeds this")

    lengths: Literal["equal", "bounded", "lognormal", "by-topic"] = Field(
        default="equal", description="law of a document's length"
    )
    length_ratio: float = Field(default=10.0, ge=1, description="longest over shortest")
    length_sd: float = Field(default=1.0, ge=0, le=3, description="standard deviation of log length")

    burstiness: float = Field(
        default=0.0, ge=0, description="1/concentration of Dirichlet-multinomial counts"
    )

    @property
    def anchor_plan(self) -> tuple[int, float]:
        """Anchors for each topic, and their mass. By default an anchor is as frequent as the mean word."""
        words_per_topic = self.n_words / self.n_topics
        mass = self.anchor_mass
        if mass is None and self.target_beta is not None:
            mass = self.target_beta if self.topics == "weak-anchors" else self.target_beta / 4
        count = self.n_anchors
        if count is None:
            # Anchors are zeros in the other topics, which makes the problem easier.
            usual = 0.05 if self.topics == "least-favourable" else 0.1
            wanted = round((usual if mass is None else mass) * words_per_topic)
            count = max(1, min(wanted, self._most_anchors))
        return count, count / words_per_topic if mass is None else mass

    @property
    def _most_anchors(self) -> int:
        # K words are kept back, so that the rest of the vocabulary can tell all topics apart.
        return self.n_words // self.n_topics - 1

    @model_validator(mode="after")
    def _check_feasible(self) -> Self:
        if self.n_docs < self.n_topics:
            raise ValueError(f"n_docs = {self.n_docs} must be at least n_topics = {self.n_topics}")
        _require_between("max_weight", self.max_weight, 1 / self.n_topics, 1, closed="(]")
        _require_between("anchor_leak", self.anchor_leak, 0, 1, closed="[)")
        if self.anchor_mass is not None:
            _require_between("anchor_mass", self.anchor_mass, 0, 1)
            if self.n_anchors == 0:
                raise ValueError("anchor_mass needs anchors, but n_anchors = 0")
        if self.topics.startswith("weak"):
            self._check_weak_signal()
        elif self.topics == "least-favourable":
            self._check_least_favourable()
        elif self.target_beta is not None:
            raise ValueError('target_beta needs topics = "weak-anchors", "weak-dense" or "least-favourable"')
        count, mass = self.anchor_plan
        if count > self._most_anchors:
            raise ValueError(
                f"n_anchors = {count} for each of {self.n_topics} topics needs n_words of at least "
                f"{(count + 1) * self.n_topics}; with n_words = {self.n_words} the feasible range is "
                f"0 to {max(self._most_anchors, 0)}"
            )
        if self.topics == "ke-wang":
            self._check_ke_wang(count, mass)
        return self

    def _check_ke_wang(self, count: int, mass: float) -> None:
        if mass > 0:
            most = min(1, (1 / mass - 1) / (self.n_topics - 1))
            _require_between("anchor_leak", self.anchor_leak, 0, most, closed="[)")
        if self.frequencies == "two-scale":
            least = (1 - mass) / (self.n_words - self.n_topics * count)
            _require_between("frequent_rate", self.frequent_rate, least, 0.5)

    def _check_least_favourable(self) -> None:
        if self.n_anchors == 0 or self.anchor_leak:
            raise ValueError("least-favourable topics keep exact anchors: n_anchors >= 1 and anchor_leak = 0")
        if self.target_beta is not None:
            _require_between("target_beta", self.target_beta, self.anchor_mass or 0, 1)

    def _check_weak_signal(self) -> None:
        if self.target_beta is None:
            raise ValueError(f'topics = "{self.topics}" needs target_beta, between 0 and 1')
        if self.n_anchors == 0 or self.anchor_leak:
            raise ValueError("weak families keep exact anchors: n_anchors >= 1 and anchor_leak = 0")
        if self.topics == "weak-anchors" and self.anchor_mass is not None:
            raise ValueError('with topics = "weak-anchors" the anchor mass is target_beta: drop anchor_mass')
        # Anchors of mass b alone give beta = b, and the other words can only add to it.
        _require_between("target_beta", self.target_beta, self.anchor_mass or 0, 1)


def _require_between(name: str, value: float, low: float, high: float, closed: str = "()") -> None:
    on_closed_end = (value == low and closed[0] == "[") or (value == high and closed[1] == "]")
    if not (low < value < high or on_closed_end):
        feasible = f"{closed[0]}{low:.4g}, {high:.4g}{closed[1]}"
        raise ValueError(f"{name} = {value:g} cannot be met: the feasible range is {feasible}")
