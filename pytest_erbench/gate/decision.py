"""Decide whether a run passes: against a least pass rate, an earlier run, or both."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from ..analysis.comparable import check_same_task, match_labels, nothing_pairs
from ..analysis.statistics import Rate, rate
from ..errors import UsageError, unknown_name
from ..options import Settings
from ..problems.case import Case
from ..results.record import Record
from ..results.results import Results
from .budget import GateBudget, Spending
from .chance import FALSE_ALARMS
from .change import Change, change_in_trial, measure_change
from .schedule import against_fresh, against_stored, passed_before
from .sequential import SequentialTest

Mode: TypeAlias = Literal["paired", "strict"]
MODES: tuple[Mode, ...] = ("paired", "strict")

Cause: TypeAlias = Literal[
    "incomplete",
    "nothing graded",
    "low rate",
    "nothing paired",
    "faults",
    "regression",
    "collapse",
    "lost",
    "slower to find",
    "slowdown",
]


@dataclass(frozen=True)
class Failure:
    cause: Cause
    regressor: str | None = None


@dataclass(frozen=True, kw_only=True)
class GateOutcome:
    gate: Gate
    failures: list[Failure]
    rates: dict[str, Rate]
    """Each regressor's pass rate, but for the earlier code's."""
    changes: dict[str, Change] = field(default_factory=dict)
    """For each regressor that the baseline has."""
    spending: Spending | None = None

    @property
    def passed(self) -> bool:
        return not self.failures


def earlier_label(label: str, ref: str) -> str:
    """The label under which a run has the regressor's code as it was at this git ref."""
    return f"{label}@{ref}"


