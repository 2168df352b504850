"""Evaluation and printing."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from scipy import special

from pytest_erbench import parse
from pytest_erbench.formula.operators import ARITY
from support.formulas import formulas

EVERY_OPERATOR = [
    f"{op}({', '.join(['{}'] * arity)}{', 0.001, -1' * (op in ('guarded_div', 'guarded_log'))})"
    for op, arity in ARITY.items()
    if arity and op != "not"
] + ["Not({})", "Piecewise(({}, {}))"]
LEAVES = ["x0", "x1", "-2", "2.0", "1e-30", "1.5e22", "pi", "e"]


@given(formulas(LEAVES, EVERY_OPERATOR))
def test_text_reads_back_as_the_same_tape(text):
    expression = parse(text)
    assert parse(expression.text()) == expression
    assert expression.latex().count("{") == expression.latex().count("}")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text",
    ["log(-x0)", "1/0", "x0/0", "9**9**9", "(-8)**(1/3)", "gamma(-x0)", "Piecewise((1, x0 < 0))"],
)
def test_undefined_values_are_quiet_nans(text):
    assert np.isnan(parse(text).evaluate([[1], [2]])).all()


def test_values_never_alias_the_input():
    X = np.ones((2, 1))
    parse("x0").evaluate(X)[:] = 5
    assert (X == 1).all()


@pytest.mark.parametrize("X", [[1.0, 2.0], [[1.0]]])
def test_the_wrong_shape_is_named(X):
    with pytest.raises(ValueError, match=r"shape \(rows, 2 or more\)"):
        parse("x1").evaluate(X)


@pytest.mark.parametrize(
    ("text", "reference"),
    [
        ("erfc(x0)", special.erfc),
        ("factorial(x0)", lambda x: special.gamma(x + 1)),
        ("loggamma(abs(x0))", lambda x: special.gammaln(abs(x))),
        ("harmonic(x0)", lambda x: special.digamma(x + 1) + np.euler_gamma),
        ("binomial(x0, 3)", lambda x: special.binom(x, 3)),
        ("binomial(4.5, x0)", lambda x: special.binom(4.5, x)),
        ("norm.cdf(x0)", special.ndtr),
    ],
)
def test_special_functions_match_scipy(text, reference):
    x = np.array([-20.3, -3.7, -2.2, -0.4, 0.3, 1, 2, 7, 19.9, 25, 160.1])
    np.testing.assert_allclose(parse(text).evaluate(x[:, None]), reference(x), 1e-11, 1e-300)


def test_binomials_of_integers_are_whole():
    pairs = [[40, 20], [3, 5], [5, -1], [-3, 2], [5000, 4999]]
    assert list(parse("binomial(x0, x1)").evaluate(pairs)) == [137846528820, 0, 0, 6, 5000]


def test_substitution_is_simultaneous():
    swapped = parse("x0 - x1**x2").substitute({0: parse("x1"), 1: parse("x0 + 1")})
    assert swapped == parse("x1 - (x0 + 1)**x2")
    assert swapped.variables == {0, 1, 2}


def test_a_formula_may_be_as_deep_as_it_is_large():
    expression = parse("div(X0, neg(" * 1000 + "X0" + "))" * 1000, dialect="gplearn")
    assert expression.size == 3001
    assert expression.evaluate([[2.0]]) == [2.0]
    assert parse(expression.text()) == expression
    assert expression.latex().count("frac") == 1000
    assert expression.complexity() is None


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("theta_1*sqrt(m2)/2", r"\frac{\theta_{1} \, \sqrt{m_{2}}}{2}"),
        (
            "(m2 - 1)**2 - -6.7e-11",
            r"\left(m_{2} - 1\right)^{2} - \left(-6.7 \cdot 10^{-11}\right)",
        ),
        ("-(m2 + 1)*2", r"-\left(m_{2} + 1\right) \cdot 2"),
    ],
)
def test_latex(text, latex):
    names = ["theta_1", "m2"]
    assert parse(text, names=names).latex(names) == latex


def test_reading_a_formula_imports_neither_sympy_nor_scipy():
    script = (
        "import sys; from pytest_erbench import parse\n"
        "parse('erf(x0)').evaluate([[1]])\n"
        "print({'sympy', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
