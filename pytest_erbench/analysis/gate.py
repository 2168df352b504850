"""Decide whether a run passes: against a least pass rate, an earlier run, or both."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from ..errors import UsageError, unknown_name
from ..options import Settings
from ..results.run import Results
from .comparable import check_same_task, match_labels, nothing_pairs
from .regression import Change, measure_change
from .statistics import Rate, rate

Mode: TypeAlias = Literal["paired", "strict"]
MODES: tuple[Mode, ...] = ("paired", "strict")
FALSE_ALARMS = 0.05
"""The most that the paired gate's chance of failing an unchanged method may be."""

Cause: TypeAlias = Literal[
    "incomplete", "nothing graded", "low rate", "nothing paired", "regression", "lost", "slowdown"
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
    """Each regressor's pass rate."""
    changes: dict[str, Change]
    """For each regressor that the baseline has."""

    @property
    def passed(self) -> bool:
        return not self.failures


@dataclass(frozen=True)
class Gate:
    """With nothing set, it asks only that the run is complete and graded a case."""

    min_recovery: float | None = None
    baseline: Results | None = None
    mode: Mode = "paired"
    max_slowdown: float | None = None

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
        if self.baseline is None and (self.mode == "strict" or self.max_slowdown is not None):
            option = "the strict gate" if self.mode == "strict" else "max-slowdown"
            raise UsageError(f"{option} needs a baseline. Give an earlier results file as one.")

    @property
    def is_set(self) -> bool:
        """Whether the gate decides, so that a miss is an expected failure."""
        return self.min_recovery is not None or self.baseline is not None

    def check_comparable(self, settings: Settings, planned: Iterable[tuple[str, str, str]]) -> None:
        """Refuse a baseline that cannot gate these (regressor, case, fingerprint)s."""
        if self.baseline is None:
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

    def decide(self, results: Results) -> GateOutcome:
        by_regressor = results.by_regressor()
        rates = {label: rate(records, "passed") for label, records in by_regressor.items()}
        # A run that stopped early is no fair sample, so it is not compared at all.
        if not results.complete or not any(record.is_graded for record in results.records):
            cause: Cause = "nothing graded" if results.complete else "incomplete"
            return GateOutcome(gate=self, failures=[Failure(cause)], rates=rates, changes={})
        changes = self._changes(results)
        failures = [Failure("low rate", label) for label in rates if self._is_low(rates[label])]
        if self.baseline is not None and not changes:
            failures.append(Failure("nothing paired"))
        for label, change in changes.items():
            failures += [Failure(cause, label) for cause in self._causes(change)]
        return GateOutcome(gate=self, failures=failures, rates=rates, changes=changes)

    def _is_low(self, passed: Rate) -> bool:
        return self.min_recovery is not None and passed.value < self.min_recovery

    def _changes(self, results: Results) -> dict[str, Change]:
        if self.baseline is None:
            return {}
        check_same_task(self.baseline, results.settings)
        earlier, now = self.baseline.by_regressor(), results.by_regressor()
        partners = match_labels(earlier, _labels(results.settings, now))
        return {
            label: measure_change(earlier[partner], now[label], FALSE_ALARMS / len(partners))
            for label, partner in partners.items()
            if label in now
        }

    def _causes(self, change: Change) -> list[Cause]:
        is_strict = self.mode == "strict"
        checks: dict[Cause, bool] = {
            "nothing paired": not (change.pairing.cases or change.pairing.searches),
            "lost": is_strict and bool(change.lost or change.lost_searches),
            "regression": not is_strict and any(test.is_significant for test in change.tests),
            "slowdown": (change.slowdown or 0) > (self.max_slowdown or math.inf),
        }
        return [cause for cause, applies in checks.items() if applies]


def _labels(settings: Settings, seen: Collection[str]) -> list[str]:
    """All of a run's regressors, also those of which `-k` or a shard left no case."""
    return list(dict.fromkeys([*(spec.label for spec in settings.regressors), *seen]))
