"""Is there a choice of constants for which a formula is the law, at every point?"""

from __future__ import annotations

from collections.abc import Collection

from flint import arb

from .balls import ONE
from .counterexamples import Examiner
from .definition import EXPONENT_TOLERANCE, TRUTH_TOLERANCE
from .gap import MULTIPLIER, OFFSET, Leeway, gap_between, gate_key, truth_key
from .polish import BARELY, CLOSE, FREELY, Polisher
from .program import Constants, Point, Program, Table
from .steps import Key
from .trial import Trial
from .work import Unsettled, rounding_level

_FEW_POINTS = 6
_FIRST_POINTS = 20
_MOST_POINTS = 128
_SPARE_POINTS = 2
_FEWEST_ADDED = 4
_GATE_REACH = 2
"""A gate starts at one, and must be able to pass zero."""
_FURTHEST = 0.99
"""However many tolerances a constant has, it may not reach zero."""
_COLLAPSED = 1e-20
_SLACK = 1e-9


class ConstantFit:
    """Polish on a few probes, look for counterexamples, add them, and polish again.

    The decimals move within the tolerance, or else the `unbounded` constants move at will.
    """

    def __init__(
        self,
        trial: Trial,
        formula: Program,
        allowance: Leeway,
        *,
        gated: Collection[Key] = (),
        unbounded: Collection[Key] | None = None,
        truth_moves: bool = False,
    ) -> None:
        law, self.formula = trial.law, formula
        self._trial, self._bounded, self._guesses = trial, unbounded is None, allowance.constants
        trial.budget.spend_on_bookkeeping(len(formula.steps))
        truth = law.program if truth_moves else len(law.variables)
        self._gap = gap_between(formula, truth, self._guesses, gated)
        self._origin = self._gap.constants | self._guesses

        shares: dict[Key, float] = dict.fromkeys(map(gate_key, gated), _GATE_REACH)
        if unbounded is not None:
            shares |= dict.fromkeys(unbounded, 1)
        elif trial.tolerance:
            shares |= {
                key: min(n * trial.tolerance, _FURTHEST) for key, n in formula.decimals.items()
            }
            for key in formula.exponents.intersection(formula.decimals):
                shares[key] = min(shares[key], EXPONENT_TOLERANCE)
        if truth_moves:
            shares |= {truth_key(k): n * TRUTH_TOLERANCE for k, n in law.program.decimals.items()}
        if allowance.multiplier is not None:
            shares[MULTIPLIER] = FREELY
        self._units = {key: abs(self._origin[key] * share).mid() for key, share in shares.items()}
        if allowance.offset is not None:
            self._units[OFFSET] = ((abs(allowance.offset) + law.magnitude) * FREELY).mid()

        self._examiner = Examiner(trial, formula, self._gap, list(self._units))
        self.closest = ONE
        """The smallest relative residual of the latest polish; earlier ones saw fewer probes."""

    def solve(self, start: Constants) -> Constants | None:
        """The constants that moved; None if no choice within reach closes the gap."""
        constants = self._guesses | start
        wanted = min(len(self._units) + _SPARE_POINTS, _FIRST_POINTS)
        solution = self._solve_from(constants, wanted)
        if solution is None and self._bounded and self.closest < CLOSE and wanted <= _FEW_POINTS:
            # So few probes may all lie where a constant has no slope, as at the top of a sine.
            solution = self._solve_from(constants, _FIRST_POINTS)
        return solution

    def _solve_from(self, constants: Constants, wanted: int) -> Constants | None:
        trial, units = self._trial, self._units
        probes, table = self._first_probes(constants, wanted)
        scales = list(map(trial.law.magnitude_at, probes))
        while 0 < len(probes) <= _MOST_POINTS:
            polisher = Polisher(
                self._gap, probes, scales, units, self._origin, self._bounded, trial.budget
            )
            solution, table = polisher.solve(constants, table), None
            self.closest = polisher.closest
            if solution is None or self._has_collapsed(solution.constants):
                return None
            constants = solution.constants
            if at_limit := self._clamped(constants, units):
                # Redundant constants may still take up the rest.
                constants = constants | at_limit
                units = {key: unit for key, unit in units.items() if key not in at_limit}
                continue
            failing = self._examiner.counterexamples(solution, len(probes))
            if not failing:
                return constants
            trial.witnesses.extend(failure.probe for failure in failing)
            if self._examiner.shows_extra_piece(failing):
                return None
            failing = failing[: max(_FEWEST_ADDED, len(probes) // 2)]
            probes = probes + [failure.probe for failure in failing]
            scales = scales + [failure.scale for failure in failing]
        if probes:
            raise Unsettled("the formula has too many independent constants")
        return None

    def _first_probes(self, constants: Constants, wanted: int) -> tuple[list[Point], Table | None]:
        """Probes where the formula is defined; their table, if known."""
        law = self._trial.law
        probes = law.probes[:wanted]
        table, gaps = self._relative_gaps(probes, constants)
        if gaps and rounding_level() < max(gap for gap, _ in gaps) < BARELY:
            # The term that is off has all but died away here; a fit needs to see it alive.
            _, gaps = self._relative_gaps(law.probes + law.rim, constants)
            gaps.sort(key=lambda pair: -pair[0])
        elif len(gaps) == len(probes):
            return probes, table
        else:
            _, gaps = self._relative_gaps(law.probes, constants)
        return [probe for _, probe in gaps[:wanted]], None

    def _relative_gaps(
        self, probes: list[Point], constants: Constants
    ) -> tuple[Table, list[tuple[arb, Point]]]:
        sizes = list(map(self._trial.law.magnitude_at, probes))
        table = self._gap.resolve(probes, constants, self._trial.budget, sizes)
        rows = zip(table[self._gap.root], sizes, probes, strict=True)
        return table, [(abs(gap / size).mid(), p) for gap, size, p in rows if gap.is_finite()]

    def _has_collapsed(self, constants: Constants) -> bool:
        """Zero times any formula is the law zero."""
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
