"""What each chart shows, and how it is drawn on a matplotlib Axes."""

from __future__ import annotations

import bisect
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..analysis import breakdown
from ..analysis.statistics import Outcome, Rate
from ..analysis.summary import CLOSE_FIT_R2, extrapolation_errors
from ..results.record import Record
from .columns import short_name
from .heat_map import SHADES, HeatMap
from .overview import Breakdown, Overview, rates_by_row
from .palette import GREY, INK, RESULT_STYLES, Style, style_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PANEL = (3.3, 2.4)
"""Inches: one column of a paper, or the width of a telephone."""
MOST_POINTS = 300
_MOST_BANDS = 4
_MOST_TICKS = 20
_LETTERS_ACROSS = 40
_LETTER_WIDTH = 0.07
_R2_MARKS = (0, 0.9, 0.99, CLOSE_FIT_R2, 0.99999)
_MOST_NINES = 10
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_AXIS_TITLES = {
    "complexity": "complexity (operators in the law)",
    "variables": "variables in the law",
    "dimension": "dimension (irrelevant columns)",
    "samples": "samples (training rows)",
    "noise": "noise (times the RMS of y)",
    "domain": "domain (training window)",
}


class Margins(NamedTuple):
    """Inches. A layout engine would take several times as long as the drawing."""

    left: float = 0.6
    bottom: float = 0.5
    right: float = 0.12
    top: float = 0.1


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    draw: Callable[[Axes], None]
    size: tuple[float, float] = PANEL
    margins: Margins = Margins()  # noqa: RUF009 (it is immutable)


def curves(overview: Overview, outcome: Outcome = "recovered") -> Iterator[Chart]:
    """ERBench's diagnostic curves."""
    for part in overview.breakdowns[outcome]:
        if len(part.rates) > 1 or part.name == "complexity":
            yield _curve_chart(overview, part, outcome)


def _curve_chart(overview: Overview, part: Breakdown, outcome: Outcome) -> Chart:
    name = f"{outcome}-{'axis-' * part.is_axis}{part.name}"
    title = _AXIS_TITLES.get(part.name, short_name(part.name))
    levels = [short_name(level) for level in part.rates]
    widest = max(map(len, levels))
    crowding = (widest + 1) * len(levels) / _LETTERS_ACROSS
    extra = 0.7 * _LETTER_WIDTH * widest if crowding > 1.2 else 0.0

    def draw(axes: Axes) -> None:
        _draw_series(axes, overview, list(part.rates.values()), part.is_ordered)
        step = math.ceil(len(levels) / _MOST_TICKS)
        slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(range(0, len(levels), step), levels[::step], **(slant if extra else {}))
        axes.tick_params("x", labelsize="small" if crowding > 1 else "medium")
        axes.set(xlabel=title)
        _share_axis(axes, outcome)

    size, margins = (PANEL[0], PANEL[1] + extra), Margins(bottom=0.5 + extra)
    return Chart(name, f"Cases {outcome} against {title}", draw, size, margins)


def _draw_series(
    axes: Axes, overview: Overview, rows: Sequence[Mapping[str, Rate]], is_ordered: bool
) -> None:
    """Bands along a scale; bars side by side where there is none, or bands would be a blur."""
    styles = _styles(overview)
    has_bands = is_ordered and len(styles) <= _MOST_BANDS and len(rows) > 1
    gap = 0 if has_bands else min(0.6 / len(styles), 0.16)
    for index, (label, style) in enumerate(styles.items()):
        own = [(x, row[label]) for x, row in enumerate(rows) if label in row]
        points = np.array([(x, rate.value, rate.low, rate.high) for x, rate in own])
        x, value, low, high = points.reshape(-1, 4).T
        x += gap * (index - (len(styles) - 1) / 2)
        if has_bands and len(x) > 1:
            axes.fill_between(x, low, high, color=style.colour, alpha=0.14, linewidth=0)
        else:
            width = 4 if len(styles) <= _MOST_BANDS else 1.2
            axes.vlines(x, low, high, color=style.colour, alpha=0.3, linewidth=width)
        line: dict[str, Any] = style.line | ({} if is_ordered else {"linestyle": "none"})
        axes.plot(x, value, label=short_name(label), clip_on=False, zorder=3, **line)
    axes.set(xlim=(-0.45, len(rows) - 0.55))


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
                axes.barh(range(len(labels)), shares, thickness, start, label=kind, **look)
            start += shares
        _label_rows(axes, labels)
        axes.set_xticks([0, 0.5, 1], ["0", "50%", "100%"])
        axes.set(xlim=(0, 1))
        corner = axes.figure.transFigure
        axes.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 0), bbox_transform=corner)

    margins = Margins(left=_room_for(labels), bottom=0.9, right=0.25)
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
        _draw_series(axes, overview, list(rates.values()), is_ordered=True)
        edges = np.arange(len(_R2_MARKS)) + 0.5
        axes.set_xticks(edges, [f"{mark:g}".replace("0.", ".") for mark in _R2_MARKS], size="small")
        axes.set(xlabel="test R², in bins")
        _share_axis(axes, "recovered")

    yield Chart("recovered-r2", "Cases recovered against test R²", draw)
    labels = [short_name(entry.label) for entry in overview.graded]
    margins = Margins(left=_room_for(labels), top=0.3, right=0.2)
    size = (max(PANEL[0], margins.left + 2.2), max(0.8 + 0.4 * len(labels), PANEL[1]))
    yield Chart("r2", "The test R² of each case", partial(_draw_r2, overview), size, margins)


