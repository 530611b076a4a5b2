"""Any text as LaTeX that prints it, under pdfLaTeX with the packages of templates/packages.tex."""

import re
import unicodedata
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pylatexenc.latexencode import get_builtin_uni2latex_dict

from topicrates.analysis.paper.mathematics import MATHEMATICS, ROOT, SYMBOL, SYNONYMS, as_root, formula_width

TEMPLATES = Path(__file__).parent / "templates"

# Latin and Greek letters, punctuation, letter-like signs, arrows and operators.
BLOCKS = [
    (0x21, 0x17F),
    (0x391, 0x3F5),
    (0x2010, 0x20AC),
    (0x2102, 0x2138),
    (0x2190, 0x230B),
    (0x27E8, 0x27E9),
]
NEED_OTHER_PACKAGES = "\xad\u2011ŉϒℋℐℒℛℬℰℱℳ↜↝⇅⇵∟∬∭∯∰∱∻∾≆≋≌≙≛≸≹⊧⊨⊫⊶⊷⊹⊾⋘⋙⋨⋰⌆"
SIGNS = {
    **{
        chr(code): latex
        for code, latex in get_builtin_uni2latex_dict().items()
        if any(low <= code <= high for low, high in BLOCKS)
        and chr(code) not in NEED_OTHER_PACKAGES
        and chr(code).isprintable()
    },
    **{sign: sign for sign in "[]*"},  # braced like the rest, or they could be read as options of \\
    '"': r"\textquotedbl",
    "`": r"\textasciigrave",
    "|": r"\textbar",
    "′": r"\ensuremath{'}",
    "√": r"\ensuremath{\surd}",
}
ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0301": "acute", "\u0307": "dot"}
SCRIPTS = {"<sub>": "textsubscript", "<super>": "textsuperscript"}
NEGATIVE = re.compile(r"(?<![^ \[])-(?=\d)")  # the hyphen of a negative number
BREAK = r"\penalty500{}"  # a line breaks beside a formula only if it must, and never at its punctuation
PUNCTUATED = re.compile(rf"(?<=[ ]\(){re.escape(BREAK)}|{re.escape(BREAK)}(?=[.,;:?)]{{1,2}}(?: |$))")
PUNCTUATION = 1.5  # ems: the most that so stays with a formula
LETTER = re.compile(f"(?s).[{''.join(ACCENTS)}]?")

# Upper bounds on widths in Latin Modern, in ems.
WIDTHS = {
    sign: width
    for signs, width in {
        ".,:;'!|il[]": 0.3,
        " -fjtrsI()": 0.41,
        '0123456789acegz/*†$?J{}\\"`': 0.52,
        "bdhknopquvxy^~S": 0.6,
        "ABCDEFGHKLNOPQRTUVXYZw_+=<>&@": 0.81,
    }.items()
    for sign in signs
}
WIDEST = 1.1
LONGEST_PIECE = 8  # ems; a longer word may be broken


class Title(str):
    """Text in which `$…$` is mathematics, and roots and symbols are set as they are in a figure."""


def width(text: str) -> float:
    return sum(WIDTHS.get(sign, WIDEST) for sign in text)


def printable(text: object) -> str:
    """`text` on one line. A character that the fonts lack is given as its code point.

    >>> printable("α  and 中")
    'α and [U+4E2D]'
    """
    line = NEGATIVE.sub("−", " ".join(str(text).split()))
    return "".join(map(_printable, unicodedata.normalize("NFC", line)))


@cache
def _printable(sign: str) -> str:
    if _is_plain(sign) or sign in ACCENTS or _script(sign):
        return sign
    parts = unicodedata.normalize("NFKD", sign)
    return parts if all(_is_plain(part) or part in ACCENTS for part in parts) else f"[U+{ord(sign):04X}]"


def _is_plain(sign: str) -> bool:
    return sign in SIGNS or " " <= sign <= "~"


def _script(sign: str) -> tuple[str, str] | None:
    """The command and the letter of a subscript or superscript."""
    kind, letter = unicodedata.decomposition(sign).partition(" ")[0], unicodedata.normalize("NFKC", sign)
    return (SCRIPTS[kind], letter) if kind in SCRIPTS and _is_plain(letter) and len(letter) == 1 else None


