"""Print rows of values in aligned columns."""

from __future__ import annotations

from collections.abc import Sequence

from ..reports.text import one_line

_WIDEST_PADDED = 60
_LONGEST_CELL = 2000


def print_columns(rows: Sequence[Sequence[object]], indent: str = "") -> None:
    """A very long cell pushes the rest of its row aside, so that it does not widen every row."""
    cells = [[one_line(str(value), _LONGEST_CELL) for value in row] for row in rows]
    widths = [min(max(map(len, column)), _WIDEST_PADDED) for column in zip(*cells, strict=True)]
    for row in cells:
        print(indent + "  ".join(map(str.ljust, row, widths)).rstrip())
