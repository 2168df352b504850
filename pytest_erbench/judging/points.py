"""Where the judge looks: fixed points of a domain, the same on every machine."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..problems.domain import Array, Variable, bounds, from_unit

EDGE = 1e-9
"""How near to the edge of the unit cube the judge goes; the edge itself has no volume."""
MARGIN = 1e-4
"""The same for typical points, which must not sit on a pole at the edge."""
CLOUD = 768


def _noise(count: int, stream: int) -> Array:
    """Numbers in [0, 1) by SplitMix64, since NumPy's generators may change between versions."""
    state: NDArray[np.uint64] = np.arange(1, count + 1, dtype=np.uint64) + np.uint64(stream << 32)
    state *= np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return ((state ^ (state >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@lru_cache(maxsize=128)
def spread(count: int, columns: int) -> Array:
    """A Latin hypercube: each column has one value in each of `count` equal cells."""
    unit = np.empty((count, columns))
    for column in range(columns):
        stream = 2 * (column + (count << 12))
        unit[:, column] = (np.argsort(_noise(count, stream)) + _noise(count, stream + 1)) / count
    unit = MARGIN + unit * (1 - 2 * MARGIN)
    unit.flags.writeable = False
    return unit


@lru_cache(maxsize=128)
def corners(count: int, columns: int, inset: float) -> Array:
    """Points just inside the cube's corners; if there are more than `count`, a sample of them."""
    if 2**columns <= count:
        high = (np.arange(2**columns)[:, None] >> np.arange(columns)) & 1 == 1
    else:
        high = spread(count, columns) > 0.5
        high[0], high[1] = False, True
    insets = inset * (1 + _noise(columns, 0))  # unequal, or x0 - x1 would be zero there
    unit: Array = np.where(high, 1 - insets, insets)
    unit.flags.writeable = False
    return unit


@lru_cache(maxsize=32)
def cloud(columns: int, inset: float) -> Array:
    """Points all over the cube, and after them its corners."""
    rows = np.vstack([spread(CLOUD, columns), corners(256, columns, inset)])
    unit = np.asfortranarray(rows)  # it is worked on column by column
    unit.flags.writeable = False
    return unit


def extended(variables: Sequence[Variable]) -> tuple[Variable, ...]:
    """The domain with each integer range carried far on, away from zero."""

    def extend(variable: Variable) -> Variable:
        if not variable.integer or variable.tie is not None:
            return variable
        reach = max(200.0, 10 * (variable.high - variable.low))
        low = variable.low - reach if variable.low < 0 else variable.low
        high = variable.high + reach if variable.high > 0 or variable.low == 0 else variable.high
        return replace(variable, low=low, high=high)

    return tuple(map(extend, variables))


def typical_points(variables: Sequence[Variable], unit: Array) -> Array:
    """Points of the domain with few enough digits to be typed in again."""
    points = from_unit(variables, unit)
    widths = np.array([high - low for low, high in bounds(variables)])
    with np.errstate(all="ignore"):
        last_digit = 10.0 ** (np.floor(np.log10(np.minimum(np.abs(points), widths))) - 5)
        rounded = np.round(points / last_digit) * last_digit
    kept = np.array([v.integer or v.tie is not None for v in variables], dtype=bool)
    return np.where(kept | ~np.isfinite(rounded), points, rounded)


def small_scale_points(variables: Sequence[Variable], count: int) -> Array:
    """Points at each order of magnitude of wide linear ranges, which even spacing never visits."""
    wide = [_by_magnitude(variable) for variable in variables]
    if wide == list(variables):
        return np.empty((0, len(variables)))
    return typical_points(wide, spread(count, len(variables)))


def _by_magnitude(variable: Variable) -> Variable:
    if variable.scale == "log" or variable.sign != "positive":
        return variable
    near, far = sorted((abs(variable.low), abs(variable.high)))
    if variable.low < 0 < variable.high:
        variable, near, far = replace(variable, sign="both"), 0.0, near
    elif variable.low < 0:
        variable = replace(variable, sign="negative")
    near = near or (1.0 if variable.integer else min(1.0, far) * 1e-3)
    if near and math.isfinite(far / near) and far / near > 1e3:
        return replace(variable, low=near, high=far, scale="log")
    return replace(variable, sign="positive")
