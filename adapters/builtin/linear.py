"""Ordinary least squares: the floor that every method should beat."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..least_squares import fit_terms, sum_text


class Linear:
    evaluations_ = 1

    def __init__(self, max_evaluations: int | None = None) -> None:
        """It fits one model, so it keeps within any budget."""

    def fit(self, X: Any, y: Any) -> Linear:
        self.coefficients_, _ = fit_terms(np.column_stack([X, np.ones(len(X))]), y)
        return self

    def expression(self) -> str:
        names = [f"x{column}" for column in range(len(self.coefficients_) - 1)]
        return sum_text(self.coefficients_, [*names, ""])

    def predict(self, X: Any) -> Any:
        return X @ self.coefficients_[:-1] + self.coefficients_[-1]
