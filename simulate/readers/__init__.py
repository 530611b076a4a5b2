"""Corpus files, read as sparse counts."""

from topicrates.simulate.readers.base import Documents
from topicrates.simulate.readers.formats import read_corpus

__all__ = ["Documents", "read_corpus"]
