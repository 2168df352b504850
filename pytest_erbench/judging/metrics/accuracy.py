"""How close predictions are to their targets, at any magnitude."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from ...problems.domain import Array

_SAFE_EXPONENT = 60
_WORST = 1e300  # JSON has no infinity, and a dreadful fit is not a missing one


def r_squared(y: ArrayLike, predicted: ArrayLike) -> float | None:
    """None if y is constant, or unless there is one finite prediction for each target."""
    pair = _finite_pair(y, predicted)
    if pair is None or (low := pair[0].min()) == (high := pair[0].max()):
        return None
    # Squares of targets near 1e+200 or 1e-200 leave float64; a power of two scales them exactly.
    exponent = math.frexp(max(-low, high))[1]
    with np.errstate(all="ignore"):
        targets, predictions = np.ldexp(pair, -exponent) if abs(exponent) > _SAFE_EXPONENT else pair
        unexplained = np.square(targets - predictions).sum()
        total = np.square(targets - targets.sum() / len(targets)).sum()
        return max(float(1 - unexplained / total), -_WORST)


def relative_error(y: ArrayLike, predicted: ArrayLike) -> float | None:
    """The median of |predicted - y| / |y| where y is not zero; None as for `r_squared`."""
    pair = _finite_pair(y, predicted)
    if pair is None or not pair[0].any():
        return None
    targets, predictions = pair[:, pair[0] != 0]
    with np.errstate(all="ignore"):
        errors = np.sort(np.minimum(np.abs(predictions / targets - 1), _WORST))
    return float(errors[len(errors) // 2] + errors[(len(errors) - 1) // 2]) / 2


def _finite_pair(y: ArrayLike, predicted: ArrayLike) -> Array | None:
    targets, predictions = np.ravel(y), np.ravel(predicted)
    if targets.size == 0 or targets.size != predictions.size:
        return None
    pair = np.array([targets, predictions], dtype=np.float64)
    return pair if np.isfinite(pair).all() else None
