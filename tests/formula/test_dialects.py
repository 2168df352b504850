"""Each tool's text, against reference rows and against the tools themselves."""

import csv
import json
import math

import numpy as np
import pytest

from pytest_erbench import FormulaError, parse
from pytest_erbench.errors import UsageError
from pytest_erbench.judging.metrics.agreement import disagreement
from pytest_erbench.suites.catalog import load_suites
from support.reference import reference_file

X = np.random.default_rng(0).uniform(-3, 3, (200, 12))


def assert_same(first, second):
    np.testing.assert_allclose(first.evaluate(X), second.evaluate(X), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("name", ["dialects.jsonl", "texts.jsonl"])
def test_every_reference_row(name):
    import sympy

    for line in reference_file(f"judge/{name}").read_text().splitlines():
        row = json.loads(line)
        try:
            expression = parse(row["text"], row["n_features"], row["names"], row["dialect"])
        except FormulaError:
            assert row["means"] is None or row["refusal_ok"], row
            continue
        assert row["means"] is not None, row
        assert_same(expression, parse(sympy.sympify(row["means"])))


@pytest.mark.parametrize("name", ["train_permissive.csv", "train_sa.csv"])
@pytest.mark.slow
def test_every_erbench_row_reads_and_prints(name):
    with reference_file(f"erbench/{name}").open(newline="") as file:
        for row in csv.DictReader(file):
            expression = parse(row["expression"], len(json.loads(row["support"])))
            assert parse(expression.text()) == expression


@pytest.mark.parametrize(
    ("dialect", "text", "meaning"),
    [
        ("pysr", "logical_or(x0, x1) + less(x0, x1)", "((x0 > 0) | (x1 > 0)) + (x0 < x1)"),
        ("pysr", "safe_sqrt(x0)*log10_abs(x1)", "sqrt(x0)*log(abs(x1), 10)"),
        ("pysr", "x0/1//2 + x1^(4//2) - -1.5 ^ 2.0 + -x0^2", "2*x0 + x1**2 - 2.25 - x0**2"),
        ("pysr", "log(2, x0) + sinc(x1)", "log(x0)/log(2) + sin(pi*x1)/(pi*x1)"),
        ("pysr", "rem(x0, x1) + 9mod(x0, x1)", "x0 - x1*trunc(x0/x1) + 9*(x0 - x1*floor(x0/x1))"),
        ("pysr", "abs2(x0)^x1^2 + atan(x0, x1)", "(x0**2)**(x1**2) + atan2(x0, x1)"),
        ("pysindy", "x0' = 0.3 x0x0 + 2 x1x10^2 + 1e-3 x1", "0.3*x0**2 + 2*x1*x10**2 + x1/1000"),
        ("pysindy", "y = (-1.500 ± 0.010) x0 + (2.0 ± 0.1) 1", "2 - 1.5*x0"),
        ("e2e", "((-2 pow 2) mul (inv(x_0) sub (x_1 div -0.5))**2)", "4*(1/x0 + 2*x1)**2"),
        ("e2e", "((2.0 * x_0) div (1/(x_1)))", "2*x0*x1"),
        (
            "pysindy",
            "(x0)' = -2.5 1 +  1.5 x0^2 x1 + -1.0 sin(2 x1)",
            "1.5*x0**2*x1 - 2.5 - sin(2*x1)",
        ),
        ("pysindy", "(x0)[k+1] = 3.6 x0[k] + -3.6 x0[k]^2", "3.6*x0*(1 - x0)"),
        ({"operators": {"both(a, b)": "a & b"}}, "both(x0 > 0, x1)", "x0 > 0"),
        ("operon", "(((-1.5) * X1) ^ 2)", "2.25*x0**2"),
        ("gplearn", "mul(sqrt(-4.000), X0)", "2*x0"),
        ("gplearn", "add(div(X0, 0.001), add(inv(0.000), log(-0.001)))", "1"),
        ("dso", "max,x1,mul,-1.5e-1,n4,x2", "max(x0, -0.15*x1**4)"),
        ("dso", "[x1*x2]", "x0*x1"),
        ("bingo", "((X_0)/(X_1))(|(X_0)(X_1)|)", "x0/x1*abs(x0*x1)"),
        ("deap", "if_then_else(lt(ARG0, 0), protectedDiv(ARG1, 0), 2)", "2 - (x0 < 0)"),
        ({"index_base": 1}, "x1*x[2]", "x0*x1"),
        ({"base": "deap", "operators": {"lf(x)": "1/(1 + exp(-x))"}}, "lf(ARG1)", "sigmoid(x1)"),
        ({"operators": {"log(a)": "log(abs(a))"}}, "log(x0)", "log(abs(x0))"),
        (
            {"operators": {"flip(a, b)": "b - a*a", "c": "3"}},
            "flip(flip(x0, c), x1)",
            "x1 - (3 - x0**2)**2",
        ),
        ({"base": "dso", "operators": {"half(a)": "a/2"}}, "half,x2", "x1/2"),
    ],
)
def test_meaning(dialect, text, meaning):
    expression = parse(text, dialect=dialect)
    assert_same(expression, parse(meaning))
    assert parse(expression.text()) == expression


@pytest.mark.parametrize(
    ("dialect", "text"),
    [
        ("operon", "X0"),
        ("dso", "add,x1"),
        ("dso", "sin,x1,x2"),
        (None, "n2(x0)"),
        (None, "(x0 mul x1)"),
        ("pysr", "-2^x0"),
        ("pysr", "-(x0) ^ 2"),
        ("pysr", "x0 % x1"),
        ("pysr", "x0 ÷ x1"),
        ("pysr", "x0^2x1"),
        ("pysr", "x[1]"),
        ("pysindy", "2.5 3"),
        ("pysindy", "x0 = 0.5 x1 + 2.0 x2"),
        ("pysindy", "x0x1 = 0.5 x1"),
    ],
)
def test_text_outside_a_dialect_is_refused(dialect, text):
    with pytest.raises(FormulaError):
        parse(text, dialect=dialect)


@pytest.mark.parametrize(
    ("dialect", "message"),
    [
        ("gplern", "Did you mean 'gplearn'"),
        (3, "a name or a dict"),
        ({"operator": {}}, "Did you mean 'operators'"),
        ({"index_base": 2}, "0 or 1"),
        ({"base": {"index_base": 1}}, "base is the name of another"),
        ({"operators": ["f"]}, "a dict"),
        ({"operators": {"f(": "1"}}, "cannot read the operator"),
        ({"operators": {"f(a)": math.sin}}, "cannot read the operator"),
        ({"operators": {"f(a)": "b"}}, "operator 'f': unknown name 'b'"),
        ({"operators": {"f(a)": "f(a)"}}, "operator 'f': unknown function 'f'"),
    ],
)
def test_a_bad_dialect_is_both_misuse_and_a_formula_error(dialect, message):
    with pytest.raises(FormulaError, match=message) as caught:
        parse("x0", dialect=dialect)
    assert isinstance(caught.value, UsageError)


def test_real_gplearn_programs_with_every_function():
    genetic = pytest.importorskip("gplearn.genetic")
    names = "add sub mul div sqrt log abs neg inv max min sin cos tan"
    model = genetic.SymbolicRegressor(
        population_size=60,
        generations=1,
        function_set=names.split(),
        const_range=None,
        random_state=0,
    )
    points = X[:, :2] * [1, 0.002]  # small enough for the guards to fire
    for program in model.fit(points, X[:, 2])._programs[-1]:
        values = parse(str(program), dialect="gplearn").evaluate(points)
        np.testing.assert_allclose(values, program.execute(points), rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize(
    "symbols",
    [
        "sub,div,aq,square,abs,fmin,fmax,sin,cos,tan,tanh,sinh,cosh",
        "pow,powabs,exp,log,logabs,log1p,sqrt,sqrtabs,cbrt,asin,acos,atan,floor,ceil",
    ],
)
def test_real_operon_models_agree_with_their_float32_predict(symbols):
    operon = pytest.importorskip("pyoperon.sklearn")
    points = np.asfortranarray(np.abs(X[:, :3]) / 3)
    model = operon.SymbolicRegressor(
        allowed_symbols=f"add,mul,constant,variable,{symbols}",
        population_size=100,
        pool_size=100,
        generations=3,
        objectives=["r2", "length"],
        random_state=0,
    ).fit(points, np.exp(points[:, 0]) / (1 + points[:, 1]))
    for member in model.pareto_front_:
        text = model.get_model_string(member["tree"], 12)
        predicted = model.evaluate_model(member["tree"], points)
        assert disagreement(text, parse(text, dialect="operon"), points, predicted) is None


def test_a_suite_reads_a_chain_of_carets_from_the_right(tmp_path):
    suite = tmp_path / "bell.toml"
    law = 'id = "bell"\nformula = "2^-x^2"\nvariables = { x = [0, 2] }'
    suite.write_text(f"format = 1\n[[equation]]\n{law}")
    [[bell]] = [loaded.equations for loaded in load_suites([str(suite)])]
    assert bell.truth == parse("2**-x0**2")
