"""A quick fit in float64, which spares most misses the far slower one at high precision."""

from __future__ import annotations

from collections.abc import Callable, Collection

import numpy as np
from flint import arb

from ...problems.domain import Array
from ..numeric.context import Context
from ..numeric.graph import Constants, Graph, Key

_SPARE_ROWS = 16
_MOST_CONSTANTS = 120
_MOST_STEPS = 40
SOLVED = 1e-9
"""Float64 cannot tell a smaller relative residual from an exact fit."""
_WORTH_REFINING = 1e-6
_LONGEST_LOG = 5
_DIFFERENCE_STEP = 1e-7
_DAMPINGS = 10.0 ** np.array([[-4], [-2], [-1], [-0.5], [0], [0.5], [1], [2]])
"""Each step tries all of these multiples of the residual at once, and takes the best."""
_PATIENCE, _PROGRESS = 3, 0.6
"""A fit has stalled if so many steps leave more than this share of its residual."""


def rough_fit(
    context: Context, gap: Graph, free: Collection[Key], start: Constants, scale: arb | None = None
) -> Constants | None:
    """Constants that all but close the gap; None if none are found.

    Residuals are measured against `scale`, or else the law. Where float64 is of no use, the result
    is `start`.
    """
    keys, law = list(free), context.law
    if not law.float64_suffices or not keys:
        return start
    if len(keys) > _MOST_CONSTANTS:
        return None
    rows = law.samples[0][: len(keys) + _SPARE_ROWS]
    rows = rows[np.isfinite(gap.evaluate(rows, start))]
    origin = gap.constants | start
    values = np.array([float(origin[key]) for key in keys])
    if len(rows) <= len(keys) or not (np.isfinite(values) & (values != 0)).all():
        return start
    scales = (
        np.maximum(np.abs(rows[:, -1]), float(law.magnitude)) if scale is None else float(scale)
    )
    fixed = {key: float(value) for key, value in start.items()}

    def residuals(choices: Array) -> Array:
        """A row of residuals for each row of constants."""
        context.work.spend_on_floats(len(gap.steps) + len(keys), len(choices) * len(rows))
        changed = fixed | dict(zip(keys, choices.T[:, :, None], strict=True))
        found: Array = gap.evaluate_many(rows, changed) / scales
        return np.broadcast_to(found, (len(choices), len(rows)))

    with np.errstate(all="ignore"):
        fitted, error = levenberg_marquardt(residuals, values)
    if not error < _WORTH_REFINING:
        return None
    moved = zip(keys, fitted.tolist(), values.tolist(), strict=True)
    return start | {key: arb(new) for key, new, old in moved if new != old}


def levenberg_marquardt(residuals: Callable[[Array], Array], start: Array) -> tuple[Array, float]:
    """The best constants found, and the norm of their residuals."""
    values, errors = start, []
    differences = _DIFFERENCE_STEP * np.eye(len(start) + 1, len(start), k=-1)
    for _ in range(_MOST_STEPS):
        units = np.maximum(np.abs(values), np.abs(start))
        table = residuals(values + differences * units)
        errors.append(error := float(np.sqrt(table[0] @ table[0])))
        has_stalled = len(errors) > _PATIENCE and error > _PROGRESS * errors[-1 - _PATIENCE]
        if not SOLVED < error < np.inf or has_stalled:
            break
        slopes = (table[1:] - table[0]) / _DIFFERENCE_STEP
        slopes[~np.isfinite(slopes).all(axis=1)] = 0  # Such as an exponent over a negative base.
        directions, gains, effects = np.linalg.svd(slopes, full_matrices=False)
        ridges = (_DAMPINGS * min(error, 1.0)) ** 2
        steps = (gains * (effects @ table[0]) / (gains**2 + ridges)) @ directions.T
        logs = np.clip(steps * units / values, -_LONGEST_LOG, _LONGEST_LOG)
        # Also step in the logarithms, which suits c*x**p but cannot change a sign.
        choices = np.vstack([values - steps * units, values * np.exp(-logs)])
        squares = np.square(residuals(choices)).sum(axis=1)
        best = np.where(squares < error**2, squares, np.inf).argmin()
        if not squares[best] < error**2:
            break
        values = choices[best]
    return values, errors[-1]
