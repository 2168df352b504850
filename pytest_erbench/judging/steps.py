"""A formula as a tree of steps by key, operands first, and the roles that its steps play."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache
from typing import NamedTuple, TypeAlias

from ..formula.expression import Expression
from ..formula.operators import Node

Key: TypeAlias = Hashable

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


def steps_of(expression: Expression) -> Steps:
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


def under(steps: Steps, root: Key) -> Steps:
    """The steps that `root` needs, and itself."""
    needed = {root}
    for key, step in reversed(steps.items()):
        if key in needed:
            needed.update(step.operands)
    return {key: step for key, step in steps.items() if key in needed}


def terms_in(steps: Steps) -> set[Key]:
    """All but factors. Arguments and exponents count: cos(1e-9*x) is cos(0 + 1e-9*x)."""
    terms: set[Key] = set()
    for node, operands in steps.values():
        if node.op not in _PRODUCTS:
            terms.update(operands[1:] if node.op == "where" else operands)
    return terms


def outer_terms_in(steps: Steps) -> set[Key]:
    """The terms of the outermost sum."""
    return set(_joined_by(_SUMS, steps, next(reversed(steps))))


def exponents_in(steps: Steps) -> set[Key]:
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


def tolerances_of(constant: Expression) -> int:
    """Zero without a decimal, and one for each decimal of a product. A sum is one constant."""

    def count(node: Node, *operands: int) -> int:
        if node.op in _PRODUCTS:
            return sum(operands)
        return max(operands) if operands else int(node.op == "dec")

    return constant.fold(count)
