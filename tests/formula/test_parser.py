"""The default dialect: what it reads, and what it refuses."""

import math
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_erbench import FormulaError, parse
from pytest_erbench.errors import UsageError
from pytest_erbench.formula.dialects import DIALECTS
from pytest_erbench.formula.operators import Node

MAX_LENGTH, MAX_NODES, MAX_DEPTH = 500_000, 20_000, 10_000
A, B = 0.7, 2.5


def value(text, **options):
    return parse(text, **options).evaluate([[A, B]])[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x0 - x1 - 1", A - B - 1),
        ("x0/x1/2*3", A / B / 2 * 3),
        ("-x1**2", -(B**2)),
        ("2**-x0*3", 2**-A * 3),
        ("x1**x0**2 + x1^(x0^2)", 2 * B**A**2),
        ("math.remainder(x1, x0) + np.remainder(-x1, x0)", math.remainder(B, A) + -B % A),
        ("scipy.special.sinc(x0) + sinc(x0)", np.sinc(A) + math.sin(A) / A),
        ("tensor(2.5000, grad_fn=<AddBackward0>)*x0", 2.5 * A),
        ("tensor([-2.], device='cuda:0', requires_grad=True)**2 + Array(1., dtype=float32)", 5),
        ("x0--x1+-+1", A + B - 1),
        ("-x1 % 2 + x1//x0", -B % 2 + B // A),
        ("x_0 + X1 + X_0 + x[1] + X[:, 0] + X[..., 1]", 3 * (A + B)),
        ("2x0 + 3(x1 + 1) + (x0)(x1) + x0 sin(x1)", 2 * A + 3 * (B + 1) + A * B + A * math.sin(B)),
        ("3x0^2x1", 3 * A**2 * B),
        ("[x0 + 1]*2", (A + 1) * 2),
        ("x0.^2 .* x1./2", A**2 * B / 2),
        ("1.5f0*x0 + .5 + 2.e-1 + 1E2", 1.5 * A + 100.7),
        ("np.float64(1.5)*numpy.exp(x0)/math.pi", 1.5 * math.exp(A) / math.pi),
        ("e^x0 + E + ln(x1) + log(x1, 3)", math.exp(A) + math.e + math.log(B) + math.log(B, 3)),
        ("square(x0) + cube(x1)", A**2 + B**3),
        ("MAX(x0, x1, 1) + Min(x0, x1,)", A + B),
        ("y = x0", A),
        ("f(x0, x1) := x1;", B),
        ("```python\ny = (x0\n  + x1)  # the sum\n```", A + B),
        ("`x0`", A),
        ("y = x0\n    - x1", A - B),
        ("```x0\n+ x1```", A + B),
        ("$x0 + x1$", A + B),
        ("ŷ ≈ −2·x₀² ÷ x₁⁻¹", -2 * A**2 * B),
        ("2πx₀x₁ + ½x₁", 2 * math.pi * A * B + B / 2),
        ("2½x1", 2.5 * B),
        ("2ˣ¹⁺¹", 2 ** (B + 1)),
        ("√x1 + √(x0)√(x1)", B**0.5 + (A * B) ** 0.5),
        ("e²x0 + e^x0 x1 + x0^2x1", math.e**2 * A + math.e**A * B + A**2 * B),
        ("sin²(x0) + 2cos^3(x1)", math.sin(A) ** 2 + 2 * math.cos(B) ** 3),
        ("2|x0 - |x1|| + 4!", 2 * (B - A) + 24),
        ("(x0 > 0) & (x1 < 0) | ~(x1 < 1)", 1),
        ("x0 > 1 || x1 >= 1 && x0 != x1", 1),
        ("not (x0) > 1 and x1 == 2.5", 1),
        ("1 if x0 > 1 else 2 if x1 > 1 else 3", 2),
        ("max(0, 5 + x0 if x0 < 1 else 9)", 5 + A),
        ("Piecewise((1, x0 > 1), ((x1 + 1)*2, Ne(x0, 0)), (3, True))", 7),
        ("np.where(x0 > 0, x1, log(-x0))", B),
        ("(-2)**(x1 + 0.5)", -8),
        ("round(x1) + round(3.5) + trunc(-x1) + fmod(-x1, 2)", 2 + 4 - 2 - 0.5),
        ("x0(1 - x0) + x0(x1 + 1) + pi(x0)", A * (1 - A) + A * (B + 1) + math.pi * A),
        ("- 2 x0 + 3 x1 + (-x0 x1) + 10^-1 x0", -2 * A + 3 * B - A * B + A / 10),
        ("- 2πx₀", -2 * math.pi * A),
        ("x1**2//2 + (x1 + 1)//2 + 7//x1", 3 + 1 + 2),
        ("-2^2 + -x1 ^ 2", -4 - B**2),
        ("(x0\n - x1) +\r\n -x0", -B),
        ("sqrt(|(x_1-sqrt(|x_0|))|) + x0|x0| + 2|x0||x1|", (B - A**0.5) ** 0.5 + A * A + 2 * A * B),
        ("fma(x0, x1, np.int64(-2)) + int(x1)", A * B),
        ("Mul(Float('-0.5', precision=53), Pow(Symbol('x1', real=True), Integer(2)))", -B * B / 2),
        ("Piecewise(ExprCondPair(1, Symbol('x0') > 1), ExprCondPair(Rational(1, 2), true))", 0.5),
        *[
            (f"{left} = 2 x0", 2 * A)
            for left in ["(x0)'", "y''(t)", "dy/dt", "d²y/dt²", "d/dt x0", "∂u/∂t", "ẋ", "y[k+1]"]
        ],
        ("np.sinc(x0)", np.sinc(A)),
        ("scipy.stats.norm.cdf(1, 1, 2) + norm_pdf(0)", 0.5 + (2 * math.pi) ** -0.5),
    ],
)
def test_reads(text, expected):
    assert value(text) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("SQR(x0)", "unknown function 'SQR'. A method can"),
        ("tensor([1.0, 2.0])*x0", "unknown function"),
        ("x0*q", "unknown name 'q'"),
        ("x2", "no variable 'x2'"),
        ("ARG0", "unknown name"),
        ("x0 +", "ends too early"),
        ("(x0", "missing"),
        ("x0)", "unexpected"),
        ("[x0)", "unexpected"),
        ("x0, x1", "one formula"),
        ("x0*x1\nx0 + x1", "several lines"),
        ("x0 2", "operator is missing"),
        ("1/2x0", "ambiguous"),
        ("√2x0", "ambiguous"),
        ("3e^-0.5x0", "ambiguous"),
        ("(x0 > 0) ^ (x1 > 0)", "Xor"),
        ("0 < x0 < 1", "chain"),
        ("x0 if x1", "no 'else'"),
        ("x0 else x1", "no 'if'"),
        ("sin x0", "round brackets"),
        ("sin^-1(x0)", "round brackets"),
        ("sin(x0, x1)", "takes 1 argument"),
        ("np.max(x0)", "2 or more"),
        ("Piecewise(x0, x1)", "pair"),
        ("Piecewise((x0, x1, 1))", "pair"),
        ("Piecewise(2*(x0, x1 > 0))", "unexpected"),
        ("guarded_div(1, x0, x1, 1)", "plain numbers"),
        ("log(y) = x0", "solve"),
        (r"3 - \frac{x}{1+y}", "LaTeX"),
        ("x0^{2}", "LaTeX"),
        ("x0 + nan", "not a number"),
        ("np.inf", "infinite"),
        ("2*I*x0", "imaginary"),
        ("1j", "imaginary"),
        ("1e999", "range of float64"),
        ("1e-999999999999999999999", "range of float64"),
        pytest.param("9" * 5000, "digits", id="digits"),
        ("return x0", "code"),
        ("__import__('os').getcwd()", "unknown function"),
        pytest.param(" " * (MAX_LENGTH + 1), "too long", id="length"),
        pytest.param("x0" + "+1" * (MAX_NODES // 2), "too large", id="size"),
        pytest.param("+".join(["binomial(x0, 999)"] * 101), "too large", id="series"),
        pytest.param("(" * (MAX_DEPTH + 1) + "x0", "nested", id="depth"),
        pytest.param("sinc(" * 50 + "x0" + ")" * 50, "too large", id="growth"),
        pytest.param("np." * 100_000 + "f(x0)", "unknown function", id="prefixes"),
        (None, "not NoneType"),
        (["x0"], "not list"),
        (True, "not bool"),
        (math.nan, "not a number"),
        pytest.param(10**5000, "range of float64", id="vast integer"),
    ],
)
def test_refuses(text, message):
    with pytest.raises(FormulaError, match=message):
        parse(text, n_features=2)


