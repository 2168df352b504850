"""The cases behind the gate's verdict, and behind an update of the baseline."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from ..analysis.comparable import contrast, differing
from ..analysis.pairing import Pair, Pairing
from ..analysis.statistics import equation_of, rate
from ..gate.baseline import BaselineUpdate
from ..gate.change import Change
from ..gate.faults import headline
from ..perturb.findings import finding_command
from ..results.record import Record
from ..results.results import Results
from .columns import counted, paragraph, rate_text
from .text import one_line, printable

MOST_LISTED = 20
MOST_NAMED = 100
"""Equations past those that are listed in full are still named, up to this many in all."""
_Entry = TypeVar("_Entry")


def list_lines(change: Change, results: Results) -> list[str]:
    def fault(message: str) -> list[str]:
        records = change.faults.new[message]
        equations = ", ".join(dict.fromkeys(record.equation for record in records))
        head = f"  {counted(len(records), 'case')}: {one_line(message)}"
        return [head, *_facts(records[0], results, on=equations)]

    def weakness(record: Record) -> list[str]:
        return [*_name(record), *_facts(record, results, found=record.reason)]

    faults = _listed(list(change.faults.new), fault)
    return [
        *_titled("New faults", change.faults.count, faults),
        *_swings("Lost", change.lost, change.pairing, results),
        *_section("New perturbation weaknesses", change.weaknesses, weakness),
        *_swings("Gained", change.gained, change.pairing, results),
        *_unpaired(change.pairing, results.settings.shard),
    ]


def update_lines(update: BaselineUpdate, name: str) -> list[str]:
    """What `--erbench-update-baseline` did."""
    new, old = update.baseline, update.earlier
    cases = counted(len(new.records), "case")
    if old is None:
        return [one_line(f"Wrote the baseline {name}, with {cases}.", 1000)]
    if not update.is_needed:
        return [one_line(f"The baseline {name} is up to date: none of its {cases} changed.", 1000)]
    lines = [
        one_line(f"Updated the baseline {name}: {update.rewritten:,} of {cases} changed.", 1000)
    ]
    if found := differing(old.settings, new.settings):
        lines += paragraph(f"Settings changed ({contrast(found, 'the old', 'the new')}).")
    for label, pairing in update.pairings.items():
        then, now = (rate(each.by_regressor().get(label, []), "passed") for each in (old, new))
        lines += ["", *paragraph(f"{label} passed {rate_text(then)}, and now {rate_text(now)}.")]
        for title, sign in (("Lost", -1), ("Gained", 1)):
            swung = [pair for pair in pairing.cases if pair.change() == sign]
            lines += _swings(title, swung, pairing, new)
        lines += _section("Added", pairing.new, _name)
        lines += _section("Another problem now", [pair.after for pair in pairing.changed], _name)
        lines += _section("Removed, so no longer guarded", pairing.missing, _name)
    return lines


def answer(record: Record) -> str:
    if record.status != "ok":
        formula, reason = one_line(record.formula or "", 160), one_line(headline(record), 200)
        return f"{formula} ({record.status}) {reason}".strip()
    return f"{one_line(record.formula or 'no formula', 300)} ({record.match or 'not judged'})"


def _swings(title: str, pairs: Sequence[Pair], pairing: Pairing, results: Results) -> list[str]:
    """By equation, the worst hit first, each with one case in full."""
    paired = Counter(equation_of(pair.after) for pair in pairing.cases) if pairs else Counter()
    by_equation: dict[tuple[str, str], list[Pair]] = {}
    for pair in pairs:
        by_equation.setdefault(equation_of(pair.after), []).append(pair)

    def head(own: list[Pair]) -> list[str]:
        first = own[0].after
        names = ", ".join(pair.after.case.rpartition("::")[2] for pair in own)
        share = f"{len(own)} of {paired[equation_of(first)]}"
        return ["  " + one_line(f"{first.case.rpartition('::')[0]} ({share}): {names}")]

    def in_full(own: list[Pair]) -> list[str]:
        before, after = own[0]
        facts = _facts(after, results, truth=after.truth, before=answer(before), now=answer(after))
        return head(own) + facts

    groups = sorted(by_equation.values(), key=len, reverse=True)
    return _titled(title, len(pairs), _listed(groups, in_full, head))


def _facts(record: Record, results: Results, **facts: str) -> list[str]:
    shown = {name: one_line(text, 400) for name, text in facts.items()}
    shown["replay"] = printable(finding_command(results, record))  # whole, or it would not run
    return [f"    {name + ':':8}{text}" for name, text in shown.items()]


def _unpaired(pairing: Pairing, shard: str | None) -> list[str]:
    changed = [pair.after for pair in pairing.changed]
    missing = _section("In the baseline, but missing from this run", pairing.missing, _name)
    if missing and shard:  # Most belong to the other shards, and only a merge can tell which.
        absent = counted(len(pairing.missing), "case")
        note = f"Not in shard {shard}: {absent} of the baseline. Gate all with `erbench merge`."
        missing = ["", note]
    return [
        *_section("New, so not compared", pairing.new, _name),
        *_section("Changed since the baseline, so not compared", changed, _name),
        *missing,
    ]


def _name(record: Record) -> list[str]:
    return [f"  {one_line(record.case)}"]


def _section(
    title: str, records: Sequence[Record], show: Callable[[Record], list[str]]
) -> list[str]:
    return _titled(title, len(records), _listed(records, show))


def _titled(title: str, count: int, lines: Iterable[str]) -> list[str]:
    return ["", f"{title} ({count:,}):", *lines] if count else []


def _listed(
    entries: Sequence[_Entry],
    show: Callable[[_Entry], list[str]],
    name: Callable[[_Entry], list[str]] | None = None,
) -> list[str]:
    lines = [line for entry in entries[:MOST_LISTED] for line in show(entry)]
    if name is not None:
        lines += [line for entry in entries[MOST_LISTED:MOST_NAMED] for line in name(entry)]
    if (rest := len(entries) - (MOST_LISTED if name is None else MOST_NAMED)) > 0:
        lines.append(f"  ... and {rest:,} more")
    return lines
