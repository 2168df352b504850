"""For a formula of the law's form, in new units, its values say if its constants are close enough.

A tolerance on each constant misleads there, both ways. The 3000.9 in `x0 - 3000.9` is within 0.1%
of a shift by 3000, yet far off. And in `c*x0**1.5002`, a scale of 1e6 moves the best c by more than
0.1%, yet the formula is as good as it was.
"""

from __future__ import annotations

from decimal import Decimal

import numpy as np

from ..formula.expression import Expression
from ..formula.operators import Node
from ..grading.verdict import Match, Verdict
from ..problems.domain import Array
from .problem import Problem, sizes

_RANKS = {"exact": 3, "scale": 2, "offset": 2, "form": 1}
_POINTS = 200
_AGREEING = 0.9
"""The share of points on which values must agree; the rest may lie beside a pole or a jump."""
_REASONS: dict[Match, str] = {
    "exact": "the formula has the law's form, and its values are within the tolerance",
    "scale": "the formula has the law's form, but its values are off by a factor",
    "offset": "the formula has the law's form, but its values are off by an offset",
    "form": "the formula has the law's form, but its constants are too rough to cancel",
}


def rank(match: str | None) -> int:
    """Higher for a better match, and 0 for what has not even the law's form."""
    return _RANKS.get(match or "", 0)


class Values:
    def __init__(self, problem: Problem, formula: Expression, tolerance: float) -> None:
        self._law, self._tolerance = problem.plain_truth, tolerance
        self._X, self._y = (part[:_POINTS] for part in problem.data.test)
        given = formula.evaluate(problem.given.test.X[:_POINTS])
        with np.errstate(all="ignore"):
            self._values = given / float(problem.units.target)
        self._allowed = tolerance * sizes(self._y)
        self.at_least = _match(self._values, self._y, self._allowed)
        """What the values show by a strict measure."""

    def corrected(self, verdict: Verdict) -> Verdict:
        """The verdict stands unless the values clearly contradict it."""
        if rank(self.at_least) > rank(verdict.match):
            return Verdict(self.at_least, _REASONS[self.at_least])
        known = np.isfinite(self._values)  # (-2)**2.0000001 is no number, however close
        if rank(self.at_least) < rank(verdict.match) and known.any():
            allowed = self._allowed + self._leeway()
            at_most = _match(self._values[known], self._y[known], allowed[known])
            if rank(at_most) < rank(verdict.match):
                return Verdict(at_most, _REASONS[at_most])
        return verdict

    def _leeway(self) -> Array:
        """How far the law's values could move if each part of it had a factor within tolerance."""
        nodes, total = self._law.nodes, np.zeros(len(self._y))
        nudge = (Node("dec", Decimal(1 + self._tolerance)), Node("mul"))
        for end in range(1, len(nodes) + 1):
            moved = Expression([*nodes[:end], *nudge, *nodes[end:]]).evaluate(self._X)
            total += np.nan_to_num(np.abs(moved - self._y))
        return total


def _match(values: Array, y: Array, allowed: Array) -> Match:
    known = np.isfinite(values) & (y != 0)
    readings: dict[Match, Array] = {"exact": values}
    with np.errstate(all="ignore"):
        if known.any():
            readings["scale"] = values / np.median(values[known] / y[known])
            readings["offset"] = values - np.median(values[known] - y[known])
        shares = {match: np.mean(np.abs(each - y) <= allowed) for match, each in readings.items()}
    return next((match for match in shares if shares[match] >= _AGREEING), "form")
