"""The gate's stored verdict, and the cases behind it or behind an update of the baseline."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from ...analysis.wording import p_text
from ...gate import StoredChange, StoredVerdict
from ...gate.baseline import BaselineUpdate
from ...gate.faults import by_message
from ...gate.stored import VerdictName, answer
from ...grouping import grouped
from ...perturb.findings import finding_command
from ...results.reading import over_columns
from ...results.record import Record
from ...results.results import Results
from ...text import counted, one_line
from ..entry import Entry
from ..formats.terminal import block_lines
from ..model import (
    Block,
    Bullets,
    Detail,
    Fields,
    Group,
    Section,
    Table,
    Text,
    Tone,
    Verbatim,
    joined,
)
from ..overview import Overview

ORDER = 900

_TONES: dict[VerdictName, Tone] = {"passed": "good", "failed": "bad", "inconclusive": "warning"}
_MOST_IN_FULL = 20
_MOST_NAMED = 80
"""Of what is not shown in full."""


def section(overview: Overview, detail: Detail) -> Section:
    notices: list[Text] = []
    entries = overview.entries if detail is Detail.PAGE else ()
    blocks: list[Block] = [_links(entry, entry.change) for entry in entries if entry.change]
    for run in overview.runs:
        if (verdict := run.verdict) is None:
            continue
        own = list(_verdict_blocks(verdict, run.results))
        name = f"{run.name}: " if len(overview.runs) > 1 else ""
        notices.append(Text(name + verdict.lines[0], _TONES[verdict.verdict]))
        blocks += [Group(run.name, own)] if name and own else own
    return Section("gate", "The gate", blocks, notices)


def verdict_lines(verdict: StoredVerdict, results: Results) -> list[str]:
    """The section by itself, as the failure of a test. pytest's summary shows its first line."""
    return [verdict.lines[0], "", *block_lines(_verdict_blocks(verdict, results))]


def update_lines(update: BaselineUpdate) -> list[str]:
    done, *details = update.lines
    blocks = [*map(Text, details), *_change_blocks(update.changes, update.baseline)]
    return [done, *block_lines(blocks)]


def _links(entry: Entry, change: StoredChange) -> Text:
    counts = [
        entry.cases(f"{len(change.lost):,} lost", change="lost"),
        entry.cases(f"{len(change.gained):,} gained", change="gained"),
    ]
    if change.weaknesses:
        findings = counted(len(change.weaknesses), "new finding")
        counts.append(entry.cases(findings, change="new finding"))
    return Text([entry.name, ": ", *joined(counts)])


def _verdict_blocks(verdict: StoredVerdict, results: Results) -> Iterator[Block]:
    if "verdict" not in (results.gate or ()):  # An earlier release laid all of it out.
        yield Verbatim(verdict.lines[1:])
        return
    if verdict.verdict == "failed":  # Otherwise they are in its first line.
        yield from (Text(f"Also, {reason}.", "warning") for reason in verdict.warnings)
    for advice, command in verdict.commands.items():
        yield Fields(f"{advice}:", {"command": command})
    yield from map(Text, verdict.lines[1:])
    yield from _change_blocks(verdict.changes, results)


def _change_blocks(changes: Mapping[str, StoredChange], results: Results) -> Iterator[Block]:
    records = results.by_regressor()
    for label, change in changes.items():
        by_case = {record.case: record for record in records.get(label, [])}
        blocks = list(_lists(change, by_case, results))
        yield from [Group(label, blocks)] if blocks and len(changes) > 1 else blocks


def _lists(change: StoredChange, records: Mapping[str, Record], run: Results) -> Iterator[Block]:
    def of(cases: Iterable[str]) -> list[Record]:
        return [records[case] for case in cases if case in records]

    def fields(title: str, record: Record, **values: str) -> Fields:
        shown = {name: one_line(text, 400) for name, text in values.items()}
        return Fields(title, shown | {"replay": finding_command(run, record)})

    def fault(title: str, own: Sequence[Record]) -> Fields:
        return fields(title, own[0], on=", ".join(dict.fromkeys(each.equation for each in own)))

    def swing(title: str, own: Sequence[Record]) -> Fields:
        first, answers = own[0], change.lost if own[0].case in change.lost else change.gained
        truth = over_columns(first, first.truth)
        return fields(title, first, truth=truth, before=answers[first.case], now=answer(first))

    def weakness(title: str, own: Sequence[Record]) -> Fields:
        return fields(title, own[0], found=own[0].reason)

    tests = [test for test in change.tests if test.threshold]
    if any(test.p < 1 for test in tests):
        rows = [[test.topic, p_text(test.p), p_text(test.threshold)] for test in tests]
        yield Table(["test", "p", "fails at"], rows)
    faults = by_message(of(change.new_faults))
    titled = {f"{counted(len(own), 'case')}: {message}": own for message, own in faults.items()}
    yield from _in_full("New faults", titled, fault)
    yield from _in_full("Lost", _by_equation(of(change.lost)), swing)
    yield from _in_full(
        "New perturbation weaknesses", _by_equation(of(change.weaknesses)), weakness
    )
    yield from _in_full("Gained", _by_equation(of(change.gained)), swing)
    for title, cases in (
        ("New or changed, so not compared", change.not_compared),
        ("In the baseline, but missing from this run", change.missing),
    ):
        if cases:
            yield Group(f"{title} ({len(cases):,})", [_named(cases, _MOST_IN_FULL)])


def _by_equation(records: Iterable[Record]) -> dict[str, list[Record]]:
    """The equation with the most cases comes first. Each title names them all."""
    groups = grouped(records, lambda record: record.case.rpartition("::")[0])
    return {
        one_line(f"{equation}: {', '.join(each.case.rpartition('::')[2] for each in own)}"): own
        for equation, own in sorted(groups.items(), key=lambda group: -len(group[1]))
    }


def _in_full(
    title: str,
    groups: Mapping[str, Sequence[Record]],
    show: Callable[[str, Sequence[Record]], Fields],
) -> Iterator[Group]:
    names = list(groups)
    blocks: list[Block] = [show(name, groups[name]) for name in names[:_MOST_IN_FULL]]
    if rest := names[_MOST_IN_FULL:]:
        blocks.append(_named(rest, _MOST_NAMED))
    if blocks:
        yield Group(f"{title} ({sum(map(len, groups.values())):,})", blocks)


def _named(names: Sequence[str], most: int) -> Bullets:
    return Bullets([*names[:most], *([f"and {len(names) - most:,} more"] if names[most:] else [])])