@dataclass(frozen=True)
class Gate:
    """With nothing set, it asks only that the run is complete and graded a case."""

    min_recovery: float | None = None
    baseline: Results | None = None
    mode: Mode = "paired"
    max_slowdown: float | None = None
    baseline_name: str | None = None
    against: str | None = None
    """A git ref whose code is fitted in the same run. The baseline then only guides a budget."""

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise unknown_name("gate", self.mode, MODES)
        if self.min_recovery is not None and not 0 <= self.min_recovery <= 1:
            raise UsageError(
                f"min-recovery cannot be {self.min_recovery:g}. Give a share from 0 to 1, "
                "such as 0.8 for 80%."
            )
        if self.max_slowdown is not None and not 1 <= self.max_slowdown < math.inf:
            raise UsageError(
                f"max-slowdown cannot be {self.max_slowdown:g}. Give a factor of 1 or more, "
                "such as 1.5 for fits that take half as long again."
            )
        if not self.compares and (self.mode == "strict" or self.max_slowdown is not None):
            option = "the strict gate" if self.mode == "strict" else "max-slowdown"
            raise UsageError(f"{option} needs a baseline. Give an earlier results file as one.")

    @property
    def compares(self) -> bool:
        return self.baseline is not None or self.against is not None

    @property
    def is_set(self) -> bool:
        """Whether the gate decides, so that a miss is an expected failure."""
        return self.min_recovery is not None or self.compares

    def check_comparable(self, settings: Settings, planned: Iterable[tuple[str, str, str]]) -> None:
        """Refuse a baseline that cannot gate these (regressor, case, fingerprint)s."""
        if self.baseline is None or self.against is not None:  # A mere guide may be stale.
            return
        check_same_task(self.baseline, settings)
        wanted: dict[str, dict[str, str]] = {}
        for regressor, case, fingerprint in planned:
            wanted.setdefault(regressor, {})[case] = fingerprint
        earlier = self.baseline.by_regressor()
        partners = match_labels(earlier, _labels(settings, wanted))
        known = {label: earlier[partners[label]] for label in wanted if label in partners}
        for label, records in known.items():
            if not any(r.is_graded and wanted[label].get(r.case) == r.fingerprint for r in records):
                raise nothing_pairs(
                    replace(self.baseline, records=records), settings, wanted[label]
                )
        if wanted and not known:
            raise UsageError(
                f"the baseline has no results for {', '.join(wanted)}. Write a new baseline, "
                f"or run one of its regressors: {', '.join(earlier)}."
            )

    def plan_spending(
        self, budget: GateBudget, labels: Sequence[str], cases: Sequence[Case]
    ) -> Spending:
        """Choose among the `cases`, which hold every seed of the baseline."""
        earlier = self.baseline.by_regressor() if self.baseline else {}
        partners = match_labels(earlier, labels)
        if self.against is None:
            labels = list(partners)
        sides = 1 if self.against is None else 2
        most_cases = budget.fits // (sides * len(labels))
        if not most_cases:
            raise UsageError(
                f"a budget of {budget.text} is not enough for one case, which takes "
                f"{sides * len(labels)}. 50 is a good start."
            )
        trials, is_strict = [], self.mode == "strict"
        for label in labels:
            records = [each for each in earlier.get(partners.get(label, label), []) if each.counts]
            known = _on_these_cases(records, cases)
            if self.against is None:
                choose = passed_before if is_strict else against_stored
                schedule = choose([case for case in cases if case.id in known], known)
                old_label, stored = partners[label], known
            else:
                schedule = against_fresh(cases, known, most_cases)
                old_label, stored = earlier_label(label, self.against), None
            share = FALSE_ALARMS / len(labels)
            unusable = len(records) - len(known)
            trials.append(
                SequentialTest(
                    label, old_label, schedule, stored, share, most_cases, is_strict, unusable
                )
            )
        return Spending(budget, trials, len({(case.suite, case.equation.id) for case in cases}))

    def decide(self, results: Results, spending: Spending | None = None) -> GateOutcome:
        """`spending` is what steered the run, if it had a budget."""
        now = results.by_regressor()
        if self.against is not None:
            old = {earlier_label(label, self.against) for label in _labels(results.settings, now)}
            now = {label: records for label, records in now.items() if label not in old}
        rates = {label: rate(records, "passed") for label, records in now.items()}
        # A run that stopped early is no fair sample, so it is not compared at all.
        if not results.complete or not any(record.is_graded for record in results.records):
            cause: Cause = "nothing graded" if results.complete else "incomplete"
            return GateOutcome(gate=self, failures=[Failure(cause)], rates=rates, spending=spending)
        if spending is None:
            changes = self._changes(results, now)
        else:
            changes = {trial.label: change_in_trial(trial) for trial in spending.trials}
        failures = [Failure("low rate", label) for label in rates if self._is_low(rates[label])]
        if self.compares and not changes:
            failures.append(Failure("nothing paired"))
        for label, change in changes.items():
            failures += [Failure(cause, label) for cause in self._causes(change)]
        return GateOutcome(
            gate=self, failures=failures, rates=rates, changes=changes, spending=spending
        )

    def _is_low(self, passed: Rate) -> bool:
        return self.min_recovery is not None and passed.value < self.min_recovery

    def _changes(self, results: Results, now: Mapping[str, list[Record]]) -> dict[str, Change]:
        if self.against is not None:
            earlier = results.by_regressor()
            partners = {label: earlier_label(label, self.against) for label in now}
        elif self.baseline is not None:
            check_same_task(self.baseline, results.settings)
            earlier = self.baseline.by_regressor()
            partners = match_labels(earlier, _labels(results.settings, now))
        else:
            return {}
        share = FALSE_ALARMS / max(len(partners), 1)
        return {
            label: measure_change(label, partner, earlier.get(partner, []), now[label], share)
            for label, partner in partners.items()
            if label in now
        }

    def _causes(self, change: Change) -> list[Cause]:
        is_strict = self.mode == "strict"
        checks: dict[Cause, bool] = {
            "nothing paired": not (change.pairing.cases or change.pairing.searches),
            "faults": bool(change.faults.new) and (is_strict or change.faults.are_real),
            "lost": is_strict and bool(change.lost or change.lost_searches),
            "regression": not is_strict and any(test.is_significant for test in change.tests),
            "collapse": not is_strict and change.collapses.chance.is_significant,
            "slower to find": change.effort is not None and change.effort.is_slower,
            "slowdown": (change.slowdown or 0) > (self.max_slowdown or math.inf),
        }
        return [cause for cause, applies in checks.items() if applies]


def _on_these_cases(records: Iterable[Record], cases: Iterable[Case]) -> dict[str, Record]:
    by_case = {record.case: record for record in records}
    return {
        case.id: record
        for case in cases
        if (record := by_case.get(case.id)) and record.fingerprint == case.fingerprint
    }


def _labels(settings: Settings, seen: Collection[str]) -> list[str]:
    """All of a run's regressors, also those of which `-k` or a shard left no case."""
    return list(dict.fromkeys([*(spec.label for spec in settings.regressors), *seen]))
