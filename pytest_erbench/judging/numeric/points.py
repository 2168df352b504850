"""Where the judge looks: fixed points of a domain, the same on every machine."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from flint import arb
from numpy.typing import NDArray

from ...problems.domain import Array, Variable, bounds, from_unit
from ..definition import WIDE_RANGE

EDGE = 1e-9
"""How near to the edge of the unit cube the judge goes; the edge itself has no volume."""
MARGIN = 1e-4
"""The same for typical points, which must not sit on a pole at the edge."""
SAMPLE_SIZE = 768
_FEW_CORNERS, _MOST_CORNERS = 12, 256
_END_POINTS = 15
_LEAST_REACH, _WIDTHS_OF_REACH = 200.0, 10
_TYPED_DIGITS = 6
_NEARLY_ZERO, _ORDINARY = 1e-6, 0.1
"""A linear range from below the one to above the other, such as [1e-10, 5], stands for (0, 5]."""


def uniform(count: int, stream: int) -> Array:
    """Numbers in [0, 1) by SplitMix64, since NumPy's generators may change between versions."""
    state: NDArray[np.uint64] = np.arange(1, count + 1, dtype=np.uint64) + np.uint64(stream << 32)
    state *= np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return ((state ^ (state >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@lru_cache(maxsize=128)
def latin_hypercube(count: int, columns: int) -> Array:
    """A Latin hypercube: each column has one value in each of `count` equal cells."""
    unit = np.empty((count, columns))
    for column in range(columns):
        stream = 2 * (column + (count << 12))
        unit[:, column] = (np.argsort(uniform(count, stream)) + uniform(count, stream + 1)) / count
    unit = MARGIN + unit * (1 - 2 * MARGIN)
    unit.flags.writeable = False
    return unit


@lru_cache(maxsize=128)
def _unit_corners(count: int, columns: int, inset: float) -> Array:
    """Points just inside the cube's corners; if there are more than `count`, a sample of them."""
    if 2**columns <= count:
        high = (np.arange(2**columns)[:, None] >> np.arange(columns)) & 1 == 1
    else:
        high = latin_hypercube(count, columns) > 0.5
        high[0], high[1] = False, True
    insets = inset * (1 + uniform(columns, 0))  # unequal, or x0 - x1 would be zero there
    unit: Array = np.where(high, 1 - insets, insets)
    unit.flags.writeable = False
    return unit


def few_corners(variables: Sequence[Variable]) -> Array:
    return from_unit(variables, _unit_corners(_FEW_CORNERS, len(variables), EDGE))


def all_corners(variables: Sequence[Variable]) -> Array:
    return from_unit(variables, _unit_corners(_MOST_CORNERS, len(variables), MARGIN))


def even_points(variables: Sequence[Variable], count: int) -> Array:
    return from_unit(variables, latin_hypercube(count, len(variables)))


@lru_cache(maxsize=32)
def sample(columns: int, inset: float) -> Array:
    """Points all over the cube, and after them its corners."""
    corners = _unit_corners(_MOST_CORNERS, columns, inset)
    rows = np.vstack([latin_hypercube(SAMPLE_SIZE, columns), corners])
    unit = np.asfortranarray(rows)  # It is worked on column by column.
    unit.flags.writeable = False
    return unit


def extended(variables: Sequence[Variable]) -> tuple[Variable, ...]:
    """The domain with each integer range carried far on, away from zero."""

    def extend(variable: Variable) -> Variable:
        if not variable.integer or variable.tie is not None:
            return variable
        reach = max(_LEAST_REACH, _WIDTHS_OF_REACH * (variable.high - variable.low))
        low = variable.low - reach if variable.low < 0 else variable.low
        high = variable.high + reach if variable.high > 0 or variable.low == 0 else variable.high
        return replace(variable, low=low, high=high)

    return tuple(map(extend, variables))


def typical_points(variables: Sequence[Variable], count: int) -> Array:
    """Points of the domain with few enough digits to be typed in again."""
    points = even_points(variables, count)
    widths = np.array([high - low for low, high in bounds(variables)])
    with np.errstate(all="ignore"):
        last_digit = 10.0 ** (
            np.floor(np.log10(np.minimum(np.abs(points), widths))) - _TYPED_DIGITS + 1
        )
        rounded = np.round(points / last_digit) * last_digit
    kept = np.array([v.integer or v.tie is not None for v in variables], dtype=bool)
    return np.where(kept | ~np.isfinite(rounded), points, rounded)


def nudged(place: Sequence[arb]) -> list[arb]:
    """A point so near that only a removable singularity, as of x**2/x, tells them apart."""
    return [
        x + (arb(1) if x.is_zero() else abs(x)) * arb((7 + column, -80))
        for column, x in enumerate(place)
    ]


def small_scale_points(variables: Sequence[Variable], count: int, from_zero: float) -> Array:
    """Points at each order of magnitude of wide linear ranges, which even spacing never visits.

    In a range that includes zero, they start at `from_zero`.
    """
    wide = [_by_magnitude(variable, from_zero) for variable in variables]
    if wide == list(variables):
        return np.empty((0, len(variables)))
    return typical_points(wide, count)


def _by_magnitude(variable: Variable, from_zero: float) -> Variable:
    """The variable on a logarithmic scale, if its range is wide."""
    if variable.scale == "log":
        return variable
    sign = variable.sign
    near, far = sorted((abs(variable.low), abs(variable.high)))
    if variable.low < 0 < variable.high:
        sign, near, far = "both", 0.0, near
    elif variable.low < 0:
        sign = "negative"
    near = near or (1.0 if variable.integer else min(1.0, far) * from_zero)
    if near and WIDE_RANGE < far / near < math.inf:
        return replace(variable, low=near, high=far, scale="log", sign=sign)
    return variable


def end_scale_points(variables: Sequence[Variable]) -> Iterator[Array]:
    """For each end of each wide range, points near that end, with typical other coordinates."""
    for column, variable in enumerate(variables):
        wide = _by_magnitude(variable, from_zero=0.0)
        if wide.scale != "log" or not wide.high > WIDE_RANGE * wide.low or wide.integer:
            continue
        ends = [replace(wide, high=2 * wide.low)]
        if variable.scale == "log":
            ends.append(replace(wide, low=wide.high / 2))
        elif wide.low < _NEARLY_ZERO and wide.high > _ORDINARY:
            continue
        for end in ends:
            box = [*variables[:column], end, *variables[column + 1 :]]
            yield typical_points(box, _END_POINTS)
