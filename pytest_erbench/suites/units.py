"""Units of measurement: reading them, giving them as hints, and checking a law's dimensions."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from decimal import Decimal, Overflow
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..formula.expression import Expression
from ..formula.operators import ARITY, TESTS, Node
from ..problems.equation import Equation

Dimension: TypeAlias = dict[str, Fraction]
"""Such as `{"length": 1, "time": -2}`; empty for a pure number."""

_LONGEST_UNIT = 200
_LARGEST_EXPONENT = 100
_BARE_EXPONENT = re.compile(r"(?<![\d.])[^\W\d]+(?:-\d|\d(?!\w))|\s-\s*\d")
NUMBER = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
"""A key of `units` that stands for a number in the formula."""

_UNKNOWN = "?"
_ROOTS = {"sqrt": Fraction(1, 2), "cbrt": Fraction(1, 3)}
_KEEP_UNITS = frozenset(["add", "sub", "neg", "abs", "guarded_abs", "min", "max", "mod"])
_CANCEL_UNITS = (TESTS - {"and", "or", "not"}) | {"sign", "atan2"}
_LARGEST_DENOMINATOR = 10_000


@cache
def _registry() -> Any:
    import pint  # it takes half a second to start, which a run without hints must not pay

    # With Python's integers, an exponent such as 9**9**9 would fill the memory.
    registry: Any = pint.UnitRegistry(non_int_type=Decimal)
    registry.define("solar_mass = 1.988e30 kg = M_sun")
    return registry


@cache
def dimension_of(unit: str) -> Dimension:
    """Raises a ValueError that says why, if the text is no unit."""
    if len(unit) > _LONGEST_UNIT:
        raise ValueError(f"a unit may have at most {_LONGEST_UNIT} characters")
    if _BARE_EXPONENT.search(unit):
        raise ValueError("write an exponent with ^, as in m*s^-2")
    try:
        exponents = _registry().parse_units(unit).dimensionality
        if any(abs(exponent) > _LARGEST_EXPONENT for exponent in exponents.values()):
            raise Overflow
    except Overflow:
        raise ValueError(f"an exponent may be at most {_LARGEST_EXPONENT} in size") from None
    except Exception as error:  # pint lets the errors of Python's tokenizer through
        undefined = getattr(error, "unit_names", None)
        cause = f"{undefined[0]!r} is unknown" if undefined else "it cannot be read"
        raise ValueError(f'{cause}; write it like "kg*m/s^2", or "1" for a pure number') from None
    return {
        name.strip("[]"): Fraction(exponent).limit_denominator(_LARGEST_DENOMINATOR)
        for name, exponent in sorted(exponents.items())
    }


def units_hint(
    equation: Equation, columns: Sequence[int | None], decoys: Sequence[int]
) -> dict[str, Any] | None:
    """What `fit` gets as `units`, for a case's `columns` and `decoys`; None if none are stated.

    An irrelevant column has the units of the variable that it imitates. The units of the law's
    constants are left out, because they would tell of its form.
    """
    units = dict(equation.units)
    if not units:
        return None
    imitated = iter(decoys)
    names = [equation.names[next(imitated) if held is None else held] for held in columns]
    return {
        "X": [_exponents(units.get(name)) for name in names],
        "y": _exponents(equation.target_unit),
    }


def _exponents(unit: str | None) -> dict[str, float] | None:
    if unit is None:
        return None
    return {
        name: int(exponent) if exponent.denominator == 1 else float(exponent)
        for name, exponent in dimension_of(unit).items()
    }


class _Part(NamedTuple):
    dimension: Dimension
    nodes: list[Node]


class _Mismatch(Exception):
    pass


def dimension_fault(equation: Equation) -> str | None:
    """What is wrong with the law's dimensions, if anything.

    A number such as 9.81 may have any unit unless one is stated.
    """
    if not equation.units:
        return None
    try:
        _Checker(equation).check()
    except _Mismatch as mismatch:
        return str(mismatch)
    return None


class _Checker:
    """Whatever has no stated unit gets an unknown dimension.

    Sums, functions and the target each give a linear equation in the unknowns, and the law is
    sound if the equations have a solution.
    """

    def __init__(self, equation: Equation) -> None:
        self._equation = equation
        self._names = [*equation.names, *equation.constants]
        self._stated: dict[object, Dimension] = {
            Decimal(name) if NUMBER.fullmatch(name) else name: dimension_of(unit)
            for name, unit in equation.units
        }
        self._solved: dict[str, Dimension] = {}
        self._zeros = itertools.count()

    def check(self) -> None:
        law = self._equation.law.fold(self._visit)
        unit = self._equation.target_unit
        if unit is not None and not self._equate(law.dimension, target := dimension_of(unit)):
            raise _Mismatch(
                f"the law gives {self._words(law.dimension)}, "
                f"but {self._equation.target} is {self._words(target)}"
            )

    def _visit(self, node: Node, *operands: _Part) -> _Part:
        nodes = [*(each for operand in operands for each in operand.nodes), node]
        dimension = self._apply(node, *operands) if ARITY[node.op] else self._leaf(node)
        return _Part(dimension, nodes)

    def _leaf(self, node: Node) -> Dimension:
        key = self._names[node.value] if node.op == "var" else node.value
        if key in self._stated:
            return self._stated[key]
        # Zero is zero in every unit, and a number like 2 or 0.5 comes from the algebra.
        is_physical = node.op == "dec" and node.value * 4 != (node.value * 4).to_integral()
        if key == 0:
            return {f"{_UNKNOWN}zero {next(self._zeros)}": Fraction(1)}
        if node.op == "var" or is_physical:
            return {f"{_UNKNOWN}{key}": Fraction(1)}
        return {}

    def _apply(self, node: Node, *operands: _Part) -> Dimension:
        op, first, last = node.op, operands[0], operands[-1]
        if op in ("mul", "div", "guarded_div"):
            return _product(first.dimension, last.dimension, Fraction(1 if op == "mul" else -1))
        if op in _ROOTS:
            return _product({}, first.dimension, _ROOTS[op])
        if op == "pow" and (exponent := _fixed_value(last)) is not None:
            return _product({}, first.dimension, exponent)
        if op in _KEEP_UNITS or op in _CANCEL_UNITS or op == "where":
            left = operands[1] if op == "where" else first
            if not self._equate(left.dimension, last.dimension):
                raise _Mismatch(f"{self._describe(left)}, but {self._describe(last)}")
            return {} if op in _CANCEL_UNITS else left.dimension
        for operand in operands:
            if not self._equate(operand.dimension, {}):
                raise _Mismatch(f"{op} needs a pure number, but {self._describe(operand)}")
        return {}

    def _equate(self, one: Dimension, other: Dimension) -> bool:
        """Make the two equal by fixing an unknown; false if none is left to fix."""
        ratio = self._resolved(_product(one, other, Fraction(-1)))
        unknown = next((name for name in ratio if name.startswith(_UNKNOWN)), None)
        if unknown is None:
            return not ratio
        exponent = ratio.pop(unknown)
        self._solved[unknown] = _product({}, ratio, -1 / exponent)
        return True

    def _resolved(self, dimension: Dimension) -> Dimension:
        dimension = dict(dimension)
        for unknown, value in self._solved.items():  # a value holds only later unknowns
            dimension = _product(dimension, value, dimension.pop(unknown, Fraction(0)))
        return dimension

    def _describe(self, part: _Part) -> str:
        return f"{Expression(part.nodes).text(self._names)} is {self._words(part.dimension)}"

    def _words(self, dimension: Dimension) -> str:
        factors = [
            name if exponent == 1 else f"{name}^{float(exponent):g}"
            for name, exponent in sorted(self._resolved(dimension).items())
        ]
        return f"[{' '.join(factors)}]" if factors else "a pure number"


def _product(one: Dimension, other: Dimension, exponent: Fraction) -> Dimension:
    """`one` times `other` to the power of `exponent`."""
    total = {name: one.get(name, 0) + exponent * other.get(name, 0) for name in one | other}
    return {name: power for name, power in total.items() if power}


def _fixed_value(part: _Part) -> Fraction | None:
    expression = Expression(part.nodes)
    if expression.variables:
        return None
    (value,) = expression.evaluate(np.zeros((1, 1)))
    return Fraction(value).limit_denominator(_LARGEST_DENOMINATOR) if np.isfinite(value) else None
