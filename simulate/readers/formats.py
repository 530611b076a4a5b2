"""Read a corpus in any supported format."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from topicrates.simulate.readers.base import (
    Documents,
    Options,
    Rows,
    check_size,
    first_bytes,
    first_lines,
    listed,
    plain_name,
)
from topicrates.simulate.readers.signatures import refuse_other_formats
from topicrates.simulate.readers.single_cell import companion, matrices_in, read_10x, read_h5ad
from topicrates.simulate.readers.sparse import (
    read_ldac,
    read_matrix_market,
    read_npz,
    read_svmlight,
    read_uci,
)
from topicrates.simulate.readers.table import looks_like_table, read_table, read_text_or_table
from topicrates.simulate.readers.text import looks_like_text, read_folder, read_sotu
from topicrates.simulate.readers.vocabulary import read_vocabulary

_WORD_OPTIONS = ("vocabulary", "stop_words", "min_count")
# Each format's reader, and the options that apply to it.
FORMATS: dict[str, tuple[Callable[[Path, Options], Documents], tuple[str, ...]]] = {
    "uci": (read_uci, ("vocabulary",)),
    "ldac": (read_ldac, ("vocabulary",)),
    "mtx": (read_matrix_market, ("rows", "vocabulary")),
    "svmlight": (read_svmlight, ("vocabulary",)),
    "10x": (read_10x, ("rows",)),
    "h5ad": (read_h5ad, ("layer",)),
    "npz": (read_npz, ("rows", "vocabulary")),
    "table": (read_table, ("rows", "header", "ignore", "text_column", "columns", "sheet", *_WORD_OPTIONS)),
    "text": (read_text_or_table, (*_WORD_OPTIONS, "skip_fields", "text_column")),
    "folder": (read_folder, _WORD_OPTIONS),
    "sotu": (read_sotu, ()),
}
_ALIASES = {
    **dict.fromkeys(("csv", "tsv", "xlsx", "xlsm", "parquet"), "table"),
    **dict.fromkeys(("svm", "libsvm"), "svmlight"),
    "lda-c": "ldac",
    "mm": "mtx",
}
# The first bytes of the binary files that are read, by their suffix.
_MAGIC = {"npz": b"PK", "h5ad": b"\x89HDF", "xlsx": b"PK", "xlsm": b"PK", "parquet": b"PAR1"}
_PAIRS = re.compile(r"([-+\d.,e]+\s+)?(qid:\d+\s+)?\d+:\S+(\s+\d+:\S+)*(\s+#.*)?")


def read_corpus(
    path: str | Path,
    *,
    format: str | None = None,
    rows: Rows | None = None,
    ignore: Sequence[str] = (),
    vocabulary: Path | None = None,
    encoding: str = "utf-8",
    **flags: Any,
) -> Documents:
    """Read a file, a folder or "sotu". Raises ValueError, naming the cause and its place.

    `format` is one of FORMATS, and `rows` says what a table's or matrix's rows are; None infers them.
    `ignore` names a table's metadata; "-" among them counts every other column of numbers.
    `vocabulary` is a file with a word on each line, or with each word beside its id.
    The other flags of `fit` are keywords too, such as `text_column`; `Options` lists them.
    """
    path = Path(path)
    try:
        if rows not in (None, "documents", "words"):
            raise ValueError(f"--rows is documents or words, not {rows!r}")
        if not path.exists() and str(path) != "sotu":
            raise ValueError("no such file or folder")
        try:
            b"-".decode(encoding, "ignore")
        except LookupError:
            raise ValueError(f"--encoding {encoding} is not a text encoding that Python knows") from None
        words, first_id = read_vocabulary(Path(vocabulary), encoding) if vocabulary else (None, None)
        ignore = [ignore] if isinstance(ignore, str) else ignore
        options = Options(
            rows, ignore=ignore, vocabulary=words, first_id=first_id, encoding=encoding, **flags
        )
        format = _format_of(path, _ALIASES.get(format, format) if format else None, options)
        _check_options(format, options)
        return _finish(FORMATS[format][0](path, options))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _format_of(path: Path, stated: str | None, options: Options) -> str:
    """The format that the user states or that the file shows. If there is none, the error asks for it."""
    if not path.exists():
        return "sotu"
    if path.is_dir():
        return "folder" if stated == "text" else stated or ("10x" if matrices_in(path) else "folder")
    start, suffix = first_bytes(path), plain_name(path).suffix.lower().removeprefix(".")
    named = stated or _ALIASES.get(suffix, suffix)
    if start.startswith(_MAGIC.get(named) or _MAGIC.get(suffix) or ()):
        return named
    refuse_other_formats(path, options.encoding, is_stated=bool(stated))
    if stated:
        return stated
    head = first_lines(path, options.encoding, 20)
    if named == "mtx" or re.match("%%?matrixmarket", "".join(head[:1]).strip().lower()):
        return (
            "10x"
            if not options.vocabulary and companion(path, "barcodes") and companion(path, "features|genes")
            else "mtx"
        )
    if named in FORMATS:
        return named
    is_table = options.columns or options.text_column or options.header is not None
    return "table" if is_table else _format_of_lines(head)


def _format_of_lines(head: list[str]) -> str:
    if not head:
        raise ValueError("the file is empty")
    lines = [line.strip() for line in head if not line.startswith("#")]
    pairs = [line.split() for line in lines if _PAIRS.fullmatch(line)]
    if 2 * len(pairs) > sum(not re.fullmatch(r"[-+\d.]+", line) for line in lines):
        # A label may equal the number of entries by chance, but not on most lines.
        is_counted = 2 * sum(cells[0] == str(len(cells) - 1) for cells in pairs) > len(pairs)
        return "ldac" if is_counted else "svmlight"
    if len(lines) > 2 and all(re.fullmatch(r"\d{1,12}", line) for line in lines[:3]):
        return "uci"
    if looks_like_table(head):
        return "table"
    if looks_like_text(head):
        return "text"
    raise ValueError(
        f"its format is not recognised (it starts with {head[0][:40]!r}). Pass --format text for a "
        f"document on each line, --format table for a table, or another of {', '.join(FORMATS)}"
    )


def _check_options(format: str, options: Options) -> None:
    if format not in FORMATS:
        raise ValueError(f"unknown format {format!r}; --format is one of {', '.join(FORMATS)}")
    for name, value in vars(options).items():
        if value and name not in ("encoding", "first_id", "known", "progress", *FORMATS[format][1]):
            raise ValueError(f"--{name.replace('_', '-')} does not apply to the format {format!r}")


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
