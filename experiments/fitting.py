"""Fit a user's corpus, and write its topics, weights, report and twin."""

from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from topicrates.analysis.corpus.fit import CorpusFit
from topicrates.analysis.corpus.report import FILES, summary_lines, write_fit
from topicrates.experiments.errors import InputError
from topicrates.experiments.provenance.digests import digest, drawing_digest, object_digest
from topicrates.experiments.spec.twins import (
    DEFAULT_ESTIMATOR,
    TWIN_FILE,
    checked_estimator,
    fit_counts,
    read_documents,
    twin_of,
)
from topicrates.experiments.spectrum import describe_geometry
from topicrates.experiments.storage.folder import Owner, check_folder, publish
from topicrates.simulate import Population, assumption_margins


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
    out, name, files = Path(out), Path(corpus).absolute().name, [*FILES, TWIN_FILE]
    model = checked_estimator(estimator, n_topics, seed)
    owner = Owner(f"the fit of {name}")
    check_folder(out, owner, files)  # refuse before the work; a new folder is made only after it
    documents = read_documents(corpus, **reader_options)
    counts = documents.counts
    owner = Owner(
        owner.name, str(Path(corpus).resolve()), object_digest([counts.indptr, counts.indices, counts.data])
    )
    check_folder(out, owner, files)
    with threadpool_limits(1):
        topics, weights = fit_counts(model, counts)
        twin = twin_of(counts, topics, weights)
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

    source = digest([fit, drawing_digest()])
    try:
        publish(out, owner, files, source, write)
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror or error}") from None
    return "\n".join([*summary_lines(fit), "", f"Wrote {', '.join(files)} to {out}"])
