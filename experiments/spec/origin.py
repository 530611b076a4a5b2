"""Where a fit's corpus is. The fit's folder does not hold the counts, so sharing it does not share them."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel
from scipy.sparse import csr_array

from topicrates.experiments.errors import InputError
from topicrates.experiments.provenance.digests import object_digest
from topicrates.experiments.spec.twins import TWIN_FILE, read_documents

ORIGIN_FILE = "corpus.json"
FILE_OPTIONS = ("vocabulary", "stop_words")


class LostCorpusError(InputError):
    """A fit's corpus cannot be read again as it was."""


class Origin(BaseModel):
    path: str
    options: dict[str, Any]  # of `read_corpus`
    content: str

    @classmethod
    def of(cls, corpus: str | Path, options: dict[str, Any], counts: csr_array) -> "Origin":
        given = {name: value for name, value in options.items() if value is not None}
        given |= {name: _absolute(given[name]) for name in FILE_OPTIONS if name in given}
        return cls(path=_absolute(corpus), options=given, content=content_of(counts))

    def write(self, folder: Path) -> None:
        (folder / ORIGIN_FILE).write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8")


def content_of(counts: csr_array) -> str:
    return object_digest([counts.indptr, counts.indices, counts.data])


def load_counts(source: str | Path) -> csr_array:
    """The counts of a corpus, or of the one that a folder was fitted to, without empty rows and columns."""
    is_fit = Path(source, TWIN_FILE).is_file()
    return occurring(_read_again(Path(source)) if is_fit else read_documents(source).counts)


def occurring(counts: csr_array) -> csr_array:
    return counts[counts.sum(axis=1) > 0][:, counts.sum(axis=0) > 0]


def _read_again(folder: Path) -> csr_array:
    remedy = "run `topicrates fit` again, or give the corpus itself"
    try:
        origin = Origin.model_validate_json((folder / ORIGIN_FILE).read_bytes())
    except (OSError, ValueError):
        raise LostCorpusError(f"{folder} has no {ORIGIN_FILE} that can be read: {remedy}") from None
    try:
        counts = read_documents(origin.path, **origin.options).counts
    except (InputError, TypeError) as error:
        raise LostCorpusError(f"the corpus of {folder} cannot be read ({error}): {remedy}") from None
    if content_of(counts) != origin.content:
        raise LostCorpusError(f"{origin.path} has changed since it was fitted: {remedy}")
    return counts


def _absolute(name: Any) -> Any:
    """A file's full path. Other names, such as sotu and english, stay."""
    return str(Path(name).absolute()) if isinstance(name, str | Path) and Path(name).exists() else name
