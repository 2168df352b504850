"""What defeats each regressor: the largest causes, and how its misses differ from their laws."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from ...analysis.diagnosis import Cause, RateGap, diagnose
from ...analysis.misses import miss_patterns
from ...analysis.statistics import equation_of
from ...analysis.wording import fraction_text, p_text
from ...text import counted
from ..entry import Entry
from ..model import Block, Bullets, Detail, Group, Line, Section, Span, Table, joined
from ..overview import Overview

ORDER = 400

_MOST_CAUSES = 4
_MOST_OPERATORS = 5
_SUGGESTIVE = 0.25
"""If nothing is established, a cause with a smaller p is shown as one that may be chance."""
_ALIKE = 0.02
"""An estimate this near the counted rate adds nothing to it."""
_NOTE = (
    "Causes in bold are established. Rates are counted, over the fits without a fault. The "
    "estimate is a model's, of the first rate without the cause. p allows for the number tried."
)


def section(overview: Overview, detail: Detail) -> Section:
    word, own = overview.word(), [] if overview.is_chosen_by_gate else overview.own
    groups = [Group(entry.name, list(_blocks(entry, word, detail))) for entry in own]
    if len(own) == 1:
        return Section("causes", f"What defeats {own[0].name.text}", groups[0].blocks)
    return Section("causes", "What defeats them", [group for group in groups if group.blocks])


def _blocks(entry: Entry, word: str, detail: Detail) -> Iterator[Block]:
    causes = diagnose(entry.records)
    most = None if detail is Detail.PAGE else _MOST_CAUSES
    if lines := [*islice(_cause_lines(entry, causes, word), most), *_miss_lines(entry)]:
        yield Bullets(lines)
    if detail is Detail.PAGE and _has_hits_and_misses(causes):
        yield Group("Every cause that was tried", [_table(entry, causes, word)], "folded")


def _cause_lines(entry: Entry, causes: Sequence[Cause], word: str) -> Iterator[Line]:
    for cause in causes:
        if cause.is_established:
            yield [entry.cases(cause.name, **cause.filters), f": {_evidence(cause, word)}"]
    compared = _compared(causes)
    if any(cause.is_established for cause, _ in compared) or not _has_hits_and_misses(causes):
        return
    suspect, evidence = min(compared, key=lambda each: each[1].p)
    answered = {equation_of(r) for r in entry.records if r.counts and r.status == "ok"}
    laws = counted(len(answered), "equation")
    if evidence.p < _SUGGESTIVE:
        name = entry.cases(suspect.name, **suspect.filters)
        yield [name, f": {_evidence(suspect, word)} With {laws}, that may be chance."]
    else:
        yield f"No condition or trait of the law is shown to cause misses in these {laws}."


def _compared(causes: Sequence[Cause]) -> list[tuple[Cause, RateGap]]:
    return [(cause, cause.evidence) for cause in causes if isinstance(cause.evidence, RateGap)]


def _has_hits_and_misses(causes: Sequence[Cause]) -> bool:
    return any(0 < it.having.value + it.lacking.value < 2 for _, it in _compared(causes))


def _evidence(cause: Cause, word: str) -> str:
    it = cause.evidence
    if isinstance(it, str):
        return it.removesuffix(".") + "."
    having, lacking = fraction_text(it.having), fraction_text(it.lacking)
    text = f"{word} {having}, against {lacking} for {it.lacking_name}"
    if it.expected is not None and abs(it.expected - it.lacking.value) > _ALIKE:
        text += f" (an estimated {it.expected:.0%} for laws otherwise like these)"
    return f"{text}."


def _miss_lines(entry: Entry) -> Iterator[Line]:
    patterns = miss_patterns(entry.records)
    never: list[str | Span] = [
        entry.cases(f"{trait} ({counted(laws, 'law')})", trait=trait)
        for trait, laws in patterns.never_produced.items()
    ]
    if len(never) > _MOST_OPERATORS:
        never[_MOST_OPERATORS:] = [f"{len(never) - _MOST_OPERATORS} more"]
    if never:
        yield ["In laws that it missed, but in none of its formulas: ", *joined(never, "; "), "."]
    flaws = [
        entry.cases(f"{count:,} {'has' if count == 1 else 'have'} {flaw}", flaw=flaw)
        for flaw, count in patterns.flaws.items()
    ]
    if flaws:
        sample = "a sample of " if patterns.read < patterns.misses else ""
        read = counted(patterns.read, "formula")
        yield [f"Of {sample}{read} that missed, ", *joined(flaws, " and "), "."]


def _table(entry: Entry, causes: Sequence[Cause], word: str) -> Table:
    rows: list[list[Line]] = []
    for cause, it in _compared(causes):
        link = entry.cases(cause.name, **cause.filters)
        name = Span(link.text, "strong" if cause.is_established else "plain", link.cases)
        estimate = "" if it.expected is None else f"{it.expected:.0%}"
        rows.append([name, *map(fraction_text, (it.having, it.lacking)), estimate, p_text(it.p)])
    return Table(["cause", word, "without it", "estimate", "p"], rows, _NOTE)
