"""Equations against conditions, pooled where there are too many to draw."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ...analysis.breakdown import axis_order
from ...analysis.statistics import Outcome, equation_of
from ...problems.conditions import label
from ...results.record import Record
from ...text import abbreviations
from ..model import Chart, Margins
from ..overview import Overview
from ..palette import GREY, INK
from .drawing import room_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_Key = TypeVar("_Key", bound=Hashable)

MOST_COLUMNS = 120
_MOST_ROWS = 40
SHADES = {
    "none": "#fbe7cf",
    "under a third": "#bcd7ea",
    "about half": "#7bb0d6",
    "over two thirds": "#3c80b8",
    "all": "#0f4577",
}
"""Each is darker than the last, so that the map can be read without its hues."""


@dataclass(frozen=True)
class HeatColumn:
    name: str
    complexity: str


@dataclass
class HeatCell:
    successes: int = 0
    total: int = 0

    @property
    def shade(self) -> int:
        """A place in `SHADES`."""
        if self.successes in (0, self.total):
            return 4 if self.successes else 0
        if 3 * self.successes < self.total:
            return 1
        return 3 if 3 * self.successes > 2 * self.total else 2


class HeatMap:
    """Equations run from the simplest to the most complex."""

    def __init__(self, overview: Overview) -> None:
        counted = [record for record in overview.records if record.counts]
        laws = sorted({equation_of(r): r for r in counted}.values(), key=_by_complexity)
        moves = sorted({label(r.condition): r for r in counted}.values(), key=_by_condition)
        columns = _pooled(laws, MOST_COLUMNS)
        rows = _pooled(moves, _MOST_ROWS)
        self._column_of = _places([list(map(equation_of, pool)) for pool in columns])
        self._row_of = _places([[label(r.condition) for r in pool] for pool in rows])

        self.outcome: Outcome = overview.outcomes[-1]
        self.measure = overview.word(self.outcome)
        self.is_pooled = len(columns) < len(laws) or len(rows) < len(moves)
        names = abbreviations(pool[0].equation for pool in columns)
        self.columns = [_column(pool, names[pool[0].equation]) for pool in columns]
        self.rows = [_first_and_more(label(pool[0].condition), len(pool)) for pool in rows]
        self.cells = {
            e.label: [[HeatCell() for _ in columns] for _ in rows] for e in overview.graded
        }
        for record in counted:
            row, column = self.place(record)
            cell = self.cells[record.regressor][row][column]
            cell.successes += getattr(record, self.outcome)
            cell.total += 1

    @property
    def complexities(self) -> list[tuple[str, int]]:
        """Each complexity in turn, with the number of columns that have it."""
        return list(Counter(column.complexity for column in self.columns).items())

    @property
    def legend(self) -> dict[str, str]:
        """The part of `SHADES` that is in use, and always both ends."""
        used = {0, len(SHADES) - 1, *(cell.shade for cell in self._all_cells())}
        return dict(shade for place, shade in enumerate(SHADES.items()) if place in used)

    @property
    def has_blanks(self) -> bool:
        return not all(cell.total for cell in self._all_cells())

    def _all_cells(self) -> Iterator[HeatCell]:
        return (cell for grid in self.cells.values() for line in grid for cell in line)

    def place(self, record: Record) -> tuple[int, int]:
        """The row and column of a record; -1 for one that does not count."""
        if not record.counts:
            return -1, -1
        return self._row_of[label(record.condition)], self._column_of[equation_of(record)]


def _by_complexity(record: Record) -> tuple[float, str, str]:
    return (math.inf if record.complexity is None else record.complexity), *equation_of(record)


def _by_condition(record: Record) -> tuple[int, list[tuple[object, ...]]]:
    moved = record.condition.items()
    return len(moved), [(axis_order(axis), isinstance(to, str), to) for axis, to in moved]


def _pooled(records: Sequence[Record], most: int) -> list[Sequence[Record]]:
    size = max(math.ceil(len(records) / most), 1)
    return [records[start : start + size] for start in range(0, len(records), size)]


def _places(pools: Sequence[Sequence[_Key]]) -> dict[_Key, int]:
    return {key: place for place, pool in enumerate(pools) for key in pool}


def _column(pool: Sequence[Record], first: str) -> HeatColumn:
    complexity = pool[len(pool) // 2].complexity
    name = _first_and_more(first, len(pool))
    return HeatColumn(name, "?" if complexity is None else str(complexity))


def _first_and_more(first: str, size: int) -> str:
    return first if size == 1 else f"{first} +{size - 1}"


def heat_chart(overview: Overview) -> Chart:
    """For paper; the HTML report has a table that can be clicked."""
    heat = HeatMap(overview)
    conditions = abbreviations(heat.rows).values()
    rows = [f"{entry.name.text}: {row}" for entry in overview.graded for row in conditions]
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
        if heat.has_blanks:
            keys.append(Patch(facecolor="white", edgecolor=GREY, label="no graded case"))
        axes.legend(handles=keys, title=heat.measure, loc="upper left", bbox_to_anchor=(1, 1))

    margins = Margins(room_for(rows), room_for(names), 1.4)
    width = margins.left + margins.right + max(0.1 * len(names), 2)
    size = (width, margins.bottom + margins.top + max(0.14 * len(rows), 1))
    title = "Each equation under each condition"
    return Chart("heat-map", title, draw, size, margins, is_on_page=False)
