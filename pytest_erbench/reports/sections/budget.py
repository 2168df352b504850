"""How soon the law was found, for regressors that report their candidates or evaluations."""

from __future__ import annotations

from ...analysis.time_to_recovery import SCORED_DECADES
from ...analysis.wording import amount
from ..charts.costs import budget_charts
from ..entry import Entry
from ..model import Detail, Line, Section, Table
from ..overview import Overview

ORDER = 500
_NOTE = (
    "What a fit had spent when a candidate or its answer was first the law: the median of all "
    "cases, and of those where it was found. The score is the area under that curve, from 0 to "
    f"1, over the budget's last {SCORED_DECADES} decades. "
    "One library's evaluation is not another's."
)


def section(overview: Overview, detail: Detail) -> Section:
    """The end of a run has it only if the user set a budget."""
    settings = overview.runs[0].results.settings
    is_asked = detail > Detail.BRIEF or settings.evaluations or settings.seconds or settings.stop
    rows: list[list[Line]] = []
    if is_asked and any(map(_reports_progress, overview.graded)) and not overview.is_chosen_by_gate:
        rows = [
            [
                entry.name,
                unit,
                # No bound is claimed, since the other unit's budget may have stopped the fits.
                "not reached" if curve.median is None else amount(curve.median),
                amount(curve.median_if_found),
                "–" if curve.score is None else f"{curve.score:.3f}",
            ]
            for entry in overview.own
            for unit, curve in entry.curves.items()
        ]
    if not rows:
        return Section("budget", "")
    table = Table(["", "to the law, in", "median", "where found", "score"], rows, _NOTE, labels=2)
    return Section("budget", "Recovery against budget", [*budget_charts(overview), table])


def _reports_progress(entry: Entry) -> bool:
    """Whether more is known of its fits than how they ended and how long they took."""
    return entry.totals.lost_again is not None or "evaluations" in entry.curves
