"""One product of powers, by least squares on logarithms: a floor that does no search."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..least_squares import fit_terms


class PowerLaw:
    """A column that is ever zero or negative has no real powers, and is left out."""

    evaluations_ = 1

    def __init__(self, max_evaluations: int | None = None) -> None:
        """It fits one model, so it keeps within any budget."""

    def fit(self, X: Any, y: Any) -> PowerLaw:
        sign = 1.0 if np.median(y) >= 0 else -1.0
        rows = sign * y > 0
        self.columns_ = np.flatnonzero((X > 0).all(axis=0) & rows.any())
        self.powers_, self.factor_ = np.empty(0), 0.0
        if rows.any():
            logs = np.column_stack([np.log(X[rows][:, self.columns_]), np.ones(rows.sum())])
            slopes, _ = fit_terms(logs, np.log(sign * y[rows]))
            self.powers_, self.factor_ = slopes[:-1], sign * float(np.exp(slopes[-1]))
        return self

    def predict(self, X: Any) -> Any:
        with np.errstate(all="ignore"):
            return self.factor_ * np.prod(X[:, self.columns_] ** self.powers_, axis=1)

    def expression(self) -> str:
        powers = [f"x{i}**{float(power)!r}" for i, power in zip(self.columns_, self.powers_)]
        return "*".join([repr(self.factor_), *powers])
