"""Pair the records of one problem, and tally what changed."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from ..grouping import grouped
from ..problems.conditions import Level
from ..results.record import Record
from .statistics import Outcome, equation_of

_DRAWN = ("dimension", "noise")


class Pair(NamedTuple):
    before: Record
    after: Record

    def change(self, outcome: Outcome = "passed") -> int:
        """1 for a gain, -1 for a loss, else 0."""
        return int(getattr(self.after, outcome)) - int(getattr(self.before, outcome))


@dataclass
class Pairing:
    """Every graded record of either side is in exactly one of these lists."""

    cases: list[Pair] = field(default_factory=list)
    searches: list[Pair] = field(default_factory=list)
    changed: list[Pair] = field(default_factory=list)
    """The same id, but another problem: its equation, its ranges or a user's axis changed."""
    new: list[Record] = field(default_factory=list)
    missing: list[Record] = field(default_factory=list)


def pair_records(before: Iterable[Record], after: Iterable[Record]) -> Pairing:
    """Each side holds one regressor's records. The lists are sorted by case."""
    earlier = {record.case: record for record in before if record.is_graded}
    pairing = Pairing()
    for record in sorted((each for each in after if each.is_graded), key=lambda each: each.case):
        partner = earlier.pop(record.case, None)
        if partner is None:
            pairing.new.append(record)
        elif not partner.same_problem(record):
            pairing.changed.append(Pair(partner, record))
        else:
            (pairing.searches if record.is_search else pairing.cases).append(Pair(partner, record))
    pairing.missing = [earlier[case] for case in sorted(earlier)]
    return pairing


def shared_cases(*sides: Iterable[Record]) -> set[str]:
    """The cases that count on every side, and are the same problem there."""
    found = [{record.case: record for record in side if record.counts} for side in sides]
    cases = set(found[0]).intersection(*found[1:])
    for one, other in itertools.combinations(found, 2):
        cases = {case for case in cases if one[case].same_problem(other[case])}
    return cases


def pairs_by_level(records: Sequence[Record]) -> dict[str, dict[Level, list[Pair]]]:
    """Each case after the one that differs from it only by leaving an axis at its base."""
    cases = {(equation_of(r), r.seed, frozenset(r.condition.items())): r for r in records}
    axes: dict[str, dict[Level, list[Pair]]] = {}
    for (equation, seed, condition), record in cases.items():
        for axis, level in condition:
            if base := cases.get((equation, seed, condition - {(axis, level)})):
                axes.setdefault(axis, {}).setdefault(level, []).append(Pair(base, record))
    return axes


def lost_and_gained(pairs: Iterable[Pair], outcome: Outcome = "passed") -> tuple[int, int]:
    changes = Counter(pair.change(outcome) for pair in pairs)
    return changes[-1], changes[1]


def nearest_pairs_by_level(records: Sequence[Record]) -> dict[str, dict[Level, list[Pair]]]:
    """Like `pairs_by_level`, but it also pairs the levels that ERBench's protocol draws.

    They fall at random on an equation's windows, so any window without one is a fair partner.
    """

    def problem_of(record: Record) -> Hashable:
        fixed = (each for each in record.condition.items() if each[0] not in (*_DRAWN, "domain"))
        return equation_of(record), record.seed, frozenset(fixed)

    drawn: dict[str, dict[Level, list[Pair]]] = {}
    for cases in grouped(records, problem_of).values():
        for axis in _DRAWN:
            lacking = [record for record in cases if axis not in record.condition]
            having = [record for record in cases if axis in record.condition]
            for record in having if lacking else ():
                pair = Pair(min(lacking, key=partial(_unlikeness, record)), record)
                drawn.setdefault(axis, {}).setdefault(record.condition[axis], []).append(pair)
    return pairs_by_level(records) | drawn


def _unlikeness(one: Record, other: Record) -> tuple[int, str]:
    return len(one.condition.items() ^ other.condition.items()), other.case


def net_changes(
    pairs: Iterable[Pair],
    outcome: Outcome = "passed",
    unit: Callable[[Record], Hashable] = equation_of,
) -> list[int]:
    """Each equation's gains minus its losses, or those of another unit."""
    groups = grouped(pairs, lambda pair: unit(pair.after))
    return [sum(pair.change(outcome) for pair in own) for own in groups.values()]


def gain_interval(pairs: Sequence[Pair]) -> tuple[float, float]:
    """The 95% interval of the later side's rate of recovery minus the earlier side's.

    It is a t interval with the equation as the unit, after Bonett and Price's for paired shares.
    Two made-up equations, one all lost and one all gained, keep a few like outcomes from
    looking certain.
    """
    from scipy.special import stdtrit

    sizes = Counter(equation_of(pair.after) for pair in pairs)
    usual = len(pairs) / len(sizes)
    nets = np.array([*net_changes(pairs, "recovered"), usual, -usual])
    cases = np.array([*sizes.values(), usual, usual])
    centre = nets.sum() / cases.sum()
    error = np.linalg.norm(nets - centre * cases) / cases.sum()
    reach = float(stdtrit(max(len(sizes) - 1, 1), 0.975) * error)
    return max(float(centre) - reach, -1.0), min(float(centre) + reach, 1.0)