@pytest.mark.parametrize(
    ("message", "texts"),
    [
        (
            "may be a function",
            ["0.5*P(t)", "P (t)", "P(t - 1)", "P(0)", "P[t]", "x1(x0)", "x1[t-1]", "e(-t)"],
        ),
        ("both a variable and a function", ["gamma(1 + t)"]),
        ("may be a score", ["sin(t) (0.99)", "t*P (3)"]),
        ("may be an index", ["P[1]", "x[0][1]", "t*P [2]"]),
        ("fraction in Julia", ["t^(3//2)", "t*1//2", "(-1)//2", "1//-2"]),
        ("belong to the base", ["t * (-1.5 ^ 2.0)"]),
        ("prefix notation", ["(+ t P)", "(- t P P)", "- t + P t", "+ t * P P", "(- (t) sin(P))"]),
        ("several lines", ["t\n--\nP", "t + 1\n/\nP", "t*P\n-t", "- t\r- P", "  2\n- t  + P"]),
        ("wide gap", ["0.01\tt*P", "t*P   t + P", "|t|\n|P|"]),
        ("one formula", ["t | 2*P | t - P", "t | P", "t|P|t", "|t + 2|P| - 1|"]),
        ("needs conditions", ["t*P or t + P", "t & 1", "(t > 0) and P", "~2.5*t"]),
        ("more than one meaning", ["t --- P", "2*t +- 0.1", "P <- 2*t", "5% + t", "2 ³√t"]),
        ("from the left", ["t^2^3", "t.^-P.^2", "2^(t + 1)^2"]),
        ("broken number", ["1.5 e-3", "1.5E +03", "t*1.5e"]),
        ("power of ten", ["1.5x10^3"]),
        ("uncertainty", ["6.674(15)*t"]),
        ("add . or brackets", ["2^3t", "e^-t P", "e^πt", "t^x0(P + 1)", "e^x₀x₁"]),
        ("unexpected '='", ["2*P = t", "P^2 = t", "P/t = 1"]),
    ],
)
def test_text_with_two_readings_is_refused(message, texts):
    for text in texts:
        with pytest.raises(FormulaError, match=message):
            parse(text, names=["t", "P", "gamma"], n_features=12)


