"""The rules that bound an adjustment: each has a formula on either side of it."""

import re
from fractions import Fraction

import numpy as np
import pytest

from pytest_erbench import judge, parse
from pytest_erbench.judging.judge import judge_on
from pytest_erbench.judging.recovery.like_terms import folded, spellings
from pytest_erbench.problems.domain import Variable
from pytest_erbench.problems.rescaling import Rescaling

ONE = [[1, 5]]
TWO = ONE * 2
WIDE = [[1, 1e8], [1, 5]]


def cases(*rows):
    names = "truth", "formula", "domain", "tolerance", "match"
    return pytest.mark.parametrize(names, rows, ids=[f"{row[0]} ~ {row[1]}" for row in rows])


@cases(
    ("x0**2", "x0**1.95", ONE, 0.1, "exact"),
    ("x0**2", "x0**1.84", ONE, 0.1, "form"),
    ("x0**2", "exp(1.84*log(x0))", ONE, 0.1, "form"),
    ("2*x0**2", "1.84*x0**1.84", ONE, 0.1, "form"),
    ("exp(-2*x0)", "exp(-1.84*x0)", [[0, 1]], 0.1, "exact"),
)
def test_an_exponent_moves_by_three_percent_at_most(truth, formula, domain, tolerance, match):
    assert judge(truth, formula, domain, tolerance=tolerance).match == match


@cases(
    ("x0*cos(x1)", "x0*cos(x1 - 0.00015)", TWO, 0.03, "exact"),
    ("x0*cos(x1)", "x0*cos(x1 - 0.01)", TWO, 0.03, "none"),
    ("x0*x1", "(x0 + 0.002)*(x1 + 0.002)", TWO, 0.03, "exact"),
    ("x0 + sin(x1)/999", "x0 + sin(x1 + 0.3)/999", TWO, 0.03, "exact"),
    ("x0**2", "(x0 + 0.001)*(x0 - 0.001)", ONE, 1e-3, "exact"),
    ("x0", "x0" + " + 4e-5*x1" * 4, TWO, 1e-3, "none"),
    ("x0 + x1/100", "x0 + x1/100 + 4e-5*x1", TWO, 1e-3, "exact"),
    ("x0", "x0 + x1*sin(factorial(10**6))", TWO, 1e-3, "undecided"),
)
def test_a_term_is_negligible_under_a_tenth_of_the_tolerance(
    truth, formula, domain, tolerance, match
):
    assert judge(truth, formula, domain, tolerance=tolerance).match == match


@cases(
    ("x0**2", "(x0 + 500.0)**2 - 999.0*x0 - 250000.0", ONE, 1e-3, "none"),
    ("x0**2", "(x0 + 500.0)**2 - 999.998*x0 - 250000.0", ONE, 1e-3, "none"),
    ("x0**2", "(x0 + 500.0)**2 - 999.99999*x0 - 250000.0", ONE, 1e-3, "exact"),
    ("x0", "x0*1.0009**x1", [[1, 5], [1, 1000]], 1e-3, "none"),
    ("x0", "x0*1.0002**x1", TWO, 1e-3, "none"),
    ("x0", "x0*1.000002**x1", TWO, 1e-3, "exact"),
    ("x0", "x0 + x1**1.0002 - x1", TWO, 1e-3, "none"),
    ("x0", "x0*x1**1.0005/x1", TWO, 1e-3, "none"),
    ("x0", "x0*(x1 + 1.0009)/(x1 + 1.0)", TWO, 1e-3, "none"),
    ("x0", "x0*(1.0009*sin(x1)**2 + cos(x1)**2)", TWO, 1e-3, "none"),
    ("x0", "x0 + 1.0009*sin(x1)**2 + cos(x1)**2 - 1", TWO, 1e-3, "none"),
    ("x0", "x0 + 1.0009*sin(2*x1) - 2*sin(x1)*cos(x1)", TWO, 1e-3, "none"),
    ("x0", "x0 + log(1.0009*x1)*x1 - x1*log(x1)", TWO, 1e-3, "none"),
    ("x0", "x0 + sin(3.1425 + 0*x1)*x1", TWO, 1e-3, "none"),
    ("x0*x1", "(x0 + 1.0009)*x1 - x1", TWO, 1e-3, "none"),
    ("x0 + x1", "x0 + 30.002*x1 - 29.0*x1", TWO, 1e-3, "form"),
    ("x0**2 - x1**2", "(x0 + 1.0009*x1)*(x0 - x1)", TWO, 1e-3, "none"),
    ("(x0 + x1)*(x0 - x1)", "(x0 + 1.0009*x1)*(x0 - x1)", TWO, 1e-3, "exact"),
    ("(x0 + 1)**2", "1.0005*x0**2 + 1.999*x0 + 1.0008", ONE, 1e-3, "exact"),
)
def test_what_cancels_or_vanishes_is_a_dropped_term(truth, formula, domain, tolerance, match):
    assert judge(truth, formula, domain, tolerance=tolerance).match == match


