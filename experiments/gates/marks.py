"""A metric that tells corpora apart. It has its own module so that workers import little for it."""

import zlib

import numpy as np

from topicrates.experiments.metrics.trial import Trial


def corpus_mark(trial: Trial) -> float:
    """A checksum of the counts."""
    counts = trial.counts
    return zlib.crc32(np.concatenate([counts.indptr, counts.indices, counts.data]).astype("<i4").tobytes())
