"""The definition of a recovery, clause by clause."""

import math
import pickle
import re

import numpy as np
import pytest
import sympy

from pytest_erbench import FormulaError, judge, parse
from pytest_erbench.errors import UsageError
from pytest_erbench.judging.definition import tolerance_for
from pytest_erbench.judging.judge import judge_on
from pytest_erbench.judging.verdict import Verdict
from pytest_erbench.problems.domain import Variable

ONE = [[1, 5]]
TWO = ONE * 2
SIGNED = [[-1, 1]]


def cases(*rows):
    return pytest.mark.parametrize(
        ("truth", "formula", "domain", "match"), rows, ids=[f"{t} ~ {f[:50]}" for t, f, *_ in rows]
    )


def series(terms, exact):
    factorials = [math.factorial(k) for k in range(terms)]
    return " + ".join(
        f"x0**{k}/{n}" if exact else f"{1 / n!r}*x0**{k}" for k, n in enumerate(factorials)
    )


@cases(
    ("x0*x1", "1.0000001*x1*x0", TWO, "exact"),
    ("x0*x1", "1.002*x0*x1", TWO, "scale"),
    ("x0*x1", "-1000*x0*x1", TWO, "scale"),
    ("x0", "1e-9*x0", ONE, "scale"),
    ("x0", "x0 + 3", ONE, "offset"),
    ("x0", "2*x0 + 3", ONE, "none"),
    ("x0", "0.0*x0", ONE, "none"),
    ("x0", "1.0001*x1 - x1", TWO, "none"),
    ("exp(-x0**2)", "2.5*exp(-x0**2) + 1e-16", [[0, 10]], "none"),
    ("exp(-x0**2)", "exp(-x0**2) + 1e-16", [[0, 10]], "offset"),
    ("2", "2.0001", ONE, "exact"),
    ("2", "3", ONE, "scale"),
    ("0", "1", ONE, "offset"),
    ("0", "x0", ONE, "none"),
    ("1", "sin(x0)**2 + cos(x0)**2", ONE, "exact"),
)
def test_one_factor_or_one_offset_is_forgiven(truth, formula, domain, match):
    verdict = judge(truth, formula, domain)
    assert (verdict.match, verdict.recovered) == (match, match != "none")


@cases(
    ("x0 + x1/3", "x0 + 0.3333*x1", TWO, "exact"),
    ("x0 + x1/3", "x0 + 0.333*x1", TWO, "form"),
    ("x0 + x1", "x0 + 10001*x1/10000", TWO, "form"),
    ("x0 + 0.333333333*x1", "x0 + x1/3", TWO, "exact"),
    ("x0 + 0.3333*x1", "x0 + x1/3", TWO, "form"),
    ("x0 + x1", "x0 + 1.0009*1.0009*x1", TWO, "exact"),
    ("x0 + x1**2", "x0 + 1.0009*(1.00089*x1)**2", TWO, "exact"),
    ("0.00005*x0*x1", "x1*0.00005*x0", TWO, "exact"),
    ("x0 + 6.674e-11*x1", "1.00001*x0 + 6.6743e-11*x1", TWO, "exact"),
    ("x0 + 6.674e-11*x1", "x0 + 7e-11*x1", TWO, "form"),
    ("x0", "x0 + 5.00001*x1 - 5.0*x1", TWO, "exact"),
    ("x0", "x0 + 1000*(5.004*x1 - 5.0*x1)**2", TWO, "none"),
    ("sin(x0)", "cos(x0 - 1.5708)", ONE, "exact"),
    ("x0 + cos(exp(x1))", "x0 + sin(exp(x1) + 1.5707963)", [[1, 5], [-438, 7]], "exact"),
    ("sin(x0)", "sin(1.0005*x0)", [[0, 1e5]], "form"),
    ("sin(0.45*exp(x0))", "1.0000002*sin(0.45*exp(x0))", [[0, 700]], "exact"),
    ("x0**2", "x0**2.0000001", SIGNED, "form"),
    ("x0*x0*x0", "8.0*(0.5*x0)**2.9999", [[-5, -1]], "none"),
    ("x0/x1", "1.3e-07 + 0.9999999*((6.0546011*x0)/(6.0546017*x1))", TWO, "exact"),
    ("erf(x0)", "1 - erfc(1.00001*x0)", ONE, "exact"),
    ("gamma(x0 + 1)", "x0*gamma(0.99999*x0)", ONE, "exact"),
)
def test_decimals_move_within_a_relative_tolerance(truth, formula, domain, match):
    assert judge(truth, formula, domain).match == match


