"""The settings of a simulated topic model, and their limits."""

from numbers import Real
from operator import mul
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

MAX_TOPICS = 500
MAX_WORDS = 10**7
MAX_DOCS = 10**8
MAX_LENGTH = 10**9
ZIPF_SHIFT = 2.7  # Mandelbrot's value for English
MAX_STOP_WORDS = 10

# Families that promise no value of beta and copy no published design.
FREE_TOPICS = {"random", "dirichlet", "gamma", "lognormal"}
# Settings that reshape the topics of a free family. The other families refuse them.
RESHAPING = ("topic_similarity", "anchored_topics", "anchor_rarity", "stop_word_mass")
CONTAMINATION = ("burstiness", "burstiness_sd", "duplicate_share", "outlier_share", "outlier_length")
# Families whose shared words follow `word_frequencies`.
OUR_TOPICS = FREE_TOPICS | {"weak-anchors", "weak-dense"}

# Settings that only some families read, with the choices under which they are read.
READ_BY = {
    "frequencies": {"topics": OUR_TOPICS | {"ke-wang"}},
    "anchor_mass": {"topics": OUR_TOPICS | {"ke-wang", "least-favourable"}},
    "zipf_exponent": {"frequencies": {"zipf"}, "topics": OUR_TOPICS},
    "frequency_ratio": {"frequencies": {"two-scale"}, "topics": OUR_TOPICS},
    "frequent_rate": {"frequencies": {"two-scale"}, "topics": {"ke-wang"}},
    "topic_alpha": {"topics": {"dirichlet"}},
    "topic_shape": {"topics": {"gamma"}},
    "topic_sd": {"topics": {"lognormal"}},
    **{name: {"topics": FREE_TOPICS} for name in RESHAPING},
    "alpha": {"weights": {"dirichlet"}},
    "n_clusters": {"weights": {"clustered"}},
    "cluster_concentration": {"weights": {"clustered"}},
    "correlation": {"weights": {"logistic-normal"}},
    "length_ratio": {"lengths": {"bounded", "by-topic"}},
    "length_sd": {"lengths": {"lognormal"}},
}
# Settings that are read only where another is above zero.
READ_IF_POSITIVE = {"burstiness_sd": "burstiness", "outlier_length": "outlier_share"}


