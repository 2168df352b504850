"""ERBench's task file, and answers that SymPy reads as the function that the method meant."""

import json
from pathlib import Path

import numpy as np
import pytest
import sympy

from pytest_erbench import parse
from pytest_erbench.adapting import Regressor
from pytest_erbench.challenge.files import read_tasks
from pytest_erbench.challenge.sympify_text import sympify_text
from pytest_erbench.formula.operators import BINARY, UNARY

X = np.random.default_rng(0).uniform(-3, 3, (6, 2))
X[0, 1] = 0


def assert_same_in_sympy(formula, X, rows=6):
    text = sympify_text(formula, X)
    read, expected = sympy.sympify(text), formula.evaluate(X)
    symbols = [sympy.Symbol(f"x_{column}") for column in range(X.shape[1])]
    assert read.free_symbols <= set(symbols)
    assert not read.atoms(sympy.core.function.AppliedUndef)
    function = sympy.lambdify(symbols, read, "mpmath")
    for row in np.flatnonzero(np.isfinite(expected))[:rows]:
        assert complex(function(*X[row].tolist())) == pytest.approx(expected[row], 1e-6, 1e-9), text
    np.testing.assert_allclose(parse(text).evaluate(X), expected, rtol=1e-9)


def test_every_operator_keeps_its_meaning():
    calls = [f"{op}(x0)" for op in UNARY if op not in ("not", "neg") and "guarded" not in op]
    calls += [f"{op}(x0, x1)" for op in ("mod", "min", "max", "atan2") if op in BINARY]
    calls += ["x0 > x1", "2*(x0 <= x1) + Eq(x1, 0)", "where(x1, x0, 2)", "And(x1, Not(x0 > 1))"]
    for text in [*calls, "-x0**2/3 + E**pi*1e-9", "binomial(x0, 2)", "Piecewise((x0, x1 > 0))"]:
        assert_same_in_sympy(parse(text), X)


@pytest.mark.parametrize(
    ("program", "text"),
    [
        ("div(X1, X0)", "x_1/x_0"),
        ("div(X0, sub(X1, X1))", "1"),
        ("div(X0, X1)", "Piecewise((1, Abs(x_1) <= 0.001), (x_0/x_1, True))"),
        ("sqrt(log(X0))", "sqrt(Abs(log(Abs(x_0))))"),
    ],
)
def test_a_guard_is_written_out_where_it_acts(program, text):
    formula = parse(program, dialect="gplearn")
    assert sympy.sympify(sympify_text(formula, X)) == sympy.sympify(text)
    assert_same_in_sympy(formula, X)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["operon", "gplearn"])
def test_real_answers_survive_sympify(method, challenge):
    pytest.importorskip({"operon": "pyoperon"}.get(method, method))
    challenge("new", "secret", "--count=10")
    challenge("issue", "secret")
    regressor = Regressor(f"erbench_adapters.libraries.{method}:{method.title()}")
    for seed, (X, y) in enumerate(read_tasks(Path("bundle.zip")).problems.values()):
        model = regressor.fit(X, y, seed, 30, max_evaluations=4000)
        assert_same_in_sympy(parse(model.formula(), dialect=model.dialect), X, rows=20)


def write_tasks(**problem):
    problems = {str(n): {"X": [[1, 2], [3, 4.5]], "y": [2, 13.5]} | problem for n in range(2)}
    Path("tasks.json").write_text(json.dumps({"submission_id": "a-1", "problems": problems}))


def test_solve_answers_a_task_file_within_a_budget(challenge, project):
    write_tasks()
    project.write(
        "budget.py",
        """
        class Echo:
            dialect = "operon"
            def __init__(self, max_evaluations, time_limit):
                self.text = f"{max_evaluations}*X1^2 + {time_limit}*X2"
            def fit(self, X, y): pass
            def expression(self): return self.text
        """,
    )
    budget = ("--evaluations=50", "--seconds=8", "-n", "1")
    challenge("solve", "tasks.json", "--regressor=budget:Echo", *budget)
    assert json.loads(Path("answers.json").read_text()) == {
        "submission_id": "a-1",
        "answers": dict.fromkeys("01", "50*x_0**2 + 8.0*x_1"),
    }


@pytest.mark.parametrize(
    "damage", [{"X": [[1, 2], [3]]}, {"y": [1]}, {"y": [1, None]}, {"X": [[], []]}, {"X": "1"}]
)
def test_a_damaged_task_file_names_the_problem(challenge, damage):
    write_tasks(**damage)
    assert "problem '0'" in challenge("solve", "tasks.json", "--regressor=linear", status=4)
