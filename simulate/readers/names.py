"""What a table's headings and names say about the cells beside them."""

import re
import shlex
from collections.abc import Iterable, Sequence

from topicrates.simulate.readers.base import Rows, listed

NUMBER = r"[-+]?(?:[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
GROUPED = "[-+]?[1-9][0-9]{0,2}(?:[.,'’ \u00a0\u202f][0-9]{3})+(?:[.,][0-9]+)?"
_WORD = (
    "word|term|token|lemma|n?gram|gene|transcript|feature|species|genus|taxon|taxa|z?otu|asv|allele|mutation"
)
_DOCUMENT = "doc|document|text|file|sample|cell|barcode|site|title|patient|subject"
WORD = f"({_WORD})s?(id|name|type|symbol)?s?"
DOCUMENT = f"({_DOCUMENT})s?(id|name)?"
ID = f"{WORD}|{DOCUMENT}|id|x|index|unnamed|name"
COUNT = "n|(word|read|umi)?counts?|freq|frequency|value|abundance|reads"
TEXT = "(full)?(text|body|content|abstract|review|comment|message|tweet|post|sentence|paragraph|response)s?"
# Reads that HTSeq, STAR and HUMAnN could give to no feature.
SUMMARY = re.compile(
    "X?__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)|no_feature|too_low_aQual"
    "|not_aligned|alignment_not_unique|N_(unmapped|multimapping|noFeature|ambiguous)"
    "|UN(MAPPED|GROUPED|INTEGRATED)"
)
# How strongly a name says "word" (above 0) or "document". A serial number alone says neither.
_SIGNS = (
    (2, rf"(?i)({_WORD}|ens[a-z]*[gt])[\W_]*\d.*|[ACGT]{{50,}}"),
    (-2, rf"(?i)({_DOCUMENT}|[sed]rr|gsm)[\W_]*\d.*|(.*_)?[ACGT]{{14,18}}([-._]\d+)?"),
    (-2, r"(?i)\d{4}-\d\d-\d\d.*|\d\d?[./]\d\d?[./]\d{4}|.+\.(txt|pdf|html?|docx?|bam|fastq|fq|gz)"),
    (1, r"(?i)w_?\d+"),
    (-1, r"(?i)[ds]_?\d+|(19|20)\d\d"),
)
_MANY_WORDS = 50


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(f"{NUMBER}|{GROUPED}", cell.strip()))


def says(heading: str, kind: str) -> bool:
    """Whether a heading is of a kind, whatever its case and punctuation.

    >>> says("#OTU ID", WORD), says("otu1", WORD)
    (True, False)
    """
    return bool(re.fullmatch(kind, re.sub(r"[\W_]", "", heading.lower().removesuffix(": 0"))))


def name_pattern(name: str) -> str:
    """A name with 0 for each of its numbers, so that the members of a series such as S7 and S12 are equal."""
    return re.sub(r"\d+", "0", name)


def flags(names: Iterable[str], flag: str = "--ignore") -> str:
    """The flag once for each name, quoted so that it can be pasted into a shell."""
    return " ".join(f"{flag} {shlex.quote(name)}" for name in dict.fromkeys(names))


def wordiness(names: Sequence[str]) -> int:
    """From 2 for names that say they are words (gene1, gene2) to -2 for those that say they are documents."""
    if any(map(SUMMARY.fullmatch, names)):
        return 2
    names = names[:: 1 + len(names) // 1000]
    for score, pattern in _SIGNS:
        if 2 * sum(bool(re.fullmatch(pattern, name)) for name in names) > len(names):
            return score
    plain = sum(name.isalpha() and name == name.lower() for name in names)
    return (2 * plain > len(names)) * (1 + (plain >= _MANY_WORDS))


def infer_rows(heading: str, labels: Sequence[str], columns: Sequence[str], are_numbered: bool) -> Rows:
    """What a table's rows are, from one strong sign that nothing opposes, or from two that agree."""
    down = max(-2, min(2, wordiness(labels) + 2 * says(heading, WORD) - 2 * says(heading, DOCUMENT)))
    across = wordiness(columns)
    if are_numbered and not down and across > 0:
        return "documents"
    if down == 1 and list(columns) == [str(j) for j in range(len(columns))]:
        return "words"  # the same table, transposed
    low, high = sorted((down, across))
    if low < 0 < high or low < high == 2 or (low, high) == (-2, 0):
        return "words" if down > across else "documents"
    raise ValueError(
        f"are the words the rows ({listed(labels, 3)}) or the columns ({listed(columns, 3)})? "
        "Pass --rows words or --rows documents"
    )
