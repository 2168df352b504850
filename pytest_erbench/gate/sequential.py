"""One regressor's gate within a budget: which case comes next, and when the answer is clear.

Outcomes count in the planned order. The order in which workers finish depends on the outcomes.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..analysis.pairing import Pair
from ..analysis.statistics import sign_flip_p
from ..problems.case import Case
from ..results.record import Record
from . import chance, flips
from .chance import Chance, OddsOfDrop
from .collapse import Retries
from .effort import find_effort, latest_saving
from .faults import Faults, find_faults, is_new_fault
from .schedule import Cell, Schedule, cell_of

Ending: TypeAlias = Literal["drop", "slower", "faults", "collapse", "no drop", "no more cases"]
FAILING: tuple[Ending, ...] = ("drop", "slower", "faults", "collapse")

MARGIN = 0.1
"""The gate passes early once it rules out losing this share of the cases that the method solves."""
_SUSPICIOUS_P = 0.2
"""It does not pass early while any test is this near to failing."""
_UNSOLVED_IN_A_ROW = 15
"""With no guide: after so many equations that neither side solves, harder ones are not tried."""
_FAULTS_TO_STOP = 5
"""While the earlier code is still being fitted, it may yet show a fault that looks new."""


@dataclass(eq=False)
class SequentialTest:
    label: str
    baseline_label: str
    schedule: Schedule
    stored: Mapping[str, Record] | None
    """The baseline's records by case id. With None, both sides are fitted."""
    false_alarms: float
    most_cases: int
    is_strict: bool = False
    unusable: int = 0
    """How many of the baseline's cases this run does not have, or has as other problems."""

    def __post_init__(self) -> None:
        self.before = dict(self.stored or {})
        self.after: dict[str, Record] = {}
        self.pairs: list[Pair] = []
        """Those that count, in the planned order."""
        self.ending: Ending | None = None

        first = self.schedule.first_round
        self._first_round = min(len(first), self.most_cases)
        self._steps = [*first[: self._first_round], *self.schedule.later]
        if not self._explores:  # Otherwise some are passed over, which leaves room for others.
            del self._steps[self.most_cases :]
        self._taken = 0
        threshold = chance.EARLY_COLLAPSE_SHARE * self.false_alarms
        spare = 0 if self.is_strict else self.most_cases - len(first)
        self.retries = Retries(self.schedule, self.before.values(), threshold, spare)

        self._drop, self._slower = OddsOfDrop(), OddsOfDrop()
        self._solved: dict[Cell, bool] = {}
        self._tried: set[tuple[str, str]] = set()
        self._unsolved_in_a_row = 0
        self._has_new_fault = False

    @property
    def fits_both(self) -> bool:
        return self.stored is None

    def cases(self) -> list[Case]:
        """Every case that the trial may ask for."""
        return [*self._steps, *self.retries.cases()]

    def keep_only(self, case_ids: Collection[str]) -> None:
        """Leave out the waiting cases that the user's selection does not have."""
        is_kept = [n < self._taken or case.id in case_ids for n, case in enumerate(self._steps)]
        self._first_round = sum(is_kept[: self._first_round])
        self._steps = list(itertools.compress(self._steps, is_kept))
        self.retries.keep_only(case_ids)
        self._advance()

    def wanted(self) -> Iterator[Case]:
        """The cases to run, most urgent first. Some may be running already."""
        rest = max(self._first_round, self._taken)
        urgent = [*self._steps[self._taken : rest], *self.retries.wanted()]
        return self._still_open([*urgent, *self._steps[rest:]])

    def steps_left(self) -> Iterator[Case]:
        """The same, without the retries."""
        return self._still_open(self._steps[self._taken :])

    def _still_open(self, cases: list[Case]) -> Iterator[Case]:
        if self.ending is None:
            yield from (c for c in cases if not (self._is_hopeless(c) or self._is_done(c)))

    def add(self, record: Record) -> None:
        (self.after if record.regressor == self.label else self.before)[record.case] = record
        self._advance()

    def _advance(self) -> None:
        while self.ending is None and self._taken < len(self._steps):
            case = self._steps[self._taken]
            if self._is_hopeless(case):
                self._taken += 1
            elif self._is_done(case):
                self._taken += 1
                self._count(case)
                self.ending = self._clear_answer()
            else:
                break
        self.retries.follow(self.before, self.after)
        if self.ending is None and self.retries.found:
            self.ending = "collapse"
        elif self.ending is None and self._taken == len(self._steps) and not self.retries.suspects:
            self.ending = "no more cases"

    def drop_chance(self) -> Chance:
        return self._drop.chance(chance.EARLY_DROP_SHARE * self.false_alarms)

    def slower_chance(self) -> Chance:
        return self._slower.chance(chance.EARLY_SLOWER_SHARE * self.false_alarms)

    def faults(self) -> Faults:
        return find_faults(self.pairs, self.before.values(), chance.FAULT_SHARE * self.false_alarms)

    def drop_ruled_out(self) -> float | None:
        """As a share of the cases that either side solved, so that hopeless ones dilute nothing."""
        solved = [pair for pair in self.pairs if pair.before.passed or pair.after.passed]
        return chance.drop_ruled_out([pair.change() for pair in solved])

    @property
    def _explores(self) -> bool:
        return self.fits_both and self.schedule.basis == "simplicity"

    def _is_done(self, case: Case) -> bool:
        return case.id in self.after and (case.id in self.before or not self.fits_both)

    def _is_hopeless(self, case: Case) -> bool:
        """This asks only whether either side passed, so it favours neither."""
        if not self._explores:
            return False
        cell = cell_of(case)
        if cell in self._solved:
            return not self._solved[cell]
        return self._unsolved_in_a_row >= _UNSOLVED_IN_A_ROW and cell[:2] not in self._tried

    def _count(self, case: Case) -> None:
        pair = Pair(self.before[case.id], self.after[case.id])
        if pair.before.is_graded and pair.after.is_graded:
            self.pairs.append(pair)
            self._drop.add(pair.change())
            self._slower.add(latest_saving(self.pairs))
            self._has_new_fault |= is_new_fault(pair)
            if self._taken <= self._first_round and pair.change() < 0:
                self.retries.suspect(cell_of(case))
        cell, is_solved = cell_of(case), pair.before.passed or pair.after.passed
        self._solved.setdefault(cell, is_solved)
        if cell[:2] not in self._tried:
            self._tried.add(cell[:2])
            self._unsolved_in_a_row = 0 if is_solved else self._unsolved_in_a_row + 1

    def _clear_answer(self) -> Ending | None:
        if self._has_new_fault:
            faults = self.faults()
            enough = _FAULTS_TO_STOP if self.fits_both else 1
            if self.is_strict or (faults.proof and faults.count >= enough):
                return "faults"
        if self.is_strict:
            return "drop" if self.pairs and self.pairs[-1].change() < 0 else None
        if self.drop_chance().is_significant:
            return "drop"
        if self.slower_chance().is_significant and self._is_slower(1):
            return "slower"
        return "no drop" if self._taken >= self._first_round and self._is_harmless() else None

    def _is_harmless(self) -> bool:
        if self.retries.suspects or self.retries.found or (self.drop_ruled_out() or 1) > MARGIN:
            return False
        if self._has_new_fault and (faults := self.faults()).after > faults.before:
            return False
        p = sign_flip_p(flips.nets(self.pairs, flips.equation_and_seed))
        return p > _SUSPICIOUS_P and not self._is_slower(_SUSPICIOUS_P)

    def _is_slower(self, threshold: float) -> bool:
        effort = find_effort(self.pairs, threshold)
        return effort is not None and effort.is_slower
