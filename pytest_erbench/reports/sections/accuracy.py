"""What the misses were, how little a good fit says, and how the formulas extrapolate."""

from __future__ import annotations

from ...analysis.statistics import rate
from ...analysis.summary import CATASTROPHIC_R2, CLOSE_FIT_R2
from ...analysis.wording import error_text, rate_text
from ..charts.costs import cost_charts
from ..charts.rates import fit_charts, miss_chart
from ..entry import Entry
from ..model import Block, Detail, Line, Section, Table
from ..overview import Overview

ORDER = 600


def section(overview: Overview, detail: Detail) -> Section:
    """Extrapolation is what HypatiaX's protocol measures, so its runs always show it."""
    is_asked = detail > Detail.BRIEF or overview.runs[0].results.settings.protocol == "hypatiax"
    if not (is_asked and overview.graded):
        return Section("misses", "")
    blocks: list[Block] = []
    if detail is Detail.PAGE:
        blocks += [miss_chart(overview), *fit_charts(overview), *cost_charts(overview)]
    head = ["", f"{overview.word()}, of good fits", "median error", "catastrophic"]
    note = (
        f"A good fit has a test R² above {CLOSE_FIT_R2}. The relative error is taken outside the "
        f"training range, and a fit is catastrophic if its R² there is below {CATASTROPHIC_R2:g}."
    )
    blocks.append(Table(head, list(map(_row, overview.graded)), note))
    return Section("misses", "Fit and extrapolation", blocks)


def _row(entry: Entry) -> list[Line]:
    good = rate(r for r in entry.records if r.r2 is not None and r.r2 > CLOSE_FIT_R2)
    error = entry.totals.median_extrapolation_error
    return [
        entry.name,
        rate_text(good) if good.total else "–",
        "–" if error is None else error_text(error),
        "–" if error is None else f"{entry.totals.catastrophic:,}",
    ]
