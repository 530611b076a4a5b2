"""Lists and numbers as they stand in a sentence or a table."""

from collections.abc import Iterable
from math import floor, isfinite, log10


def listed(words: Iterable[str], last: str = "and", most: int | None = None) -> str:
    """The words, or the first `most` of them.

    >>> listed("abc", "or"), listed("abcd", most=2)
    ('a, b or c', 'a, b and 2 more')
    """
    words = list(words)
    rest = len(words) - len(words[:most])
    *others, final = words[:most] + [f"{rest} more"] * bool(rest)
    return f"{', '.join(others)} {last} {final}" if others else final


def as_sentence(text: str) -> str:
    """With a full stop, unless it is empty or ends a sentence already."""
    text = text.strip()
    return text + "." * (text[-1:] not in ".?!")


def rounded(number: float, figures: int = 2) -> str:
    """So many significant figures, with no exponent for a large number.

    >>> rounded(45_592), rounded(1000.4, 3), rounded(0.000113, 3)
    ('46,000', '1,000', '0.000113')
    """
    return f"{float(f'{number:.{figures}g}'):,.15g}"


def mean_text(mean: float, error: float, beside: float = 0) -> str:
    """Three figures of the mean, or as many as five if its standard error needs them.

    A difference is given no more finely than the mean that it stands `beside`.

    >>> mean_text(0.21836, 0.0013), mean_text(12.3456, 0.021), mean_text(2.5e-7, 1.2e-8)
    ('0.218 (0.001)', '12.35 (0.02)', '2.50e-07 (1e-08)')
    >>> mean_text(0.000454, 0.00057, beside=0.252)
    '0.0005 (0.0006)'
    """
    size = max(abs(mean), abs(beside))
    if not isfinite(mean) or not (size == 0 or 1e-3 <= size < 1e6):
        return f"{mean:.2e}" + f" ({error:.0e})" * isfinite(error)
    decimals = 2 - floor(log10(size or 1))
    if 0 < error < 10.0**-decimals:
        decimals = min(-floor(log10(error)), decimals + 2)
    style = f".{max(decimals, 0)}f"
    return f"{mean:{style}}" + f" ({error:{style}})" * isfinite(error)
