"""Is there a choice of constants for which a formula is the law, at every point?"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from flint import arb

from ..definition import EXPONENT_TOLERANCE, TRUTH_TOLERANCE
from ..numeric import points
from ..numeric.balls import ONE, ZERO
from ..numeric.context import Context
from ..numeric.graph import Constants, Graph, Key, Point, Table
from ..numeric.limits import FitUndecided, rounding_level
from ..numeric.switches import is_smooth, switch_points
from .gap import MULTIPLIER, OFFSET, Affine, gap_between, truth_key, weight_key
from .solver import FREE_UNIT, NEARLY_SOLVED, TINY_GAP, FittedConstants, Solver

_FEW_POINTS = 6
_FIRST_POINTS = 20
_MOST_POINTS = 128
_SPARE_POINTS = 2
_FEWEST_ADDED = 4
_WEIGHT_RANGE = 2
"""Each optional term has a weight that starts at 1 and may reach 0."""
_FURTHEST = 0.99
"""However many tolerances a constant has, it may not reach zero."""
_COLLAPSED = 1e-20
_SLACK = 1e-9
_VISIBLE = 1e-4
_UNSEEN = 8
"""A solution must hold at this many probes beyond those that its constants could interpolate."""
_AMPLIFICATION = 1e15
"""A fit's residual may be this much larger at a point that it has not seen."""
_ROUNDING_SLACK = 16
_MOST_AT_ONCE = 160
"""This bounds the memory. The other points are still looked at in float64."""


