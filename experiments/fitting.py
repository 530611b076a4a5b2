"""Fit a user's corpus, and write its topics, weights, report and twin."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from topicrates.analysis.corpus.fit import CorpusFit
from topicrates.analysis.corpus.report import FILES, summary_lines, write_fit
from topicrates.analysis.corpus.trust import Stability
from topicrates.estimators.base import TopicModel
from topicrates.estimators.corpus import without_rows
from topicrates.experiments.errors import InputError
from topicrates.experiments.kept.saved import MODEL_FILE, About, keep_fit
from topicrates.experiments.spec.origin import ORIGIN_FILE, Origin
from topicrates.experiments.spec.twins import (
    DEFAULT_ESTIMATOR,
    TWIN_FILE,
    checked_estimator,
    fit_counts,
    read_documents,
    twin_of,
)
from topicrates.experiments.spectrum import choose_k, word_points
from topicrates.experiments.stability import FEWEST_SPLITS, measure_stability
from topicrates.experiments.storage.folder import Owner, check_folder, publish
from topicrates.simulate import Population, assumption_margins
from topicrates.simulate.readers.base import Documents, listed


def fit_corpus(
    corpus: str | Path,
    n_topics: int | None,
    out: Path,
    *,
    estimator: str = DEFAULT_ESTIMATOR,
    seed: int = 0,
    splits: int | None = None,
    progress: bool | None = None,
    **reader_options: Any,
) -> str:
    """Write a corpus's topics, weights, report and twin into `out`, and return a summary for the terminal.

    With `n_topics=None`, the suggested K is fitted.
    `splits` is how often the documents are halved to estimate errors: 0 for never, and by default the more
    often the smaller the corpus. `reader_options` go to `read_corpus`.
    By default, progress is shown only on a terminal.
    Raises InputError, before writing, for a corpus, an option or a folder that cannot be used.
    """
    out, name, files = Path(out), Path(corpus).absolute().name, [*FILES, TWIN_FILE, MODEL_FILE, ORIGIN_FILE]
    model = checked_estimator(estimator, 2 if n_topics is None else n_topics, seed)
    if splits and splits < FEWEST_SPLITS:
        raise InputError(f"--splits is 0 or at least {FEWEST_SPLITS}; got {splits}")
    owner = Owner(f"the fit of {name}")
    check_folder(out, owner, files)  # refuse before the work; a new folder is made only after it
    documents = read_documents(corpus, progress=progress is not False, **reader_options)
    counts = documents.counts
    about = About.of(corpus, documents, estimator, seed, reader_options)
    owner = Owner(owner.name, str(Path(corpus).resolve()), about.content)
    check_folder(out, owner, files)
    with threadpool_limits(1), _steps(progress) as begin:
        begin("counting the topics")
        choice = choose_k(counts, np.random.default_rng(seed))
        if n_topics is None:
            if isinstance(choice, str) or choice.n_topics < 2:
                reason = f"{choice}." if isinstance(choice, str) else choice.reason
                raise InputError(f"cannot choose K. {reason} To fit topics all the same, give -k a number")
            model.set_params(n_topics=choice.n_topics)
        begin("fitting")
        topics, weights = fit_counts(model, counts)
        twin = twin_of(counts, topics, weights)
        discounted = getattr(model, "discounted_docs_", np.empty(0, dtype=int))
        unused = np.r_[model.set_aside_docs_, discounted]
        begin("fitting samples of the documents")
        stability = _stability(model, counts, splits, seed)
        fit = CorpusFit(
            name=name,
            method=f"{estimator}, seed {seed}",
            notes=documents.notes,
            words=documents.words,
            documents=documents.names,
            counts=counts,
            topics=topics,
            weights=weights,
            margins=assumption_margins(Population(twin)),
            choice=choice,
            stability=stability,
            points=_points(counts, unused, len(topics), seed),
            identification=str(getattr(model, "identification_", "")),
            omissions=[*_set_aside(model, documents), *_discounted(discounted, documents)],
            omitted=unused.tolist(),
            openings=documents.openings,
        )

        def write(folder: Path) -> None:
            write_fit(fit, folder)
            np.savez(folder / TWIN_FILE, topics=twin.topics, weights=twin.weights, lengths=twin.lengths)
            keep_fit(model, about, folder)
            Origin.of(corpus, reader_options, counts).write(folder)

        begin("writing")
        try:
            publish(out, owner, files, None, write)
        except OSError as error:
            raise InputError(f"cannot write to {out}: {error.strerror or error}") from None
    return "\n".join([*summary_lines(fit), "", f"Wrote {', '.join(files)} to {out}"])


def _stability(model: TopicModel, counts: csr_array, splits: int | None, seed: int) -> Stability | str:
    if splits == 0:
        return "--splits is 0"
    rng = np.random.default_rng(seed)
    found = measure_stability(model.refitter(seed), counts, model.components_, rng, splits)
    if isinstance(found, str) or not (bounds := model.formula_intervals(counts, found.level)):
        return found
    return replace(found, low=bounds[0], high=bounds[1])


def _points(counts: csr_array, unused: np.ndarray, n_topics: int, seed: int) -> np.ndarray | None:
    if n_topics > 3:  # the simplex no longer fits on a page
        return None
    return word_points(without_rows(counts, unused), n_topics, np.random.default_rng(seed))


def _set_aside(model: TopicModel, documents: Documents) -> list[str]:
    if not model.set_aside_docs_.size:
        return []
    names, words = (
        [documents.names[i] for i in model.set_aside_docs_],
        [documents.words[j] for j in model.set_aside_words_],
    )
    return [
        f"Set aside, since they share no word with the rest: the documents {listed(names)} (which get equal "
        f"weights) and their words {listed(words)} (which get 0 in every topic)."
    ]


def _discounted(rows: np.ndarray, documents: Documents) -> list[str]:
    if not rows.size:
        return []
    share = documents.counts[rows].sum() / documents.counts.sum()
    names = listed([documents.names[i] for i in rows])
    return [
        f"The topics were fitted without {rows.size:,} of the documents ({share:.1%} of the tokens), which "
        f"repeat another or lie far from every mix of the topics: {names}. They still get weights."
    ]


@contextmanager
def _steps(progress: bool | None) -> Iterator[Callable[[str], None]]:
    """A line that names the step under way, and the function that begins the next."""
    style, is_hidden = "step {n} of {total}: {desc} [{elapsed}]", None if progress is None else not progress
    with tqdm(
        desc="starting", total=4, bar_format=style, leave=False, disable=is_hidden, mininterval=0
    ) as bar:

        def begin(step: str) -> None:
            bar.set_description_str(step, refresh=False)
            bar.update()

        yield begin
