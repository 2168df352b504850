"""The test on recovery: are there more losses than luck explains?"""

from __future__ import annotations

import bisect
import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import TypeAlias

from ..analysis.breakdown import axis_order
from ..analysis.pairing import Pair
from ..analysis.statistics import equation_of, sign_flip_p
from ..results.record import Record

OVERALL = "overall"
Unit: TypeAlias = Callable[[Record], Hashable]
"""Names the group of cases that counts as one observation."""
_POWER = 0.8
"""A question counts as settled by a run that has this chance of answering it."""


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


def equation_and_seed(record: Record) -> Hashable:
    return *equation_of(record), record.seed


def nets(pairs: Sequence[Pair], unit: Unit) -> list[int]:
    """Each unit's gains minus its losses."""
    totals: Counter[Hashable] = Counter()
    for pair in pairs:
        totals[unit(pair.after)] += pair.change()
    return list(totals.values())


def flip_test(scope: str, pairs: Sequence[Pair], threshold: float, unit: Unit) -> FlipTest:
    changes = Counter(pair.change() for pair in pairs)
    p = sign_flip_p(nets(pairs, unit))
    return FlipTest(scope, len(pairs), changes[-1], changes[1], p, threshold)


def tests_by_axis(pairs: Sequence[Pair], false_alarms: float) -> list[FlipTest]:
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
    return [
        flip_test(OVERALL, pairs, half if axes else false_alarms, equation_of),
        *(flip_test(axis, along[axis], half / len(axes), equation_of) for axis in axes),
    ]


def least_detectable_loss(pairs: Sequence[Pair], overall: FlipTest, unit: Unit) -> int | None:
    """Take this run's losses back, or add to them, until the overall test changes its verdict."""
    lost = _in_turns([unit(pair.after) for pair in pairs if pair.change() < 0], Counter())
    passing = [unit(pair.after) for pair in pairs if pair.after.passed]
    losses = lost + _in_turns(passing, Counter(lost))
    gains = Counter(unit(pair.after) for pair in pairs if pair.change() > 0)

    def fails(count: int) -> bool:
        left = gains.copy()
        left.subtract(Counter(losses[:count]))
        return sign_flip_p(left.values()) <= overall.threshold

    low, high = (0, len(lost)) if overall.is_significant else (len(lost), len(losses))
    least = bisect.bisect_left(range(high + 1), True, lo=low, key=fails)
    return least - overall.gained if least <= high else None


def _in_turns(units: Sequence[Hashable], taken: Counter[Hashable]) -> list[Hashable]:
    """The units, in the order that spreads losses over them most evenly."""
    turns = []
    for unit in units:
        taken[unit] += 1
        turns.append((taken[unit], unit))
    return [unit for _, unit in sorted(turns, key=lambda turn: turn[0])]


def cases_to_settle(pairs: Sequence[Pair], overall: FlipTest, unit: Unit) -> int:
    """About how many more cases would show a net loss to be real, if it is as large as it looks."""
    changes = nets(pairs, unit)
    z_now = abs(sum(changes)) / math.sqrt(sum(change**2 for change in changes))
    z_needed = NormalDist().inv_cdf(1 - overall.threshold) + NormalDist().inv_cdf(_POWER)
    return max(math.ceil(len(pairs) * ((z_needed / z_now) ** 2 - 1)), 1)
