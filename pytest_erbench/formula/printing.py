"""A tape as text in the default dialect, and as LaTeX."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from .operators import Node, fold

LOGIC, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = range(7)

_INFIX = {
    "add": (" + ", SUM),
    "sub": (" - ", SUM),
    "mul": ("*", PRODUCT),
    "div": ("/", PRODUCT),
    "lt": (" < ", COMPARISON),
    "le": (" <= ", COMPARISON),
    "gt": (" > ", COMPARISON),
    "ge": (" >= ", COMPARISON),
}
# SymPy's spellings, so that people can paste the text there.
_NAMES = {
    op: op.capitalize() for op in ["abs", "min", "max", "mod", "eq", "ne", "and", "or", "not"]
}
_NAMES["ceil"] = "ceiling"


class Printed(NamedTuple):
    text: str
    precedence: int = ATOM

    def within(self, precedence: int, brackets: str = "({})") -> str:
        """The text, in brackets unless it binds at least this tightly."""
        return self.text if self.precedence >= precedence else brackets.format(self.text)


def decimal_text(number: Decimal) -> str:
    """Every digit, in a form that reads back as a decimal."""
    if number.adjusted() < -4:
        return f"{number:e}"
    text = str(number).lower()
    return text + ".0" if text.isdigit() else text.replace("e+", "e")


def to_text(tape: Sequence[Node], names: Sequence[str] | None = None) -> str:
    taken = () if names is None else names

    def visit(node: Node, *operands: Printed) -> Printed:
        op, value = node
        if operands:
            return _operation(node, operands, taken)
        if op == "var":
            return Printed(f"x{value}" if names is None else names[value])
        if op in ("pi", "e"):
            word = "E" if op == "e" else op
            return Printed(f"math.{op}" if word in taken else word)
        if op == "nan":
            return Printed("")
        return Printed(decimal_text(value) if op == "dec" else str(value))

    return fold(tape, visit).text


def _operation(node: Node, operands: Sequence[Printed], taken: Sequence[str]) -> Printed:
    op = node.op
    first, last = operands[0], operands[-1]
    if op in _INFIX:
        sign, level = _INFIX[op]
        left = first.within(SUM if level == COMPARISON else level)
        return Printed(left + sign + last.within(level + 1), level)
    if op == "neg":
        return Printed("-" + first.within(POWER), SIGN)
    if op == "pow":
        return Printed(f"{first.within(ATOM)}**{last.within(ATOM)}", POWER)
    if op == "where":
        otherwise = f", ({last.text}, True)" if last.text else ""
        return Printed(f"Piecewise(({operands[1].text}, {first.text}){otherwise})")
    arguments = [operand.text for operand in operands] + [str(n) for n in node.value or ()]
    name = _NAMES.get(op, op)
    if name in taken:  # Beside a variable called gamma, gamma(x) could be a product.
        name = f"sympy.{name}"
    return Printed(f"{name}({', '.join(arguments)})")


_LATEX_BRACKETS = r"\left({}\right)"
_GREEK = re.compile(
    "alpha|beta|[gG]amma|[dD]elta|epsilon|zeta|eta|[tT]heta|iota|kappa|[lL]ambda|mu|nu|[xX]i|[pP]i"
    "|rho|[sS]igma|tau|[pP]hi|chi|[pP]si|[oO]mega|hbar"
)
_LATEX_CONSTANTS = {"pi": r"\pi", "e": "e", "nan": r"\mathrm{undefined}"}
_LATEX_INFIX = {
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
_LATEX_LAYOUTS = {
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
            return _latex_operation(op, operands)
        if op == "var":
            return Printed(_latex_symbol(f"x{value}" if names is None else names[value]))
        if op in _LATEX_CONSTANTS:
            return Printed(_LATEX_CONSTANTS[op])
        digits, _, exponent = (decimal_text(value) if op == "dec" else str(value)).partition("e")
        if exponent:
            return Printed(rf"{digits} \cdot 10^{{{int(exponent)}}}", PRODUCT)
        return Printed(digits)

    return fold(tape, visit).text


def _latex_symbol(name: str) -> str:
    match = re.fullmatch(r"([^\W\d_]+)(?:_?([0-9]+)|_(\w+))", name)
    return (
        f"{_latex_word(match[1])}_{{{_latex_word(match[2] or match[3])}}}"
        if match
        else _latex_word(name)
    )


def _latex_word(word: str) -> str:
    if _GREEK.fullmatch(word):
        return "\\" + word
    if word.isdigit() or (len(word) == 1 and word.isalpha()):
        return word
    return r"\mathrm{" + re.sub(r"[^\w]|_", r"\\_", word) + "}"


def _latex_operation(op: str, operands: Sequence[Printed]) -> Printed:
    first, last = operands[0], operands[-1]
    if op in _LATEX_LAYOUTS:
        layout, level = _LATEX_LAYOUTS[op]
        return Printed(layout % tuple(operand.text for operand in operands), level)
    if op in _LATEX_INFIX:
        sign, level = _LATEX_INFIX[op]
        left = first.within(level if level == SUM else level + 1, _LATEX_BRACKETS)
        right = _after_sign(last, level if op == "add" else level + 1)
        return Printed(f"{left} {sign} {right}", level)
    if op == "mul":
        right = _after_sign(last, PRODUCT)
        gap = r" \cdot " if right[0].isdigit() or right.startswith(r"\frac") else r" \, "
        return Printed(first.within(PRODUCT, _LATEX_BRACKETS) + gap + right, PRODUCT)
    if op == "neg":
        return Printed("-" + _after_sign(first, PRODUCT), SIGN)
    if op == "pow":
        return Printed(f"{first.within(ATOM, _LATEX_BRACKETS)}^{{{last.text}}}", POWER)
    if op == "factorial":
        return Printed(first.within(ATOM, _LATEX_BRACKETS) + "!", POWER)
    arguments = _LATEX_BRACKETS.format(", ".join(operand.text for operand in operands))
    return Printed(rf"\operatorname{{{op}}}{arguments}", POWER)


def _after_sign(operand: Printed, precedence: int) -> str:
    """An operand after a sign, where a minus of its own needs brackets."""
    if operand.text.startswith("-"):
        return _LATEX_BRACKETS.format(operand.text)
    return operand.within(precedence, _LATEX_BRACKETS)
