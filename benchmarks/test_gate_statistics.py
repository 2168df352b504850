"""The tables of docs/ci.md and docs/comparing.md. Run with `-s` to see them."""

from __future__ import annotations

import time

import numpy as np
import pytest

from pytest_erbench.analysis.gate import Gate
from pytest_erbench.analysis.summary import summarize
from pytest_erbench.reports.gate_text import gate_lines
from pytest_erbench.reports.terminal import summary_lines
from support.records import make_records, make_results
from support.simulation import Scenario, alarm_rate, coverage

TRIALS = 2000
# Equations, cases of each, and how they hang together; then the least power.
SHAPES = {
    (300, 1, 0): 0.9,
    (50, 6, 0): 0.9,
    (50, 6, 0.7): 0.45,
    (50, 6, 1): 0.2,
    (12, 6, 0): 0.25,
    (12, 6, 1): 0.02,
}


def measure(benchmark, function, scenario):
    share = benchmark.pedantic(function, (scenario, TRIALS), rounds=1)
    benchmark.extra_info["share"] = share
    print(f"\n{function.__name__} {share:6.1%}  {scenario}")
    return share


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_false_alarms(benchmark, shape):
    assert measure(benchmark, alarm_rate, Scenario(*shape)) <= 0.05


@pytest.mark.parametrize(("shape", "least"), SHAPES.items(), ids=str)
def test_a_drop_of_15_points(benchmark, shape, least):
    assert measure(benchmark, alarm_rate, Scenario(*shape, drop=0.15)) >= least


def test_a_drop_on_one_axis(benchmark):
    assert measure(benchmark, alarm_rate, Scenario(50, 6, drop=0.45, axis="noise")) >= 0.9


@pytest.mark.parametrize("equations", [1, 3, 12, 100])
def test_coverage(benchmark, equations):
    def coverages():
        return [
            coverage(Scenario(equations, 6, together, rate), TRIALS)
            for together in (0, 0.7, 1)
            for rate in (0.02, 0.1, 0.3, 0.5, 0.8)
        ]

    shares = benchmark.pedantic(coverages, rounds=1)
    print(f"\n{equations} equations: mean {np.mean(shares):.1%}, least {min(shares):.1%}")
    assert np.mean(shares) >= 0.95
    # Counts are discrete, so Wilson's interval dips at some rates, and most on a single draw.
    assert min(shares) >= (0.9 if equations > 1 else 0.79)


def test_closing_a_run_takes_linear_time(benchmark):
    def seconds(equations):
        rng = np.random.default_rng(0)
        old, new = (make_results(make_records(rng.random((equations, 10)) < 0.5)) for _ in "12")
        start = time.process_time()
        summarize(new)
        summary_lines(new)
        gate_lines(Gate(baseline=old).decide(new), new)
        return time.process_time() - start

    small, large = benchmark.pedantic(lambda: (seconds(1000), seconds(10_000)), rounds=1)
    print(f"\n10,000 cases: {small:.2f} s; 100,000 cases: {large:.2f} s")
    assert large / small < 20  # quadratic work would give 100; the rest is the processor's cache
