"""Find equations that are the same function of their columns, however they are written."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cache

import numpy as np

from ..problems.domain import Array
from ..problems.equation import Equation
from .probe import domain_points, probe, unit_points

# Few laws are defined everywhere, so each is looked up by its values in several regions.
_REAL_REGIONS = ((0.1, 0.9), (1.1, 3.0), (10.0, 50.0), (-3.0, -0.1))
_INTEGER_REGIONS = ((1.0, 12.0), (12.0, 40.0))
_KEY_POINTS = 6
_RELATIVE_TOLERANCE = 1e-11
_NOISE_MARGIN = 100


class FunctionIndex:
    """The equations seen so far, each under a few rounded values of its law."""

    def __init__(self) -> None:
        self._by_key: dict[Hashable, list[Equation]] = defaultdict(list)

    def find(self, equation: Equation) -> Equation | None:
        """An equation of the index that agrees with this one on the domains of both."""
        alike = {id(e): e for key in _keys(equation) for e in self._by_key.get(key, ())}
        return next((other for other in alike.values() if _agree(equation, other)), None)

    def add(self, equation: Equation) -> None:
        for key in _keys(equation):
            self._by_key[key].append(equation)


def _keys(equation: Equation) -> Iterator[Hashable]:
    integers = tuple(variable.integer for variable in equation.variables)
    yield integers, equation.truth
    points = _shared_points(integers)
    if not any(integers):  # on a few integers, different laws often coincide
        points = np.vstack([points, domain_points(equation)[:_KEY_POINTS]])
    for region, values in enumerate(equation.truth.evaluate(points).reshape(-1, _KEY_POINTS)):
        rounded = tuple(f"{value + 0.0:.6e}" for value in values.tolist())
        if len(set(rounded) - {"nan"}) > 1:
            yield integers, region, rounded


@cache
def _shared_points(integers: tuple[bool, ...]) -> Array:
    unit = unit_points(_KEY_POINTS, len(integers))
    regions = _INTEGER_REGIONS if any(integers) else _REAL_REGIONS
    points = np.vstack([low + (high - low) * unit for low, high in regions])
    return np.where(integers, np.floor(points), points)


def _agree(first: Equation, second: Equation) -> bool:
    if first.truth == second.truth:
        return True
    points = np.vstack([domain_points(first), domain_points(second)])
    one, other = probe(first, points), probe(second, points)
    with np.errstate(over="ignore"):
        gap = np.abs(one.values - other.values)
        allowed = _RELATIVE_TOLERANCE * np.abs(one.values) + _NOISE_MARGIN * (
            one.noise + other.noise
        )
    return bool(np.isfinite(gap).any() and not (gap > allowed).any())
