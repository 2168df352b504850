"""A formula as ERBench's site takes it: text that `sympy.sympify` reads, over x_0, x_1, ...

`Expression.text` has SymPy's spellings already, so only the operators that SymPy lacks are written
out. Going through SymPy itself would rearrange the formula, and so change its metrics.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..errors import FormulaError
from ..formula.expression import Expression
from ..formula.operators import TESTS, UNGUARDED, Node, apply, guard_fires
from ..formula.parser import parse
from ..problems.domain import Array

_MOST_NODES = 5000
"""A guard that acts repeats its operand, so nested ones multiply a formula's size."""
_LOGIC = ("and", "or", "not")
_WRITTEN_OUT = {
    "expm1": "exp(x0) - 1",
    "log1p": "log(1 + x0)",
    "cbrt": "sign(x0)*abs(x0)**(1/3)",
    "guarded_abs": "abs(x0)",
}


class _Part(NamedTuple):
    formula: Expression
    values: Array


def sympify_text(formula: Expression, X: Array) -> str:
    """A guard against a zero divisor or logarithm is kept only if it acts on some row of X.

    With it, `x_0/x_1` would be a `Piecewise`, which no judge takes for the law.
    """

    def visit(node: Node, *operands: _Part) -> _Part:
        if not operands:
            return _Part(Expression([node]), Expression([node]).evaluate(X))
        fires = node.value is not None and guard_fires(node, operands[-1].values)
        written = _operation(node, [operand.formula for operand in operands], np.asarray(fires))
        if written.size > max(_MOST_NODES, 2 * formula.size):
            raise FormulaError("with its guards written out for SymPy, the formula is too large")
        return _Part(written, apply(node, *(operand.values for operand in operands)))

    with np.errstate(all="ignore"):
        written = _as_number(formula.fold(visit).formula)
    return written.text([f"x_{column}" for column in range(X.shape[1])])


def _operation(node: Node, operands: list[Expression], fires: Array) -> Expression:
    op = node.op
    if op in _LOGIC:
        return _joined(op, *map(_as_condition, operands))
    if op == "where":
        return _joined(op, _as_condition(operands[0]), *map(_as_number, operands[1:]))
    numbers = [_as_number(operand) for operand in operands]
    if op in _WRITTEN_OUT:
        return parse(_WRITTEN_OUT[op]).substitute({0: numbers[0]})
    plain = _joined(UNGUARDED.get(op) or op, *numbers)
    if not fires.any():
        return plain
    threshold, fallback = (parse(str(number)) for number in node.value)
    if fires.all():  # as in x0/(x1 - x1), which SymPy would make infinite
        return fallback
    return _joined("where", _joined("le", _joined("abs", numbers[-1]), threshold), fallback, plain)


def _joined(op: str, *operands: Expression) -> Expression:
    return Expression([*(node for operand in operands for node in operand.nodes), Node(op)])


def _as_number(part: Expression) -> Expression:
    """To SymPy, true is not 1."""
    return _joined("where", part, parse("1"), parse("0")) if part.nodes[-1].op in TESTS else part


def _as_condition(part: Expression) -> Expression:
    return part if part.nodes[-1].op in TESTS else _joined("ne", part, parse("0"))