def pieces(word: str) -> list[str]:
    """The parts of a printable word between which a line may break."""
    if width(word) <= LONGEST_PIECE:
        return re.split(r"(?<=[a-z]{2}-)(?=[a-z])", word)
    parts = filter(None, re.split(r"(?<=[-_/(=:\]])", word))
    return [
        piece
        for part in parts
        for piece in ([part] if width(part) <= LONGEST_PIECE else LETTER.findall(part))
    ]


def latex_text(text: object) -> Markup:
    """LaTeX that prints `text`. Markup is LaTeX already."""
    if isinstance(text, Markup):
        return text
    word = partial(_word, has_symbols=isinstance(text, Title))
    parts = (formula or " ".join(map(word, part.split(" "))) for part, formula, _ in _parts(text))
    return Markup(PUNCTUATED.sub("", BREAK.join(parts)))


def full_width(text: str) -> float:
    """That of printable `text` on one line. A formula is narrower than its source."""
    return (
        sum(ems or width(part) for part, _, ems in _parts(text)) if isinstance(text, Title) else width(text)
    )


def least_width(text: str) -> float:
    """That of the widest part of `text` that cannot be broken."""
    parts = _parts(text)
    widths = [
        ems + PUNCTUATION * (len(parts) > 1) if ems else width(piece)
        for part, _, ems in parts
        for word in part.split()
        for piece in pieces(word)
    ]
    return max(widths, default=0)


def _parts(text: object) -> list[tuple[str, str, float]]:
    """The printable text in parts, each with what `_formula` makes of it."""
    if not isinstance(text, Title):
        return [(printable(text), "", 0)]
    parts = []
    for index, part in enumerate(MATHEMATICS.split(printable(text))):
        for piece in [part] if index % 2 else filter(None, ROOT.split(part)):
            source = piece if index % 2 else ROOT.fullmatch(piece) and as_root(piece)
            latex, ems = _formula(source) if source else ("", 0.0)
            parts.append((piece, latex, ems))
    return parts


def _formula(text: str) -> tuple[str, float]:
    """The LaTeX and the width of `$…$`, or "" and 0 if it is to stay text."""
    source = re.sub(r"[^ -~]", lambda sign: SIGNS.get(sign[0], "?").removeprefix(r"\ensuremath"), text[1:-1])
    source = re.sub(r"\{(\\[lg]eq|-)\}", r"\1 ", source)  # braces would take away a relation's space
    source = re.sub(r"\\[a-zA-Z]+", lambda name: SYNONYMS.get(name[0], name[0]), source)
    ems = formula_width(source)
    return ("", 0) if ems is None else (f"${source}$", ems)


@lru_cache(maxsize=4096)
def _word(word: str, has_symbols: bool) -> str:
    def letters(text: str) -> str:
        return "".join(map(_letter, LETTER.findall(text)))

    def with_symbols(piece: str) -> str:
        runs = map(letters, SYMBOL.split(piece))
        return "".join(rf"\textit{{{run}}}" if index % 2 else run for index, run in enumerate(runs))

    # A word that was cut into letters holds no symbols.
    parts = map(with_symbols if has_symbols and width(word) <= LONGEST_PIECE else letters, pieces(word))
    return re.sub(r"([-,'])(?=\1)", r"\1{}", r"\allowbreak{}".join(parts))  # no ligatures


@cache
def _letter(letter: str) -> str:
    if letter[-1] in ACCENTS:
        return rf"\ensuremath{{\{ACCENTS[letter[-1]]}{{\mbox{{{letter[:-1] and _letter(letter[0])}}}}}}}"
    if script := _script(letter):
        return rf"\{script[0]}{{{_letter(script[1])}}}"
    return f"{{{SIGNS[letter]}}}" if letter in SIGNS else letter


@cache
def _environment() -> Environment:
    return Environment(
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,  # so that what a macro returns is Markup
        finalize=latex_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def render(template: str, **context: Any) -> Markup:
    """A template's LaTeX. Every value that it prints goes through `latex_text`."""
    return Markup(_environment().get_template(template).render(context))
