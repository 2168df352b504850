"""The adapters, on the real libraries."""

import sys
from types import ModuleType

import numpy as np
import pytest

from pytest_erbench import judge
from pytest_erbench.errors import UsageError
from support.running import other_python, problem, runner_for, values_of, write

BOX = [[1, 5]] * 2
HARD = "sin(x0*x1)/x0 + log(x0 + x1**2)"
SMALL = {
    "operon": ("max_evaluations=20000", "population_size=200"),
    "gplearn": ("generations=4", "population_size=150"),
}


def fit(spec, tmp_path, request, *params, **limits):
    with runner_for(spec, tmp_path, *params, in_process=True, **limits) as runner:
        return runner.fit(request)


def assert_formula_is_the_model(result, request, rtol):
    assert (result.status, result.message) == ("ok", "")
    size = np.abs(result.predicted).max()
    np.testing.assert_allclose(values_of(result, request), result.predicted, rtol, rtol * size)


def test_operon_keeps_the_constants_of_a_tiny_target(tmp_path):
    request = problem("1.234567e-7*x0/x1")
    result = fit("operon", tmp_path, request, *SMALL["operon"])
    assert_formula_is_the_model(result, request, 1e-6)
    assert judge("1.234567e-7*x0/x1", result.formula, BOX, dialect=result.dialect).match == "exact"
    assert result.formula in result.front
    assert len(result.front) > 1


@pytest.mark.parametrize("symbol", ["aq", "pow", "square", "sqrtabs", "logabs", "cbrt", "fmin"])
def test_operons_own_operators_are_read_as_it_runs_them(tmp_path, symbol):
    request = problem(HARD)
    params = (f"allowed_symbols={symbol},add,variable", "max_evaluations=3000", "max_length=9")
    assert_formula_is_the_model(fit("operon", tmp_path, request, *params), request, 1e-4)


def test_gplearn_exports_its_constants_and_guards_exactly(tmp_path):
    request = problem("0.731*x0 + 1.9")
    result = fit("gplearn", tmp_path, request, *SMALL["gplearn"], "parsimony_coefficient=0.0")
    assert_formula_is_the_model(result, request, 1e-13)
    assert "." in result.formula


def test_gplearn_recovers_a_simple_law(tmp_path):
    result = fit("gplearn", tmp_path, problem("x0*x1"), "population_size=300")
    assert judge("x0*x1", result.formula, BOX, dialect=result.dialect).match == "exact"


@pytest.mark.parametrize("name", ["operon", "gplearn"])
def test_the_seed_decides_the_formula(tmp_path, name):
    first, again, other = (
        fit(name, tmp_path, problem(HARD, seed=seed), *SMALL[name]).formula for seed in (1, 1, 2)
    )
    assert first == again != other


def test_a_misspelt_library_parameter_is_misuse(tmp_path):
    with pytest.raises(UsageError, match="Did you mean 'allowed_symbols'"):
        fit("operon", tmp_path, problem(), "alowed_symbols=add")


@pytest.mark.parametrize(
    ("name", "dialect"), [("operon", "operon"), ("gplearn", "gplearn"), ("Subclass", "gplearn")]
)
def test_a_users_own_estimator_needs_no_wrapper(tmp_path, monkeypatch, name, dialect):
    from gplearn.genetic import SymbolicRegressor as GplearnRegressor
    from pyoperon.sklearn import SymbolicRegressor as OperonRegressor

    class Subclass(GplearnRegressor):
        def fit(self, X, y):
            self.population_size = 30
            return super().fit(X, y)

    own = ModuleType("own")
    own.operon = OperonRegressor(population_size=100, generations=5, max_length=9)
    own.gplearn = GplearnRegressor(population_size=100, generations=2, feature_names=["only"])
    own.Subclass = Subclass
    monkeypatch.setitem(sys.modules, "own", own)
    request = problem(HARD)
    first, again = (fit(f"own:{name}", tmp_path, request) for _ in range(2))
    assert_formula_is_the_model(first, request, 1e-5)
    assert (first.dialect, first.formula) == (dialect, again.formula)


@pytest.mark.slow
def test_real_bingo(tmp_path):
    python = other_python("ERBENCH_TEST_EXTRAS_PYTHON")
    source = """
        import os
        from erbench_adapters.libraries.bingo import Bingo

        class Modes(Bingo):
            def fit(self, X, y, on_candidate=None, description=None):
                settings = vars(self.estimator)
                if description in ("watched", "library alone"):
                    settings.update(generations=20)
                if description == "library alone":
                    os.environ["OMP_NUM_THREADS"] = "0"
                    return self.estimator.fit(X, y)
                if description == "endless":
                    self.max_evaluations = None
                    settings.update(max_evals=10**19, max_time=1)
                return super().fit(X, y, on_candidate)
        """
    write(tmp_path / "modes.py", source)
    law, budget = "1.23456789e-3*x0/x1", 10_000
    request = problem(law)
    with runner_for("modes:Modes", tmp_path, python=python, evaluations=budget, timeout=600) as r:
        result = r.fit(request)
        budgeted, watched, alone, endless = (
            r.fit(problem(HARD, description=mode))
            for mode in (None, "watched", "library alone", "endless")
        )
    assert_formula_is_the_model(result, request, 1e-12)
    assert judge(law, result.formula, BOX, dialect=result.dialect).match == "exact"
    assert (watched.formula, watched.front) == (alone.formula, alone.front)
    assert budgeted.trace[0].evaluations < budget <= budgeted.evaluations < 1.2 * budget
    assert (budgeted.stopped, endless.stopped, endless.status) == (None, "clock", "ok")


@pytest.mark.slow
def test_real_ffx(tmp_path):
    python = other_python("ERBENCH_TEST_EXTRAS_PYTHON")
    request = problem("2*x0 + 3*x1", rows=30)
    with runner_for("ffx", tmp_path, python=python) as runner:
        result, hinged = runner.fit(request), runner.fit(problem("abs(x0 - 3)*x1", rows=30))
    assert_formula_is_the_model(result, request, 1e-12)
    np.testing.assert_allclose(result.predicted, request.probe @ [2, 3], rtol=0.05)  # it shrinks
    assert result.front[-1] == result.formula
    assert "max(0" in hinged.formula
    assert_formula_is_the_model(hinged, problem(rows=30), 1e-12)


@pytest.mark.slow
def test_real_eggp(tmp_path):
    python = other_python("ERBENCH_TEST_EXTRAS_PYTHON")
    request, hard = problem("1.23456789e-3*x0/x1"), problem(HARD)
    with runner_for("eggp", tmp_path, python=python, evaluations=1500) as runner:
        result, missed = runner.fit(request), runner.fit(hard)
    with runner_for("eggp", tmp_path, "max_seconds=2", python=python) as runner:
        timed = runner.fit(hard)
    assert_formula_is_the_model(result, request, 1e-12)
    assert_formula_is_the_model(missed, hard, 1e-9)
    assert (result.evaluations, result.stopped, timed.stopped) == (1500, None, "clock")
    assert result.formula in result.front
