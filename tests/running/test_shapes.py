"""Every way to name a regressor, and every way to get that wrong."""

import sys

import numpy as np
import pytest

from pytest_erbench import parse
from pytest_erbench.adapting import Regressor
from pytest_erbench.errors import UsageError
from pytest_erbench.running import arguments
from support.running import (
    forget_imports,  # noqa: F401
    problem,
    runner_for,
    write,
)

SHAPES = """
    import functools
    import threading
    __version__ = "1.2"

    class Named:
        dialect = {"base": "operon", "operators": {"f(a)": "a"}}
        def __init__(self, random_state=None, time_limit=None, size=1):
            self.random_state, self.time_limit, self.size = random_state, time_limit, size
            self.fits = []
        def fit(self, X, y):
            self.fits.append(1)
        def expression(self):
            return f"{self.random_state} {self.time_limit} {self.size} {len(self.fits)}"

    def factory(time_limit, random_state, size=1):
        return Named(random_state, time_limit, size)

    def function(data, target, size=1, *, random_state, time_limit=None):
        return f"{random_state} {time_limit} {size} 1"

    instance = Named()
    hasty = Named(time_limit=2)
    partial = functools.partial(function, size=1)
    locked = Named(size=threading.Lock())
    number = 3
    silent = lambda X, y: None

    class Unnamed:
        def __init__(self, **options):
            self.options = options
        def fit(self, X, y, **options):
            self.options.update(options)
        def sympy(self):
            return str(len(self.options))

    class Hinted:
        def fit(self, X, y, variable_names, description="none"):
            self.text = f"{variable_names} {description}"
        @property
        def expression(self):
            return self.text

    def hinted(X, y, variable_names=None, description="none"):
        return f"{variable_names} {description}"

    def symbolic(X, y):
        import sympy
        x0, E = sympy.symbols("x0 E")
        return sympy.Eq(sympy.Symbol("y"), (0.1 + 0.2) * x0 + 6.674e-11 * sympy.E * E)

    def hoards(X, y, seen):
        seen.append(1)
        return len(seen)

    class Needy(Named):
        def __init__(self, depth): ...

    class Picky(Named):
        def __init__(self):
            raise ValueError("no licence")

    class Mute:
        def fit(self, X, y): ...

    class Unfit:
        def Fit(self, X, y): ...
    """


@pytest.fixture
def project(tmp_path):
    write(tmp_path / "shapes.py", SHAPES)
    return tmp_path


def formulas(project, spec, *params, seeds=(7,), in_process=True, **hints):
    with runner_for(spec, project, *params, in_process=in_process, timeout=10) as runner:
        return [runner.fit(problem(seed=seed, **hints)).formula for seed in seeds]


@pytest.mark.parametrize("name", ["Named", "factory", "function", "instance", "partial"])
def test_each_shape_gets_its_seed_limit_and_parameters_afresh(project, name):
    assert formulas(project, f"shapes:{name}", "size=(3,)", seeds=(7, 8)) == [
        "7 8.0 (3,) 1",
        "8 8.0 (3,) 1",
    ]


@pytest.mark.parametrize("name", ["Named", "instance"])
def test_an_explicit_parameter_wins_over_the_harness(project, name):
    assert formulas(project, f"shapes:{name}", "random_state=0", "time_limit=9") == ["0 9 1 1"]


def test_an_instance_keeps_a_shorter_limit_of_its_own(project):
    assert formulas(project, "shapes:hasty") == ["7 2 1 1"]


def test_nothing_is_passed_unless_it_is_named(project):
    assert formulas(project, "shapes:Unnamed", variable_names=["a", "b"], description="d") == ["0"]


def test_cases_do_not_share_a_mutable_parameter(project):
    assert formulas(project, "shapes:hoards", "seen=[]", seeds=(1, 2)) == ["1", "1"]


@pytest.mark.parametrize("name", ["Hinted", "hinted"])
def test_hints_arrive_only_when_given(project, name):
    assert formulas(project, f"shapes:{name}") == ["None none"]
    hints = {"variable_names": ("m", "v"), "description": "energy"}
    assert formulas(project, f"shapes:{name}", **hints) == ["['m', 'v'] energy"]


def test_sympy_results_keep_every_digit(project):
    (text,) = formulas(project, "shapes:symbolic")
    assert "0.30000000000000004" in text
    value = parse(text, names=["x0", "E"]).evaluate(np.array([[0.0, 2.0]]))
    assert value == pytest.approx(2 * 6.674e-11 * np.e, rel=1e-15, abs=0)


def test_a_function_that_returns_none_is_invalid(project):
    with runner_for("shapes:silent", project, in_process=True) as runner:
        result = runner.fit(problem())
    assert result.status == "invalid"
    assert "not None" in result.message


def test_version_and_dialect_are_passed_on(project):
    with runner_for("shapes.py:Named", project) as runner:
        assert runner.load().version == "1.2"
        assert runner.fit(problem()).dialect == {"base": "operon", "operators": {"f(a)": "a"}}


def test_a_file_can_import_its_neighbours_and_read_its_data(project):
    write(project / "lib" / "__init__.py", "")
    write(project / "lib" / "law.py", "LAW = open('law.txt').read()")
    write(project / "law.txt", "x0")
    write(project / "lib" / "json.py", "from .law import LAW\ndef fit(X, y): return LAW")
    write(project / "loose" / "helper.py", "LAW = 'x1'")
    write(project / "loose" / "my-sr.py", "from helper import LAW\ndef fit(X, y): return LAW")
    assert formulas(project, "lib/json.py:fit") == ["x0"]
    assert formulas(project, "loose/my-sr.py:fit") == ["x1"]


