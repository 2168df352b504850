"""A formula as a computation graph, with its derivatives and with constants that can be changed.

The graph is a dict of steps by key, in which operands come before the steps that use them.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cache, cached_property, lru_cache, partial
from operator import add, itemgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import arb, ctx

from ...formula.expression import Expression
from ...formula.operators import FUNCTIONS, TESTS, UNGUARDED, Node, apply
from ...problems.domain import Array
from .balls import ZERO, apply_to_all, constant, operand_slopes
from .limits import STEPS_PER_OPERATION, WorkLimit, are_accurate, precision, rounding_level

Key: TypeAlias = Hashable
Point: TypeAlias = Sequence[arb]
Constants: TypeAlias = dict[Key, arb]
Table: TypeAlias = dict[Key, list[arb]]
"""For each step, a number at each point."""

MOST_BITS = 8192
_ACCURATE_BITS = 32
_SWITCHING = TESTS.union(
    UNGUARDED, ["where", "min", "max", "abs", "sign", "floor", "ceil", "mod", "atan2"]
)
_COSTS = {
    **dict.fromkeys(["exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "atan"], 5),
    **dict.fromkeys(["pow", "asin", "acos", "lt", "le", "gt", "ge", "eq", "ne", "where"], 3),
    **dict.fromkeys(["erf", "erfc", "gamma", "loggamma", "factorial", "harmonic", "binomial"], 40),
}
"""The steps that an operator takes for each point, if more than one."""
_SUMS = ("add", "sub", "neg")
_PRODUCTS = ("mul", "div", "neg")


class Instruction(NamedTuple):
    """A node and the keys of its operands. A constant is `Node("const", its Expression)`."""

    node: Node
    operands: tuple[Key, ...] = ()


Steps: TypeAlias = dict[Key, Instruction]


@cache
def number(value: int) -> Instruction:
    return Instruction(Node("const", Expression([Node("int", value)])))


class Graph:
    """The `held` constants count as exact, however they are written."""

    def __init__(self, steps: Steps, held: Collection[Key] = ()) -> None:
        self.steps = steps
        self._held = held
        self.root = next(reversed(steps))
        self._constants: dict[int, Constants] = {}
        self._links: dict[frozenset[Key], list[tuple[Key, Node, tuple[Key, ...], int]]] = {}
        self._kept: tuple[Sequence[Point], Table] | None = None

    @classmethod
    def of(cls, expression: Expression) -> Graph:
        return cls(_steps_of(expression))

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
            and (count := _tolerances_of(written))
            and not self.constants[key].contains(ZERO)
        }

    @cached_property
    def variables(self) -> frozenset[int]:
        return frozenset([node.value for node, _ in self.steps.values() if node.op == "var"])

    @cached_property
    def terms(self) -> set[Key]:
        return _terms_in(self.steps)

    @cached_property
    def outer_terms(self) -> set[Key]:
        """The terms of the outermost sum."""
        return set(_joined_by(_SUMS, self.steps, self.root))

    @cached_property
    def exponents(self) -> set[Key]:
        return _exponents_in(self.steps)

    @cached_property
    def operators(self) -> set[str]:
        return {node.op for node, _ in self.steps.values()}

    @property
    def may_switch(self) -> bool:
        """Whether it has an operator that is made of pieces."""
        return not self.operators.isdisjoint(_SWITCHING)

    @cached_property
    def cost(self) -> int:
        """The steps of one evaluation at one point."""
        return sum(_COSTS.get(node.op, 1) for node, _ in self.steps.values())

    def part(self, root: Key) -> Graph:
        """The subtree under a step."""
        return Graph(_under(self.steps, root))

    def without(self, keys: Collection[Key]) -> Graph:
        """The graph with zero in place of these steps."""
        if not keys:
            return self
        return Graph(_under(self.steps | dict.fromkeys(keys, number(0)), self.root))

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
        """The same for constants that are floats or columns. The caller silences warnings."""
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

    def run(self, points: Sequence[Point], changed: Mapping[Key, arb], work: WorkLimit) -> Table:
        """Every step at every point, at the working precision."""
        work.spend(self.cost * len(points) + STEPS_PER_OPERATION * len(self.steps))
        constants = self.constants
        table: Table = {}
        known: dict[Hashable, list[arb]] = {}  # Equal subtrees share one list.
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
        work: WorkLimit,
        scales: Sequence[arb] | None = None,
    ) -> Table:
        """`run`, repeated with more bits where cancellation leaves a result inaccurate.

        Accuracy is relative to `scales`, or else to the result itself.
        """
        table = self.run(points, changed, work)
        level, bits = rounding_level(), ctx.prec
        results = table[self.root]
        if scales is None and are_accurate(results):
            return table
        inaccurate: Iterable[int] = range(len(points))
        while bits < MOST_BITS:
            inaccurate = [
                row
                for row in inaccurate
                if not results[row].rad() <= level * abs((scales or results)[row])
                and not self.is_undefined(table, row)
            ]
            if not inaccurate:
                break
            bits = min(4 * bits, MOST_BITS)
            with precision(bits):
                refined = self.run([points[row] for row in inaccurate], changed, work)
            for key, values in refined.items():
                for row, value in zip(inaccurate, values, strict=True):
                    table[key][row] = value
        return table

    def table_at(self, points: Sequence[Point], work: WorkLimit) -> Table:
        """`resolve` with no constant changed, kept for the next call with the same list."""
        if self._kept is None or self._kept[0] is not points:
            self._kept = points, self.resolve(points, {}, work)
        return self._kept[1]

    def values(
        self, points: Sequence[Point], changed: Mapping[Key, arb], work: WorkLimit
    ) -> list[arb]:
        return self.resolve(points, changed, work)[self.root]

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
                return all(table[k][row].rel_accuracy_bits() > _ACCURATE_BITS for k in operands)
            key = broken[0]

    def slopes(self, table: Table, keys: Iterable[Key], seed: list[arb], work: WorkLimit) -> Table:
        """The derivative of the result by each of these steps and their parents, times `seed`."""
        links = self._links_to(frozenset(keys))
        work.spend(2 * len(links) * (len(seed) + STEPS_PER_OPERATION))
        slopes = {self.root: seed}
        for key, node, operands, index in links:
            slope, operand = slopes[key], operands[index]
            if node.op != "add":
                slope = operand_slopes(node, index, slope, table[key], [table[k] for k in operands])
            if operand in slopes:  # A constant may be shared.
                slope = list(map(add, slopes[operand], slope))
            slopes[operand] = slope
        return slopes

    def _links_to(self, keys: frozenset[Key]) -> list[tuple[Key, Node, tuple[Key, ...], int]]:
        """Each step and operand on the way from the root to these steps."""
        if keys not in self._links:
            wanted, links = set(keys), []
            for key, (node, operands) in self.steps.items():
                for index, operand in enumerate(operands):
                    if operand in wanted:
                        wanted.add(key)
                        links.append((key, node, operands, index))
            self._links[keys] = links[::-1]
        return self._links[keys]


@lru_cache(maxsize=4096)
def _value(nodes: tuple[Node, ...], bits: int) -> arb:
    with precision(bits):
        return Expression(nodes).fold(constant)


def _steps_of(expression: Expression) -> Steps:
    """Each part without variables becomes one constant."""
    nodes = expression.nodes
    steps: Steps = {}
    starts: list[int] = []

    def add_constant(end: int) -> None:
        if end not in steps:
            steps[end] = Instruction(Node("const", Expression(nodes[starts[end] : end + 1])))

    for position, (node, operands) in enumerate(zip(nodes, expression.operands, strict=True)):
        starts.append(starts[operands[0]] if operands else position)
        if node.op == "var" or not steps.keys().isdisjoint(operands):
            for operand in operands:
                add_constant(operand)
            steps[position] = Instruction(node, operands)
    add_constant(len(nodes) - 1)
    return steps


def _under(steps: Steps, root: Key) -> Steps:
    """The steps that `root` needs, and itself."""
    needed = {root}
    for key, step in reversed(steps.items()):
        if key in needed:
            needed.update(step.operands)
    return {key: step for key, step in steps.items() if key in needed}


def _terms_in(steps: Steps) -> set[Key]:
    """The steps that could be dropped: all but factors, as cos(1e-9*x) is cos(0 + 1e-9*x)."""
    terms: set[Key] = set()
    for node, operands in steps.values():
        if node.op not in _PRODUCTS:
            terms.update(operands[1:] if node.op == "where" else operands)
    return terms


def _exponents_in(steps: Steps) -> set[Key]:
    """The steps that are exponents, also in the spelling exp(2*log(x))."""
    exponents = set()
    for node, operands in steps.values():
        if node.op == "pow":
            exponents.add(operands[1])
        elif node.op == "exp":
            factors = _joined_by(_PRODUCTS, steps, operands[0])
            ops = [steps[key].node.op for key in factors]
            if [op for op in ops if op not in (*_PRODUCTS, "const")] == ["log"]:
                exponents.update(factors)
    return exponents


def _joined_by(ops: tuple[str, ...], steps: Steps, root: Key) -> list[Key]:
    keys = [root]
    for key in keys:
        if steps[key].node.op in ops:
            keys += steps[key].operands
    return keys


def _tolerances_of(constant: Expression) -> int:
    """How many tolerances a constant may move by: one for each decimal of a product."""

    def count(node: Node, *operands: int) -> int:
        if node.op in _PRODUCTS:
            return sum(operands)
        return max(operands) if operands else int(node.op == "dec")

    return constant.fold(count)
