"""Find the equations that are unfair to every method, or that repeat another."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..formula.expression import Expression
from ..formula.operators import Node, apply, leaf_value
from ..problems.domain import Array, Variable, from_unit
from ..problems.equation import Equation
from ..problems.sampling import ROWS_PER_COLUMN
from .systems import SETTLES, TOO_FAST, system_faults
from .units import dimension_fault

Flaw = Literal[
    "constant",
    "no-effect",
    "few-integers",
    "overflow",
    "undefined",
    "rounding",
    "duplicate",
    "weak",
    "dimensions",
    "misfit",
    "outliers",
    "unidentifiable",
]
HEAVY_TAIL = "heavy-tail"
"""Not a flaw: the law can still be recovered, but its R² and its noise level mean little."""
NOT_FLAWS = (HEAVY_TAIL, SETTLES, TOO_FAST)

_VISIBLE = 1e-12  # the least change of y, as a share of it, that counts as an effect
_EFFECT_MARGIN = 10  # an effect must also be this many times the rounding error
_HEAVY_SHARE = 0.5  # of the sum of y², held by one row
_LARGEST_DEGREE = 1e9
_FEWEST_POINTS = 3  # any two points lie on a line
_LEAST_DEFINED_SHARE = 0.02
_LARGEST_SQUARABLE = 1e154
_LARGEST_SCATTER = 0.1  # the most noise that the judge and the noise axis allow for

POINTS = 500
_ROUNDING = 4 * np.finfo(np.float64).eps
_NOISY_RUNS = 3
_JITTER_PATTERNS = 64  # operations take turns with them, which bounds the cache

# Few laws are defined everywhere, so each is looked up by its values in several regions.
_REAL_REGIONS = ((0.1, 0.9), (1.1, 3.0), (10.0, 50.0), (-3.0, -0.1))
_INTEGER_REGIONS = ((1.0, 12.0), (12.0, 40.0))
_KEY_POINTS = 6
_RELATIVE_TOLERANCE = 1e-11
_AGREEMENT_MARGIN = 100  # two laws are one if they are within this many rounding errors


@dataclass(frozen=True)
class AuditFinding:
    equation: Equation
    kind: str
    detail: str

    @property
    def known(self) -> bool:
        return self.kind in self.equation.flaws

    @property
    def fails(self) -> bool:
        return self.kind not in NOT_FLAWS and not self.known


def audit(equations: Iterable[Equation]) -> list[AuditFinding]:
    """Every finding in a suite's equations. Of equal laws, all but the first are duplicates."""
    findings = []
    seen = FunctionIndex()
    for equation in equations:
        findings += inspect(equation)
        if equation.system:  # many systems share a rate, as in x' = v
            continue
        original = seen.find(equation)
        if original is None:
            seen.add(equation)
        else:
            findings.append(
                AuditFinding(equation, "duplicate", f"the same function as {original.id}")
            )
    return findings


def inspect(equation: Equation) -> list[AuditFinding]:
    """The findings that need no other equation."""
    if system := equation.system:
        return [AuditFinding(equation, *fault) for fault in system_faults(system, equation.state)]
    with np.errstate(all="ignore"):
        faults = [*_value_faults(equation, law_values(equation)), *_integer_faults(equation)]
    if mismatch := dimension_fault(equation):
        faults.append(("dimensions", mismatch))
    if equation.scatter > _LARGEST_SCATTER:
        faults.append(("misfit", f"the rows are {equation.scatter:.0%} off the law, in RMS"))
    if equation.measurements and equation.measurements.outliers:
        faults.append(("outliers", equation.measurements.outliers))
    return [AuditFinding(equation, kind, detail) for kind, detail in faults]


def _value_faults(equation: Equation, seen: LawValues) -> Iterator[tuple[str, str]]:
    defined = ~np.isnan(seen.values)
    values = seen.values[defined]
    too_large = seen.overflowed | (np.abs(seen.values) > _LARGEST_SQUARABLE)
    if too_large.any():
        yield "overflow", f"y or y² is beyond float64 on {too_large.mean():.1%} of the domain"
    if defined.mean() < _LEAST_DEFINED_SHARE:
        if not too_large.any():
            yield "undefined", f"the law has a real value on {defined.mean():.1%} of the domain"
        return
    idle = _idle_variables(equation, seen)
    is_flat = not _differ(values, values[0], 0.0)
    if is_flat or len(idle) == len(equation.variables):
        if is_flat or len(np.unique(values)) < len(values) / 2:
            yield (
                "constant",
                f"y is {np.median(values):.6g} on the whole domain, apart from rounding",
            )
        else:  # as in sin(exp(x)) for a large x
            yield "rounding", "float64's rounding errors hide the effect of every variable"
        return
    if idle:
        yield "no-effect", f"y does not change with {', '.join(idle)}"
    base_sample = values[: ROWS_PER_COLUMN * len(equation.variables)]
    squares = (base_sample / np.abs(base_sample).max()) ** 2
    if 1 / squares.sum() > _HEAVY_SHARE:
        yield HEAVY_TAIL, f"one point holds {1 / squares.sum():.0%} of the sum of y²"


