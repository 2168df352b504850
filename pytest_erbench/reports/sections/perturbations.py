"""How the perturbation searches ended, and which kinds of change broke the most laws."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from ...perturb.findings import rank_kinds
from ...results.record import Record, finding_of, searches
from ...text import counted, one_line, short_name
from ..case_text import course_of, search_result
from ..entry import Entry
from ..model import Block, Bullets, Detail, Line, Section, Span, Table, Text, joined
from ..overview import Overview

ORDER = 450
_MOST_NAMED = 4
_MOST_FINDINGS = 5
_ENDINGS = {
    "finding": "with a finding",
    "no finding": "with none",
    "out of budget": "ran out of budget before finding any",
    "broke off": "broke off",
    "skipped": "had nothing to perturb",
    "infeasible": "infeasible",
    "ungraded": "ungraded",
}


def section(overview: Overview, detail: Detail) -> Section:
    blocks: list[Block] = []
    for entry in overview.entries:
        if own := searches(entry.records):
            blocks += [
                Text([entry.name, ": ", *_tally(entry, own)]),
                *_findings(entry, own, detail),
            ]
    notices = []
    if count := sum(bool(finding_of(record)) for record in overview.records):
        text = (
            f"The perturbation searches made {counted(count, 'finding')}: a small change to a "
            "problem that the regressor solved, under which it no longer does."
        )
        notices.append(Text(text, "warning"))
    return Section("perturbations", "Perturbation searches", blocks, notices)


def _tally(entry: Entry, records: Sequence[Record]) -> list[str | Span]:
    results = Counter(map(search_result, records))
    endings = (
        entry.cases(f"{results[result]:,} {words}", result=result)
        for result, words in _ENDINGS.items()
        if results[result]
    )
    unconfirmed = sum(record.passed and bool(course_of(record).unconfirmed) for record in records)
    remark = f"; {unconfirmed:,} passed with an unconfirmed failure" if unconfirmed else ""
    return [*joined(endings), remark]


def _findings(entry: Entry, records: Sequence[Record], detail: Detail) -> Iterator[Block]:
    rows: list[list[Line]] = []
    for kind, findings in rank_kinds(records).items():
        named = [short_name(record.equation) for record in findings[:_MOST_NAMED]]
        more = ", ..." if findings[_MOST_NAMED:] else ""
        count = entry.cases(f"{len(findings):,}", kinds=kind)
        rows.append([short_name(kind), ", ".join(named) + more, count])
    if rows:
        note = "How many equations each kind of perturbation broke."
        yield Table(["perturbation", "equations", "broke"], rows, note, labels=2)
    if rows and detail > Detail.BRIEF:
        found = [record for record in records if finding_of(record)]
        items: list[Line] = [one_line(record.reason) for record in found[:_MOST_FINDINGS]]
        if rest := len(found[_MOST_FINDINGS:]):
            items.append(entry.cases(f"{counted(rest, 'more finding')}.", result="finding"))
        yield Bullets(items)
