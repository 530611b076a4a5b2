"""A fitted corpus as the truth behind simulated twins. Readers load only when a corpus needs them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from topicrates.analysis.formula import unknown
from topicrates.estimators.registry import ESTIMATORS, estimator_class, make_estimator
from topicrates.experiments.errors import InputError
from topicrates.simulate.model import MAX_TOPICS
from topicrates.simulate.sampler import as_distributions, as_lengths
from topicrates.simulate.truth import Floats, Truth

if TYPE_CHECKING:
    from topicrates.estimators.base import TopicModel
    from topicrates.simulate.readers import Documents

DEFAULT_ESTIMATOR = "topic-score-refined"
TWIN_FILE = "twin.npz"


def load_twin(source: str | Path, n_topics: int | None) -> Truth:
    """The fitted topics, weights and lengths of a corpus, without its empty documents and unseen words.

    `source` is a folder that `fit_corpus` wrote, or a corpus, which is then fitted with `n_topics`.
    Raises InputError if it is neither, or holds another number of topics.
    """
    if (path := Path(source, TWIN_FILE)).is_file():
        twin = _read_twin(path)
        if n_topics not in (None, len(twin.topics)):
            raise InputError(f"{source} was fitted with {len(twin.topics)} topics, but n_topics = {n_topics}")
        return twin
    if n_topics is None:
        raise InputError(
            f"{source} is not a folder written by `topicrates fit` (it has no {TWIN_FILE}). "
            "If it is a corpus, give n_topics to fit it with (for plan: --set n_topics=K)"
        )
    model = checked_estimator(DEFAULT_ESTIMATOR, n_topics, 0)
    counts = read_documents(source).counts
    with threadpool_limits(1):
        return twin_of(counts, *fit_counts(model, counts))


def check_n_topics(n_topics: int) -> None:
    if not 2 <= n_topics <= MAX_TOPICS:
        raise InputError(f"the number of topics must be from 2 to {MAX_TOPICS}; got {n_topics}")


def checked_estimator(name: str, n_topics: int, seed: int) -> "TopicModel":
    """An unfitted estimator that needs only counts. Raises InputError otherwise."""
    check_n_topics(n_topics)
    if seed < 0:
        raise InputError(f"the seed cannot be negative; got {seed}")
    if name not in ESTIMATORS:
        usable = [each for each in ESTIMATORS if not estimator_class(each).truth_options]
        listing = f"a corpus is fitted only by a built-in one, without options: {', '.join(usable)}"
        raise InputError(
            unknown("estimator", name, usable if name.replace("-", "").isalnum() else [], listing)
        )
    try:
        model = make_estimator(name, n_topics=n_topics, random_state=seed)
    except (ValueError, ImportError) as error:
        raise InputError(str(error)) from None
    if model.truth_options:
        raise InputError(f"{name} is a yardstick that needs the truth; choose another estimator")
    return model


def read_documents(corpus: str | Path, **options: Any) -> "Documents":
    from topicrates.simulate.readers import read_corpus

    try:
        return read_corpus(corpus, **options)
    except (ValueError, OSError, ImportError) as error:
        raise InputError(str(error)) from None


def fit_counts(model: "TopicModel", counts: csr_array) -> tuple[Floats, Floats]:
    try:
        topics = model.fit(counts).components_
    except (ValueError, ImportError) as error:
        raise InputError(f"cannot fit {model.n_topics} topics: {error}") from None
    if len(topics) != model.n_topics:
        raise InputError(f"the estimator found {len(topics)} topics, not {model.n_topics}; choose another")
    return topics, model.transform(counts)


def twin_of(counts: csr_array, topics: Floats, weights: Floats) -> Truth:
    is_used = topics.max(axis=0) > 0
    lengths = counts @ is_used.astype(np.int64)  # without the documents that the fit set aside
    return Truth(np.ascontiguousarray(topics[:, is_used]), weights[lengths > 0], lengths[lengths > 0])


def _read_twin(path: Path) -> Truth:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            twin = Truth(arrays["topics"], arrays["weights"], arrays["lengths"])
        as_distributions("topics", twin.topics)
        as_distributions("weights", twin.weights)
        as_lengths(twin.lengths, len(twin.weights))
        if twin.weights.shape != (twin.lengths.size, len(twin.topics)):
            raise ValueError("its arrays disagree in shape")
    except (ValueError, KeyError, TypeError, OSError, EOFError, BadZipFile) as error:
        raise InputError(f"{path} is damaged ({error}); run `topicrates fit` again") from None
    return twin
