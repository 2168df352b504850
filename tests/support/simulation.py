"""Random methods with known true rates, for measuring the gate and the intervals."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from pytest_erbench.analysis.statistics import grouped_rate
from pytest_erbench.gate import Gate
from support.records import make_records, make_results


@dataclass(frozen=True)
class Scenario:
    equations: int
    cases: int
    """For each equation: the base, then the five quick axes, then further repeats."""
    together: float = 0.0
    """The chance that a case shares its equation's luck in a run, and has none of its own."""
    rate: float = 0.6
    drop: float = 0.0
    axis: str | None = None
    """The only axis on which the rate drops."""


def verdict_rates(scenario: Scenario, trials: int, seed: int = 0) -> Counter:
    """How often the paired gate gives each verdict, with a new baseline and a new run each time."""
    rng = np.random.default_rng(seed)
    shape = (scenario.equations, scenario.cases)
    baseline, run = (make_results(make_records(np.ones(shape))) for _ in range(2))
    is_hit = [scenario.axis in (None, *record.condition) for record in run.records]
    sides = [(baseline, scenario.rate), (run, scenario.rate - scenario.drop * np.array(is_hit))]
    gate, verdicts = Gate(baseline=baseline), Counter()
    for _ in range(trials):
        for results, rates in sides:
            passes = _luck(rng, shape, scenario.together).ravel() < rates
            results.records[:] = [
                replace(record, passed=passed)
                for record, passed in zip(results.records, passes.tolist(), strict=True)
            ]
        verdicts[gate.decide(run).verdict] += 1
    return Counter({word: count / trials for word, count in verdicts.items()})


def coverage(scenario: Scenario, trials: int, seed: int = 0) -> float:
    """How often the 95% interval holds the true rate."""
    rng = np.random.default_rng(seed)
    shape, covered = (scenario.equations, scenario.cases), 0
    for _ in range(trials):
        successes = (_luck(rng, shape, scenario.together) < scenario.rate).sum(axis=1)
        found = grouped_rate([(won, scenario.cases) for won in successes.tolist()])
        covered += found.low <= scenario.rate <= found.high
    return covered / trials


def _luck(rng: np.random.Generator, shape: tuple[int, int], together: float) -> np.ndarray:
    return np.where(rng.random(shape) < together, rng.random((shape[0], 1)), rng.random(shape))
