"""`srbench:DIR`. Each made-up method has one habit of SRBench's real ones."""

import os
import signal
import textwrap
from pathlib import Path

import numpy as np
import pytest

from pytest_erbench import judge, parse
from pytest_erbench.errors import UsageError
from pytest_erbench.running.loaders.srbench_reading import FittedData, choose_reading
from support.running import forget_imports, problem, runner_for, values_of, write  # noqa: F401

BOX = [[1, 5]] * 2
ECHO = """
    class Echo:
        random_state, max_time, timeout, text = None, 7200, 7200, "x_0*x_1"
        def fit(self, X, y):
            print(type(X).__name__, len(X), self.random_state, self.max_time, self.timeout)
        def predict(self, X):
            return np.asarray(X)[:, 0] * np.asarray(X)[:, 1]

    est = Echo()

    def model(est):
        return est.text
    """


def method(folder, source=""):
    text = "import numpy as np\n" + textwrap.dedent(ECHO) + textwrap.dedent(source)
    write(folder / "regressor.py", text)
    return f"srbench:{folder}"


def fit(tmp_path, source, *params, request=None, **limits):
    spec = method(tmp_path / "experiment" / "methods" / "echo", source)
    with runner_for(spec, tmp_path, *params, in_process=True, **limits) as runner:
        return runner.fit(request or problem(seed=9))


@pytest.mark.parametrize(
    ("source", "seen"),
    [
        ("", "DataFrame 50"),
        ("eval_kwargs = dict(use_dataframe=False, max_train_samples=20)", "ndarray 20"),
    ],
)
def test_est_gets_the_data_the_seed_and_the_limit(tmp_path, capsys, source, seen):
    result = fit(tmp_path, source, timeout=12)
    assert (result.formula, result.details) == ("x_0*x_1", {})
    assert capsys.readouterr().out == f"{seen} 9 9 7200\n"


@pytest.mark.parametrize("handle", ["None", "__import__('threading').Lock()"])
def test_each_case_gets_a_fresh_est_even_if_it_cannot_be_copied(tmp_path, handle):
    source = f"""
        est.handle, est.fits = {handle}, []
        Echo.fit = lambda self, X, y: self.fits.append(1)
        model = lambda est: len(est.fits)
        """
    with runner_for(method(tmp_path / "m", source), tmp_path, in_process=True) as runner:
        assert [runner.fit(problem()).formula for _ in range(2)] == ["1", "1"]


def test_pre_train_cannot_undo_the_limit_or_the_users_parameters(tmp_path, capsys):
    source = """
        def reset(est, X, y):
            est.max_time, est.timeout, est.text = 3595, 5, "x_1"
        eval_kwargs = {"pre_train": reset}
        """
    assert fit(tmp_path, source, "text=x_1*x_0", timeout=12).formula == "x_1*x_0"
    assert capsys.readouterr().out == "DataFrame 50 9 9 5\n"


def test_a_limit_that_only_test_params_names_is_set_too(tmp_path):
    source = """
        del Echo.max_time, Echo.timeout
        Echo.fit = lambda self, X, y: None
        Echo.set_params = lambda self, max_time: setattr(self, "text", str(max_time))
        eval_kwargs = {"test_params": {"max_time": 180}}
        """
    assert fit(tmp_path, source, timeout=12).formula == "9"


def test_model_gets_a_data_frame_even_if_fit_does_not(tmp_path):
    source = "model = lambda est, X: '*'.join(X.columns)\neval_kwargs = {'use_dataframe': False}"
    assert fit(tmp_path, source, request=problem(variable_names=["m", "a"])).formula == "m*a"


