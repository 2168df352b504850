"""The closed set of primitive operators, and the nodes of a tape.

A tape lists the nodes of a tree in post-order: each node takes `ARITY[op]` operands from a stack.
Only leaves and guarded operators carry a value:

    var                      the column, from zero
    int, dec                 an `int` or a `Decimal`, as written: exact, and never negative
    guarded_div(a, b)        a `Guard`: a/b, or the fallback where |b| <= threshold
    guarded_log(a)           a `Guard`: log(a), or the fallback where |a| <= threshold
    guarded_abs(a)           no value: an `abs` that only protects its parent; it fires where a < 0

Comparisons and logic give 0 or 1, and take any non-zero number as true. As in NumPy, NaN is
unequal to everything, and `where(condition, a, b)` ignores the branch that it does not choose.
"""

from __future__ import annotations

from decimal import Decimal
from typing import Any, Callable, NamedTuple

import numpy as np

from . import special


class Guard(NamedTuple):
    threshold: Decimal
    fallback: Decimal


class Node(NamedTuple):
    op: str
    value: Any = None


def _as_number(test: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: test(*operands).astype(np.float64)


def _where(condition: Any, chosen: Any, otherwise: Any) -> Any:
    return np.where(condition != 0, chosen, otherwise)


UNARY: dict[str, Callable[..., Any]] = {
    "neg": np.negative,
    "sqrt": np.sqrt,
    "cbrt": np.cbrt,  # the real root
    "exp": np.exp,
    "expm1": np.expm1,
    "log": np.log,
    "log1p": np.log1p,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "asinh": np.arcsinh,
    "acosh": np.arccosh,
    "atanh": np.arctanh,
    "abs": np.abs,
    "sign": np.sign,
    "floor": np.floor,
    "ceil": np.ceil,
    "erf": special.erf,
    "erfc": special.erfc,
    "gamma": special.gamma,
    "loggamma": special.loggamma,  # of positive numbers only
    "factorial": special.factorial,  # gamma(a + 1)
    "harmonic": special.harmonic,  # digamma(a + 1) + Euler's constant
    "not": _as_number(np.logical_not),
    "guarded_abs": np.abs,
    "guarded_log": np.log,
}
BINARY: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,  # of a negative base, finite where the exponent is a whole number
    "mod": np.mod,  # with the sign of the divisor
    "min": np.minimum,
    "max": np.maximum,
    "atan2": np.arctan2,
    "binomial": special.binomial,
    "lt": _as_number(np.less),
    "le": _as_number(np.less_equal),
    "gt": _as_number(np.greater),
    "ge": _as_number(np.greater_equal),
    "eq": _as_number(np.equal),
    "ne": _as_number(np.not_equal),
    "and": _as_number(np.logical_and),
    "or": _as_number(np.logical_or),
    "guarded_div": np.divide,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {**UNARY, **BINARY, "where": _where}
"""Each operator in float64, before any `Guard`; `apply` adds that."""

CONSTANTS = {"pi": np.pi, "e": np.e, "nan": np.nan}
"""`nan` is only ever the value of a `Piecewise` where none of its conditions holds."""

ARITY = {
    **dict.fromkeys(["var", "int", "dec", *CONSTANTS], 0),
    **dict.fromkeys(UNARY, 1),
    **dict.fromkeys(BINARY, 2),
    "where": 3,
}

TESTS = frozenset(["lt", "le", "gt", "ge", "eq", "ne", "and", "or", "not"])
"""The operators whose value is 0 or 1."""

UNGUARDED = {"guarded_div": "div", "guarded_log": "log", "guarded_abs": None}
"""What each guarded operator is without its guard; None stands for the operand itself."""


def guard_fires(node: Node, last_operand: Any) -> Any:
    """Where a guarded operator differs from the plain one."""
    if node.op == "guarded_abs":
        return last_operand < 0
    return np.abs(last_operand) <= float(node.value.threshold)


def apply(node: Node, *operands: Any) -> Any:
    """An operator's float64 value. The caller silences NumPy's warnings."""
    plain = FUNCTIONS[node.op](*operands)
    if node.value is None:
        return plain
    return np.where(guard_fires(node, operands[-1]), float(node.value.fallback), plain)
