"""Formulas and settings in words and symbols: with `$…$` for a figure, or in plain text for a caption."""

import ast
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from topicrates.analysis.designs import labels as values_of
from topicrates.analysis.figures.vocabulary import CHOICES, ESTIMATORS, MEANINGS, SHARES, SYMBOLS, WORDS
from topicrates.analysis.formula import SYMBOL_COLUMNS, parse

# Each operator's precedence, then its sign in LaTeX, among symbols and among words.
OPERATORS: dict[type, tuple[int, str, str, str]] = {
    ast.Add: (1, "+", " + ", " + "),
    ast.Sub: (1, "-", " − ", " − "),
    ast.Mult: (2, r"\,", "·", " × "),
    ast.Div: (2, "/", "/", " / "),
}
RELATIONS: dict[type, str] = {
    ast.Eq: "=",
    ast.NotEq: "≠",
    ast.Lt: "<",
    ast.LtE: "≤",
    ast.Gt: ">",
    ast.GtE: "≥",
}
ATOM = 4
RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def is_share(formula: str) -> bool:
    """Whether the formula is known to be a proportion, which belongs on a linear axis."""
    return bool(SHARES.fullmatch(formula.strip())) or isinstance(parse(formula), ast.Compare | ast.BoolOp)


class Names:
    """`labels` has the user's text for formulas, columns, estimators and the words of settings."""

    def __init__(self, labels: Mapping[str, str], is_typeset: bool = True) -> None:
        # A label for n is one for n_docs, and the other way round.
        pairs = [pair for both in SYMBOL_COLUMNS.items() for pair in (both, both[::-1])]
        self.labels = {other: labels[name] for name, other in pairs if name in labels} | dict(labels)
        self.is_typeset = is_typeset

    def word(self, word: str) -> str:
        """The value of a setting that is given in words."""
        return self.labels.get(word, CHOICES.get(word, word))

    def estimator(self, label: str) -> str:
        return self.labels.get(label, ESTIMATORS.get(label, label))

    def formula(self, formula: str) -> str:
        try:
            return self.labels.get(formula) or self._text(parse(formula))
        except ValueError:  # a setting's name need not be one that a formula could hold
            return formula

    def axis(self, formula: str) -> str:
        """As `formula`, with a lone symbol explained."""
        if formula in self.labels:
            return self.labels[formula]
        if isinstance(parse(formula), ast.Compare):
            return f"share with {self.formula(formula)}"
        meaning = MEANINGS.get(Names(self.labels, is_typeset=False).formula(formula))
        return f"{meaning}, {self.formula(formula)}" if meaning else self.formula(formula)

    def sentence(self, text: str) -> str:
        """Text of ours that quotes the names of columns, and may end "with" the words of a design."""
        text = re.sub(r"(?:(?<=with )|(?<=, ))[\w-]+(?=,|$)", lambda word: self.word(word[0]), text)
        return re.sub(r"\b(\w+_\w+|beta|h)\b", lambda name: self.formula(name[0]), text)

    def settings(self, formulas: list[str], rows: pd.DataFrame) -> list[str]:
        """Each row's values of the formulas, such as "zipf, N = 50"."""
        parts = [[self._setting(f, value) for value in values_of([f], rows)] for f in formulas]
        return [", ".join(filter(None, (part[i] for part in parts))) for i in range(len(rows))]

    def _setting(self, formula: str, value: str) -> str:
        is_named = value in (formula, f"not {formula}") or value.startswith(f"{formula} = ")
        is_ours = is_named and value not in self.labels
        return value.replace(formula, self.formula(formula), 1) if is_ours else self.word(value)

    def _is_symbolic(self, node: ast.expr) -> bool:
        called = {id(each.func) for each in ast.walk(node) if isinstance(each, ast.Call)}
        names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and id(each) not in called}
        has_words = any(
            isinstance(each, ast.BoolOp | ast.Not) or isinstance(getattr(each, "value", 0), str)
            for each in ast.walk(node)
        )
        return names <= SYMBOLS.keys() - self.labels.keys() and not has_words

    def _text(self, node: ast.expr) -> str:
        if self.is_typeset and self._is_symbolic(node) and not isinstance(node, ast.Constant):
            return f"${self._written(node, True)}$"
        return self._written(node, False)

    def _written(self, node: ast.expr, is_latex: bool) -> str:
        def part(child: Any, least: int = 0) -> str:
            text = self._written(child, True) if is_latex else self._text(child)
            return f"({text})" if _precedence(child) < least else text

        match node:
            case ast.Constant(value=value):
                return self.word(value) if isinstance(value, str) else format(value, "g")
            case ast.Name(id=name) if name in SYMBOLS and name not in self.labels:
                return SYMBOLS[name][0 if is_latex else 1]
            case ast.Name(id=name):
                return self.labels.get(name) or WORDS.get(name, name.replace("_", " "))
            case ast.BinOp(left=left, op=ast.Pow(), right=right):
                if is_latex:
                    return f"{part(left, ATOM)}^{{{part(right)}}}"
                power = part(right, ATOM)
                return part(left, ATOM) + (power.translate(RAISED) if power.isdigit() else f"^{power}")
            case ast.BinOp(left=left, op=op, right=right):
                level, *signs = OPERATORS[type(op)]
                sign = signs[0 if is_latex else 1 if self._is_symbolic(node) else 2]
                if is_latex and isinstance(op, ast.Mult) and part(right)[0].isdigit():
                    sign = r"\times "
                return part(left, level) + sign + part(right, level + isinstance(op, ast.Sub | ast.Div))
            case ast.UnaryOp(op=op, operand=operand):
                return ("not " if isinstance(op, ast.Not) else "-" if is_latex else "−") + part(operand, 2)
            case ast.BoolOp(op=op, values=values):
                return (" and " if isinstance(op, ast.And) else " or ").join(part(v, 0) for v in values)
            case ast.Compare(left=left, ops=ops, comparators=rest):
                steps = (
                    f" {RELATIONS[type(op)]} {part(side, 1)}" for op, side in zip(ops, rest, strict=True)
                )
                return part(left, 1) + "".join(steps)
            case ast.Call(func=ast.Name(id="sqrt"), args=[inner]):
                return rf"\sqrt{{{part(inner)}}}" if is_latex else f"√{part(inner, ATOM)}"
            case ast.Call(func=ast.Name(id="abs"), args=[inner]):
                return f"|{part(inner)}|"
            case ast.Call(func=ast.Name(id=name), args=args):
                return "\\" * is_latex + f"{name}({', '.join(map(part, args))})"
        raise AssertionError("parse admits nothing else")


def _precedence(node: ast.expr) -> int:
    match node:
        case ast.BinOp(op=op):
            return OPERATORS.get(type(op), (3,))[0]
        case ast.Name(id="Nn" | "nN"):
            return 2
        case ast.UnaryOp():
            return 1
        case ast.Compare():
            return 0
        case ast.BoolOp():
            return -1
    return ATOM