@cases(
    ("x0", "x0 + 1e-5*x1", TWO, "exact"),
    ("x0", "x0 + 1e-3*x1", TWO, "none"),
    ("x0", "x0 + 1e-12*exp(10*x1)", TWO, "none"),
    ("x0", "x0 + 1e9*x1**-40", [[1, 5], [3, 5]], "exact"),
    ("x0", "x0 + exp(-30*x1)", TWO, "exact"),
    ("x0", "x0*exp(x1/10**9)", TWO, "exact"),
    ("x0", "x0*cos(1e-4*x1)", TWO, "exact"),
    ("x0", "x0*tanh(9*x1)", TWO, "none"),
    ("x0", "1e-9*x0 + 1e-9*x1", TWO, "none"),
    ("1/x0", "1/(x0 + 1e-9)", SIGNED, "exact"),
    ("sqrt(x0)", "sqrt(x0 - 1e-9)", [[0, 4]], "exact"),
    ("sin(x0)", "sin(x0) + 0.01*x1", [[-1000, 1000], [0, 1]], "none"),
    ("x0 + 1e-12*x1", "x0", TWO, "none"),
    ("x0 + 1e-200*x1", "x0", TWO, "none"),
    ("x0 + exp(-x0)", "x0", [[1, 1e9]], "none"),
    ("x0 + 1e-12*x1", "1.00001*x0 + 1.0001e-12*x1 + 1e-9", TWO, "exact"),
    ("x0 + 1e-12*(x1 + 1)**2", "x0 + 1e-12*x1**2 + 2e-12*x1 + 1e-12 + 1e-9*sin(x1)", TWO, "exact"),
    ("x0 + exp(-x0)", "exp(-x0) + 1.00001*x0", [[3000, 4000]], "exact"),
    ("x0 + exp(-x1)", "x0 + 1.00001*exp(-x1)", [[1, 5], [-25, 1000]], "exact"),
    ("x0 + exp(-x1)", "x0 + 1.00001*exp(-1.00001*x1)", [[1, 5], [-25, 10000]], "exact"),
    ("x0 + 1e-9", "x0 + 1.00001e-9", ONE, "exact"),
)
def test_only_the_formulas_terms_are_negligible_and_by_effect(truth, formula, domain, match):
    assert judge(truth, formula, domain).match == match


@cases(
    ("x0**2", "x0**2.2", ONE, "form"),
    ("x0**2", "x0**3", ONE, "none"),
    ("x0 + 3*x1", "x0 + 2*x1", TWO, "form"),
    ("sin(x0)", "sin(1.25*x0)", [[0, 180]], "form"),
    ("sin(x0)", "1e-9 + sin(1.25*x0)", ONE, "form"),
    ("sin(x0)", "sin(x0 + 0.3)", ONE, "none"),
    ("sin(x0)", "Min(sin(x0), 99999/100000)", ONE, "none"),
    ("x0*x1", "x0*x1 + 0.5*x1", TWO, "none"),
    ("Piecewise((x0, x0 > 3), (1, True))", "Piecewise((x0, x0 > 3.1), (1, True))", ONE, "form"),
)
def test_form_is_the_right_shape_with_no_extra_term(truth, formula, domain, match):
    verdict = judge(truth, formula, domain)
    assert (verdict.match, verdict.recovered) == (match, False)


