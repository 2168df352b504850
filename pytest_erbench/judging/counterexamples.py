"""The search for points where a polished formula still differs from the law."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from flint import arb

from . import points
from .balls import ONE, ZERO
from .polish import BARELY, Solution
from .program import Constants, Point, Program
from .steps import Key
from .surfaces import is_tame, landmarks
from .trial import Trial
from .work import Unsettled, rounding_level

_VISIBLE = 1e-4
_UNSEEN = 8
"""A solution must hold at this many probes beyond those that its constants could interpolate."""
_AMPLIFICATION = 1e15
"""A fit's residual may be this much larger at a point that it has not seen."""
_ROUNDING_SLACK = 16
_MOST_AT_ONCE = 160
"""This bounds the memory. The other points are still looked at in float64."""


class Measurement(NamedTuple):
    probe: Point
    gap: arb
    scale: arb
    """What the gap is judged against."""


class Examiner:
    def __init__(self, trial: Trial, formula: Program, gap: Program, moving: list[Key]) -> None:
        self._law, self._budget = trial.law, trial.budget
        self._formula, self._gap, self._moving = formula, gap, moving

    def counterexamples(self, solution: Solution, fitted: int) -> list[Measurement]:
        """Some to a solution that was fitted at this many probes; plain ones if there are any."""
        limit = (solution.error * _AMPLIFICATION).max(rounding_level() * _ROUNDING_SLACK)
        faint: list[Measurement] = []
        for probes in self._checkpoints(solution.constants, fitted):
            failing = self._failing(probes, solution.constants, limit) if probes else []
            if plain := [found for found in failing if not abs(found.gap) < BARELY * found.scale]:
                return plain
            faint += failing
        return faint

    def shows_extra_piece(self, failing: list[Measurement]) -> bool:
        """A fit may move a switch of the law, but not push a foreign one off the domain."""
        law = self._law
        is_visible = any(abs(gap) > _VISIBLE * law.magnitude_at(probe) for probe, gap, _ in failing)
        return is_visible and law.lacks_pieces_of(self._formula, self._budget)

    def _checkpoints(self, constants: Constants, fitted: int) -> Iterator[list[Point]]:
        law = self._law
        are_tame = law.is_tame and is_tame(self._formula, law.variables)
        yield law.probes[: fitted + _UNSEEN] if are_tame else law.probes
        if min(fitted, len(self._moving)) > len(law.probes) - _UNSEEN:
            yield law.many_probes
        if are_tame:
            return
        yield law.rim
        marks = [
            law.landmarks,
            landmarks(self._formula.expression(constants), law.reach, self._budget),
        ]
        beside = np.vstack([mark.beside_switches for mark in marks])
        yield law.probes_at(beside[:: len(beside) // _MOST_AT_ONCE + 1])
        marked = law.cloud_at(np.vstack([beside, *(mark.others for mark in marks)]))
        cloud = np.vstack([*law.clouds, law.outskirts, marked])
        self._budget.spend_on_floats(len(self._gap.steps), len(cloud))
        yield law.suspects(cloud, self._gap.evaluate(cloud, constants))

    def _failing(self, probes: list[Point], constants: Constants, limit: arb) -> list[Measurement]:
        gaps = self._gap.run(probes, constants, self._budget)[self._gap.root]
        doubtful = [
            p for p, g in zip(probes, gaps, strict=True) if not abs(g) <= limit * abs(p[-1])
        ]
        failing = []
        for measurement in self._measure(doubtful, constants):
            probe, gap, scale = measurement
            if abs(gap) <= limit * scale:
                continue
            if gap.is_finite() and gap.contains(ZERO):
                raise Unsettled("the formula cancels beyond the limit on precision")
            if gap.is_finite() or not self._is_a_hole(probe, constants, limit):
                failing.append(measurement)
        return failing

    def _measure(self, probes: list[Point], constants: Constants) -> list[Measurement]:
        """The scale is the law's value, so that small values count as much as large ones; but
        where constants cancel, as in 2.0 - 2.0*cos(x), it is their reach, up to the law's size."""
        if not probes:
            return []
        sizes = list(map(self._law.magnitude_at, probes))
        table = self._gap.resolve(probes, constants, self._budget, sizes)
        slopes = self._gap.slopes(table, self._moving, [ONE] * len(probes), self._budget)
        scales = []
        for row, (probe, size) in enumerate(zip(probes, sizes, strict=True)):
            reach = (abs(slopes[key][row] * table[key][row]) for key in self._moving)
            scale = sum(filter(arb.is_finite, reach), abs(probe[-1])).mid()
            scales.append(scale if ZERO < scale < size and not probe[-1].is_zero() else size)
        gaps, level = table[self._gap.root], rounding_level()
        if any(gap.rad() > level * scale for gap, scale in zip(gaps, scales, strict=True)):
            gaps = self._gap.resolve(probes, constants, self._budget, scales)[self._gap.root]
        return list(map(Measurement, probes, gaps, scales))

    def _is_a_hole(self, probe: Point, constants: Constants, limit: arb) -> bool:
        """Whether the formula is undefined at this very point only, as x**2/x is at zero."""
        beside = self._measure(self._law.probes_from([points.nudged(probe[:-1])]), constants)
        return any(abs(gap) <= limit * scale for _, gap, scale in beside)
