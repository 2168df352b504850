"""A problem: a case with its data. A perturbation turns one problem into another."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..formula.expression import Expression
from ..formula.parser import parse
from .case import Case
from .conditions import Axis, noise_level
from .domain import Array
from .observation import Trajectory
from .rescaling import Rescaling
from .sampling import CaseData, Infeasible, Sample, is_constant

NO_EXTRAPOLATION = "the law is not defined outside the training range"
_ROUND_TRIP = 1e-9
"""The most that new units may blur a target in float64, as a share of its size."""


@dataclass(frozen=True)
class Problem:
    case: Case
    axes: Mapping[str, Axis]
    data: CaseData
    """Still in the law's own units."""
    rescaling: Rescaling = field(default_factory=Rescaling)
    added_noise: float = 0.0
    """The joint level of the noise that perturbations have added."""

    @cached_property
    def given(self) -> CaseData:
        """The data as the regressor gets them."""
        if self.rescaling == Rescaling():
            return self.data
        return each_sample(
            self.data, lambda sample: self.rescaling.convert(sample, self.data.columns)
        )

    @cached_property
    def probe(self) -> Array:
        """Where `predict` is asked: the test inputs, then the extrapolation inputs."""
        test, beyond = self.given.test, self.given.extrapolation
        return test.X if beyond is None else np.concatenate([test.X, beyond.X])

    @property
    def state(self) -> int | None:
        """For a system, the column whose rate is wanted."""
        equation = self.case.equation
        return self.data.columns.index(equation.state) if equation.system else None

    @property
    def trajectories(self) -> list[Trajectory] | None:
        """For a system, copies of the given rows by trajectory, without the column of the time."""
        equation, times = self.case.equation, self.data.times
        if equation.system is None:
            return None
        # A rate that is scaled apart from its state is a rate in another unit of time.
        unit = float(self.rescaling.factors.get(equation.state, 1) / self.rescaling.target)
        rows = np.split(self.given.train.X[:, : len(equation.system.states)], len(times))
        return [Trajectory(t * unit, states.copy()) for t, states in zip(times, rows, strict=True)]

    @property
    def noise(self) -> float:
        return math.hypot(noise_level(self.case.condition, self.axes), self.added_noise)

    @property
    def hinted_names(self) -> list[str]:
        """A name for each column, for a regressor that is given hints."""
        names = self.case.equation.names
        unused = (name for n in itertools.count(1) if (name := f"u{n}") not in names)
        return [next(unused) if v is None else names[v] for v in self.data.columns]

    @cached_property
    def truth(self) -> Expression:
        """The law that the given data follow, over their columns."""
        return self._over_columns(self.rescaling.converted_law(self.case.equation.truth))

    @cached_property
    def plain_truth(self) -> Expression:
        """The law over the columns of `data`."""
        return self._over_columns(self.case.equation.truth)

    def _over_columns(self, law: Expression) -> Expression:
        held = enumerate(self.data.columns)
        return law.substitute({v: parse(f"x{column}") for column, v in held if v is not None})

    def with_training(self, X: Array, y: Array) -> Problem:
        return replace(self, data=replace(self.data, train=Sample(X, y)))

    def with_columns(self, order: Sequence[int]) -> Problem:
        """The same problem, whose column i is this one's column `order[i]`."""
        data = self.data
        spare = (column for column, variable in enumerate(data.columns) if variable is None)
        sources = dict(zip(spare, data.decoys, strict=True))
        moved = replace(
            each_sample(data, lambda s: Sample(np.ascontiguousarray(s.X[:, order]), s.y)),
            columns=[data.columns[column] for column in order],
            decoys=[sources[column] for column in order if column in sources],
        )
        return replace(self, data=moved)

    def check_fair(self, clean: Problem) -> None:
        """Raises Infeasible if the changes to `clean` leave a problem that no method can solve."""
        if is_constant(self.data.train.y):
            raise Infeasible("it makes the target constant")
        if frozen := self._constant_variables() - clean._constant_variables():
            raise Infeasible(f"it makes x{min(frozen)} constant")
        if self.rescaling != clean.rescaling and not self._survives_float64():
            raise Infeasible("float64 cannot hold the data in those units without loss")
        if not self._keeps_time():
            raise Infeasible("it reverses the time, or changes it where the rates depend on it")

    def _keeps_time(self) -> bool:
        system = self.case.equation.system
        if system is None:
            return True
        times = [each.times for each in self.trajectories or ()]
        if system.is_driven:
            return np.array_equal(np.hstack(times), self.given.train.X[:, -1])
        return bool(times[0][0] < times[0][-1])

    def _constant_variables(self) -> set[int]:
        columns = zip(self.data.columns, self.data.train.X.T, strict=True)
        return {v for v, values in columns if v is not None and is_constant(values)}

    def _survives_float64(self) -> bool:
        X, y = self.given.train
        if not (np.isfinite(X).all() and np.isfinite(y).all()):
            return False
        before = self.plain_truth.evaluate(self.data.train.X)
        with np.errstate(all="ignore"):
            blur = np.abs(self.truth.evaluate(X) / float(self.rescaling.target) - before)
        defined = np.isfinite(before)
        return bool((blur[defined] <= _ROUND_TRIP * sizes(before[defined])).all())


def sizes(y: Array) -> Array:
    """What an error is measured against: each value, or the typical one where that is larger."""
    magnitudes = np.abs(y)
    typical = np.median(magnitudes[magnitudes > 0]) if magnitudes.any() else 1.0
    return np.maximum(magnitudes, typical)


def each_sample(data: CaseData, change: Callable[[Sample], Sample]) -> CaseData:
    train, test = change(data.train), change(data.test)
    far = None if data.extrapolation is None else change(data.extrapolation)
    return replace(data, train=train, test=test, extrapolation=far)
