"""Runners and small problems, for the tests of the runner and the adapters."""

import os
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from pytest_erbench import parse
from pytest_erbench.running.arguments import resolve_regressors
from pytest_erbench.running.runner import FitRequest, Limits, Runner

FAULTY = Path(__file__).with_name("faulty.py")


def runner_for(
    spec, directory, *params, python=None, in_process=False, registered=None, notify=None, **limits
):
    (resolved,) = resolve_regressors([spec], params, [python] if python else [], registered)
    return Runner(resolved, Limits(**limits), directory, in_process, notify)


def problem(law="x0*x1", columns=2, rows=50, seed=1, noise=0.0, **hints):
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 5, (rows, columns))
    y = parse(law).evaluate(X)
    y = y + noise * np.sqrt(np.mean(y**2)) * rng.standard_normal(rows)
    return FitRequest(X, y, seed, rng.uniform(1, 5, (30, columns)), **hints)


def values_of(result, request, text=None):
    """The formula, or another text in its dialect, on the request's probe."""
    formula = parse(text or result.formula, request.X.shape[1], dialect=result.dialect)
    return formula.evaluate(request.probe)


def write(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(source))
    return path


@pytest.fixture(autouse=True)
def forget_imports(tmp_path, monkeypatch):
    """Undo what an in-process regressor imported from the test's folder."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    before = set(sys.modules)
    yield
    for name in set(sys.modules) - before:
        if str(tmp_path) in (getattr(sys.modules[name], "__file__", None) or ""):
            del sys.modules[name]


def other_python(variable):
    """The command of a separate environment, which CI names in this variable."""
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set: see CONTRIBUTING.md")
    return os.environ[variable]


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
