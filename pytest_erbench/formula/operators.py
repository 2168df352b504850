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

import math
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, Callable, NamedTuple, TypeVar

import numpy as np

T = TypeVar("T")

_LARGEST_EXACT_BINOMIAL = 1100  # If both k and n - k are larger, the result overflows anyway.
_SERIES_START = 20  # From here on, the asymptotic series is good to the last digit.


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


def _elementwise(function: Callable[..., float], arity: int = 1) -> Callable[..., Any]:
    """SciPy has these functions, but it is slow to import, and a regressor may lack it."""

    def never_raising(*numbers: float) -> float:
        try:
            return function(*numbers)
        except OverflowError:
            return math.inf
        except (ValueError, ZeroDivisionError):
            return math.nan

    over_arrays = np.frompyfunc(never_raising, arity, 1)
    return lambda *operands: np.asarray(over_arrays(*operands), dtype=np.float64)


def _harmonic(x: float) -> float:
    if x <= -1:
        if x == math.floor(x):
            return math.nan
        return _harmonic(-x - 1) - math.pi / math.tan(math.pi * (x % 1))
    if x == 0:
        return 0.0
    below = 0.0
    while x < _SERIES_START:
        x += 1
        below += 1 / x
    r = 1 / (x * x)
    tail = r * (1 / 12 - r * (1 / 120 - r * (1 / 252 - r * (1 / 240 - r / 132))))
    return math.log(x) + np.euler_gamma + 1 / (2 * x) - tail - below


def _binomial(n: float, k: float) -> float:
    if k == math.floor(k):
        if n >= 0 and n == math.floor(n):
            k = min(k, n - k)
        if k < 0:
            return 0.0
        if k <= _LARGEST_EXACT_BINOMIAL:
            product = 1.0
            for i in range(int(k)):
                product = product * (n - i) / (i + 1)
            return product
    if n - k < 0 and n - k == math.floor(n - k):
        return 0.0
    top, left, right = n + 1, k + 1, n - k + 1
    flips = sum(math.floor(x) for x in (top, left, right) if x < 0)
    size = math.exp(math.lgamma(top) - math.lgamma(left) - math.lgamma(right))
    return -size if flips % 2 else size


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
    "erf": _elementwise(math.erf),
    "erfc": _elementwise(math.erfc),
    "gamma": _elementwise(math.gamma),
    "loggamma": _elementwise(lambda x: math.lgamma(x) if x > 0 else math.nan),
    "factorial": _elementwise(lambda x: math.gamma(x + 1)),
    "harmonic": _elementwise(_harmonic),  # digamma(a + 1) + Euler's constant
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
    "binomial": _elementwise(_binomial, 2),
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


def leaf_value(node: Node, columns: Any = ()) -> Any:
    """A variable's column, or a number as a float."""
    if node.op == "var":
        return columns[node.value]
    return CONSTANTS[node.op] if node.value is None else float(node.value)


def apply(node: Node, *operands: Any) -> Any:
    """An operator's float64 value. The caller silences NumPy's warnings."""
    plain = FUNCTIONS[node.op](*operands)
    if node.value is None:
        return plain
    return np.where(guard_fires(node, operands[-1]), float(node.value.fallback), plain)


def fold(tape: Iterable[Node], visit: Callable[..., T]) -> T:
    """Call `visit(node, *results of its operands)` from the leaves up, and return the root's."""
    stack: list[T] = []
    for node in tape:
        arity = ARITY[node[0]]
        if arity == 0:
            stack.append(visit(node))
        elif arity == 2:  # The usual case is much faster without slices.
            last = stack.pop()
            stack[-1] = visit(node, stack[-1], last)
        else:
            stack[-arity:] = (visit(node, *stack[-arity:]),)
    return stack[0]
