"""Parts of an equation's domain, and boxes beyond it. A window is a tuple of variables."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .domain import Array, Variable, from_unit
from .equation import Equation

Window: TypeAlias = tuple[Variable, ...]

_SHARES = {"low": (0.0, 0.5), "middle": (0.25, 0.75), "high": (0.5, 1.0), "narrow": (0.45, 0.55)}
_WIDE_STEPS = (1.0, 0.5, 0.25, 0.125, 0.0625)
_WIDE_PROBES = 256
_WIDE_GROWTH = 1e6
"""A side stops before the law grows by more than this, since one row would then dwarf the rest."""
_LARGEST_END = 1e307  # float64 ends just beyond
_LARGEST_LOG = 700
_APPROACH_TO_ZERO = 4
"""Growing towards zero by a share s of the width divides the end by at most 1 + 4s."""


def stretch(variable: Variable, start: float, stop: float) -> Variable:
    """The range between two shares of the variable's own, on its scale; 0 and 1 are its ends."""
    if variable.integer:  # or a window could lie between an end and the first integer
        variable = replace(variable, low=math.ceil(variable.low), high=math.floor(variable.high))
    low, high = _at_share(variable, start), _at_share(variable, stop)
    # A range of one sign keeps it: beyond zero lie poles and other branches of the law.
    if variable.scale == "linear" and variable.low >= 0:
        low = max(low, variable.low / (1 - _APPROACH_TO_ZERO * min(start, 0)))
    elif variable.scale == "linear" and variable.high <= 0:
        high = min(high, variable.high / (1 + _APPROACH_TO_ZERO * max(stop - 1, 0)))
    if variable.integer:
        low = math.floor(low) if variable.low <= 0 else max(math.floor(low), 1)
        high = math.ceil(high) if variable.high >= 0 else min(math.ceil(high), -1)
        low = max(low, variable.low) if start >= 0 else low
        high = min(high, variable.high) if stop <= 1 else high
    return replace(variable, low=float(low), high=float(high))


def _at_share(variable: Variable, share: float) -> float:
    if share in (0, 1):
        return variable.high if share else variable.low
    if variable.scale == "log":
        low, high = math.log(variable.low), math.log(variable.high)
        return math.exp(_along(low, high, share, _LARGEST_LOG))
    return _along(variable.low, variable.high, share, _LARGEST_END)


def _along(low: float, high: float, share: float, limit: float) -> float:
    """A range grows no further than ±`limit`, where float64 is about to end."""
    point = low * (1 - share) + high * share
    return min(max(min(low, -limit), point), max(high, limit))


def domain_window(equation: Equation, level: str) -> Window:
    """The training window at a level of the `domain` axis."""
    if level == "wide":
        return _widest_valid(equation)
    return tuple(stretch(variable, *_SHARES[level]) for variable in equation.variables)


def lower_part(equation: Equation, share: float) -> Window:
    """The domain, cut to the lower share of the equation's split variable."""
    split = equation.split or equation.variables[0].name
    return tuple(stretch(v, 0, share) if v.name == split else v for v in equation.variables)


@lru_cache(maxsize=256)
def doubled(window: Window) -> Window:
    return tuple(stretch(variable, -0.5, 1.5) for variable in window)


def stated_extrapolation(equation: Equation) -> Window | None:
    if equation.extrapolation is None:
        return None
    pairs = zip(equation.variables, equation.extrapolation, strict=True)
    return tuple(replace(variable, low=low, high=high) for variable, (low, high) in pairs)


def outside(window: Window, points: Array) -> NDArray[np.bool_]:
    """Which points leave the window in at least one variable."""
    names = [variable.name for variable in window]
    leaves = np.zeros(len(points), dtype=bool)
    for variable, values in zip(window, points.T, strict=True):
        if variable.tie is not None:
            with np.errstate(all="ignore"):
                values = values / points[:, names.index(variable.tie)]
        if variable.sign != "positive":
            values = np.abs(values)
        leaves |= (values < variable.low) | (values > variable.high)
    return leaves


@lru_cache(maxsize=256)
def _widest_valid(equation: Equation) -> Window:
    """Push each side out in turn, by up to the range's width, while the law stays valid."""
    unit = np.random.default_rng(0).random((_WIDE_PROBES, len(equation.variables)))
    sizes = np.abs(equation.truth.evaluate(from_unit(equation.variables, unit)))
    valid = np.isfinite(sizes)
    if not valid.any():
        return equation.variables
    ceiling = float(sizes[valid].max()) * _WIDE_GROWTH
    window = list(equation.variables)
    for column, variable in enumerate(equation.variables):
        for upwards in (True, False):
            for step in _WIDE_STEPS:
                pushed = stretch(variable, 1, 1 + step) if upwards else stretch(variable, -step, 0)
                slab = [*window[:column], pushed, *window[column + 1 :]]
                sizes = np.abs(equation.truth.evaluate(from_unit(slab, unit)))
                # A law with holes in its own domain need only be as valid as it is there.
                if np.mean(np.isfinite(sizes) & (sizes <= ceiling)) >= valid.mean():
                    end = {"high": pushed.high} if upwards else {"low": pushed.low}
                    window[column] = replace(window[column], **end)  # type: ignore[arg-type]
                    break
    return tuple(window)