def test_modules_beside_it_and_two_folders_up_import(tmp_path):
    methods = tmp_path / "experiment" / "methods"
    write(methods.parent / "shared_tools.py", "LEFT = 'x_1'")
    write(methods / "echo" / "grid.py", "RIGHT = 'x_0'")
    write(methods / "colorsys" / "__init__.py", "raise ImportError('a method, not the package')")
    source = """
        import colorsys
        from shared_tools import LEFT
        from .grid import RIGHT
        est.text, eval_kwargs = f"{LEFT}*{RIGHT}", {"use_dataframe": False}
        """
    method(methods / "echo", source)
    with runner_for("srbench:echo", methods) as runner:
        assert runner.fit(problem()).formula == "x_1*x_0"


def test_an_alarm_that_the_fit_leaves_behind_is_cancelled(tmp_path):
    source = """
        import signal
        def fit(self, X, y):
            signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
            signal.alarm(self.max_time)
        Echo.fit = fit
        """
    before = signal.getsignal(signal.SIGALRM)
    assert fit(tmp_path, source).status == "ok"
    assert (signal.alarm(0), signal.getsignal(signal.SIGALRM)) == (0, before)


def test_a_method_may_have_no_model(tmp_path):
    result = fit(tmp_path, "model = None")
    assert (result.status, result.formula, result.predicted.shape) == ("ok", None, (30,))


@pytest.mark.slow
def test_an_interrupted_method_is_asked_for_its_model(tmp_path):
    source = """
        import time
        Echo.fit, Echo.text = lambda self, X, y: time.sleep(600), "x1*x2"
        model = lambda est: est.text if est.random_state else est.never_set
        eval_kwargs = {"use_dataframe": False}
        """
    with runner_for(method(tmp_path / "m", source), tmp_path, timeout=1) as runner:
        kept, lost = runner.fit(problem(seed=1)), runner.fit(problem(seed=0))
    assert (kept.status, kept.stopped, kept.formula) == ("ok", "clock", "x0*x1")
    assert (lost.status, lost.formula) == ("timeout", None)


def test_a_budget_goes_to_the_attribute_that_counts(tmp_path):
    source = "est.max_fit_calls = 10**6\nmodel = lambda est: est.max_fit_calls"
    assert fit(tmp_path, source, evaluations=500).formula == "500"


def test_a_budget_is_misuse_if_est_cannot_count(tmp_path):
    with pytest.raises(UsageError, match="none of the attributes max_evaluations"):
        fit(tmp_path, "", evaluations=500)


def test_a_librarys_own_estimator_is_driven_by_its_adapter(tmp_path):
    source = """
        from gplearn.genetic import SymbolicRegressor
        est = SymbolicRegressor(population_size=50, generations=500)
        model = lambda est: str(est._program)
        """
    request = problem("sin(x0*x1) + x0**2", variable_names=["x1", "x2"])
    result = fit(tmp_path, source, request=request, evaluations=100)
    assert (result.status, result.evaluations) == ("ok", 100)
    for text in (result.formula, result.trace[-1].formula):
        values = parse(text, names=["x1", "x2"]).evaluate(request.probe)
        np.testing.assert_allclose(values, result.predicted, rtol=0.01)


def test_the_record_says_when_the_text_was_read_another_way(tmp_path):
    result = fit(tmp_path, "est.text = 'x_1*x_2'")
    assert result.formula == "x0*x1"
    assert result.details == {
        "printed": "x_1*x_2",
        "read": "with columns counted from 1 (checked against predict)",
    }


def test_a_declared_dialect_is_not_second_guessed(tmp_path):
    result = fit(tmp_path, "est.text, dialect = 'x1*x1', 'dso'")
    assert (result.formula, result.dialect, result.details) == ("x1*x1", "dso", {})


@pytest.mark.parametrize(
    ("folder", "message"),
    [
        ("nowhere", "Name the folder that holds"),
        ("algorithms/empty", "Did you mean .*experiment/methods/empty"),
        ("experiment/methods/empty", "define `est`"),
    ],
)
def test_a_bad_folder_is_misuse(tmp_path, folder, message):
    write(tmp_path / "experiment" / "methods" / "empty" / "regressor.py", "")
    with pytest.raises(UsageError, match=message):
        runner_for(f"srbench:{folder}", tmp_path, in_process=True).load()


