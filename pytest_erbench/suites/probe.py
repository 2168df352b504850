"""A law's values at fixed points of its domain, with the rounding error that float64 adds."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..formula.expression import Expression
from ..formula.operators import ARITY, Node, apply
from ..problems.domain import Array, from_unit
from ..problems.equation import Equation

POINTS = 500
_ROUNDING = 4 * np.finfo(np.float64).eps
_NOISY_RUNS = 3
_JITTER_PATTERNS = 64  # operations take turns with them, which bounds the cache


@cache
def unit_points(rows: int, columns: int, stream: int = 0) -> Array:
    """Fixed points of the unit cube. NumPy promises never to change RandomState's stream."""
    return np.random.RandomState(stream).random_sample((rows, columns))


@dataclass(frozen=True)
class Probe:
    points: Array
    values: Array
    """NaN where the law is undefined or overflows."""
    noise: Array
    """How far rounding alone can move each value."""
    overflowed: NDArray[np.bool_]


def domain_points(equation: Equation, stream: int = 0) -> Array:
    return from_unit(equation.variables, unit_points(POINTS, len(equation.variables), stream))


def probe(equation: Equation, points: Array | None = None) -> Probe:
    """Evaluate the law as it is, and again with a rounding error put on every operation."""
    points = domain_points(equation) if points is None else points
    values = equation.truth.evaluate(points)
    integer = any(variable.integer for variable in equation.variables)
    overflowed = np.zeros(len(points), dtype=bool)
    steps = iter(range(equation.truth.size))

    def visit(node: Node, *operands: Any) -> Any:
        if not ARITY[node.op]:
            return leaf_value(node, points)
        result = apply(node, *operands)
        if np.isinf(result).any():
            is_pole = np.logical_or.reduce(np.broadcast_arrays(*(x == 0 for x in operands)))
            overflowed[:] |= np.atleast_2d(np.isinf(result) & ~is_pole)[0]
        if np.ndim(result) == 0:  # a constant's error is the same at every point
            return result
        jittered = result * _jitter(len(points), next(steps) % _JITTER_PATTERNS)
        return np.where(result == np.rint(result), result, jittered) if integer else jittered

    with np.errstate(all="ignore"):
        errors = np.abs(np.atleast_2d(equation.truth.fold(visit)) - values)
        noise = np.where(np.isfinite(errors), errors, 0).max(axis=0)
        sizes = np.abs(values)
        if (sizes > 0).any():  # at a few points the runs agree by chance
            noise = np.fmax(noise, sizes * np.median((noise / sizes)[sizes > 0]))
    return Probe(points, values, noise, overflowed & np.isnan(values))


def leaf_value(node: Node, points: Array) -> Any:
    if node.op == "var":
        return points[:, node.value]
    return Expression([node]).evaluate(points[:1])[0]


@cache
def _jitter(rows: int, step: int) -> Array:
    return 1 + _ROUNDING * (2 * unit_points(_NOISY_RUNS, rows, step) - 1)
