"""The tables of docs/ci.md and docs/statistics.md. Run with `-s` to see them."""

from __future__ import annotations

import time

import numpy as np
import pytest

from pytest_erbench.engine.saving import summarize
from pytest_erbench.gate import Gate
from pytest_erbench.reports.gate_text import gate_lines
from pytest_erbench.reports.report import summary_lines
from support.gating import OperonGate, baseline_of, made_up_cases, run_within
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


# The least chance of failing half_budget, little_crossover, and within 20 fits a useless method.
WITHIN_A_BUDGET = {
    OperonGate(seeds=8): (0.85, 0.75, 0.99),
    OperonGate(seeds=1): (0.7, 0.6, 0.99),
    OperonGate(seeds=8, against=True): (0.7, 0.5, 0.95),
    OperonGate(seeds=0, against=True): (0.02, 0.02, 0.99),
    OperonGate(seeds=0, against=True, budget=150): (0.9, 0.8, 0.99),
}


@pytest.mark.parametrize(("gate", "least"), WITHIN_A_BUDGET.items(), ids=str)
def test_operon_within_a_budget(benchmark, gate, least):
    versions = ["base", "no_exp", "half_budget", "little_crossover", "nothing"]
    trials = 1000 if gate == OperonGate() else 300
    tallies = benchmark.pedantic(gate.simulate, (versions, trials), rounds=1)
    print(f"\n{gate}, {trials} trials")
    for version, tally in tallies.items():
        print(f"  {version:17}{tally['failed'] / trials:7.1%} in {tally['fits'] / trials:.0f} fits")
    base, no_exp, half, crossover, _ = (tally["failed"] / trials for tally in tallies.values())
    quickly = tallies["nothing"]["failed_within_20"] / trials
    print(f"  nothing fails within 20 fits: {quickly:.1%}")
    assert max(base, no_exp) <= 0.05
    assert all(np.array([half, crossover, quickly]) >= least)


@pytest.mark.parametrize("fault_rate", [0.01, 0.1])
@pytest.mark.parametrize("budget", [None, 50], ids=["whole run", "budget"])
def test_false_alarms_of_all_tests_together(benchmark, budget, fault_rate):
    """An unchanged method that misses, crashes, and needs more or fewer evaluations by luck."""
    rng, cases, trials = np.random.default_rng(0), made_up_cases(12, seeds=8), 400

    def method(case):
        if rng.random() < fault_rate:
            return {"status": "crash"}
        recovered = bool(rng.random() < min(1.3 - case.equation.complexity / 10, 0.97))
        needed = int(rng.lognormal(8, 1)) if recovered else None
        formula = f"{rng.random()}*x0*x1"
        return {
            "recovered": recovered,
            "found_evaluations": needed,
            "trace": [],
            "formula": formula,
        }

    def fails():
        gate = Gate(baseline=baseline_of(cases, method))
        if budget is None:
            return not gate.decide(baseline_of(cases, method)).passed
        return not run_within(budget, gate, cases, method)[0].passed

    share = benchmark.pedantic(lambda: np.mean([fails() for _ in range(trials)]), rounds=1)
    print(f"\nbudget {budget}, faults {fault_rate:.0%}: {share:.1%} false alarms")
    assert share <= 0.05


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
