"""Each operator and its derivatives in ball arithmetic: a midpoint with a proven error bound.

A result that is not finite is either undefined or beyond the reach of the precision.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from operator import mul, neg, truediv
from typing import NamedTuple

from flint import arb

from ...formula.operators import UNGUARDED, Node
from .limits import epsilon

ZERO, ONE, NAN = arb(0), arb(1), arb.nan()
_TIED = 0.4
"""Two numbers are equal if they agree in this share of the bits."""
_DIFFERENCE_STEP = 0.35
"""The step of a numerical derivative, as a share of the bits."""
_LARGEST_CHOICE = 2**20


class BallRule(NamedTuple):
    value: Callable[..., arb]
    slopes: tuple[Callable[..., arb], ...]
    """For each operand, the derivative as a function of the result and the operands."""


def _tied(difference: arb, size: arb) -> bool:
    """Whether only rounding keeps a difference from zero, as in 0.1*10 - 1."""
    if size.contains(ZERO):
        return bool(difference.contains(ZERO) and abs(difference) < epsilon(_TIED))
    return bool(abs(difference) < epsilon(_TIED) * abs(size))


def _order(a: arb, b: arb = ZERO) -> arb:
    """The sign of a - b; NaN if the balls leave it open."""
    difference = a - b
    if difference.is_zero() or _tied(difference, b):
        return ZERO
    return ONE if difference > 0 else -ONE if difference < 0 else NAN


def _whole(a: arb) -> arb:
    """The whole number that a stands for, or else a."""
    if a.is_integer():
        return a
    nearest = (a.mid() + 0.5).floor()
    return nearest if _tied(a - nearest, nearest.min(ONE).max(-ONE)) else a


def _comparison(test: Callable[[arb, int], bool]) -> BallRule:
    def compare(a: arb, b: arb) -> arb:
        order = _order(a, b)
        return order if order.is_nan() else arb(int(test(order, 0)))

    return BallRule(compare, (_flat, _flat))


def _is_true(a: arb) -> arb:
    return abs(_order(a))


def _and(a: arb, b: arb) -> arb:
    a, b = _is_true(a), _is_true(b)
    return ZERO if a.is_zero() or b.is_zero() else a * b


def _not(a: arb) -> arb:
    return 1 - _is_true(a)


def _where(condition: arb, chosen: arb, otherwise: arb) -> arb:
    holds = _is_true(condition)
    return holds if holds.is_nan() else otherwise if holds.is_zero() else chosen


def _power(base: arb, exponent: arb) -> arb:
    result = base**exponent
    if result.is_finite() or not base.is_finite():
        return result
    if base.contains(ZERO) and exponent > 0:
        return arb(0, (base.abs_upper() ** exponent).abs_upper())
    return base ** _whole(exponent)


def _sqrt(a: arb) -> arb:
    root = a.sqrt()
    return root if root.is_finite() else _power(a, arb(0.5))


def _cbrt(a: arb) -> arb:
    return a.sgn() * _power(abs(a), ONE / 3)


def _floor(a: arb) -> arb:
    return _whole(a).floor()


def _binomial(n: arb, k: arb) -> arb:
    k = _whole(k)
    if k.is_integer() and 0 <= k < _LARGEST_CHOICE:
        return n.bin(k.unique_fmpz())
    return (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma()


def _flat(*_: arb) -> arb:
    return ZERO


def _over(numerator: arb | int, denominator: arb) -> arb:
    """A derivative. At a cusp, such as that of sqrt(c*x) at x = 0, it is taken as zero."""
    return ZERO if denominator.contains(ZERO) else numerator / denominator


def _numeric_slope(function: Callable[..., arb], operand: int) -> Callable[..., arb]:
    def slope(result: arb, *operands: arb) -> arb:
        moved, step = list(operands), epsilon(_DIFFERENCE_STEP)
        moved[operand] += step
        return (function(*moved) - result) / step

    return slope


def _special(function: Callable[..., arb], arity: int = 1) -> BallRule:
    return BallRule(function, tuple(_numeric_slope(function, index) for index in range(arity)))


def _unary(function: Callable[[arb], arb], slope: Callable[[arb, arb], arb]) -> BallRule:
    return BallRule(function, (slope,))


def _flag(holds: bool) -> arb:
    return ONE if holds else ZERO


RULES: dict[str, BallRule] = {
    "add": BallRule(operator.add, (lambda y, a, b: ONE, lambda y, a, b: ONE)),
    "sub": BallRule(operator.sub, (lambda y, a, b: ONE, lambda y, a, b: -ONE)),
    "mul": BallRule(operator.mul, (lambda y, a, b: b, lambda y, a, b: a)),
    "div": BallRule(operator.truediv, (lambda y, a, b: 1 / b, lambda y, a, b: -y / b)),
    # Over a negative base the exponent's slope is NaN, which tells a fit to leave it alone.
    "pow": BallRule(
        _power,
        (
            lambda y, a, b: _over(b * y, a),
            lambda y, a, b: ZERO if a.contains(ZERO) else y * a.log(),
        ),
    ),
    "mod": BallRule(
        lambda a, b: a - b * _floor(a / b), (lambda y, a, b: ONE, lambda y, a, b: (y - a) / b)
    ),
    "min": BallRule(arb.min, (lambda y, a, b: _flag(a < b), lambda y, a, b: _flag(not a < b))),
    "max": BallRule(arb.max, (lambda y, a, b: _flag(a > b), lambda y, a, b: _flag(not a > b))),
    "atan2": BallRule(
        arb.atan2,
        (lambda y, a, b: _over(b, a * a + b * b), lambda y, a, b: _over(-a, a * a + b * b)),
    ),
    "binomial": _special(_binomial, 2),
    **{op: _comparison(getattr(operator, op)) for op in ("lt", "le", "gt", "ge", "eq", "ne")},
    "and": BallRule(_and, (_flat, _flat)),
    "or": BallRule(lambda a, b: _not(_and(_not(a), _not(b))), (_flat, _flat)),
    "where": BallRule(_where, (_flat, lambda y, c, a, b: _is_true(c), lambda y, c, a, b: _not(c))),
    "not": _unary(_not, _flat),
    "sign": _unary(_order, _flat),
    "floor": _unary(_floor, _flat),
    "ceil": _unary(lambda a: -_floor(-a), _flat),
    "neg": _unary(operator.neg, lambda y, a: -ONE),
    "abs": _unary(abs, lambda y, a: a.mid().sgn()),
    "sqrt": _unary(_sqrt, lambda y, a: _over(1, 2 * y)),
    "cbrt": _unary(_cbrt, lambda y, a: _over(y, 3 * a)),
    "exp": _unary(arb.exp, lambda y, a: y),
    "expm1": _unary(arb.expm1, lambda y, a: a.exp()),
    "log": _unary(arb.log, lambda y, a: 1 / a),
    "log1p": _unary(arb.log1p, lambda y, a: 1 / (1 + a)),
    "sin": _unary(arb.sin, lambda y, a: a.cos()),
    "cos": _unary(arb.cos, lambda y, a: -a.sin()),
    "tan": _unary(arb.tan, lambda y, a: 1 + y * y),
    "asin": _unary(arb.asin, lambda y, a: _over(1, y.cos())),
    "acos": _unary(arb.acos, lambda y, a: _over(-1, y.sin())),
    "atan": _unary(arb.atan, lambda y, a: 1 / (1 + a * a)),
    "sinh": _unary(arb.sinh, lambda y, a: a.cosh()),
    "cosh": _unary(arb.cosh, lambda y, a: a.sinh()),
    "tanh": _unary(arb.tanh, lambda y, a: 1 - y * y),
    "asinh": _unary(arb.asinh, lambda y, a: 1 / y.cosh()),
    "acosh": _unary(arb.acosh, lambda y, a: _over(1, y.sinh())),
    "atanh": _unary(arb.atanh, lambda y, a: 1 / (1 - a * a)),
    "erf": _unary(arb.erf, lambda y, a: 2 * (-a * a).exp() / arb.const_sqrt_pi()),
    "erfc": _unary(arb.erfc, lambda y, a: -2 * (-a * a).exp() / arb.const_sqrt_pi()),
    "gamma": _unary(arb.gamma, lambda y, a: y * a.digamma()),
    "loggamma": _unary(arb.lgamma, lambda y, a: a.digamma()),
    "factorial": _unary(lambda a: (a + 1).gamma(), lambda y, a: y * (a + 1).digamma()),
    "harmonic": _special(lambda a: (a + 1).digamma() + arb.const_euler()),
}
RULES["guarded_abs"] = RULES["abs"]


def ball_rule(node: Node) -> BallRule:
    if node.value is None:
        return RULES[node.op]
    plain = RULES[str(UNGUARDED[node.op])]
    threshold, fallback = (str(number) for number in node.value)

    def guarded(function: Callable[..., arb], otherwise: str) -> Callable[..., arb]:
        def choose(*operands: arb) -> arb:
            clear = RULES["gt"].value(abs(operands[-1]), arb(threshold))
            return _where(clear, function(*operands), arb(otherwise))

        return choose

    return BallRule(guarded(plain.value, fallback), tuple(guarded(s, "0") for s in plain.slopes))


_ARITHMETIC = {op: RULES[op].value for op in ("add", "sub", "mul", "div", "neg")}
_WHERE_FINITE: dict[str, Callable[..., arb]] = {"pow": operator.pow, "sqrt": arb.sqrt}


def apply_to_all(node: Node, operands: Sequence[list[arb]]) -> list[arb]:
    """An operator's value at each point."""
    if node.op in _ARITHMETIC:
        return list(map(_ARITHMETIC[node.op], *operands))
    if node.op in _WHERE_FINITE:  # The common case needs no Python call for each point.
        values = list(map(_WHERE_FINITE[node.op], *operands))
        if all(map(arb.is_finite, values)):
            return values
    return list(map(ball_rule(node).value, *operands))


_NAMED = {"pi": arb.pi, "e": arb.const_e, "nan": arb.nan}


def constant(node: Node, *operands: arb) -> arb:
    """One node of a formula without variables; for `Expression.fold`."""
    if operands:
        return ball_rule(node).value(*operands)
    if node.op == "int":
        return arb(node.value)
    return arb(str(node.value)) if node.op == "dec" else _NAMED[node.op]()


def operand_slopes(
    node: Node, index: int, outer: list[arb], results: list[arb], inputs: list[list[arb]]
) -> list[arb]:
    """The chain rule: derivatives by one operand of a step, from the `outer` ones by the step."""
    if node.op == "sub" and index == 0:
        return outer
    slopes = _quick_chain(node.op, index, outer, results, inputs)
    if slopes is not None and all(map(arb.is_finite, slopes)):
        return slopes
    slopes = list(map(mul, outer, map(ball_rule(node).slopes[index], results, *inputs)))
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