class Model(BaseModel):
    """One cell of a study. `draw_truth` turns it into topics, weights and lengths."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    n_topics: int = Field(default=3, ge=2, le=MAX_TOPICS, description="K")
    n_words: int = Field(default=1000, ge=2, le=MAX_WORDS, description="p")
    n_docs: int = Field(default=5000, ge=2, le=MAX_DOCS, description="n")
    doc_length: int = Field(default=100, ge=2, le=MAX_LENGTH, description="N, the mean length")

    topics: Literal[
        "random",
        "dirichlet",
        "gamma",
        "lognormal",
        "weak-anchors",
        "weak-dense",
        "ke-wang",
        "ke-wang-zipf",
        "least-favourable",
    ] = Field(default="random", description="how topics differ")
    topic_alpha: float = Field(default=0.1, ge=0.01, description="of dirichlet topics; smaller is sparser")
    topic_shape: float = Field(default=2.0, ge=0.05, description="of gamma topics; larger is more alike")
    topic_sd: float = Field(default=1.0, gt=0, le=5, description="of the logs of lognormal topics")
    topic_similarity: float = Field(default=0.0, ge=0, lt=1, description="pulls the last two topics together")
    stop_word_mass: float = Field(
        default=0.0, ge=0, lt=1, description="every topic's mass on a few stop words"
    )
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
    anchored_topics: int | None = Field(default=None, ge=0, description="only so many topics have anchors")
    anchor_rarity: float = Field(default=1.0, ge=1, description="anchors are this many times rarer")

    weights: Literal["dirichlet", "single", "logistic-normal", "ke-wang", "clustered"] = Field(
        default="dirichlet", description="law of a document's weights"
    )
    alpha: float | tuple[float, ...] = Field(default=0.5, description="the Dirichlet parameter, or K of them")
    n_clusters: int = Field(default=6, ge=1, le=10_000, description="of clustered weights")
    cluster_concentration: float = Field(default=30.0, ge=0.01, description="larger makes tighter clusters")
    rare_topic: float = Field(default=1.0, gt=0, le=1, description="the last topic's share over another's")
    topic_coupling: float = Field(
        default=0.0, ge=0, lt=1, description="makes the first two topics occur together"
    )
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
    burstiness_sd: float = Field(default=0.0, ge=0, le=3, description="of log burstiness, over the words")
    duplicate_share: float = Field(default=0.0, ge=0, lt=1, description="share of copies of one document")
    outlier_share: float = Field(default=0.0, ge=0, lt=1, description="share of documents outside the topics")
    outlier_length: float = Field(default=1.0, gt=0, description="an outlier's length over doc_length")

    @property
    def is_contaminated(self) -> bool:
        """Whether bursts, duplicates or outliers take the counts outside the multinomial model."""
        return bool(self.burstiness or self.duplicate_share or self.outlier_share)

    @property
    def has_anchors(self) -> bool:
        """Whether every topic has exact anchor words."""
        return self.anchor_plan[0] > 0 and not self.anchor_leak and self.n_anchored == self.n_topics

    @property
    def is_identified(self) -> bool:
        """Whether exact anchors, Dirichlet weights or pure documents fix every topic."""
        by_law = self.weights in ("dirichlet", "single") and not self.topic_coupling
        return self.has_anchors or (self.max_weight == 1 and (by_law or self.n_pure >= self.n_topics))

    @property
    def topic_shares(self) -> list[float]:
        """The factor by which `rare_topic` scales each topic's share of the weights."""
        return [1.0] * (self.n_topics - 1) + [self.rare_topic]

    @property
    def dirichlet_total(self) -> float:
        """The sum of the weights' Dirichlet parameters: 0 for one topic each, from `alpha` otherwise."""
        alphas = self.alpha if isinstance(self.alpha, tuple) else [self.alpha] * self.n_topics
        return 0.0 if self.weights == "single" else sum(map(mul, alphas, self.topic_shares))

    @property
    def n_anchored(self) -> int:
        return self.n_topics if self.anchored_topics is None else self.anchored_topics

    @property
    def n_stop_words(self) -> int:
        return min(MAX_STOP_WORDS, -(-self.n_words // 20)) if self.stop_word_mass else 0

    @property
    def n_pure(self) -> int:
        return round(self.pure_share * self.n_docs)

    @property
    def n_duplicates(self) -> int:
        return self._documents(self.duplicate_share)

    @property
    def n_outliers(self) -> int:
        return self._documents(self.outlier_share)

    @property
    def n_genuine(self) -> int:
        """The documents that are neither copies nor outliers."""
        return self.n_docs - self.n_duplicates - self.n_outliers

    @property
    def outlier_tokens(self) -> int:
        """The length of each outlier."""
        return max(2, round(self.outlier_length * self.doc_length))

    def _documents(self, share: float) -> int:
        return max(1, round(share * self.n_docs)) if share else 0

    @property
    def anchor_plan(self) -> tuple[int, float]:
        """Anchors for each topic, and their mass. By default an anchor is as frequent as the mean word."""
        words_per_topic = self.n_words / self.n_topics
        mass = self.anchor_mass
        if mass is None and self.target_beta is not None:
            mass = self.target_beta if self.topics == "weak-anchors" else self.target_beta / 4
        count = self.n_anchors
        if count is None:
            # Anchors are zeros in the other topics and so easy to estimate: the hardest family has fewer.
            usual = 0.05 if self.topics == "least-favourable" else 0.1
            wanted = round((usual if mass is None else mass) * words_per_topic)
            count = max(1, min(wanted, self._most_anchors))
        return count, (count / words_per_topic if mass is None else mass) / self.anchor_rarity

    @property
    def _most_anchors(self) -> int:
        # K words are kept back, so that the rest of the vocabulary can tell all topics apart.
        return (self.n_words - self.n_stop_words) // self.n_topics - 1

    @field_validator("alpha", mode="before")
    @classmethod
    def _read_alpha(cls, given: Any) -> Any:
        is_vector = isinstance(given, list | tuple) or np.ndim(given) > 0
        for value in given if is_vector else [given]:
            if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < np.inf:
                raise ValueError(f"must be a number greater than 0, or one for each topic; got {given!r}")
        return tuple(map(float, given)) if is_vector else float(given)

    @model_validator(mode="after")
    def _check_feasible(self) -> Self:
        if self.n_docs < self.n_topics:
            raise ValueError(f"n_docs = {self.n_docs} must be at least n_topics = {self.n_topics}")
        if isinstance(self.alpha, tuple) and len(self.alpha) != self.n_topics:
            raise ValueError(f"alpha has {len(self.alpha)} numbers, but n_topics = {self.n_topics}")
        self._check_reshaping()
        self._check_contamination()
        _require_between("max_weight", self.max_weight, 1 / self.n_topics, 1, closed="(]")
        _require_between("anchor_leak", self.anchor_leak, 0, 1, closed="[)")
        if self.anchor_mass is not None:
            _require_between("anchor_mass", self.anchor_mass, 0, 1)
            if self.n_anchors == 0:
                raise ValueError("anchor_mass needs anchors, but n_anchors = 0")
        if self.topics.startswith("weak"):
            self._check_weak_signal()
        elif self.topics == "least-favourable":
            self._check_anchored_signal("least-favourable topics")
        elif self.target_beta is not None:
            raise ValueError('target_beta needs topics = "weak-anchors", "weak-dense" or "least-favourable"')
        count, mass = self.anchor_plan
        if count > self._most_anchors:
            raise ValueError(
                f"n_anchors = {count} for each of {self.n_topics} topics needs n_words of at least "
                f"{(count + 1) * self.n_topics + self.n_stop_words}; with n_words = {self.n_words} "
                f"the feasible range is 0 to {max(self._most_anchors, 0)}"
            )
        if self.topics == "ke-wang":
            self._check_ke_wang(count, mass)
        return self

    def _check_reshaping(self) -> None:
        for name in RESHAPING:
            if self.topics not in FREE_TOPICS and getattr(self, name) != Model.model_fields[name].default:
                raise ValueError(f"{name} needs topics to be {' or '.join(sorted(FREE_TOPICS))}")
        _require_between("anchored_topics", self.n_anchored, 0, self.n_topics, closed="[]")

    def _check_contamination(self) -> None:
        if self.burstiness_sd and not self.burstiness:
            raise ValueError("burstiness_sd needs burstiness above 0")
        _require_between("outlier_length", self.outlier_length, 0, MAX_LENGTH / self.doc_length, closed="(]")
        if self.n_genuine < self.n_topics:
            raise ValueError(
                f"duplicate_share and outlier_share leave {max(self.n_genuine, 0)} of {self.n_docs} "
                f"documents; at least n_topics = {self.n_topics} must be left"
            )

    def _check_ke_wang(self, count: int, mass: float) -> None:
        if mass > 0:
            most = min(1, (1 / mass - 1) / (self.n_topics - 1))
            _require_between("anchor_leak", self.anchor_leak, 0, most, closed="[)")
        if self.frequencies == "two-scale":
            least = (1 - mass) / (self.n_words - self.n_topics * count)
            _require_between("frequent_rate", self.frequent_rate, least, 0.5)

    def _check_anchored_signal(self, family: str) -> None:
        if self.n_anchors == 0 or self.anchor_leak:
            raise ValueError(f"{family} keep exact anchors: n_anchors >= 1 and anchor_leak = 0")
        if self.target_beta is not None:
            # Anchors of mass b alone give beta = b, and the other words can only add to it.
            _require_between("target_beta", self.target_beta, self.anchor_mass or 0, 1)

    def _check_weak_signal(self) -> None:
        if self.target_beta is None:
            raise ValueError(f'topics = "{self.topics}" needs target_beta, between 0 and 1')
        if self.topics == "weak-anchors" and self.anchor_mass is not None:
            raise ValueError('with topics = "weak-anchors" the anchor mass is target_beta: drop anchor_mass')
        self._check_anchored_signal("weak families")


def _require_between(name: str, value: float, low: float, high: float, closed: str = "()") -> None:
    on_closed_end = (value == low and closed[0] == "[") or (value == high and closed[1] == "]")
    if not (low < value < high or on_closed_end):
        feasible = f"{closed[0]}{low:.4g}, {high:.4g}{closed[1]}"
        raise ValueError(f"{name} = {value:g} cannot be met: the feasible range is {feasible}")
