from dataclasses import replace

import pytest

from pytest_erbench.problems.domain import Variable
from pytest_erbench.problems.equation import Equation
from pytest_erbench.suites.audit import audit
from support.catalog import law, reference_equations

UNIT = (1, 2)


def kinds(*equations):
    return [finding.kind for finding in audit(equations)]


@pytest.mark.parametrize(
    ("equation", "kind"),
    [
        (law("2.5", a=UNIT), "constant"),
        (law("a - a", a=UNIT), "constant"),
        (law("sin(a)**2 + cos(a)**2 - 1", a=UNIT), "constant"),
        (law("1 + exp(-a)", a=(100, 200)), "constant"),
        (law("cos(exp(a))", a=(100, 200)), "rounding"),
        (law("a", a=UNIT, b=UNIT), "no-effect"),
        (law("a*b/b", a=UNIT, b=UNIT), "no-effect"),
        (law("(a + 1e6*b) - 1e6*b", a=UNIT, b=UNIT), "no-effect"),
        (law("a + 1e-20*b", a=UNIT, b=UNIT), "no-effect"),
        (law("n*(n + 1)*(n + 2)/6", integer=True, n=(0, 2)), "few-integers"),
        (law("2**n", integer=True, n=(0, 1)), "few-integers"),
        (law("exp(a/b)", a=(1, 100), b=(0.01, 1)), "overflow"),
        (law("exp(a)", a=(800, 900)), "overflow"),
        (law("1e200*a", a=UNIT), "overflow"),
        (law("sqrt(-a)", a=UNIT), "undefined"),
    ],
    ids=lambda value: getattr(value, "formula", ""),
)
def test_each_flaw_is_found(equation, kind):
    assert [found for found in kinds(equation) if found != "heavy-tail"] == [kind]


def test_an_effect_of_some_tens_of_rounding_errors_counts():
    assert not kinds(law("(a + 1e13) - 1e13 + b", a=UNIT, b=UNIT))


@pytest.mark.parametrize(
    "equation",
    [
        law("6.674e-51*a/b**2", a=UNIT, b=UNIT),
        law("1e6 + a", a=UNIT),
        law("a + 1e-8*b", a=UNIT, b=UNIT),
        law("log(a)", a=(-1, 1)),
        law("1/(1 + exp(a))", a=(-1000, 1000)),
        law("Piecewise((gamma(a), a < 1.5), (erf(b) + binomial(5, 2), True))", a=UNIT, b=UNIT),
        law("harmonic(n) + binomial(n, 2)/factorial(3) + Mod(n, 3)", integer=True, n=(1, 30)),
        law("max(a, 1.95)*b", a=UNIT, b=UNIT),
        law("n*(n + 1)*(n + 2)/6", integer=True, n=(0, 3)),
        law("(-1)**(n + 1)*n", integer=True, n=(0, 30)),
        law("floor(n/3) + 1/n", integer=True, n=(0, 30)),
        Equation("tied", "sqrt(1 - v/c)", (Variable("c", 1, 9), Variable("v", 0.1, 0.9, tie="c"))),
    ],
    ids=lambda equation: equation.formula,
)
def test_a_fair_law_is_left_alone(equation):
    assert kinds(equation) == []


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (law("a*b", a=UNIT, b=UNIT), law("v*m", m=(5, 9), v=(-1, 1)), True),
        (law("(a + 1)**2", a=UNIT), law("a**2 + 2*a + 1", a=(-5, 5)), True),
        (law("sin(2*a)", a=UNIT), law("2*sin(a)*cos(a)", a=(-9, 9)), True),
        (law("log(a - 900)*2", a=(901, 909)), law("log((a - 900)**2)", a=(901, 909)), True),
        (law("2**(n + 1)", "a", True, n=(0, 4)), law("2*2**n", "a", True, n=(0, 5)), True),
        (law("abs(a)", a=(-1, 1)), law("a", a=(-1, 1)), False),
        (law("a/b", a=UNIT, b=UNIT), law("b/a", a=UNIT, b=UNIT), False),
        (law("1e-30*a", a=UNIT), law("1.00000001e-30*a", a=UNIT), False),
        (law("n", integer=True, n=(0, 9)), law("n", n=(0, 9)), False),
    ],
    ids=lambda value: getattr(value, "formula", ""),
)
def test_duplicates_are_found_by_function(first, second, same):
    findings = audit([first, replace(second, id="later")])
    expected = [("later", f"the same function as {first.id}")] if same else []
    assert [(finding.equation.id, finding.detail) for finding in findings] == expected


def test_only_a_marked_kind_is_known():
    constant = law("a/a", a=UNIT)
    for flaws, fails in [(("constant",), False), (("overflow", "weak"), True)]:
        (finding,) = audit([replace(constant, flaws=flaws)])
        assert (finding.known, finding.fails) == (not fails, fails)


def test_a_heavy_tail_is_noted_and_does_not_fail():
    (finding,) = audit([law("exp(a)", a=(0, 300))])
    assert (finding.kind, finding.fails) == ("heavy-tail", False)


@pytest.mark.slow
def test_the_known_flaws_of_the_official_rows_are_found():
    expected = {
        "phybench_32": "constant",
        "syneq_819": "constant",
        "syneq_94": "no-effect",
        "phybench_80": "no-effect",
        "oeis_46": "few-integers",
        "syneq_3729": "duplicate",
        "syneq_2577": "heavy-tail",
    }
    findings = audit(e for e in reference_equations() if e.id in {*expected, "syneq_1260"})
    assert set(expected.items()) <= {(finding.equation.id, finding.kind) for finding in findings}
