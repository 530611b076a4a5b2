"""Document-completion perplexity on real corpora: `python benchmarks/corpora.py CORPUS...`.

A fifth of the documents are held out. Half of each one's tokens give its weights, and the other half are
predicted. All methods get the same inference, each with the prior that suits it best.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.stats import sem
from sklearn.decomposition import LatentDirichletAllocation
from threadpoolctl import threadpool_limits

from topicrates.analysis.tables import markdown_table
from topicrates.estimators import TopicScoreRefined
from topicrates.estimators.extras import require_extra
from topicrates.simulate.readers import read_corpus

GIBBS_SWEEPS = 1000
FIRST_SEED = 100  # the estimator was developed on splits with seeds below 10
SMALL, SMALL_SPLITS = 50_000, 8  # with fewer nonzero counts than this, one split is too noisy
PRIOR_TOTALS = (0.3, 1, 3, 10, 30)


def ours(counts: csr_array, n_topics: int) -> np.ndarray:
    return TopicScoreRefined(n_topics, random_state=0).fit(counts).components_


def scikit_learn(counts: csr_array, n_topics: int) -> np.ndarray:
    return LatentDirichletAllocation(n_topics, random_state=0).fit(counts).components_


def tomotopy(counts: csr_array, n_topics: int) -> np.ndarray:
    model = require_extra("tomotopy", "gibbs").LDAModel(k=n_topics, seed=1)
    for start, stop in zip(counts.indptr[:-1], counts.indptr[1:], strict=True):
        model.add_doc(np.repeat(counts.indices[start:stop], counts.data[start:stop]).astype(str).tolist())
    model.train(GIBBS_SWEEPS, workers=1)
    topics = np.zeros((n_topics, counts.shape[1]))
    topics[:, list(map(int, model.used_vocabs))] = [model.get_topic_word_dist(k) for k in range(n_topics)]
    return topics


METHODS = (ours, scikit_learn, tomotopy)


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


def measure(counts: csr_array, n_topics: int, seed: int) -> np.ndarray:
    """For one split, each method's perplexity and CPU seconds."""
    training, shown, hidden = split(counts, np.random.default_rng(seed))
    rows = []
    for method in METHODS:
        start = time.process_time()
        topics = method(training, n_topics)
        taken = time.process_time() - start
        rows.append([perplexity(topics, shown, hidden), taken])
    return np.array(rows)


def compare(path: Path) -> Iterator[dict[str, str]]:
    counts = read_corpus(path).counts
    seeds = FIRST_SEED + np.arange(SMALL_SPLITS if counts.nnz < SMALL else 1)
    for n_topics in (k for k in (5, 10, 50) if k < counts.shape[1]):
        ours(counts[:500], n_topics)  # load the compiled code
        results = np.array([measure(counts, n_topics, seed) for seed in seeds])
        perplexities, times = results.mean(axis=0).T
        row = {"corpus": path.name, "K": str(n_topics)}
        for method, value, taken in zip(METHODS, perplexities, times, strict=True):
            row[method.__name__] = f"{value:.4g} in {taken:.2g} s"
        excess = 100 * (results[:, 0, 0] / results[:, 1 + perplexities[1:].argmin(), 0] - 1)
        error = f" ({sem(excess):.2f})" if len(seeds) > 1 else ""
        row["% over the better (s.e.)"] = f"{excess.mean():+.2f}{error}"
        yield row | {"speed over the faster": f"{times[1:].min() / times[0]:.0f}×"}


if __name__ == "__main__":
    with threadpool_limits(1):
        print(markdown_table(pd.DataFrame([row for path in sys.argv[1:] for row in compare(Path(path))])))
