"""What became of one regressor since its baseline."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec

from ..analysis.pairing import Pair, Pairing, pair_records
from ..analysis.statistics import Rate, equation_of, rate, sign_flip_p
from ..results.record import Record
from ..results.search_record import finding_of
from . import flips
from .chance import COLLAPSE_SHARE, FALSE_ALARMS, FAULT_SHARE, SLOWER_SHARE
from .collapse import Collapses, find_collapses
from .effort import Effort, find_effort, slowdown
from .faults import Faults, find_faults
from .flips import FlipTest, Unit
from .sequential import SequentialTest


@dataclass(frozen=True, kw_only=True)
class Change:
    regressor: str
    baseline_regressor: str
    baseline_rate: Rate
    pairing: Pairing
    tests: list[FlipTest]
    """The overall test first. Empty if no case was paired."""
    unit: Unit
    faults: Faults
    collapses: Collapses
    effort: Effort | None
    trial: SequentialTest | None = None
    """How the cases were chosen and why the run ended, for a gate within a budget."""

    @cached_property
    def lost(self) -> list[Pair]:
        """Cases only; a search that was lost is among `weaknesses`."""
        return [pair for pair in self.pairing.cases if pair.change() < 0]

    @cached_property
    def gained(self) -> list[Pair]:
        return [pair for pair in self.pairing.cases if pair.change() > 0]

    @property
    def lost_searches(self) -> list[Pair]:
        """Searches with a finding, where the baseline's search found none."""
        return [pair for pair in self.pairing.searches if pair.change() < 0]

    @property
    def weaknesses(self) -> list[Record]:
        """Searches with a finding that the baseline does not have."""
        unpaired = [*self.pairing.new, *(pair.after for pair in self.pairing.changed)]
        return [
            *(
                after
                for before, after in self.pairing.searches
                if not after.passed and (before.passed or _kinds(after) - _kinds(before))
            ),
            *(record for record in unpaired if record.is_search and not record.passed),
        ]

    @cached_property
    def slowdown(self) -> float | None:
        return slowdown(self.pairing.cases)

    @cached_property
    def detectable(self) -> int | None:
        """The least net loss of cases that fails the overall test; None if no loss would."""
        if not self.tests:
            return None
        return flips.least_detectable_loss(self.pairing.cases, self.tests[0], self.unit)

    @cached_property
    def is_too_small(self) -> bool:
        """Whether the gate would pass even if every case were lost."""
        if self.detectable is not None:
            return False
        worst = (Pair(old, _missed(now)) for old, now in self.pairing.cases)
        threshold = 0 if self.trial else self.collapses.chance.threshold
        return not find_collapses(worst, threshold).chance.is_significant

    @cached_property
    def gain_p(self) -> float | None:
        """The p-value of a gain, if it is significant in a two-sided test."""
        p = sign_flip_p(-net for net in flips.nets(self.pairing.cases, self.unit))
        return p if p <= FALSE_ALARMS / 2 else None

    @property
    def cases_to_settle(self) -> int | None:
        """None unless there is a net loss that may yet be luck."""
        if len(self.lost) <= len(self.gained) or self.tests[0].is_significant:
            return None
        return flips.cases_to_settle(self.pairing.cases, self.tests[0], self.unit)


def measure_change(
    label: str,
    old_label: str,
    before: Sequence[Record],
    after: Sequence[Record],
    false_alarms: float,
) -> Change:
    """`false_alarms` is the chance of one that all of this regressor's tests may have together."""
    pairing = pair_records(before, after)
    pairs = pairing.cases
    faults = find_faults(pairs, before, FAULT_SHARE * false_alarms)
    collapses = find_collapses(pairs, COLLAPSE_SHARE * false_alarms)
    effort = find_effort(pairs, SLOWER_SHARE * false_alarms)
    left = false_alarms - _spent(faults, collapses, effort)
    return Change(
        regressor=label,
        baseline_regressor=old_label,
        baseline_rate=rate(before, "passed"),
        pairing=pairing,
        tests=flips.tests_by_axis(pairs, left) if pairs else [],
        unit=equation_of,
        faults=faults,
        collapses=collapses,
        effort=effort,
    )


def change_in_trial(trial: SequentialTest) -> Change:
    """The tests that end a gate within a budget, together with those that could end it early.

    A few chosen equations may be all that there is, so each of their seeds is an observation.
    """
    pairs, false_alarms = trial.pairs, trial.false_alarms
    faults, collapses, early_drop = trial.faults(), trial.retries.collapses(), trial.drop_chance()
    effort = find_effort(pairs, SLOWER_SHARE * false_alarms)
    left = false_alarms - early_drop.spent - _spent(faults, collapses, effort)
    if effort is not None:
        left -= trial.slower_chance().spent
        if trial.ending == "slower":
            effort = replace(effort, chance=trial.slower_chance())
    overall = flips.flip_test(flips.OVERALL, pairs, left, flips.equation_and_seed)
    if early_drop.is_significant:
        overall = replace(overall, p=early_drop.p, threshold=early_drop.threshold)
    earlier = [pair.before for pair in pairs] if trial.stored is None else trial.stored.values()
    return Change(
        regressor=trial.label,
        baseline_regressor=trial.baseline_label,
        baseline_rate=rate(earlier, "passed"),
        pairing=Pairing(cases=sorted(pairs, key=lambda pair: pair.after.case)),
        tests=[overall] if pairs else [],
        unit=flips.equation_and_seed,
        faults=faults,
        collapses=collapses,
        effort=effort,
        trial=trial,
    )


def _spent(faults: Faults, collapses: Collapses, effort: Effort | None) -> float:
    return faults.chance.spent + collapses.chance.spent + (effort.chance.spent if effort else 0)


def _missed(record: Record) -> Record:
    return msgspec.structs.replace(record, passed=False)


def _kinds(search: Record) -> set[str]:
    return {step.kind for step in finding_of(search)}
