"""Pair two regressors' records by case and fingerprint, and tally what changed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..problems.conditions import Level
from ..results.record import Record
from .statistics import Outcome, equation_of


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


def pairs_by_level(records: Sequence[Record]) -> dict[str, dict[Level, list[Pair]]]:
    """Each case after the one that differs from it only by leaving an axis at its base."""
    cases = {(equation_of(r), r.seed, frozenset(r.condition.items())): r for r in records}
    axes: dict[str, dict[Level, list[Pair]]] = {}
    for (equation, seed, condition), record in cases.items():
        for axis, level in condition:
            if base := cases.get((equation, seed, condition - {(axis, level)})):
                axes.setdefault(axis, {}).setdefault(level, []).append(Pair(base, record))
    return axes


def net_changes(pairs: Sequence[Pair], outcome: Outcome = "passed") -> list[int]:
    """Each equation's gains minus its losses."""
    nets: dict[tuple[str, str], int] = {}
    for pair in pairs:
        equation = equation_of(pair.after)
        nets[equation] = nets.get(equation, 0) + pair.change(outcome)
    return list(nets.values())
