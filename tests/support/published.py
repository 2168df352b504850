"""The published suites, and a way to evaluate formulas that shares no code with the product."""

from dataclasses import replace
from functools import cache

import mpmath
import numpy as np

from pytest_erbench.problems.domain import from_unit
from pytest_erbench.suites.catalog import load_suites

PUBLISHED = ("smoke", "feynman", "feynman-physical", "classic", "densities", "laws")

# These take the sine of numbers so large that rounding decides it, however they are spelt.
ROUNDED_AWAY = {
    f"livermore2-vars{key}"
    for key in ("4-8", "5-14", "5-21", "6-18", "6-21", "7-3", "7-6", "7-12", "7-14")
}

_MPMATH = vars(mpmath) | {
    "arcsin": mpmath.asin,
    "arccos": mpmath.acos,
    "div": mpmath.fdiv,
    "neg": mpmath.fneg,
}


@cache
def equations_of(name):
    suites = load_suites([name])
    return {equation.id: equation for suite in suites for equation in suite.equations}


def points_of(equation, count):
    """Seeded points of the domain at which the law is finite."""
    unit = np.random.default_rng(0).random((200 * count, len(equation.variables)))
    points = from_unit(equation.variables, unit)
    finite = points[np.isfinite(equation.truth.evaluate(points))][:count]
    assert len(finite) == count, f"{equation.id} is hardly ever finite"
    return finite


def precise_values(text, names, points):
    """A formula in Python's syntax, worked out to 40 digits; NaN where it is not real."""
    code = compile(text, "<formula>", "eval")
    with mpmath.workdps(40):
        rows = [dict(zip(names, map(mpmath.mpf, row), strict=True)) for row in points.tolist()]
        values = [eval(code, _MPMATH, row) for row in rows]
    return np.array([np.nan if value.imag else float(value.real) for value in values])


def agrees(equation, text, names):
    """Whether the equation's float64 values are those of the text, to nine digits."""
    if equation.id in ROUNDED_AWAY:
        calm = tuple(replace(variable, low=0.5, high=1.5) for variable in equation.variables)
        equation = replace(equation, variables=calm)
    points = points_of(equation, 12)
    expected = precise_values(text, names, points)
    return np.allclose(equation.truth.evaluate(points), expected, rtol=1e-9, atol=1e-250)