@cases(
    ("exp(x0)", series(12, exact=False), [[0, 1]], "none"),
    ("exp(x0)", series(50, exact=True), [[0, 1]], "none"),
    ("1 - cos(x0)", "x0**2/2", [[1e-10, 1e-9]], "none"),
    ("sin(x0)", "x0 - 0.1666666667*x0**3 + x0**5/120 - x0**7/5040", [[1e-13, 1e-12]], "none"),
    ("gamma(x0)", "sqrt(2*pi/x0)*(x0/E)**x0", [[50, 100]], "none"),
    ("sign(x0)", "tanh(1e6*x0)", SIGNED, "none"),
)
def test_a_close_fit_is_another_function(truth, formula, domain, match):
    assert judge(truth, formula, domain).match == match


@cases(
    ("x0", "sqrt(x0**2)", ONE, "exact"),
    ("x0", "sqrt(x0**2)", [[-1e-5, 5]], "none"),
    ("x0", "exp(log(x0))", [[0, 5]], "exact"),
    ("x0", "exp(log(x0))", [[-1e-4, 5]], "none"),
    ("x0", "x0 + 0*sqrt(-x0)", ONE, "none"),
    ("x0", "x0 + 1e-9*sqrt(x0 - 1.01)", ONE, "none"),
    ("log(x0)", "log(x0**2)/2", SIGNED, "exact"),
    ("log(x0**2)/2", "log(x0)", SIGNED, "none"),
    ("sqrt(1 - x0**2)", "sqrt(1 - 1.0001*x0**2)", SIGNED, "exact"),
    ("sqrt(1 - x0**2)", "sqrt(Abs(1 - x0**2))", [[-300, 300]], "exact"),
    ("Abs(x0 - 1)", "Abs(1.00001 - x0)", [[-3, 3]], "exact"),
    ("Abs(x0 - 1)", "x0 - 1", [[-3, 3]], "none"),
)
def test_the_domain_counts(truth, formula, domain, match):
    assert judge(truth, formula, domain).match == match


@cases(
    ("x0", "Min(x0, 5.001)", ONE, "exact"),
    ("x0", "Min(x0, 4.999)", ONE, "none"),
    ("Min(x0, 4.999)", "x0", ONE, "none"),
    ("Min(x0, 4.999)", "Min(4.9991, 1.00001*x0)", ONE, "exact"),
    ("x0", "x0 + Max(0, x0 - 4.999)", ONE, "none"),
    ("x0", "Piecewise((0, Abs(x0 - 3) < 1e-6), (x0, True))", ONE, "none"),
    ("Piecewise((0, (x0 > 3) & (x0 < 3.000001)), (x0, True))", "x0", ONE, "none"),
    ("x0", "x0 + Max(0, 1 - 1e8*((x0 - 3)**2 + (x1 - 2)**2))", TWO, "none"),
    ("x0", "x0 + (x0 > 3)*(x0 < 3.0001)*(x1 > 2)*(x1 < 2.0001)", TWO, "none"),
    ("x0", "x0 + exp(-1e10*(x0 - 3)**2)", ONE, "none"),
    ("x0 + x1 + x2 + x3 + x4", "Min(x0 + x1 + x2 + x3 + x4, 24.9)", ONE * 5, "none"),
    ("Max(x0, x1)", "(x0 + x1 + Abs(x0 - x1))/2", TWO, "exact"),
    ("x0*(x0 > 3)", "Piecewise((0, 0.7*x0 < 2.10001), (x0, True))", ONE, "exact"),
    ("floor(x0)", "ceil(1.0000001*x0) - 1", ONE, "exact"),
)
def test_a_difference_on_a_small_part_of_the_domain_is_found(truth, formula, domain, match):
    assert judge(truth, formula, domain).match == match


