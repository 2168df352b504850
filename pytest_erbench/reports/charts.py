"""The charts of where recovery breaks down, of the misses, and of what the fits cost."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..analysis import breakdown
from ..analysis.statistics import Outcome
from ..analysis.summary import CLOSE_FIT_R2, extrapolation_errors
from ..results.record import Record
from .columns import short_name
from .drawing import (
    MOST_NINES,
    NINES_TICKS,
    PANEL,
    Chart,
    Margins,
    decade_axis,
    draw_series,
    label_rows,
    legend_name,
    level_chart,
    link_points,
    nines,
    room_for,
    share_axis,
)
from .entry import Entry
from .heat_map import SHADES, HeatMap
from .links import cases_link
from .overview import Breakdown, Overview, rates_by_row
from .palette import GREY, INK, RESULT_STYLES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_POINTS = 300
_MARK_EVERY = 50
_R2_MARKS = (0, 0.9, 0.99, CLOSE_FIT_R2, 0.99999)
_AXIS_TITLES = {
    "complexity": "complexity (operators in the law)",
    "variables": "variables in the law",
    "dimension": "dimension (irrelevant columns)",
    "samples": "samples (training rows)",
    "noise": "noise (times the RMS of y)",
    "domain": "domain (training window)",
}


def curves(overview: Overview, outcome: Outcome = "recovered") -> Iterator[Chart]:
    """ERBench's diagnostic curves."""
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


def misses(overview: Overview) -> Chart:
    labels = [short_name(entry.label) for entry in overview.graded]

    def draw(axes: Axes) -> None:
        totals = [entry.totals for entry in overview.graded]
        counts = [{"recovered": each.recovered.successes} | each.misses for each in totals]
        start, thickness = np.zeros(len(totals)), min(0.15 + 0.2 * len(totals), 0.7)
        for kind, (colour, hatch) in RESULT_STYLES.items():
            shares = np.array([own.get(kind, 0) / sum(own.values()) for own in counts])
            if shares.any():
                look: dict[str, Any] = {"color": colour, "hatch": hatch, "edgecolor": "white"}
                result = overview.word() if kind == "recovered" else kind
                bars = axes.barh(range(len(labels)), shares, thickness, start, label=result, **look)
                for entry, bar in zip(overview.graded, bars, strict=True):
                    bar.set_url(cases_link(entry, result=result))
            start += shares
        label_rows(axes, labels)
        axes.set_xticks([0, 0.5, 1], ["0", "50%", "100%"])
        axes.set(xlim=(0, 1))
        corner = axes.figure.transFigure
        axes.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 0), bbox_transform=corner)

    margins = Margins(left=room_for(labels), bottom=0.9, right=0.25)
    size = (max(PANEL[0], margins.left + 2.2), max(1.1 + 0.3 * len(labels), PANEL[1]))
    return Chart("misses", "What became of the cases", draw, size, margins)


def fit_charts(overview: Overview) -> Iterator[Chart]:
    """How little a good fit says about recovery."""
    bins = breakdown.grouped(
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
    labels = [short_name(entry.label) for entry in overview.graded]
    margins = Margins(left=room_for(labels), top=0.3, right=0.2)
    size = (max(PANEL[0], margins.left + 2.2), max(0.8 + 0.4 * len(labels), PANEL[1]))
    yield Chart("r2", "The test R² of each case", partial(_draw_r2, overview), size, margins)


def _draw_r2(overview: Overview, axes: Axes) -> None:
    jitter = np.random.default_rng(0)
    most = max(2 * MOST_POINTS // len(overview.graded), 30)
    for row, entry in enumerate(overview.graded):
        colour = entry.style.colour
        for recovered, marker, shift in ((True, "o", -0.2), (False, "x", 0.2)):
            own = (r for r in entry.records if r.counts and r.recovered == recovered)
            x = _thinned([nines(r.r2) for r in own if r.r2 is not None], most)
            heights = row + shift + jitter.uniform(-0.15, 0.15, len(x))
            link = cases_link(entry, sort="-r2")
            axes.plot(x, heights, marker, color=colour, markersize=3.5, alpha=0.6, url=link)
    for name, marker in ((overview.word(), "o"), ("missed", "x")):
        axes.plot([], [], marker, color=INK, markersize=3.5, label=name)
    axes.axvline(nines(CLOSE_FIT_R2), color=GREY, linewidth=0.8, linestyle=":")
    label_rows(axes, [short_name(entry.label) for entry in overview.graded])
    axes.set_xticks(list(NINES_TICKS), list(NINES_TICKS.values()))
    axes.set(xlim=(-0.4, MOST_NINES + 0.4), xlabel="test R²")
    axes.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 0.98))


