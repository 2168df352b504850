"""The levels of the `distribution` axis. Each makes a source of points in a window."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np

from .conditions import Condition
from .domain import Array, Variable, apply_ties, from_unit
from .windows import Window

PointSource: TypeAlias = Callable[[int], Array]
"""Gives as many points as it is asked for, in random order."""
_ColumnSource: TypeAlias = Callable[[int], Array]

_DECADES_TO_ZERO = 3
_LARGEST_LATTICE = 2**62


def independent(window: Window, rng: np.random.Generator) -> PointSource:
    """The base: uniform on each variable's own scale."""
    return lambda rows: from_unit(window, rng.random((rows, len(window))))


def normal(window: Window, rng: np.random.Generator) -> PointSource:
    """Centred on the window, whose ends lie at three standard deviations and cut it off."""

    def points(rows: int) -> Array:
        unit = rng.normal(0.5, 1 / 6, (rows, len(window)))
        while (beyond := (unit < 0) | (unit > 1)).any():
            unit[beyond] = rng.normal(0.5, 1 / 6, beyond.sum())
        return from_unit(window, unit)

    return points


def log_uniform(window: Window, rng: np.random.Generator) -> PointSource:
    return _by_column(window, [partial(_log_uniform_column, v, rng) for v in window])


def _log_uniform_column(variable: Variable, rng: np.random.Generator, rows: int) -> Array:
    unit = rng.random(rows)
    if variable.low > 0:
        return replace(variable, scale="log").from_unit(unit)
    if variable.high < 0:
        mirrored = replace(variable, low=-variable.high, high=-variable.low, scale="log")
        return -mirrored.from_unit(unit)
    # No logarithm reaches zero, so each side covers a few decades below its own end.
    low, high = variable.signed_range
    ends = np.where(rng.random(rows) * (high - low) < -low, low, high)
    if variable.integer:
        values: Array = np.sign(ends) * np.floor((np.floor(np.abs(ends)) + 2) ** unit - 1)
    else:
        values = ends * 10.0 ** (-_DECADES_TO_ZERO * unit)
    return values + 0.0  # turns -0.0 into 0.0


def grid(window: Window, rng: np.random.Generator) -> PointSource:
    """The coarsest lattice, ends included, that has enough points; thinned at random."""

    def points(rows: int) -> Array:
        dimension = len(window)
        side = max(2, math.ceil(rows ** (1 / dimension) - 1e-9))
        if side**dimension > _LARGEST_LATTICE:  # too many points to number, or to hit one twice
            steps = rng.integers(side, size=(rows, dimension))
        else:
            chosen = rng.choice(side**dimension, size=rows, replace=False)
            steps = chosen[:, None] // side ** np.arange(dimension) % side
        return from_unit(window, steps / (side - 1))

    return points


def mixture(window: Window, rng: np.random.Generator) -> PointSource:
    """ERBench's sampler: for each variable, one to three uniform or bell-shaped parts."""
    return _by_column(window, [_mixture_column(variable, rng) for variable in window])


def _mixture_column(variable: Variable, rng: np.random.Generator) -> _ColumnSource:
    weights = rng.random(rng.integers(1, 4))
    weights /= weights.sum()
    plain_integer = variable.integer and variable.scale == "linear" and variable.sign == "positive"
    parts = [(_integer_part if plain_integer else _real_part)(variable, rng) for _ in weights]

    def values(rows: int) -> Array:
        counts = np.floor(weights * rows).astype(int)
        counts[0] += rows - counts.sum()
        drawn = [part(count) for part, count in zip(parts, counts, strict=True)]
        return rng.permutation(np.concatenate(drawn))  # or the columns' parts would line up

    return values


def _real_part(variable: Variable, rng: np.random.Generator) -> _ColumnSource:
    if rng.random() < 0.5:
        start, stop = np.sort(rng.random(2))
        return lambda rows: variable.from_unit(rng.uniform(start, stop, rows))
    mean = rng.random()
    deviation = min(mean, 1 - mean) / 3
    return lambda rows: variable.from_unit(np.clip(rng.normal(mean, deviation, rows), 0, 1))


def _integer_part(variable: Variable, rng: np.random.Generator) -> _ColumnSource:
    start, stop = np.sort(variable.from_unit(rng.random(2)))
    width = int(min(stop - start, _LARGEST_LATTICE))
    if rng.random() < 0.5:
        return lambda rows: start + rng.integers(0, width + 1, rows).astype(np.float64)
    return lambda rows: start + rng.binomial(width, 0.5, rows).astype(np.float64)


def _by_column(window: Window, columns: list[_ColumnSource]) -> PointSource:
    return lambda rows: apply_ties(window, np.column_stack([column(rows) for column in columns]))


_DISTRIBUTIONS: dict[str | None, Callable[[Window, np.random.Generator], PointSource]] = {
    None: independent,
    "mixture": mixture,
    "normal": normal,
    "log-uniform": log_uniform,
    "grid": grid,
}


def point_source(condition: Condition, window: Window, rng: np.random.Generator) -> PointSource:
    level = condition.get("distribution")
    return _DISTRIBUTIONS[None if level is None else str(level)](window, rng)