@cases(
    ("1 - cos(x0)", "2*sin(x0/2)**2", [[1e-10, 1e-9]], "exact"),
    ("x0", "(x0 + 1e200) - 1e200", ONE, "exact"),
    ("x0", "1e50*x0 - 1e50*x0 + sin(x0)", ONE, "none"),
    ("1", "cosh(x0)**2 - sinh(x0)**2", [[100, 900]], "exact"),
    ("exp(x0/x1)", "exp(1.00000001*x0/x1)", [[1, 100], [0.01, 1]], "exact"),
    ("exp(x0)", "x0*exp(x0)", [[800, 900]], "none"),
    ("exp(-x0)", "0", [[800, 900]], "none"),
    ("x0**2", "1.00001*x0*x0", [[1e-200, 1e200]], "exact"),
    ("x0", "1.0*x0", [[-1e308, 1e308]], "exact"),
)
def test_float64_does_not_decide(truth, formula, domain, match):
    assert judge(truth, formula, domain).match == match


@cases(
    ("x0*(x0 + 1)/2", "0.5*x0**2 + 0.50001*x0", [[0, 10]], "exact"),
    ("2**x0", "1 + x0", [[0, 1]], "none"),
    ("x0", "x0 + x0*(x0 - 1)*(x0 - 2)", [[0, 2]], "none"),
    ("x0", "Min(x0, 50)", [[0, 10]], "none"),
    ("x0", "Abs(x0)", [[0, 10]], "exact"),
    ("(-1)**x0", "cos(3.1415927*x0)", [[0, 10]], "exact"),
    ("(-2)**x0", "(-2.00001)**(1.0*x0)", [[0, 10]], "exact"),
    ("floor(x0/3)", "floor(0.33333334*x0)", [[0, 10]], "exact"),
    ("x0 + 1", "(x0**2 - 1)/(x0 - 1)", [[0, 10]], "exact"),
    ("x0**2", "exp(2.0000001*log(x0))", [[0, 10]], "exact"),
    ("x0", "Piecewise((0, Eq(x0, 777)), (x0, True))", [[0, 5000]], "none"),
    ("x1*2**x0", "x1*(1 + x0)", [[0, 1], [1, 5]], "none"),
    ("x1*(-1)**x0", "1.00001*x1*cos(pi*x0)", [[0, 4], [1, 5]], "exact"),
)
def test_integer_laws_are_compared_well_past_the_range(truth, formula, domain, match):
    assert judge(truth, formula, domain, integer=[True, False][: len(domain)]).match == match


@cases(
    ("x0/x1", "div(X0, X1)", [[1, 2], [-0.11, 0.11]], "exact"),
    ("x0/x1", "div(X0, X1)", [[1, 2], [-0.09, 0.09]], "none"),
    ("2*x0", "mul(sqrt(-4.000), X0)", ONE, "exact"),
    ("x0", "mul(X0, div(X1, sub(X0, X0)))", TWO, "exact"),
    ("log(Abs(x0))/x1", "div(log(X0), X1)", [[-0.015, 5], [-1, 1]], "exact"),
)
def test_a_guard_that_fires_on_under_one_percent_is_ignored(truth, formula, domain, match):
    assert judge(truth, formula, domain, dialect="gplearn").match == match


@pytest.mark.parametrize(
    "formula",
    [
        "9**9**9",
        "x0*9**9**9**9",
        "sqrt(-x0)",
        "exp(exp(exp(exp(exp(x0)))))",
        "x0**x0**x0**x0**x0",
        "floor(exp(exp(9*x0)))",
        "min(7.0, ceil(max(0.3*x0 - 2.1, 4.2 - 0.7*x1)) - 0.25)",
        pytest.param(" + ".join(f"0.{k}7*sin(1.{k}*x{k % 2})" for k in range(300)), id="large"),
    ],
)
def test_monstrous_formulas_are_plain_misses(formula):
    assert judge("x0", formula, TWO).match == "none"


