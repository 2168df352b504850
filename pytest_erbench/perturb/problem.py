"""A case's data, and the changes that are made to them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..formula.expression import Expression
from ..formula.parser import parse
from ..problems.case import Case
from ..problems.conditions import Axis
from ..problems.domain import Array
from ..problems.rescaling import Rescaling
from ..problems.sampling import CaseData, Infeasible, Sample, is_constant

_ROUND_TRIP = 1e-9
"""The most that new units may blur a target in float64, as a share of its size."""


@dataclass(frozen=True)
class Problem:
    case: Case
    axes: Mapping[str, Axis]
    data: CaseData
    """Still in the law's own units."""
    rescaling: Rescaling = field(default_factory=Rescaling)
    noise: float = 0.0
    """The joint level of the noise that perturbations have added."""

    @cached_property
    def given(self) -> CaseData:
        """The data as the regressor gets them."""
        return each_sample(
            self.data, lambda sample: self.rescaling.convert(sample, self.data.columns)
        )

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

    def check_fair(self, clean: Problem) -> None:
        """Raises Infeasible if the changes to `clean` leave a problem that no method can solve."""
        if is_constant(self.data.train.y):
            raise Infeasible("it makes the target constant")
        if frozen := self._constant_variables() - clean._constant_variables():
            raise Infeasible(f"it makes x{min(frozen)} constant")
        if self.rescaling != clean.rescaling and not self._survives_float64():
            raise Infeasible("float64 cannot hold the data in those units without loss")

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
