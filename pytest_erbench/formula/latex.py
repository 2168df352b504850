"""A tape as LaTeX, for reports."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .operators import Node
from .printing import ATOM, COMPARISON, LOGIC, POWER, PRODUCT, SIGN, SUM, Printed, decimal_text
from .tape import fold

_BRACKETS = r"\left({}\right)"
_GREEK = re.compile(
    "alpha|beta|[gG]amma|[dD]elta|epsilon|zeta|eta|[tT]heta|iota|kappa|[lL]ambda|mu|nu|[xX]i|[pP]i"
    "|rho|[sS]igma|tau|[pP]hi|chi|[pP]si|[oO]mega|hbar"
)
_CONSTANTS = {"pi": r"\pi", "e": "e", "nan": r"\mathrm{undefined}"}
_INFIX = {
    "add": ("+", SUM),
    "sub": ("-", SUM),
    "lt": ("<", COMPARISON),
    "le": (r"\leq", COMPARISON),
    "gt": (">", COMPARISON),
    "ge": (r"\geq", COMPARISON),
    "eq": ("=", COMPARISON),
    "ne": (r"\neq", COMPARISON),
    "and": (r"\wedge", LOGIC),
    "or": (r"\vee", LOGIC),
}
_LAYOUTS = {
    "div": (r"\frac{%s}{%s}", POWER),
    "guarded_div": (r"\frac{%s}{%s}", POWER),
    "sqrt": (r"\sqrt{%s}", POWER),
    "cbrt": (r"\sqrt[3]{%s}", POWER),
    "abs": (r"\left|%s\right|", ATOM),
    "guarded_abs": (r"\left|%s\right|", ATOM),
    "floor": (r"\left\lfloor %s\right\rfloor", ATOM),
    "ceil": (r"\left\lceil %s\right\rceil", ATOM),
    "binomial": (r"\binom{%s}{%s}", ATOM),
    "gamma": (r"\Gamma\left(%s\right)", POWER),
    "guarded_log": (r"\log\left(%s\right)", POWER),
    **{
        op: (rf"\{op}\left(%s\right)", POWER)
        for op in ["exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh"]
    },
}


def to_latex(tape: Sequence[Node], names: Sequence[str] | None = None) -> str:
    def visit(node: Node, *operands: Printed) -> Printed:
        op, value = node
        if operands:
            return _operation(op, operands)
        if op == "var":
            return Printed(_symbol(f"x{value}" if names is None else names[value]))
        if op in _CONSTANTS:
            return Printed(_CONSTANTS[op])
        digits, _, exponent = (decimal_text(value) if op == "dec" else str(value)).partition("e")
        if exponent:
            return Printed(rf"{digits} \cdot 10^{{{int(exponent)}}}", PRODUCT)
        return Printed(digits)

    return fold(tape, visit).text


def _symbol(name: str) -> str:
    match = re.fullmatch(r"([^\W\d_]+)(?:_?([0-9]+)|_(\w+))", name)
    return f"{_word(match[1])}_{{{_word(match[2] or match[3])}}}" if match else _word(name)


def _word(word: str) -> str:
    if _GREEK.fullmatch(word):
        return "\\" + word
    if word.isdigit() or (len(word) == 1 and word.isalpha()):
        return word
    return r"\mathrm{" + re.sub(r"[^\w]|_", r"\\_", word) + "}"


def _operation(op: str, operands: Sequence[Printed]) -> Printed:
    first, last = operands[0], operands[-1]
    if op in _LAYOUTS:
        layout, level = _LAYOUTS[op]
        return Printed(layout % tuple(operand.text for operand in operands), level)
    if op in _INFIX:
        sign, level = _INFIX[op]
        left = first.within(level if level == SUM else level + 1, _BRACKETS)
        right = _right(last, level if op == "add" else level + 1)
        return Printed(f"{left} {sign} {right}", level)
    if op == "mul":
        right = _right(last, PRODUCT)
        gap = r" \cdot " if right[0].isdigit() or right.startswith(r"\frac") else r" \, "
        return Printed(first.within(PRODUCT, _BRACKETS) + gap + right, PRODUCT)
    if op == "neg":
        return Printed("-" + _right(first, PRODUCT), SIGN)
    if op == "pow":
        return Printed(f"{first.within(ATOM, _BRACKETS)}^{{{last.text}}}", POWER)
    if op == "factorial":
        return Printed(first.within(ATOM, _BRACKETS) + "!", POWER)
    arguments = _BRACKETS.format(", ".join(operand.text for operand in operands))
    return Printed(rf"\operatorname{{{op}}}{arguments}", POWER)


def _right(operand: Printed, precedence: int) -> str:
    """An operand after a sign, where a minus of its own needs brackets."""
    if operand.text.startswith("-"):
        return _BRACKETS.format(operand.text)
    return operand.within(precedence, _BRACKETS)
