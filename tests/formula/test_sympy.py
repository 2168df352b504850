"""To and from SymPy, and SymPy's count of operations."""

import json

import numpy as np
import pytest
import sympy

from pytest_erbench import FormulaError, parse
from support.reference import reference_file

X = np.array([[0.7, 2.3], [-1.4, 0.6], [3.0, -2.0]])
x0, x1 = sympy.symbols("x0 x1")


def sympy_values(formula):
    values = [complex(formula.subs({x0: a, x1: b}).n()) for a, b in X.tolist()]
    return [value.real if value.imag == 0 else np.nan for value in values]


@pytest.mark.parametrize(
    "text",
    [
        "-x0/3 + 2.5e-7*x1**-2 - sqrt(x0)*E/pi",
        "Abs(exp(x0)) + im(x1) + sign(x1) + ceiling(x0) + floor(x1) + Mod(x0, 2) + frac(x1)",
        "Piecewise((x0, (x0 > 0) & ~(x1 < 1)), (x1, Eq(x0, 3) | (x1 > 5)), (Max(x0, x1, 0), True))",
        "Heaviside(x0) + Heaviside(x1 + 2, 1/3) + atan2(x0, x1) + sinc(x0)",
        "sec(x0) + csc(x0) + cot(x0) + sech(x1) + csch(x1) + coth(x1) + acot(x1) + acsch(x1)",
        "asec(x1 + 5) + acsc(x1 + 5) + acoth(x1 + 5) + asech(1/(x1 + 5)) + asinh(x0)",
        "erf(x0) + erfc(x1) + gamma(x0) + factorial(x0) + binomial(x0, 2) + harmonic(x0)",
        "GoldenRatio*x0 + EulerGamma + Catalan + beta(x0, 2) + loggamma(x1 + 3)",
    ],
)
def test_objects_their_text_and_the_export_all_mean_what_sympy_means(text):
    formula = sympy.sympify(text)
    expected = sympy_values(formula)
    np.testing.assert_allclose(parse(formula).evaluate(X), expected, rtol=1e-12)
    np.testing.assert_allclose(parse(str(formula)).evaluate(X), expected, rtol=1e-12)
    np.testing.assert_allclose(sympy_values(parse(text).to_sympy()), expected, rtol=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        "div(X0, sub(X1, 0.6)) + log(X0) + sqrt(X1) + inv(0)",
        "cbrt(X0) + (X0 > 0)*X1 + ((X0 > 0) + (X1 > 0) > 1) + where(X1 + 2, 1, 2)",
        "tanh((X0 + X1)**9/X0**3) + " + "cos(1 + " * 14 + "X0" + ")" * 14,
    ],
)
def test_the_export_is_the_same_function(text):
    expression = parse(text, dialect="gplearn")
    np.testing.assert_allclose(sympy_values(expression.to_sympy()), expression.evaluate(X))


def test_an_object_keeps_every_digit_and_its_own_constants():
    assert parse(sympy.Float(0.1 + 0.2) * x0) == parse("0.30000000000000004*x0")
    assert parse(sympy.Symbol("E") ** sympy.E, names=["E"]) == parse("x0**e")


@pytest.mark.parametrize(
    "formula",
    [sympy.I * x0, sympy.zoo, sympy.Symbol("q"), sympy.besselj(0, x0), sympy.S(10) ** 5000],
    ids=["imaginary", "infinite", "name", "function", "vast"],
)
def test_bad_objects_are_refused(formula):
    with pytest.raises(FormulaError):
        parse(formula)


def test_what_sympy_cannot_hold_is_a_formula_error():
    expression = parse("x0 + Mod(1, 0)")
    assert expression.complexity() is None
    with pytest.raises(FormulaError, match="SymPy cannot"):
        expression.to_sympy()


@pytest.mark.parametrize(
    "text", ["2*x0**2 - x1/3 + 1", "-x0 - 2.5*x1", "0.5*(x0 - x1)/sin(1 - x0)"]
)
def test_the_count_is_sympys_of_the_text(text):
    assert parse(text).complexity() == sympy.count_ops(sympy.sympify(text))


def test_published_laws_are_counted_as_sympy_counts_them():
    for line in reference_file("judge/pairs.jsonl").read_text().splitlines()[::10]:
        text = json.loads(line)["truth"]
        assert parse(text).complexity() == sympy.count_ops(sympy.sympify(text)), text


def test_a_deep_formula_is_counted():
    assert parse("sin(x1 + " * 60 + "x0" + ")" * 60).complexity() == 120


def test_a_guard_is_not_counted():
    assert parse("div(log(X0), sqrt(X1))", dialect="gplearn").complexity() == 4


@pytest.mark.parametrize(
    "text",
    [
        "9**9**9",
        "9.0**9.0**9.0**9.0",
        "(((((2*x0)**99)**99)**99)**99)**99",
        "sin(exp(exp(exp(20))))",
        "exp(10**12*log(3))",
        "gamma(10**9) + harmonic(10**9)",
        "log(tanh((x0 + x1 + x2 + x3)**90))",
        "sqrt(1/((x0 + x1 + x2 + x3)**90 + 1))",
        "min(7.0, ceil(max(0.3*x0 - 2.1, 4.2 - 0.7*x1)) - 0.25)",
        pytest.param("log(tanh(" * 20 + "x0" + "))" * 20, id="nested functions"),
        pytest.param("*".join(f"sqrt({10**20 + n})" for n in range(100)), id="exact roots"),
        pytest.param("sqrt(-" * 20 + "2.5" + ")" * 20, id="complex constants"),
        pytest.param("exp(-" * 30 + "3" + ")" * 30, id="exact constants"),
        pytest.param("(x1 + " * 12 + "x0" + " > 1)" * 12, id="nested conditions"),
    ],
)
def test_formulas_that_would_stall_sympy(text):
    assert parse(text).complexity() > 0
    assert parse(text).to_sympy().free_symbols <= set(sympy.symbols("x:4"))
