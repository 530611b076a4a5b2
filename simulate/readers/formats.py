"""Read a corpus in any supported format."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from topicrates.simulate.readers.base import (
    Documents,
    Options,
    Rows,
    check_size,
    listed,
    opened,
    plain_name,
    read_lines,
)
from topicrates.simulate.readers.sparse import read_10x, read_ldac, read_matrix_market, read_npz, read_uci
from topicrates.simulate.readers.table import read_table
from topicrates.simulate.readers.text import read_sotu, read_text

__all__ = ["FORMATS", "Documents", "read_corpus"]

_WORD_OPTIONS = ("vocabulary", "stop_words", "min_count")
# Each format's reader, and the options that apply to it.
FORMATS: dict[str, tuple[Callable[[Path, Options], Documents], tuple[str, ...]]] = {
    "uci": (read_uci, ("vocabulary",)),
    "ldac": (read_ldac, ("vocabulary",)),
    "mtx": (read_matrix_market, ("rows", "vocabulary")),
    "10x": (read_10x, ()),
    "npz": (read_npz, ("rows", "vocabulary")),
    "table": (read_table, ("rows", "ignore", "text_column", "columns", "sheet", *_WORD_OPTIONS)),
    "text": (read_text, (*_WORD_OPTIONS, "skip_fields")),
    "sotu": (read_sotu, ()),
}
_ALIASES = {"csv": "table", "tsv": "table", "lda-c": "ldac", "mm": "mtx"}
_UNSUPPORTED = {
    *(".xlsx", ".xls", ".ods", ".rds", ".rdata", ".h5", ".h5ad", ".parquet", ".npy", ".pkl", ".pickle"),
    *(".json", ".jsonl", ".xml", ".pdf", ".docx", ".zip", ".tar", ".tgz", ".zst"),
}


def read_corpus(
    path: str | Path,
    *,
    format: str | None = None,
    rows: Rows | None = None,
    ignore: Sequence[str] = (),
    vocabulary: Path | None = None,
    encoding: str = "utf-8",
    text_column: str | None = None,
    columns: Sequence[str] | None = None,
    sheet: str | None = None,
    stop_words: str | Path | None = None,
    min_count: int | None = None,
    skip_fields: int | None = None,
    progress: bool = False,
) -> Documents:
    """Read a file, a 10x folder or "sotu". Raises ValueError, naming the cause and its place.

    `format` is one of FORMATS, and `rows` says what a table's or matrix's rows are; None infers them.
    `ignore` names a table's metadata; "-" among them counts every other column of numbers.
    `vocabulary` is a file with a word on each line.
    """
    path = Path(path)
    try:
        if rows not in (None, "documents", "words"):
            raise ValueError(f"--rows is documents or words, not {rows!r}")
        if not path.exists() and str(path) != "sotu":
            raise ValueError("no such file or folder")
        options = Options(
            rows=rows,
            ignore=[ignore] if isinstance(ignore, str) else ignore,
            vocabulary=_read_vocabulary(Path(vocabulary), encoding) if vocabulary else None,
            encoding=encoding,
            text_column=text_column,
            columns=columns,
            sheet=sheet,
            stop_words=stop_words,
            min_count=min_count,
            skip_fields=skip_fields,
            progress=progress,
        )
        format = _ALIASES.get(format, format) if format else _infer_format(path, encoding)
        _check_options(format, options)
        return _finish(FORMATS[format][0](path, options))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _infer_format(path: Path, encoding: str) -> str:
    if not path.exists():
        return "sotu"
    name = plain_name(path)
    if path.is_dir() or (name.name == "matrix.mtx" and any(path.parent.glob("barcodes.tsv*"))):
        return "10x"
    if name.suffix.lower() in _UNSUPPORTED:
        raise ValueError(f"{name.suffix} files are not read: unpack it, or export it as CSV or Matrix Market")
    extension = name.suffix.lower().removeprefix(".")
    if extension in FORMATS or extension in _ALIASES:
        return _ALIASES.get(extension, extension)
    with opened(path, encoding) as stream:
        head = list(islice(filter(None, map(str.strip, stream)), 20))
    if not head:
        raise ValueError("the file is empty")
    return _format_of_lines(head)


def _format_of_lines(head: list[str]) -> str:
    if head[0].lower().startswith("%%matrixmarket"):
        return "mtx"
    if 2 * sum(bool(re.fullmatch(r"\d+(\s+\d+:\S+)+|0", line)) for line in head) > len(head):
        return "ldac"
    # A table's first line and column may be names; prose is not mostly numbers even without them.
    cells = [cell for line in head[1:] for cell in re.split(r"[\s,;|]+", line)[1:]]
    numbers = sum(bool(re.fullmatch(r'"?-?\d[\d.eE+-]*"?', cell)) for cell in cells)
    if 2 * numbers > len(cells):
        return "uci" if head[0].isdecimal() or _are_triples(head) else "table"
    return "uci" if all(line.isdecimal() for line in head) else "text"


def _are_triples(head: list[str]) -> bool:
    """Bare triples are entries that have lost their header, rather than a table of three words."""
    return all(re.fullmatch(r"\d+ \d+ \d+", line) for line in head)


def _check_options(format: str, options: Options) -> None:
    if format not in FORMATS:
        raise ValueError(f"unknown format {format!r}; --format is one of {', '.join(FORMATS)}")
    for name, value in vars(options).items():
        if value and name not in ("encoding", "progress", *FORMATS[format][1]):
            raise ValueError(f"--{name.replace('_', '-')} does not apply to the format {format!r}")


def _read_vocabulary(path: Path, encoding: str) -> list[str]:
    words = read_lines(path, encoding)
    if "" in words:
        raise ValueError(f"line {words.index('') + 1} of the vocabulary {path.name} is empty")
    return words


def _finish(documents: Documents) -> Documents:
    counts = documents.counts
    check_size(*counts.shape)
    if not counts.nnz:
        raise ValueError("the corpus holds no counts")
    notes = list(documents.notes)
    empty, unseen = (int((counts.sum(axis=axis) == 0).sum()) for axis in (1, 0))
    if empty or unseen:
        notes.append(f"Kept in their places: {empty} empty documents and {unseen} words that never occur.")
    if repeated := [word for word, times in Counter(documents.words).items() if times > 1]:
        notes.append(f"Words that are listed more than once, and kept apart: {listed(repeated)}.")
    return replace(documents, notes=notes)
