"""Find the equations that are unfair to every method."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ..formula.expression import Expression
from ..formula.operators import Node
from ..problems.domain import Array, Variable
from ..problems.equation import Equation
from ..problems.sampling import ROWS_PER_COLUMN
from .dimensions import dimension_fault
from .duplicates import FunctionIndex
from .probe import Probe, domain_points, probe

HEAVY_TAIL = "heavy-tail"
"""Not a flaw: the law can still be recovered, but its R² and its noise level mean little."""

_VISIBLE = 1e-12  # the least change of y, as a share of it, that counts as an effect
_NOISE_MARGIN = 10  # an effect must also be this many times the rounding error
_HEAVY_SHARE = 0.5  # of the sum of y², held by one row
_LARGEST_DEGREE = 1e9
_FEWEST_POINTS = 3  # any two points lie on a line
_LEAST_DEFINED_SHARE = 0.02
_LARGEST_SQUARABLE = 1e154
_LARGEST_SCATTER = 0.1  # the most noise that the judge and the noise axis allow for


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
        return self.kind != HEAVY_TAIL and not self.known


def audit(equations: Iterable[Equation]) -> list[AuditFinding]:
    """Every finding in a suite's equations. Of equal laws, all but the first are duplicates."""
    findings = []
    seen = FunctionIndex()
    for equation in equations:
        findings += inspect(equation)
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
    with np.errstate(all="ignore"):
        faults = [*_value_faults(equation, probe(equation)), *_integer_faults(equation)]
    if mismatch := dimension_fault(equation):
        faults.append(("dimensions", mismatch))
    if equation.scatter > _LARGEST_SCATTER:
        faults.append(("misfit", f"the rows are {equation.scatter:.0%} off the law, in RMS"))
    return [AuditFinding(equation, kind, detail) for kind, detail in faults]


def _value_faults(equation: Equation, seen: Probe) -> Iterator[tuple[str, str]]:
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
    visible = _VISIBLE * np.abs(values) + _NOISE_MARGIN * noise
    return bool((np.abs(values - others) > visible).any())


def _idle_variables(equation: Equation, seen: Probe) -> list[str]:
    """The variables that can be drawn again, with the others held, and leave y as it was."""
    redrawn = domain_points(equation, stream=1)
    idle = []
    for column, name in enumerate(equation.names):
        points = seen.points.copy()
        points[:, column] = redrawn[:, column]
        moved = probe(equation, points)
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
