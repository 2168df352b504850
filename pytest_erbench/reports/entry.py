"""A run in a report, and one regressor of it, with the figures that the formats share."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from msgspec import structs

from ..analysis.diagnosis import TraitEffect, diagnose
from ..analysis.misses import MissPatterns, miss_patterns
from ..analysis.summary import Totals, totals
from ..analysis.time_to_recovery import UNITS, RecoveryCurve, Unit, recovery_curve
from ..gate.stored import StoredChange, StoredVerdict, stored_verdict
from ..results.record import Record
from ..results.results import Results
from ..results.search_record import SearchRecord, searches
from ..running.regressor_spec import Sweep
from .columns import short_name
from .model import Span
from .palette import Style, style_of


@dataclass(frozen=True, eq=False)
class ReportedRun:
    results: Results
    name: str = ""
    """What tells it from the other runs of a report."""
    is_reference: bool = False

    @cached_property
    def verdict(self) -> StoredVerdict | None:
        return stored_verdict(self.results)


@dataclass(frozen=True, eq=False)
class Entry:
    place: int
    label: str
    """Unique in the report; its records carry this label."""
    label_in_run: str
    run: ReportedRun
    records: list[Record]

    def as_in_run(self, record: Record) -> Record:
        return structs.replace(record, regressor=self.label_in_run)

    @property
    def name(self) -> Span:
        return Span(short_name(self.label), regressor=self.place)

    def cases(self, text: str, **filters: object) -> Span:
        """Words that lead to the cases of this regressor that pass the filters."""
        return Span(text, cases={"regressor": self.place, **filters})

    @property
    def style(self) -> Style:
        return style_of(self.place)

    @property
    def sweep(self) -> Sweep | None:
        specs = self.run.results.settings.regressors
        return next((spec.sweep for spec in specs if spec.label == self.label_in_run), None)

    @property
    def change(self) -> StoredChange | None:
        verdict = self.run.verdict
        return verdict.changes.get(self.label_in_run) if verdict else None

    @cached_property
    def totals(self) -> Totals:
        return totals(self.records)

    @cached_property
    def effects(self) -> list[TraitEffect]:
        return diagnose(self.records)

    @property
    def causes(self) -> list[TraitEffect]:
        """The one that costs the most cases comes first."""
        causes = (effect for effect in self.effects if effect.is_cause)
        return sorted(causes, key=lambda it: it.having.successes - it.expected * it.having.total)

    @cached_property
    def miss_patterns(self) -> MissPatterns:
        return miss_patterns(self.records)

    @property
    def has_diagnosis(self) -> bool:
        patterns = self.miss_patterns
        is_mixed = 0 < self.totals.recovered.value < 1
        return bool((self.effects and is_mixed) or patterns.flaws or patterns.never_produced)

    @cached_property
    def curves(self) -> dict[Unit, RecoveryCurve]:
        settings = self.run.results.settings
        found = {unit: recovery_curve(self.records, settings, unit) for unit in UNITS}
        return {unit: curve for unit, curve in found.items() if curve is not None}

    @property
    def reports_progress(self) -> bool:
        """Whether more is known of its fits than how they ended and how long they took."""
        return self.totals.lost_again is not None or "evaluations" in self.curves

    @cached_property
    def searches(self) -> list[SearchRecord]:
        return searches(self.records)

    @cached_property
    def findings(self) -> list[SearchRecord]:
        return [record for record in self.searches if record.perturbation]
