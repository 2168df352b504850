"""A guarded operator is the plain one where its guard fires on under 1% of the domain."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...formula.expression import Expression
from ...formula.operators import UNGUARDED, Node, apply, guard_fires
from ...problems.domain import Variable
from .points import even_points

_RARELY = 0.01
_FEW_POINTS, _MANY_POINTS = 1024, 32768
_TOO_CLOSE = _RARELY / 4, _RARELY * 2.5
"""A few points cannot say on which side of the limit such a share lies."""


def guard_variants(expression: Expression, variables: Sequence[Variable]) -> list[Expression]:
    """The formula without the guards that rarely fire, then with some, then with all of them.

    The law may have the guards too.
    """
    if not any(node.op in UNGUARDED for node in expression.nodes):
        return [expression]
    shares = _firing_shares(expression, variables, _FEW_POINTS)
    if any(_TOO_CLOSE[0] < share < _TOO_CLOSE[1] for share in shares):
        shares = _firing_shares(expression, variables, _MANY_POINTS)
    plain, with_abs = (_unguarded(expression, shares, kept) for kept in (None, "guarded_abs"))
    return list(dict.fromkeys([plain, with_abs, expression]))


def _unguarded(expression: Expression, shares: list[float], kept: str | None) -> Expression:
    idle = (share < _RARELY for share in shares)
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
    rows = even_points(variables, count)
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
