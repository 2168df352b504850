"""A truth on its domain, with all that can be worked out before a formula is seen.

A *probe* is a point where the law is defined, in balls, with the law's value as its last item.
A *sample* is an array of many such rows in float64.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from operator import mul
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from ...formula.expression import Expression
from ...problems.domain import Array, Variable, bounds
from . import points
from .balls import ONE, ZERO
from .graph import Constants, Graph, Point
from .guards import guard_variants
from .limits import BASE_BITS, Undecided, WorkLimit, are_accurate, precision, rounding_level
from .switches import SwitchPoints, is_smooth, switch_points

FEW_PROBES = 8
_PROBES = 24
_MANY_PROBES = 160
_FEW_BEYOND = 3
_SMALL_SCALE_POINTS = 256
_FINEST_SCALE = 1e-3
_FURTHER_TRIES = 512, 32768
"""How many points are searched in turn, if the law is defined on only a part of its box."""
_ENOUGH_PROBES = 0.8
_STEEP = 100
"""A law is steep if its median magnitude is over this many times its lower quartile."""
_FLOAT_ERROR = 1e-9
"""A smaller relative difference in float64 may be mere rounding."""
_WORST_ROWS = 4
_STEPS = 20_000_000
_CLIPPED = 0.01
"""The share of values at each end that the variation leaves out, so that no pole inflates it."""

_MOST_BITS = 3584
_BITS_PER_DIGIT = 64
"""Each term of a series in 10**-n gains n digits, and ten terms must not pass as exact."""
_FREE_DIGITS = 3
"""The base precision covers details down to this many digits."""
_VISIBLE_DIGITS = 0.2 * _MOST_BITS
_FIRST_POINTS = 6
_DOUBTFUL_DIGITS = 6
_NOT_CURVED = frozenset({"add", "sub", "mul", "div", "pow", "neg", "abs", "sqrt", "log"})


class NowhereDefined(Undecided):
    """The truth has no real value at any point that was tried."""


class Law:
    def __init__(self, truth: Expression, variables: tuple[Variable, ...]) -> None:
        self.variables = variables
        self.extended = points.extended(variables)
        """The domain with its integer ranges carried on."""
        self.is_discrete = any(variable.integer for variable in variables)
        self.truth = guard_variants(truth, variables)[0]
        self.graph = Graph.of(self.truth)
        rows = points.typical_points(variables, _PROBES)
        digits = _digits_of_detail(self.graph, variables, rows, WorkLimit(_STEPS))
        extra_bits = _BITS_PER_DIGIT * max(0, math.ceil(digits) - _FREE_DIGITS)
        self.bits = min(BASE_BITS + extra_bits, _MOST_BITS)
        """Enough precision that the law's smallest detail cannot pass for rounding."""
        self.has_tiny_term = digits > _VISIBLE_DIGITS
        """Whether it has a term so small that no comparison would notice its absence."""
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
        values = self.graph.values(places, {}, WorkLimit(_STEPS))
        if are_accurate(values):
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
    def corner_probes(self) -> list[Point]:
        """Probes in the corners, and at the small scales of wide ranges."""
        rows = [points.few_corners(box) for box in self._boxes]
        small = points.small_scale_points(self.variables, FEW_PROBES, from_zero=_FINEST_SCALE)
        return self.probes_at(np.vstack([*rows, small]))

    def sample_at(self, rows: Array) -> Array:
        if not len(rows):
            return np.empty((0, len(self.variables) + 1))
        values = self.truth.evaluate(rows)
        sample, defined = np.vstack([rows.T, values]).T, np.isfinite(values)
        return sample if defined.all() else sample[defined]

    @cached_property
    def samples(self) -> list[Array]:
        """An even sample of the domain and, if it has wide ranges, one of all their scales."""
        even = points.even_points(self.variables, points.SAMPLE_SIZE)
        small = points.small_scale_points(self.variables, _SMALL_SCALE_POINTS, from_zero=1.0)
        return [self.sample_at(rows) for rows in (even, small) if len(rows)]

    @cached_property
    def outer_sample(self) -> Array:
        """A sample of the corners, and of the integer ranges carried on."""
        rows = [points.all_corners(box) for box in self._boxes]
        if self.extended != self.variables:
            rows.append(points.even_points(self.extended, points.SAMPLE_SIZE))
        return self.sample_at(np.vstack(rows))

    @cached_property
    def end_samples(self) -> list[Array]:
        """A sample at each end of a wide range that an even sample all but misses."""
        return list(map(self.sample_at, points.end_scale_points(self.variables)))

    def worst_probes(self, sample: Array, differences: Array) -> list[Point]:
        """Probes at the few rows where a difference looks largest, or undefined."""
        with np.errstate(all="ignore"):
            shares = np.abs(differences) / np.maximum(np.abs(sample[:, -1]), float(self.magnitude))
        undefined = np.flatnonzero(np.isnan(shares))
        visible = np.flatnonzero(shares > _FLOAT_ERROR)
        largest = visible[np.argsort(-shares[visible], kind="stable")[:_WORST_ROWS]]
        chosen = [*largest, *undefined[:: len(undefined) // _WORST_ROWS + 1]]
        return self.probes_at(sample[chosen, :-1]) if chosen else []

    def magnitude_at(self, probe: Point) -> arb:
        """What a fit's residual is measured against."""
        return abs(probe[-1]).max(self.magnitude).mid()

    def size_at(self, probe: Point) -> arb:
        """What the definition's terms and distances are measured against."""
        return self.size.at(probe[-1])

    @cached_property
    def size(self) -> Size:
        if self.float64_suffices:
            return Size.of_floats(self.samples[0][:, -1])
        return Size.of_balls([probe[-1] for probe in self._many_inside])

    @cached_property
    def float64_suffices(self) -> bool:
        """Whether float64 gets the law and its variation right."""
        probes = np.array([list(map(float, probe)) for probe in self.few_inside])
        values = probes[:, -1]
        with np.errstate(all="ignore"):
            errors, variation = np.abs(self.truth.evaluate(probes) - values), np.ptp(values)
        is_accurate = (errors <= _FLOAT_ERROR * np.minimum(np.abs(values), variation)).all()
        varies = _FLOAT_ERROR * float(self.magnitude) < variation < np.inf
        return bool(is_accurate and varies and len(self.samples[0]) >= _PROBES)

    @cached_property
    def few_weights(self) -> list[arb]:
        """One over the size, at the few probes."""
        return [1 / self.size_at(probe) for probe in self.few_probes]

    @cached_property
    def term_effects(self) -> list[list[arb]]:
        return self.effects(self.graph, {}, WorkLimit(_STEPS))

    def effects(self, graph: Graph, changed: Constants, work: WorkLimit) -> list[list[arb]]:
        """For each term, its first-order effect at the few probes, as a share of the size."""
        table = graph.run(self.few_probes, changed, work)
        slopes = graph.slopes(table, graph.terms, self.few_weights, work)
        return [list(map(mul, slopes[key], table[key])) for key in graph.terms]

    @cached_property
    def switch_points(self) -> SwitchPoints:
        return switch_points(self.truth, self.extended, WorkLimit(_STEPS))

    @cached_property
    def is_smooth(self) -> bool:
        return is_smooth(self.graph, self.variables)

    def lacks_pieces_of(self, formula: Graph, work: WorkLimit) -> bool:
        """Whether the formula switches somewhere in the domain, and the law nowhere."""
        if not formula.may_switch or self.switch_points.has_pieces:
            return False
        return switch_points(formula.expression(), self.extended, work).has_pieces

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
            values = self.graph.run(list(moved.values()), {}, WorkLimit(_STEPS))[self.graph.root]
        return frozenset(
            column
            for column, value in zip(moved, values, strict=True)
            if value.is_finite() and not value.overlaps(first[-1])
        )

    @property
    def _boxes(self) -> list[tuple[Variable, ...]]:
        return list(dict.fromkeys([self.variables, self.extended]))

    @cached_property
    def _many_inside(self) -> list[Point]:
        rows = points.typical_points(self.variables, _MANY_PROBES)
        return self._defined_probes(rows, _MANY_PROBES)

    def _defined_probes(self, rows: Array, wanted: int) -> list[Point]:
        """Probes at these points, and at others if the truth is defined on only part of the box."""
        probes = self.probes_at(rows)
        is_finite_set = all(variable.integer for variable in self.variables)
        for count in _FURTHER_TRIES:
            if len(probes) >= _ENOUGH_PROBES * wanted or (probes and is_finite_set):
                break
            more = points.typical_points(self.variables, count)
            finite = np.isfinite(self.truth.evaluate(more))
            rows = np.vstack([rows, more[finite][: wanted - len(probes)], more[:FEW_PROBES]])
            probes = self.probes_at(rows)
        if not probes:
            raise NowhereDefined("the truth has no real value at any point tried in the domain")
        return probes

    def _magnitudes(self) -> tuple[arb, arb]:
        """The median magnitude, which no pole can inflate, and a lower one for steep laws."""
        quartile, median = _quartile_and_median([probe[-1] for probe in self.inside])
        if median > _STEEP * quartile:  # Then a few points give the median only roughly.
            quartile, median = _quartile_and_median([probe[-1] for probe in self._many_inside])
        return median, median.min(_STEEP * quartile).mid()

    def _probes_beyond(self, count: int) -> list[Point]:
        """Probes past the ends of the integer ranges, the nearest first."""
        if self.extended == self.variables:
            return []
        rows = points.typical_points(self.extended, count)
        low, high = np.transpose(bounds(self.variables))
        rows = rows[((rows < low) | (rows > high)).any(axis=1)]
        return self.probes_at(rows[np.argsort(np.abs(rows).max(axis=1), kind="stable")])


@lru_cache(maxsize=128)
def law_of(truth: Expression, variables: tuple[Variable, ...]) -> Law:
    return Law(truth, variables)


class Size(NamedTuple):
    """The smaller of the law's magnitude and its variation. Each is larger where the law is."""

    magnitude: arb
    """The median of the absolute values."""
    centre: arb
    """The median."""
    variation: arb
    """The range of the values; the magnitude, if the law is constant."""

    @classmethod
    def of_balls(cls, values: list[arb]) -> Size:
        ordered = sorted(value.mid() for value in values)
        return cls._of(_quartile_and_median(values)[1], *_low_middle_high(ordered))

    @classmethod
    def of_floats(cls, values: Array) -> Size:
        magnitudes = np.sort(np.abs(values[values != 0]))
        magnitude = magnitudes[len(magnitudes) // 2] if len(magnitudes) else 1.0
        return cls._of(arb(magnitude), *map(arb, _low_middle_high(np.sort(values))))

    @classmethod
    def _of(cls, magnitude: arb, low: arb, centre: arb, high: arb) -> Size:
        varies = high - low > rounding_level() * magnitude
        return cls(magnitude, centre, (high - low).mid() if varies else magnitude)

    def at(self, value: arb) -> arb:
        """The size where the law has this value."""
        magnitude = abs(value).max(self.magnitude)
        return magnitude.min(abs(value - self.centre).max(self.variation)).mid()

    def at_each(self, values: Array) -> Array:
        magnitudes = np.maximum(np.abs(values), float(self.magnitude))
        variations = np.maximum(np.abs(values - float(self.centre)), float(self.variation))
        sizes: Array = np.minimum(magnitudes, variations)
        return sizes


def _low_middle_high(ordered: Any) -> tuple[Any, Any, Any]:
    clipped = int(_CLIPPED * len(ordered))
    return ordered[clipped], ordered[len(ordered) // 2], ordered[-clipped - 1]


def _quartile_and_median(values: list[arb]) -> tuple[arb, arb]:
    """The lower quartile and the median of the magnitudes that are not zero."""
    sizes = sorted(abs(value).mid() for value in values if not value.is_zero()) or [ONE]
    return sizes[len(sizes) // 4], sizes[len(sizes) // 2]


def _digits_of_detail(
    law: Graph, variables: tuple[Variable, ...], rows: Array, work: WorkLimit
) -> float:
    """How many digits down lies the smallest term, function argument or range of the law."""
    with precision(BASE_BITS):
        digits = _digits_of_steps(law, rows[:_FIRST_POINTS].tolist(), work)
        if digits > _DOUBTFUL_DIGITS:  # It may be tiny only at those points.
            corners = points.few_corners(variables)
            digits = _digits_of_steps(law, rows.tolist() + corners.tolist(), work)
    for column, (low, high) in enumerate(bounds(variables)):
        if column in law.variables and high > low:
            digits = max(digits, math.log10(max(-low, high)) - math.log10(high - low))
    return digits


def _digits_of_steps(law: Graph, rows: list[list[float]], work: WorkLimit) -> float:
    if all(node.op in _NOT_CURVED - {"add", "sub"} or not of for node, of in law.steps.values()):
        return 0.0
    table = law.run([tuple(map(arb, row)) for row in rows], {}, work)
    smallest = ONE
    for key, (node, operands) in law.steps.items():
        if node.op in ("add", "sub"):
            for operand in operands:
                smallest = _lower_peak(smallest, table[operand], table[key])
        elif len(operands) == 1 and node.op not in _NOT_CURVED:
            smallest = _lower_peak(smallest, table[operands[0]], [ONE] * len(rows))
    return min(-float(smallest.log()) / math.log(10), 2 * _VISIBLE_DIGITS)


def _lower_peak(smallest: arb, parts: list[arb], wholes: list[arb]) -> arb:
    """The largest share that a part has of its whole, if that is below `smallest`."""
    peak = ZERO
    for part, whole in zip(parts, wholes, strict=True):
        share = abs(part / whole)
        if share > 10.0**-_FREE_DIGITS:
            return smallest
        if share > peak:
            peak = share.mid()
    return peak if ZERO < peak < smallest else smallest
