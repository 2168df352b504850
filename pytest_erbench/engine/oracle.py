"""Answers every case with its law, to prove that the truth scores 100%. Users cannot select it."""

from __future__ import annotations

import numpy as np

from ..problems.problem import Problem
from ..running.runner import FitResult
from .bench import Bench

_FACTOR = "1.000000000001"
"""The judge accepts the law's own text unseen. With this factor it must fit and examine it."""


class Oracle(Bench):
    def answer(self, problem: Problem, regressor: str) -> FitResult:
        data = problem.data
        formula = f"{_FACTOR}*({problem.case.equation.truth.text(data.column_names)})"
        held_out = [sample.y for sample in (data.test, data.extrapolation) if sample is not None]
        return FitResult("ok", formula, predicted=np.concatenate(held_out))
