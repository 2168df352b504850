"""Drive a program's result to zero by moving its constants: Levenberg-Marquardt at high precision.

Where an exact solution exists the residual plunges, doubling its digits at each step. A fit that
is merely close stalls. The damping is proportional to the residual, which gives redundant constants
the smallest step that serves, and keeps a faint constant still until the residual is down to it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul
from typing import NamedTuple

from flint import arb, arb_mat

from .balls import ONE, ZERO
from .program import Constants, Point, Program, Table
from .work import Budget, Undecided, epsilon, rounding_level

_DAMPING = 0.01
_MOST_STEPS = 40
_OVERSHOOT = 4
"""A least-squares path may leave the allowed box by this factor although a solution lies inside."""


class Solution(NamedTuple):
    constants: Constants
    error: arb
    """The relative residual that is left."""


class _State(NamedTuple):
    constants: Constants
    table: Table
    residuals: list[arb]
    error: arb


@dataclass
class Polisher:
    program: Program
    points: Sequence[Point]
    scales: list[arb]
    """What the result at each point is measured against."""
    units: Constants
    """The constants that may move, and how far from their `origin`."""
    origin: Constants
    bounded: bool
    """If not, the units are only orders of magnitude, and the start may be far off."""
    budget: Budget

    def solve(self, start: Constants) -> Solution | None:
        state = self._state(start)
        fall = ONE
        for _ in range(_MOST_STEPS):
            if state.error <= rounding_level() or (state.error < epsilon(0.445) and fall < 1e-10):
                return Solution(state.constants, state.error)
            better = self._improve(state) if self.units and state.error < 1e300 else None
            if better is None or (self.bounded and self._has_strayed(better.constants)):
                return None
            state, fall = better, better.error / state.error
        raise Undecided("the constants did not settle within the step limit")

    def _state(self, constants: Constants) -> _State:
        table = self.program.resolve(self.points, constants, self.budget, self.scales)
        results = table[self.program.root]
        residuals = [(r / scale).mid() for r, scale in zip(results, self.scales, strict=True)]
        error = sum(map(mul, residuals, residuals), ZERO).sqrt().mid()
        return _State(constants, table, residuals, error)

    def _improve(self, state: _State) -> _State | None:
        """The next state; None if no step promises, or brings, real progress."""
        units, jacobian = self._jacobian(state)
        if not units:
            return None
        residuals = arb_mat(len(state.residuals), 1, state.residuals)
        damping = (_DAMPING * state.error.min(ONE)).max(epsilon(0.46))
        for attempt in range(6):
            step = self._step(jacobian, residuals, damping * 6**attempt)
            left = residuals + jacobian * step
            promised = (left.transpose() * left)[0, 0].mid().sqrt() / state.error
            if not promised < (0.97 if attempt or not self.bounded else 0.5):
                return None
            moved = self._moved(state, units, step)
            if state.error < 1e-3 and 0.2 < moved.error / state.error < 0.3:
                # A double root, such as that of cos(c) = -1: each step goes only half the way.
                moved = min(moved, self._moved(state, units, step * 2), key=lambda s: s.error)
            # Along a curved valley the residual rises before it plunges.
            if moved.error < state.error.max(arb(1e-5)):
                return moved
        return None

    def _jacobian(self, state: _State) -> tuple[Constants, arb_mat]:
        seed = [1 / scale for scale in self.scales]
        slopes = self.program.slopes(state.table, self.units, seed, self.budget)
        units, columns = {}, []
        for key, unit in self.units.items():
            if all(map(arb.is_finite, slopes[key])):
                units[key] = unit if self.bounded else unit.max(abs(state.table[key][0]))
                columns += map(units[key].__mul__, slopes[key])
        return units, arb_mat(len(units), len(seed), columns).transpose().mid()

    def _step(self, jacobian: arb_mat, residuals: arb_mat, damping: arb) -> arb_mat:
        """Solve the normal equations in whichever of their two forms is smaller."""
        rows, columns = jacobian.nrows(), jacobian.ncols()
        size, across = min(rows, columns), jacobian.transpose()
        self.budget.spend(size * size * (rows + columns) / 4)
        square = across * jacobian if columns <= rows else jacobian * across
        for index in range(size):
            square[index, index] += damping * damping
        if columns <= rows:
            return -square.solve(across * residuals, nonstop=True, algorithm="approx")
        return -(across * square.solve(residuals, nonstop=True, algorithm="approx")).mid()

    def _moved(self, state: _State, units: Constants, step: arb_mat) -> _State:
        moved = {
            key: (state.table[key][0] + unit * change).mid()
            for (key, unit), change in zip(units.items(), step.entries(), strict=True)
        }
        return self._state(state.constants | moved)

    def _has_strayed(self, constants: Constants) -> bool:
        return any(
            abs(constants[key] - self.origin[key]) > _OVERSHOOT * unit
            for key, unit in self.units.items()
            if key in constants
        )
