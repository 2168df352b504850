"""Each regressor's rate, what its misses were, and whatever is not plain about them."""

from __future__ import annotations

from collections.abc import Iterator

from ...analysis.statistics import Rate
from ...analysis.subset import estimates
from ...analysis.summary import CLOSE_FIT_R2
from ...analysis.wording import interval, percent, rate_text
from ...text import counted
from ..entry import Entry
from ..model import Block, Detail, Gauge, Group, Section, Span, Text, joined
from ..overview import Overview

ORDER = 100
_MEANINGS = {
    "right form": "with wrong constants",
    "close fit": f"R² above {CLOSE_FIT_R2}, but not the law",
    "undecided": "at the judge's work limit",
    "invalid": "no readable formula",
    "error": "an exception",
}


def section(overview: Overview, detail: Detail) -> Section:
    own = (e for e in overview.entries if e.totals.statuses and not e.run.is_reference)
    return Section("headline", "", [_card(overview, entry, detail) for entry in own])


def _card(overview: Overview, entry: Entry, detail: Detail) -> Group:
    total, rate = entry.totals, entry.totals.recovered
    name = [entry.name, " " if detail is Detail.PAGE else ": "]  # on the page, it has its own line
    facts = list(_left_out(entry))
    if not total.equations:
        return Group([*name, "no case was graded"], facts, "card")
    title = [*name, *_rate(overview.word(), rate), f" on {counted(total.equations, 'equation')}"]
    blocks: list[Block] = [Gauge(rate.value, rate.low, rate.high, entry.place)]
    if "passed" in overview.outcomes:
        rules = ", ".join(sorted({record.rule for record in entry.records if record.counts}))
        blocks.append(Text([*_rate("passed", total.passed), f" by the rule {rules}"]))
    return Group(title, [*blocks, *_misses(entry), *_other_rates(entry), *facts], "card")


def _rate(word: str, rate: Rate) -> list[str | Span]:
    share, bounds = Span(percent(rate.value), "strong"), Span(f" {interval(rate)}", "faint")
    return [f"{word} {rate.successes}/{rate.total} = ", share, bounds]


def _misses(entry: Entry) -> Iterator[Text]:
    total, kinds = entry.totals, []
    for kind, count in total.misses.items():
        meaning = f" ({_MEANINGS[kind]})" if kind in _MEANINGS else ""
        kinds.append(entry.cases(f"{count:,} {kind}{meaning}", result=kind))
    if kinds:
        yield Text(["misses: ", *joined(kinds)])
    if unchosen := total.on_front and total.on_front - total.recovered.successes:
        cases = counted(unchosen, "case")
        yield Text(f"in {cases}, the law was on the final front, but another formula was chosen")
    if total.lost_again:
        cases = counted(total.lost_again, "case")
        text = f"in {cases}, the search found the law, and then lost it again"
        yield Text(entry.cases(text, found="lost again"))
    if total.stopped_by_clock:
        fits = counted(total.recovered.total, "fit")
        yield Text(f"the clock stopped {total.stopped_by_clock:,} of {fits}")
    if total.no_formula:
        yield Text(f"no formula in {counted(total.no_formula, 'case')}: scored through predict")
    if total.disagreements:
        cases = counted(total.disagreements, "case")
        yield Text(f"the formula disagrees with predict in {cases}", "warning")
    if total.warnings:
        yield Text(f"a warning in {counted(total.warnings, 'case')}: see their records", "warning")


def _other_rates(entry: Entry) -> Iterator[Text]:
    if (supported := entry.totals.supported) is not None:
        found = rate_text(supported) if supported.total else "it supports none"
        yield Text(f"on supported cases: {found}")
    for name, estimate in estimates(entry.run.results, entry.records).items():
        yield Text(f"on {name}, weighted by complexity: {rate_text(estimate)}")


def _left_out(entry: Entry) -> Iterator[Text]:
    for status in ("infeasible", "skipped", "ungraded"):
        if count := entry.totals.statuses.get(status):
            words = entry.cases(f"left out of the rates: {count:,} {status}", result=status)
            yield Text(words, "warning" if status == "ungraded" else "plain")
