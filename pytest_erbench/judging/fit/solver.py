"""Levenberg-Marquardt at high precision: move a graph's constants until its result is zero.

Where an exact solution exists, convergence is quadratic. A fit that is merely close stalls. The
damping is proportional to the residual, so redundant constants take the shortest step, and a
constant with a tiny effect stays until the residual is as small as that effect.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import mul
from typing import NamedTuple

from flint import arb, arb_mat

from ..numeric.balls import ONE, ZERO
from ..numeric.graph import Constants, Graph, Point, Table
from ..numeric.limits import FitUndecided, WorkLimit, epsilon, rounding_level

NEARLY_SOLVED = 1e-14
"""A fit that fails with a residual below this may succeed from another start."""
TINY_GAP = 1e-30
"""A gap below this is too small to guide a fit."""
FREE_UNIT = 1e6
"""The unit, relative to its size, of a constant that should move before any other does."""

_MOST_STEPS = 40
_OVERSHOOT = 4
"""A least-squares path may leave the allowed box by this factor although a solution lies inside."""
_SHORT_PATIENCE, _LONG_PATIENCE, _PROGRESS = 2, 8, 4
"""A fit has stalled if so many steps do not divide its residual by `_PROGRESS`."""
_DIVERGED = 1e300
_CONVERGED_BITS, _CONVERGED_FALL, _CONVERGED_CONSTANTS = 0.445, 1e-10, 16
"""A fit has converged if one step shrinks the residual by this factor, to this share of the bits
(1e-51 at the base precision). With more constants, a long series could do the same."""
_LEAST_RIDGE_BITS = 0.46
_DOUBLE_ROOT_RATIOS = 0.15, 0.4
"""At a double root, each step leaves about a quarter of the residual."""
_NEAR_A_ROOT = 1e-6
_ALLOWED_RISE = 1e-5
"""A step may raise the residual up to this, which is common just before convergence."""
_UPHILL_PREDICTION, _UPHILL_LIMIT = 0.05, 1e3
"""An unbounded step that is predicted to leave this share may raise the residual to this limit."""
_LARGE_RISE = 100
_SLIGHT_MOVES = 1e-15, 0.1
_BOUNDED_DAMPINGS = (0.02, 0.3), (0.2, 0.9), (1.0, 0.97)
_UNBOUNDED_DAMPINGS = (0.01, 0.75), (0.08, 0.97), (0.64, 0.97), (5.12, 0.97), (40.96, 0.97)
"""Each damping to try, with the largest share of the residual that its step may leave."""
_DAMPING_AFTER_RISE, _CAUTIOUS_DAMPING, _STRICT_PREDICTION = 1e-4, 0.03, 0.1


class FittedConstants(NamedTuple):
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

    def __init__(self, jacobian: arb_mat, state: _State, work: WorkLimit) -> None:
        rows, columns = jacobian.nrows(), jacobian.ncols()
        work.spend(min(rows, columns) ** 2 * (rows + columns) / 3)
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
class Solver:
    graph: Graph
    points: Sequence[Point]
    scales: list[arb]
    """What the result at each point is measured against."""
    units: Constants
    """The constants that may move, and how far from their `origin`."""
    origin: Constants
    bounded: bool
    """If not, the units are only orders of magnitude, and the start may be far off."""
    work: WorkLimit
    closest: arb = field(default_factory=lambda: ONE)
    """The smallest relative residual so far."""

    def solve(self, start: Constants, table: Table | None = None) -> FittedConstants | None:
        """`table` is the graph's at the start, if the caller has it."""
        state = best = self._state(start, table)
        fall, record, self.closest = ONE, [state.error], state.error
        for _ in range(_MOST_STEPS):
            if self._has_converged(state.error, fall):
                return FittedConstants(state.constants, state.error)
            # Allow more steps without progress once the residual is very small.
            patience = (
                _SHORT_PATIENCE if self.bounded and best.error > NEARLY_SOLVED else _LONG_PATIENCE
            )
            if len(record) > patience and best.error > record[-1 - patience] / _PROGRESS:
                return None
            following = self._improve(state) if self.units and state.error < _DIVERGED else None
            if following is None or self._farthest(following.constants) > _OVERSHOOT:
                return None
            state, fall = following, following.error / state.error
            if state.error < best.error:
                state, best = self._extrapolated(best, state), state
                self.closest = best.error
            record.append(best.error)
        if best.error > NEARLY_SOLVED:
            return None
        raise FitUndecided("the constants did not settle within the step limit")

    def _has_converged(self, error: arb, fall: arb) -> bool:
        is_quadratic = error < epsilon(_CONVERGED_BITS) and fall < _CONVERGED_FALL
        is_short = len(self.units) <= _CONVERGED_CONSTANTS
        return bool((is_quadratic and is_short) or error <= rounding_level())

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
        return state if state.error < _ALLOWED_RISE else after

    def _state(self, constants: Constants, table: Table | None = None) -> _State:
        table = table or self.graph.resolve(self.points, constants, self.work, self.scales)
        results = table[self.graph.root]
        residuals = [(r / scale).mid() for r, scale in zip(results, self.scales, strict=True)]
        error = sum(map(mul, residuals, residuals), ZERO).sqrt().mid()
        return _State(constants, table, residuals, error)

    def _improve(self, state: _State) -> _State | None:
        """The next state; None if no step is predicted to make progress, or makes any."""
        units, jacobian = self._jacobian(state)
        if not units:
            return None
        system = _System(jacobian, state, self.work)
        for damping, enough, may_stall in self._dampings(state):
            step, predicted = system.step(damping)
            if not predicted < enough:
                if may_stall:
                    return None
                continue
            moved = self._moved(state, units, step)
            # On a curved path to the solution, the residual rises before it falls.
            may_go_uphill = (
                not self.bounded
                and predicted < _UPHILL_PREDICTION
                and state.error < 2 * self.closest
            )
            if moved.error < state.error.max(arb(_ALLOWED_RISE)) or (
                may_go_uphill and moved.error < _UPHILL_LIMIT
            ):
                return moved
        return None

    def _dampings(self, state: _State) -> Iterator[tuple[float, float, bool]]:
        """Each damping to try, the most residual it may leave, and whether more means a stall."""
        if self.bounded:
            if NEARLY_SOLVED > self.closest < state.error / _LARGE_RISE:
                # The residual rose 100-fold, so damp the next step.
                yield float(_DAMPING_AFTER_RISE / state.error.sqrt()), _STRICT_PREDICTION, False
            # Constants that have hardly moved are probably nearly right, so keep steps short.
            if _SLIGHT_MOVES[0] < (moved := self._farthest(state.constants)) < _SLIGHT_MOVES[1]:
                yield _CAUTIOUS_DAMPING / moved, _STRICT_PREDICTION, False
        for damping, enough in _BOUNDED_DAMPINGS if self.bounded else _UNBOUNDED_DAMPINGS:
            yield damping, enough, True

    def _jacobian(self, state: _State) -> tuple[Constants, arb_mat]:
        seed = [1 / scale for scale in self.scales]
        slopes = self.graph.slopes(state.table, self.units, seed, self.work)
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
