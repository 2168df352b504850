"""Within a budget: fresh seeds for a cell that the other side always passes, and this one lost.

These cases are picked because of a loss, so they count in no other test.
"""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from ..problems.case import Case
from ..results.record import Record
from .evidence import Evidence
from .recovery import collapse_of
from .schedule import Cell, Schedule, cell_of, passes_by_cell

_MOST_SEEDS = 24
"""No more fits than this are spent on one cell."""


class Retries:
    def __init__(
        self, schedule: Schedule, cases: Iterable[Case], stored: Iterable[Record], threshold: float
    ) -> None:
        """`cases` are those that may be lost. With nothing `stored`, both sides are retried."""
        self._threshold = threshold
        self._stored = passes_by_cell(stored)
        self._planned: dict[Cell, list[Case]] = {}
        for cell, case in {cell_of(case): case for case in cases}.items():
            passes = self._stored.get(cell, [])
            misses = _misses_to_tell(len(passes), threshold / len(schedule.cells))
            if all(passes) and misses:
                seeds = range(schedule.unused_seed, schedule.unused_seed + misses - 1)
                self._planned[cell] = [replace(case, repeat=seed) for seed in seeds]
        self.suspects: list[Cell] = []
        self.collapsed: list[Cell] = []

    def cases(self) -> list[Case]:
        return [case for cases in self._planned.values() for case in cases]

    def wanted(self) -> list[Case]:
        return [case for cell in self.suspects for case in self._planned[cell]]

    def keep_only(self, case_ids: Collection[str]) -> None:
        for cell, cases in list(self._planned.items()):
            if not all(case.id in case_ids for case in cases):
                del self._planned[cell]
        self.suspects = [cell for cell in self.suspects if cell in self._planned]

    def suspect(self, cell: Cell) -> None:
        if cell in self._planned:
            self.suspects.append(cell)

    def may_be_cleared(self, case: Case, after: Collection[str]) -> bool:
        """Whether it is a retry of a suspect that this side has not yet had all retries of."""
        retries = self._planned[cell_of(case)] if cell_of(case) in self.suspects else []
        return case in retries and not all(each.id in after for each in retries)

    def follow(self, before: Mapping[str, Record], after: Mapping[str, Record]) -> None:
        """Clear each suspect that has passed, and convict each that has had all of its retries."""
        for cell in list(self.suspects):
            ids = [case.id for case in self._planned[cell]]
            old = [before[name].passed for name in ids if name in before]
            new = [after[name] for name in ids if name in after]
            if not all(old) or any(each.passed or not each.is_graded for each in new):
                self.suspects.remove(cell)
            elif len(new) == len(ids) and (cell in self._stored or len(old) == len(ids)):
                self.suspects.remove(cell)
                self.collapsed.append(cell)

    def evidence(self) -> Evidence:
        names = [
            cell.equation if cell.condition == "base" else f"{cell.equation} at {cell.condition}"
            for cell in self.collapsed
        ]
        threshold = self._threshold if self._planned else 0
        return collapse_of(names, threshold if names else 1, threshold, threshold)


@functools.cache
def _misses_to_tell(passes: int, threshold: float) -> int:
    """How many misses in a row, after so many passes in a row, luck cannot explain; 0 if none.

    This holds at any true rate, so the cell may be picked because it was lost. With no stored
    passes, each miss comes with a fresh pass of the earlier code.
    """
    for misses in range(1, _MOST_SEEDS + 1):
        hits = passes or misses
        likeliest_rate = hits / (hits + misses)
        if likeliest_rate**hits * (1 - likeliest_rate) ** misses <= threshold:
            return misses
    return 0
