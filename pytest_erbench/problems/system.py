"""A dynamical system, and its trajectories."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..errors import ErbenchError
from ..formula.dialects import OF_SUITES
from ..formula.expression import Expression
from ..formula.parser import parse
from .domain import Array, Range, Variable

TIME = "t"
MOST_EVALUATIONS = 200_000
"""Of the rates, for one trajectory. A hundred turns of Lorenz's attractor take about 30,000."""
_TOLERANCE = 1e-10
_LARGEST_GROWTH = 1e12
_OUTLINE_TIMES = 1000
_DRAWS = 5

_INTEGRATING = threading.Lock()
"""Before SciPy 1.17, LSODA solves one problem at a time."""

Start = tuple[float, ...]


class NoTrajectory(ErbenchError):
    """The message says why, in words that can follow the system's name."""

    def __init__(self, message: str, evaluations: int) -> None:
        super().__init__(message)
        self.evaluations = evaluations


class Solution(NamedTuple):
    at: Callable[[Array], Array]
    """The states at these times, with a row for each."""
    evaluations: int


@dataclass(frozen=True)
class System:
    id: str
    states: tuple[str, ...]
    rates: tuple[str, ...]
    """Each state's derivative, as the suite writes it."""
    starts: tuple[Start, ...]
    time: Range

    @cached_property
    def laws(self) -> tuple[Expression, ...]:
        """The rates over the states, and then the time."""
        names = [*self.states, TIME]
        return tuple(parse(rate, names=names, dialect=OF_SUITES) for rate in self.rates)

    @property
    def is_driven(self) -> bool:
        """Whether a rate depends on the time, which is then the last column of the data."""
        return any(len(self.states) in law.variables for law in self.laws)

    def times(self, count: int) -> Array:
        return np.linspace(*self.time, count)

    def columns(self, times: Array, states: Array) -> Array:
        return np.column_stack([states, times]) if self.is_driven else states

    @cached_property
    def outline(self) -> Array:
        """The columns along the given starts' trajectories. Raises NoTrajectory."""
        times = self.times(_OUTLINE_TIMES)
        solved = map(self.solution, range(len(self.starts)))
        return np.vstack([self.columns(times, solution.at(times)) for solution in solved])

    def moves(self, state: int) -> bool:
        """Whether the state changes along some trajectory. Raises NoTrajectory."""
        return not all(map(_is_still, np.split(self.outline[:, state], len(self.starts))))

    def box(self) -> tuple[Variable, ...]:
        """Around the trajectories. Raises NoTrajectory."""
        ranges = map(_round_range, self.outline.T)
        states = (Variable(name, *ends) for name, ends in zip(self.states, ranges, strict=False))
        return (*states, Variable(TIME, *self.time)) if self.is_driven else tuple(states)

    def solution(self, number: int) -> Solution:
        """From a given start or, past those, from one between them. Raises NoTrajectory."""
        return _solution(self, number)


@lru_cache(maxsize=512)
def _solution(system: System, number: int) -> Solution:
    if number < len(system.starts):
        return integrate(system.laws, system.starts[number], system.time)
    corners = np.array(system.starts)
    if len(corners) == 1:
        corners = np.vstack([corners, system.outline[:, : len(system.states)].mean(axis=0)])
    rng = np.random.default_rng(number)
    *first, last = rng.uniform(corners.min(axis=0), corners.max(axis=0), (_DRAWS, len(corners.T)))
    for start in first:  # a pole may lie between two good starts
        with suppress(NoTrajectory):
            return integrate(system.laws, start, system.time)
    return integrate(system.laws, last, system.time)


def integrate(
    rates: Sequence[Expression],
    start: Start | Array,
    time: Range,
    tolerance: float = _TOLERANCE,
    most_evaluations: int = MOST_EVALUATIONS,
) -> Solution:
    """By LSODA, which also solves stiff systems. Raises NoTrajectory."""
    from scipy.integrate import solve_ivp

    sizes = np.abs(start)
    largest = _LARGEST_GROWTH * max(sizes.max(), 1)
    evaluations = 0

    def stop(what: str, t: float) -> NoTrajectory:
        origin = ", ".join(f"{value:g}" for value in start)
        return NoTrajectory(f"{what} at t = {t:.4g}, from the start [{origin}]", evaluations)

    def derivative(t: float, states: Array) -> list[float]:
        nonlocal evaluations
        evaluations += 1
        columns = [*states.tolist(), t]
        values = [rate.evaluate_columns(columns) for rate in rates]
        if max(map(abs, columns[:-1])) > largest:
            raise stop("blows up", t)
        if not all(map(math.isfinite, values)):
            raise stop("has a rate with no finite value", t)
        if evaluations > most_evaluations:
            raise stop(f"is too stiff or too fast for {most_evaluations:,} evaluations", t)
        return values

    # Each state is held to its own size, so that the units do not matter.
    least_error = 0.01 * tolerance * np.where(sizes > 0, sizes, min(sizes[sizes > 0], default=1))
    with _INTEGRATING, np.errstate(all="ignore"):
        solved = solve_ivp(
            derivative, time, start, "LSODA", dense_output=True, rtol=tolerance, atol=least_error
        )
    if not solved.success:
        raise stop("blows up or is too stiff", solved.t[-1])
    path = solved.sol
    return Solution(lambda times: np.ascontiguousarray(path(times).T), evaluations)


def _is_still(values: Array) -> bool:
    return bool(np.ptp(values) <= _TOLERANCE * np.abs(values).max())


def _round_range(values: Array) -> Range:
    """Rounded outwards, so that the last digits of a trajectory do not show."""
    low, high = float(values.min()), float(values.max())
    if _is_still(values):
        low, high = low - (abs(low) or 1) / 2, high + (abs(high) or 1) / 2
    digits = 1 - math.floor(math.log10(high - low))
    step = 10.0**-digits
    low, high = math.floor(low / step) * step, math.ceil(high / step) * step
    return round(low, digits), round(high, digits)