def test_a_formula_of_2000_nodes_can_recover():
    dust = " + ".join(f"{k + 1}e-12*sin(1.{k}*x{k % 2})" for k in range(300))
    formula = parse(f"1.00001*x0*x1 + {dust}")
    assert formula.size > 2000
    assert judge("x0*x1", formula, TWO).match == "exact"


def test_the_limits_give_undecided(monkeypatch):
    assert judge("x0 + exp(-x0)", "x0", [[3000, 4000]]).match == "undecided"
    monkeypatch.setattr("pytest_erbench.judging.judge._RECOVERY_STEPS", 100)
    verdict = judge("x0*x1", "1.0001*x0*x1", TWO)
    assert (verdict.match, verdict.recovered) == ("undecided", False)
    assert "work limit" in verdict.reason


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        ("x1*x0", "the formula is the law"),
        ("2.5*x0*x1", "the formula is 2.5 times the law"),
        ("x0*x1 - 3", "the formula is the law minus 3"),
        (
            "1.0002*x0*x1 + 1e-8*sin(x0)",
            "the formula is the law after adjusting 1.0002 to 1 "
            "and dropping the negligible 1e-8*sin(x0); "
            "as written, it is off by up to 0.023% of the law's size",
        ),
    ],
)
def test_the_reason_for_a_recovery_lists_the_changes(formula, reason):
    assert judge("x0*x1", formula, TWO).reason == reason


def test_the_reason_shows_a_change_however_small():
    verdict = judge("sin(pi*x0)", "sin(884279719003555*x0/281474976710656)", ONE)
    assert verdict.match == "form"
    assert "only decimals" in verdict.reason
    assert "adjusting 884279719003555 to 884279719003555.01" in verdict.reason
    assert "0.99999999999999996" in judge("pi*x0", "884279719003555*x0/2**48", ONE).reason


@pytest.mark.parametrize("third", ["(1/3)", "0.333333333333333", "0.3333333"])
def test_a_rounded_law_is_recovered_by_a_formula_with_factors_that_cancel(third):
    terms = "0.9540004*x0**(1/3)*(x0+1)", "-0.01000001*x0**3", "-0.01000001*x0**2"
    terms += "0.9539999*x0**2", "0.9539999*x0"
    formula = "({})/((x0+1)*K)".format(" + ".join(f"{term}*K" for term in terms))
    law = f"0.954*x0 - 0.01*x0**2 + 0.954*x0**{third}"
    assert judge(law, formula.replace("K", "(x0+22.5)**3"), [[1, 100]]).match == "exact"


def test_a_factor_that_matters_is_not_rounded_to_one():
    verdict = judge("1 + exp(-x0)", "1.000000000001*(1 + exp(-x0))", [[40, 60]])
    assert verdict.reason == "the formula is 1.000000000001 times the law"


@pytest.mark.parametrize("formula", ["m + k", "Min(m*k, 24.9)", "m*k + 1e-3*m**3"])
def test_the_reason_for_a_miss_is_a_point_that_can_be_checked(formula):
    reason = judge("m*k", formula, TWO, names=["m", "k"]).reason
    pattern = r"at m = (.*), k = (.*) the law is (.*) and the formula is (.*), a gap of (.*?)% of"
    m, k, law, value, percent = map(float, re.match(pattern, reason).groups())
    assert percent == pytest.approx(100 * abs(value / law - 1), rel=0.6)
    assert law == pytest.approx(m * k)
    assert value == pytest.approx(parse(formula, names=["m", "k"]).evaluate([[m, k]])[0])
    assert value != pytest.approx(law, rel=1e-3)


def test_names_are_mapped_once():
    names = ["x1", "x2", "y1", "y2"]
    assert judge("x1*y1 + x2*y2", "y2*x2 + y1*x1", ONE * 4, names=names).match == "exact"


def test_sympy_objects_and_arrays_are_accepted():
    x0 = sympy.Symbol("x0")
    assert judge(x0**2, 1.0001 * x0**2, np.array(ONE), integer=np.array([False])).match == "exact"


