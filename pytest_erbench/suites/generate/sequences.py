"""Random closed forms that take whole values on the integers."""

from __future__ import annotations

import math
from dataclasses import replace
from random import Random

import numpy as np

from ...problems.domain import Variable
from ...problems.equation import Equation

_LAST_INDEX = 100
_FEWEST_POINTS = 20
_LARGEST_VALUE = 1e12  # leaves room below 2**53 for the numerators, so every term is exact
_POLYNOMIAL_CHANCE = 0.6
_CONSTANT_TERM_CHANCE = 0.4
_PRODUCT_CHANCE = 0.4
_DRAFTS = 100  # writing a formula is far cheaper than checking it
_POWERS = ("2**n", "2**n", "3**n", "4**n", "(-1)**n", "(-1)**n", "(-2)**n")


def random_sequence(rng: Random, complexity: int, n_variables: int) -> Equation | None:
    """A closed form in `n` with this many operators, for `settle` to finish; or None."""
    is_polynomial = rng.random() < _POLYNOMIAL_CHANCE
    for _ in range(_DRAFTS):
        formula = _part(rng, "", complexity) if is_polynomial else _closed_form(rng, complexity)
        if sum(map(formula.replace("**", "*").count, "+-*/")) == complexity:
            index = Variable("n", 0, _LAST_INDEX, integer=True)
            return Equation("", formula, (index,), stated_complexity=complexity)
    return None


def settle(law: Equation) -> Equation | None:
    """The law up to the index where it grows too large; None if that is too soon."""
    values = law.truth.evaluate(np.arange(_LAST_INDEX + 1.0)[:, None])
    count = int(np.cumprod(np.abs(values) <= _LARGEST_VALUE).sum())
    if count < _FEWEST_POINTS:
        return None
    return replace(law, variables=(replace(law.variables[0], high=count - 1),))


def _closed_form(rng: Random, complexity: int) -> str:
    """A sum of up to three parts, each with its own exponential factor or none."""
    powers = dict.fromkeys(rng.choice(("", *_POWERS, "", "")) for _ in range(rng.randint(1, 3)))
    parts = [_part(rng, power, complexity) for power in powers]
    if rng.random() < _CONSTANT_TERM_CHANCE and "" not in powers:
        parts.append(str(rng.randint(1, 20)))
    return "".join(part + rng.choice((" + ", " + ", " - ")) for part in parts)[:-3]


def _part(rng: Random, power: str, complexity: int) -> str:
    if not power:
        return _product(rng) if rng.random() < _PRODUCT_CHANCE else _polynomial(rng, complexity)
    factor = rng.choice(("", "", f"{rng.randint(2, 9)}", "n", "n**2", f"({_linear(rng)[0]})"))
    return f"{factor}*{power}" if factor else power


def _polynomial(rng: Random, complexity: int) -> str:
    degrees = sorted({rng.randint(0, 5) for _ in range(rng.randint(1, 4))}, reverse=True)
    largest = 60 if complexity <= 2 else 12  # short laws need more numbers to be distinct
    terms = []
    for degree in degrees:
        coefficient = rng.choice((1, rng.randint(1, largest)))
        monomial = "n" if degree == 1 else f"n**{degree}"
        factors = [str(coefficient)] if coefficient > 1 or not degree else []
        terms.append("*".join([*factors, monomial] if degree else factors))
    return "".join(term + rng.choice((" + ", " + ", " - ")) for term in terms)[:-3]


def _linear(rng: Random) -> tuple[str, int, int]:
    slope, offset = rng.choice((1, 1, 1, 2, 2, 3, 4, 5)), rng.choice((-3, -2, -1, *range(1, 8)))
    if math.gcd(slope, offset) > 1:
        slope = 1
    text = f"{'n' if slope == 1 else f'{slope}*n'} {'+' if offset > 0 else '-'} {abs(offset)}"
    return text, slope, offset


def _product(rng: Random) -> str:
    """Linear factors, over the largest number that always divides them, as in n*(n + 1)/2."""
    linear = dict.fromkeys(_linear(rng) for _ in range(rng.randint(1, 3)))
    factors = [(f"({text})", a, b, rng.choice((1, 1, 1, 2, 3))) for text, a, b in linear]
    if len(factors) == 1 or rng.random() < 0.5:
        factors.insert(0, ("n", 1, 0, 1))
    degree = sum(power for *_, power in factors)
    values = [math.prod((a * n + b) ** k for _, a, b, k in factors) for n in range(degree + 1)]
    divisor = math.gcd(*values)
    text = "*".join(text if power == 1 else f"{text}**{power}" for text, _, _, power in factors)
    return text if divisor == 1 else f"{text}/{divisor}"
