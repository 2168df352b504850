"""`sympy.count_ops` of a formula. Most formulas are counted without importing SymPy.

SymPy simplifies as it builds a formula, which for some never ends. Such parts are counted on their
own, so the count for a deeply nested formula can differ from SymPy's by an operation or two.
"""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache

from .algebra import Base, NeedsSympy, Number, Product, Sum, from_factors, is_one, magnitude, scale
from .arrangement import arrange
from .operators import Node

MAX_COUNTED_NODES = 1000


@lru_cache(maxsize=1024)
def count_operations(tape: tuple[Node, ...]) -> int | None:
    if len(tape) > MAX_COUNTED_NODES:
        return None
    try:
        return _count(arrange(tape))
    except NeedsSympy:
        from .sympy_export import count_ops

        return count_ops(tape)


def _count(terms: Sum) -> int:
    if len(terms) <= 1:
        return sum([_count_term(*term) for term in terms.items()])
    # A subtraction takes the place of a term's own minus, unless every term has one.
    signs = len(terms) - 1 + all(coefficient < 0 for coefficient in terms.values())
    return signs + sum(
        [_count_term(product, magnitude(number)) for product, number in terms.items()]
    )


def _count_term(product: Product, coefficient: Number) -> int:
    if not product:
        return _count_number(coefficient)
    if len(product) == 1 and is_one(coefficient):
        return sum([_count_power(base, exponent) for base, exponent, _ in product])
    minus, top, bottom = int(coefficient < 0), magnitude(coefficient), 1
    if isinstance(top, Fraction):
        top, bottom = top.numerator, top.denominator
    above = [(base, exponent) for base, exponent, _ in product if exponent > 0]
    below = [(base, -exponent) for base, exponent, _ in product if exponent < 0]
    if below or bottom != 1:
        return minus + 1 + _count(from_factors(top, above)) + _count(from_factors(bottom, below))
    products = len(above) - 1 if is_one(top) else len(above)
    return minus + products + sum([_count_power(*power) for power in above])


def _count_power(base: Base, exponent: Number) -> int:
    if base.kind == "exp":
        return 1 + _count(scale(base.inside, exponent))
    count = 0
    if base.content:
        count = _count(base.inside) + (base.kind not in ("group", "stand-in"))
    if is_one(exponent):
        return count
    return count + 1 if is_one(-exponent) else count + 1 + _count_number(exponent)


def _count_number(number: Number) -> int:
    """A Rational's minus and its bar are operations, but a Float's minus is none."""
    return 0 if isinstance(number, float) else (number < 0) + (number.denominator != 1)
