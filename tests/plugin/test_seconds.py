"""`--erbench-seconds`: a budget in time, which a method can tell from a timeout."""

import pytest

import pytest_erbench as erbench

TOLD = """
def told(X, y, time_limit, max_seconds=-1):
    return f"{time_limit}*x0 + {max_seconds}"

class Timed:
    time_limit, max_seconds = 1, None
    def fit(self, X, y): pass
    def expression(self): return told(None, None, self.time_limit, self.max_seconds)

instance = Timed()
"""
ONE = "--erbench-sample=1"


@pytest.mark.parametrize(
    ("regressor", "flags", "formula", "timeout"),
    [
        ("told", ["--erbench-seconds=100"], "100.0*x0 + 100.0", 125),
        ("told", ["--erbench-seconds=10", "--erbench-timeout=60"], "10.0*x0 + 10.0", 60),
        ("told", [], "4.0*x0 + -1", 5),
        ("instance", ["--erbench-seconds=100"], "100.0*x0 + 100.0", 125),
    ],
)
def test_the_budget_reaches_the_method_and_its_replay(project, regressor, flags, formula, timeout):
    project.write("timed.py", TOLD)
    project.write("pytest.ini", "[pytest]\nerbench_timeout = 5")
    run = project.grade(f"timed:{regressor}", ONE, "--erbench-in-process", *flags)
    assert project.cases()[0]["formula"] == formula
    assert project.results()["settings"]["timeout"] == timeout
    assert all(flag in run.output for flag in flags)


def test_a_timeout_below_the_budget_is_refused():
    with pytest.raises(erbench.UsageError, match="before its budget of 100 seconds"):
        erbench.run("sparse", seconds=100, timeout=60)
