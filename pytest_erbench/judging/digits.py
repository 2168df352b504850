"""How much precision a law needs, so that its faintest detail cannot pass for rounding."""

from __future__ import annotations

import math

from flint import arb

from ..problems.domain import Array, Variable, bounds, from_unit
from . import points
from .balls import ONE, ZERO
from .program import Program
from .work import BASE_BITS, Budget, precision

_MOST_BITS = 3584
_BITS_PER_DIGIT = 64
"""A series in a quantity of 10**-n gains n digits with each term, and ten terms must not pass."""
_FREE_DIGITS = 3
"""The base precision covers details down to this many digits."""
_VISIBLE_DIGITS = 0.2 * _MOST_BITS
_FIRST_POINTS = 6
_DOUBTFUL_DIGITS = 6
_NOT_CURVED = frozenset({"add", "sub", "mul", "div", "pow", "neg", "abs", "sqrt", "log"})


def bits_for(faintest: float) -> int:
    extra = max(0, math.ceil(faintest) - _FREE_DIGITS)
    return min(BASE_BITS + _BITS_PER_DIGIT * extra, _MOST_BITS)


def is_too_faint(faintest: float) -> bool:
    """Whether the law has a term so small that no comparison would notice its absence."""
    return faintest > _VISIBLE_DIGITS


def faintest_detail(
    law: Program, variables: tuple[Variable, ...], rows: Array, budget: Budget
) -> float:
    """How many digits down lies the smallest term, function argument or range of the law."""
    with precision(BASE_BITS):
        digits = _faintest_step(law, rows[:_FIRST_POINTS].tolist(), budget)
        if digits > _DOUBTFUL_DIGITS:  # It may be faint only at those points.
            corners = from_unit(variables, points.few_corners(len(variables)))
            digits = _faintest_step(law, rows.tolist() + corners.tolist(), budget)
    for column, (low, high) in enumerate(bounds(variables)):
        if column in law.variables and high > low:
            digits = max(digits, math.log10(max(-low, high)) - math.log10(high - low))
    return digits


def _faintest_step(law: Program, rows: list[list[float]], budget: Budget) -> float:
    if all(node.op in _NOT_CURVED - {"add", "sub"} or not of for node, of in law.steps.values()):
        return 0.0
    table = law.run([tuple(map(arb, row)) for row in rows], {}, budget)
    faintest = ONE
    for key, (node, operands) in law.steps.items():
        if node.op in ("add", "sub"):
            for operand in operands:
                faintest = _lower_peak(faintest, table[operand], table[key])
        elif len(operands) == 1 and node.op not in _NOT_CURVED:
            faintest = _lower_peak(faintest, table[operands[0]], [ONE] * len(rows))
    return min(-float(faintest.log()) / math.log(10), 2 * _VISIBLE_DIGITS)


def _lower_peak(faintest: arb, parts: list[arb], wholes: list[arb]) -> arb:
    """The largest share that a part has of its whole, if that is below `faintest`."""
    peak = ZERO
    for part, whole in zip(parts, wholes, strict=True):
        share = abs(part / whole)
        if share > 10.0**-_FREE_DIGITS:
            return faintest
        if share > peak:
            peak = share.mid()
    return peak if ZERO < peak < faintest else faintest
