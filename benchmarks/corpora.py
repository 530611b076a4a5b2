"""Document-completion perplexity on real corpora: `python benchmarks/corpora.py CORPUS...`.

A fifth of the documents are held out. Half of each one's tokens give its weights, and the other half are
predicted. All methods get the same inference, each with the prior that suits it best.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import mmread
from scipy.sparse import csr_array
from sklearn.decomposition import LatentDirichletAllocation
from threadpoolctl import threadpool_limits

from topicrates.analysis.tables import markdown_table
from topicrates.estimators import TopicScoreRefined
from topicrates.estimators.extras import require_extra

GIBBS_SWEEPS = 1000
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


def compare(path: Path) -> list[dict[str, str]]:
    training, shown, hidden = split(csr_array(mmread(path)), np.random.default_rng(1))
    ours(training, 2)  # load the compiled code
    rows = []
    for n_topics in (k for k in (5, 10, 50) if k < training.shape[1]):
        row, times = {"corpus": path.stem, "K": str(n_topics)}, []
        for method in (ours, scikit_learn, tomotopy):
            start = time.process_time()
            topics = method(training, n_topics)
            times.append(time.process_time() - start)
            row[method.__name__] = f"{perplexity(topics, shown, hidden):.4g} in {times[-1]:.2g} s"
        rows.append({**row, "speed over the faster": f"{min(times[1:]) / times[0]:.0f}×"})
    return rows


if __name__ == "__main__":
    with threadpool_limits(1):
        print(markdown_table(pd.DataFrame([row for path in sys.argv[1:] for row in compare(Path(path))])))
