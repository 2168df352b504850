"""Regressors in other environments and other languages."""

import sys
import venv

import numpy as np
import pytest

from pytest_erbench import judge
from pytest_erbench.errors import UsageError
from support import searching
from support.running import (
    FAULTY,
    forget_imports,  # noqa: F401
    other_python,
    problem,
    runner_for,
    values_of,
    write,
)

PROPORTION = """
    BEGIN { FS = "," }
    NR == 1 { print "header", $0, "seed", seed, "limit", limit; next }
    { above += $1 * $2 * $3; below += ($1 * $2) ^ 2 }
    END { printf "%.17g*x0*x1\\n\\n", above / below; print "done" > "/dev/stderr" }
    """


@pytest.fixture
def bare_python(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    return "env/bin/python"


@pytest.fixture
def numpy_python(tmp_path, bare_python):
    """An environment with NumPy and nothing else."""
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    home = type(tmp_path)(np.__file__).parent
    for folder in (home, home.with_name("numpy.libs")):
        (packages / folder.name).symlink_to(folder)
    return bare_python


def test_another_environment_needs_only_numpy_and_sees_none_of_ours(tmp_path, numpy_python):
    source = """
        from importlib.util import find_spec
        from erbench_adapters.builtin.sparse import Sparse
        class Mine(Sparse):
            def details(self):
                return {name: find_spec(name) is not None for name in ("pytest", "sympy", "psutil")}
        """
    write(tmp_path / "mine.py", source)
    with runner_for("mine:Mine", tmp_path, python=numpy_python) as runner:
        result = runner.fit(problem("3*x0/x1"))
    assert judge("3*x0/x1", result.formula, [[1, 5]] * 2).match == "exact"
    assert result.details == {"pytest": False, "sympy": False, "psutil": False}


def test_a_package_missing_there_is_one_error(tmp_path, numpy_python):
    with pytest.raises(UsageError, match="under `env/bin/python`: pyoperon is not installed"):
        runner_for("operon", tmp_path, python=numpy_python).load()


@pytest.mark.parametrize(
    ("python", "message"),
    [
        ("env/bin/python", "NumPy is not installed"),
        ("env/bin/pyhton", "No such file.*pyhton.*Check --regressor-python"),
        ("./env", "Permission denied"),
        ("sh -c 'echo no such env; exit 3'", "exited with code 3(.|\n)*no such env"),
        ("sh -c 'sleep 600'", "not ready after 2 s"),
    ],
)
@pytest.mark.usefixtures("bare_python")
@pytest.mark.slow
def test_a_bad_interpreter_is_one_error(tmp_path, python, message):
    with pytest.raises(UsageError, match=message):
        runner_for("linear", tmp_path, python=python, startup=2 if "sleep" in python else 60).load()


def test_a_noisy_launcher_hides_neither_answers_nor_signals(tmp_path):
    launcher = f"""sh -c 'echo activating; "$0" "$@"; exit 1' {sys.executable}"""
    with runner_for(f"{FAULTY}:Faulty", tmp_path, python=launcher) as runner:
        assert runner.fit(problem()).formula == "x0*x1"
        assert "SIGABRT" in runner.fit(problem(description="aborts")).message


def test_another_interpreter_cannot_run_in_process(tmp_path):
    with pytest.raises(UsageError, match="Drop --regressor-python"):
        runner_for("linear", tmp_path, python="python", in_process=True)


@pytest.mark.slow
def test_python_38_with_numpy_1(tmp_path):
    python = other_python("ERBENCH_TEST_OLD_PYTHON")
    source = """
        import importlib, pkgutil, sys
        import erbench_adapters, numpy
        from pytest_erbench import parse
        for module in pkgutil.iter_modules(erbench_adapters.__path__):
            importlib.import_module("erbench_adapters." + module.name)
        def fit(X, y):
            print(sys.version[:3], numpy.__version__[0])
            return parse("x0*x1")
        """
    write(tmp_path / "old.py", source)
    with runner_for("old:fit", tmp_path, python=python) as runner:
        result = runner.fit(problem())
    assert (result.formula, result.output) == ("x0*x1", "3.8 1\n")
    for spec in ("sparse", "cmd:echo x0*x1"):
        with runner_for(spec, tmp_path, python=python) as runner:
            result = runner.fit(problem())
        assert judge("x0*x1", result.formula, [[1, 5]] * 2).match == "exact"
    with runner_for(f"{FAULTY}:Faulty", tmp_path, python=python) as runner:
        assert runner.fit(problem(description="prints")).output.endswith("native\n\ufffd\n")
        assert "no luck" in runner.fit(problem(description="raises")).message
        assert "SIGSEGV" in runner.fit(problem(description="segfaults")).message
    with runner_for(f"{searching.__file__}:Searching", tmp_path, python=python) as runner:
        result = runner.fit(problem(description="finds_and_stalls"), lambda text, *_: "*" in text)
    assert (result.formula, result.stopped, len(result.trace)) == ("x0*x1", "found", 2)


def test_a_program_in_another_language(tmp_path):
    write(tmp_path / "my fit.awk", PROPORTION)
    spec = "cmd:awk -v seed={seed} -v limit={time_limit} -f 'my fit.awk' {csv}"
    with runner_for(spec, tmp_path, timeout=10) as runner:
        request = problem("1.2345678901234e-9*x0*x1", seed=42)
        result = runner.fit(request)
        hinted = runner.fit(problem(variable_names=["y", "v"]))
    expected = 1.2345678901234e-9 * request.probe.prod(axis=1)
    np.testing.assert_allclose(values_of(result, request), expected, rtol=1e-14)
    assert "header x0,x1,y seed 42 limit 8\n" in result.output
    assert "done\n" in result.output
    assert "header y,v,y_ " in hinted.output


def run_program(tmp_path, command, *params, **hints):
    with runner_for(f"cmd:{command}", tmp_path, *params, in_process=True) as runner:
        return runner.fit(problem(**hints))


def test_no_shell_reads_the_command_or_its_values(tmp_path):
    params = ("word=a b", "dialect=operon")
    result = run_program(
        tmp_path, "echo $HOME; * {word} {description}", *params, description="{csv}"
    )
    assert (result.formula, result.dialect) == ("$HOME; * a b {csv}", "operon")


@pytest.mark.parametrize(
    ("script", "status", "message"),
    [
        ("echo x0; exit 2", "error", "fit.sh exited with code 2"),
        ("kill -TERM $$", "crash", "SIGTERM"),
        ("read line; echo", "invalid", "printed nothing"),
    ],
)
def test_a_failing_program_costs_its_case(tmp_path, script, status, message):
    write(tmp_path / "fit.sh", f"#!/bin/sh\n{script}\n").chmod(0o755)
    result = run_program(tmp_path, "./fit.sh {csv}")
    assert (result.status, result.formula) == (status, None)
    assert message in result.message


@pytest.mark.parametrize(
    ("command", "params", "message"),
    [
        ("no-such-program {csv}", [], "no program 'no-such-program'"),
        ("./plain.sh", [], "not executable"),
        ("echo --data={cvs}", [], "placeholder 'cvs'. Did you mean 'csv'"),
        ("echo {depth}", ["dpeth=2"], "Did you mean 'depth'"),
    ],
)
def test_a_bad_command_is_misuse(tmp_path, command, params, message):
    write(tmp_path / "plain.sh", "echo x0")
    with pytest.raises(UsageError, match=message):
        run_program(tmp_path, command, *params)