@pytest.mark.parametrize("tolerance", [1e-3, 0.01, 0.03])
@pytest.mark.parametrize(
    ("truth", "formula", "plainer"),
    [
        ("x0*x1", "(x0 - 2.6 + 2.602)*x1", "(x0 + 0.002)*x1"),
        ("x0*x1", "0.5*(2.0*(x0 - 3) + 6.004)*x1", "(x0 + 0.002)*x1"),
        ("x0*x1", "(x0 + 7.002)*x1 - 7.0*x1", "x0*x1 + 0.002*x1"),
        ("x1 + exp(x0)", "x1 + exp(x0 + 0.004)", "x1 + 1.004008*exp(x0)"),
    ],
)
def test_spelling_does_not_decide(truth, formula, plainer, tolerance):
    one, other = (judge(truth, text, TWO, tolerance=tolerance) for text in (formula, plainer))
    assert one.match == other.match


@cases(
    ("sin(x0)", "sin(x0 + 1569.5)", ONE, 1e-3, "form"),
    ("sin(x0)", "sin(x0 + 1570.7964)", ONE, 1e-3, "exact"),
    ("sin(x0)", "sin(1.0009*x0)", [[0, 100]], 1e-3, "form"),
    ("x0**2", "(-x0)**2.001", ONE, 1e-3, "form"),
    ("x0**2", "(-x0)**2.0", ONE, 1e-3, "exact"),
    ("1/(x0 - 3)", "1/(x0 - 3.00001)", ONE, 1e-3, "exact"),
    ("1/(x0 - 3)", "1/(x0 - 3.002)", ONE, 1e-3, "form"),
    ("x0*(x0 > 3)", "x0*(x0 > 3.002)", ONE, 1e-3, "exact"),
    ("x0*(x0 > 3)", "x0*(x0 > 3.08)", ONE, 0.03, "form"),
    ("sqrt(3 - x0)", "sqrt(2.9999 - x0)", ONE, 1e-3, "exact"),
    ("x0", "x0 + 1e-9/(x0 - 3)", ONE, 1e-3, "exact"),
    ("x0", "Piecewise((1/(x0 - 3), Abs(x0 - 3) < 0.001), (x0, True))", ONE, 1e-3, "none"),
    ("x0", "x0 + 0.01*exp(-1e6*(x0 - 3)**2)", ONE, 1e-3, "none"),
)
def test_as_written_a_formula_is_real_and_close(truth, formula, domain, tolerance, match):
    assert judge(truth, formula, domain, tolerance=tolerance).match == match


