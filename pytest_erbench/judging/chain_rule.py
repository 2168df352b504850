"""One link of the chain rule, at many points at once."""

from __future__ import annotations

from operator import mul, neg, truediv

from flint import arb

from ..formula.operators import Node
from .balls import ZERO, rule_for


def operand_slopes(
    node: Node, index: int, outer: list[arb], results: list[arb], inputs: list[list[arb]]
) -> list[arb]:
    """The slopes by one operand of a step, given the `outer` slopes by the step itself."""
    if node.op == "sub" and index == 0:
        return outer
    slopes = _quick_chain(node.op, index, outer, results, inputs)
    if slopes is not None and all(map(arb.is_finite, slopes)):
        return slopes
    slopes = list(map(mul, outer, map(rule_for(node).slopes[index], results, *inputs)))
    if not all(map(arb.is_finite, slopes)):  # A branch that is not taken may be undefined.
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
