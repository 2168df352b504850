"""One regressor beside its baseline, or beside its earlier code."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..analysis.pairing import Pair, Pairing, pair_records
from ..results.record import Record, finding_of
from ..results.results import Results
from ..running.specs import RegressorSpec
from .effort import slower_finding
from .evidence import COLLAPSE_SHARE, FALSE_ALARMS, FAULT_SHARE, SLOWER_SHARE, Evidence, left_over
from .faults import is_new_fault, new_faults
from .recovery import collapses, drops_by_axis
from .sequential import SequentialTest


@dataclass(frozen=True)
class Side:
    results: Results
    label: str

    @cached_property
    def records(self) -> list[Record]:
        return [record for record in self.results.records if record.regressor == self.label]

    @property
    def spec(self) -> RegressorSpec | None:
        return self.results.spec_of(self.label)

    def has_code_of(self, other: Side) -> bool:
        """False also if that is not known."""
        ours, theirs = (side.results.environment.sources.get(side.label) for side in (self, other))
        return ours is not None and ours == theirs


@dataclass(frozen=True)
class Comparison:
    old: Side
    new: Side
    name: str
    """Of the old side, as in "the code at main"."""
    false_alarms: float = FALSE_ALARMS
    """The chance of one that all of this regressor's tests may have together."""
    guide: Side | None = None
    """Against a git ref, the baseline."""
    sequence: SequentialTest | None = None
    """Within a budget, what chose the cases."""

    @property
    def fits_both(self) -> bool:
        return self.old.results is self.new.results

    @cached_property
    def pairing(self) -> Pairing:
        if self.sequence is not None:
            return self.sequence.pairing
        return pair_records(self.old.records, self.new.records)

    @cached_property
    def lost(self) -> list[Pair]:
        """Cases only; a search that was lost is among `weaknesses`."""
        return [pair for pair in self.pairing.cases if pair.change() < 0]

    @cached_property
    def gained(self) -> list[Pair]:
        return [pair for pair in self.pairing.cases if pair.change() > 0]

    @property
    def has_net_loss(self) -> bool:
        return len(self.lost) > len(self.gained)

    @cached_property
    def new_faults(self) -> list[Record]:
        return [pair.after for pair in self.pairing.cases if is_new_fault(pair)]

    @cached_property
    def not_compared(self) -> list[Record]:
        return [*self.pairing.new, *(pair.after for pair in self.pairing.changed)]

    @property
    def is_part(self) -> bool:
        """Whether `-k`, a shard or a budget left out some of the cases of the run's settings."""
        return self.sequence is not None or self.new.results.is_part

    @property
    def is_out_of_budget(self) -> bool:
        return self.sequence is not None and self.sequence.is_out_of_budget

    @property
    def weaknesses(self) -> list[Record]:
        """Searches with a finding that the baseline does not have."""
        return [
            *(
                after
                for before, after in self.pairing.searches
                if not after.passed and (before.passed or _kinds(after) - _kinds(before))
            ),
            *(record for record in self.not_compared if record.is_search and not record.passed),
        ]

    @cached_property
    def evidence(self) -> list[Evidence]:
        """The test on recovery in all cases comes first."""
        if self.sequence is not None:
            return self.sequence.evidence()
        pairs, false_alarms = self.pairing.cases, self.false_alarms
        others = [
            new_faults(pairs, self.old.records, FAULT_SHARE * false_alarms),
            slower_finding(pairs, SLOWER_SHARE * false_alarms),
            collapses(pairs, COLLAPSE_SHARE * false_alarms),
        ]
        return [*drops_by_axis(pairs, left_over(false_alarms, others)), *others]


def earlier_label(label: str, ref: str) -> str:
    """The label under which a run has the regressor's code as it was at this git ref."""
    return f"{label}@{ref}"


def own_labels(results: Results, ref: str | None = None) -> list[str]:
    """A run's regressors, also those of which `-k` left no case, but not the earlier code's."""
    labels = results.labels
    earlier = {earlier_label(label, ref) for label in labels if ref}
    return [label for label in labels if label not in earlier]


def partners(baseline: Results, labels: Sequence[str]) -> dict[str, str]:
    """For each of a run's regressors that has one, its label in the baseline."""
    before = list(baseline.by_regressor())
    if len(before) == len(labels) == 1:
        return {labels[0]: before[0]}
    return {label: label for label in labels if label in before}


def _kinds(search: Record) -> set[str]:
    return {step.kind for step in finding_of(search)}
