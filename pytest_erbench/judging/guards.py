"""A guarded operator is the plain one where its guard fires on under 1% of the domain."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..formula.expression import Expression
from ..formula.operators import UNGUARDED, Node, apply, guard_fires
from ..problems.domain import Variable, from_unit
from .points import spread

RARELY = 0.01


def readings(expression: Expression, variables: Sequence[Variable]) -> list[Expression]:
    """The formula without its idle guards, then with some or all: the law may have them too."""
    if not any(node.op in UNGUARDED for node in expression.nodes):
        return [expression]
    shares = _firing_shares(expression, variables, 1024)
    if any(RARELY / 4 < share < RARELY * 2.5 for share in shares):  # too close to call
        shares = _firing_shares(expression, variables, 32768)
    plain, with_abs = (_unguarded(expression, shares, kept) for kept in (None, "guarded_abs"))
    return list(dict.fromkeys([plain, with_abs, expression]))


def _unguarded(expression: Expression, shares: list[float], kept: str | None) -> Expression:
    idle = (share < RARELY for share in shares)
    nodes = []
    for node in expression.nodes:
        if node.op not in UNGUARDED or not next(idle) or node.op == kept:
            nodes.append(node)
        elif plain := UNGUARDED[node.op]:
            nodes.append(Node(plain))
    return Expression(nodes)


def _firing_shares(
    expression: Expression, variables: Sequence[Variable], count: int
) -> list[float]:
    """For each guard, in the order of the tape, the share of the domain on which it fires."""
    rows = from_unit(variables, spread(count, len(variables)))
    shares = []

    def visit(node: Node, *operands: Any) -> Any:
        if not operands:
            return Expression([node]).evaluate(rows)
        if node.op in UNGUARDED:
            shares.append(float(np.mean(guard_fires(node, operands[-1]))))
        return apply(node, *operands)

    with np.errstate(all="ignore"):
        expression.fold(visit)
    return shares
