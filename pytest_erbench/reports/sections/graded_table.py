"""Where our verdicts on a table of formulas differ from its own, and what it lacks."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ...analysis.wording import percent
from ...results.reading import over_columns, truth_of
from ...results.record import Record
from ...text import counted, one_line
from ..case_text import reason_text
from ..model import Block, Detail, Fields, Group, Section, Text
from ..overview import Overview

ORDER = 50
# A formula that fits so much worse than its authors say may be read with the wrong columns.
_CLAIMED_R2 = 0.99
_POOR_R2 = 0.5


def section(overview: Overview, detail: Detail) -> Section:
    """A comparison has no room for single rows."""
    entries = [entry for entry in overview.own if entry.run.results.environment.graded_from]
    differing = [
        _difference(record)
        for entry in entries
        for record in sorted(_judged_twice(entry.records), key=lambda each: _cell(each, "line"))
        if record.recovered != _cell(record, "symbolic_solution") and detail is not Detail.FULL
    ]
    blocks: list[Block] = [Group("Verdicts that differ", differing, "folded")] if differing else []
    for entry in entries:
        facts = _facts([record for record in entry.records if record.counts])
        blocks += [Text([entry.name, f": {fact}"]) for fact in facts]
    return Section("table-rows", "", blocks)


def _cell(record: Record, column: str) -> Any:
    return (record.details or {}).get(column)


def _judged_twice(records: Sequence[Record]) -> list[Record]:
    return [r for r in records if r.counts and _cell(r, "symbolic_solution") is not None]


def _difference(record: Record) -> Fields:
    who = "only we count" if record.recovered else "only the table counts"
    reason = reason_text(record)
    # The judge numbers the variables of the point that it reports.
    if record.status == "ok" and (names := record.names):
        reason = re.sub(r"\bx(\d+) = ", lambda found: f"{names[int(found[1])]} = ", reason)
    values = {
        "truth": one_line(over_columns(record, truth_of(record).text(record.names))),
        "formula": one_line(record.formula or "none"),
        "reason": one_line(reason),
    }
    return Fields(f"line {_cell(record, 'line')}: {who} {record.id}", values)


def _facts(records: Sequence[Record]) -> Iterator[str]:
    if both := _judged_twice(records):
        theirs = sum(_cell(record, "symbolic_solution") for record in both)
        ours = sum(record.recovered for record in both)
        shared = sum(record.recovered and _cell(record, "symbolic_solution") for record in both)
        yield (
            f"of {counted(len(both), 'row')} with a verdict, the table counts {theirs:,} "
            f"({percent(theirs / len(both))}) and we count {ours:,} ({percent(ours / len(both))}); "
            f"{theirs - shared:,} are only the table's, and {ours - shared:,} only ours."
        )
    if missing := [record for record in records if record.formula is None]:
        yield (
            f"no answer for {counted(len(missing), 'case')}, such as {one_line(missing[0].case)}. "
            "Each is a miss."
        )
    if unread := [r for r in records if r.status == "invalid" and r.formula is not None]:
        first = min(unread, key=lambda record: _cell(record, "line"))
        yield (
            f"cannot read {counted(len(unread), 'formula')}. Each is a miss. "
            f"On line {_cell(first, 'line')}: {one_line(first.reason, 500)}"
        )
    if poor := [_cell(record, "line") for record in records if _fits_less_than_claimed(record)]:
        yield (
            f"in {counted(len(poor), 'row')}, such as line {min(poor)}, r2_test is above "
            f"{_CLAIMED_R2} but the formula's R² on our points is not above {_POOR_R2}. "
            "If those are many, check --dialect, and that the formulas are over unscaled data."
        )


def _fits_less_than_claimed(record: Record) -> bool:
    is_poor = record.status == "ok" and (record.r2 is None or record.r2 <= _POOR_R2)
    return is_poor and (_cell(record, "r2_test") or 0) > _CLAIMED_R2
