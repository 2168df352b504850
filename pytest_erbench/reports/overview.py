"""One or more runs, sorted into the figures that the sections share."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import TypeAlias

from msgspec import structs

from ..analysis import breakdown
from ..analysis.comparable import NamedResults, check_same_measure
from ..analysis.compare import Difference, Duel, compare_outcomes, mean_ranks
from ..analysis.rows import condition_name, training_rows
from ..analysis.statistics import Outcome, Rate, has_other_rule, rate
from ..analysis.subset import estimates, subsets
from ..analysis.summary import median
from ..engine.reference import reference_beside
from ..problems.conditions import BASE
from ..results.record import Record
from ..results.results import Results
from ..text import abbreviations
from .entry import Entry, ReportedRun

Rates: TypeAlias = dict[str, dict[str, Rate]]
"""By row, then by each regressor that has a case there."""


@dataclass(frozen=True)
class Breakdown:
    name: str
    is_axis: bool
    is_ordered: bool
    """Whether its rows are steps along a scale."""
    rates: Rates
    filters: dict[str, dict[str, str]]
    """For each row that has cases of its own, the filter that lists them in the HTML report."""


class Overview:
    def __init__(
        self,
        files: Sequence[NamedResults],
        against: str | None = None,
        with_reference: bool | None = None,
    ) -> None:
        """By default, the reference stands beside files that were all run for that."""
        names = _file_labels([path for path, _ in files])
        self.files = list(zip(names, (results for _, results in files), strict=True))
        self.runs = [ReportedRun(results, name) for name, results in self.files]
        self.reference: Results | None = None
        if with_reference is None:
            with_reference = all(results.settings.reference for _, results in files)
        if with_reference and (reference := reference_beside(files)).records:
            self.reference = reference
            self.runs.append(ReportedRun(reference, "reference", is_reference=True))
        check_same_measure([(run.name, run.results) for run in self.runs])
        self.entries = list(_entries(self.runs))
        self.records = [record for entry in self.entries for record in entry.records]
        self.by_label = {entry.label: entry for entry in self.entries}
        self.graded = [entry for entry in self.entries if entry.totals.recovered.total]
        self.own = [entry for entry in self.graded if not entry.run.is_reference]
        """The graded regressors that are not the reference's."""
        self.against = next((e.label for e in self.graded if e.label == against), None)
        """If that regressor is graded here, the others are tested against it, not each other."""

    def word(self, outcome: Outcome = "recovered") -> str:
        """A fit that the truth ended has found the law, which is less than recovering it."""
        is_found = outcome == "recovered" and self.runs[0].results.settings.stop == "found"
        return "found" if is_found else outcome

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return ["recovered", "passed"] if has_other_rule(self.records) else ["recovered"]

    @property
    def is_chosen_by_gate(self) -> bool:
        """Patterns in cases that a gate chose would mislead, and bury its verdict."""
        return all(run.results.settings.budget for run in self.runs)

    @cached_property
    def sweeps(self) -> list[list[Entry]]:
        """The regressors of each sweep, in the order in which its values were given."""
        found: dict[tuple[ReportedRun, str], list[Entry]] = {}
        for entry in self.graded:
            if sweep := entry.spec and entry.spec.sweep:
                found.setdefault((entry.run, sweep.of), []).append(entry)
        return [entries for entries in found.values() if len(entries) > 1]

    @cached_property
    def first_values(self) -> dict[str, str]:
        """For each regressor at a sweep's later value, the one at its first."""
        return {later.label: first.label for first, *others in self.sweeps for later in others}

    @cached_property
    def contenders(self) -> list[Entry]:
        """A sweep's later values are tested against its first only."""
        return [entry for entry in self.graded if entry.label not in self.first_values]

    @cached_property
    def duels(self) -> list[Duel]:
        """The pairs to test. The fewer they are, the less Holm's correction costs."""
        if self.against is not None:
            pairs = [(e.label, self.against) for e in self.graded if e.label != self.against]
        else:
            couples = itertools.combinations(self.contenders, 2)  # the reference's come last
            pairs = [(b.label, a.label) for a, b in couples if not a.run.is_reference]
            pairs += self.first_values.items()
        return [(self.by_label[a].competitor, self.by_label[b].competitor) for a, b in pairs]

    @cached_property
    def tests(self) -> dict[Outcome, list[Difference]]:
        return {outcome: compare_outcomes(self.duels, outcome) for outcome in self.outcomes}

    def tests_on(self, is_kept: Callable[[Record], bool]) -> list[Difference]:
        """Of recovery, on some of the cases."""
        sides = {
            entry.label: entry.competitor._replace(records=list(filter(is_kept, entry.records)))
            for entry in self.graded
        }
        return compare_outcomes((sides[a.label], sides[b.label]) for a, b in self.duels)

    @cached_property
    def suite_tests(self) -> dict[str, list[Difference]]:
        suites = breakdown.by_suite(self.records)
        if len(suites) == 1:
            return dict.fromkeys(suites, self.tests["recovered"])
        return {suite: self.tests_on(breakdown.in_suite(suite)) for suite in suites}

    @cached_property
    def ranks(self) -> dict[str, float]:
        """Two regressors need none."""
        return (
            mean_ranks([e.competitor for e in self.contenders]) if len(self.contenders) > 2 else {}
        )

    @cached_property
    def suite_names(self) -> dict[str, str]:
        """What to show for each suite that has a record: a part never goes by the bare name."""
        names: dict[str, str] = {}
        for run in self.runs:
            parts = subsets(run.results)
            for suite in sorted({record.suite for record in run.results.records}):
                name = f"{suite} ({parts[suite]})" if suite in parts else suite
                names[suite] = name if names.get(suite, name) == name else f"{suite} (subsets)"
        return names

    @cached_property
    def axes(self) -> dict[str, breakdown.Groups]:
        axes = breakdown.by_axis(self.records)
        if BASE in axes.get("samples", ()):
            axes["samples"] = dict(sorted(axes["samples"].items(), key=_typical_rows))
        return axes

    @property
    def level_conditions(self) -> dict[str, list[str]]:
        """For each level of an axis, the names of the conditions that have it."""
        names = {
            f"{axis} {BASE}": set(map(condition_name, levels[BASE]))
            for axis, levels in self.axes.items()
            if BASE in levels
        }
        for record in self.records:
            for axis, level in record.condition.items():
                names.setdefault(f"{axis} {level}", set()).add(condition_name(record))
        return {level: sorted(names[level]) for level in sorted(names)}

    @cached_property
    def breakdowns(self) -> dict[Outcome, list[Breakdown]]:
        """By complexity, number of variables, each axis that was moved, and suite."""
        return {outcome: list(self._breakdowns(outcome)) for outcome in self.outcomes}

    def _breakdowns(self, outcome: Outcome) -> Iterator[Breakdown]:
        if not self.graded:
            return
        for name, groups in (
            ("complexity", breakdown.by_complexity(self.records)),
            ("variables", breakdown.by_variables(self.records)),
        ):
            filters = {row: {name: row} for row in groups}
            yield Breakdown(name, False, True, rates_by_row(groups, outcome), filters)
        for axis, levels in self.axes.items():
            filters = {level: {"level": f"{axis} {level}"} for level in levels}
            rates = rates_by_row(levels, outcome)
            yield Breakdown(axis, True, _is_numeric(axis, levels), rates, filters)
        filters = {name: {"suite": suite} for suite, name in self.suite_names.items()}
        yield Breakdown("suite", False, False, self._suite_rates(outcome), filters)

    def _suite_rates(self, outcome: Outcome) -> Rates:
        """Each suite is followed by its weighted estimate, if it was sampled."""
        rates: Rates = {}
        for suite, records in breakdown.by_suite(self.records).items():
            rates |= rates_by_row({self.suite_names[suite]: records}, outcome)
            for label, own in breakdown.by_regressor(records).items():
                results = self.by_label[label].run.results
                for name, estimate in estimates(results, own, outcome).items():
                    rates.setdefault(name, {})[label] = estimate
        return rates