def cost_charts(overview: Overview) -> Iterator[Chart]:
    """Extrapolation error and fit time, as the share of cases at or under each value."""
    errors = {e: list(extrapolation_errors(e.records).values()) for e in overview.graded}
    seconds = {e: _fit_times(e.records) for e in overview.graded}
    for name, title, values, limits, column in (
        ("extrapolation", "relative error in extrapolation", errors, (-12, 4), "error"),
        ("fit-time", "seconds to fit", seconds, (-4, 6), "seconds"),
    ):
        if any(math.isfinite(value) for own in values.values() for value in own):
            draw = partial(_draw_shares, values, limits, title, column)
            yield Chart(name, f"Cases by {title}", draw)


def _fit_times(records: Sequence[Record]) -> list[float]:
    return [r.fit_seconds for r in records if r.counts and r.fit_seconds is not None]


def _draw_shares(
    values: Mapping[Entry, Sequence[float]],
    limits: tuple[int, int],
    title: str,
    column: str,
    axes: Axes,
) -> None:
    """A failure is infinite, so its curve stops short of 100%. `limits` are powers of ten."""
    floor = 10.0 ** limits[0]
    powers = {entry: np.sort(np.log10(np.maximum(own, floor))) for entry, own in values.items()}
    finite = np.concatenate([own[np.isfinite(own)] for own in powers.values()])
    low = min(math.floor(finite.min()), limits[1] - 1)
    high = max(min(math.ceil(finite.max()), limits[1]), low + 1)
    x = np.linspace(low, high, MOST_POINTS)
    for index, (entry, own) in enumerate(powers.items()):
        if len(own):
            shares = np.searchsorted(own, x, side="right") / len(own)
            marks = list(range(11 * index % _MARK_EVERY, MOST_POINTS, _MARK_EVERY))
            axes.plot(
                x, shares, label=legend_name(entry.label), markevery=marks, **entry.style.line
            )
            links = [cases_link(entry, sort=f"-{column}")] * len(marks)
            link_points(axes, x[marks], shares[marks], links)
    decade_axis(axes, low, high, title)
    share_axis(axes, "cases at or under")


def heat_chart(heat: HeatMap) -> Chart:
    """For paper; the HTML report has a table that can be clicked."""
    rows = [f"{short_name(label)}: {short_name(row)}" for label in heat.cells for row in heat.rows]
    names = [f"{column.name} ({column.complexity})" for column in heat.columns]

    def draw(axes: Axes) -> None:
        from matplotlib.colors import ListedColormap
        from matplotlib.patches import Patch

        lines = (line for grid in heat.cells.values() for line in grid)
        shades = [[cell.shade if cell.total else math.nan for cell in line] for line in lines]
        colours = ListedColormap(list(SHADES.values()))
        axes.pcolormesh(shades, cmap=colours, vmin=0, vmax=4, edgecolor="white", linewidth=0.4)
        axes.set_xticks(np.arange(len(names)) + 0.5, names, rotation=90, fontsize=6)
        axes.set_yticks(np.arange(len(rows)) + 0.5, rows, fontsize=7)
        axes.set(ylim=(len(rows), 0), xlabel="equation (complexity)")
        axes.grid(visible=False)
        for edge in range(len(heat.rows), len(rows), len(heat.rows)):
            axes.axhline(edge, color=INK, linewidth=0.8)
        keys = [Patch(color=colour, label=name) for name, colour in heat.legend.items()]
        axes.legend(handles=keys, title=heat.measure, loc="upper left", bbox_to_anchor=(1, 1))

    margins = Margins(room_for(rows), room_for(names), 1.4)
    width = margins.left + margins.right + max(0.1 * len(names), 2)
    size = (width, margins.bottom + margins.top + max(0.14 * len(rows), 1))
    return Chart("heat-map", "Each equation under each condition", draw, size, margins)


def _thinned(values: Sequence[float], most: int) -> list[float]:
    """Evenly by rank, and with both ends."""
    ordered = sorted(values)
    places = np.linspace(0, len(ordered) - 1, min(len(ordered), most))
    return [ordered[round(place)] for place in places]
