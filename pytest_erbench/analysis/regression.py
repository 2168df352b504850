"""What became of one regressor since its baseline. docs/ci.md explains the tests."""

from __future__ import annotations

import bisect
import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..results.record import Record
from ..results.search_record import finding_of
from .breakdown import axis_order
from .pairing import Pair, Pairing, net_changes, pair_records
from .statistics import equation_of, sign_flip_p

OVERALL = "overall"
SHORTEST_FIT = 0.05
"""Seconds. Quicker fits count as this long, since their timings are mostly noise."""


@dataclass(frozen=True)
class FlipTest:
    """The sign-flip test on all paired cases, or on those that move one axis."""

    scope: str
    """`OVERALL`, or an axis."""
    cases: int
    lost: int
    gained: int
    p: float
    threshold: float
    """This test's share of the chance of a false alarm."""

    @property
    def is_significant(self) -> bool:
        return self.p <= self.threshold


@dataclass(frozen=True, kw_only=True)
class Change:
    regressor: str
    baseline_regressor: str
    pairing: Pairing
    lost: list[Pair]
    """Cases only; a search that was lost is among `weaknesses`."""
    gained: list[Pair]
    tests: list[FlipTest]
    """The overall test first. Empty if no case was paired."""
    slowdown: float | None
    """The geometric mean of the ratios of fit times."""
    weaknesses: list[Record]
    """Searches with a finding that the baseline does not have."""
    lost_searches: list[Pair]
    """Searches with a finding, where the baseline's search found none."""

    @cached_property
    def detectable(self) -> int | None:
        """The least net loss of cases that fails the overall test; None if no loss would."""
        return _least_detectable_loss(self.pairing.cases, self.tests[0]) if self.tests else None


def measure_change(
    before: Sequence[Record], after: Sequence[Record], false_alarms: float
) -> Change:
    """`false_alarms` is the chance of one that all of this regressor's tests may have together."""
    pairing = pair_records(before, after)
    return Change(
        regressor=after[0].regressor,
        baseline_regressor=before[0].regressor,
        pairing=pairing,
        lost=[pair for pair in pairing.cases if pair.change() < 0],
        gained=[pair for pair in pairing.cases if pair.change() > 0],
        tests=_flip_tests(pairing.cases, false_alarms),
        slowdown=_slowdown(pairing.cases),
        weaknesses=_new_weaknesses(pairing),
        lost_searches=[pair for pair in pairing.searches if pair.change() < 0],
    )


def _flip_tests(pairs: Sequence[Pair], false_alarms: float) -> list[FlipTest]:
    """A weighted Bonferroni correction: half for the overall test, and half for the axes.

    Equal shares would make the overall test weaker with each axis that a run adds.
    """
    along: dict[str, list[Pair]] = {}
    for pair in pairs:
        for axis in pair.after.condition:
            along.setdefault(axis, []).append(pair)
    # An axis that every case moves would only repeat the overall test.
    axes = sorted((axis for axis in along if len(along[axis]) < len(pairs)), key=axis_order)
    half = false_alarms / 2
    overall = [_flip_test(OVERALL, pairs, half if axes else false_alarms)] if pairs else []
    return overall + [_flip_test(axis, along[axis], half / len(axes)) for axis in axes]


def _flip_test(scope: str, pairs: Sequence[Pair], threshold: float) -> FlipTest:
    changes = Counter(pair.change() for pair in pairs)
    p = sign_flip_p(net_changes(pairs))
    return FlipTest(scope, len(pairs), changes[-1], changes[1], p, threshold)


def _least_detectable_loss(pairs: Sequence[Pair], overall: FlipTest) -> int | None:
    """Take this run's losses back, or add to them, until the overall test changes its verdict."""
    lost = _in_turns([pair for pair in pairs if pair.change() < 0], Counter())
    passing = [pair for pair in pairs if pair.after.passed]
    losses = lost + _in_turns(passing, Counter(lost))
    gains = Counter(equation_of(pair.after) for pair in pairs if pair.change() > 0)

    def fails(count: int) -> bool:
        nets = gains.copy()
        nets.subtract(Counter(losses[:count]))
        return sign_flip_p(nets.values()) <= overall.threshold

    low, high = (0, len(lost)) if overall.is_significant else (len(lost), len(losses))
    least = bisect.bisect_left(range(high + 1), True, lo=low, key=fails)
    return least - overall.gained if least <= high else None


def _in_turns(pairs: Sequence[Pair], taken: Counter[tuple[str, str]]) -> list[tuple[str, str]]:
    """The pairs' equations, in the order that spreads losses over them most evenly."""
    turns = []
    for pair in pairs:
        equation = equation_of(pair.after)
        taken[equation] += 1
        turns.append((taken[equation], equation))
    return [equation for _, equation in sorted(turns)]


def _slowdown(pairs: Sequence[Pair]) -> float | None:
    times = ((_full_time(pair.before), _full_time(pair.after)) for pair in pairs)
    logs = [math.log(after / before) for before, after in times if before and after]
    return math.exp(statistics.fmean(logs)) if logs else None


def _full_time(record: Record) -> float | None:
    """None for a fit that broke off: failing early must not pass for speed."""
    if record.fit_seconds is None or record.status in ("error", "crash"):
        return None
    return max(record.fit_seconds, SHORTEST_FIT)


def _new_weaknesses(pairing: Pairing) -> list[Record]:
    unpaired = [*pairing.new, *(pair.after for pair in pairing.changed)]
    return [
        *(
            after
            for before, after in pairing.searches
            if not after.passed and (before.passed or _kinds(after) - _kinds(before))
        ),
        *(record for record in unpaired if record.is_search and not record.passed),
    ]


def _kinds(search: Record) -> set[object]:
    return {step.kind for step in finding_of(search)}