def test_the_child_follows_the_parents_path_and_can_spawn_workers(project, monkeypatch):
    source = """
        import multiprocessing
        def law(_): return "x0"
        def fit(X, y):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                return pool.map(law, [0])[0]
        """
    write(project / "src" / "pooled.py", source)
    monkeypatch.syspath_prepend(project / "src")
    assert formulas(project, "pooled:fit", in_process=False) == ["x0"]


def test_a_third_party_registers_through_an_entry_point(project, monkeypatch, request):
    write(project / "acme-1.0.dist-info" / "METADATA", "Name: acme\nVersion: 1.0\n")
    points = "[erbench.regressors]\nacme = shapes:Named\n"
    write(project / "acme-1.0.dist-info" / "entry_points.txt", points)
    monkeypatch.syspath_prepend(project)
    arguments.registered_regressors.cache_clear()
    request.addfinalizer(arguments.registered_regressors.cache_clear)
    assert formulas(project, "acme", in_process=False) == ["7 8.0 1 1"]


def test_a_regressor_can_build_another_from_a_registered_name(project):
    source = """
        from pytest_erbench.adapting import Regressor
        def fit(X, y, random_state):
            return Regressor("inner", {"size": 4}).fit(X, y, random_state, 2.0).formula()
        """
    write(project / "outer.py", source)
    registered = {"outer": "outer:fit", "inner": "shapes.py:function"}
    with runner_for("outer", project, registered=registered) as runner:
        assert runner.fit(problem(seed=3)).formula == "3 2.0 4 1"
    request = problem("2*x0")
    assert Regressor("linear").fit(request.X, request.y, 0, 1.0).predict(request.X).shape == (50,)


@pytest.mark.parametrize(
    ("spec", "params", "message"),
    [
        ("shaeps:Named", [], "no module 'shaeps'.*Did you mean 'shapes'"),
        ("shape.py:Named", [], "there is no file.*Did you mean 'shapes.py'"),
        ("shapes:Nmaed", [], "Did you mean 'Named'"),
        ("shapes:Named", ["szie=1"], "unknown parameter 'szie'. Did you mean 'size'"),
        ("shapes:instance", ["szie=1"], "Did you mean 'size'"),
        ("shapes:function", ["szie=1"], "Did you mean 'size'"),
        ("shapes:silent", ["X=1"], "unknown parameter 'X'"),
        ("shapes:Picky", ["size=1"], "takes none"),
        ("shapes:Needy", [], "Add --regressor-param=depth=VALUE"),
        ("shapes:Picky", [], "ValueError: no licence"),
        ("shapes:Mute", [], "Add `expression"),
        ("shapes:Unfit", [], "no method `fit.*Did you mean 'Fit'"),
        ("shapes:number", [], "of type int"),
        ("shapes:locked", [], "Name its class"),
    ],
)
def test_a_regressor_that_cannot_load_is_misuse(project, spec, params, message):
    with pytest.raises(UsageError, match=message):
        runner_for(spec, project, *params, in_process=True).load()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import no_such_package", 'No module named .no_such_package.(.|\n)*broken.py", line 1'),
        ("def fit(:", 'SyntaxError(.|\n)*broken.py", line 1'),
        ("import sys; sys.exit('need a GPU')", "need a GPU"),
        ("import os; print('bad build'); os.abort()", "SIGABRT(.|\n)*bad build"),
    ],
)
def test_an_import_error_shows_only_the_users_traceback(tmp_path, source, message):
    write(tmp_path / "broken.py", source)
    with pytest.raises(UsageError, match=message) as caught:
        runner_for("broken:fit", tmp_path).load()
    assert "pytest_erbench" not in str(caught.value)
    assert "importlib" not in str(caught.value)


@pytest.mark.parametrize(
    ("action", "message"), [("1 / 0", "ZeroDivisionError"), ("time.sleep(600)", "not ready after")]
)
def test_a_bad_warm_up_is_one_error_and_is_not_tried_again(tmp_path, action, message):
    source = f"""
        import time
        def fit(X, y): return "x0"
        def warm_up():
            with open({str(tmp_path / "tries")!r}, "a") as file:
                file.write("x")
            {action}
        fit.warm_up = warm_up
        """
    write(tmp_path / "cold.py", source)
    runner = runner_for("cold:fit", tmp_path)
    runner.load()
    runner.limits = type(runner.limits)(startup=1)
    for _ in range(2):
        with pytest.raises(UsageError, match=f"cannot warm up regressor 'cold:fit'.*{message}"):
            runner.fit(problem())
    assert (tmp_path / "tries").read_text() == "x"


def test_a_missing_extra_says_what_to_install(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "pysr", None)
    with pytest.raises(UsageError, match=r'pip install "pytest-erbench\[pysr\]"'):
        runner_for("pysr", project, in_process=True).load()


def test_a_secret_is_hidden_in_what_the_regressor_says(tmp_path):
    source = """
        def fit(X, y, api_key):
            print("using", api_key)
            raise ValueError(api_key + " was refused")
        """
    write(tmp_path / "chatty.py", source)
    with runner_for("chatty:fit", tmp_path, "api_key=hunter2") as runner:
        result = runner.fit(problem())
    assert result.output == "using ***\n"
    assert result.message.startswith("ValueError: *** was refused")
