"""The rates by suite, axis and complexity, as a table and as ERBench's curves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...analysis import breakdown
from ...analysis.statistics import Outcome, Rate
from ...analysis.subset import Estimate
from ...analysis.wording import interval, share_text
from ...problems.conditions import BASE
from ...text import abbreviations, short_name
from ..charts.heat_map import heat_chart
from ..charts.rates import erbench_chart, rate_charts
from ..entry import Entry
from ..model import Block, Detail, Group, Line, Section, Span, Table
from ..overview import Breakdown, Overview, rates_by_row

ORDER = 300
_MEANINGS = {
    BASE: "The base is the plain problem, and an axis changes one thing about it.",
    "dimension": "Dimension adds irrelevant columns.",
    "samples": "Samples is the number of training rows.",
    "distribution": "Distribution is how the inputs are drawn.",
    "domain": "Domain is the part of the range that is trained on.",
    "noise": "Noise is a share of the RMS of y.",
    "twin": "A twin is the law with a small change.",
    "complexity": "Complexity counts the law's operators.",
}


def section(overview: Overview, detail: Detail) -> Section:
    if not overview.graded or (overview.is_chosen_by_gate and detail < Detail.PAGE):
        return Section("curves", "")
    entries = overview.own if detail is Detail.BRIEF else overview.graded
    blocks: list[Block] = []
    for outcome in overview.outcomes:
        table = _table(overview, entries, outcome, detail)
        if detail is Detail.PAGE:
            blocks += rate_charts(overview, outcome)
            blocks.append(Group("The numbers", [table], "folded"))
        else:
            blocks.append(table)
    if detail is Detail.PAGE:
        blocks += filter(None, [erbench_chart(overview), heat_chart(overview)])
    return Section("curves", "Where it breaks down", blocks)


def _parts(overview: Overview, outcome: Outcome, detail: Detail) -> Iterator[Breakdown]:
    """The base has one row for all axes. An axis keeps its own only where that is another."""
    complexity, variables, *axes, suite = overview.breakdowns[outcome]
    yield suite
    base = breakdown.counted_by(overview.records, lambda record: not record.condition).get(True)
    if base and axes:
        yield Breakdown(
            BASE, True, False, rates_by_row({"": base}, outcome), {"": {"condition": BASE}}
        )
    for axis in axes:
        levels = overview.axes[axis.name]
        yield replace(axis, rates={k: v for k, v in axis.rates.items() if levels[k] != base})
    yield complexity
    if detail > Detail.BRIEF and len(variables.rates) > 1:
        yield variables


def _table(overview: Overview, entries: Sequence[Entry], outcome: Outcome, detail: Detail) -> Table:
    """Beside many regressors there is room for the number of cases only once."""
    parts, is_wide = list(_parts(overview, outcome, detail)), len(entries) > 2
    rows = []
    for part in parts:
        names = abbreviations(part.rates)
        for index, (level, rates) in enumerate(part.rates.items()):
            row: list[Line] = ["" if index else short_name(part.name), names[level]]
            if is_wide:
                sizes = sorted({rate.total for rate in rates.values()})
                row.append(f"{sizes[0]}–{sizes[-1]}" if sizes[1:] else str(sizes[0]))
            filters = part.filters.get(level, {})
            rows.append(row + [_cell(e, rates.get(e.label), filters, is_wide) for e in entries])
    word = overview.word(outcome)
    heads: list[Line] = [e.name for e in entries] if len(overview.graded) > 1 else [word]
    meanings = (_MEANINGS[part.name] for part in parts if part.name in _MEANINGS)
    title = f"Cases {word}, with 95% intervals in brackets"
    head = ["", "", *["cases"] * is_wide, *heads]
    return Table(head, rows, " ".join(meanings), labels=2 + is_wide, title=title)


def _cell(entry: Entry, rate: Rate | None, filters: dict[str, str], is_wide: bool) -> Line:
    if rate is None:
        return "–"
    share, bounds = f"{share_text(rate)}%", Span(f" {interval(rate)}", "faint")
    if is_wide:
        return [entry.cases(share, **filters), bounds]
    cases = "est." if isinstance(rate, Estimate) else f"{rate.successes}/{rate.total}"
    return [entry.cases(cases, **filters), f" {share}", bounds]
