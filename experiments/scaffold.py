"""A new study to start from."""

from pathlib import Path

from topicrates.analysis.formula import unknown
from topicrates.experiments.errors import InputError
from topicrates.experiments.spec.study import shipped_studies

STUDY = """\
# `topicrates run` runs this study, and `topicrates list` names every estimator, metric and model setting.
title = "My estimator against Topic-SCORE"
seed = 1
replicates = 10  # The number of corpora to draw for each combination of the settings below.
estimators = [{ name = "ESTIMATOR:fit", label = "mine" }, "topic-score"]
metrics = ["l1"]  # The l1 distance between estimated and true topics, summed over the topics.

# The corpora to simulate. Every combination of the listed values is used, so there are six.
[model]
n_topics = 3  # K
weights = "single"  # Each document is about one topic, as the example estimator assumes.
n_words = [100, 400]  # p, the size of the vocabulary
doc_length = 100  # N, the number of tokens in a document
n_docs = [500, 2000, 8000]  # n

# The claim is that the error falls as the square root of p/(Nn), which is a slope of 0.5 on logarithmic axes.
# It is confirmed if the slope's whole 90% interval lies between 0.45 and 0.55, as the margin says.
[[claims]]
name = "rate"
estimator = "mine"
metric = "l1"
against = "p/(Nn)"
slope = 0.5
margin = 0.05

# A figure and a table of both estimators' errors. The table also estimates the powers of n and p in each.
[[comparisons]]
name = "against-topic-score"
baseline = "topic-score"
exponents = ["n", "p"]
panels = [{ against = "p/(Nn)" }]
"""
IN_PYTHON = '''\
import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD


def fit(counts, n_topics, rng):
    """Estimate the topics. This example clusters the documents, and pools each cluster's counts.

    `counts` is a sparse matrix with a row for each document and a column for each word. Take any random
    numbers from `rng`, a NumPy generator. Return an array with a row for each topic, which sums to one.
    """
    seed = int(rng.integers(2**31))
    scores = TruncatedSVD(n_topics, random_state=seed).fit_transform(counts)
    cluster = KMeans(n_topics, n_init=3, random_state=seed).fit_predict(scores)
    topics = np.eye(n_topics)[cluster].T @ counts
    return topics / topics.sum(axis=1, keepdims=True)
'''
IN_R = """\
# Estimate the topics. This example clusters the documents, and pools each cluster's counts.
# `counts` is a sparse matrix (a dgCMatrix) with a row for each document and a column for each word.
# Return a matrix with a row for each topic, which sums to one. R's random seed has already been set.
fit <- function(counts, n_topics) {
  directions <- eigen(as.matrix(crossprod(counts)), symmetric = TRUE)$vectors[, seq_len(n_topics)]
  cluster <- kmeans(as.matrix(counts %*% directions), n_topics, nstart = 10)$cluster
  topics <- as.matrix(fac2sparse(cluster) %*% counts)
  topics / rowSums(topics)
}
"""
ESTIMATORS = {"python": ("estimator.py", IN_PYTHON), "r": ("estimator.R", IN_R)}


def new_study(folder: Path, shipped: str | None = None, language: str = "python") -> Path:
    """Write <folder>/<name>.toml, with an estimator or as a copy of a `shipped` study. Replaces nothing."""
    study = folder / f"{folder.resolve().name}.toml"
    file, code = ESTIMATORS[language]
    files = {study: STUDY.replace("ESTIMATOR", file), folder / file: code}
    if shipped is not None:
        if language != "python":
            raise InputError("a shipped study has no estimator of its own, so --from takes no --language")
        if shipped not in shipped_studies():
            raise InputError(unknown("study", shipped, shipped_studies()))
        files = {study: shipped_studies()[shipped].read_text(encoding="utf-8")}
    for path in (path for path in files if path.exists()):
        raise InputError(f"{path} already exists; choose another name")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")
    return study
