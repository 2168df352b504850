"""A truth on its domain, with all that can be worked out before a formula is seen."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from operator import mul
from typing import NamedTuple

import numpy as np
from flint import arb

from ..formula.expression import Expression
from ..problems.domain import Array, Variable, bounds, from_unit
from . import points
from .balls import ONE, ZERO
from .guards import readings
from .program import Constants, Point, Program, Table
from .surfaces import Landmarks, is_tame, landmarks
from .work import BASE_BITS, Budget, Undecided, are_sharp, precision, rounding_level

NEGLIGIBLE = 1e-4
"""A term is negligible below this share of the law's size."""
TRUTH_TOLERANCE = 1e-6
"""How far the truth's own decimals may move, relative to their values."""

_MOST_BITS = 3584
_PROBES = 24
_CORNERS = 12
_STEEP = 100
_STEPS = 20_000_000
_NOT_CURVED = frozenset({"add", "sub", "mul", "div", "pow", "neg", "abs", "sqrt", "log"})


class NowhereDefined(Undecided):
    """The truth has no real value at any point that was tried."""


class Law:
    """A *probe* is a point where the truth is defined, with the truth's value as its last item."""

    def __init__(self, truth: Expression, variables: tuple[Variable, ...]) -> None:
        self.variables = variables
        self.reach = points.extended(variables)
        self._domains = dict.fromkeys([variables, self.reach])
        self.truth = readings(truth, variables)[0]
        self.program = Program.of(self.truth)
        rows = points.typical_points(variables, points.spread(_PROBES, len(variables)))
        with precision(BASE_BITS):
            self._faintest = self._faintest_detail(rows)
        # A series in a quantity of 10**-n gains n digits with each term; ten terms must not pass.
        self.bits = min(BASE_BITS + 64 * max(0, math.ceil(self._faintest) - 3), _MOST_BITS)
        with precision(self.bits):
            inside = self._defined_probes(rows, _PROBES)
            self.size, self.low_size = self._sizes(inside)
            beyond = self.probes_at(self._points_beyond(24)) if self.reach != variables else []
        self.probes: list[Point] = inside + beyond
        self.few_probes: list[Point] = inside[:5] + (beyond or inside[5:])[:3]

    @property
    def is_too_faint(self) -> bool:
        """Whether the truth has a term so small that no comparison would miss it."""
        return self._faintest > 0.2 * _MOST_BITS

    def probes_at(self, rows: Array) -> list[Point]:
        distinct = dict.fromkeys(map(tuple, rows[np.isfinite(rows).all(axis=1)].tolist()))
        return self.probes_from([tuple(map(arb, row)) for row in distinct])

    def probes_from(self, places: Sequence[Point]) -> list[Point]:
        level = rounding_level()
        values = self.program.values(places, {}, Budget(_STEPS))
        if are_sharp(values):
            return [(*place, value) for place, value in zip(places, values, strict=True)]
        probes: list[Point] = []
        for place, value in zip(places, values, strict=True):
            if value.is_finite() and value.rad() <= level * abs(value):
                probes.append((*place, value))
            elif value.contains(ZERO) and value.rad() < level * level:
                probes.append((*place, ZERO))
        return probes

    def lacks_pieces_of(self, formula: Program) -> bool:
        """Whether the formula switches somewhere in the domain, and the law nowhere."""
        if self.landmarks.has_pieces:
            return False
        return landmarks(formula.expression(), self.reach).has_pieces

    def size_at(self, probe: Point) -> arb:
        """What a term's effect is measured against: the law's size, or its value if larger."""
        return abs(probe[-1]).max(self.size).mid()

    @cached_property
    def effect_weights(self) -> list[arb]:
        """At the few probes, what scales an effect so that below one it may be negligible."""
        return [1 / (2 * NEGLIGIBLE * self.size_at(probe)) for probe in self.few_probes]

    @cached_property
    def small_effects(self) -> list[list[arb]]:
        """The scaled effects of the law's own small terms, which a formula must keep."""
        effects = self.effects(self.program, {}, Budget(_STEPS))
        return [effect for effect in effects if all(abs(share) < 2 for share in effect)]

    def effects(self, program: Program, changed: Constants, budget: Budget) -> list[list[arb]]:
        """For each term, its first-order effect at the few probes, times the `effect_weights`."""
        table = program.run(self.few_probes, changed, budget)
        slopes = program.slopes(table, program.terms, self.effect_weights, budget)
        return [list(map(mul, slopes[key], table[key])) for key in program.terms]

    @cached_property
    def landmarks(self) -> Landmarks:
        return landmarks(self.truth, self.reach)

    @cached_property
    def is_tame(self) -> bool:
        return is_tame(self.program, self.variables)

    @cached_property
    def active_variables(self) -> frozenset[int]:
        """The columns on which the truth is seen to depend; one that occurs may cancel."""
        first, last = self.probes[0], self.probes[-1]
        moved = {c: [*first[:c], last[c], *first[c + 1 : -1]] for c in self.truth.variables}
        values = self.program.run(list(moved.values()), {}, Budget(_STEPS))[self.program.root]
        return frozenset(c for c, v in zip(moved, values, strict=True) if not v.overlaps(first[-1]))

    @cached_property
    def _many_inside(self) -> list[Point]:
        rows = points.typical_points(self.variables, points.spread(160, len(self.variables)))
        return self._defined_probes(rows, len(rows))

    @cached_property
    def many_probes(self) -> list[Point]:
        """More than any fit uses, so that no formula passes by interpolation."""
        beyond = self.probes_at(self._points_beyond(192)) if self.reach != self.variables else []
        return self._many_inside + beyond

    @cached_property
    def rim(self) -> list[Point]:
        """Probes in the corners, and at the small scales of wide ranges."""
        corners = points.corners(_CORNERS, len(self.variables), points.EDGE)
        rows = [from_unit(box, corners) for box in self._domains]
        return self.probes_at(np.vstack([*rows, points.small_scale_points(self.variables, 8)]))

    @cached_property
    def _cloud(self) -> Array:
        unit = points.cloud(len(self.variables), points.MARGIN)
        return self._rough_probes(np.vstack([from_unit(box, unit) for box in self._domains]))

    def cloud_with(self, *extra: Array) -> Array:
        """Many probes in float64, among which to look for suspects, and these points too."""
        return np.vstack([self._cloud, *(self._rough_probes(rows) for rows in extra if len(rows))])

    def _rough_probes(self, rows: Array) -> Array:
        values = self.truth.evaluate(rows)
        return np.column_stack([rows, values])[np.isfinite(values)]

    def suspects(self, rough: Array, differences: Array) -> list[Point]:
        """Of rough probes, the few where a difference looks largest or undefined."""
        with np.errstate(all="ignore"):
            shares = np.abs(differences) / np.maximum(np.abs(rough[:, -1]), float(self.size))
        undefined = np.flatnonzero(np.isnan(shares))
        visible = np.flatnonzero(shares > 1e-9)
        largest = visible[np.argsort(-shares[visible], kind="stable")[:3]]
        chosen = [*largest, *undefined[:: len(undefined) // 4 + 1]]
        return self.probes_at(rough[chosen, :-1]) if chosen else []

    @cached_property
    def enclosures(self) -> list[arb]:
        """At the few probes, every value that the truth takes as its decimals move."""
        if not self.program.decimals:
            return [probe[-1] for probe in self.few_probes]
        return enclose(self.program, self.few_probes, TRUTH_TOLERANCE, Budget(_STEPS))

    def _defined_probes(self, rows: Array, wanted: int) -> list[Point]:
        """Probes at these points, and at others if the truth is defined on only part of the box."""
        probes = self.probes_at(rows)
        for count in 512, 32768:
            if len(probes) >= 0.8 * wanted or (probes and all(v.integer for v in self.variables)):
                break
            more = points.typical_points(self.variables, points.spread(count, len(self.variables)))
            finite = np.isfinite(self.truth.evaluate(more))
            rows = np.vstack([rows, more[finite][: wanted - len(probes)], more[:8]])
            probes = self.probes_at(rows)
        if not probes:
            raise NowhereDefined("the truth has no real value at any point tried in the domain")
        return probes

    def _sizes(self, probes: list[Point]) -> tuple[arb, arb]:
        """The median magnitude, which no pole can inflate; and a lower one for steep laws."""
        quartile, median = _quartiles(probes)
        if median > _STEEP * quartile:  # then a few points give the median only roughly
            quartile, median = _quartiles(self._many_inside)
        return median, median.min(_STEEP * quartile).mid()

    def _points_beyond(self, count: int) -> Array:
        rows = points.typical_points(self.reach, points.spread(count, len(self.reach)))
        low, high = np.transpose(bounds(self.variables))
        rows = rows[((rows < low) | (rows > high)).any(axis=1)]
        nearest_first: Array = rows[np.argsort(np.abs(rows).max(axis=1), kind="stable")]
        return nearest_first

    def _faintest_detail(self, first: Array) -> float:
        """How many digits down lies the smallest term, function argument or range of the law."""
        digits = self._faintest_step(first[:6])
        if digits > 6:  # perhaps only at those points
            corners = points.corners(_CORNERS, len(self.variables), points.EDGE)
            digits = self._faintest_step(np.vstack([first, from_unit(self.variables, corners)]))
        for column, (low, high) in enumerate(bounds(self.variables)):
            if column in self.truth.variables and high > low:
                digits = max(digits, math.log10(max(-low, high)) - math.log10(high - low))
        return digits

    def _faintest_step(self, rows: Array) -> float:
        table = self.program.run(
            [tuple(map(arb, row)) for row in rows.tolist()], {}, Budget(_STEPS)
        )
        faintest = ONE
        for key, (node, operands) in self.program.steps.items():
            if node.op in ("add", "sub"):
                for operand in operands:
                    faintest = _lower_peak(faintest, table[operand], table[key])
            elif len(operands) == 1 and node.op not in _NOT_CURVED:
                faintest = _lower_peak(faintest, table[operands[0]], [ONE] * len(rows))
        return min(-float(faintest.log()) / math.log(10), 1e6)


def _lower_peak(faintest: arb, parts: list[arb], wholes: list[arb]) -> arb:
    """The largest share that a part has of its whole, if that is below `faintest`."""
    peak = ZERO
    for part, whole in zip(parts, wholes, strict=True):
        share = abs(part / whole)
        if share > 1e-3:
            return faintest
        if share > peak:
            peak = share.mid()
    return peak if ZERO < peak < faintest else faintest


def _quartiles(probes: list[Point]) -> tuple[arb, arb]:
    """The lower quartile and the median of the magnitudes that are not zero."""
    sizes = sorted(abs(probe[-1]).mid() for probe in probes if not probe[-1].is_zero()) or [ONE]
    return sizes[len(sizes) // 4], sizes[len(sizes) // 2]


def enclose(program: Program, probes: list[Point], tolerance: float, budget: Budget) -> list[arb]:
    """Balls that hold every value that the program takes as its decimals move."""
    constants = program.constants
    moving = {k: constants[k] * arb(1, n * tolerance) for k, n in program.decimals.items()}
    return program.run(probes, moving, budget)[program.root]


@lru_cache(maxsize=128)
def law_of(truth: Expression, variables: tuple[Variable, ...]) -> Law:
    return Law(truth, variables)


class Trial(NamedTuple):
    """One formula before the judge."""

    law: Law
    formula: Program
    tolerance: float
    budget: Budget
    witnesses: list[Point]
    """Probes that have told the formula from the law."""

    @property
    def as_written(self) -> Table:
        """The formula's steps at the law's few probes."""
        return self.formula.table_at(self.law.few_probes, self.budget)
