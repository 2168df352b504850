"""Equations against conditions, pooled where there are too many to draw."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ..analysis.breakdown import axis_order
from ..analysis.statistics import Outcome, equation_of
from ..problems.conditions import label
from ..results.record import Record
from .columns import short_name
from .overview import Overview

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
        self.columns = list(map(_column, columns))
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
        cells = (cell for grid in self.cells.values() for line in grid for cell in line)
        used = {0, len(SHADES) - 1, *(cell.shade for cell in cells)}
        return dict(shade for place, shade in enumerate(SHADES.items()) if place in used)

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


def _column(pool: Sequence[Record]) -> HeatColumn:
    complexity = pool[len(pool) // 2].complexity
    name = _first_and_more(short_name(pool[0].equation), len(pool))
    return HeatColumn(name, "?" if complexity is None else str(complexity))


def _first_and_more(first: str, size: int) -> str:
    return first if size == 1 else f"{first} +{size - 1}"
