"""The literature's rule, faults and all, and the process that it runs in."""

import subprocess
import sys
import time

import psutil
import pytest

from pytest_erbench import judge
from pytest_erbench.judging import sympy_judge
from pytest_erbench.judging.sympy_rule import apply_rule


@pytest.mark.parametrize(
    ("truth", "formula", "match"),
    [
        ("x0*x1", "1.0004*x1*x0 + 0.00009*x0", "exact"),
        ("sin(x0)**2", "1 - cos(x0)**2", "exact"),
        ("sin(2*pi*x0)", "sin(6.283185307*x0)", "exact"),
        ("exp(-x0**2/2)/sqrt(2*pi)", "0.28209479*sqrt(2)*exp(-x0**2/2)", "exact"),
        ("3*sin(x0)*cos(x0)/(4*pi)", "0.23873241*sin(x0)*cos(x0)", "exact"),
        ("sin(123.4*x0)", "sin(123.401*x0)", "exact"),  # about three digits are kept
        ("sin(123.4*x0)", "sin(124.4*x0)", "none"),
        ("x0*x1", "x0*x1 + 2.5", "offset"),
        ("x0*x1", "-3*x0*x1", "scale"),
        ("x0*x1", "2*x0*x1 + 1", "none"),
        ("x0*x1", "0", "none"),
        ("x0*x1", "1/0", "none"),
        ("x0/x1", "guarded_div(x0, x1, 0.001, 1)", "exact"),
        ("x0*x1", "0.00005*x0*x1", "none"),  # rounding erases the constant
    ],
)
def test_the_rule(truth, formula, match):
    assert apply_rule(truth, formula)[0] == match


def by_sympy(truth, formula):
    return judge(truth, formula, [[1, 5], [1, 5]], by="sympy")


def test_a_timeout_is_undecided_and_costs_only_that_pair(monkeypatch):
    monkeypatch.setattr(sympy_judge, "_SECONDS", 0.2)
    stalled = by_sympy("x0", "x0 + 9**9**9")
    assert (stalled.match, stalled.recovered) == ("undecided", False)
    assert "timed out after 0.2 s" in stalled.reason
    monkeypatch.setattr(sympy_judge, "_SECONDS", 60)
    assert by_sympy("x0", "2*x0").match == "scale"
    assert "ZeroDivisionError" in by_sympy("x0", "Mod(1, 0)").reason


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
def test_a_busy_process_keeps_its_limit_when_its_parent_is_killed():
    script = (
        "from pytest_erbench import judge; from pytest_erbench.judging import sympy_judge\n"
        "sympy_judge._SECONDS = 5\n"
        "for formula in 'x0', '9**9**9':\n"
        "    judge('x0', formula, [[1, 5]], by='sympy'); print(flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        try:
            parent.stdout.readline()
            (worker,) = psutil.Process(parent.pid).children()
            idle = worker.cpu_times().user
            wait_until(lambda: worker.cpu_times().user > idle + 0.1)
        finally:
            parent.kill()
    wait_until(lambda: has_ended(worker))


@pytest.mark.slow
def test_a_process_that_is_killed_costs_no_verdict():
    assert by_sympy("x0", "x0")
    for child in psutil.Process().children():
        if child.status() != psutil.STATUS_ZOMBIE and "sympy_rule" in child.cmdline()[-1]:
            child.kill()
            killed = child
    assert by_sympy("x0*x1", "x1*x0").recovered
    assert has_ended(killed)
