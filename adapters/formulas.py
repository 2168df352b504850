"""What the regressors that hold a parsed formula share."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pytest_erbench.adapting import Expression

from .least_squares import magnitudes


def fit_quality(y: Any, predicted: Any) -> float:
    """R² in any units; minus infinity unless every prediction is finite."""
    size = magnitudes(y)
    with np.errstate(all="ignore"):
        error = np.mean(np.square(predicted / size - y / size))
        r2 = 1 - error / np.var(y / size) if error else 1.0
    return float(r2) if np.isfinite(r2) else -math.inf


def training_r2(formula: Expression, X: Any, y: Any) -> float:
    return fit_quality(y, formula.evaluate(X))


def subtrees(formula: Expression) -> list[range]:
    """For each node, the positions of its subtree on the tape."""
    spans: list[range] = []
    for position, operands in enumerate(formula.operands):
        spans.append(range(spans[operands[0]].start if operands else position, position + 1))
    return spans
