"""Words in any script: installed fonts draw what they can, and the rest are shown by number."""

from collections.abc import Iterable
from contextlib import suppress

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font


def fonts_for(texts: Iterable[str]) -> tuple[list[str], set[str]]:
    """The font families that `texts` need, the default first, and the characters that none of them has."""
    families, missing = list(rcParams["font.family"]), set().union(*texts)
    missing -= _characters(findfont(FontProperties()))
    for font in sorted(fontManager.ttflist, key=lambda font: font.name):
        if not missing:
            break
        # Matplotlib's own last resort has every character, as a box.
        if font.style == "normal" and font.weight == 400 and not font.name.startswith("Last Resort"):
            with suppress(OSError, RuntimeError):  # removed since matplotlib listed it, or unreadable
                found = missing & _characters(findfont(FontProperties(family=[font.name])))
                families += [font.name] * bool(found)
                missing -= found
    return families, missing


def _characters(path: str) -> set[str]:
    return set(map(chr, get_font(path).get_charmap()))
