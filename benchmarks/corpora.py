"""Document-completion perplexity on real corpora: `python benchmarks/corpora.py OUT.md FOLDER`.

A fifth of the documents are held out. Half of each one's tokens give its weights, and the other half are
predicted. All methods get the same inference, each with the prior that suits it best.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.stats import sem
from threadpoolctl import threadpool_limits

from topicrates.analysis.tables import markdown_table
from topicrates.estimators import make_estimator
from topicrates.estimators.extras import require_extra
from topicrates.simulate.readers import read_corpus

FIRST_SEED = 100
MOST_TOKENS = 600_000  # the samplers take minutes on more
N_SPLITS = 3
PRIOR_TOTALS = (0.3, 1, 3, 10, 30)
HEADING = f"""# Perplexity on real corpora

Document-completion perplexity (lower is better) and CPU seconds on one thread, as means over the splits, from
`make perplexity CORPORA=folder`. A corpus of more than {MOST_TOKENS:,} tokens
is cut to a random sample of its documents.
[The method's page](../docs/real-text.md#results) describes the rivals and the corpora.
"""
FEWER_SPLITS = """
The rivals take minutes a fit on the larger corpora, so this run used only their stored fits
(`--cached-only`). Those rows have fewer splits, and a single split has no standard error.
"""

Method = Callable[[csr_array, int], np.ndarray]


def built_in(name: str) -> Method:
    return lambda counts, k: make_estimator(name, n_topics=k, random_state=0).fit(counts).components_


def mallet(counts: csr_array, n_topics: int) -> np.ndarray:
    """Both priors are optimised every 10 sweeps, as MALLET advises. 25 samples follow 1,000 sweeps."""
    model = require_extra("topica", "topica").LDA(n_topics, optimize_interval=10, seed=1)
    documents = [
        np.repeat(counts.indices[start:stop], counts.data[start:stop]).astype(str).tolist()
        for start, stop in pairwise(counts.indptr)
        if stop > start
    ]
    model.fit(
        documents, iters=1000, num_samples=25, sample_interval=10, keep_theta_draws=False, progress=False
    )
    topics = np.zeros((n_topics, counts.shape[1]))
    topics[:, list(map(int, model.vocabulary))] = model.topic_word
    return topics


OURS = built_in("topic-score-refined")
RIVALS = {"lda-gibbs": built_in("lda-gibbs"), "MALLET-style": mallet}


def timed(method: Method, counts: csr_array, n_topics: int) -> tuple[np.ndarray, float]:
    start = time.process_time()
    return method(counts, n_topics), time.process_time() - start


def stored_at(cache: Path, name: str, counts: csr_array, n_topics: int) -> Path:
    digest = joblib.hash([part.astype(np.int64) for part in (counts.indptr, counts.indices, counts.data)])
    return cache / f"{name}-{n_topics}-{digest}.npz"


def fit_rival(cache: Path, name: str, counts: csr_array, n_topics: int) -> tuple[np.ndarray, float]:
    if not (path := stored_at(cache, name, counts, n_topics)).exists():
        topics, taken = timed(RIVALS[name], counts, n_topics)
        np.savez(cache / "partial.npz", topics=topics, taken=taken)
        (cache / "partial.npz").replace(path)
    with np.load(path) as stored:
        return stored["topics"], float(stored["taken"])


def load(path: Path) -> csr_array:
    """The counts, or a sample of the documents with MOST_TOKENS tokens. A folder may hold counts.npz."""
    counts = read_corpus(path / "counts.npz" if (path / "counts.npz").exists() else path).counts
    order = np.random.default_rng(0).permutation(counts.shape[0])
    return counts[np.sort(order[counts.sum(axis=1)[order].cumsum() <= MOST_TOKENS])]


def split(counts: csr_array, rng: np.random.Generator) -> tuple[csr_array, csr_array, csr_array]:
    counts = counts[counts.sum(axis=1) >= 2].astype(np.int64)
    is_held = rng.random(counts.shape[0]) < 0.2
    counts = counts[:, counts[~is_held].sum(axis=0) > 0]
    shown = counts[is_held]
    shown.data = rng.binomial(shown.data, 0.5)
    shown.eliminate_zeros()
    return counts[~is_held], shown, counts[is_held] - shown


def perplexity(topics: np.ndarray, shown: csr_array, hidden: csr_array) -> float:
    topics = (1 - 1e-6) * topics / topics.sum(axis=1, keepdims=True) + 1e-6 / topics.shape[1]
    seen, unseen = shown.tocoo(), hidden.tocoo()
    adds_up = csr_array((seen.data, (seen.row, np.arange(seen.nnz))), shape=(seen.shape[0], seen.nnz))
    rates, best = topics.T[seen.col], np.inf
    for alpha in np.divide(PRIOR_TOTALS, len(topics)):
        shares = rates / rates.sum(axis=1, keepdims=True)
        for _ in range(25):
            shares = rates * ((adds_up @ shares)[seen.row] - shares + alpha)
            shares /= shares.sum(axis=1, keepdims=True)
        weights = adds_up @ shares + alpha
        chances = (weights[unseen.row] * topics.T[unseen.col]).sum(axis=1) / weights.sum(axis=1)[unseen.row]
        best = min(best, np.exp(-np.average(np.log(chances), weights=unseen.data)))
    return best


def compare(path: Path, cache: Path, cached_only: bool) -> Iterator[dict[str, str]]:
    """A row for each K that fits."""

    def allowed(name: str, training: csr_array, n_topics: int) -> bool:
        return not cached_only or stored_at(cache, name, training, n_topics).exists()

    counts = load(path)
    splits = [split(counts, np.random.default_rng(FIRST_SEED + number)) for number in range(N_SPLITS)]
    for n_topics in (k for k in (5, 10, 50) if k < min(splits[0][0].shape)):
        # Only rivals that can run on the first split take part, and only splits that have them all.
        names = [name for name in RIVALS if allowed(name, splits[0][0], n_topics)]
        results = []
        OURS(splits[0][0][:400], n_topics)  # load the compiled code
        for training, shown, hidden in splits:
            if names and all(allowed(name, training, n_topics) for name in names):
                fits = [
                    timed(OURS, training, n_topics),
                    *(fit_rival(cache, name, training, n_topics) for name in names),
                ]
                results.append([(perplexity(topics, shown, hidden), taken) for topics, taken in fits])
        if results:
            yield {"corpus": path.name, "K": str(n_topics)} | summary(names, np.array(results))


def summary(names: list[str], results: np.ndarray) -> dict[str, str]:
    """`results` is splits x methods x (perplexity, seconds), with our estimator first."""
    perplexities, times = results.mean(axis=0).T
    row = {"splits": str(len(results))} | dict.fromkeys(["ours", *RIVALS], "not run")
    for name, value, taken in zip(["ours", *names], perplexities, times, strict=True):
        row[name] = f"{value:.4g} in {taken:.3g} s"
    best = 1 + perplexities[1:].argmin()
    excess = 100 * (results[:, 0, 0] / results[:, best, 0] - 1)
    error = f" ({sem(excess):.2f})" if len(excess) > 1 else ""
    return row | {
        "% over the better (s.e.)": f"{excess.mean():+.2f}{error}",
        "its time over ours": f"{times[best] / times[0]:.0f}×",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("folder", type=Path, help="each file or folder in it is a corpus")
    parser.add_argument(
        "--cache", type=Path, default="build/perplexity", help="where the rivals' fits are kept"
    )
    parser.add_argument("--cached-only", action="store_true", help="run no rival; this gives fewer splits")
    options = parser.parse_args()
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder")
    options.cache.mkdir(parents=True, exist_ok=True)
    paths = [*sorted(options.folder.iterdir()), Path("sotu")]
    with threadpool_limits(1):
        table = pd.DataFrame(
            [row for path in paths for row in compare(path, options.cache, options.cached_only)]
        )
    note = FEWER_SPLITS if options.cached_only else ""
    options.out.write_text(f"{HEADING}{note}\n{markdown_table(table)}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
