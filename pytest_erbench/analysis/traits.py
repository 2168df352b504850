"""The operators and structures that a formula has, however it spells them."""

from __future__ import annotations

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..errors import ErbenchError
from ..formula.expression import Expression
from ..formula.operators import CONSTANTS, TESTS, UNGUARDED, Node, apply, leaf_value
from ..formula.parser import parse
from ..results.record import Record

SUM = "a sum"
SUM_UNDER_ROOT = "a sum under a root"
SUM_IN_DIVISOR = "a sum in a divisor"
SUM_IN_FUNCTION = "a sum inside a function"
CONSTANT_IN_FUNCTION = "a constant inside a function"
NESTING = "nested functions"
REPEATED_VARIABLE = "a repeated variable"
STRUCTURES = (
    *(SUM, SUM_UNDER_ROOT, SUM_IN_DIVISOR, SUM_IN_FUNCTION),
    *(CONSTANT_IN_FUNCTION, NESTING, REPEATED_VARIABLE),
)
"""Every other trait is an operator."""

DIVISION = "division"
WHOLE_POWER = "a whole power"
ROOT = "a root"
VARIABLE_EXPONENT = "a variable exponent"

# Functions that a method tends to have or lack together count as one.
_FAMILIES = {
    "sin or cos": ("sin", "cos"),
    "exp": ("exp", "expm1"),
    "log": ("log", "log1p"),
    "asin, acos or atan": ("asin", "acos", "atan", "atan2"),
    "a hyperbolic function": ("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    "erf": ("erf", "erfc"),
    "gamma or a factorial": ("gamma", "loggamma", "factorial", "binomial"),
    "floor, ceil or mod": ("floor", "ceil", "mod"),
    "min or max": ("min", "max"),
    "a condition": ("where", *TESTS),
}
_FAMILY_OF = {op: family for family, ops in _FAMILIES.items() for op in ops}
_FIXED_EXPONENTS = {"sqrt": 1 / 2, "cbrt": 1 / 3}


class _Part(NamedTuple):
    """What is known of a subexpression."""

    value: float | None = None
    """Set if it is a constant."""
    has_sum: bool = False
    has_constant: bool = False
    """Exponents and signs are no constants here."""
    has_function: bool = False


def traits_of(expression: Expression) -> frozenset[str]:
    finder = _Finder()
    with np.errstate(all="ignore"):
        expression.fold(finder.visit)
    uses = Counter(column for op, column in expression.nodes if op == "var")
    if max(uses.values(), default=0) > 1:
        finder.found.add(REPEATED_VARIABLE)
    return frozenset(finder.found)


def law_traits(record: Record) -> frozenset[str]:
    """The traits of a record's law; none if it cannot be read."""
    return _read_traits(record.truth, len(record.domain))


@lru_cache(maxsize=16_384)
def _read_traits(truth: str, variables: int) -> frozenset[str]:
    try:
        return traits_of(parse(truth, n_features=variables))
    except ErbenchError:
        return frozenset()


class _Finder:
    def __init__(self) -> None:
        self.found: set[str] = set()

    def visit(self, node: Node, *operands: _Part) -> _Part:
        if node.op == "var":
            return _Part()
        if not operands:
            return _constant(leaf_value(node))
        if all(operand.value is not None for operand in operands):
            return _constant(apply(node, *(np.float64(operand.value) for operand in operands)))
        op = UNGUARDED.get(node.op, node.op)
        return operands[0] if op is None else self._operation(op, *operands)

    def _operation(self, op: str, *operands: _Part) -> _Part:
        first, last, whole = operands[0], operands[-1], _joined(operands)
        if op in ("add", "sub"):
            self.found.add(SUM)
            return whole._replace(has_sum=True)
        if op == "div" and last.value is None:
            self._power(last, -1)
        if op in ("neg", "mul", "div"):
            return whole
        if op in _FIXED_EXPONENTS:
            return self._power(first, _FIXED_EXPONENTS[op])
        if op != "pow":
            return self._function(_FAMILY_OF.get(op, op), whole)
        if last.value is not None:
            return self._power(first, last.value)
        if first.value == CONSTANTS["e"]:
            return self._function("exp", last)
        return self._function(VARIABLE_EXPONENT, whole)

    def _power(self, base: _Part, exponent: float) -> _Part:
        is_root = not float(exponent).is_integer()
        self._note(DIVISION, exponent < 0)
        self._note(SUM_IN_DIVISOR, exponent < 0 and base.has_sum)
        self._note(WHOLE_POWER, not is_root and abs(exponent) > 1)
        self._note(ROOT, is_root)
        self._note(SUM_UNDER_ROOT, is_root and base.has_sum)
        self._note(NESTING, is_root and base.has_function)
        return base._replace(has_function=base.has_function or is_root)

    def _function(self, family: str, argument: _Part) -> _Part:
        self.found.add(family)
        self._note(SUM_IN_FUNCTION, argument.has_sum)
        self._note(CONSTANT_IN_FUNCTION, argument.has_constant)
        self._note(NESTING, argument.has_function)
        return argument._replace(has_function=True)

    def _note(self, trait: str, is_present: bool) -> None:
        if is_present:
            self.found.add(trait)


def _constant(value: float) -> _Part:
    return _Part(float(value), has_constant=True)


def _joined(parts: tuple[_Part, ...]) -> _Part:
    return _Part(
        has_sum=any(part.has_sum for part in parts),
        has_constant=any(part.has_constant for part in parts),
        has_function=any(part.has_function for part in parts),
    )
