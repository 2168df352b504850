"""Answers every case with its law, to prove that the truth scores 100%. Users cannot select it."""

from __future__ import annotations

import numpy as np

from ..problems.problem import Problem
from ..running.runner import FitResult
from .harness import Harness

_FACTOR = "1.000000000001"
"""The judge accepts the law's own text unseen. With this factor it must fit and examine it."""
_NEUTRAL_FACTOR = "0.5*2"
"""Changes no value. For a law so flat that `_FACTOR` is not small beside its variation."""
_FLAT = 1e-6
"""A law is flat if the middle half of its values spans less than this share of their size."""


class Oracle(Harness):
    def answer(self, problem: Problem, regressor: str) -> FitResult:
        data = problem.data
        low, high = np.quantile(data.test.y, [0.25, 0.75])
        factor = _NEUTRAL_FACTOR if high - low < _FLAT * abs(high) else _FACTOR
        formula = f"{factor}*({problem.case.equation.truth.text(data.column_names)})"
        held_out = [sample.y for sample in (data.test, data.extrapolation) if sample is not None]
        return FitResult("ok", formula, predicted=np.concatenate(held_out))