@cases(
    ("x0 + 101325", "x0 + 101325 + 2*x1", TWO, 1e-3, "none"),
    ("x0 + 101325", "x0 + 101325 + 2e-5*x1", TWO, 1e-3, "exact"),
    ("x0 + 101325", "x0 + 101326.0", TWO, 1e-3, "offset"),
    ("x0 + 10**30", "x0 + 10**30 + x1", TWO, 1e-3, "none"),
    ("7", "7 + 1e-5*x1", TWO, 1e-3, "exact"),
    ("1/x0**2", "1/(x0 + 1.0)**2", WIDE, 1e-3, "none"),
    ("1/x0**2", "1/(x0 + 1e-6)**2", WIDE, 1e-3, "exact"),
    ("x0*x1", "(x0 + 1.0)*x1", WIDE, 1e-3, "none"),
    ("x0*x1", "(x0 + 1e-6)*x1", WIDE, 1e-3, "exact"),
    ("1/x0", "1/(x0 + 1.0)", [[0, 1e8]], 1e-3, "none"),
    ("1/x0", "1/(x0 + 1e-7)", [[0, 5]], 1e-3, "exact"),
)
def test_the_size_is_the_variation_if_smaller_and_counts_at_every_scale(
    truth, formula, domain, tolerance, match
):
    assert judge(truth, formula, domain, tolerance=tolerance).match == match


@pytest.mark.parametrize(
    ("truth", "formula", "words"),
    [
        ("x0*x1", "x0*x1 + 0.0012*sin(x0)", r"drop out reaches 0.01\d% .* only 0.01% is"),
        ("x0", "x0*1.0002**x1", r"cancel out reaches 0\.\d+% of the law's size"),
        ("x0**2", "(-x0)**2.001", r"as written, at x0 = .* is undefined, complex"),
        ("sin(x0)", "sin(x0 + 1570.8)", "as written, a formula may be off by only 0.3%"),
    ],
)
def test_the_reason_for_a_near_miss_names_the_rule(truth, formula, words):
    assert re.search(words, judge(truth, formula, TWO).reason)


@pytest.mark.parametrize(
    ("truth", "formula", "rescaling", "match"),
    [
        ("x0*x1", "(x0 - 3000.00001)*x1", Rescaling(offsets={0: Fraction(3000)}), "exact"),
        ("x0*x1", "(x0 - 3000.002)*x1", Rescaling(offsets={0: Fraction(3000)}), "form"),
        ("x0**2", "x0**2 - 200.0*x0 + 10000.0", Rescaling(offsets={0: Fraction(100)}), "exact"),
        ("x0**2", "x0**2 - 199.9*x0 + 9990.0", Rescaling(offsets={0: Fraction(100)}), "form"),
        ("exp(x0)", "3.6827e-44*exp(1.0001*x0)", Rescaling(offsets={0: Fraction(100)}), "exact"),
        ("x0**1.5", "0.997e-9*x0**1.5002", Rescaling(factors={0: Fraction(10**6)}), "exact"),
        ("x0**1.5", "1e-9*x0**1.501", Rescaling(factors={0: Fraction(10**6)}), "scale"),
    ],
)
def test_a_rescaled_formula_is_judged_in_the_laws_units(truth, formula, rescaling, match):
    variables = Variable("a", 1, 5), Variable("b", 1, 5)
    restored, shifted = rescaling.mapped_back(parse(formula)), bool(rescaling.offsets)
    assert judge_on(parse(truth), restored, variables, shifted=shifted).match == match


@pytest.mark.parametrize(
    "text",
    [
        "2.5*(x0 - 3)/(0.5*x1) - x0/x1 + 7/(x0 + 1 - 0.25)",
        "(2*x0 + 1)*(x0 - 0.5)/((x1 + 1)*(3*x1 + 2)) - -x0**2 + x0*x0",
        "(3*x0)**1.5 + (-2*x1)**2.0 + exp(2 - x0 + 1)*sin(x0 + x0) + (x0 - x1 + 1)**3",
        "Piecewise((x0 + x0, x1 > 2 + x0 - x0), (pi*x1/pi, True)) + 1/(2/x0)**2",
    ],
)
def test_every_spelling_is_the_same_function(text):
    formula, X = parse(text), np.random.default_rng(0).uniform(1, 5, (20, 2))
    assert folded(formula) != formula
    for spelling in spellings(formula, shifted=True):
        assert spelling.evaluate(X) == pytest.approx(formula.evaluate(X))


def test_a_formula_too_large_to_multiply_out_stays_as_it_is():
    formula = parse("*".join(f"(x{k} + {k}.5)" for k in range(30)))
    assert spellings(formula, shifted=True) == [formula]
