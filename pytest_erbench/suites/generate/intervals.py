"""Interval arithmetic that finds a box on which a random law is smooth and of moderate size.

Bounds are used in place of samples, because a sample rarely lands on a pole.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...formula.expression import Expression
from ...formula.operators import Node
from ...problems.domain import Range

_TICKS_PER_UNIT = 10
"""Boxes are counted in tenths, so that their ends are short and the same on every machine."""
Box = list[tuple[int, int]]

_LIMIT_TICKS = 100
_POLE_MARGIN = 0.1
_LARGEST_VALUE = 1e6
_LARGEST_EXPONENT = 6.0
_WIDEST_ANGLE = 8 * math.pi  # more periods than this would look like noise in 100 rows


class Unsafe(ArithmeticError):
    """An operator is undefined, near a pole, too large or too fast somewhere in the box."""


def bound(op: str, *operands: Range) -> Range:
    """Bounds on an operator's value, given those on its operands."""
    low, high = _unary(op, *operands[0]) if len(operands) == 1 else _binary(op, *operands)
    _require(low >= -_LARGEST_VALUE and high <= _LARGEST_VALUE)
    return low, high


def _require(condition: bool) -> None:
    if not condition:
        raise Unsafe


def _unary(op: str, low: float, high: float) -> Range:
    if op == "neg":
        return -high, -low
    if op == "exp":
        _require(max(-low, high) <= _LARGEST_EXPONENT)
        return math.exp(low), math.exp(high)
    if op == "log":
        _require(low >= _POLE_MARGIN)
        return math.log(low), math.log(high)
    if op == "sqrt":
        _require(low >= _POLE_MARGIN)
        return math.sqrt(low), math.sqrt(high)
    _require(high - low <= _WIDEST_ANGLE)
    shift = {"cos": 0.0, "sin": math.pi / 2}[op]
    return _cosine(low - shift, high - shift)


def _cosine(low: float, high: float) -> Range:
    extremes = range(math.ceil(low / math.pi), math.floor(high / math.pi) + 1)
    values = [math.cos(low), math.cos(high), *((-1.0) ** turn for turn in extremes[:2])]
    return min(values), max(values)


def _binary(op: str, left: Range, right: Range) -> Range:
    (a, b), (c, d) = left, right
    if op == "add":
        return a + c, b + d
    if op == "sub":
        return a - d, b - c
    if op == "mul":
        corners = [a * c, a * d, b * c, b * d]
    elif op == "div":
        _require(c >= _POLE_MARGIN or d <= -_POLE_MARGIN)
        corners = [a / c, a / d, b / c, b / d]
    else:  # a power, whose exponent is a positive number
        _require(c.is_integer() or a >= _POLE_MARGIN)
        corners = [a**c, b**c, *([0.0] if a < 0 < b else [])]
    return min(corners), max(corners)


def to_ranges(box: Box) -> list[Range]:
    return [(low / _TICKS_PER_UNIT, high / _TICKS_PER_UNIT) for low, high in box]


def to_box(ranges: Sequence[Range]) -> Box:
    return [(round(low * _TICKS_PER_UNIT), round(high * _TICKS_PER_UNIT)) for low, high in ranges]


def _is_safe(law: Expression, ranges: Sequence[Range]) -> bool:
    def visit(node: Node, *operands: Range) -> Range:
        if operands:
            return bound(node.op, *operands)
        ends: Range = ranges[node.value] if node.op == "var" else (float(node.value),) * 2
        return ends

    try:
        law.fold(visit)
    except Unsafe:
        return False
    return True


def expand(law: Expression, start: Box) -> Box:
    """Push the sides of a safe box out in turn. A step doubles until it fails, then halves."""
    box = list(start)
    steps = {(column, side): 2 for column in range(len(box)) for side in (-1, 1)}
    blocked = set()
    while steps:
        for (column, side), step in list(steps.items()):
            low, high = before = box[column]
            if side < 0:
                box[column] = max(low - step, -_LIMIT_TICKS), high
            else:
                box[column] = low, min(high + step, _LIMIT_TICKS)
            if box[column] != before and not _is_safe(law, to_ranges(box)):
                box[column] = before
                blocked.add((column, side))
            elif box[column] == before:
                step = 0
            steps[column, side] = step // 2 if (column, side) in blocked else step * 2
            if not steps[column, side]:
                del steps[column, side]
    return box