class ConstantFit:
    """Fit at a few probes, look for counterexamples, add them, and fit again.

    The decimals move within the tolerance. If `unbounded` is given, those constants move freely
    instead. Each of the `weighted` terms is optional.
    """

    def __init__(
        self,
        context: Context,
        formula: Graph,
        affine: Affine,
        *,
        weighted: Collection[Key] = (),
        unbounded: Collection[Key] | None = None,
        truth_moves: bool = False,
    ) -> None:
        law, self.formula = context.law, formula
        self._context, self._bounded, self._guesses = context, unbounded is None, affine.constants
        context.work.spend_on_rewriting(len(formula.steps))
        truth = law.graph if truth_moves else len(law.variables)
        self._gap = gap_between(formula, truth, self._guesses, weighted)
        self._origin = self._gap.constants | self._guesses

        shares: dict[Key, float] = dict.fromkeys(map(weight_key, weighted), _WEIGHT_RANGE)
        if unbounded is not None:
            shares |= dict.fromkeys(unbounded, 1)
        elif context.tolerance:
            shares |= {
                key: min(n * context.tolerance, _FURTHEST) for key, n in formula.decimals.items()
            }
            for key in formula.exponents.intersection(formula.decimals):
                shares[key] = min(shares[key], EXPONENT_TOLERANCE)
        if truth_moves:
            shares |= {truth_key(k): n * TRUTH_TOLERANCE for k, n in law.graph.decimals.items()}
        if affine.multiplier is not None:
            shares[MULTIPLIER] = FREE_UNIT
        self._units = {key: abs(self._origin[key] * share).mid() for key, share in shares.items()}
        if affine.offset is not None:
            self._units[OFFSET] = ((abs(affine.offset) + law.magnitude) * FREE_UNIT).mid()

        self._verifier = _Verifier(context, formula, self._gap, list(self._units))
        self.closest = ONE
        """The smallest relative residual of the latest solve; earlier ones saw fewer probes."""

    def solve(self, start: Constants) -> Constants | None:
        """The constants that moved; None if no allowed values make the gap zero."""
        constants = self._guesses | start
        wanted = min(len(self._units) + _SPARE_POINTS, _FIRST_POINTS)
        solution = self._solve_from(constants, wanted)
        if (
            solution is None
            and self._bounded
            and self.closest < NEARLY_SOLVED
            and wanted <= _FEW_POINTS
        ):
            # With so few probes, a derivative may be zero at all of them, as at a sine's peak.
            solution = self._solve_from(constants, _FIRST_POINTS)
        return solution

    def _solve_from(self, constants: Constants, wanted: int) -> Constants | None:
        context, units = self._context, self._units
        probes, table = self._first_probes(constants, wanted)
        scales = list(map(context.law.magnitude_at, probes))
        while 0 < len(probes) <= _MOST_POINTS:
            solver = Solver(
                self._gap, probes, scales, units, self._origin, self._bounded, context.work
            )
            solution, table = solver.solve(constants, table), None
            self.closest = solver.closest
            if solution is None or self._has_collapsed(solution.constants):
                return None
            constants = solution.constants
            if at_limit := self._clamped(constants, units):
                # Fix those at their limits. Redundant constants may make up the difference.
                constants = constants | at_limit
                units = {key: unit for key, unit in units.items() if key not in at_limit}
                continue
            failing = self._verifier.counterexamples(solution, len(probes))
            if not failing:
                return constants
            context.counterexamples.extend(failure.probe for failure in failing)
            if self._verifier.shows_extra_piece(failing):
                return None
            failing = failing[: max(_FEWEST_ADDED, len(probes) // 2)]
            probes = probes + [failure.probe for failure in failing]
            scales = scales + [failure.scale for failure in failing]
        if probes:
            raise FitUndecided("the formula has too many independent constants")
        return None

    def _first_probes(self, constants: Constants, wanted: int) -> tuple[list[Point], Table | None]:
        """Probes where the formula is defined; their table, if known."""
        law = self._context.law
        probes = law.probes[:wanted]
        table, gaps = self._relative_gaps(probes, constants)
        if gaps and rounding_level() < max(gap for gap, _ in gaps) < TINY_GAP:
            # The wrong term is tiny at these probes, so choose those where it is largest.
            _, gaps = self._relative_gaps(law.probes + law.corner_probes, constants)
            gaps.sort(key=lambda pair: -pair[0])
        elif len(gaps) == len(probes):
            return probes, table
        else:
            _, gaps = self._relative_gaps(law.probes, constants)
        return [probe for _, probe in gaps[:wanted]], None

    def _relative_gaps(
        self, probes: list[Point], constants: Constants
    ) -> tuple[Table, list[tuple[arb, Point]]]:
        sizes = list(map(self._context.law.magnitude_at, probes))
        table = self._gap.resolve(probes, constants, self._context.work, sizes)
        rows = zip(table[self._gap.root], sizes, probes, strict=True)
        return table, [(abs(gap / size).mid(), p) for gap, size, p in rows if gap.is_finite()]

    def _has_collapsed(self, constants: Constants) -> bool:
        """Whether the factor went to zero, which would make any formula match a zero law."""
        if MULTIPLIER not in constants or OFFSET in constants:
            return False
        return not abs(constants[MULTIPLIER] / self._origin[MULTIPLIER]) > _COLLAPSED

    def _clamped(self, constants: Constants, units: Constants) -> Constants:
        """Each constant that has moved too far, at its limit."""
        if not self._bounded:
            return {}
        moves = {k: (constants[k] - self._origin[k]).mid() for k in units if k in constants}
        return {
            key: (self._origin[key] + move.sgn() * units[key]).mid()
            for key, move in moves.items()
            if abs(move) > units[key] * (1 + _SLACK)
        }


class _Residual(NamedTuple):
    probe: Point
    gap: arb
    scale: arb
    """What the gap is divided by."""


class _Verifier:
    def __init__(self, context: Context, formula: Graph, gap: Graph, moving: list[Key]) -> None:
        self._law, self._work = context.law, context.work
        self._formula, self._gap, self._moving = formula, gap, moving

    def counterexamples(self, solution: FittedConstants, fitted: int) -> list[_Residual]:
        """Probes at which a solution fails; tiny failures only if there are no others.

        `fitted` is the number of probes that the solution was fitted at.
        """
        limit = (solution.error * _AMPLIFICATION).max(rounding_level() * _ROUNDING_SLACK)
        tiny: list[_Residual] = []
        for probes in self._checkpoints(solution.constants, fitted):
            failing = self._failing(probes, solution.constants, limit) if probes else []
            if plain := [found for found in failing if not abs(found.gap) < TINY_GAP * found.scale]:
                return plain
            tiny += failing
        return tiny

    def shows_extra_piece(self, failing: list[_Residual]) -> bool:
        """Whether the formula has a piece that the law lacks. A fit may not remove that."""
        law = self._law
        is_visible = any(abs(gap) > _VISIBLE * law.magnitude_at(probe) for probe, gap, _ in failing)
        return is_visible and law.lacks_pieces_of(self._formula, self._work)

    def _checkpoints(self, constants: Constants, fitted: int) -> Iterator[list[Point]]:
        law = self._law
        are_smooth = law.is_smooth and is_smooth(self._formula, law.variables)
        yield law.probes[: fitted + _UNSEEN] if are_smooth else law.probes
        if min(fitted, len(self._moving)) > len(law.probes) - _UNSEEN:
            yield law.many_probes
        if are_smooth:
            return
        yield law.corner_probes
        found = [
            law.switch_points,
            switch_points(self._formula.expression(constants), law.extended, self._work),
        ]
        beside = np.vstack([each.beside_switches for each in found])
        yield law.probes_at(beside[:: len(beside) // _MOST_AT_ONCE + 1])
        at_switches = law.sample_at(np.vstack([beside, *(each.others for each in found)]))
        sample = np.vstack([*law.samples, law.outer_sample, at_switches])
        self._work.spend_on_floats(len(self._gap.steps), len(sample))
        yield law.worst_probes(sample, self._gap.evaluate(sample, constants))

    def _failing(self, probes: list[Point], constants: Constants, limit: arb) -> list[_Residual]:
        gaps = self._gap.run(probes, constants, self._work)[self._gap.root]
        doubtful = [
            p for p, g in zip(probes, gaps, strict=True) if not abs(g) <= limit * abs(p[-1])
        ]
        failing = []
        for residual in self._measure(doubtful, constants):
            probe, gap, scale = residual
            if abs(gap) <= limit * scale:
                continue
            if gap.is_finite() and gap.contains(ZERO):
                raise FitUndecided("the formula cancels beyond the limit on precision")
            if gap.is_finite() or not self._is_a_hole(probe, constants, limit):
                failing.append(residual)
        return failing

    def _measure(self, probes: list[Point], constants: Constants) -> list[_Residual]:
        """Each gap is relative to the law's value, so small values count as much as large ones.

        Where constants cancel, as in 2.0 - 2.0*cos(x), it is relative to their summed effects, up
        to the law's magnitude.
        """
        if not probes:
            return []
        sizes = list(map(self._law.magnitude_at, probes))
        table = self._gap.resolve(probes, constants, self._work, sizes)
        slopes = self._gap.slopes(table, self._moving, [ONE] * len(probes), self._work)
        scales = []
        for row, (probe, size) in enumerate(zip(probes, sizes, strict=True)):
            reach = (abs(slopes[key][row] * table[key][row]) for key in self._moving)
            scale = sum(filter(arb.is_finite, reach), abs(probe[-1])).mid()
            scales.append(scale if ZERO < scale < size and not probe[-1].is_zero() else size)
        gaps, level = table[self._gap.root], rounding_level()
        if any(gap.rad() > level * scale for gap, scale in zip(gaps, scales, strict=True)):
            gaps = self._gap.resolve(probes, constants, self._work, scales)[self._gap.root]
        return list(map(_Residual, probes, gaps, scales))

    def _is_a_hole(self, probe: Point, constants: Constants, limit: arb) -> bool:
        """Whether the formula is undefined at this very point only, as x**2/x is at zero."""
        beside = self._measure(self._law.probes_from([points.nudged(probe[:-1])]), constants)
        return any(abs(gap) <= limit * scale for _, gap, scale in beside)