def _differ(values: Array, others: Array, noise: Array | float) -> bool:
    visible = _VISIBLE * np.abs(values) + _EFFECT_MARGIN * noise
    return bool((np.abs(values - others) > visible).any())


def _idle_variables(equation: Equation, seen: LawValues) -> list[str]:
    """The variables that can be drawn again, with the others held, and leave y as it was."""
    redrawn = domain_points(equation, stream=1)
    idle = []
    for column, name in enumerate(equation.names):
        points = seen.points.copy()
        points[:, column] = redrawn[:, column]
        moved = law_values(equation, points)
        noise = seen.noise + moved.noise
        comparable = ~np.isnan(seen.values + moved.values)
        if comparable.any() and not _differ(seen.values, moved.values, noise):
            idle.append(name)
    return idle


def _integer_faults(equation: Equation) -> Iterator[tuple[str, str]]:
    counts = {c: _count_integers(v) for c, v in enumerate(equation.variables) if v.integer}
    degrees = {column: _degree(equation.truth, column) for column in counts}
    for column, count in counts.items():
        if count <= degrees[column] < math.inf:
            polynomial = f"a polynomial of degree {degrees[column]:.0f} in {equation.names[column]}"
            yield "few-integers", f"{count} integers cannot fix {polynomial}"
            return
    if len(counts) == len(equation.variables) and math.inf in degrees.values():
        numbers = sum(node.op in ("int", "dec") for node in equation.truth.nodes)
        points = math.prod(counts.values())
        if points < max(numbers, _FEWEST_POINTS):
            yield "few-integers", f"{points} points cannot fix a law that is not a polynomial"


def _count_integers(variable: Variable) -> int:
    count = math.floor(variable.high) - math.ceil(variable.low) + 1
    return 2 * count - (variable.low == 0) if variable.sign == "both" else count


def _degree(law: Expression, column: int) -> float:
    """The law's degree in one column, as written; infinite if it is no polynomial in it."""

    def visit(node: Node, *operands: tuple[float, Node]) -> tuple[float, Node]:
        degrees = [degree for degree, _ in operands]
        if node.op == "var":
            return float(node.value == column), node
        if not any(degrees) or node.op in ("add", "sub", "neg"):
            return max(degrees, default=0.0), node
        if node.op == "mul" or (node.op == "div" and not degrees[1]):
            return sum(degrees), node
        exponent = operands[-1][1]
        if node.op == "pow" and exponent.op == "int" and 0 < exponent.value < _LARGEST_DEGREE:
            return degrees[0] * exponent.value, node
        return math.inf, node

    return law.fold(visit)[0]


@cache
def unit_points(rows: int, columns: int, stream: int = 0) -> Array:
    """Fixed points of the unit cube. NumPy promises never to change RandomState's stream."""
    return np.random.RandomState(stream).random_sample((rows, columns))


@dataclass(frozen=True)
class LawValues:
    """A law at some points, with the rounding error that float64 adds."""

    points: Array
    values: Array
    """NaN where the law is undefined or overflows."""
    noise: Array
    """How far rounding alone can move each value."""
    overflowed: NDArray[np.bool_]


def domain_points(equation: Equation, stream: int = 0) -> Array:
    return from_unit(equation.variables, unit_points(POINTS, len(equation.variables), stream))


def law_values(equation: Equation, points: Array | None = None) -> LawValues:
    """Evaluate the law as it is, and again with a rounding error put on every operation."""
    points = domain_points(equation) if points is None else points
    values = equation.truth.evaluate(points)
    integer = any(variable.integer for variable in equation.variables)
    overflowed = np.zeros(len(points), dtype=bool)
    steps = iter(range(equation.truth.size))

    def visit(node: Node, *operands: Any) -> Any:
        if not operands:
            return leaf_value(node, points.T)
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
    return LawValues(points, values, noise, overflowed & np.isnan(values))


@cache
def _jitter(rows: int, step: int) -> Array:
    return 1 + _ROUNDING * (2 * unit_points(_NOISY_RUNS, rows, step) - 1)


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
    one, other = law_values(first, points), law_values(second, points)
    with np.errstate(over="ignore"):
        gap, noise = np.abs(one.values - other.values), one.noise + other.noise
        allowed = _RELATIVE_TOLERANCE * np.abs(one.values) + _AGREEMENT_MARGIN * noise
    return bool(np.isfinite(gap).any() and not (gap > allowed).any())