def _file_labels(paths: Sequence[str]) -> list[str]:
    """The shortest kind of name that differs for each file."""
    stems = [PurePath(path).stem for path in paths]
    folders = [PurePath(path).parent.name for path in paths]
    for names in (stems, folders, list(paths)):
        if all(names) and len(set(names)) == len(names):
            return names
    return [f"file {number}" for number in range(1, len(paths) + 1)]


def _entries(runs: Sequence[ReportedRun]) -> Iterator[Entry]:
    found = [(run, label, records) for run in runs for label, records in _in_order(run)]
    uses = Counter(label for run, label, _ in found if not run.is_reference)
    labels = [
        label if uses[label] == (0 if run.is_reference else 1) else f"{label} ({run.name})"
        for run, label, _ in found
    ]
    short = abbreviations(labels)
    for place, (unique, (run, label, records)) in enumerate(zip(labels, found, strict=True)):
        if unique != label:
            records = [structs.replace(record, regressor=unique) for record in records]
        yield Entry(place, unique, short[unique], label, run, records)


def _in_order(run: ReportedRun) -> list[tuple[str, list[Record]]]:
    """As the regressors were given, whichever finished a case first."""
    records = run.results.by_regressor()
    return [(label, records[label]) for label in run.results.labels if label in records]


def rates_by_row(groups: breakdown.Groups, outcome: Outcome) -> Rates:
    return {
        row: {label: rate(own, outcome) for label, own in breakdown.by_regressor(records).items()}
        for row, records in groups.items()
    }


def _typical_rows(level: tuple[str, list[Record]]) -> float:
    """The base is not the smallest sample, so on a curve it stands among the levels."""
    return median([training_rows(record) for record in level[1]]) or 0


def _is_numeric(axis: str, levels: breakdown.Groups) -> bool:
    return not any(isinstance(group[0].condition.get(axis), str) for group in levels.values())