def _draw_r2(overview: Overview, axes: Axes) -> None:
    jitter = np.random.default_rng(0)
    most = max(2 * MOST_POINTS // len(overview.graded), 30)
    for row, entry in enumerate(overview.graded):
        colour = _styles(overview)[entry.label].colour
        for recovered, marker, shift in ((True, "o", -0.2), (False, "x", 0.2)):
            own = (r for r in entry.records if r.counts and r.recovered == recovered)
            nines = _thinned([_nines(r.r2) for r in own if r.r2 is not None], most)
            heights = row + shift + jitter.uniform(-0.15, 0.15, len(nines))
            axes.plot(nines, heights, marker, color=colour, markersize=3.5, alpha=0.6)
    for name, marker in (("recovered", "o"), ("missed", "x")):
        axes.plot([], [], marker, color=INK, markersize=3.5, label=name)
    axes.axvline(_nines(CLOSE_FIT_R2), color=GREY, linewidth=0.8, linestyle=":")
    _label_rows(axes, [short_name(entry.label) for entry in overview.graded])
    axes.set_xticks([0, 3, 6, _MOST_NINES], ["≤ 0", ".999", ".999999", "1"])
    axes.set(xlim=(-0.4, _MOST_NINES + 0.4), xlabel="test R²")
    axes.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 0.98))


def _nines(r2: float) -> float:
    return -math.log10(min(max(1 - r2, 10.0**-_MOST_NINES), 1))


def cost_charts(overview: Overview) -> Iterator[Chart]:
    """Extrapolation error and fit time, as the share of cases at or under each value."""
    errors = {e.label: list(extrapolation_errors(e.records).values()) for e in overview.graded}
    seconds = {e.label: _fit_times(e.records) for e in overview.graded}
    for name, title, values, limits in (
        ("extrapolation", "relative error in extrapolation", errors, (-12, 4)),
        ("fit-time", "seconds to fit", seconds, (-4, 6)),
    ):
        if any(math.isfinite(value) for own in values.values() for value in own):
            draw = partial(_draw_shares, _styles(overview), values, limits, title)
            yield Chart(name, f"Cases by {title}", draw)


def _fit_times(records: Sequence[Record]) -> list[float]:
    return [r.fit_seconds for r in records if r.counts and r.fit_seconds is not None]


def _draw_shares(
    styles: Mapping[str, Style],
    values: Mapping[str, Sequence[float]],
    limits: tuple[int, int],
    title: str,
    axes: Axes,
) -> None:
    """A failure is infinite, so its curve stops short of 100%."""
    floor = 10.0 ** limits[0]
    powers = {label: np.sort(np.log10(np.maximum(own, floor))) for label, own in values.items()}
    finite = np.concatenate([own[np.isfinite(own)] for own in powers.values()])
    low = min(math.floor(finite.min()), limits[1] - 1)
    high = max(min(math.ceil(finite.max()), limits[1]), low + 1)
    x = np.linspace(low, high, MOST_POINTS)
    for index, (label, own) in enumerate(powers.items()):
        if len(own):
            shares = np.searchsorted(own, x, side="right") / len(own)
            marks = (11 * index % 50, 50)
            axes.plot(x, shares, label=short_name(label), markevery=marks, **styles[label].line)
    ticks = range(low, high + 1, math.ceil((high - low) / 5))
    axes.set_xticks(ticks, list(map(_power_of_ten, ticks)))
    axes.set(xlabel=title)
    _share_axis(axes, "cases at or under")


def _power_of_ten(power: int) -> str:
    return f"{10.0**power:g}" if abs(power) < 3 else "10" + str(power).translate(_SUPERSCRIPTS)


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
        axes.legend(handles=keys, title=heat.outcome, loc="upper left", bbox_to_anchor=(1, 1))

    margins = Margins(_room_for(rows), _room_for(names), 1.4)
    width = margins.left + margins.right + max(0.1 * len(names), 2)
    size = (width, margins.bottom + margins.top + max(0.14 * len(rows), 1))
    return Chart("heat-map", "Each equation under each condition", draw, size, margins)


def _styles(overview: Overview) -> dict[str, Style]:
    styles = {entry.label: style_of(index) for index, entry in enumerate(overview.entries)}
    return {entry.label: styles[entry.label] for entry in overview.graded}


def _thinned(values: Sequence[float], most: int) -> list[float]:
    """Evenly by rank, and with both ends."""
    ordered = sorted(values)
    places = np.linspace(0, len(ordered) - 1, min(len(ordered), most))
    return [ordered[round(place)] for place in places]


def _share_axis(axes: Axes, title: str) -> None:
    axes.set_yticks([0, 0.25, 0.5, 0.75, 1], ["0", "25%", "50%", "75%", "100%"])
    axes.set(ylim=(-0.03, 1.03), ylabel=title)


def _label_rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set(ylim=(len(labels) - 0.5, -0.5))
    axes.grid(visible=False)


def _room_for(labels: Sequence[str]) -> float:
    return 0.2 + _LETTER_WIDTH * max(map(len, labels))
