"""The tables of docs/ci.md and docs/statistics.md. Run with `-s` to see them."""

from __future__ import annotations

import random
import time
from dataclasses import replace

import numpy as np
import pytest

from pytest_erbench.engine.saving import summarize
from pytest_erbench.gate import Gate, with_verdict
from pytest_erbench.reports.report import summary_lines
from support.gating import MeasuredGate, baseline_of, made_up_cases, measured, run_within
from support.records import make_records, make_results
from support.simulation import Scenario, coverage, verdict_rates

TRIALS = 500
# Equations, cases of each, and how they hang together; then the least power.
SHAPES = {
    (300, 1, 0): 0.9,
    (50, 6, 0): 0.9,
    (50, 6, 0.7): 0.45,
    (50, 6, 1): 0.2,
    (12, 6, 0): 0.25,
    (12, 6, 1): 0.02,
}


def measure(benchmark, scenario):
    shares = benchmark.pedantic(verdict_rates, (scenario, TRIALS), rounds=1)
    print(f"\nfailed {shares['failed']:.1%}, inconclusive {shares['inconclusive']:.1%}: {scenario}")
    return shares["failed"]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_false_alarms(benchmark, shape):
    assert measure(benchmark, Scenario(*shape)) <= 0.05


@pytest.mark.parametrize(("shape", "least"), SHAPES.items(), ids=str)
def test_a_drop_of_15_points(benchmark, shape, least):
    assert measure(benchmark, Scenario(*shape, drop=0.15)) >= least


def test_a_drop_on_one_axis(benchmark):
    assert measure(benchmark, Scenario(50, 6, drop=0.45, axis="noise")) >= 0.9


# For each harmful version, the least chance of a red gate.
WITHIN_A_BUDGET = {
    MeasuredGate("operon"): {"half_budget": 0.95, "little_crossover": 0.8},
    MeasuredGate("gp"): {"no_inverse": 0.8, "no_selection": 0.95},
    MeasuredGate("operon", seeds=1): {"half_budget": 0.7},
    MeasuredGate("operon", against=True): {"half_budget": 0.8},
    MeasuredGate("gp", against=True): {"no_inverse": 0.2, "no_selection": 0.4},
    MeasuredGate("gp", against=True, budget=100): {"no_inverse": 0.8, "no_selection": 0.85},
    MeasuredGate("operon", seeds=0, against=True, budget=150): {"half_budget": 0.85},
}


@pytest.mark.parametrize(("gate", "least"), WITHIN_A_BUDGET.items(), ids=str)
def test_real_methods_within_a_budget(benchmark, gate, least):
    is_documented = gate == MeasuredGate(gate.table)
    trials = 300 if is_documented else 100
    harmless = ["base", "no_exp"] if is_documented and gate.table == "operon" else ["base"]
    tallies = benchmark.pedantic(gate.simulate, ([*harmless, *least], trials), rounds=1)
    print(f"\n{gate}, {trials} trials")
    for version, tally in tallies.items():
        failed, unsure, fits = (tally[key] / trials for key in ("failed", "inconclusive", "fits"))
        print(f"  {version:17} failed {failed:.1%}, inconclusive {unsure:.1%}, in {fits:.0f} fits")
    red = {version: 1 - tally["passed"] / trials for version, tally in tallies.items()}
    assert all(red[version] <= 0.05 for version in harmless)
    assert all(red[version] >= share for version, share in least.items())


@pytest.mark.parametrize("broken", [False, True], ids=["unchanged", "broken under noise"])
def test_the_documented_set_up_sees_robustness(benchmark, broken):
    """The GP under noise too, where it keeps 3 in 4 of its finds, and when broken 1 in 6."""
    rng, trials = random.Random(0), 100
    outcomes = {case.equation.id: versions["base"] for case, versions in measured("gp")}
    cases = [
        replace(case, condition=condition, repeat=seed)
        for case, _ in measured("gp")
        for condition in ({}, {"noise": 0.01})
        for seed in range(8)
    ]

    laws = list(outcomes)
    before, after = set(laws) - set(laws[1::4]), set(laws[::6])

    def method(robust):
        def fit(case):
            law = case.equation.id
            return (law in robust or not case.condition) and rng.choice(outcomes[law])

        return fit

    def is_red():
        gate = Gate(baseline=baseline_of(cases, method(before)))
        return not run_within(50, gate, cases, method(after if broken else before))[0].passed

    share = benchmark.pedantic(lambda: np.mean([is_red() for _ in range(trials)]), rounds=1)
    print(f"\nred: {share:.1%}")
    assert share >= 0.95 if broken else share <= 0.05


@pytest.mark.parametrize("chance", [0.3, 0.6, 0.9])
def test_a_random_method_on_smoke(benchmark, chance):
    """Its 72 cases, each passed by luck."""
    shares = benchmark.pedantic(verdict_rates, (Scenario(12, 6, rate=chance), 1000), rounds=1)
    print(
        f"\nat {chance}: failed {shares['failed']:.1%}, inconclusive {shares['inconclusive']:.1%}"
    )
    assert shares["failed"] <= 0.05


@pytest.mark.parametrize("fault_rate", [0.01, 0.1])
@pytest.mark.parametrize("budget", [None, 50], ids=["whole run", "budget"])
def test_false_alarms_of_all_tests_together(benchmark, budget, fault_rate):
    """An unchanged method that misses, crashes, and needs more or fewer evaluations by luck."""
    rng, cases, trials = np.random.default_rng(0), made_up_cases(12, seeds=8), 200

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
            coverage(Scenario(equations, 6, together, rate), 2000)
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
        summary_lines(with_verdict(new, Gate(baseline=old).decide(new)))
        return time.process_time() - start

    small, large = benchmark.pedantic(lambda: (seconds(1000), seconds(10_000)), rounds=1)
    print(f"\n10,000 cases: {small:.2f} s; 100,000 cases: {large:.2f} s")
    assert large / small < 20  # quadratic work would give 100; the rest is the processor's cache
