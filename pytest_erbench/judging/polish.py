"""Drive a program's result to zero by moving its constants: Levenberg-Marquardt at high precision.

Where an exact solution exists the residual plunges, doubling its digits at each step. A fit that
is merely close stalls. The damping is proportional to the residual, which gives redundant constants
the smallest step that serves, and keeps a faint constant still until the residual is down to it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import mul
from typing import NamedTuple

from flint import arb, arb_mat

from .balls import ONE, ZERO
from .program import Constants, Point, Program, Table
from .work import Budget, Unsettled, epsilon, rounding_level

CLOSE = 1e-14
"""A fit that gets this close may have failed only for want of a better route."""
BARELY = 1e-30
"""A difference this small gives a fit too little to hold on to."""
FREELY = 1e6
"""The unit, relative to its size, of a constant that should move before any other does."""

_MOST_STEPS = 40
_OVERSHOOT = 4
"""A least-squares path may leave the allowed box by this factor although a solution lies inside."""
_SHORT_PATIENCE, _LONG_PATIENCE, _PROGRESS = 2, 8, 4
"""A fit has stalled if so many steps do not divide its residual by `_PROGRESS`."""
_HOPELESS = 1e300
_PLUNGE_BITS, _PLUNGE_FALL, _PLUNGE_CONSTANTS = 0.445, 1e-10, 16
"""A fit has plunged if one step falls this far, to this share of the bits (1e-51 at first). With
more constants it could be a long series instead."""
_LEAST_RIDGE_BITS = 0.46
_DOUBLE_ROOT_RATIOS = 0.15, 0.4
"""At a double root, each step leaves about a quarter of the residual."""
_NEAR_A_ROOT = 1e-6
_HARMLESS = 1e-5
"""A step may raise the residual up to this, since that is common just before it plunges."""
_BOLD_PROMISE, _BOLD_LIMIT = 0.05, 1e3
"""An unbounded step that promises to leave so little may raise the residual up to this limit."""
_OFF_THE_FLOOR = 100
_SLIGHT_MOVES = 1e-15, 0.1
_BOUNDED_DAMPINGS = (0.02, 0.3), (0.2, 0.9), (1.0, 0.97)
_UNBOUNDED_DAMPINGS = (0.01, 0.75), (0.08, 0.97), (0.64, 0.97), (5.12, 0.97), (40.96, 0.97)
"""Each damping to try, with the largest share of the residual that its step may leave."""
_RETURN_DAMPING, _CAUTIOUS_DAMPING, _SURE_PROMISE = 1e-4, 0.03, 0.1


class Solution(NamedTuple):
    constants: Constants
    error: arb
    """The relative residual that is left."""


class _State(NamedTuple):
    constants: Constants
    table: Table
    residuals: list[arb]
    error: arb


class _System:
    """The normal equations at one state, in whichever of their two forms is smaller."""

    def __init__(self, jacobian: arb_mat, state: _State, budget: Budget) -> None:
        rows, columns = jacobian.nrows(), jacobian.ncols()
        budget.spend(min(rows, columns) ** 2 * (rows + columns) / 3)
        self._jacobian, self._across, self._error = jacobian, jacobian.transpose(), state.error
        self._residuals = arb_mat(rows, 1, state.residuals)
        self._tall = columns <= rows
        self._square = self._across * jacobian if self._tall else jacobian * self._across

    def step(self, damping: float) -> tuple[arb_mat, arb]:
        """The step, and the share of the residual that the linear model says it will leave."""
        square = arb_mat(self._square)
        ridge = (damping * self._error.min(ONE)).max(epsilon(_LEAST_RIDGE_BITS)) ** 2
        for index in range(square.nrows()):
            square[index, index] += ridge
        right = self._across * self._residuals if self._tall else self._residuals
        solved = square.solve(right, nonstop=True, algorithm="approx")
        step = -(solved if self._tall else self._across * solved).mid()
        left = self._residuals + self._jacobian * step
        return step, (left.transpose() * left)[0, 0].mid().sqrt() / self._error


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
    closest: arb = field(default_factory=lambda: ONE)
    """The smallest relative residual so far."""

    def solve(self, start: Constants, table: Table | None = None) -> Solution | None:
        """`table` is the program's at the start, if the caller has it."""
        state = best = self._state(start, table)
        fall, record, self.closest = ONE, [state.error], state.error
        for _ in range(_MOST_STEPS):
            if self._has_converged(state.error, fall):
                return Solution(state.constants, state.error)
            # A wandering fit is given longer the closer it has come.
            patience = _SHORT_PATIENCE if self.bounded and best.error > CLOSE else _LONG_PATIENCE
            if len(record) > patience and best.error > record[-1 - patience] / _PROGRESS:
                return None
            following = self._improve(state) if self.units and state.error < _HOPELESS else None
            if following is None or self._farthest(following.constants) > _OVERSHOOT:
                return None
            state, fall = following, following.error / state.error
            if state.error < best.error:
                state, best = self._extrapolated(best, state), state
                self.closest = best.error
            record.append(best.error)
        if best.error > CLOSE:
            return None
        raise Unsettled("the constants did not settle within the step limit")

    def _has_converged(self, error: arb, fall: arb) -> bool:
        has_plunged = error < epsilon(_PLUNGE_BITS) and fall < _PLUNGE_FALL
        is_short = len(self.units) <= _PLUNGE_CONSTANTS
        return bool((has_plunged and is_short) or error <= rounding_level())

    def _extrapolated(self, before: _State, after: _State) -> _State:
        """At a double root, such as that of cos(c) = -1, each step goes only part of the way."""
        ratio = after.error / before.error
        low, high = _DOUBLE_ROOT_RATIOS
        if not (after.error < _NEAR_A_ROOT and low < ratio < high):
            return after
        rest = 1 / (1 / ratio.sqrt() - 1)
        ahead = {
            key: (value + (value - before.table[key][0]) * rest).mid()
            for key, value in after.constants.items()
            if key in self.units
        }
        state = self._state(after.constants | ahead)
        return state if state.error < _HARMLESS else after

    def _state(self, constants: Constants, table: Table | None = None) -> _State:
        table = table or self.program.resolve(self.points, constants, self.budget, self.scales)
        results = table[self.program.root]
        residuals = [(r / scale).mid() for r, scale in zip(results, self.scales, strict=True)]
        error = sum(map(mul, residuals, residuals), ZERO).sqrt().mid()
        return _State(constants, table, residuals, error)

    def _improve(self, state: _State) -> _State | None:
        """The next state; None if no step promises, or brings, real progress."""
        units, jacobian = self._jacobian(state)
        if not units:
            return None
        system = _System(jacobian, state, self.budget)
        for damping, enough, may_stall in self._dampings(state):
            step, promised = system.step(damping)
            if not promised < enough:
                if may_stall:
                    return None
                continue
            moved = self._moved(state, units, step)
            # Along a curved valley the residual rises before it plunges.
            is_bold = (
                not self.bounded and promised < _BOLD_PROMISE and state.error < 2 * self.closest
            )
            if moved.error < state.error.max(arb(_HARMLESS)) or (
                is_bold and moved.error < _BOLD_LIMIT
            ):
                return moved
        return None

    def _dampings(self, state: _State) -> Iterator[tuple[float, float, bool]]:
        """Each damping to try, the most residual it may leave, and whether more means a stall."""
        if self.bounded:
            if CLOSE > self.closest < state.error / _OFF_THE_FLOOR:
                # Step back to the valley's floor, not along it.
                yield float(_RETURN_DAMPING / state.error.sqrt()), _SURE_PROMISE, False
            # Constants that have hardly moved are probably near, and long steps would lose them.
            if _SLIGHT_MOVES[0] < (moved := self._farthest(state.constants)) < _SLIGHT_MOVES[1]:
                yield _CAUTIOUS_DAMPING / moved, _SURE_PROMISE, False
        for damping, enough in _BOUNDED_DAMPINGS if self.bounded else _UNBOUNDED_DAMPINGS:
            yield damping, enough, True

    def _jacobian(self, state: _State) -> tuple[Constants, arb_mat]:
        seed = [1 / scale for scale in self.scales]
        slopes = self.program.slopes(state.table, self.units, seed, self.budget)
        units: Constants = {}
        columns: list[arb] = []
        for key, unit in self.units.items():
            if all(map(arb.is_finite, slopes[key])):
                units[key] = unit if self.bounded else unit.max(abs(state.table[key][0]))
                columns += map(units[key].__mul__, slopes[key])
        return units, arb_mat(len(units), len(seed), columns).transpose().mid()

    def _moved(self, state: _State, units: Constants, step: arb_mat) -> _State:
        moved = {
            key: (state.table[key][0] + unit * change).mid()
            for (key, unit), change in zip(units.items(), step.entries(), strict=True)
        }
        return self._state(state.constants | moved)

    def _farthest(self, constants: Constants) -> float:
        """The longest move so far, in units, if moves are bounded."""
        moves = (
            abs(float((constants[key] - self.origin[key]) / unit))
            for key, unit in self.units.items()
            if self.bounded and key in constants
        )
        return max(moves, default=0.0)
