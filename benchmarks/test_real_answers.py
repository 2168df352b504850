"""What a case costs when the answers are Operon's own, as a ratio to an empty pytest test.

Operon is fitted once, which takes a few minutes, and pytest's cache keeps what it said. The timed
run replays that at no cost, so all that is left is ours. No two cases have the same answer.
"""

import os
import subprocess
import sys

import numpy as np
import pytest

from support.project import Project

EQUATIONS = 50
CASES = 6 * EQUATIONS  # Each is run under the default conditions.
EMPTY_TESTS = 20 * CASES  # Then both runs take about as long.
FEYNMAN = ("--erbench", "--erbench-suite=feynman", "--erbench-json=results.json")
METHODS = """
import pickle
from pathlib import Path

from erbench_adapters.libraries.operon import Operon

class Recorded:
    dialect = "operon"

    def __init__(self, folder, random_state):
        self.file, self.seed = Path(folder, f"{random_state}.pickle"), random_state

    def fit(self, X, y, on_candidate):
        if self.file.exists():
            raise NotImplementedError("it is recorded already")
        self.trace = []
        self.model = Operon(random_state=self.seed, max_evaluations=30_000)
        self.model.fit(X, y, lambda *candidate, **more: self.trace.append((candidate, more)))

    def expression(self):
        return self.model.expression()

    def predict(self, X):
        said = self.expression(), self.model.candidates(), self.model.predict(X), self.trace
        self.file.write_bytes(pickle.dumps(said))
        return said[2]

class Front:
    dialect = "operon"

    def __init__(self, folder, random_state):
        self.file = Path(folder, f"{random_state}.pickle")

    def fit(self, X, y):
        self.formula, self.front, self.predicted, self.trace = pickle.loads(self.file.read_bytes())

    def expression(self):
        return self.formula

    def candidates(self):
        return self.front

    def predict(self, X):
        return self.predicted

class FrontAndTrace(Front):
    def fit(self, X, y, on_candidate):
        super().fit(X, y)
        for candidate, more in self.trace:
            on_candidate(*candidate, **more)
"""
EMPTY = "import pytest\n@pytest.mark.parametrize('n', range({}))\ndef test_empty(n): pass\n"


def cpu_seconds(project, *runs):
    """Of each pytest run, with its children. They run side by side, so under the same load."""
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:benchmark", "-p", "no:cacheprovider"]
    started = [
        subprocess.Popen([*command, *options], cwd=project.path, stdout=subprocess.DEVNULL)
        for options in runs
    ]
    seconds = []
    for process in started:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        assert process.returncode in (0, 1)
        seconds.append(usage.ru_utime + usage.ru_stime)
    return np.array(seconds)


@pytest.fixture
def replay(tmp_path, pytestconfig):
    """Measures a regressor of METHODS, in ms a case and in empty tests, both without start-up."""
    pytest.importorskip("pyoperon")
    project, folder = Project(tmp_path), pytestconfig.cache.mkdir("operon-answers")
    project.write("replayed.py", METHODS)
    options = (*FEYNMAN, f"--regressor-param=folder={folder}")
    sample = f"--erbench-sample={EQUATIONS}"
    cpu_seconds(project, (*options, sample, "--regressor=replayed:Recorded"))
    project.write("test_one.py", EMPTY.format(1))
    project.write("test_many.py", EMPTY.format(EMPTY_TESTS))

    def measure(name):
        run = (*options, f"--regressor=replayed:{name}")
        one = cpu_seconds(
            project, (*run, "--erbench-sample=1", "--erbench-axis=none"), ["test_one.py"]
        )
        many = cpu_seconds(project, (*run, sample), ["test_many.py"])
        case, test = ((many - one) / [CASES - 1, EMPTY_TESTS - 1]).tolist()
        records = project.cases()
        assert len(records) == CASES
        assert all(record["front"] and record["formula_complexity"] for record in records)
        return {"ms a case": round(1000 * case, 1), "empty tests": round(case / test, 1)}

    return measure


@pytest.mark.parametrize(("name", "most"), [("Front", 25), ("FrontAndTrace", 30)])
def test_a_case_with_real_answers_costs_few_empty_tests(replay, benchmark, name, most):
    """SymPy's count of the operators is a third of the cost, since it is slow on decimals."""
    figures = benchmark.pedantic(replay, (name,), rounds=1)
    benchmark.extra_info.update(figures)
    print(f"\n{name}: {figures}")
    assert figures["empty tests"] <= most
