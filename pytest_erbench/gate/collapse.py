"""Equations that went from always recovered to never.

The test on recovery counts an equation once, so it cannot see a few that fail on every seed.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..analysis.pairing import Pair
from ..analysis.statistics import equation_of
from ..problems.case import Case
from ..results.record import Record
from .chance import Chance, count_chance
from .schedule import Cell, Schedule, cell_of, cell_of_record

_MOST_SEEDS = 24
"""No more fits than this are spent on one equation."""


class Collapse(NamedTuple):
    suite: str
    equation: str
    seeds_before: int
    seeds_after: int


@dataclass(frozen=True)
class Collapses:
    found: list[Collapse] = field(default_factory=list)
    chance: Chance = field(default_factory=Chance)
    open: dict[str, int] = field(default_factory=dict)
    """Within a budget: equations that have not passed yet, and the retries that each lacks."""


def find_collapses(pairs: Iterable[Pair], threshold: float) -> Collapses:
    """A seed recovers an equation if any of its conditions passes, since they may share luck.

    Only an equation that passed on just half of the seeds of both sides could have collapsed. The
    test asks how likely it is that all of those passes fell on the earlier side.
    """
    seeds: dict[tuple[str, str], dict[int, tuple[bool, bool]]] = {}
    for before, after in pairs:
        by_seed = seeds.setdefault(equation_of(after), {})
        was, now = by_seed.get(after.seed, (False, False))
        by_seed[after.seed] = (was or before.passed, now or after.passed)
    found, chances = [], []
    for equation, by_seed in seeds.items():
        count = len(by_seed)
        passed_before, passed_after = map(sum, zip(*by_seed.values(), strict=True))
        if count > 1 and passed_before + passed_after == count:
            chances.append(1 / math.comb(2 * count, count))
            if not passed_after:
                found.append(Collapse(*equation, count, count))
    return Collapses(found, count_chance(([1 - c, c] for c in chances), len(found), threshold))


class Retries:
    """Within a budget: fresh seeds for each equation that always passed, and has now been lost.

    These cases are picked because of a loss, so they count in no other test.
    """

    def __init__(
        self, schedule: Schedule, stored: Iterable[Record], threshold: float, spare_cases: int
    ) -> None:
        self._threshold = threshold
        self._passes: dict[Cell, list[bool]] = {}
        for record in stored:
            self._passes.setdefault(cell_of_record(record), []).append(record.passed)
        self._planned: dict[Cell, list[Case]] = {}
        for case in schedule.first_round:
            passes = self._passes.get(cell_of(case), [])
            misses = _misses_to_tell(len(passes), threshold / schedule.cells) if all(passes) else 0
            if 0 < misses <= spare_cases + 1:
                seeds = range(schedule.unused_seed, schedule.unused_seed + misses - 1)
                self._planned[cell_of(case)] = [replace(case, repeat=seed) for seed in seeds]
        self.suspects: dict[Cell, int] = {}
        """With the number of retries that each still needs."""
        self.found: list[Collapse] = []

    def cases(self) -> list[Case]:
        return [case for cases in self._planned.values() for case in cases]

    def keep_only(self, case_ids: Collection[str]) -> None:
        for cell, cases in list(self._planned.items()):
            if not all(case.id in case_ids for case in cases):
                del self._planned[cell]
                self.suspects.pop(cell, None)

    def wanted(self) -> list[Case]:
        return [case for cell in self.suspects for case in self._planned[cell]]

    def suspect(self, cell: Cell) -> None:
        if cell in self._planned:
            self.suspects[cell] = len(self._planned[cell])

    def follow(self, before: Mapping[str, Record], after: Mapping[str, Record]) -> None:
        """Clear each suspect that has passed, and convict each that has had all of its retries."""
        for cell in list(self.suspects):
            ids = [case.id for case in self._planned[cell]]
            old = [before[name].passed for name in ids if name in before]
            new = [after[name] for name in ids if name in after]
            is_cleared = not all(old) or any(each.passed or not each.is_graded for each in new)
            done = len(new) if cell in self._passes else min(len(old), len(new))
            self.suspects[cell] = len(ids) - done
            if not is_cleared and done == len(ids):
                passes = len(self._passes.get(cell, ())) or done + 1
                self.found.append(Collapse(*cell[:2], passes, done + 1))
            if is_cleared or done == len(ids):
                del self.suspects[cell]

    def collapses(self) -> Collapses:
        spent = self._threshold if self._planned else 0
        chance = Chance(self._threshold if self.found else 1, self._threshold, spent)
        return Collapses(
            self.found, chance, {cell[1]: left for cell, left in self.suspects.items()}
        )


@functools.cache
def _misses_to_tell(passes: int, threshold: float) -> int:
    """How many misses in a row, after so many passes in a row, luck cannot explain; 0 if none.

    This holds at any true rate, so the equation may be picked because it was lost. With no stored
    passes, each miss comes with a fresh pass of the earlier code.
    """
    for misses in range(1, _MOST_SEEDS + 1):
        hits = passes or misses
        likeliest_rate = hits / (hits + misses)
        if likeliest_rate**hits * (1 - likeliest_rate) ** misses <= threshold:
            return misses
    return 0
