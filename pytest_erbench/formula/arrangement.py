"""How SymPy would arrange a formula, worked out some fifty times faster than by SymPy.

This follows SymPy's automatic simplification, and the stand-ins of `sympy_export`, for what methods
mostly return: arithmetic, numeric powers, exp, log and a few odd or even functions. Anything else
raises `NeedsSympy`.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from .algebra import (
    CONSTANT,
    MAX_TERMS,
    MAX_WHOLE,
    Base,
    NeedsSympy,
    Number,
    Product,
    Sum,
    add,
    alone,
    as_product,
    base_of,
    checked,
    is_constant,
    is_one,
    magnitude,
    measure,
    multiply,
    raised,
    scale,
)
from .operators import UNGUARDED, Node
from .tape import fold

_LARGEST_ANGLE = 1e6  # Beyond it, those digits could decide the sign of a sine.
_ZEROS: list[Sum] = [{}, {CONSTANT: 0}]
_ORDER = ("product", "sum", "power", "exp", "log", "sin", "cos", "tan", "tanh")
_SYMMETRY = {"sin": -1, "tan": -1, "tanh": -1, "cos": 1}


def arrange(tape: Iterable[Node]) -> Sum:
    try:
        return fold(tape, _visit)
    except (ArithmeticError, ValueError):
        raise NeedsSympy from None


def _visit(node: Node, first: Any = None, second: Any = None, third: Any = None) -> Sum:
    op, value = node
    if op == "var":
        return alone(Base(f"x{value}"))
    if op in ("dec", "int"):
        number = float(value) if op == "dec" else value
        return {CONSTANT: number and checked(number)}
    if op in ("add", "sub"):
        return add(first, second if op == "add" else scale(second, -1))
    if op == "neg":
        return scale(first, -1)
    if first is None or first in _ZEROS or second in _ZEROS:
        raise NeedsSympy
    op = UNGUARDED.get(op, op) or "guarded_abs"
    if op in ("mul", "div"):
        return multiply(first, second if op == "mul" else raised(second, -1))
    if op == "sqrt":
        return raised(_tamed(first), Fraction(1, 2))
    if op == "pow" and is_constant(second) and not _is_large(second[CONSTANT]):
        exponent = second[CONSTANT]
        return raised(first if type(exponent) is int else _tamed(first), exponent)
    if op == "guarded_abs":
        return {CONSTANT: magnitude(first[CONSTANT])} if is_constant(first) else first
    if op in ("exp", "log") or op in _SYMMETRY:
        return _call(op, _tamed(first))
    raise NeedsSympy


def _is_large(number: Number) -> bool:
    if isinstance(number, float):
        return magnitude(number) > MAX_WHOLE
    return max(magnitude(number.numerator), number.denominator) > MAX_WHOLE


def _tamed(operand: Sum) -> Sum:
    """The operand of a function, with the stand-ins that `sympy_export` would give it."""
    if measure(operand)[0] <= MAX_TERMS:
        return operand
    product, coefficient = as_product(operand)
    tamed: Sum = {CONSTANT: coefficient}
    for base, exponent, kind in product:
        if base.kind == "exp" or kind is float or magnitude(exponent) > MAX_TERMS:
            part, exponent = alone(base, magnitude(exponent)), 1 if exponent > 0 else -1
        elif base.kind == "group":
            part = base.inside
        else:
            part = alone(base)
        is_symbol = base.height == 0 and part == alone(base) and kind is not float
        tamed = multiply(tamed, alone(base if is_symbol else base_of("stand-in", part), exponent))
    return tamed


def _call(function: str, operand: Sum) -> Sum:
    if is_constant(operand):
        number = operand[CONSTANT]
        if type(number) is not float or magnitude(number) > _LARGEST_ANGLE:
            raise NeedsSympy
        return {CONSTANT: checked(getattr(math, function)(number))}
    if function == "exp":
        return _exp(operand)
    sign = 1
    if function in _SYMMETRY and _looks_negative(operand):
        operand, sign = scale(operand, -1), _SYMMETRY[function]
    return scale(alone(base_of(function, operand)), sign)


def _looks_negative(terms: Sum) -> bool:
    """SymPy's `could_extract_minus_sign`: most terms are negative, or else the leading one is."""
    balance = sum([1 if coefficient < 0 else -1 for coefficient in terms.values()])
    if balance:
        return balance > 0
    # Terms are in the order of their degrees in the first kind of base, then in the next.
    leading = [(_degrees(p), c < 0) for p, c in terms.items()]
    for rank in sorted({rank for degrees, _ in leading for rank, _ in degrees}):
        keys = {key for degrees, _ in leading for key in degrees if key[0] == rank}
        if len(keys) > 1:
            raise NeedsSympy
        for key in keys:
            highest = max(degrees.get(key, 0) for degrees, _ in leading)
            leading = [term for term in leading if term[0].get(key, 0) == highest]
        if len({negative for _, negative in leading}) == 1:
            return leading[0][1]
    raise NeedsSympy


def _degrees(product: Product) -> dict[tuple[tuple[int, str], Any], int]:
    """Each factor as a whole power of a root, such as sqrt(x)**3, by that root and its rank."""
    degrees = {}
    for base, exponent, _ in product:
        if base.kind == "exp":
            root, degree = magnitude(exponent), 1 if exponent > 0 else -1
        elif isinstance(exponent, float):
            root, degree = exponent, 1
        else:
            root, degree = Fraction(1, exponent.denominator), exponent.numerator
        degrees[_rank(base), (base, root)] = degree
    return degrees


def _rank(base: Base) -> tuple[int, str]:
    """Where SymPy sorts this kind of base. Symbols come first, by their names."""
    kind = base.kind
    if kind == "group":
        (product, number), *others = base.inside.items()
        if others:
            kind = "sum"
        elif len(product) > 1 or not is_one(number):
            kind = "product"
        else:
            kind = "exp" if any(inner.kind == "exp" for inner, _, _ in product) else "power"
    return (1 + _ORDER.index(kind), "") if kind in _ORDER else (0, kind)


def _exp(operand: Sum) -> Sum:
    """SymPy takes decimals and logarithms out of the exponent."""
    parts = list(_parts(operand))
    if "log" in parts and any(not isinstance(p, str) and _is_large(p) for p in parts):
        return alone(base_of("exp", alone(base_of("stand-in", operand))))
    result: Sum = {CONSTANT: 1}
    rest: Sum = {}
    for product, coefficient in operand.items():
        logged = [base.inside for base, power, _ in product if base.kind == "log" and is_one(power)]
        if logged and len(product) == 1:
            if len(operand) > 1 and "exp" in _parts(logged[0]):
                raise NeedsSympy
            result = multiply(result, raised(logged[0], coefficient))
        elif not product and type(coefficient) is float:
            result = scale(result, math.exp(coefficient))
        else:
            rest[product] = coefficient
    if is_constant(rest):
        raise NeedsSympy
    if len(rest) == 1:
        [(product, coefficient)] = rest.items()
        return multiply(result, alone(base_of("exp", {product: 1}), coefficient))
    return multiply(result, alone(base_of("exp", rest))) if rest else result


def _parts(terms: Sum) -> Iterator[Number | str]:
    """Every number and kind of base, except within stand-ins."""
    for product, coefficient in terms.items():
        yield coefficient
        for base, exponent, _ in product:
            yield from (base.kind, exponent)
            if base.kind != "stand-in":
                yield from _parts(base.inside)
