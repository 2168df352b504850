"""A tape as text in the default dialect."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from .operators import Node
from .tape import fold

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
