"""A run in a report, and one regressor of it, with the figures that the sections share."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from msgspec import structs

from ..analysis.compare import Competitor
from ..analysis.summary import Totals, median, totals
from ..analysis.time_to_recovery import UNITS, RecoveryCurve, Unit, recovery_curve
from ..analysis.wording import amount
from ..gate.stored import StoredChange, StoredVerdict, stored_verdict
from ..results.record import Record
from ..results.results import Results
from ..running.arguments import registered_regressors
from ..running.specs import RegressorSpec
from ..text import one_line
from .model import Span
from .palette import Style, style_of

POWER_LAW = "power-law"
_FLOORS = (POWER_LAW, "sparse")
"""Our own simple methods, which a reader must not take for published competitors."""
_ADAPTERS = "erbench_adapters.libraries."


@dataclass(frozen=True, eq=False)
class ReportedRun:
    results: Results
    name: str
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
    short_label: str
    """Also unique, and short enough for a table or a legend."""
    label_in_run: str
    run: ReportedRun
    records: list[Record]

    @property
    def name(self) -> Span:
        """A method of the reference is never named without its version."""
        version = self._version if self.run.is_reference else ""
        return Span(f"{self.short_label} {version}".strip(), regressor=self.place)

    @property
    def described(self) -> list[Span]:
        """With all that a claim about it depends on: its version, settings and cost."""
        facts = ["our own floor"] if self.is_floor else []
        if self.spec and not self.run.results.environment.graded_from:
            params = self.spec.to_json()["params"].items()
            # Those of an adapter are ours, and a reader would take them for the authors'.
            is_adapted = registered_regressors().get(self.spec.spec, "").startswith(_ADAPTERS)
            defaults = "our adapter's defaults" if is_adapted else "defaults"
            facts.append(one_line(", ".join(f"{k}={v}" for k, v in params), 120) or defaults)
        if self.seconds is not None:
            facts.append(f"{amount(self.seconds)} {'CPU ' if self.has_cpu_time else ''}s a fit")
        if stopped := self.totals.stopped_by_clock:
            facts.append(f"cut off in {stopped:,} of {self.totals.recovered.total:,}")
        name = Span(f"{self.short_label} {self._version}".strip(), regressor=self.place)
        return [name, Span(f" ({'; '.join(facts)})" if facts else "", "faint")]

    def cases(self, words: str, /, **filters: object) -> Span:
        """Words that lead to the cases of this regressor that pass the filters."""
        return Span(words, cases={"regressor": self.place, **filters})

    def link(self, **filters: object) -> str | None:
        return self.cases("", **filters).link

    def as_in_run(self, record: Record) -> Record:
        return structs.replace(record, regressor=self.label_in_run)

    @property
    def style(self) -> Style:
        return style_of(self.place)

    @property
    def spec(self) -> RegressorSpec | None:
        return self.run.results.spec_of(self.label_in_run)

    @property
    def is_floor(self) -> bool:
        return self.spec is not None and self.spec.spec in _FLOORS

    @property
    def _version(self) -> str:
        return one_line(self.run.results.environment.regressors.get(self.label_in_run) or "", 24)

    @property
    def competitor(self) -> Competitor:
        return Competitor(self.label, self.records, self.run.results.settings)

    @property
    def change(self) -> StoredChange | None:
        verdict = self.run.verdict
        return verdict.changes.get(self.label_in_run) if verdict else None

    @cached_property
    def totals(self) -> Totals:
        return totals(self.records)

    @property
    def has_cpu_time(self) -> bool:
        return any(record.cpu_seconds is not None for record in self.records)

    @cached_property
    def seconds(self) -> float | None:
        """The median cost of a fit: its CPU time where that is known, or else the clock's."""
        costs = (r.cpu_seconds or r.fit_seconds for r in self.records if r.counts)
        return median([cost for cost in costs if cost is not None])

    @cached_property
    def curves(self) -> dict[Unit, RecoveryCurve]:
        settings = self.run.results.settings
        found = {unit: recovery_curve(self.records, settings, unit) for unit in UNITS}
        return {unit: curve for unit, curve in found.items() if curve is not None}
