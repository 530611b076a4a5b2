"""Any text, made safe for matplotlib and wrapped to a width. It is measured in the current font."""

import re
import textwrap
import unicodedata
import warnings
from functools import lru_cache

from matplotlib.cbook import is_math_text
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from topicrates.analysis.figures.fonts import fonts_for, in_main_font, in_mathematics
from topicrates.analysis.paper.mathematics import MATHEMATICS, ROOT, SYMBOL, as_root

SYNONYMS = {"le": "leq", "ge": "geq", "lVert": "Vert", "rVert": "Vert", "lvert": "vert", "rvert": "vert"}
SYNONYMS |= {"tfrac": "frac"}
RELATIONS = str.maketrans({"≤": r"\leq ", "≥": r"\geq ", "≠": r"\neq "})  # only commands get their spacing
POWER = re.compile(r"(?<![\w.])(?:1|(\d(?:\.\d+)?))e(?:\+|(-))0?(\d+)\b")  # a number such as 1e-06
RAISED = "²³¹"  # fonts that have only these would draw them unlike their other exponents
SCRIPTS = {"<sub>": "_", "<super>": "^"}
LONGEST_WORD, LONGEST_TEXT = 32, 600  # in characters
GLUE = "\0"  # stands for a space at which no line breaks


def typeset(text: str, inches: float = float("inf"), size: float | None = None) -> str:
    """`text` in lines of at most `inches`. Mathematics that cannot be typeset is shown as it was written."""
    text = " ".join(text.replace(GLUE, " ").split())
    text = text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}…"
    try:
        return _wrapped(_with_mathematics(text), inches, size)
    except (ValueError, RecursionError):
        if MATHEMATICS.search(text):
            shown = "".join(filter(str.isprintable, text))
            warnings.warn(f"a figure shows '{shown}' as written, since it cannot be typeset", stacklevel=1)
        return _wrapped(_plain(text), inches, size)


def width_of(text: str, size: float | None = None) -> float:
    """In inches, of text that is already typeset. Raises ValueError for bad mathematics."""
    return max(_points(line, FontProperties(size=size)) for line in text.split("\n")) / 72


@lru_cache(maxsize=4096)
def _points(line: str, font: FontProperties) -> float:
    if is_math_text(line):
        return float(text_to_path.get_text_width_height_descent(line, font, True)[0])
    # A character from another font is taken to be as wide as an M.
    known = in_main_font()
    line = "".join(c if c in known else "M" for c in line.replace(r"\$", "$"))
    return float(text_to_path.get_text_width_height_descent(line, font, False)[0]) if line else 0.0


def _with_mathematics(text: str) -> str:
    parts = MATHEMATICS.split(text)
    parts[::2], parts[1::2] = map(_prose, parts[::2]), map(_formula, parts[1::2])
    if set("".join(parts)) - in_mathematics() - {GLUE}:
        raise ValueError("mathematics cannot borrow these characters")
    return "".join(parts)


def _formula(text: str) -> str:
    text = re.sub(r"(?<=\\)[a-zA-Z]+", lambda name: SYNONYMS.get(name[0], name[0]), text)
    text = re.sub(r"(?<=frac) ?(\d) ?(\d)", r"{\1}{\2}", text)  # TeX needs no braces here
    return text.translate(RELATIONS).replace(" ", GLUE)


def _prose(text: str) -> str:
    """Text outside dollar signs, with its roots, symbols and powers of ten set as mathematics."""
    text = ROOT.sub(_as_root, _escaped(text)).replace("ℓ¹", r"$\ell^1$")  # as text, these two collide
    known, parts = in_main_font() - set(RAISED), re.split(r"((?<!\\)\$[^$]*\$)", text)
    for index in range(0, len(parts), 2):
        part = SYMBOL.sub(r"$\1$", POWER.sub(_as_power, parts[index])).replace("β$", r"\beta$")
        parts[index] = "".join(c if c in known else _as_mathematics(c) for c in part)
    return "".join(parts)


def _as_power(number: re.Match[str]) -> str:
    factor, sign, power = number.groups("")
    return f"{factor}{'×' * bool(factor)}$10^{{{sign}{power}}}$"


def _as_root(root: re.Match[str]) -> str:
    formula = as_root(root[0])
    return formula.replace(" ", GLUE) if formula else root[0]


def _as_mathematics(character: str) -> str:
    """A character that the font lacks, such as ⱼ or Ξ, as mathematics, which can borrow from STIX."""
    mark = SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0])
    return f"${mark}{{{unicodedata.normalize('NFKC', character)}}}$" if mark else f"${character}$"


def _plain(text: str) -> str:
    missing = fonts_for([text])[1]
    return _escaped("".join(f"[U+{ord(c):04X}]" if c in missing else c for c in text))


def _escaped(text: str) -> str:
    words = (" ".join(textwrap.wrap(word, LONGEST_WORD, break_on_hyphens=False)) for word in text.split(" "))
    return re.sub(r"\\?\$", r"\\$", " ".join(words))


def _wrapped(text: str, inches: float, size: float | None) -> str:
    text = re.sub(r" ([=<>≤≥±]) ", rf"{GLUE}\1{GLUE}", text)
    text = re.sub(r"\b(Theorem|Lemma|Assumption) (?=\d)", rf"\1{GLUE}", text)
    lines: list[list[str]] = [[]]
    space, used = width_of("n", size) * 0.55, 0.0
    for word in (word.replace(GLUE, " ") for word in text.split()):
        width = width_of(word, size)
        if lines[-1] and used + width > inches:
            lines.append([])
            used = 0.0
        lines[-1].append(word)
        used += width + space
    wrapped = "\n".join(map(" ".join, lines))
    width_of(wrapped, size)  # what fails to parse must fail here, and not when the figure is saved
    return wrapped
