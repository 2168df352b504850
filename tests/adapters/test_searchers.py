"""DSR, PhySO and RILS-ROLS, on the real packages."""

import sys

import numpy as np
import pytest

from erbench_adapters.libraries.physo import unit_vectors
from erbench_adapters.libraries.prefix import prefix_text
from pytest_erbench.errors import UsageError
from support.running import other_python, problem, runner_for, values_of

HARD = "sin(x0*x1)/x0 + 1.7*log(x0 + x1**2)"
MASS, LENGTH, SPEED = {"mass": 1}, {"length": 1}, {"length": 1, "time": -1}
PYTHONS = {
    "physo": "ERBENCH_TEST_PHYSO_PYTHON",
    "rils-rols": "ERBENCH_TEST_EXTRAS_PYTHON",
    "dsr": "ERBENCH_TEST_DSR_PYTHON",
}
each_method = pytest.mark.parametrize(
    "name",
    [*(pytest.param(name, marks=pytest.mark.slow) for name in ("physo", "rils-rols")), "dsr"],
)


def assert_formula_is_the_model(result, request):
    assert (result.status, result.message) == ("ok", "")
    np.testing.assert_allclose(values_of(result, request), result.predicted, rtol=1e-6)


@each_method
def test_it_recovers_a_law_through_the_plugin(project, name):
    run = project.pytest(
        *("--erbench", "--erbench-axis=none", "-k", "ohm", "--erbench-json=results.json"),
        *(f"--regressor={name}", f"--regressor-python={other_python(PYTHONS[name])}"),
        *("--erbench-evaluations=20000", "--erbench-timeout=900"),
    )
    assert run.status == 0, run.output
    (case,) = project.cases()
    assert case["match"] == "exact"
    assert 0 < case["found_evaluations"] <= case["evaluations"] <= 20_000


@each_method
def test_a_seed_and_a_budget_decide_the_search(tmp_path, name):
    params = {
        "physo": ["batch_size=100"],
        "dsr": ["batch_size=100", "function_set=add,mul,div,log,sin,const"],
    }.get(name, [])
    python = other_python(PYTHONS[name])
    with runner_for(name, tmp_path, *params, python=python, evaluations=300, timeout=900) as runner:
        first, again, other = (runner.fit(problem(HARD, seed=seed)) for seed in (1, 1, 2))
    assert_formula_is_the_model(first, problem(HARD))
    assert (first.formula, first.evaluations) == (again.formula, again.evaluations)
    assert first.stopped is None
    last = values_of(first, problem(HARD), first.trace[-1].formula)
    np.testing.assert_allclose(last, first.predicted, rtol=1e-5)
    if name == "rils-rols":  # It draws a random number only once it is stuck.
        assert 300 <= first.evaluations < 1000
    else:
        assert 200 < first.evaluations <= 300
        assert other.formula != first.formula


@each_method
def test_the_time_limit_ends_the_search(tmp_path, name):
    params = ["time_limit=1"] if name == "rils-rols" else ["time_limit=1", "batch_size=50"]
    python = other_python(PYTHONS[name])
    with runner_for(name, tmp_path, *params, python=python, timeout=900) as runner:
        result = runner.fit(problem(HARD))
    assert_formula_is_the_model(result, problem(HARD))
    assert (result.stopped, result.seconds < 600) == ("clock", True)


@pytest.mark.slow
def test_physo_keeps_to_the_units_and_fits_its_constants(tmp_path):
    units = {"X": [MASS, SPEED], "y": {"mass": 1, "length": 2, "time": -2}}
    request = problem("0.37*x0*x1**2", units=units)
    python = other_python(PYTHONS["physo"])
    params = ("free_constants=1", "epochs=2", "op_names=add,mul,div,n2")
    with runner_for("physo", tmp_path, *params, python=python, timeout=900) as runner:
        result = runner.fit(request)
    assert_formula_is_the_model(result, request)
    assert result.details["units"] == "used"
    np.testing.assert_allclose(result.predicted, values_of(result, request, "0.37*x0*x1**2"), 1e-3)
    assert result.front[-1] == result.formula


@pytest.mark.slow
def test_the_compiled_rils_rols_repeats_and_keeps_its_budget(tmp_path):
    python = other_python("ERBENCH_TEST_RILS_ROLS_PYTHON")
    request = problem("2.5*x0*sin(x1)")
    with runner_for("rils-rols", tmp_path, python=python, evaluations=3000) as runner:
        first, again = runner.fit(request), runner.fit(request)
    np.testing.assert_allclose(values_of(first, request), first.predicted, rtol=1e-4)
    assert (first.formula, first.stopped) == (again.formula, None)
    assert 3000 <= first.evaluations < 3100


def test_units_become_one_vector_for_each_quantity():
    arguments, note = unit_vectors({"X": [LENGTH, SPEED, {}], "y": {"time": 0.5}})
    assert arguments["X_units"].tolist() == [[1, 0], [1, -1], [0, 0]]
    assert (arguments["y_units"].tolist(), note) == ([0, 0.5], "used")


@pytest.mark.parametrize(
    ("units", "note"),
    [
        (None, "not given"),
        ({"X": [MASS, None], "y": MASS}, "some are unknown"),
        ({"X": [MASS, LENGTH], "y": SPEED}, "no product of the inputs"),
    ],
)
def test_units_that_would_rule_out_every_formula_are_left_out(units, note):
    arguments, said = unit_vectors(units)
    assert not arguments
    assert note in said


def test_prefix_tokens_keep_the_order_of_their_operands():
    tokens = [("div", 2), ("x0", 0), ("sub", 2), ("inv", 1), ("x1", 0), ("-2.5", 0)]
    assert prefix_text(tokens) == "div(x0, sub(inv(x1), -2.5))"


@pytest.mark.parametrize(
    ("name", "module", "advice"),
    [("dsr", "dso", "on PyPI is something else"), ("physo", "physo", r"pytest-erbench\[physo\]")],
)
def test_a_missing_package_says_where_to_get_it(tmp_path, monkeypatch, name, module, advice):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UsageError, match=advice):
        runner_for(name, tmp_path, in_process=True).load()
