"""What the harness costs, as ratios to plain pytest in the same run. Needs an idle machine."""

import contextlib
import subprocess
import sys
import time
from typing import NamedTuple

import psutil
import pytest

from support.project import Project

GB = 2**30
INSTANT = ("--erbench", "--regressor=timed:instant", "--erbench-json=results.json")
METHODS = """
def instant(X, y):
    return "x0"

def busy(X, y, random_state=None):
    "From 0.1 to 1 s or so of arithmetic, unevenly."
    sum(range(5_000_000 * (1 + random_state % 10)))
    return "x0"
"""
EMPTY = "import pytest\n@pytest.mark.parametrize('n', range({}))\ndef test_empty(n): pass\n"


class Cost(NamedTuple):
    seconds: float
    memory: int
    """The peak resident bytes of the process that was started, without its children."""


@pytest.fixture
def cost(tmp_path, benchmark):
    project = Project(tmp_path)
    project.write("timed.py", METHODS)

    def run(*options):
        started, peak = time.perf_counter(), 0
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:benchmark", *options]
        process = psutil.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        assert process.returncode in (0, 1)
        return Cost(time.perf_counter() - started, peak)

    def measure(reference, subject, empty_tests=0):
        """The cost of both runs; the subject's is the one that pytest-benchmark shows."""
        project.write("test_empty.py", EMPTY.format(empty_tests))
        run(*INSTANT, "--erbench-sample=1")  # compiles the bytecode
        return run(*reference), benchmark.pedantic(run, subject, rounds=1)

    return measure


def report(benchmark, **figures):
    benchmark.extra_info.update(figures)
    print("\n" + ", ".join(f"{name} = {value:.3g}" for name, value in figures.items()))


def test_collecting_10000_equations_costs_at_most_5_times_as_many_empty_tests(cost, benchmark):
    cases = (*INSTANT, "--erbench-suite=synthetic", "--erbench-axis=none", "--collect-only")
    empty, ours = cost(("test_empty.py", "--collect-only"), cases, empty_tests=10_000)
    report(benchmark, ratio=ours.seconds / empty.seconds)
    assert ours.seconds <= 5 * empty.seconds


@pytest.mark.parametrize(
    ("cases", "options"),
    [
        (7200, ("--erbench-suite=feynman", "--erbench-seeds=10")),
        (10_000, ("--erbench-suite=synthetic", "--erbench-axis=none")),
    ],
    ids=["feynman", "each-equation-once"],
)
def test_a_case_costs_at_most_25_empty_tests(cost, benchmark, cases, options):
    empty, ours = cost(("test_empty.py",), (*INSTANT, *options), empty_tests=cases)
    report(benchmark, ratio=ours.seconds / empty.seconds, ms_a_case=1000 * ours.seconds / cases)
    assert ours.seconds <= 25 * empty.seconds


def test_two_workers_are_at_least_1_8_times_as_fast(cost, benchmark):
    serial = ("--erbench", "--regressor=timed:busy", "--erbench-seeds=2")
    one, two = cost(serial, (*serial, "-n", "2"))
    report(benchmark, speed_up=one.seconds / two.seconds)
    assert one.seconds >= 1.8 * two.seconds


def test_100000_misses_cost_at_most_10_times_as_much_as_10000(cost, benchmark):
    misses = (*INSTANT, "--erbench-suite=feynman", "--erbench-sample=100", "--erbench-axis=none")
    small, large = cost(*((*misses, f"--erbench-seeds={n}", "-n", "2") for n in (100, 1000)))
    time_ratio, memory_ratio = large.seconds / small.seconds, large.memory / small.memory
    report(benchmark, time=time_ratio, memory=memory_ratio, controller_gb=large.memory / GB)
    assert time_ratio <= 10
    assert memory_ratio <= 10
    assert large.memory < 1.5 * GB
