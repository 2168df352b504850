"""A user's folder, in which tests run pytest as the user would."""

import contextlib
import io
import json
import os
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass

import pytest

SUITE = """
[[equation]]
id = "product"
formula = "a*b"
description = "An area"
variables = { a = [1, 5], b = [1, 5] }

[[equation]]
id = "sum"
formula = "a + b"
variables = { a = [1, 5], b = [1, 5] }

[[equation]]
id = "I.1"
formula = "a/b"
variables = { a = [1, 5], b = [1, 5] }
"""

METHODS = """
import itertools
import numpy as np

def search(X, y):
    "Recovers all three laws of the test suite, from any columns."
    errors = {
        f"x{i} {sign} x{j}": np.abs(apply(X[:, i], X[:, j]) - y).mean()
        for i, j in itertools.permutations(range(X.shape[1]), 2)
        for sign, apply in (("*", np.multiply), ("+", np.add), ("/", np.divide))
    }
    return min(errors, key=errors.get)

def product(X, y):
    return "x0*x1"

def fixed(X, y, formula):
    return formula
"""

# These plugins cost more than the runs that most tests make: one collects garbage at each exit.
UNUSED = ["-pno:unraisableexception", "-pno:anyio", "-pno:hypothesispytest"]
# Rewriting the plugins' assertions is a fifth of a short run with xdist workers.
LEAN = [*UNUSED, "-pno:benchmark", "--assert=plain"]
BASE = ("--erbench", "--erbench-suite=tiny.toml", "--erbench-axis=none")


@dataclass
class Run:
    status: int
    output: str

    @property
    def last_line(self):
        return self.output.strip().splitlines()[-1]


class Project:
    def __init__(self, path):
        self.path = path
        self.write("tiny.toml", SUITE)
        self.write("methods.py", METHODS)

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def pytest(self, *args, folder=".", benchmark=False):
        """In this process, which saves a second of imports for each run."""
        output = io.StringIO()
        with (
            contextlib.chdir(self.path / folder),
            contextlib.redirect_stdout(output),
            contextlib.redirect_stderr(output),
        ):
            options = UNUSED if benchmark else LEAN
            status = pytest.main([*options, "-pno:faulthandler", *args])
        return Run(int(status), output.getvalue())

    def grade(self, regressor, *args):
        """The base condition of the tiny suite, into results.json."""
        return self.pytest(*BASE, f"--regressor={regressor}", "--erbench-json=results.json", *args)

    def spawn(self, *args, **options):
        return subprocess.Popen(
            [sys.executable, "-m", "pytest", *LEAN, *args],
            cwd=self.path,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            **options,
        )

    def run(self, *args, **options):
        process = self.spawn(*args, **options)
        output, _ = process.communicate(timeout=300)
        return Run(process.returncode, output)

    def results(self, name="results.json"):
        return json.loads((self.path / name).read_text())

    def cases(self, name="results.json"):
        return self.results(name)["cases"]

    def by_equation(self, name="results.json"):
        return {case["equation"]: case for case in self.cases(name)}

    def verdicts(self, name="results.json"):
        """Everything in the records that must not depend on how the run was made."""
        times = dict.fromkeys(["fit_seconds", "cpu_seconds", "found_seconds"])
        return [case | times for case in self.cases(name)]

    def wait_for(self, name):
        deadline = time.monotonic() + 120
        while not (self.path / name).exists():
            assert time.monotonic() < deadline, f"{name} never appeared"
            time.sleep(0.02)


@contextlib.contextmanager
def isolated_imports(path):
    """Forget the modules of this folder, so that the next test can reuse their names."""
    search_path, environment = list(sys.path), dict(os.environ)
    try:
        yield
    finally:
        sys.path[:] = search_path
        os.environ.clear()
        os.environ.update(environment)
        for name, module in list(sys.modules.items()):
            if str(vars(module).get("__file__") if module else "").startswith(str(path)):
                del sys.modules[name]
