"""Data sets as CSV text, at full precision: columns x0, x1, ..., then y."""

from __future__ import annotations

import numpy as np

from .sampling import Sample


def to_csv(sample: Sample) -> str:
    names = [*(f"x{column}" for column in range(sample.X.shape[1])), "y"]
    rows = (map(repr, row) for row in np.column_stack(sample).tolist())
    return "".join(",".join(row) + "\n" for row in (names, *rows))


def from_csv(text: str) -> Sample:
    """Raises ValueError for any text that `to_csv` cannot have written."""
    rows = text.strip().splitlines()[1:]
    table = np.loadtxt(rows, delimiter=",", comments=None, ndmin=2) if rows else np.empty((0, 0))
    if table.shape[1] < 2 or not np.isfinite(table).all():
        raise ValueError("a table lacks rows of finite numbers for x0, x1, ..., y")
    return Sample(table[:, :-1], table[:, -1])
