"""Multiply a formula out, exactly, so that terms which cancel each other are gone.

SymPy's `expand` takes no limit on its work, and rewrites functions and powers as well.
"""

from __future__ import annotations

import functools
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

from ..formula.expression import Expression
from ..formula.operators import Node

_Factors: TypeAlias = frozenset[tuple[Expression, int]]
"""Variables and whatever else cannot be multiplied out, each with its power."""
_Sum: TypeAlias = dict[_Factors, Fraction]

_ONE: _Factors = frozenset()
_HIGHEST_POWER = 12
_MOST_NODES = 3000
_MOST_PRODUCTS = 2000
_MOST_BITS = 8000


class _TooLarge(Exception):
    pass


def multiplied_out(formula: Expression) -> Expression:
    """The same function; the formula itself if that would take too much work."""
    try:
        return formula if formula.size > _MOST_NODES else _written(formula.fold(_expand))
    except _TooLarge:
        return formula


def _expand(node: Node, *operands: _Sum) -> _Sum:
    if node.op in ("int", "dec"):
        return {_ONE: Fraction(node.value)}
    if node.op == "neg":
        return _product(operands[0], {_ONE: Fraction(-1)})
    if node.op in ("add", "sub"):
        total = dict(operands[0])
        for factors, coefficient in operands[1].items():
            total[factors] = total.get(factors, 0) + coefficient * (1 if node.op == "add" else -1)
        return total
    if node.op == "mul":
        return _product(*operands)
    last = operands[-1].get(_ONE) if operands and len(operands[-1]) == 1 else None
    if node.op == "div" and last:
        return _product(operands[0], {_ONE: 1 / last})
    if node.op == "pow" and last is not None and last in range(1, _HIGHEST_POWER + 1):
        return functools.reduce(_product, [operands[0]] * int(last))
    if node.op == "div":
        return _product(operands[0], _factor(node, {_ONE: Fraction(1)}, operands[1]))
    return _factor(node, *operands)


def _factor(node: Node, *operands: _Sum) -> _Sum:
    whole = Expression([*(each for operand in operands for each in _written(operand).nodes), node])
    return {frozenset({(whole, 1)}): Fraction(1)}


def _product(left: _Sum, right: _Sum) -> _Sum:
    if len(left) * len(right) > _MOST_PRODUCTS:
        raise _TooLarge
    total: _Sum = {}
    for ours, first in left.items():
        for theirs, second in right.items():
            factors = frozenset((Counter(dict(ours)) + Counter(dict(theirs))).items())
            total[factors] = total.get(factors, 0) + first * second
            if sum(part.bit_length() for part in total[factors].as_integer_ratio()) > _MOST_BITS:
                raise _TooLarge
    return total


def _written(total: _Sum) -> Expression:
    nodes: list[Node] = []
    for factors, coefficient in total.items():
        term = _number(coefficient)
        # A set's own order differs between processes, and a verdict must not.
        for factor, power in sorted(factors, key=lambda each: each[0].text()):
            raised = [Node("int", power), Node("pow")] if power > 1 else []
            term += [*factor.nodes, *raised, Node("mul")]
        nodes += [*term, Node("add")] if nodes else term
        if len(nodes) > _MOST_NODES:
            raise _TooLarge
    return Expression(nodes)


def _number(value: Fraction) -> list[Node]:
    size = abs(value.numerator)
    if value.denominator == 1 and size <= _HIGHEST_POWER:
        node = Node("int", size)
    else:
        node = Node("dec", Decimal(size) / value.denominator)
    return [node, Node("neg")] if value < 0 else [node]
