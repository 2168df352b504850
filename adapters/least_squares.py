"""Weighted sums of terms, for the built-in regressors."""

from __future__ import annotations

from typing import Any, Iterable

import numpy as np


def magnitudes(columns: Any) -> Any:
    """The largest absolute value of each column, or 1 for a column of zeros."""
    largest = np.abs(columns).max(axis=0)
    return np.where(largest > 0, largest, 1.0)


def fit_terms(columns: Any, y: Any) -> tuple[Any, Any]:
    """Least-squares coefficients and residuals. Scaling keeps columns in any units alike."""
    scales, size = magnitudes(columns), magnitudes(y)
    coefficients = np.linalg.lstsq(columns / scales, y / size, rcond=None)[0] * size / scales
    return coefficients, y - columns @ coefficients


def sum_text(coefficients: Iterable[float], terms: Iterable[str]) -> str:
    """The sum at full precision. An empty term is the constant."""
    parts = [
        f"{float(coefficient)!r}*{term}" if term else repr(float(coefficient))
        for coefficient, term in zip(coefficients, terms)
    ]
    return " + ".join(parts).replace("+ -", "- ") or "0"
