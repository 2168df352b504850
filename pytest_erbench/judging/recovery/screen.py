"""The cheap tests that end most misses: as written, a recovery is already close to the law.

They work on balls, so rounding cannot mislead them: an inaccurate value rules nothing out.
"""

from __future__ import annotations

from flint import arb

from ...formula.expression import Expression
from ...formula.operators import Node
from ..definition import allowed_distance
from ..numeric.balls import ZERO, apply_to_all, constant
from ..numeric.context import Context
from ..numeric.graph import Point
from ..numeric.law import Law
from ..numeric.limits import precision
from ..verdict import Match

_OUTLIERS = 2
"""A probe may happen to lie beside a pole, so this many may be far off."""
_ROUGHNESS = 1.5
"""The law's magnitude is known here from a few probes only."""
_QUICK_PROBES = 5
_QUICK_BITS = 64


def is_plainly_wrong(formula: Expression, law: Law, tolerance: float) -> bool:
    """Reject cheaply at five points, before building a graph. Most candidates end here."""
    if law.lacks_variables(formula.variables):
        return True
    probes = law.inside[:_QUICK_PROBES]

    def visit(node: Node, *operands: list[arb]) -> list[arb]:
        if operands:
            return apply_to_all(node, operands)
        if node.op == "var":
            return [probe[node.value] for probe in probes]
        return [constant(node)] * len(probes)

    with precision(_QUICK_BITS):
        return not _open_matches(formula.fold(visit), probes, law, tolerance, _OUTLIERS)


def possible_matches(context: Context) -> list[Match]:
    """The kinds of recovery that the values at a few probes leave open, best first."""
    law, formula = context.law, context.formula
    table = formula.table_at(law.few_inside, context.work)
    values, spare = table[formula.root], _OUTLIERS
    if not law.is_discrete:  # On integers, a probe may well be at a removable singularity.
        spare -= sum(formula.is_undefined(table, row) for row in range(len(values)))
    return (
        _open_matches(values, law.few_inside, law, context.tolerance, spare) if spare >= 0 else []
    )


def _open_matches(
    values: list[arb], probes: list[Point], law: Law, tolerance: float, spare: int
) -> list[Match]:
    slack = arb(0, _ROUGHNESS * allowed_distance(tolerance))
    allowed = [probe[-1] + slack * law.magnitude_at(probe) for probe in probes]
    gaps = [value - near for value, near in zip(values, allowed, strict=True)]
    multipliers = [near / value for value, near in zip(values, allowed, strict=True)]
    possible: dict[Match, bool] = {
        "exact": sum(not gap.contains(ZERO) for gap in gaps if gap.is_finite()) <= spare,
        "scale": _most_overlap(multipliers, spare),
        "offset": _most_overlap(gaps, spare),
    }
    return [match for match in possible if possible[match]]


def _most_overlap(balls: list[arb], spare: int) -> bool:
    """Whether one number may lie in all of the balls but `spare`."""
    known = [ball for ball in balls if ball.is_finite()]
    if len(known) <= spare + 1:
        return True
    lows = sorted(map(arb.lower, known), reverse=True)
    highs = sorted(map(arb.upper, known))
    # Some balls lie wholly above the number and the other spare ones wholly below it.
    return any(lows[above] <= highs[spare - above] for above in range(spare + 1))