X = np.random.default_rng(0).uniform(1, 5, (200, 5))
Y = X[:, 0] * X[:, 1]
Z = [f"((x{i} - {X[:, i].mean()})/{X[:, i].std(ddof=1)})" for i in range(2)]


def read(text, model, names=None):
    predicted = None if model is None else parse(model).evaluate(X)
    return choose_reading(text, names, FittedData(X, Y, predicted))


@pytest.mark.parametrize(
    ("text", "model", "how"),
    [
        ("x_0*x_1", "x0*x1", ""),
        ("x_1*x_0 + 0.33", "x0*x1 + 1/3", ""),
        ("log(x0 - 3)", "log(x0 - 3)", ""),
        ("2.5", "2.5", ""),
        ("x1/x2", "x0/x1", "counted from 1"),
        ("101325 + X2", "101325 + x1", "counted from 1"),
        ("If(x_0>=2.50,x_1,-1.00*Mul(x_0,x_1))", "where(x0 >= 2.5, x1, -x0*x1)", "SRBench's names"),
        ("PSQRT(x_0 - 3)", "sqrt(abs(x0 - 3))", "SRBench's names"),
        ("((2.0 * x_0) div x_1)", "2*x0/x1", "infix"),
        ("x_1*log(x_0 - 1.5)", "x1*log(abs(x0 - 1.5))", "abs inside"),
        ("mul(X1, div(X0, sub(X0, X0)))", "x1", "gplearn's guards"),
        ("x_0*x_1 + 2", f"{Z[0]}*{Z[1]} + 2", "standardised inputs"),
        ("X0", f"{Y.mean()} + {Y.std(ddof=1)}*{Z[0]}", "standardised inputs and target"),
        ("x_1/x_2**2", "x4/x0**2", "columns that it kept"),
    ],
)
def test_predict_chooses_the_reading(text, model, how):
    reading = read(text, model)
    np.testing.assert_allclose(reading.expression.evaluate(X), parse(model).evaluate(X), 0.01)
    assert how in reading.how[-1] if how else reading.how == ()


def test_names_that_look_like_positions_are_told_apart():
    names = ["x1", "x2", "a", "b", "c"]
    assert read("x1/x2", "x0/x1", names) == (parse("x0/x1"), ())
    assert read("x1/x2", "x1/x2", names) == (parse("x1/x2"), ("with columns by position",))


@pytest.mark.parametrize("model", ["sin(x2*x3)", None])
def test_the_targets_never_improve_a_wrong_text(model):
    assert read("x1*x2", model) == (parse("x1*x2"), ())


def test_text_with_no_reading_is_left_to_the_parser():
    assert read("x0 +* 2", "x0") is None


@pytest.mark.parametrize(
    ("name", "params", "law", "read_as"),
    [
        ("sklearn", (), "2*x0 + 3*x1 + 1", ""),
        ("gplearn", ("generations=3",), "x0*x1", ""),
        ("operon", ("n_trials=1",), "x0/x1", "counted from 1"),
    ],
)
def test_srbenchs_own_files(tmp_path, name, params, law, read_as):
    checkout = os.environ.get("ERBENCH_TEST_SRBENCH")
    if not checkout:
        pytest.skip("ERBENCH_TEST_SRBENCH does not name a checkout: see CONTRIBUTING.md")
    folder, request = Path(checkout, "experiment", "methods", name), problem(law)
    with runner_for(f"srbench:{folder}", tmp_path, *params, timeout=600) as runner:
        result = runner.fit(request)
    assert judge(law, result.formula, BOX).match == "exact"
    assert read_as in result.details.get("read", "")
    np.testing.assert_allclose(values_of(result, request), result.predicted, rtol=1e-3)
