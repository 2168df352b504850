"""Sums, products and numeric powers, collected as SymPy collects them. `arrangement` uses them.

A float stands for SymPy's Float, and an int or a Fraction for its Rational.
"""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from functools import reduce
from typing import Callable, Dict, FrozenSet, NamedTuple, Tuple, Union, cast

# The bounds beyond which `sympy_export` hides an operand behind a stand-in.
MAX_HEIGHT = 24  # SymPy recurses several frames for each level.
MAX_TERMS = 16  # An operand's terms, if it were multiplied out over complex variables.
MAX_WHOLE = 100  # An exponent, or the argument of a factorial.

_LARGEST = 1e100  # Within this, floats neither overflow nor underflow where SymPy's would not.
_CANCELLED = 1e-9  # SymPy keeps more digits of long decimals, so what is left may differ.
_MAX_NESTING = 40  # Counting recurses a few frames for each level.

Number = Union[int, Fraction, float]
Factor = Tuple["Base", Number, type]  # The exponent's type tells x**2 from x**2.0.
Product = FrozenSet[Factor]
Sum = Dict[Product, Number]  # Each product has its coefficient.
CONSTANT: Product = frozenset()
magnitude = cast(Callable[[Number], Number], abs)  # Type checkers lose a union in `abs`.


class NeedsSympy(Exception):
    """The formula has something that is not modelled here."""


class Base(NamedTuple):
    """What a factor raises to a number. exp(2*x) has the base exp(x) and the exponent 2."""

    kind: str
    """A variable's name, a function, "stand-in", or "group" for what is merely in brackets."""
    content: frozenset[tuple[Product, Number, type]] = frozenset()
    terms: int = 2
    height: int = 0
    nesting: int = 0
    """Unlike the height, this also counts what stand-ins hide."""

    @property
    def inside(self) -> Sum:
        return {product: coefficient for product, coefficient, _ in self.content}


def is_one(number: Number) -> bool:
    return number == 1 and type(number) is not float


def is_constant(terms: Sum) -> bool:
    return len(terms) == 1 and CONSTANT in terms


def checked(number: Number) -> Number:
    if not 1 / _LARGEST < magnitude(number) < _LARGEST:
        raise NeedsSympy
    if type(number) is Fraction:
        if number.denominator > _LARGEST:
            raise NeedsSympy
        return number.numerator if number.denominator == 1 else number
    return number


def _total(first: Number, second: Number) -> Number:
    total = first + second
    if type(total) is float and magnitude(total) < _CANCELLED * magnitude(first):
        raise NeedsSympy
    return total and checked(total)


def alone(base: Base, exponent: Number = 1) -> Sum:
    return {frozenset([(base, exponent, type(exponent))]): 1}


def base_of(kind: str, inside: Sum) -> Base:
    content = frozenset([(product, c, type(c)) for product, c in inside.items()])
    nesting = 1 + max([base.nesting for product in inside for base, _, _ in product])
    if nesting > _MAX_NESTING:
        raise NeedsSympy
    if kind == "stand-in":
        return Base(kind, content, nesting=nesting)
    terms, height = measure(inside)
    if kind != "group":
        terms, height = 4 * terms, height + 1
    if height + 3 > MAX_HEIGHT:  # A power, a product and a sum may yet come on top.
        raise NeedsSympy
    return Base(kind, content, min(terms, MAX_TERMS + 1), height, nesting)


def measure(terms: Sum) -> tuple[int, int]:
    """The number of terms as `sympy_export` measures it, and at least the height."""
    total = tallest = 0
    for product, coefficient in terms.items():
        count, height = 1, 0
        for base, exponent, kind in product:
            if base.kind == "exp" or is_one(exponent):
                count *= base.terms
            elif kind is int:
                count *= base.terms ** min(int(magnitude(exponent)) + (exponent < 0), MAX_TERMS)
            else:
                count *= 4 * (base.terms + 1)
            height = max(height, base.height + (not is_one(exponent)))
        total += count
        tallest = max(tallest, height + (len(product) + (not is_one(coefficient)) > 1))
    return total, tallest + (len(terms) > 1)


def add(first: Sum, second: Sum) -> Sum:
    """It changes `first`, since copies would make a long sum quadratic."""
    for product, coefficient in second.items():
        total = _total(first.pop(product), coefficient) if product in first else coefficient
        if total:
            first[product] = total
    if first.get(CONSTANT) == 0:
        del first[CONSTANT]
    return first


def scale(terms: Sum, factor: Number) -> Sum:
    return {product: old and checked(old * factor) for product, old in terms.items()}


def as_product(terms: Sum) -> tuple[Product, Number]:
    [only] = (terms if len(terms) == 1 else alone(base_of("group", terms))).items()
    return only


def multiply(first: Sum, second: Sum) -> Sum:
    if is_constant(first):
        return scale(second, first[CONSTANT])
    if is_constant(second):
        return scale(first, second[CONSTANT])
    (left, left_number), (right, right_number) = as_product(first), as_product(second)
    powers = {base: exponent for base, exponent, _ in left}
    for base, exponent, _ in right:
        if base in powers and base.kind == "exp" and len(base.content) > 1:
            raise NeedsSympy
        powers[base] = _total(powers[base], exponent) if base in powers else exponent
    return from_factors(left_number * right_number, powers.items())


def from_factors(coefficient: Number, powers: Iterable[tuple[Base, Number]]) -> Sum:
    """A product of different bases. A number times one sum is multiplied out."""
    factors = [(base, exponent, type(exponent)) for base, exponent in powers if exponent]
    for base, exponent, kind in factors:
        if base.kind == "group" and kind is int:
            if len(base.content) == 1:  # SymPy leaves some of these products nested.
                raise NeedsSympy
            if len(factors) == exponent == 1:
                return scale(base.inside, coefficient)
    return {frozenset(factors): checked(coefficient)}


def raised(terms: Sum, exponent: Number) -> Sum:
    if is_one(exponent):
        return terms
    product, number = as_product(terms)
    if type(exponent) is int:
        number = (number if type(number) is float else Fraction(number)) ** exponent
        return _whole_power(product, exponent, number)
    if (type(number) is not float and magnitude(number) != 1) or (number < 0 and not product):
        raise NeedsSympy
    size = magnitude(number) ** exponent if type(number) is float else 1
    if not product:
        return {CONSTANT: checked(size if type(number) is float else 1)}
    if len(product) == 1 and number > 0:
        [(base, inner, _)] = product
        if base.kind != "exp" and (magnitude(inner) < 1 or is_one(inner)):
            return from_factors(size, [(base, checked(inner * exponent))])
    return from_factors(size, [(base_of("group", {product: 1 if number > 0 else -1}), exponent)])


def _whole_power(product: Product, power: int, coefficient: Number) -> Sum:
    factors: list[tuple[Base, Number]] = []
    freed = []
    for base, exponent, _ in product:
        total = checked(exponent * power)
        if base.kind == "exp" and len(base.content) > 1:
            factors.append((base_of("exp", scale(base.inside, power)), 1))
        elif base.kind == "group" and len(base.content) == 1 and type(total) is int:
            freed.append(raised(base.inside, total))  # As in sqrt(x*y)**2.
        else:
            factors.append((base, total))
    if not freed:
        return from_factors(coefficient, factors)
    # The number comes last, or it would be multiplied into a sum that has other factors.
    return scale(reduce(multiply, freed, from_factors(1, factors)), coefficient)
