"""Split texts into words, and count them."""

import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress, count
from pathlib import Path

import numpy as np
import regex
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from topicrates.simulate.readers.base import (
    MOST_OPENINGS,
    OPENING_LETTERS,
    Documents,
    Options,
    check_size,
    listed,
    numbered,
    read_lines,
)
from topicrates.simulate.readers.chunks import count_chunks

# Marks and joiners are word characters, but emoji have them too, so they cannot start a word.
_RUN = r"(?![\p{M}\p{Join_Control}])[\w\p{N}]+(?<!\u200c)"
_WORD = regex.compile(rf"{_RUN}(?:'{_RUN})*")
# More letters than all but a few words have, in the scripts that are written without spaces.
_CLAUSE = regex.compile(r"(?:[\p{Han}\p{Hiragana}]\p{Katakana}*){5}|(?:(?=\p{L})\p{Line_Break=SA}\p{M}*){12}")

# scikit-learn's list has words that can lead a topic, and lacks a few auxiliaries and all contractions.
_CONTENT = """amount back bill bottom call co con cry de describe detail empty fill find fire found front full
    inc interest ltd mill mine move name part serious show side sincere system thick thin top un"""
_LACKING = "did does doing having just ought shall theirs ain't can't shan't won't i'm let's"
_NEGATED = "are could did do does had has have is might must need should was were would"
_SUBJECTS = "i you he she it we they that there here what who where how"
ENGLISH = ENGLISH_STOP_WORDS.difference(_CONTENT.split()).union(
    _LACKING.split(),
    (f"{verb}n't" for verb in _NEGATED.split()),
    (f"{word}'{verb}" for word in _SUBJECTS.split() for verb in ("s", "re", "ve", "d", "ll")),
)


def split_words(text: str) -> list[str]:
    """The words of a text, in lower case and with composed accents.

    >>> split_words("Isn’t CO₂ well-known?")
    ["isn't", 'co₂', 'well', 'known']
    """
    return _WORD.findall(normalize(text))


def count_words(texts: Iterable[str], options: Options) -> Documents:
    """A numbered document for each text, under the options vocabulary, stop_words and min_count."""
    stop_words, vocabulary = _stop_words(options), _vocabulary(options)
    openings: list[str] = []
    chunks, blocks = count_chunks(_noting_openings(texts, openings))
    # Unicode's rules are slow, so they see each distinct chunk only once.
    found, chunk_words = _tally([c] if c.isascii() and c.isalnum() else split_words(c) for c in chunks)
    if not found:
        raise ValueError("the text holds no words")
    chunk_totals = np.asarray(sum(np.bincount(block.indices, minlength=len(chunks)) for block in blocks))
    totals = dict(zip(found, (chunk_totals @ chunk_words).tolist(), strict=True))
    notes = _check_segmented(totals, {*vocabulary, *options.known})

    words = vocabulary or sorted(found)
    stopped = np.array([word in stop_words for word in words])
    rare = ~stopped & (np.array([totals.get(word, 0) for word in words]) < (options.min_count or 0))
    kept = ~(stopped | rare)
    if not kept.any():
        raise ValueError("--stop-words and --min-count leave no word")
    # Words that are left out share a last column, which is cut off.
    column = {word: number for number, word in enumerate(compress(words, kept))}
    columns = np.array([column.get(word, len(column)) for word in found], np.int32)[chunk_words.indices]
    shape = (len(chunks), len(column) + 1)
    chosen = csr_array((chunk_words.data, columns, chunk_words.indptr), shape=shape)[:, :-1]
    counts = _stacked_products(blocks, chosen, int((chunk_totals @ chosen).sum()))

    commonest = listed(sorted(compress(words, stopped), key=lambda word: -totals.get(word, 0)))
    n_stopped, n_rare = (
        f"{m.sum():,} {kind} word{'s' * int(m.sum() != 1)}" for m, kind in ((stopped, "stop"), (rare, "rare"))
    )
    removed = {
        "all words outside the vocabulary": vocabulary,
        f"{n_stopped} (--stop-words {options.stop_words})": options.stop_words,
        f"{n_rare} (--min-count {options.min_count})": options.min_count,
    }
    left_out = ", ".join(compress(removed, removed.values()))
    summary = f"Left out: {left_out}." if left_out else "Every word was kept."
    summary += f" The stop words, from the commonest, are {commonest}." * bool(commonest)
    notes.insert(0, f"Words are in lower case. {summary}")
    spellings = list(compress(options.vocabulary or words, kept))
    return Documents(counts, spellings, numbered(counts.shape[0]), notes, "words", stop_words, openings)


