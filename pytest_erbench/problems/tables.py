"""Data sets as CSV text, at full precision: columns x0, x1, ..., then y."""

from __future__ import annotations

import numpy as np

from .sampling import Sample


def to_csv(sample: Sample) -> str:
    names = [*(f"x{column}" for column in range(sample.X.shape[1])), "y"]
    rows = (map(repr, row) for row in np.column_stack(sample).tolist())
    return "".join(",".join(row) + "\n" for row in (names, *rows))


def from_csv(text: str) -> Sample:
    table = np.loadtxt(text.splitlines(), delimiter=",", skiprows=1, ndmin=2)
    return Sample(table[:, :-1], table[:, -1])
