"""One regressor's comparison within a budget: which case comes next, and when the answer is clear.

Outcomes count in the planned order. The order in which workers finish depends on the outcomes.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from ..analysis.pairing import Pair, Pairing, pair_records
from ..problems.case import Case
from ..results.record import Record
from .effort import slower_finding
from .evidence import COLLAPSE_SHARE, FAULT_SHARE, SLOWER_SHARE, Evidence, left_over
from .faults import is_new_fault, new_faults
from .recovery import drop_within_cells, loss_ruled_out
from .retries import Retries
from .schedule import Cell, Schedule, cell_of, passes_by_cell

_EARLY_LOOK = 0.04
"""The share of the false alarms at which the tests are read along the way."""
_LAST_LOOK = 0.85
"""The share at which they are read in the end. The rest pays for the early looks."""
_MARGIN = 0.1
"""The gate passes early once it rules out losing this share of what the method solves."""
_SUSPICIOUS_P = 0.2
"""It does not pass early while any test is this near to failing."""
_LOOK_EVERY = 10
"""The tests are read after each loss or fault, and after every so many cases."""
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

    def __post_init__(self) -> None:
        self.before = dict(self.stored or {})
        self.after: dict[str, Record] = {}
        self.pairing = Pairing()
        """The cases that count, in the planned order."""
        self.has_failed = self.is_harmless = False

        cases = self.schedule.cases
        # A run that explores passes some cases over, which leaves room for others.
        self._steps = list(cases if self._explores else cases[: self.most_cases])
        self._taken = 0
        self._is_cut = len(self._steps) < len(cases)
        self._earlier = passes_by_cell(self.before[case.id] for case in cases if self.stored)
        self._retries = Retries(
            self.schedule,
            () if self.is_strict else self._steps,
            self.before.values(),
            COLLAPSE_SHARE * self.false_alarms,
        )
        self._solved: dict[Cell, bool] = {}
        self._tried: set[tuple[str, str]] = set()
        self._unsolved_in_a_row = 0

    @property
    def fits_both(self) -> bool:
        return self.stored is None

    @property
    def is_out_of_budget(self) -> bool:
        """Whether there were more cases to run, and no clear answer."""
        has_more = self._is_cut or self._taken < len(self._steps)
        return has_more and not (self.has_failed or self.is_harmless)

    def cases(self) -> list[Case]:
        """Every case that may be asked for."""
        return [*self._steps, *self._retries.cases()]

    def labels_for(self, case: Case) -> list[str]:
        """Who fits it. Most suspects are soon cleared, so the earlier code is retried last."""
        if self.fits_both and not self._retries.may_be_cleared(case, self.after):
            return order_of_sides(self.baseline_label, self.label, case)
        return [self.label]

    def keep_only(self, case_ids: Collection[str]) -> None:
        """Leave out the waiting cases that the user's selection does not have."""
        is_kept = [n < self._taken or case.id in case_ids for n, case in enumerate(self._steps)]
        self._steps = list(itertools.compress(self._steps, is_kept))
        self._retries.keep_only(case_ids)
        self._advance()

    def wanted(self) -> Iterator[Case]:
        """The cases to run, of which some may be running. Retries wait for the first round."""
        first, steps = self.schedule.first_round, self._steps[self._taken :]
        urgent = list(itertools.takewhile(lambda case: case.id in first, steps))
        return self._still_open([*urgent, *self._retries.wanted(), *steps[len(urgent) :]])

    def steps_left(self) -> Iterator[Case]:
        """The same, without the retries."""
        return self._still_open(self._steps[self._taken :])

    def _still_open(self, cases: list[Case]) -> Iterator[Case]:
        if not (self.has_failed or self.is_harmless):
            yield from (c for c in cases if not (self._is_hopeless(c) or self._is_done(c)))

    def add(self, record: Record) -> None:
        (self.after if record.regressor == self.label else self.before)[record.case] = record
        self._advance()

    def evidence(self) -> list[Evidence]:
        collapse = self._retries.evidence()
        return [*self._evidence(left_over(_LAST_LOOK * self.false_alarms, [collapse])), collapse]

    def _evidence(self, false_alarms: float, least_proof: int = 1) -> list[Evidence]:
        pairs = self.pairing.cases
        others = [
            new_faults(pairs, self.before.values(), FAULT_SHARE * false_alarms, least_proof),
            slower_finding(pairs, SLOWER_SHARE * false_alarms),
        ]
        return [drop_within_cells(pairs, self._earlier, left_over(false_alarms, others)), *others]

    def _advance(self) -> None:
        while self._taken < len(self._steps) and not (self.has_failed or self.is_harmless):
            case = self._steps[self._taken]
            is_wanted = not self._is_hopeless(case)
            if is_wanted and not self._is_done(case):
                break
            self._taken += 1
            if is_wanted:
                self._count(case)
        self._retries.follow(self.before, self.after)
        self.has_failed |= bool(self._retries.collapsed)

    @property
    def _explores(self) -> bool:
        return self.fits_both and not self.schedule.is_guided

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
        before, after, cell = self.before[case.id], self.after[case.id], cell_of(case)
        is_first, is_solved = cell not in self._solved, before.passed or after.passed
        self._solved.setdefault(cell, is_solved)
        if cell[:2] not in self._tried:
            self._tried.add(cell[:2])
            self._unsolved_in_a_row = 0 if is_solved else self._unsolved_in_a_row + 1
        pairing = pair_records([before], [after])
        self.pairing.changed += pairing.changed
        for pair in pairing.cases:
            self.pairing.cases.append(pair)
            if self.fits_both:
                self._earlier.setdefault(cell, []).append(before.passed)
            if is_first and pair.change() < 0:
                self._retries.suspect(cell)
            self._look(pair)

    def _look(self, latest: Pair) -> None:
        is_worse = latest.change() < 0 or is_new_fault(latest)
        if self.is_strict:
            self.has_failed = is_worse
        elif is_worse or len(self.pairing.cases) % _LOOK_EVERY == 0:
            least_proof = _FAULTS_TO_STOP if self.fits_both else 1
            evidence = self._evidence(_EARLY_LOOK * self.false_alarms, least_proof)
            self.has_failed = any(each.is_significant for each in evidence)
            self.is_harmless = not (self.has_failed or is_worse) and self._rules_out_harm()

    def _rules_out_harm(self) -> bool:
        untried = (c for c in self._steps[self._taken :] if cell_of(c) not in self._solved)
        return (
            not self._retries.suspects
            and all(map(self._is_hopeless, untried))
            and loss_ruled_out(self.pairing.cases) <= _MARGIN
            and all(each.p > _SUSPICIOUS_P for each in self._evidence(1))
        )


def order_of_sides(old: str, new: str, case: Case) -> list[str]:
    """Each side goes first in half of the cases, so that a drifting machine favours neither."""
    return [old, new] if case.random_state % 2 else [new, old]
