"""The cheap test that ends most misses: as written, a recovery is already close to the law."""

from __future__ import annotations

from flint import arb

from .balls import ZERO
from .definition import allowed_distance
from .trial import Trial
from .verdict import Match

_PROBES_PER_OUTLIER = 4
"""A probe may happen to lie beside a pole, so one in this many may be far off."""


def possible_matches(trial: Trial) -> list[Match]:
    """The kinds of recovery that the values at a few probes leave open, best first."""
    law, formula = trial.law, trial.formula
    table = formula.table_at(law.few_inside, trial.budget)
    values = table[formula.root]
    spare = len(values) // _PROBES_PER_OUTLIER
    if not law.is_discrete:  # A hole may be on an integer.
        spare -= sum(formula.is_undefined(table, row) for row in range(len(values)))
        if spare < 0:
            return []
    slack = arb(0, allowed_distance(trial.tolerance))
    truth = [probe[-1] + slack * law.magnitude_at(probe) for probe in law.few_inside]
    gaps = [value - near for value, near in zip(values, truth, strict=True)]
    multipliers = [near / value for value, near in zip(values, truth, strict=True)]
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
