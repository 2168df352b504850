"""A law whose constants were fitted to measurements, and so are known only roughly."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..formula.expression import Expression
from ..formula.parser import parse
from ..problems.constants import fit_constants, open_names, values_with, with_values
from ..problems.domain import Array, Variable, from_unit
from ..problems.noise import rms
from .definition import negligible_share, tolerance_for

_POINTS = 200
_STARTS = 8  # Every miss pays for all of them, and the measured values start well.


class MeasuredLaw:
    """It is compared with a formula all over the domain, since stored records lack the rows.

    `law` is text over the `open_names` of `constants`, which holds the fitted values.
    `variables` are a formula's, and the first `width` of them are the law's.
    """

    def __init__(
        self,
        law: str,
        constants: dict[str, float],
        scatter: float,
        variables: Sequence[Variable],
        width: int,
    ) -> None:
        self._law = parse(law, names=open_names(width, constants))
        self._fitted, self._scatter, self._width = list(constants.values()), scatter, width
        points = from_unit(variables, np.random.default_rng(0).random((_POINTS, len(variables))))
        values = values_with(self._law, self._fitted, points[:, :width])
        self._points, self._values = points[np.isfinite(values)], values[np.isfinite(values)]

    def closest_to(self, formula: Expression) -> Expression:
        """The law with the constants that bring it closest to the formula, to judge its form by."""
        return with_values(self._law, self._width, self._closest_constants(formula))

    def misfit(self, formula: Expression) -> str | None:
        """Why the formula does not fit the measurements as the law does; None if it does."""
        gaps = formula.evaluate(self._points) - self._values
        gaps = gaps[np.isfinite(gaps)]
        if not gaps.any():
            return None
        # The scatter is a share of the RMS, which an offset can make far larger than the variation.
        magnitude = rms(self._values)
        size = min(magnitude, float(np.ptp(self._values))) or magnitude or 1.0
        distance, allowed = rms(gaps) / size, tolerance_for(self._scatter * magnitude / size)
        if distance <= allowed:
            return None
        return (
            "the form is right, but the constants do not fit the measurements: the formula is "
            f"{100 * distance:.3g}% off the law that was fitted to them, and their scatter allows "
            f"{100 * allowed:.2g}%"
        )

    def _closest_constants(self, formula: Expression) -> list[float]:
        y = formula.evaluate(self._points)
        X, y = self._points[np.isfinite(y), : self._width], y[np.isfinite(y)]
        if len(y) <= len(self._fitted) or not np.ptp(y) or not self._values.any():
            return self._fitted
        values = list(fit_constants(self._law, X, y, self._fitted, _STARTS))
        # A constant may become zero only if the measurements do not show its part of the law.
        tolerance = tolerance_for(self._scatter)
        for index in range(len(values)):
            if self._effect(values, index, X) < negligible_share(tolerance):
                if self._effect(self._fitted, index, X) > tolerance:
                    return self._fitted
                values[index] = 0.0
        return values

    def _effect(self, values: list[float], index: int, X: Array) -> float:
        """The greatest share by which the law changes when one constant is set to zero."""
        whole = values_with(self._law, values, X)
        without = values_with(self._law, [*values[:index], 0.0, *values[index + 1 :]], X)
        change = np.abs(without - whole)
        size = np.maximum(np.abs(whole), np.median(np.abs(whole)))
        if not (np.isfinite(change).all() and size.all()):
            return np.inf
        return float((change / size).max())
