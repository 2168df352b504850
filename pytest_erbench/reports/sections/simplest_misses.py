"""A few misses in full, which show a new user what the rate is made of."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Sequence

from ...analysis.rows import condition_name
from ...analysis.statistics import equation_of
from ...analysis.summary import miss_kind
from ...grouping import grouped
from ...results.reading import over_columns
from ...results.record import Record
from ...text import counted, one_line
from ..case_text import column_legend, formula_as_read, reason_text
from ..entry import Entry
from ..model import Block, Detail, Fields, Section, Span, Text
from ..overview import Overview

ORDER = 350
_MOST_SHOWN = 3
_LONGEST_FORMULA = 200
_LONG_DECIMAL = re.compile(r"(?<![\w.])\d+\.\d{7,}(?:e[+-]?\d+)?")


def section(overview: Overview, detail: Detail) -> Section:
    """A gate lists the cases that it lost instead, but an unreadable formula is always shown."""
    blocks: list[Block] = []
    most = max(_MOST_SHOWN // max(len(overview.own), 1), 1)
    for entry in overview.own:
        misses = sorted((r for r in entry.records if r.counts and not r.passed), key=_simplicity)
        unread = _first_of_each([r for r in misses if r.status == "invalid"], lambda r: r.headline)
        others = _first_of_each([r for r in misses if r.status != "invalid"], _lesson)
        shown = [*([] if entry.change else _varied(others, most)), *unread[:_MOST_SHOWN]]
        blocks += [_fields(overview, entry, record) for record in shown]
        if rest := len(unread[_MOST_SHOWN:]):
            words = f"Formulas were unreadable for {counted(rest, 'more reason')}."
            blocks.append(
                Text([entry.cases(words, result="invalid"), " The HTML report has each."])
            )
    return Section("simplest", "The simplest misses", blocks)


def _simplicity(record: Record) -> tuple[bool, int, int, str]:
    return record.complexity is None, record.complexity or 0, len(record.condition), record.case


def _lesson(record: Record) -> Hashable:
    """A fault is shown once, however many laws it cost."""
    return equation_of(record) if record.status == "ok" else record.headline


def _varied(misses: Sequence[Record], most: int) -> list[Record]:
    """The simplest of each kind of miss, and then the next simplest."""
    chosen = _first_of_each([*_first_of_each(misses, miss_kind), *misses[:most]], id)
    return sorted(chosen[:most], key=_simplicity)


def _first_of_each(records: Sequence[Record], key: Callable[[Record], Hashable]) -> list[Record]:
    return [alike[0] for alike in grouped(records, key).values()]


def _fields(overview: Overview, entry: Entry, record: Record) -> Fields:
    where = f" under {condition_name(record)}" if record.condition else ""
    case = entry.cases(f"{record.equation}{where}", text=record.id)
    who: list[str | Span] = [entry.name, " on "] if len(overview.own) > 1 else []
    read = _LONG_DECIMAL.sub(lambda found: f"{float(found[0]):#.6g}", formula_as_read(record) or "")
    values = {
        "law": one_line(over_columns(record, record.truth)),
        "where": one_line(column_legend(record)),
        "formula": one_line(read or record.formula or "", _LONGEST_FORMULA),
        "reason": one_line(reason_text(record).partition("\n")[0], 500),
    }
    return Fields([*who, case, f": {miss_kind(record) or 'not passed'}"], values, wraps=True)
