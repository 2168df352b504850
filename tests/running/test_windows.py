"""Windows' own Python, under Wine. It has this package installed: see CONTRIBUTING.md."""

import json
import shlex
import subprocess

import psutil
import pytest

from support.project import BASE, LEAN
from support.running import eventually, other_python

pytestmark = pytest.mark.slow

FAULTY = """
import ctypes, faulthandler, os, pathlib, subprocess, sys, time
HERE = pathlib.Path(__file__).parent

def start_helper():
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)", str(HERE)])

def sleeps(X, y, on_candidate):
    on_candidate("x0*x1")
    time.sleep(600)

def hangs(X, y):
    start_helper()
    ctypes.PyDLL("kernel32").Sleep(600_000)

def crashes(X, y):
    start_helper()
    faulthandler._read_null()

def starts(X, y):
    start_helper()
    (HERE / "started").touch()
    raise ValueError("\\u03c0 is not \\u4e09")

def waits(X, y):
    start_helper()
    (HERE / "started").touch()
    time.sleep(600)
"""


@pytest.fixture
def start(project):
    python = shlex.split(other_python("ERBENCH_TEST_WINDOWS_PYTHON"))
    project.write("faulty.py", FAULTY)

    def start(*words):
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        return subprocess.Popen([*python, *words], cwd=project.path, **pipes)

    return start


@pytest.fixture
def grade(start):
    def grade(*options, status=1):
        process = start("-m", "pytest", *LEAN, "--erbench-json=results.json", *options)
        output = process.communicate(timeout=600)[0].decode("cp1252")
        assert process.returncode == status, output
        return output

    return grade


def helpers(project):
    commands = (" ".join(each.info["cmdline"] or ()) for each in psutil.process_iter(["cmdline"]))
    return [text for text in commands if "time.sleep(600)" in text and project.path.name in text]


def test_the_first_run_gives_the_verdicts_of_this_system(project, grade):
    options = ("--erbench", "--regressor=sparse", "--erbench-min-recovery=0")
    grade(*options, "-n2", "--erbench-html=report.html", status=0)
    project.pytest(*options, "--erbench-json=here.json")
    there, here = (
        [(case["id"], case["status"], case["match"]) for case in project.cases(name)]
        for name in ("results.json", "here.json")
    )
    assert there == here
    assert not list(project.path.glob("*.partial")) + list(project.path.glob(".*.lock"))


def test_faults_are_contained(project, grade):
    names = ("sleeps", "hangs", "crashes", "starts")
    regressors = [f"--regressor={name}=faulty:{name}" for name in names]
    grade(*BASE, *regressors, "-k", "product", "--erbench-timeout=5")
    cases = {case["regressor"]: case for case in project.cases()}
    assert [cases[name]["status"] for name in names] == ["ok", "timeout", "crash", "error"]
    assert (cases["sleeps"]["stopped"], cases["sleeps"]["fit_seconds"] < 6.5) == ("clock", True)
    assert "0xc0000005" in cases["crashes"]["reason"]
    assert "\u03c0 is not \u4e09" in cases["starts"]["reason"]
    assert eventually(lambda: not helpers(project))


def test_a_killed_run_leaves_no_process_and_no_lock(project, start, grade):
    options = (*BASE, "--regressor=faulty:waits")
    with start("-m", "pytest", *LEAN, *options, "--erbench-json=results.json") as first:
        try:
            project.wait_for("started")
            assert eventually(lambda: helpers(project))
            assert "another run is writing" in grade(*options, status=4)
        finally:
            first.kill()
    assert eventually(lambda: not helpers(project))
    grade(*BASE, "--regressor=methods:search", status=0)


def test_a_program_is_stopped_at_the_law_that_sympy_finds(project, grade):
    project.write(
        "my dir/fit.py", "import time; print('candidate: x1*x0', flush=True); time.sleep(600)"
    )
    program = r'--regressor=cmd:python "my dir\fit.py" {csv}'
    grade(
        *BASE, program, "-k", "product", "--erbench-stop=found", "--erbench-judge=sympy", status=0
    )
    assert [(case["stopped"], case["match"]) for case in project.cases()] == [("found", "exact")]


def test_the_sympy_judge_keeps_its_limit(start):
    script = (
        "from pytest_erbench import judge\n"
        "print(judge('x0', '9**9**9', [[1, 5]], by='sympy').reason)"
    )
    assert b"timed out after 5 s" in start("-c", script).communicate(timeout=300)[0]


def test_a_lost_case_is_replayed_through_the_shell(project, start, grade):
    regressor = ("--regressor=methods:fixed", "--regressor-param=formula=(x0*x1)^1")
    project.pytest(*BASE, *regressor, "--erbench-baseline=base.json", "--erbench-update-baseline")
    project.write("methods.py", "def fixed(X, y, formula): return 'x0'")
    output = grade(*BASE, *regressor, "--erbench-baseline=base.json", "--erbench-gate=strict")
    assert project.results()["gate"]["verdict"] == "failed"
    replay = next(line for line in output.splitlines() if "pytest --erbench" in line)
    command = f"python -m {replay[replay.index('pytest') :]} --erbench-json=again.json"
    start("-c", f"import os; os.system({command!r})").communicate(timeout=300)
    again = project.results("again.json")
    assert json.dumps(again["settings"]).count("(x0*x1)^1") == len(again["cases"]) == 1
