"""A truth on its domain, with all that can be worked out before a formula is seen.

A *probe* is a point where the law is defined, in balls, with the law's value as its last item.
A *cloud* is an array of many such rows in float64.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache
from operator import mul

import numpy as np
from flint import arb

from ..formula.expression import Expression
from ..problems.domain import Array, Variable, bounds, from_unit
from . import digits, points
from .balls import ZERO
from .guards import readings
from .program import Constants, Point, Program
from .size import Size, quartile_and_median
from .surfaces import Landmarks, is_tame, landmarks
from .work import Budget, Undecided, are_sharp, precision, rounding_level

FEW_PROBES = 8
_PROBES = 24
_MANY_PROBES = 160
_FEW_BEYOND = 3
_SMALL_SCALE_CLOUD = 256
_FINEST_SCALE = 1e-3
_FURTHER_TRIES = 512, 32768
"""How many points are searched in turn, if the law is defined on only a part of its box."""
_ENOUGH_PROBES = 0.8
_STEEP = 100
"""A law is steep if its median magnitude is over this many times its lower quartile."""
_FLOAT_ERROR = 1e-9
"""A smaller relative difference in float64 may be mere rounding."""
_SUSPECTS = 4
_STEPS = 20_000_000


class NowhereDefined(Undecided):
    """The truth has no real value at any point that was tried."""


class Law:
    def __init__(self, truth: Expression, variables: tuple[Variable, ...]) -> None:
        self.variables = variables
        self.reach = points.extended(variables)
        """The domain with its integer ranges carried on."""
        self.is_discrete = any(variable.integer for variable in variables)
        self.truth = readings(truth, variables)[0]
        self.program = Program.of(self.truth)
        rows = points.typical_points(variables, points.spread(_PROBES, len(variables)))
        faintest = digits.faintest_detail(self.program, variables, rows, Budget(_STEPS))
        self.bits, self.is_too_faint = digits.bits_for(faintest), digits.is_too_faint(faintest)
        with precision(self.bits):
            self.inside = self._defined_probes(rows, _PROBES)
            self.magnitude, self.low_magnitude = self._magnitudes()
            beyond = self._probes_beyond(_PROBES)
        self.probes = self.inside + beyond
        self.few_inside = self.few_probes = self.inside[:FEW_PROBES]
        if beyond:
            self.few_probes = self.inside[: FEW_PROBES - _FEW_BEYOND] + beyond[:_FEW_BEYOND]

    def probes_at(self, rows: Array) -> list[Point]:
        distinct = dict.fromkeys(map(tuple, rows[np.isfinite(rows).all(axis=1)].tolist()))
        return self.probes_from([tuple(map(arb, row)) for row in distinct])

    def probes_from(self, places: Sequence[Point]) -> list[Point]:
        """Probes at those of the places where the law is defined."""
        if not places:
            return []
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

    @cached_property
    def many_probes(self) -> list[Point]:
        """More than any fit uses, so that no formula passes by interpolation."""
        return self._many_inside + self._probes_beyond(_MANY_PROBES)

    @cached_property
    def rim(self) -> list[Point]:
        """Probes in the corners, and at the small scales of wide ranges."""
        rows = [from_unit(box, points.few_corners(len(box))) for box in self._boxes]
        small = points.small_scale_points(self.variables, FEW_PROBES, from_zero=_FINEST_SCALE)
        return self.probes_at(np.vstack([*rows, small]))

    def cloud_at(self, rows: Array) -> Array:
        if not len(rows):
            return np.empty((0, len(self.variables) + 1))
        values = self.truth.evaluate(rows)
        cloud, defined = np.vstack([rows.T, values]).T, np.isfinite(values)
        return cloud if defined.all() else cloud[defined]

    @cached_property
    def clouds(self) -> list[Array]:
        """An even sample of the domain and, if it has wide ranges, one of all their scales."""
        even = from_unit(self.variables, points.spread(points.CLOUD, len(self.variables)))
        small = points.small_scale_points(self.variables, _SMALL_SCALE_CLOUD, from_zero=1.0)
        return [self.cloud_at(rows) for rows in (even, small) if len(rows)]

    @cached_property
    def outskirts(self) -> Array:
        """A cloud of the corners, and of the integer ranges carried on."""
        columns = len(self.variables)
        rows = [from_unit(box, points.all_corners(columns, points.MARGIN)) for box in self._boxes]
        if self.reach != self.variables:
            rows.append(from_unit(self.reach, points.spread(points.CLOUD, columns)))
        return self.cloud_at(np.vstack(rows))

    @cached_property
    def end_scales(self) -> list[Array]:
        """A cloud at each end of a wide range that an even sample all but misses."""
        return list(map(self.cloud_at, points.end_scale_points(self.variables)))

    def suspects(self, cloud: Array, differences: Array) -> list[Point]:
        """Probes at the few rows where a difference looks largest, or undefined."""
        with np.errstate(all="ignore"):
            shares = np.abs(differences) / np.maximum(np.abs(cloud[:, -1]), float(self.magnitude))
        undefined = np.flatnonzero(np.isnan(shares))
        visible = np.flatnonzero(shares > _FLOAT_ERROR)
        largest = visible[np.argsort(-shares[visible], kind="stable")[:_SUSPECTS]]
        chosen = [*largest, *undefined[:: len(undefined) // _SUSPECTS + 1]]
        return self.probes_at(cloud[chosen, :-1]) if chosen else []

    def magnitude_at(self, probe: Point) -> arb:
        """What a fit's residual is measured against."""
        return abs(probe[-1]).max(self.magnitude).mid()

    def size_at(self, probe: Point) -> arb:
        """What the definition's terms and distances are measured against."""
        return self.size.at(probe[-1])

    @cached_property
    def size(self) -> Size:
        if self.suits_floats:
            return Size.of_floats(self.clouds[0][:, -1])
        return Size.of_balls([probe[-1] for probe in self._many_inside])

    @cached_property
    def suits_floats(self) -> bool:
        """Whether float64 gets the law and its variation right."""
        probes = np.array([list(map(float, probe)) for probe in self.few_inside])
        values = probes[:, -1]
        with np.errstate(all="ignore"):
            errors, spread = np.abs(self.truth.evaluate(probes) - values), np.ptp(values)
        is_sharp = (errors <= _FLOAT_ERROR * np.minimum(np.abs(values), spread)).all()
        varies = _FLOAT_ERROR * float(self.magnitude) < spread < np.inf
        return bool(is_sharp and varies and len(self.clouds[0]) >= _PROBES)

    @cached_property
    def few_weights(self) -> list[arb]:
        """One over the size, at the few probes."""
        return [1 / self.size_at(probe) for probe in self.few_probes]

    @cached_property
    def term_effects(self) -> list[list[arb]]:
        return self.effects(self.program, {}, Budget(_STEPS))

    def effects(self, program: Program, changed: Constants, budget: Budget) -> list[list[arb]]:
        """For each term, its first-order effect at the few probes, as a share of the size."""
        table = program.run(self.few_probes, changed, budget)
        slopes = program.slopes(table, program.terms, self.few_weights, budget)
        return [list(map(mul, slopes[key], table[key])) for key in program.terms]

    @cached_property
    def landmarks(self) -> Landmarks:
        return landmarks(self.truth, self.reach, Budget(_STEPS))

    @cached_property
    def is_tame(self) -> bool:
        return is_tame(self.program, self.variables)

    def lacks_pieces_of(self, formula: Program, budget: Budget) -> bool:
        """Whether the formula switches somewhere in the domain, and the law nowhere."""
        if not formula.may_switch or self.landmarks.has_pieces:
            return False
        return landmarks(formula.expression(), self.reach, budget).has_pieces

    def lacks_variables(self, columns: frozenset[int]) -> bool:
        """Whether these columns leave out one on which the law depends."""
        return not columns >= self.truth.variables and not columns >= self._active_variables

    @cached_property
    def _active_variables(self) -> frozenset[int]:
        """The columns on which the truth is seen to depend; one that occurs may cancel."""
        if any(variable.tie for variable in self.variables):
            return frozenset()  # Moving one column alone could leave the domain.
        first, last = self.probes[0], self.probes[-1]
        moved = {c: [*first[:c], last[c], *first[c + 1 : -1]] for c in self.truth.variables}
        with precision(self.bits):
            values = self.program.run(list(moved.values()), {}, Budget(_STEPS))[self.program.root]
        return frozenset(
            column
            for column, value in zip(moved, values, strict=True)
            if value.is_finite() and not value.overlaps(first[-1])
        )

    @property
    def _boxes(self) -> list[tuple[Variable, ...]]:
        return [self.variables] if self.reach == self.variables else [self.variables, self.reach]

    @cached_property
    def _many_inside(self) -> list[Point]:
        unit = points.spread(_MANY_PROBES, len(self.variables))
        return self._defined_probes(points.typical_points(self.variables, unit), _MANY_PROBES)

    def _defined_probes(self, rows: Array, wanted: int) -> list[Point]:
        """Probes at these points, and at others if the truth is defined on only part of the box."""
        probes = self.probes_at(rows)
        is_finite_set = all(variable.integer for variable in self.variables)
        for count in _FURTHER_TRIES:
            if len(probes) >= _ENOUGH_PROBES * wanted or (probes and is_finite_set):
                break
            more = points.typical_points(self.variables, points.spread(count, len(self.variables)))
            finite = np.isfinite(self.truth.evaluate(more))
            rows = np.vstack([rows, more[finite][: wanted - len(probes)], more[:FEW_PROBES]])
            probes = self.probes_at(rows)
        if not probes:
            raise NowhereDefined("the truth has no real value at any point tried in the domain")
        return probes

    def _magnitudes(self) -> tuple[arb, arb]:
        """The median magnitude, which no pole can inflate, and a lower one for steep laws."""
        quartile, median = quartile_and_median([probe[-1] for probe in self.inside])
        if median > _STEEP * quartile:  # Then a few points give the median only roughly.
            quartile, median = quartile_and_median([probe[-1] for probe in self._many_inside])
        return median, median.min(_STEEP * quartile).mid()

    def _probes_beyond(self, count: int) -> list[Point]:
        """Probes past the ends of the integer ranges, the nearest first."""
        if self.reach == self.variables:
            return []
        rows = points.typical_points(self.reach, points.spread(count, len(self.reach)))
        low, high = np.transpose(bounds(self.variables))
        rows = rows[((rows < low) | (rows > high)).any(axis=1)]
        return self.probes_at(rows[np.argsort(np.abs(rows).max(axis=1), kind="stable")])


@lru_cache(maxsize=128)
def law_of(truth: Expression, variables: tuple[Variable, ...]) -> Law:
    return Law(truth, variables)
