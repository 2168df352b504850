"""Discovery or recall: the laws beside their twins."""

from __future__ import annotations

import math

from ...analysis.recall import Recall, recall_of
from ...analysis.wording import percent
from ..entry import Entry
from ..model import Detail, Line, Section, Table, Text
from ..overview import Overview

ORDER = 320

_HEAD = ["", "pairs", "laws", "twins", "gap in points", "gave the law"]
_NOTE = (
    "A twin is a law with one or two operators changed. The gap is the laws' rate minus the "
    "twins', with its 95% interval. The last column counts the twins that were answered with "
    "the law itself."
)


def section(overview: Overview, detail: Detail) -> Section:
    entries = [] if overview.is_chosen_by_gate else overview.graded
    found = [(entry, recall) for entry in entries if (recall := recall_of(entry.records))]
    if not found:
        return Section("recall", "")
    table = Table(_HEAD, [_row(*each) for each in found], _NOTE)
    return Section("recall", "Discovery or recall", [table, *(_verdict(*each) for each in found)])


def _row(entry: Entry, recall: Recall) -> list[Line]:
    low, high = math.floor(100 * recall.low), math.ceil(100 * recall.high)
    return [
        entry.name,
        f"{recall.twins.total:,}",
        percent(recall.laws.value),
        percent(recall.twins.value),
        f"{100 * recall.gap:.1f} [{low}, {high}]",
        f"{recall.recalled:,}",
    ]


def _verdict(entry: Entry, recall: Recall) -> Text:
    if recall.is_real:
        words = "does better on the laws than on their twins, which points to recall"
        if not recall.recalled:
            words += ", unless it cannot subtract or divide"
        return Text([entry.name, f" {words}."], "warning")
    if not recall.laws.successes:
        return Text([entry.name, " recovered none of these laws, so recall cannot show."])
    most = math.ceil(100 * max(recall.high, 0))
    return Text([entry.name, f" has no significant gap; recall may give it up to {most} points."])
