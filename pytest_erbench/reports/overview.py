"""One or more runs, sorted into the figures that every report file shows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec import structs

from ..analysis import breakdown
from ..analysis.gate import GateOutcome
from ..analysis.gate.change import Change
from ..analysis.lineup import unequal_terms
from ..analysis.rows import training_rows
from ..analysis.statistics import Outcome, Rate, has_other_rule, rate
from ..analysis.summary import MISS_KINDS, Totals, median, totals
from ..problems.conditions import BASE
from ..results.record import Record
from ..results.run import Results
from ..results.search_record import finding_of
from .terminal import run_caveats


@dataclass(frozen=True)
class Run:
    results: Results
    outcome: GateOutcome | None = None
    name: str = ""
    """What tells it from the other runs of a report."""


@dataclass(frozen=True)
class Entry:
    """One regressor of one run."""

    label: str
    """Unique in the report; its records carry this label."""
    label_in_run: str
    run: Run
    records: list[Record]

    @cached_property
    def totals(self) -> Totals:
        return totals(self.records)

    def as_in_run(self, record: Record) -> Record:
        return structs.replace(record, regressor=self.label_in_run)

    @property
    def change(self) -> Change | None:
        outcome = self.run.outcome
        return outcome.changes.get(self.label_in_run) if outcome else None

    @cached_property
    def searches(self) -> list[Record]:
        return [record for record in self.records if record.is_search]

    @cached_property
    def findings(self) -> list[Record]:
        return [record for record in self.searches if finding_of(record)]

    @property
    def broken_searches(self) -> int:
        """Those that ended in a fault, with no finding."""
        return sum(r.is_graded and not (r.passed or finding_of(r)) for r in self.searches)


@dataclass(frozen=True)
class Breakdown:
    name: str
    is_axis: bool
    is_ordered: bool
    """Whether its rows are steps along a scale."""
    rates: dict[str, dict[str, Rate]]
    """By row, then by each regressor that has a case there."""


class Overview:
    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = list(runs)
        self.entries = list(_entries(runs))
        self.records = [record for entry in self.entries for record in entry.records]
        self.graded = [entry for entry in self.entries if entry.totals.recovered.total]

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return ["recovered", "passed"] if has_other_rule(self.records) else ["recovered"]

    @property
    def miss_kinds(self) -> list[str]:
        return [kind for kind in MISS_KINDS if any(kind in e.totals.misses for e in self.graded)]

    @cached_property
    def caveats(self) -> list[str]:
        """What a reader must know before reading a rate."""
        found = [
            f"{run.name}: {caveat}" if len(self.runs) > 1 else caveat
            for run in self.runs
            for caveat in run_caveats(run.results)
        ]
        if "passed" in self.outcomes:
            rules = ", ".join(sorted({record.rule for record in self.records if record.counts}))
            found.append(f"A case passes by the rule {rules}, so passed is not recovered.")
        return [caveat.replace("`", "") for caveat in (*found, *self._unlike_runs())]

    def _unlike_runs(self) -> Iterator[str]:
        yield from unequal_terms([(run.name, run.results) for run in self.runs])
        problems = {frozenset(r.fingerprint for r in e.records if r.counts) for e in self.graded}
        if len(problems) > 1:
            yield "The regressors were not all given the same cases, so compare with care."

    @cached_property
    def breakdowns(self) -> dict[Outcome, list[Breakdown]]:
        """By complexity, number of variables, each axis that was moved, and suite."""
        groups = [each for each in self._groups() if each[-1]]
        return {
            outcome: [
                Breakdown(name, is_axis, is_ordered, rates_by_row(rows, outcome))
                for name, is_axis, is_ordered, rows in groups
            ]
            for outcome in self.outcomes
        }

    def _groups(self) -> list[tuple[str, bool, bool, breakdown.Groups]]:
        axes = breakdown.by_axis(self.records)
        if BASE in axes.get("samples", ()):
            axes["samples"] = dict(sorted(axes["samples"].items(), key=_typical_rows))
        return [
            ("complexity", False, True, breakdown.by_complexity(self.records)),
            ("variables", False, True, breakdown.by_variables(self.records)),
            *((axis, True, _is_numeric(axis, levels), levels) for axis, levels in axes.items()),
            ("suite", False, False, breakdown.by_suite(self.records)),
        ]


def _entries(runs: Sequence[Run]) -> Iterator[Entry]:
    grouped = [run.results.by_regressor() for run in runs]
    uses = Counter(label for regressors in grouped for label in regressors)
    for run, regressors in zip(runs, grouped, strict=True):
        for label, records in regressors.items():
            if uses[label] == 1:
                yield Entry(label, label, run, records)
            else:
                unique = f"{label} ({run.name})"
                yield Entry(
                    unique, label, run, [structs.replace(r, regressor=unique) for r in records]
                )


def rates_by_row(groups: breakdown.Groups, outcome: Outcome) -> dict[str, dict[str, Rate]]:
    return {
        row: {label: rate(own, outcome) for label, own in breakdown.by_regressor(records).items()}
        for row, records in groups.items()
    }


def _typical_rows(level: tuple[str, list[Record]]) -> float:
    """The base is not the smallest sample, so on a curve it stands among the levels."""
    return median([training_rows(record) for record in level[1]]) or 0


def _is_numeric(axis: str, levels: breakdown.Groups) -> bool:
    return not any(isinstance(group[0].condition.get(axis), str) for group in levels.values())
