"""Regressors that are given as objects, and estimators inside scikit-learn's containers."""

import importlib
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pytest_erbench.adapting import Regressor
from pytest_erbench.errors import UsageError
from pytest_erbench.running.arguments import resolve_regressors
from pytest_erbench.running.runner import Limits, Runner
from support.running import forget_imports, problem, values_of, write  # noqa: F401

CELL = """
import dataclasses
import numpy as np
POWER = 2
def helper(weights):
    return f"{np.sum(weights)}*x0**{POWER}"
@dataclasses.dataclass
class Mine:
    weights: object = (1,)
    tags: frozenset = frozenset({"a", "b", "c"})
    def fit(self, X, y): pass
    def expression(self):
        return helper(self.weights)
"""


def from_notebook(cell=CELL, file="<cell 1>"):
    names = {"__name__": "__main__"}
    exec(compile(cell, file, "exec"), names)
    return names["Mine"]


def object_spec(label, regressor, params=()):
    return resolve_regressors({label: regressor}, params)[0]


def digest(regressor, **params):
    return object_spec(None, regressor, params).held.digest


def test_an_object_travels_to_a_child_from_any_thread_and_is_never_stored(tmp_path):
    spec = object_spec(None, from_notebook(), {"weights": np.arange(4)})
    with Runner(pickle.loads(pickle.dumps(spec)), Limits(), tmp_path) as runner:
        with ThreadPoolExecutor(1) as thread:
            source = thread.submit(runner.start).result().files["<object>"]
        assert runner.fit(problem()).formula == "6*x0**2"
    with Runner(spec, Limits(), tmp_path, in_process=True) as runner:
        assert runner.load().files["<object>"] == source
    stored = spec.to_json()
    assert stored == {
        "label": "Mine",
        "spec": "object:__main__:Mine",
        "params": {"weights": "array([0, 1, 2, 3])"},
        "python": None,
    }


def test_a_function_of_a_module_that_only_pytest_can_import_travels_whole(tmp_path):
    with Runner(object_spec("f", constant), Limits(), tmp_path) as runner:
        assert runner.fit(problem()).formula == "x1"


def constant(X, y):
    return "x1"


def test_only_another_process_needs_a_pickle(tmp_path):
    spec = object_spec("locked", lambda X, y, lock: str(lock.locked()), {"lock": threading.Lock()})
    with Runner(spec, Limits(), tmp_path, in_process=True) as runner:
        assert runner.fit(problem()).formula == "False"
    with pytest.raises(UsageError, match=r"cannot send .* to another process"):
        Runner(spec, Limits(), tmp_path).load()


def test_the_digest_follows_an_objects_code_and_state():
    same = [from_notebook(), from_notebook("\n\n# moved\n" + CELL, "<cell 7>")]
    assert digest(same[0]) == digest(same[1])
    edits = [("POWER = 2", "POWER = 3"), ("np.sum", "np.max"), ("(1,)", "(2,)")]
    others = [digest(from_notebook(CELL.replace(*edit))) for edit in edits]
    others += [digest(same[0](weights)) for weights in (np.zeros(9999), np.eye(1, 9999, 5000)[0])]
    others += [digest(same[0], weights=weights) for weights in (lambda: 1, lambda: 2)]
    assert len({digest(same[0]), *others}) == len(others) + 1


def test_an_object_can_be_swept(tmp_path):
    specs = resolve_regressors(from_notebook(), sweeps={"weights": [np.ones(1), np.ones(2)]})
    formulas = [Runner(spec, Limits(), tmp_path, True).fit(problem()).formula for spec in specs]
    assert formulas == ["1.0*x0**2", "2.0*x0**2"]


def test_the_child_gets_a_class_as_the_caller_has_it(tmp_path, monkeypatch):
    source = """
        from random import random
        POWER = 1
        class K:
            cap = 9
            def fit(self, X, y): pass
            def expression(self): return f"{self.cap}*x0**{POWER} + {self.rest()}"
            def rest(self): return 0
            def details(self): return {"draw": random()}
        """
    write(tmp_path / "edited.py", source)
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("edited")
    before = digest(module.K)
    module.K.cap, module.POWER, module.K.rest = 1, 2, lambda _: "x1"
    with Runner(object_spec(None, module.K), Limits(), tmp_path) as runner:
        first, again = runner.fit(problem()), runner.fit(problem())
    assert first.formula == "1*x0**2 + x1"
    assert first.details == again.details
    assert digest(module.K) != before


@pytest.mark.slow
def test_what_pysr_drops_from_copies_is_kept_inside_containers(tmp_path):
    pytest.importorskip("sklearn")
    from sklearn.base import BaseEstimator
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline

    class Forgetful(BaseEstimator):
        def __init__(self, extra_sympy_mappings=None):
            self.extra_sympy_mappings = extra_sympy_mappings

        def __getstate__(self):
            return {"extra_sympy_mappings": None}

        def fit(self, X, y):
            self.text_ = self.extra_sympy_mappings["inv"]("x0")

        def score(self, X, y):
            return 1

        def expression(self):
            return self.text_

    search = GridSearchCV(make_pipeline(Forgetful({"inv": lambda x: f"1/{x}"})), {}, cv=2)
    with Runner(object_spec(None, search), Limits(), tmp_path) as runner:
        assert runner.fit(problem()).formula == "1/x0"


@pytest.fixture
def gplearn():
    genetic = pytest.importorskip("gplearn.genetic")
    return genetic.SymbolicRegressor(population_size=8, generations=2, init_depth=(1, 2))


def fit_object(regressor, tmp_path):
    with Runner(object_spec(None, regressor), Limits(), tmp_path, in_process=True) as runner:
        return runner.fit(problem())


@pytest.mark.parametrize("nesting", ["pipeline", "search", "both"])
def test_an_estimator_in_a_container_gives_its_formula(tmp_path, gplearn, nesting):
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import FunctionTransformer

    piped = Pipeline([("skip", "passthrough"), ("same", FunctionTransformer()), ("sr", gplearn)])
    container = {
        "pipeline": piped,
        "search": GridSearchCV(gplearn, {"tournament_size": [2, 5]}, cv=2),
        "both": GridSearchCV(piped, {"sr__tournament_size": [2, 5]}, cv=2),
    }[nesting]
    result = fit_object(container, tmp_path)
    np.testing.assert_allclose(values_of(result, problem()), result.predicted)
    assert result.trace
    assert fit_object(container, tmp_path).formula == result.formula


def test_a_pipeline_that_scales_says_why_it_has_no_formula(tmp_path, gplearn):
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    result = fit_object(make_pipeline(StandardScaler(), gplearn), tmp_path)
    assert (result.status, result.formula, result.trace) == ("ok", None, None)
    assert "no formula in the data's own units" in result.message
    assert result.predicted.shape == (30,)
    with pytest.raises(UsageError, match="makes many fits"):
        Regressor(GridSearchCV(gplearn, {}), max_evaluations=100)
