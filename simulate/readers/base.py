"""What every corpus reader shares: the result, opening files, and the check on sizes."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any, Literal, cast

import numpy as np
from scipy.sparse import coo_array, csr_array
from tqdm import tqdm

from topicrates.estimators.corpus import check_values
from topicrates.simulate.model import MAX_DOCS, MAX_WORDS

Rows = Literal["documents", "words"]
Splitting = Literal["words", "sotu"]  # the rule by which a text was split

MAX_ENTRIES = 1_000_000_000
OPENING_LETTERS, MOST_OPENINGS = 160, 250_000
# A matrix with over _FREE_SIZE rows and columns in all needs an entry for every _SIZE_PER_ENTRY of them.
_FREE_SIZE, _SIZE_PER_ENTRY = 2_000_000, 100
OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# No codec decodes to a lone surrogate, so it can mark the place where decoding failed.
_UNDECODED = "\udfff"
codecs.register_error("topicrates.mark", lambda error: (_UNDECODED, cast(UnicodeDecodeError, error).end))


@dataclass(frozen=True)
class Options:
    """How to read a corpus. All but `first_id` and `known` are flags of `fit` with the same name."""

    rows: Rows | None = None
    header: bool | None = None
    ignore: Sequence[str] = ()
    vocabulary: list[str] | None = None  # the words themselves
    first_id: int | None = None  # the id of the first of them, if their file states it
    encoding: str = "utf-8"
    text_column: str | None = None
    columns: Sequence[str] | None = None  # of a long table: document, word, count
    sheet: str | None = None
    layer: str | None = None
    stop_words: str | Path | None = None
    min_count: int | None = None
    skip_fields: int | None = None  # at the start of each line of text
    progress: bool = False
    known: frozenset[str] = frozenset()  # the words of the fit that is being applied


@dataclass(frozen=True)
class Documents:
    """Counts (documents x words), the names of both, and notes on how they were read."""

    counts: csr_array
    words: list[str]
    names: list[str]
    notes: list[str]
    splitting: Splitting | None = None  # None if the file held counts
    stop_words: frozenset[str] = frozenset()
    openings: Sequence[str] = ()  # the start of each text, for the first MOST_OPENINGS documents


def plain_name(path: Path) -> Path:
    """The file's name without its compression suffix."""
    return Path(path.stem if path.suffix.lower() in OPENERS else path.name)


def progress_bar(is_wanted: bool, name: str, **style: Any) -> tqdm:
    """A bar that shows on a terminal once a read has taken a second."""
    return tqdm(desc=f"Reading {name}", delay=1, leave=False, disable=None if is_wanted else True, **style)


@contextmanager
def opened(
    path: Path, encoding: str | None = "utf-8", progress: bool = False, errors: str | None = None
) -> Iterator[IO[Any]]:
    """Open a file, compressed or not, as text, or as bytes without an `encoding`. Raises ValueError."""
    try:
        with ExitStack() as stack:
            bar = progress_bar(progress, path.name, total=path.stat().st_size, unit="B", unit_scale=True)
            stream: Any = stack.enter_context(io.BufferedReader(_Metered(path, stack.enter_context(bar))))
            if opener := OPENERS.get(path.suffix.lower()):
                stream = stack.enter_context(opener(stream))
            if encoding:
                codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
                stream = stack.enter_context(io.TextIOWrapper(stream, codec, errors))
            yield stream
    except UnicodeError as error:
        if errors:
            raise ValueError(
                f"{path.name} is not {encoding} text ({error}): pass another --encoding"
            ) from error
        with opened(path, encoding, errors="topicrates.mark") as stream:
            line = next((number for number, line in enumerate(stream, 1) if _UNDECODED in line), 1)
        raise ValueError(
            f"line {line} of {path.name} is not {str(encoding).upper()} text: pass its encoding, such as "
            "--encoding cp1252 for Western European text from Windows, or save it as UTF-8"
        ) from error
    except (EOFError, zlib.error, lzma.LZMAError) as error:
        raise ValueError(f"{path.name} is truncated or damaged ({error})") from error
    except OSError as error:
        raise ValueError(f"cannot read {path.name}: {error.strerror or error}") from error


class _Metered(io.FileIO):
    """A file that moves a progress bar as it is read."""

    def __init__(self, path: Path, bar: tqdm) -> None:
        super().__init__(path)
        self.bar = bar

    def readinto(self, buffer: Any) -> int:
        size = super().readinto(buffer) or 0
        self.bar.update(size)
        return size


def first_bytes(path: Path) -> bytes:
    with opened(path, None) as stream:
        return stream.read(2**14)


def first_lines(path: Path, encoding: str, count: int) -> list[str]:
    """The first `count` lines that are not blank, without their line ends."""
    with opened(path, encoding) as stream:
        return [line.rstrip("\n") for line in islice(filter(str.strip, stream), count)]


def read_lines(path: Path, encoding: str = "utf-8") -> list[str]:
    """The lines of a list of names, without any empty ones at its end."""
    with opened(path, encoding) as stream:
        return [line.strip() for line in stream.read().rstrip().split("\n")]


def numbered(size: int) -> list[str]:
    return [str(number) for number in range(1, size + 1)]


def listed(names: Sequence[str], most: int = 8) -> str:
    """Names for a message.

    >>> listed(["a", "b", "c"], most=2)
    "'a', 'b' and 1 more"
    """
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + rest


def check_ignored_exist(unmatched: set[str]) -> None:
    """`unmatched` holds the names of --ignore that the table does not have."""
    if unmatched:
        raise ValueError(f"--ignore names no column or row: {listed(sorted(unmatched))}")


def check_size(n_docs: int, n_words: int, n_entries: int = 0) -> None:
    limits = (
        (n_docs, MAX_DOCS, "documents"),
        (n_words, MAX_WORDS, "words"),
        (n_entries, MAX_ENTRIES, "entries"),
    )
    for size, limit, what in limits:
        if size > limit:
            raise ValueError(f"{size:,} {what} are more than the limit of {limit:,}")


def check_declared(shape: tuple[int, ...], n_entries: int) -> None:
    """Every row and column costs time and memory, so a small file may not claim a vast number of them."""
    check_size(max(shape), min(shape), n_entries)
    if sum(shape) > max(_FREE_SIZE, _SIZE_PER_ENTRY * n_entries):
        raise ValueError(
            f"a size of {shape[0]:,} x {shape[1]:,} is out of all proportion to {n_entries:,} entries: "
            "correct the size, or number the documents and words that occur without gaps"
        )


def checked_matrix(matrix: Any) -> coo_array:
    """A matrix that a library has loaded, if it holds counts."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError(
            f"counts must be a matrix of real numbers, not {matrix.dtype} of shape {matrix.shape}"
        )
    check_declared(matrix.shape, matrix.size)
    if hasattr(matrix, "check_format"):
        try:
            matrix.check_format(full_check=True)  # SciPy's routines trust the indices
        except ValueError as error:
            raise ValueError(f"the matrix is damaged ({error})") from error
    entries = coo_array(matrix)
    check_values(entries.data, lambda index: f"row {entries.row[index] + 1}, column {entries.col[index] + 1}")
    return entries


def as_counts(matrix: Any) -> csr_array:
    """Checked values as integers, with sorted indices and no stored zeros."""
    counts = csr_array(matrix.astype(np.int64))
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return counts
