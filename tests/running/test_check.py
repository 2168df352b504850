"""`erbench check`, on regressors that are each wrong in one way."""

import pytest

from pytest_erbench.cli.main import main
from pytest_erbench.engine.check import check_regressor
from pytest_erbench.engine.pytest_ini import pytest_pythonpath
from support.running import runner_for, write

PLANTED = """
    import os
    import time
    import numpy as np

    class Sound:
        def __init__(self, random_state=None, time_limit=None):
            self.weight = np.random.default_rng(random_state).uniform(1, 2)
        def fit(self, X, y):
            self.last = X.shape[1] - 1
        def expression(self):
            return f"{self.weight}*x{self.last}"
        def predict(self, X):
            return self.weight * X[:, -1]

    class DrawsOnImport(Sound):
        weight = np.random.default_rng().uniform(1, 2)
        def __init__(self): ...

    class Unreadable(Sound):
        def expression(self):
            return "cub(x0)"

    class BadCandidate(Sound):
        def candidates(self):
            return ["x0", "x0 +"]

    class CountsFromOne(Sound):
        def expression(self):
            return f"{self.weight}*X{self.last + 1}"

    class Unscaled(Sound):
        def predict(self, X):
            return 3 * super().predict(X) + 2

    class FlipsACoin(Sound):
        def __init__(self):
            self.weight = 1 + os.urandom(1)[0] % 2

    class Centres(Sound):
        def fit(self, X, y):
            y -= y.mean()
            super().fit(X, y)

    class NeedsTwo(Sound):
        def fit(self, X, y):
            X[:, 1]
            super().fit(X, y)

    class SingleDigits(Sound):
        def fit(self, X, y):
            self.last = "0123456789"[X.shape[1] - 1]

    class BadPredict(Sound):
        def predict(self, X):
            return X[:3]

    class Endless(Sound):
        def fit(self, X, y):
            time.sleep(600)

    class EndlessWithCandidates(Sound):
        def fit(self, X, y, on_candidate):
            on_candidate("x0")
            time.sleep(600)

    class Counting(Sound):
        counts, formulas = (1, 2), ("x0", "2*x0")
        def __init__(self, max_evaluations=None):
            self.weight, self.evaluations_ = 1, max_evaluations or 1000
        def fit(self, X, y, on_candidate):
            super().fit(X, y)
            list(map(on_candidate, self.formulas, self.counts))

    class CountsEachRound(Counting):
        counts = (2, 1)

    class ReportsTrees(Counting):
        formulas = ("Node[x0", "x0")

    class IgnoresBudget(Counting):
        def __init__(self, max_evaluations=None):
            super().__init__()

    class OneGeneration(IgnoresBudget):
        counts = (1000,)

    class Narrow(Sound):
        def fit(self, X, y):
            if X.shape[1] > 3:
                raise NotImplementedError("three columns at most")
            super().fit(X, y)

    class BlackBox(Sound):
        expression = None

    class Named(Sound):
        def fit(self, X, y, variable_names):
            self.name = variable_names[-1]
        def expression(self):
            return f"{self.weight}*{self.name}"
    """


@pytest.fixture
def project(pytester):
    write(pytester.path / "src" / "planted.py", PLANTED)
    write(pytester.path / "pytest.ini", "[pytest]\npythonpath = src")
    return pytester.path / "src"


@pytest.mark.parametrize(
    ("name", "check", "words"),
    [
        ("Unreadable", "the formula parses", "cub"),
        ("BadCandidate", "the formula parses", "x0 +"),
        ("CountsFromOne", "the formula parses", "count from 1"),
        ("Unscaled", "the formula agrees with predict", "raw units"),
        ("FlipsACoin", "the same seed repeats", "random_state"),
        ("DrawsOnImport", "the same seed repeats", "in a new process"),
        ("Centres", "the inputs are not changed", "copy"),
        ("NeedsTwo", "it fits one column", "IndexError"),
        ("SingleDigits", "it fits twelve columns", "X.shape[1]"),
        ("BadPredict", "the optional methods work", "shape (50,)"),
        ("Endless", "the time limit is kept", "time_limit"),
        ("EndlessWithCandidates", "the time limit is kept", "time_limit"),
        ("CountsEachRound", "on_candidate gets formulas and running counts", "fell from 2 to 1"),
        ("ReportsTrees", "on_candidate gets formulas and running counts", "Node[x0"),
        ("IgnoresBudget", "max_evaluations is kept", "used 1,000 of 250"),
    ],
)
@pytest.mark.slow
def test_each_fault_fails_its_own_check_alone(project, name, check, words):
    needs_child = name.startswith("Endless") or name in (
        "DrawsOnImport",
        "NeedsTwo",
        "SingleDigits",
    )
    timeout = 0.3 if name.startswith("Endless") else 30
    with runner_for(
        f"planted:{name}", project, in_process=not needs_child, timeout=timeout
    ) as runner:
        (failure,) = [outcome for outcome in check_regressor(runner) if outcome.status == "fail"]
    assert failure.name == check
    assert failure.fix
    assert words in failure.found + failure.fix


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["planted:Counting"], 0, "11 passed, 0 failed, 0 skipped"),
        (["planted:OneGeneration"], 0, "too short to tell"),
        (["planted:Narrow"], 0, "(unsupported: NotImplementedError: three columns at most)"),
        (["planted:CountsFromOne", "--regressor-dialect=operon"], 0, "9 passed"),
        (["planted:Named", "--hints"], 0, "9 passed"),
        (["planted:BlackBox"], 0, "never recovers"),
        (["planted:Centres"], 1, "FAIL  the inputs are not changed"),
        (["sparse", "--regressor-param=max_term=2"], 4, "Did you mean 'max_terms'"),
        (["sparse", "--timeout=nan"], 4, "number above 0"),
        (["spares"], 4, "Did you mean 'sparse'"),
    ],
)
@pytest.mark.usefixtures("project")
@pytest.mark.slow
def test_the_command(capsys, arguments, status, words):
    assert main(["check", *arguments]) == status
    assert words in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = ['src', 'my lib']"),
        ("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = \"src 'my lib'\""),
        ("pyproject.toml", "[tool.pytest]\npythonpath = ['src', 'my lib']"),
        ("pytest.toml", "[pytest]\npythonpath = ['src', 'my lib']"),
        ("tox.ini", "[pytest]\nlog_format = %(message)s\npythonpath =\n  src\n  'my lib'"),
        ("setup.cfg", "[tool:pytest]\npythonpath = src 'my lib'"),
    ],
)
def test_pythonpath_is_read_wherever_pytest_reads_it(tmp_path, name, text):
    write(tmp_path / name, text)
    write(tmp_path / "inner" / "tox.ini", "[tox]")
    assert pytest_pythonpath(tmp_path / "inner") == [f"{tmp_path}/src", f"{tmp_path}/my lib"]