def test_literals_keep_their_kind_and_every_digit():
    assert parse("12345678901234567891 + 0.10000000000000000001*2.0").nodes[:3] == (
        Node("int", 12345678901234567891),
        Node("dec", Decimal("0.10000000000000000001")),
        Node("dec", Decimal(2)),
    )


@pytest.mark.parametrize("number", [3, -2.5, 1e-30, np.float32(0.1), np.int64(4), Fraction(1, 3)])
def test_a_number_is_a_formula(number):
    assert value(number) == float(number)


@pytest.mark.parametrize(
    ("names", "text", "meaning"),
    [
        (["m", "k"], "w = (k / m)^0.5", "(x1/x0)**0.5"),
        (["m", "k"], "x0*X[:, 1]", "x0*x1"),
        (["x1", "x2", "y1", "y2"], "x1*y1 + x2*y2", "x0*x2 + x1*x3"),
        (["pi", "gamma"], "pi*gamma*gamma(np.pi)", "x0*x1*gamma(pi)"),
        (["mass (kg)", "v-max", "θ₁"], "mass (kg)*v-max - θ₁", "x0*x1 - x2"),
        (
            ["gamma", "P"],
            "sympy.gamma(P + 1) + P(1 - P) + P (1 + gamma)",
            "gamma(x1 + 1) + x1*(1 - x1) + x1*(1 + x0)",
        ),
        (["π", "2π"], "π*2π", "x0*x1"),
        (["f"], "2.5f-3", "2.5*x0 - 3"),
    ],
)
def test_given_names(names, text, meaning):
    expression = parse(text, names=names)
    assert expression == parse(meaning)
    assert parse(expression.text(names), names=names) == expression


@pytest.mark.parametrize(
    ("names", "text", "culprit"),
    [
        (["m", "k"], "w = (k / q)^0.5", "q"),
        (["x1", "x2"], "x0*x1", "x0"),
        (["x1", "x2"], "x_1", "x_1"),
    ],
)
def test_other_names_are_not_guessed(names, text, culprit):
    with pytest.raises(FormulaError, match=f"unknown name '{culprit}'"):
        parse(text, names=names)


@pytest.mark.parametrize("names", [["a", "a"], ["a", ""], ["a", "1"], "ab", ["a", "b", "c"]])
def test_bad_names_are_misuse(names):
    with pytest.raises(UsageError, match="name"):
        parse("1", n_features=2, names=names)


def test_an_expression_passes_through_if_it_fits():
    expression = parse("x1 + 1")
    assert parse(expression, n_features=2) is expression
    assert {pickle.loads(pickle.dumps(expression))} == {expression}
    with pytest.raises(FormulaError, match="x1"):
        parse(expression, n_features=1)


PIECES = [
    *"x0 x1 X1 x[0] 2 0.5 1e400 pi e sin max log div add Piecewise guarded_log if else not".split(),  # noqa: SIM905
    *"+-*/^%,,((()))[]|&~<>=!.;#$`\\\n √²₁½",
]


@settings(max_examples=200)
@given(
    st.text(max_size=20) | st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join),
    st.sampled_from(list(DIALECTS)),
)
def test_only_formula_errors_escape(text, dialect):
    try:
        expression = parse(text, n_features=2, dialect=dialect)
    except FormulaError:
        return
    assert expression.evaluate(np.ones((3, 2))).shape == (3,)
    assert parse(expression.text()) == expression
