"""What was run and on what terms, and what a reader must know before reading a rate."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from importlib import metadata

from ...analysis import breakdown
from ...analysis.caveats import joint_caveats, reference_caveats
from ...analysis.rows import moved_axes, training_rows
from ...analysis.statistics import equation_of
from ...engine.reference import REFERENCE_TERMS
from ...results.record import Record
from ...results.results import Results
from ...text import counted, one_line
from ..model import Detail, Section, Text, joined
from ..overview import Overview

ORDER = 0
_MOST_SUITES = 4


def section(overview: Overview, detail: Detail) -> Section:
    caveats = joint_caveats(overview.files)
    if overview.reference is not None:
        caveats += reference_caveats(overview.files, overview.reference)
    notices = [Text(one_line(caveat.text, 1000), "warning") for caveat in caveats]
    if not any(record.is_graded for record in overview.records):
        notices.append(Text("No case was graded.", "bad"))
    if overview.graded and detail > Detail.BRIEF:  # the header of a run has told the rest
        methods = joined(entry.described for entry in overview.graded)
        terms = [*_data(overview), *_limits(overview), _measure(overview)]
        notices.append(Text([*joined(terms, " "), " Methods: ", *methods, "."], "aside"))
    return Section("terms", "", notices=notices, is_caption=True)


def _data(overview: Overview) -> Iterator[str]:
    suites = breakdown.by_suite(overview.records)
    named = {overview.suite_names[suite]: records for suite, records in suites.items()}
    if len(named) > _MOST_SUITES:
        named = {counted(len(named), "suite"): [r for own in suites.values() for r in own]}
    protocols = {run.results.settings.protocol for run in overview.runs}
    protocol = " and ".join(sorted(filter(None, protocols)))
    if protocol:
        yield f"Protocol {protocol}."
    tables = (run.results.environment.graded_from for run in overview.runs)
    is_our_data = all(table is None or table.export for table in tables)
    for name, records in named.items():
        data = f", {_training_data(records)}" if is_our_data else ""
        yield f"Data: {one_line(name, 80)}, {_cases(records)}{data}."


def _cases(records: Sequence[Record]) -> str:
    return (
        f"{counted(len({record.case for record in records}), 'case')} of "
        f"{counted(len(set(map(equation_of, records))), 'equation')} with "
        f"{counted(len({record.seed for record in records}), 'seed')}"
    )


def _training_data(records: Sequence[Record]) -> str:
    rows = list(map(training_rows, records))
    size = f"{min(rows):,}" if min(rows) == max(rows) else f"{min(rows):,} to {max(rows):,}"
    axes = one_line(", ".join(_levels(records, axis) for axis in moved_axes(records)))
    return f"{size} training rows, {f'varied in {axes}' if axes else 'with no noise added'}"


def _levels(records: Sequence[Record], axis: str) -> str:
    levels = {record.condition[axis] for record in records if axis in record.condition}
    ordered = sorted(levels, key=lambda level: (isinstance(level, str), level))
    return f"{axis} ({', '.join(map(str, ordered))})"


def _limits(overview: Overview) -> Iterator[str]:
    runs: dict[str, list[str]] = {}
    for name, results in overview.files:
        if not results.environment.graded_from:
            runs.setdefault(_budget(results), []).append(name)
    for budget, names in runs.items():
        whose = "" if len(names) == len(overview.runs) else f" in {', '.join(names)}"
        yield f"Budget{whose}: {budget}."
    if overview.reference is not None:
        yield REFERENCE_TERMS
    if machines := {run.results.environment.cpu or "" for run in overview.runs} - {""}:
        yield f"Machine: {', '.join(sorted(machines))}."


def _budget(results: Results) -> str:
    settings = results.settings
    given = [
        settings.evaluations and f"{settings.evaluations:,} evaluations a fit",
        settings.seconds and f"{settings.seconds:g} s a fit",
    ]
    budget = " and ".join(part for part in given if part) or "each method's own"
    return budget if settings.in_process else f"{budget}, with a timeout of {settings.timeout:g} s"


def _measure(overview: Overview) -> str:
    judges = " or ".join(sorted({run.results.settings.judge for run in overview.runs}))
    return (
        f"A formula counts if it is the law, up to a factor or an offset, by the {judges} judge "
        f"of pytest-erbench {metadata.version('pytest-erbench')}; a failed fit is a miss."
    )
