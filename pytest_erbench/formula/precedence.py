"""The operators that are written as signs or words, and how tightly each binds."""

from __future__ import annotations

from typing import NamedTuple

from .operators import Node

BRACKET, IF, ELSE, OR, AND, NOT, COMPARISON, SUM, PRODUCT, FRACTION, SIGN, TILDE, POWER = range(13)


class Operator(NamedTuple):
    precedence: int
    nodes: tuple[Node, ...]
    """What it puts on the tape after its last operand."""


def operator(precedence: int, ops: str = "") -> Operator:
    return Operator(precedence, tuple(Node(op) for op in ops.split()))


INFIX = {
    token: operator(precedence, ops)
    for tokens, precedence, ops in [
        ("+", SUM, "add"),
        ("-", SUM, "sub"),
        ("* .*", PRODUCT, "mul"),
        ("/ ./", PRODUCT, "div"),
        ("//", PRODUCT, "div floor"),
        ("%", PRODUCT, "mod"),
        ("** ^ .^", POWER, "pow"),
        ("<", COMPARISON, "lt"),
        ("<=", COMPARISON, "le"),
        (">", COMPARISON, "gt"),
        (">=", COMPARISON, "ge"),
        ("==", COMPARISON, "eq"),
        ("!=", COMPARISON, "ne"),
        ("& && and", AND, "and"),
        ("or", OR, "or"),
    ]
    for token in tokens.split()
}
_WORDS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "pow": "**"}
INFIX_OF_DIALECT = {
    "pysr": {**INFIX, "//": operator(FRACTION, "div")},
    "e2e": {**INFIX, **{word: INFIX[sign] for word, sign in _WORDS.items()}},
}
PREFIX = {
    "-": operator(SIGN, "neg"),
    "+": operator(SIGN),
    "~": operator(TILDE, "not"),
    "not": operator(NOT, "not"),
    "√": operator(SIGN, "sqrt"),
    "∛": operator(SIGN, "cbrt"),
}
