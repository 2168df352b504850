"""Twins of a law: the same tree with one or two operators changed, and no harder to find.

A method that searches finds a twin as often as its law. One that remembers famous laws does not.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any

import numpy as np

from ..formula.expression import Expression
from ..formula.operators import Node, apply, leaf_value
from ..problems.conditions import TWIN, Condition
from ..problems.domain import Array, from_unit
from ..problems.equation import Equation, stable_hash
from .audit import inspect, unit_points
from .systems import twin_state

# A new exponent or constant would change the difficulty for a search, so neither is among these.
_SWAPS = {"add": "sub", "sub": "add", "mul": "div", "div": "mul", "sin": "cos", "cos": "sin"}
_MOST_CHANGES = 30  # to choose from, since their pairs grow with the square
_POINTS = 2000
_BORDER = 0.05  # this share of each variable's values lies on each end of its range
_HEAVIEST_TAILS = 3  # times the law's
_LEAST_VARIATION = 0.3  # times the law's
_LEAST_DIFFERENCE = 0.01  # of the spread of y, after the best factor and offset
_SHAPE_REGIONS = ((0.1, 0.9), (1.1, 3.0))
_SHAPE_POINTS = 6

_Change = tuple[int, bool]
"""The position of an operator to swap, and whether its operands change places too."""


class Twins:
    """The twins of one suite's laws. They depend on the law, the suite and the master seed."""

    def __init__(self, laws: Sequence[Equation], seed: int) -> None:
        self._laws, self._seed = laws, seed
        self._shapes = cache(self._suite_shapes)
        self._found: dict[str, tuple[list[Equation], Iterator[Equation]]] = {}

    def posed(self, law: Equation, condition: Condition) -> Equation:
        """The twin that the condition asks for. If there is none, the law, which is infeasible."""
        number = int(condition.get(TWIN, 0))
        if not number or law.measurements:
            return law
        twins, more = self._found.setdefault(law.digest, ([], self._distinct(law)))
        twins += itertools.islice(more, max(number - len(twins), 0))
        return twins[number - 1] if number <= len(twins) else law

    def _distinct(self, law: Equation) -> Iterator[Equation]:
        unit = unit_points(_POINTS, len(law.variables))
        points = from_unit(law.variables, np.clip((unit - _BORDER) / (1 - 2 * _BORDER), 0, 1))
        points = points[np.isfinite(law.truth.evaluate(points))]
        if not len(points):
            return
        taken, poles = [law.truth.evaluate(points)], _poles(law.truth, points)
        # A twin may break the law's units, so it has none.
        unchanged = replace(law, twin_of=law.formula, units=(), stated_complexity=None)
        for tree in self._trees(law):
            values = tree.evaluate(points)
            if not _is_as_easy(values, taken[0]) or _poles(tree, points) > poles:
                continue
            if not all(_differ(values, other) for other in taken):
                continue
            text = tree.text(law.names)
            twin = twin_state(unchanged, text) if law.system else replace(unchanged, formula=text)
            if twin and not any(finding.fails for finding in inspect(twin)):
                taken.append(values)
                yield twin

    def _trees(self, law: Equation) -> Iterator[Expression]:
        """In random order, but those that are another law of the suite come last."""
        rng, changes = Random(stable_hash(TWIN, law.digest, self._seed)), _changes(law.truth)
        changes = rng.sample(changes, min(len(changes), _MOST_CHANGES))
        pairs = [pair for pair in itertools.combinations(changes, 2) if pair[0][0] != pair[1][0]]
        sets: list[Sequence[_Change]] = [*((change,) for change in changes), *pairs]
        rng.shuffle(sets)
        width, in_suite = len(law.variables), []
        for chosen in sets:
            tree = _changed(law.truth, dict(chosen))
            if self._shapes(width).isdisjoint(_shape(tree, width)):
                yield tree
            else:
                in_suite.append(tree)
        yield from in_suite

    def _suite_shapes(self, width: int) -> set[str]:
        laws = (law.truth for law in self._laws if len(law.variables) == width)
        return {key for law in laws for key in _shape(law, width)}


def _changes(law: Expression) -> list[_Change]:
    """Only a part with a variable becomes or ceases to be a divisor, so no constant changes."""
    changes: list[_Change] = []
    positions = itertools.count()

    def visit(node: Node, *has_variable: bool) -> bool:
        position = next(positions)
        is_product = node.op in ("mul", "div")
        if node.op in _SWAPS and (has_variable[-1] if is_product else any(has_variable)):
            changes.append((position, False))
        if node.op == "mul" and has_variable[0]:
            changes.append((position, True))
        return node.op == "var" or any(has_variable)

    law.fold(visit)
    return changes


def _changed(law: Expression, changes: dict[int, bool]) -> Expression:
    positions = itertools.count()

    def visit(node: Node, *operands: list[Node]) -> list[Node]:
        if (position := next(positions)) in changes:
            node, operands = Node(_SWAPS[node.op]), operands[:: -1 if changes[position] else 1]
        return [*itertools.chain(*operands), node]

    return Expression(law.fold(visit))


def _shape(law: Expression, width: int) -> Iterator[str]:
    """Keys that two laws share if one is the other up to a factor and an offset."""
    for low, high in _SHAPE_REGIONS:
        values = law.evaluate(low + (high - low) * unit_points(_SHAPE_POINTS, width))
        with np.errstate(all="ignore"):
            shape = (values[2:] - values[0]) / (values[1] - values[0])
        if np.isfinite(shape).all():
            yield " ".join(f"{value + 0.0:.4e}" for value in shape)


def _is_as_easy(twin: Array, law: Array) -> bool:
    """Finite wherever the law is, with no far heavier tails, and not far flatter."""

    def tails(y: Array) -> float:
        distances = np.abs(y - np.median(y))
        return float(np.quantile(distances, 0.99) / distances.mean())

    def variation(y: Array) -> float:
        return float(np.abs(y - np.median(y)).mean() / np.abs(y).mean())

    with np.errstate(all="ignore"):
        return (
            bool(np.isfinite(twin).all())
            and tails(twin) <= _HEAVIEST_TAILS * tails(law)
            and variation(twin) >= _LEAST_VARIATION * variation(law)
        )


def _poles(law: Expression, points: Array) -> int:
    """How many divisors change their sign. A sample would rarely land on the pole itself."""
    count = 0

    def visit(node: Node, *operands: Any) -> Any:
        nonlocal count
        if node.op == "div":
            count += np.min(operands[1]) < 0 < np.max(operands[1])
        return apply(node, *operands) if operands else leaf_value(node, points.T)

    with np.errstate(all="ignore"):
        law.fold(visit)
    return count


def _differ(one: Array, other: Array) -> bool:
    """By more than a factor and an offset, which the judge would forgive."""
    with np.errstate(all="ignore"):
        correlation = np.corrcoef(one / np.abs(one).max(), other / np.abs(other).max())[0, 1]
    return bool(1 - correlation**2 > _LEAST_DIFFERENCE**2)
