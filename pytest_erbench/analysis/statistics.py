"""Rates with their intervals, and the paired test. docs/statistics.md explains both.

The cases of one equation tend to rise and fall together, so the equation is the unit throughout.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from operator import attrgetter
from statistics import NormalDist
from typing import Any, Literal, TypeAlias

import numpy as np

from ..results.record import Record

Outcome: TypeAlias = Literal["recovered", "passed"]

_Z = NormalDist().inv_cdf(0.975)
_PRIOR_EQUATIONS = 2
"""The weight, in equations, of the cautious guess that an equation's cases all end alike."""


@dataclass(frozen=True)
class Rate:
    """A share of cases, with its 95% interval. Of no cases it is 0, between 0 and 1."""

    successes: int
    total: int
    value: float
    low: float
    high: float

    def to_json(self) -> dict[str, Any]:
        return {name: round(number, 6) for name, number in vars(self).items()}


equation_of: Callable[[Record], tuple[str, str]] = attrgetter("suite", "equation")


def has_other_rule(records: Iterable[Record]) -> bool:
    """Whether passing is something else than recovering, so that both rates must be shown."""
    return any(
        record.rule != "recovered" or record.passed != record.recovered
        for record in records
        if record.counts
    )


def rate(records: Iterable[Record], outcome: Outcome = "recovered") -> Rate:
    """The share of the records that count with this outcome."""
    counted = [record for record in records if record.counts]
    cases = Counter(map(equation_of, counted))
    successes = Counter(map(equation_of, filter(attrgetter(outcome), counted)))
    return grouped_rate([(successes.get(equation, 0), n) for equation, n in cases.items()])


def grouped_rate(groups: Collection[tuple[int, int]]) -> Rate:
    """From each equation's successes and cases: Wilson's interval at the effective sample size."""
    successes, total = sum(won for won, _ in groups), sum(cases for _, cases in groups)
    if not total:
        return Rate(0, 0, 0.0, 0.0, 1.0)
    share = successes / total
    return Rate(
        successes, total, share, *wilson(share, total / _design_effect(groups, share, total))
    )


def wilson(share: float, size: float) -> tuple[float, float]:
    """Wilson's 95% interval for a share of this many independent observations."""
    pull = _Z**2 / size
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return (centre - reach if share > 0 else 0.0), (centre + reach if share < 1 else 1.0)


def _design_effect(groups: Collection[tuple[int, int]], share: float, total: int) -> float:
    """How many cases are worth one independent case."""
    worst = sum(cases**2 for _, cases in groups) / total
    # Only equations with the rarer outcome show how cases hang together; at 0% and 100% none does.
    evidence = min(sum(won > 0 for won, _ in groups), sum(won < n for won, n in groups)) - 1
    if evidence <= 0:
        return worst
    scatter = sum((won - share * cases) ** 2 for won, cases in groups) / (1 - worst / total)
    seen = min(max(scatter / (total * share * (1 - share)), 1.0), worst)
    return (evidence * seen + _PRIOR_EQUATIONS * worst) / (evidence + _PRIOR_EQUATIONS)


def sign_flip_p(changes: Iterable[int]) -> float:
    """The exact chance of a sum this low or lower, were each change as likely up as down.

    `scipy.stats.permutation_test` samples beyond a few changes, and a verdict must repeat.
    """
    counts = Counter(changes)
    gained = sum(change * count for change, count in counts.items() if change > 0)
    moved = sum(abs(change) * count for change, count in counts.items())
    if gained == moved:
        return 1.0
    # The sum of the upward changes is a sum of binomials, whose spectra multiply.
    length = 1 << moved.bit_length()
    turns = np.arange(length // 2 + 1) * (-2j * np.pi / length)
    spectrum = np.ones_like(turns)
    for change, count in counts.items():
        spectrum *= ((1 + np.exp(turns * abs(change))) / 2) ** count
    chance = float(np.fft.irfft(spectrum, length)[: gained + 1].sum())
    return min(max(round(chance, 10), 0.0), 1.0)
