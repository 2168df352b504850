"""The pieces from which charts are drawn."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...analysis.statistics import Rate
from ...text import abbreviations
from ..entry import Entry
from ..model import Chart, Margins

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_BANDS = 4
BAND_OPACITY = 0.14
LETTER_WIDTH = 0.07
MOST_NINES = 10
_MOST_TICKS = 20
_LETTERS_ACROSS = 40
_SLANTED_FROM = 1.2
"""How crowded the ticks' labels may be before they are slanted; from 1, they are set smaller."""
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def row_chart(
    name: str, title: str, entries: Sequence[Entry], draw: Callable[[Axes], None], margins: Margins
) -> Chart:
    """A chart with these regressors at the heights 0, 1, 2 and so on, from the top."""
    names = [entry.name.text for entry in entries]

    def draw_with_names(axes: Axes) -> None:
        axes.set_yticks(range(len(names)), names)
        axes.set(ylim=(len(names) - 0.5, -0.5))
        axes.grid(visible=False)
        draw(axes)

    left, (width, height) = room_for(names), Chart.size
    size = max(width, left + 2.3), max(height, 1.1 + 0.33 * len(names))
    return Chart(name, title, draw_with_names, size, margins._replace(left=left))


def level_chart(
    name: str, title: str, axis_title: str, levels: Sequence[str], draw: Callable[[Axes], None]
) -> Chart:
    """A chart with these levels at 0, 1, 2 and so on, and room for their names."""
    names = list(abbreviations(levels).values())
    widest = max(map(len, names))
    crowding = (widest + 1) * len(names) / _LETTERS_ACROSS
    extra = 0.7 * LETTER_WIDTH * widest if crowding > _SLANTED_FROM else 0.0

    def draw_with_ticks(axes: Axes) -> None:
        draw(axes)
        step = math.ceil(len(names) / _MOST_TICKS)
        slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(range(0, len(names), step), names[::step], **(slant if extra else {}))
        axes.tick_params("x", labelsize="small" if crowding > 1 else "medium")
        axes.set(xlabel=axis_title, xlim=(-0.45, len(names) - 0.55))

    width, height = Chart.size
    return Chart(name, title, draw_with_ticks, (width, height + extra), Margins(bottom=0.5 + extra))


def draw_series(
    axes: Axes,
    entries: Sequence[Entry],
    rows: Sequence[Mapping[str, Rate]],
    filters: Sequence[Mapping[str, str]],
    is_ordered: bool,
) -> None:
    """Bands along a scale; bars side by side where there is none, or bands would be a blur."""
    has_bands = is_ordered and len(entries) <= MOST_BANDS and len(rows) > 1
    gap = 0 if has_bands else min(0.6 / len(entries), 0.16)
    for index, entry in enumerate(entries):
        style = entry.style
        own = [(x, row[entry.label]) for x, row in enumerate(rows) if entry.label in row]
        points = np.array([(x, rate.value, rate.low, rate.high) for x, rate in own])
        x, value, low, high = points.reshape(-1, 4).T
        x += gap * (index - (len(entries) - 1) / 2)
        if has_bands and len(x) > 1:
            axes.fill_between(x, low, high, color=style.colour, alpha=BAND_OPACITY, linewidth=0)
        else:
            width = 4 if len(entries) <= MOST_BANDS else 1.2
            axes.vlines(x, low, high, color=style.colour, alpha=0.3, linewidth=width)
        line: dict[str, Any] = style.line | ({} if is_ordered else {"linestyle": "none"})
        axes.plot(x, value, label=legend_name(entry), clip_on=False, zorder=3, **line)
        link_points(axes, x, value, [entry.link(**filters[place]) for place, _ in own])


def link_points(axes: Axes, x: Any, y: Any, links: Sequence[str | None]) -> None:
    """Lay an invisible target over each point, which in SVG leads to the point's cases."""
    targets = axes.scatter(x, y, s=110, color=(0, 0, 0, 0.001), linewidths=0, zorder=4)
    targets.set(urls=links, clip_on=False)


def legend_name(entry: Entry) -> str:
    """With a space before it, since matplotlib hides a label that starts with an underscore."""
    return f" {entry.name.text}"


def share_axis(axes: Axes, title: str, top: float = 1) -> None:
    ticks = np.linspace(0, top, 5)
    axes.set_yticks(ticks, [f"{tick:.0%}" if tick else "0" for tick in ticks])
    axes.set(ylim=(-0.03 * top, 1.03 * top), ylabel=title)


def decade_axis(axes: Axes, low: int, high: int, title: str) -> None:
    """For values that are drawn as their logarithms."""
    powers = range(low, high + 1, max(math.ceil((high - low) / 5), 1))
    names = (f"{10.0**p:g}" if abs(p) < 3 else f"10{_raised(p)}" for p in powers)
    axes.set_xticks(powers, list(names))
    axes.set(xlabel=title)


def _raised(power: int) -> str:
    return str(power).translate(_SUPERSCRIPTS)


def nines(r2: float) -> float:
    """R² on a scale that spreads out the close fits: 3 for 0.999."""
    return -math.log10(min(max(1 - r2, 10.0**-MOST_NINES), 1))


NINES_TICKS = {0: "≤ 0", 3: ".999", 6: ".999999", MOST_NINES: "1"}


def room_for(labels: Sequence[str]) -> float:
    return 0.2 + LETTER_WIDTH * max(map(len, labels))
