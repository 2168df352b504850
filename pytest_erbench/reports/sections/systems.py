"""Dynamical systems: how many were recovered whole, and the terms of each miss."""

from __future__ import annotations

from collections.abc import Iterator

from ...analysis.rows import condition_name
from ...analysis.statistics import rate
from ...analysis.systems import whole_systems, wrong_terms
from ...analysis.wording import rate_text
from ...grouping import grouped
from ...text import counted, one_line
from ..entry import Entry
from ..model import Block, Bullets, Detail, Group, Line, Section, Table
from ..overview import Overview

ORDER = 310

_HEAD = ["", "condition", "systems", "states"]
_NOTE = "A system is recovered whole if the rate of every state is exact."
_PARTLY_POSED = " One counts only where all its states were run, which a sample or a twin prevents."
_MOST_MISSES = {Detail.BRIEF: 5, Detail.FULL: 200, Detail.PAGE: 200}


def section(overview: Overview, detail: Detail) -> Section:
    entries = [] if overview.is_chosen_by_gate else overview.graded
    rows = [row for entry in entries for row in _rows(entry)]
    if not rows:
        return Section("systems", "")
    note = _NOTE + (_PARTLY_POSED if any(row[2] == "–" for row in rows) else "")
    misses = (block for entry in entries for block in _misses(entry, _MOST_MISSES[detail]))
    return Section("systems", "Systems", [Table(_HEAD, rows, note, labels=2), *misses])


def _rows(entry: Entry) -> Iterator[list[Line]]:
    cases = (record for record in entry.records if record.system and not record.is_search)
    for condition, records in grouped(cases, condition_name).items():
        if (states := rate(records)).total:
            whole = whole_systems(records)
            systems = rate_text(whole) if whole.total else "–"
            yield [entry.name, condition, systems, rate_text(states)]


def _misses(entry: Entry, most: int) -> Iterator[Block]:
    misses = [r for r in entry.records if r.system and r.counts and not r.recovered]
    misses.sort(key=lambda record: (len(record.condition), record.complexity or 0, record.case))
    items: list[Line] = []
    for record in misses[:most]:
        where = f" under {condition_name(record)}" if record.condition else ""
        seed = f", seed {record.seed}" if record.seed else ""
        terms = wrong_terms(record) or ("no formula" if record.status == "ok" else record.status)
        case = entry.cases(f"{record.equation}{where}{seed}", text=record.id)
        items.append([case, f": {one_line(str(terms), 200)}"])
    if rest := len(misses[most:]):
        items.append(f"and {counted(rest, 'more miss', 'more misses')}, each in the HTML report")
    if items:
        yield Group(["The terms that ", entry.name, " got wrong"], [Bullets(items)], "folded")
