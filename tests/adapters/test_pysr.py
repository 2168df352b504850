"""The PySR adapter: on the real 0.16.8, and on the Python half of a current release."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from pytest_erbench import judge, parse
from support.reference import PROJECT
from support.running import other_python, problem, runner_for, values_of, write

pytestmark = pytest.mark.slow

HARD = "sin(x0*x1)/x0 + log(x0 + x1**2)"
MODES = """
    import os
    from pysr import PySRRegressor
    from erbench_adapters.libraries.pysr import PySR
    from pytest_erbench.adapting import Regressor

    own = PySRRegressor(
        binary_operators=["+", "-", "*", "/"],
        unary_operators=["square", "sqrt", "exp", "log", "sin", "cos"],
        extra_sympy_mappings={"spare": lambda x: x},
        precision=64,
        niterations=10**6,
        verbosity=0,
    )

    class Modes(PySR):
        def fit(self, X, y, on_candidate=None, description=None, variable_names=None, units=None):
            settings = vars(self.estimator)
            if description == "own instance":
                self.estimator = Regressor("modes:own").fit(X, y, 0, 3.0).estimator.estimator
                return
            if description == "library alone":
                settings.update(temp_equation_file=True)
                return self.estimator.fit(X, y)
            if description not in (None, "hints"):
                settings.update(max_evals=None, timeout_in_seconds=None)
            if description == "own condition":
                settings.update(early_stop_condition="done(loss, size) = loss < 1e9 && size < 9")
            super().fit(X, y, on_candidate, variable_names, units)

        def details(self):
            mappings = self.estimator.extra_sympy_mappings
            found = {"pid": os.getpid(), "files": os.listdir(), "spare": list(mappings or ())}
            return {**found, "units": self.estimator.X_units_}
    """


def test_real_pysr(tmp_path):
    """One child runs every fit, since Julia takes minutes to compile."""
    python = other_python("ERBENCH_TEST_PYSR_PYTHON")
    write(tmp_path / "modes.py", MODES)
    law = "1.23456789*x0/x1"
    request = problem(law)

    def is_law(formula, *_):
        return judge(law, formula, [[1, 5]] * 2, tolerance=1e-7).match == "exact"

    with runner_for("modes:Modes", tmp_path, python=python, timeout=60, evaluations=100_000) as r:
        version = r.start().version
        result, alone = r.fit(request), r.fit(replace(request, description="library alone"))
        overrun = r.fit(problem(HARD, description="endless"))
        found = r.fit(replace(request, description="endless"), is_law)
        stopped_itself = r.fit(problem(HARD, description="own condition"))
        own = r.fit(problem(HARD, description="own instance"))
        units = {"X": [{"length": 0.5}, {"time": 1}], "y": {"length": 0.5, "time": -1}}
        hints = {"variable_names": ["x1", "gamma"], "units": units, "description": "hints"}
        hinted = r.fit(replace(request, **hints))

    np.testing.assert_allclose(values_of(result, request), result.predicted, 1e-13)
    assert is_law(result.formula)
    assert result.formula == result.trace[-1].formula
    assert (result.front, result.stopped) == (alone.front, None)

    assert (overrun.status, overrun.stopped) == ("ok", "clock")
    assert overrun.formula == overrun.trace[-1].formula
    hard = problem(HARD)
    assert np.var(parse(overrun.formula).evaluate(hard.X) - hard.y) < np.var(hard.y) / 2
    assert found.stopped == "found"
    assert is_law(found.formula)
    assert (stopped_itself.status, stopped_itself.stopped) == ("ok", None)

    np.testing.assert_allclose(values_of(own, request), own.predicted, 1e-9)
    assert own.details == result.details | {"files": [], "spare": ["spare"]}
    assert (hinted.status, hinted.message) == ("ok", "")
    assert hinted.details["units"] == (None if version.startswith("0.") else ["m^(0.5)", "s^(1)"])
    assert is_law(parse(hinted.formula, names=["x1", "gamma"]).text())
    assert {path.name for path in tmp_path.iterdir()} <= {"modes.py", "__pycache__"}


ESTIMATORS = """
    import juliacall
    from pysr import PySRRegressor, TemplateExpressionSpec

    def plain(**settings):
        first = [(1, 1.0, "x0")]
        juliacall.SCRIPT[:] = first, [*first, (3, 0.1, "x0 * 1.5f0"), (9, 0.09, "x0 * x1")]
        return PySRRegressor(**settings)

    def templated(combine):
        juliacall.SCRIPT[:] = [[(3, 1.0, "f = #1 * (#2 - 1.25); g = cos(#1); p = [2.5, -1.0e-3]")]]
        spec = TemplateExpressionSpec(
            combine=combine, expressions=["f", "g"], variable_names=list("abc"), parameters={"p": 2}
        )
        return PySRRegressor(expression_spec=spec)
    """


def current_pysr(tmp_path, factory, *params):
    python = other_python("ERBENCH_TEST_EXTRAS_PYTHON")
    shutil.copy(PROJECT / "tests/support/scripted_julia.py", tmp_path / "juliacall.py")
    write(tmp_path / "own.py", ESTIMATORS)
    return runner_for(f"own:{factory}", tmp_path, *params, python=python)


@pytest.mark.parametrize(
    ("settings", "formula"),
    [
        (["procs=0", "multithreading=False"], "x0*1.5"),
        (["select_k_features=5", "model_selection=accuracy"], "x0*x1"),
        (["loss_scale=linear"], "x0*x1"),
    ],
)
def test_a_users_settings_on_a_current_pysr(tmp_path, settings, formula):
    with current_pysr(tmp_path, "plain", *settings) as runner:
        result = runner.fit(problem())
    assert [candidate.formula for candidate in result.trace] == ["x0", formula]
    assert (result.status, result.formula) == ("ok", formula)


def test_a_cost_for_each_variable_fixes_the_number_of_variables(tmp_path):
    with current_pysr(tmp_path, "plain", "complexity_of_variables=[1, 2, 3]") as runner:
        three, two = runner.fit(problem(columns=3)), runner.fit(problem())
    assert (three.status, two.status) == ("ok", "unsupported")
    assert "is for 3 variables, and this case has 2" in two.message


def test_a_template_is_filled_in(tmp_path):
    combine = "u = f(b, a)  # a comment\n p[1]*sin(u) + p[2]*D(g, 1)(c)^2"
    request = problem(columns=3)
    with current_pysr(tmp_path, "templated", f"combine={combine!r}") as runner:
        result = runner.fit(request)
    meant = parse("2.5*sin(x1*(x0 - 1.25)) - 0.001*sin(x2)**2")
    np.testing.assert_allclose(values_of(result, request), meant.evaluate(request.probe))
    assert result.trace[-1].formula == result.formula


def test_a_template_that_cannot_be_read_gives_no_formula(tmp_path):
    with current_pysr(tmp_path, "templated", "combine=mine(f(a, b), g(c))") as runner:
        result = runner.fit(problem(columns=3))
    assert (result.formula, result.trace) == (None, None)
    assert "unknown parts: mine(" in result.message
