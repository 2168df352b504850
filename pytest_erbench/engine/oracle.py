"""Answers every case with its law, to prove that the truth scores 100%. Users cannot select it."""

from __future__ import annotations

import numpy as np

from ..problems.problem import Problem
from ..running.runner import FitResult
from .bench import Bench


class Oracle(Bench):
    def answer(self, problem: Problem, regressor: str) -> FitResult:
        data = problem.data
        formula = problem.case.equation.truth.text(data.column_names)
        held_out = [sample.y for sample in (data.test, data.extrapolation) if sample is not None]
        return FitResult("ok", formula, predicted=np.concatenate(held_out))
