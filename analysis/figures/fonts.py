"""Words in any script: installed fonts draw what they can, and the rest are shown by number."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

from topicrates.analysis.figures.settings import FONTS
from topicrates.analysis.formula import unknown

# Matplotlib's copies of Computer Modern keep TeX's own order of characters, and its last resort has a box
# for every character. Both claim characters that they would draw wrongly.
TEX_ORDERED, LAST_RESORT = re.compile(r"cm[a-z]+10"), "Last Resort"


def check_installed(font: str) -> None:
    if TEX_ORDERED.fullmatch(font):
        raise ValueError(
            f"the font {font!r} is not in Unicode's order, so signs such as < and ± would come out wrong. "
            'For Computer Modern, install and name its OpenType form, "Latin Modern Roman" or "CMU Serif"'
        )
    names = sorted({*FONTS, *filter(_is_unicode, fontManager.get_font_names())})
    if font not in names:
        raise ValueError(unknown("font", font, names))


def in_main_font() -> set[str]:
    return _characters(findfont(FontProperties()))


def in_mathematics() -> set[str]:
    """The characters that can share a line with mathematics, which borrows only from STIX."""
    return in_main_font() | _characters(findfont(FontProperties(family=["STIXGeneral"])))


def fonts_for(texts: Iterable[str]) -> tuple[list[str], set[str]]:
    """The font families that `texts` need, the default first, and the characters that none of them has."""
    families, missing = list(rcParams["font.family"]), set().union(*texts)
    for family in families:
        missing -= _characters(findfont(FontProperties(family=[family])))
    for font in sorted(fontManager.ttflist, key=lambda font: font.name):
        if not missing:
            break
        if font.style == "normal" and font.weight == 400 and _is_unicode(font.name):
            with suppress(OSError, RuntimeError):  # removed since matplotlib listed it, or unreadable
                found = missing & _characters(findfont(FontProperties(family=[font.name])))
                families += [font.name] * bool(found)
                missing -= found
    return families, missing


def _is_unicode(font: str) -> bool:
    return not (TEX_ORDERED.fullmatch(font) or font.startswith(LAST_RESORT))


@cache
def _characters(path: str) -> set[str]:
    return set(map(chr, get_font(path).get_charmap()))
