"""A formula prepared for high-precision evaluation, with its constants open to change."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cache, cached_property, lru_cache, partial
from operator import add, itemgetter, mul, neg, truediv
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import arb, ctx

from ..formula.expression import Expression
from ..formula.operators import FUNCTIONS, TESTS, UNGUARDED, Node, apply
from ..problems.domain import Array
from .balls import ZERO, apply_to_all, constant, rule_for
from .work import STEPS_PER_OPERATION, Budget, are_sharp, precision, rounding_level

Key: TypeAlias = Hashable
Point: TypeAlias = Sequence[arb]
Constants: TypeAlias = dict[Key, arb]
Table: TypeAlias = dict[Key, list[arb]]
"""For each step, a number at each point."""

MOST_BITS = 8192
_SWITCHING = TESTS | {
    *UNGUARDED,
    "where",
    "min",
    "max",
    "abs",
    "sign",
    "floor",
    "ceil",
    "mod",
    "atan2",
}
_COSTS = {
    **dict.fromkeys(["exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "atan"], 5),
    **dict.fromkeys(["pow", "asin", "acos", "lt", "le", "gt", "ge", "eq", "ne", "where"], 3),
    **dict.fromkeys(["erf", "erfc", "gamma", "loggamma", "factorial", "harmonic", "binomial"], 40),
}
"""The steps that an operator takes for each point, if more than one."""


class Step(NamedTuple):
    """A node and the keys of its operands. A constant is `Node("const", its Expression)`."""

    node: Node
    operands: tuple[Key, ...] = ()


@cache
def number(value: int) -> Step:
    return Step(Node("const", Expression([Node("int", value)])))


class Program:
    """A tree of steps by key, operands first. Each part without variables is one constant.

    The `held` constants count as exact, however they are written.
    """

    def __init__(self, steps: dict[Key, Step], held: Collection[Key] = ()) -> None:
        self.steps = steps
        self._held = held
        self.root = next(reversed(steps))
        self._constants: dict[int, Constants] = {}
        self._kept: tuple[Sequence[Point], Table] | None = None

    @classmethod
    def of(cls, expression: Expression) -> Program:
        nodes = expression.nodes
        steps: dict[Key, Step] = {}
        starts: list[int] = []

        def fold(end: int) -> None:
            if end not in steps:
                steps[end] = Step(Node("const", Expression(nodes[starts[end] : end + 1])))

        for position, (node, operands) in enumerate(zip(nodes, expression.operands, strict=True)):
            starts.append(starts[operands[0]] if operands else position)
            if node.op == "var" or not steps.keys().isdisjoint(operands):
                for operand in operands:
                    fold(operand)
                steps[position] = Step(node, operands)
        fold(len(nodes) - 1)
        return cls(steps)

    @cached_property
    def constants_as_written(self) -> dict[Key, Expression]:
        return {key: node.value for key, (node, _) in self.steps.items() if node.op == "const"}

    @property
    def constants(self) -> Constants:
        """The constants' values at the working precision."""
        if ctx.prec not in self._constants:
            written = self.constants_as_written
            self._constants[ctx.prec] = {
                key: _value(written[key].nodes, ctx.prec) for key in written
            }
        return self._constants[ctx.prec]

    @cached_property
    def decimals(self) -> dict[Key, int]:
        """The constants that may be adjusted, each with the number of tolerances that it has."""
        return {
            key: count
            for key, written in self.constants_as_written.items()
            if key not in self._held
            and (count := _tolerances(written.nodes))
            and not self.constants[key].contains(ZERO)
        }

    @cached_property
    def variables(self) -> frozenset[int]:
        return frozenset([node.value for node, _ in self.steps.values() if node.op == "var"])

    @cached_property
    def terms(self) -> set[Key]:
        """All but factors. Arguments and exponents count: cos(1e-9*x) is cos(0 + 1e-9*x)."""
        terms: set[Key] = set()
        for node, operands in self.steps.values():
            if node.op not in ("mul", "div", "neg"):
                terms.update(operands[1:] if node.op == "where" else operands)
        return terms

    @cached_property
    def outer_terms(self) -> set[Key]:
        """The terms of the outermost sum."""
        outer = {self.root}
        for key, (node, operands) in reversed(self.steps.items()):
            if key in outer and node.op in ("add", "sub", "neg"):
                outer.update(operands)
        return outer

    @cached_property
    def exponents(self) -> set[Key]:
        """The steps that are exponents, also in the spelling exp(2*log(x))."""
        exponents = set()
        for node, operands in self.steps.values():
            if node.op == "pow":
                exponents.add(operands[1])
            elif node.op == "exp":
                factors = list(operands)
                for key in factors:
                    if self.steps[key].node.op in ("mul", "div", "neg"):
                        factors += self.steps[key].operands
                varying = [self.steps[key].node.op for key in factors]
                if [op for op in varying if op not in ("mul", "div", "neg", "const")] == ["log"]:
                    exponents.update(factors)
        return exponents

    @cached_property
    def operators(self) -> set[str]:
        return {node.op for node, _ in self.steps.values()}

    @property
    def may_switch(self) -> bool:
        """Whether it has an operator that is made of pieces."""
        return not self.operators.isdisjoint(_SWITCHING)

    @cached_property
    def _cost(self) -> int:
        return sum(_COSTS.get(node.op, 1) for node, _ in self.steps.values())

    def part(self, root: Key) -> Program:
        """The subtree under a step."""
        return _reachable(self.steps, root)

    def without(self, keys: Collection[Key]) -> Program:
        """The program with zero in place of these steps."""
        if not keys:
            return self
        return _reachable(self.steps | dict.fromkeys(keys, number(0)), self.root)

    def expression(self, changed: Constants | None = None) -> Expression:
        """The formula again; changed constants are rounded to float64."""
        nodes: list[Node] = []
        pending = [self.root]
        while pending:
            key = pending.pop()
            node, operands = self.steps[key]
            if changed and key in changed:
                value = float(changed[key])
                nodes += [Node("neg")] if value < 0 else []
                nodes.append(Node("dec", Decimal(repr(abs(value)))))
            else:
                nodes += reversed(node.value.nodes) if node.op == "const" else [node]
            pending += operands
        return Expression(reversed(nodes))

    def evaluate(self, rows: Array, changed: Mapping[Key, arb]) -> Array:
        """The result in float64, which is quick at many points but may be wrong."""
        with np.errstate(all="ignore"):
            values = self.evaluate_many(rows, {key: float(changed[key]) for key in changed})
        results: Array = np.zeros(len(rows)) + values
        results[np.isinf(results)] = np.nan
        return results

    def evaluate_many(self, rows: Array, changed: dict[Key, Any]) -> Any:
        """The same for constants that are floats, or columns of them. The caller hushes NumPy."""
        values = self._floats | changed
        for key, (node, operands) in self.steps.items():
            if operands:
                function = FUNCTIONS[node.op] if node.value is None else partial(apply, node)
                values[key] = function(*map(values.__getitem__, operands))
            elif node.op == "var":
                values[key] = rows[:, node.value]
        return values[self.root]

    @cached_property
    def _floats(self) -> dict[Key, Any]:
        return {key: float(value) for key, value in self.constants.items()}

    def run(self, points: Sequence[Point], changed: Mapping[Key, arb], budget: Budget) -> Table:
        """Every step at every point, at the working precision."""
        budget.spend(self._cost * len(points) + STEPS_PER_OPERATION * len(self.steps))
        constants = self.constants
        table: Table = {}
        known: dict[Hashable, list[arb]] = {}  # equal subtrees share one list
        column_of = table.__getitem__
        for key, (node, operands) in self.steps.items():
            if operands:
                inputs = list(map(column_of, operands))
                if (values := known.get(same := (node, *map(id, inputs)))) is None:
                    values = known[same] = apply_to_all(node, inputs)
            elif node.op == "var":
                if (values := known.get(node)) is None:
                    values = known[node] = list(map(itemgetter(node.value), points))
            else:
                value = changed[key] if key in changed else constants[key]
                if (values := known.get(id(value))) is None:
                    values = known[id(value)] = [value] * len(points)
            table[key] = values
        return table

    def resolve(
        self,
        points: Sequence[Point],
        changed: Mapping[Key, arb],
        budget: Budget,
        scales: Sequence[arb] | None = None,
    ) -> Table:
        """`run`, with more bits where cancellation blurs a result against its scale or itself."""
        table = self.run(points, changed, budget)
        level, bits = rounding_level(), ctx.prec
        results = table[self.root]
        if scales is None and are_sharp(results):
            return table
        blurred: Iterable[int] = range(len(points))
        while bits < MOST_BITS:
            blurred = [
                row
                for row in blurred
                if not results[row].rad() <= level * abs((scales or results)[row])
                and not self.is_undefined(table, row)
            ]
            if not blurred:
                break
            bits = min(4 * bits, MOST_BITS)
            with precision(bits):
                sharper = self.run([points[row] for row in blurred], changed, budget)
            for key, values in sharper.items():
                for row, value in zip(blurred, values, strict=True):
                    table[key][row] = value
        return table

    def table_at(self, points: Sequence[Point], budget: Budget) -> Table:
        """`resolve` with no constant changed, kept for the next call with the same list."""
        if self._kept is None or self._kept[0] is not points:
            self._kept = points, self.resolve(points, {}, budget)
        return self._kept[1]

    def values(
        self, points: Sequence[Point], changed: Mapping[Key, arb], budget: Budget
    ) -> list[arb]:
        return self.resolve(points, changed, budget)[self.root]

    def is_undefined(self, table: Table, row: int) -> bool:
        """Whether the result is not finite for a cause that more precision would not cure."""
        key = self.root
        if table[key][row].is_finite():
            return False
        while True:
            node, operands = self.steps[key]
            if node.op == "where" and (condition := table[operands[0]][row]).is_exact():
                operands = (operands[2 if condition.is_zero() else 1],)
            broken = [k for k in operands if not table[k][row].is_finite()]
            if not broken:
                return all(table[k][row].rel_accuracy_bits() > 32 for k in operands)
            key = broken[0]

    def slopes(self, table: Table, keys: Iterable[Key], seed: list[arb], budget: Budget) -> Table:
        """The derivative of the result by each of these steps and their parents, times `seed`."""
        wanted = set(keys)
        for key, step in self.steps.items():
            if not wanted.isdisjoint(step.operands):
                wanted.add(key)
        budget.spend(2 * len(wanted) * (len(seed) + STEPS_PER_OPERATION))
        slopes = {self.root: seed}
        for key, (node, operands) in reversed(self.steps.items()):
            for index, operand in enumerate(operands):
                if operand in wanted:
                    inputs = [table[k] for k in operands]
                    slope = _chain(node, index, slopes[key], table[key], inputs)
                    if operand in slopes:  # a constant may be shared
                        slope = list(map(add, slopes[operand], slope))
                    slopes[operand] = slope
        return slopes


