"""Mathematics between dollar signs. Only a small grammar passes, so a title cannot run or break LaTeX."""

import re

# Pandoc's rule, under which "$5 or $10" is not mathematics.
MATHEMATICS = re.compile(r"((?<!\\)\$(?=\S)[^$]*[^\s$\\]\$(?!\d))")
# Outside dollar signs: a root such as √(p/(Nn)), and the paper's symbols where they stand alone.
ROOT = re.compile(r"(√(?:\((?:[\w/+ ]|\([\w/+ ]*\))+\)|(?:\d+|\wⱼ?)\b))")
SYMBOL = re.compile(r"(?<![^\W\d])(Nnβ?|[npNK]β?|β)(?![^\W²³⁴]|[\u0300-\u036f])")
TOKEN = re.compile(r"\\[a-zA-Z]+|\\?\S")
GREEK = """alpha beta gamma delta epsilon varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho
    sigma tau phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"""
RELATIONS = "le ge leq geq ne neq ll gg approx sim asymp lesssim gtrsim propto in to times cdot pm"
# Each token's part in the grammar: s is a symbol, o one that cannot be an argument, and f and F take one
# and two arguments. Then an upper bound on its width, in ems.
KINDS = {
    "\\" + name: kind
    for names, kind in {
        f"{GREEK} ell infty top": ("s", 0.9),
        f"{RELATIONS} | , ; {{ }} %": ("o", 1.4),
        "log exp min max sin cos sup inf sum": ("o", 2.3),
        "hat widehat bar tilde mathrm mathbf": ("f", 0.1),
        "mathbb mathcal": ("f", 0.6),
        "sqrt": ("f", 0.9),
        "frac": ("F", 0.3),
    }.items()
    for name in names.split()
}
KINDS |= {sign: (sign, 0) for sign in "{}^_"} | {"'": ("^s", 0.4)}
KINDS |= dict.fromkeys("+-*=<>:", ("s", 1.4)) | dict.fromkeys("()/|,.;!0123456789", ("s", 0.52))
KINDS |= dict.fromkeys("abcdefghijklmnopqrstuvwxyz", ("s", 0.7)) | {"m": ("s", 0.91), "w": ("s", 0.8)}
KINDS |= dict.fromkeys("ABCDEFGHIJKLMNOPQRSTUVWXYZ", ("s", 1.15))
# Commands of amsmath, which a paper need not load.
SYNONYMS = {r"\tfrac": r"\frac", r"\dfrac": r"\frac", r"\lvert": "|", r"\rvert": "|"}
SYNONYMS |= dict.fromkeys([r"\lVert", r"\rVert", r"\Vert"], r"\|")
FLAT = r"(?:(?:[so]|fs|Fss)(?:\^s(?:_s)?|_s(?:\^s)?)?)+"  # a formula with no braces
DOUBLE_SCRIPT = r"\{fs(?:[\^_]s)+\}[\^_]"  # TeX drops the braces around a lone accent
LONGEST_FORMULA = 15  # ems; it cannot be broken in a table


def formula_width(source: str) -> float | None:
    r"""The width in ems of a formula that is safe to typeset, and None for any other.

    >>> [formula_width(text) is None for text in (r"\sqrt{p/(Nn)}", r"\input{x}", "a^b^c", "{a")]
    [False, True, True, True]
    """
    kinds = [KINDS.get(token, ("?", 0)) for token in TOKEN.findall(source)]
    shape, count = "".join(kind for kind, _ in kinds), 1
    while count and not re.search(DOUBLE_SCRIPT, shape):
        shape, count = re.subn(rf"\{{{FLAT}\}}", "s", shape, count=1)
    width = sum(width for _, width in kinds)
    return width if re.fullmatch(FLAT, shape) and width <= LONGEST_FORMULA else None


def as_root(text: str) -> str | None:
    r"""A match of ROOT as a formula, or None if it holds words, which must stay upright.

    >>> as_root("√(p/(Nn))"), as_root("√(shortest/longest)")
    ('$\\sqrt{p/(Nn)}$', None)
    """
    inner = (text[2:-1] if text[1] == "(" else text[1:]).replace("ⱼ", "_j").replace("log ", r"\log ")
    return None if re.search(r"[a-z]{3}|_", text.replace("log ", " ")) else rf"$\sqrt{{{inner}}}$"
