"""The charts of where recovery breaks down, and of what the misses were."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ...analysis import breakdown
from ...analysis.statistics import Outcome
from ...analysis.summary import CLOSE_FIT_R2
from ...text import short_name
from ..model import Chart, Margins
from ..overview import Breakdown, Overview, rates_by_row
from ..palette import GREY, INK, RESULT_STYLES
from .drawing import MOST_NINES, NINES_TICKS, draw_series, level_chart, nines, row_chart, share_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 600
ERBENCH_CURVES = ("complexity", "distribution", "noise", "samples")
_R2_MARKS = (0, 0.9, 0.99, CLOSE_FIT_R2, 0.99999)
_AXIS_TITLES = {
    "complexity": "complexity (operators in the law)",
    "variables": "variables in the law",
    "dimension": "dimension (irrelevant columns)",
    "samples": "samples (training rows)",
    "noise": "noise (times the RMS of y)",
    "domain": "domain (training window)",
}


def rate_charts(overview: Overview, outcome: Outcome) -> Iterator[Chart]:
    for part in overview.breakdowns[outcome]:
        if len(part.rates) > 1 or part.name == "complexity":
            yield _curve_chart(overview, part, outcome)


def _curve_chart(overview: Overview, part: Breakdown, outcome: Outcome) -> Chart:
    name = f"{outcome}-axis-{part.name}" if part.is_axis else f"{outcome}-{part.name}"
    title, measure = _AXIS_TITLES.get(part.name, short_name(part.name)), overview.word(outcome)

    def draw(axes: Axes) -> None:
        filters = [part.filters.get(row, {}) for row in part.rates]
        draw_series(axes, overview.graded, list(part.rates.values()), filters, part.is_ordered)
        share_axis(axes, measure)

    return level_chart(name, f"Cases {measure} against {title}", title, list(part.rates), draw)


def erbench_chart(overview: Overview) -> Chart | None:
    """The four curves of ERBench's paper in one figure, or as many of them as were run."""
    parts = {part.name: part for part in overview.breakdowns["recovered"]}
    panels = [_curve_chart(overview, parts[n], "recovered") for n in ERBENCH_CURVES if n in parts]
    if len(panels) < 2:
        return None
    rows = (len(panels) + 1) // 2
    width, height = Chart.size[0], max(panel.size[1] for panel in panels)

    def draw(whole: Axes) -> None:
        whole.set(xlim=(0, 2 * width), ylim=(0, rows * height))
        whole.set_axis_off()
        for number, panel in enumerate(panels):
            left, bottom, right, top = panel.margins
            corner = number % 2 * width + left, (rows - 1 - number // 2) * height + bottom
            bounds = (*corner, width - left - right, height - bottom - top)
            panel.draw(axes := whole.inset_axes(bounds, transform=whole.transData))
        lines, labels = axes.get_legend_handles_labels()
        whole.legend(lines, labels, ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1))

    size = 2 * width, rows * height
    return Chart("erbench", "ERBench's curves", draw, size, Margins(0, 0, 0, 0), is_on_page=False)


def miss_chart(overview: Overview) -> Chart:
    def draw(axes: Axes) -> None:
        totals = [entry.totals for entry in overview.graded]
        counts = [{"recovered": each.recovered.successes} | each.misses for each in totals]
        start, thickness = np.zeros(len(totals)), min(0.15 + 0.2 * len(totals), 0.7)
        for kind, (colour, hatch) in RESULT_STYLES.items():
            shares = np.array([own.get(kind, 0) / sum(own.values()) for own in counts])
            if shares.any():
                look: dict[str, Any] = {"color": colour, "hatch": hatch, "edgecolor": "white"}
                result = overview.word() if kind == "recovered" else kind
                bars = axes.barh(range(len(totals)), shares, thickness, start, label=result, **look)
                for entry, bar in zip(overview.graded, bars, strict=True):
                    bar.set_url(entry.link(result=result))
            start += shares
        axes.set_xticks([0, 0.5, 1], ["0", "50%", "100%"])
        axes.set(xlim=(0, 1))
        corner = axes.figure.transFigure
        axes.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 0), bbox_transform=corner)

    margins = Margins(bottom=0.9, right=0.25)
    return row_chart("misses", "What became of the cases", overview.graded, draw, margins)


def fit_charts(overview: Overview) -> Iterator[Chart]:
    """How little a good fit says about recovery."""
    bins = breakdown.counted_by(
        (record for record in overview.records if record.r2 is not None),
        lambda record: bisect.bisect_left(_R2_MARKS, record.r2 or 0),
    )
    if not bins:
        return
    rates = rates_by_row({str(i): bins.get(i, []) for i in range(len(_R2_MARKS) + 1)}, "recovered")

    def draw(axes: Axes) -> None:
        filters = [{"r2": f"{a} to {b}"} for a, b in itertools.pairwise(["", *_R2_MARKS, 1])]
        draw_series(axes, overview.graded, list(rates.values()), filters, is_ordered=True)
        edges = np.arange(len(_R2_MARKS)) + 0.5
        axes.set_xticks(edges, [f"{mark:g}".replace("0.", ".") for mark in _R2_MARKS], size="small")
        axes.set(xlabel="test R², in bins", xlim=(-0.45, len(rates) - 0.55))
        share_axis(axes, overview.word())

    yield Chart("recovered-r2", f"Cases {overview.word()} against test R²", draw)
    title, margins = "The test R² of each case", Margins(top=0.3, right=0.2)
    yield row_chart("r2", title, overview.graded, partial(_draw_r2, overview), margins)


def _draw_r2(overview: Overview, axes: Axes) -> None:
    jitter = np.random.default_rng(0)
    most = max(_MOST_POINTS // len(overview.graded), 30)
    for row, entry in enumerate(overview.graded):
        colour = entry.style.colour
        for recovered, marker, shift in ((True, "o", -0.2), (False, "x", 0.2)):
            own = (r for r in entry.records if r.counts and r.recovered == recovered)
            x = _thinned([nines(r.r2) for r in own if r.r2 is not None], most)
            heights = row + shift + jitter.uniform(-0.15, 0.15, len(x))
            link = entry.link(sort="-r2")
            axes.plot(x, heights, marker, color=colour, markersize=3.5, alpha=0.6, url=link)
    for name, marker in ((overview.word(), "o"), ("missed", "x")):
        axes.plot([], [], marker, color=INK, markersize=3.5, label=name)
    axes.axvline(nines(CLOSE_FIT_R2), color=GREY, linewidth=0.8, linestyle=":")
    axes.set_xticks(list(NINES_TICKS), list(NINES_TICKS.values()))
    axes.set(xlim=(-0.4, MOST_NINES + 0.4), xlabel="test R²")
    axes.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 0.98))


def _thinned(values: Sequence[float], most: int) -> list[float]:
    """Evenly by rank, and with both ends."""
    ordered = sorted(values)
    places = np.linspace(0, len(ordered) - 1, min(len(ordered), most))
    return [ordered[round(place)] for place in places]