def test_noise_widens_the_tolerance_and_what_is_negligible():
    assert [tolerance_for(level) for level in (0, 1e-4, 0.01, 0.1)] == [1e-3, 1e-3, 0.03, 0.1]
    assert judge("x0 + x1", "1.02*x0 + 0.98*x1", TWO, tolerance=0.03).match == "exact"
    assert judge("x0 + x1", "x0 + x1 + 0.001*x0*x1", TWO, tolerance=0.1).match == "exact"
    assert judge("x0 + x1", "x0 + x1 + 0.001*x0*x1", TWO, tolerance=0.01).match == "none"
    assert judge("x0 + x1", "x0 + 1.0000001*x1", TWO, tolerance=0).match == "form"


def test_the_engines_domains_have_scales_signs_ties_and_unused_columns():
    variables = [
        Variable("a", 1e-20, 1e20, scale="log", sign="negative"),
        Variable("b", 0.1, 0.9, tie="a"),
        Variable("unused", -1, 1),
    ]
    truth = parse("x1 - x0")
    assert judge_on(truth, parse("Abs(x0 - x1)*(1.00001 + 1e-9*x2)"), variables).match == "exact"
    assert judge_on(truth, parse("Abs(x0 + x1)"), variables).match == "none"
    assert judge_on(truth, parse("Min(x1 - x0, 8e19)"), variables).match == "none"
    assert judge_on(truth, parse("(x1 - x0)*(1 + 0.01*x2)"), variables).match == "none"


def test_a_formula_mapped_back_from_shifted_inputs_recovers():
    found = parse("0.25000001*x0**2 - 5.0000002*x0 + 25.000001")
    mapped = found.substitute({0: parse("2*x0 + 10")})
    assert judge_on(parse("x0**2"), mapped, [Variable("x", 1, 5)]).match == "exact"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"domain": [1, 5]}, "low, high"),
        ({"domain": "1:5"}, "low, high"),
        ({"domain": []}, "low, high"),
        ({"domain": [[5, 1]]}, "range of x0"),
        ({"domain": [[1, math.inf]]}, "range of x0"),
        ({"domain": [[1, 10**400]]}, "range of x0"),
        ({"domain": [["1", "5"]]}, "range of x0"),
        ({"domain": [[1, 2, 3]]}, "range of x0"),
        ({"domain": [[-5, -1]]}, "no real value"),
        ({"domain": [[1.2, 1.8]], "integer": True}, "holds none"),
        ({"integer": [True, False]}, "integer must"),
        ({"integer": "yes"}, "integer must"),
        ({"tolerance": -1}, "tolerance"),
        ({"tolerance": math.nan}, "tolerance"),
        ({"tolerance": None}, "tolerance"),
        ({"names": ["a", "b"]}, "names gives 2"),
        ({"by": "simpy"}, "sympy"),
        ({"n_features": 2}, "n_features gives 2"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(UsageError, match=message):
        judge("sqrt(x0)", "x0", **{"domain": ONE} | arguments)


@pytest.mark.parametrize("text", ["x0 +", "x1", "cub(x0)", "__import__('os')"])
def test_bad_text_on_either_side_is_a_formula_error(text):
    for pair in (text, "x0"), ("x0", text):
        with pytest.raises(FormulaError):
            judge(*pair, ONE)


def test_a_miss_is_explained_once_and_only_when_asked():
    calls = []
    verdict = Verdict.miss(lambda: calls.append(1) or ("form", "why"))
    assert (verdict.recovered, bool(verdict), calls) == (False, False, [])
    assert (verdict.match, verdict.reason, calls) == ("form", "why", [1])


def test_a_deferred_verdict_can_be_pickled():
    verdict = judge("x0", "x0**2", ONE)
    assert pickle.loads(pickle.dumps(verdict)) == verdict
