"""Fit a user's corpus, and load a fit as the truth behind a simulated twin.

Studies import this for `load_twin` alone, so readers, estimators and figures load only when a fit needs them.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from topicrates.estimators.registry import make_estimator
from topicrates.experiments.errors import InputError
from topicrates.experiments.fingerprint import digest, module_digest
from topicrates.experiments.folder import check_folder, publish
from topicrates.simulate.model import MAX_TOPICS
from topicrates.simulate.sampler import as_distributions, as_lengths
from topicrates.simulate.truth import Floats, Truth

if TYPE_CHECKING:
    from topicrates.estimators.base import TopicModel
    from topicrates.simulate.readers import Documents

DEFAULT_ESTIMATOR = "topic-score-refined"
TWIN_FILE = "twin.npz"


def fit_corpus(
    corpus: str | Path,
    n_topics: int,
    out: Path,
    *,
    estimator: str = DEFAULT_ESTIMATOR,
    seed: int = 0,
    **reader_options: Any,
) -> str:
    """Write a corpus's topics, weights, report and twin into `out`, and return a summary for the terminal.

    `reader_options` go to `read_corpus`. Raises InputError, before writing, for a corpus, an option or
    a folder that cannot be used.
    """
    import joblib

    from topicrates.analysis.corpus_fit import CorpusFit
    from topicrates.analysis.corpus_report import FILES, summary_lines, write_fit
    from topicrates.experiments.spectrum import describe_geometry
    from topicrates.simulate import Population, assumption_margins

    out, name, files = Path(out), Path(corpus).absolute().name, [*FILES, TWIN_FILE]
    owner = f"the fit of {name}"
    model = checked_estimator(estimator, n_topics, seed)
    if out.exists():  # refuse before the work; a new folder is made only after it
        check_folder(out, owner, files)
    documents = _read(corpus, **reader_options)
    counts = documents.counts
    with threadpool_limits(1):
        topics, weights = _fit(model, counts)
        twin = _twin(counts, topics, weights)
        fit = CorpusFit(
            name=name,
            method=f"{estimator}, seed {seed}",
            notes=documents.notes,
            words=documents.words,
            documents=documents.names,
            word_counts=counts.sum(axis=0),
            lengths=counts.sum(axis=1),
            topics=topics,
            weights=weights,
            margins=assumption_margins(Population(twin)),
            geometry=describe_geometry(counts, n_topics, np.random.default_rng(seed)),
        )

    def write(folder: Path) -> None:
        write_fit(fit, folder)
        np.savez(folder / TWIN_FILE, topics=twin.topics, weights=twin.weights, lengths=twin.lengths)

    source = digest([joblib.hash(fit), module_digest("topicrates.analysis.corpus_report")])
    try:
        publish(out, owner, files, source, write)
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror or error}") from None
    return "\n".join([*summary_lines(fit), "", f"Wrote {', '.join(files)} to {out}"])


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
    counts = _read(source).counts
    with threadpool_limits(1):
        return _twin(counts, *_fit(model, counts))


def checked_estimator(name: str, n_topics: int, seed: int) -> "TopicModel":
    """An unfitted estimator that needs only counts. Raises InputError otherwise."""
    if not 2 <= n_topics <= MAX_TOPICS:
        raise InputError(f"the number of topics must be from 2 to {MAX_TOPICS}; got {n_topics}")
    if seed < 0:
        raise InputError(f"the seed cannot be negative; got {seed}")
    try:
        model = make_estimator(name, n_topics=n_topics, random_state=seed)
    except (ValueError, ImportError) as error:
        raise InputError(str(error)) from None
    if model.truth_options:
        raise InputError(f"{name} is a yardstick that needs the truth; choose another estimator")
    return model


def _read(corpus: str | Path, **options: Any) -> "Documents":
    from topicrates.simulate.readers import read_corpus

    try:
        return read_corpus(corpus, **options)
    except (ValueError, OSError, ImportError) as error:
        raise InputError(str(error)) from None


def _fit(model: "TopicModel", counts: csr_array) -> tuple[Floats, Floats]:
    try:
        topics = model.fit(counts).components_
    except (ValueError, ImportError) as error:
        raise InputError(f"cannot fit {model.n_topics} topics: {error}") from None
    if len(topics) != model.n_topics:
        raise InputError(f"the estimator found {len(topics)} topics, not {model.n_topics}; choose another")
    return topics, model.transform(counts)


def _twin(counts: csr_array, topics: Floats, weights: Floats) -> Truth:
    lengths = counts.sum(axis=1).astype(np.int64)
    used = np.ascontiguousarray(topics[:, topics.any(axis=0)])
    return Truth(used, weights[lengths > 0], lengths[lengths > 0])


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
