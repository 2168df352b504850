"""Is there a choice of constants for which a formula is the law, at every point?"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from flint import arb

from ..formula.operators import Node
from .balls import ONE, ZERO
from .law import TRUTH_TOLERANCE, Law, Trial, is_tame
from .polish import CLOSE, Polisher, Solution
from .program import Constants, Key, Point, Program, Step, number
from .surfaces import landmarks
from .verdict import Match
from .work import Unsettled, rounding_level

FACTOR, OFFSET = "factor", "offset"
_FREELY = 1e6
_MOST_POINTS = 128


def truth_key(key: Key) -> Key:
    return "truth", key


def gate_key(key: Key) -> Key:
    return "gate", key


@dataclass(frozen=True)
class Allowance:
    """What the law may be multiplied by, or have added to it: first guesses."""

    factor: arb | None = None
    offset: arb | None = None

    @classmethod
    def guess(cls, trial: Trial, match: Match) -> Allowance:
        if match == "exact":
            return cls()
        probes = trial.law.few_probes
        values = trial.formula.values(probes, {}, trial.budget)
        pairs = [(f, p[-1]) for f, p in zip(values, probes, strict=True) if f.is_finite()]
        if match == "offset":
            return cls(offset=_median([f - t for f, t in pairs], ZERO))
        pairs.sort(key=lambda pair: -abs(pair[1]).mid())
        large = [f / t for f, t in pairs[: len(pairs) // 2 + 1] if not t.is_zero()]
        return cls(factor=_median([ratio for ratio in large if not ratio.contains(0)], ONE))

    @classmethod
    def widest(cls, trial: Trial, matches: Collection[Match]) -> Allowance:
        """One that covers each of these matches."""
        if "scale" not in matches:
            return cls.guess(trial, "offset" if "offset" in matches else "exact")
        if "offset" not in matches:
            return cls.guess(trial, "scale")
        return cls(ONE, cls.guess(trial, "offset").offset)

    @property
    def magnitude(self) -> arb:
        return ONE if self.factor is None else abs(self.factor)


class Fit:
    """The gap `formula - (factor*truth + offset)`, and the search for constants that close it.

    Each of the `gated` terms is multiplied by a further constant, which starts at one.
    """

    def __init__(
        self,
        trial: Trial,
        formula: Program,
        allowance: Allowance,
        *,
        gated: Collection[Key] = (),
        bounded: bool = True,
        truth_moves: bool = False,
    ) -> None:
        self._trial, self._law, self._formula = trial, trial.law, formula
        self._bounded, self._magnitude = bounded, allowance.magnitude
        self.came_close = False
        self.gap = _gap(formula, trial.law, allowance, gated, truth_moves)
        self._origin = dict(self.gap.constants)
        tolerance = trial.tolerance if bounded else 1
        shares = dict.fromkeys(formula.decimals if bounded else coefficients(formula), tolerance)
        shares |= dict.fromkeys(map(gate_key, gated), 2)
        if truth_moves:
            shares |= dict.fromkeys(map(truth_key, self._law.program.decimals), TRUTH_TOLERANCE)
        self._units = {
            k: abs(self._origin[k] * share).mid() for k, share in shares.items() if share
        }
        if allowance.factor is not None:
            self._origin[FACTOR] = allowance.factor
            self._units[FACTOR] = abs(allowance.factor) * _FREELY
        if allowance.offset is not None:
            self._origin[OFFSET] = allowance.offset
            self._units[OFFSET] = (abs(allowance.offset) + self._law.size) * _FREELY

    def solve(self, start: Constants) -> Constants | None:
        """The constants that moved; None if no choice within reach closes the gap."""
        constants = {k: self._origin[k] for k in (FACTOR, OFFSET) if k in self._origin} | start
        units = dict(self._units)
        probes = self._first_probes(constants)
        scales = self._ceilings(probes)
        while 0 < len(probes) <= _MOST_POINTS:
            polisher = Polisher(
                self.gap, probes, scales, units, self._origin, self._bounded, self._trial.budget
            )
            solution = polisher.solve(constants)
            self.came_close |= polisher.closest < CLOSE
            if solution is None or self._has_collapsed(solution.constants):
                return None
            constants = solution.constants
            if at_limit := self._clamped(constants, units):
                # Redundant constants may still take up the rest.
                constants |= at_limit
                units = {key: unit for key, unit in units.items() if key not in at_limit}
                continue
            failing = self._counterexamples(solution, len(probes))
            if not failing:
                return constants
            self._trial.witnesses.extend(probe for probe, _ in failing)
            failing = failing[: max(4, len(probes) // 2)]
            probes = probes + [probe for probe, _ in failing]
            scales = scales + [scale for _, scale in failing]
        if probes:
            raise Unsettled("the formula has too many independent constants")
        return None

    def _first_probes(self, constants: Constants) -> list[Point]:
        """A few more probes than constants, among those where the formula is defined."""
        wanted = min(len(self._units) + 3, 20)
        for probes in self._law.probes[:wanted], self._law.probes:
            table = self.gap.resolve(probes, constants, self._trial.budget, self._ceilings(probes))
            known = [
                p for p, gap in zip(probes, table[self.gap.root], strict=True) if gap.is_finite()
            ]
            if len(known) > wanted // 2:
                break
        return known[:wanted]

    def _ceilings(self, probes: list[Point]) -> list[arb]:
        return [(self._magnitude * self._law.size_at(probe)).mid() for probe in probes]

    def _measure(self, probes: list[Point], constants: Constants) -> list[tuple[Point, arb, arb]]:
        """The gap at each probe, and the scale to judge it by.

        That is the law's value there, so that small values count as much as large ones; but where
        constants cancel, as in 2.0 - 2.0*cos(x), it is their reach, up to the law's size.
        """
        budget = self._trial.budget
        ceilings = self._ceilings(probes)
        table = self.gap.resolve(probes, constants, budget, ceilings)
        slopes = self.gap.slopes(table, self._units, [ONE] * len(probes), budget)
        scales = []
        for row, probe in enumerate(probes):
            scale = self._magnitude * abs(probe[-1])
            if scale < ceilings[row] / 8:
                reach = (abs(slopes[key][row] * table[key][row]) for key in self._units)
                scale += sum(filter(arb.is_finite, reach))
            inside = ZERO < scale < ceilings[row] and not probe[-1].is_zero()
            scales.append((scale if inside else ceilings[row]).mid())
        gaps = table[self.gap.root]
        level = rounding_level()
        if any(gap.rad() > level * scale for gap, scale in zip(gaps, scales, strict=True)):
            gaps = self.gap.resolve(probes, constants, budget, scales)[self.gap.root]
        return list(zip(probes, gaps, scales, strict=True))

    def _has_collapsed(self, constants: Constants) -> bool:
        """A formula that can be made zero is not zero times the law."""
        if FACTOR not in constants or OFFSET in constants:
            return False
        return not abs(constants[FACTOR]) > self._magnitude * 1e-6

    def _clamped(self, constants: Constants, units: Constants) -> Constants:
        """Each constant that has moved too far, at its limit."""
        if not self._bounded:
            return {}
        moves = {k: (constants[k] - self._origin[k]).mid() for k in units if k in constants}
        return {
            key: (self._origin[key] + move.sgn() * units[key]).mid()
            for key, move in moves.items()
            if abs(move) > units[key] * (1 + 1e-9)
        }

    def _counterexamples(self, solution: Solution, used: int) -> list[tuple[Point, arb]]:
        limit = (solution.error * 1e20).max(rounding_level() * 16)
        for probes in self._checkpoints(solution.constants, used):
            if failing := self._failing(probes, solution.constants, limit):
                return failing
        return []

    def _checkpoints(self, constants: Constants, used: int) -> Iterator[list[Point]]:
        law = self._law
        yield law.probes
        if min(used, len(self._units)) > len(law.probes) - 8:
            yield law.many_probes
        if law.is_tame and is_tame(self._formula, law.variables):
            return
        yield law.rim
        adjusted = self._formula.expression(constants)
        marks = [landmarks(expression, law.reach) for expression in (law.truth, adjusted)]
        yield law.probes_at(np.vstack([mark.beside_switches for mark in marks]))
        others = np.vstack([mark.others for mark in marks])
        rough = np.vstack([law.cloud, law.rough_probes(others)]) if len(others) else law.cloud
        gaps = self.gap.expression(constants).evaluate(rough)
        with np.errstate(all="ignore"):
            gaps /= float(self._magnitude)
        yield law.suspects(rough, gaps)

    def _failing(
        self, probes: list[Point], constants: Constants, limit: arb
    ) -> list[tuple[Point, arb]]:
        if not probes:
            return []
        gaps = self.gap.run(probes, constants, self._trial.budget)[self.gap.root]
        small = limit * self._magnitude
        doubtful = [
            p for p, gap in zip(probes, gaps, strict=True) if not abs(gap) <= small * abs(p[-1])
        ]
        failing = []
        for probe, gap, scale in self._measure(doubtful, constants) if doubtful else ():
            if not gap.is_finite() and self._agrees_beside(probe, constants, limit):
                continue
            if not abs(gap) <= limit * scale:
                if gap.is_finite() and gap.contains(0):
                    raise Unsettled("the formula cancels beyond the limit on precision")
                failing.append((probe, scale))
        return failing

    def _agrees_beside(self, probe: Point, constants: Constants, limit: arb) -> bool:
        """Whether the formula only has a hole here, as x**2/x has at zero."""
        nudged = [
            x + (abs(x) or ONE) * arb((7 + column, -80)) for column, x in enumerate(probe[:-1])
        ]
        beside = self._measure(self._law.probes_from([nudged]), constants)
        return any(abs(gap) <= limit * scale for _, gap, scale in beside)


def coefficients(formula: Program) -> list[Key]:
    """The constants that a wrong value leaves the form intact: all but exact exponents."""
    exponents = {step.operands[1] for step in formula.steps.values() if step.node.op == "pow"}
    fixed = exponents.difference(formula.decimals)
    return [
        key
        for key, value in formula.constants.items()
        if key not in fixed and value.is_finite() and not value.contains(0)
    ]


def _median(values: list[arb], otherwise: arb) -> arb:
    return sorted(value.mid() for value in values)[len(values) // 2] if values else otherwise


def _gap(
    formula: Program, law: Law, allowance: Allowance, gated: Collection[Key], truth_moves: bool
) -> Program:
    steps: dict[Key, Step] = {}
    for key, (node, operands) in formula.steps.items():
        steps[key] = Step(node, tuple(("gated", k) if k in gated else k for k in operands))
        if key in gated:
            steps[gate_key(key)] = number(1)
            steps["gated", key] = Step(Node("mul"), (key, gate_key(key)))
    left = next(reversed(steps))
    if truth_moves:
        for key, (node, operands) in law.program.steps.items():
            steps[truth_key(key)] = Step(node, tuple(map(truth_key, operands)))
    else:  # its value is the probe's last item
        steps["truth"] = Step(Node("var", len(law.variables)))
    for key, op, guess in (FACTOR, "mul", allowance.factor), (OFFSET, "add", allowance.offset):
        if guess is not None:
            right = next(reversed(steps))
            steps[key] = number(0)
            steps[op] = Step(Node(op), (right, key))
    steps["gap"] = Step(Node("sub"), (left, next(reversed(steps))))
    return Program(steps)
