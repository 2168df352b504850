"""The cheap test that ends most misses. It works on enclosures, so rounding cannot mislead it."""

from __future__ import annotations

from collections.abc import Iterable
from operator import sub, truediv

from flint import arb

from .law import NEGLIGIBLE, Trial, enclose
from .verdict import Match


def possible_matches(trial: Trial) -> list[Match]:
    """The kinds of recovery that no adjustment within the tolerance rules out, best first."""
    law = trial.law
    formula = enclose(trial.formula, law.few_probes, trial.tolerance, trial.budget)
    slack = arb(0, 4 * NEGLIGIBLE)  # a few terms may be dropped
    truth = [
        value + slack * law.size_at(probe)
        for probe, value in zip(law.few_probes, law.enclosures, strict=True)
    ]
    gaps = list(map(sub, formula, truth))
    possible: dict[Match, bool] = {
        "exact": _meet([arb(0), *gaps]),
        "scale": _meet(map(truediv, formula, truth)),
        "offset": _meet(gaps),
    }
    return [match for match in possible if possible[match]]


def _meet(balls: Iterable[arb]) -> bool:
    """Whether one number lies in all of the balls."""
    known = [ball for ball in balls if ball.is_finite()]
    return not known or bool(max(map(arb.lower, known)) <= min(map(arb.upper, known)))