def _noting_openings(texts: Iterable[str], openings: list[str]) -> Iterator[str]:
    for text in texts:
        if len(openings) < MOST_OPENINGS:
            openings.append(text.lstrip()[:OPENING_LETTERS])
        yield text


def _stacked_products(blocks: list[csr_array], right: csr_array, most: int) -> csr_array:
    """Each block times `right`, with `most` entries at most. Unlike vstack, it never holds two copies."""
    data, indices, sizes, end = np.empty(most, np.int64), np.empty(most, np.int32), [np.zeros(1, int)], 0
    while blocks:
        part = (blocks.pop(0) @ right).sorted_indices()
        data[end : end + part.nnz], indices[end : end + part.nnz] = part.data, part.indices
        sizes.append(np.diff(part.indptr))
        end += part.nnz
    check_size(0, 0, end)  # so 32 bits hold every position
    indptr = np.concatenate(sizes).cumsum(dtype=np.int32)
    return csr_array((data[:end], indices[:end], indptr), shape=(len(indptr) - 1, right.shape[1]))


def normalize(text: str) -> str:
    """The spelling under which words are compared: lower case, composed accents and plain apostrophes."""
    return unicodedata.normalize("NFC", text.lower().replace("’", "'").replace("\N{SOFT HYPHEN}", ""))


def _tally(rows: Iterable[list[str]]) -> tuple[list[str], csr_array]:
    """The distinct words in order of appearance, and an entry of 1 for each word of each row."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    columns, ends = array("i"), array("i", [0])
    for row in rows:
        columns.extend(map(numbers.__getitem__, row))
        ends.append(len(columns))
    entries = np.ones(len(columns), np.int32), np.asarray(columns), np.asarray(ends)
    return list(numbers), csr_array(entries, shape=(len(ends) - 1, len(numbers)))


def _stop_words(options: Options) -> frozenset[str]:
    if options.stop_words == "english":
        return ENGLISH
    if not options.stop_words:
        return frozenset()
    if not Path(options.stop_words).exists():
        raise ValueError(f"--stop-words is english or a file, and there is no file {options.stop_words}")
    lines = read_lines(Path(options.stop_words), options.encoding)
    # Published lists have comments after # or, in Snowball's, after |.
    words = frozenset(word for line in lines for word in split_words(regex.split("[#|]", line)[0]))
    if not words:
        raise ValueError(f"the file of stop words, {options.stop_words}, holds no words")
    return words


def _vocabulary(options: Options) -> list[str]:
    lines: dict[str, int] = {}
    for line, word in enumerate(map(normalize, options.vocabulary or []), 1):
        if split_words(word) != [word]:
            raise ValueError(
                f"line {line} of the vocabulary, {word!r}, is not one word and would never be found"
            )
        if lines.setdefault(word, line) != line:
            raise ValueError(f"lines {lines[word]} and {line} of the vocabulary are the same word, {word!r}")
    return list(lines)


def _check_segmented(totals: dict[str, int], known: set[str]) -> list[str]:
    """Refuse a text of which a quarter is clauses rather than words, and note any smaller part."""
    clauses = [word for word in totals if not word.isascii() and word not in known and _CLAUSE.search(word)]
    if not clauses:
        return []
    # Bytes weigh scripts more evenly than letters do.
    part, whole = (sum(len(word.encode()) * totals[word] for word in words) for words in (clauses, totals))
    if 4 * part > whole:
        raise ValueError(
            f"the text needs segmenting, since whole clauses such as {clauses[0][:30]!r} would count as "
            "words: put spaces between the words first, with jieba (Chinese), fugashi (Japanese) or "
            "PyThaiNLP (Thai), or list the words in --vocabulary if they are meant"
        )
    examples = listed([clause[:30] for clause in clauses], most=3)
    return [f"Taken as single words, though they may need segmenting: {examples}."]
