"""What every corpus reader shares: the result, opening files, and the check on sizes."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np
from scipy.sparse import csr_array

from topicrates.simulate.model import MAX_DOCS, MAX_WORDS

Rows = Literal["documents", "words"]

MAX_ENTRIES = 1_000_000_000
OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@dataclass(frozen=True)
class Documents:
    """Counts (documents x words), the names of both, and notes on how they were read."""

    counts: csr_array
    words: list[str]
    names: list[str]
    notes: list[str]


def plain_name(path: Path) -> Path:
    """The file's name without its compression suffix."""
    return Path(path.stem if path.suffix.lower() in OPENERS else path.name)


@contextmanager
def opened(path: Path, mode: str = "rt") -> Iterator[IO[Any]]:
    """Open a file, compressed or not. A failure to read it becomes a ValueError."""
    opener = OPENERS.get(path.suffix.lower(), open)
    try:
        with opener(path, mode, encoding="utf-8-sig" if mode == "rt" else None) as stream:
            yield stream
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{path.name} is not UTF-8 text: save it as UTF-8 (in Excel, 'CSV UTF-8')"
        ) from error
    except (EOFError, zlib.error, lzma.LZMAError) as error:
        raise ValueError(f"{path.name} is truncated or damaged ({error})") from error
    except OSError as error:
        raise ValueError(f"cannot read {path.name}: {error.strerror or error}") from error


def read_lines(path: Path) -> list[str]:
    """The lines of a list of names, without any empty ones at its end."""
    with opened(path) as stream:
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


def check_size(n_docs: int, n_words: int, n_entries: int = 0) -> None:
    limits = (
        (n_docs, MAX_DOCS, "documents"),
        (n_words, MAX_WORDS, "words"),
        (n_entries, MAX_ENTRIES, "entries"),
    )
    for size, limit, what in limits:
        if size > limit:
            raise ValueError(f"{size:,} {what} are more than the limit of {limit:,}")


def as_counts(matrix: Any) -> csr_array:
    """Checked values as integers, with sorted indices and no stored zeros."""
    counts = csr_array(matrix.astype(np.int64))
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return counts
