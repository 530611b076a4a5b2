"""Arithmetic over a table's columns, in Python's syntax. Formulas are interpreted, never executed."""

import ast
import operator
from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from functools import cache, reduce
from itertools import permutations
from typing import Any

import numpy as np

MAX_LENGTH = 500

# The paper's symbols, as formulas in the column names.
SYMBOLS = {
    "n": "n_docs",
    "p": "n_words",
    "N": "doc_length",
    "K": "n_topics",
    "Nn": "doc_length * n_docs",
    "nN": "doc_length * n_docs",
}
SYMBOL_COLUMNS = {symbol: name for symbol, name in SYMBOLS.items() if name.isidentifier()}
FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    "sqrt": (np.sqrt, 1),
    "log": (np.log, 1),
    "exp": (np.exp, 1),
    "abs": (np.abs, 1),
    "min": (np.minimum, 2),
    "max": (np.maximum, 2),
}
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.float_power,
    ast.USub: np.negative,
    ast.Not: np.logical_not,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def evaluate(formula: str, values: Any) -> Any:
    """The value of `formula`, where `values` maps names to numbers, words or columns.

    >>> float(evaluate("p/(Nn)", {"n_words": 100, "doc_length": 5, "n_docs": 40}))
    0.5
    """
    try:
        with np.errstate(all="ignore"):
            return _value(parse(formula), values)
    except TypeError as error:
        raise ValueError(f"formula {formula!r} mixes words with numbers") from error


def names_in(formula: str) -> set[str]:
    """The column names that `formula` reads."""
    nodes = list(ast.walk(parse(formula)))
    called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
    names = {node.id for node in nodes if isinstance(node, ast.Name) and id(node) not in called}
    return {column for name in names for column in (names_in(SYMBOLS[name]) if name in SYMBOLS else [name])}


def check_names(formula: str, known: Collection[str]) -> None:
    """Raise ValueError if `formula` reads a name outside `known`."""
    for name in sorted(names_in(formula) - set(known)):
        raise ValueError(f"formula {formula!r}: {unknown('name', name, [*known, *SYMBOLS])}")


def check_words(formula: str, words: Mapping[str, Collection[str]]) -> None:
    """Raise ValueError for a comparison that can never be true. `words` has each text column's values."""
    for node in ast.walk(parse(formula)):
        sides = [node.left, *node.comparators] if isinstance(node, ast.Compare) else []
        for name, constant in permutations(sides, 2):
            if isinstance(name, ast.Name) and isinstance(constant, ast.Constant):
                if isinstance(constant.value, str) != (name.id in words):
                    raise ValueError(f"formula {formula!r} mixes words with numbers")
                choices = sorted(words.get(name.id, []))
                if choices and constant.value not in choices:
                    raise ValueError(f"formula {formula!r}: {unknown(name.id, str(constant.value), choices)}")


def unknown(what: str, name: str, known: Collection[str], otherwise: str = "") -> str:
    """The message for a mistyped name. If none is close, it says `otherwise`, or lists them all."""
    close = get_close_matches(name.lower(), known, n=1)
    hint = f"did you mean {close[0]!r}?" if close else otherwise or f"choose from {', '.join(known)}"
    return f"unknown {what} {name!r}; {hint}"


@cache
def parse(formula: str) -> ast.expr:
    if len(formula) > MAX_LENGTH:
        raise ValueError(f"a formula has {len(formula)} characters; the limit is {MAX_LENGTH}")
    try:
        tree = ast.parse(formula.strip().replace("^", "**"), mode="eval").body
    except SyntaxError as error:
        raise ValueError(f"cannot read the formula {formula!r}: {error.msg}") from None
    for node in ast.walk(tree):
        if not _is_allowed(node):
            raise ValueError(
                f"formula {formula!r} may hold only names, numbers, quoted words, + - * / ^, comparisons, "
                "and, or, not, sqrt(x), log(x), exp(x), abs(x), min(x, y) and max(x, y)"
            )
    return tree


def _is_allowed(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]):
            return name in FUNCTIONS and len(args) == FUNCTIONS[name][1]
        case ast.Constant(value=value):
            return isinstance(value, int | float | str)
    containers = ast.BinOp | ast.UnaryOp | ast.BoolOp | ast.Compare | ast.Name | ast.Load
    return isinstance(node, containers) or type(node) in OPERATORS


def _value(node: ast.expr, values: Any) -> Any:
    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name):
            return _value(parse(SYMBOLS[name]), values) if name in SYMBOLS else values[name]
        case ast.BinOp(left=left, op=op, right=right):
            # In floating point, since products of sizes overflow integers.
            return OPERATORS[type(op)](_value(left, values) * 1.0, _value(right, values) * 1.0)
        case ast.UnaryOp(op=op, operand=operand):
            return OPERATORS[type(op)](_value(operand, values))
        case ast.BoolOp(op=op, values=parts):
            return reduce(OPERATORS[type(op)], (_value(part, values) for part in parts))
        case ast.Compare(left=left, ops=ops, comparators=rest):
            sides = [_value(side, values) for side in (left, *rest)]
            tests = (OPERATORS[type(op)](*sides[i : i + 2]) for i, op in enumerate(ops))
            return reduce(np.logical_and, tests)
        case ast.Call(func=ast.Name(id=name), args=args):
            return FUNCTIONS[name][0](*(_value(arg, values) for arg in args))
    raise AssertionError("parse admits nothing else")