@lru_cache(maxsize=4096)
def _value(nodes: tuple[Node, ...], bits: int) -> arb:
    with precision(bits):
        return Expression(nodes).fold(constant)


def _tolerances(nodes: tuple[Node, ...]) -> int:
    """None without a decimal, and one for each decimal of a product. A sum is one constant."""
    if len(nodes) == 1:
        return int(nodes[0].op == "dec")

    def count(node: Node, *operands: int) -> int:
        if node.op in ("mul", "div"):
            return sum(operands)
        return max(operands) if operands else int(node.op == "dec")

    return Expression(nodes).fold(count)


def _chain(
    node: Node, index: int, outer: list[arb], results: list[arb], inputs: list[list[arb]]
) -> list[arb]:
    if node.op == "add" or (node.op == "sub" and index == 0):
        return outer
    slopes = _quick_chain(node.op, index, outer, results, inputs)
    if slopes is not None and all(map(arb.is_finite, slopes)):
        return slopes
    slopes = list(map(mul, outer, map(rule_for(node).slopes[index], results, *inputs)))
    if not all(map(arb.is_finite, slopes)):  # a branch that is not taken may be undefined
        return [ZERO if a.is_zero() else slope for a, slope in zip(outer, slopes, strict=True)]
    return slopes


def _quick_chain(
    op: str, index: int, outer: list[arb], results: list[arb], inputs: list[list[arb]]
) -> list[arb] | None:
    """The commonest operators, without a Python call for each point."""
    if op in ("sub", "neg"):
        return list(map(neg, outer))
    if op == "mul":
        return list(map(mul, outer, inputs[1 - index]))
    if op == "div":
        upper = outer if index == 0 else map(neg, map(mul, outer, results))
        return list(map(truediv, upper, inputs[1]))
    if op == "pow" and index == 0:
        return list(map(mul, outer, map(truediv, map(mul, inputs[1], results), inputs[0])))
    return None


def _reachable(steps: dict[Key, Step], root: Key) -> Program:
    needed = {root}
    for key, step in reversed(steps.items()):
        if key in needed:
            needed.update(step.operands)
    return Program({key: step for key, step in steps.items() if key in needed})
