"""The law's size, against which terms and distances are measured."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from flint import arb

from ..problems.domain import Array
from .balls import ONE
from .work import rounding_level

_CLIPPED = 0.01
"""The share of values at each end that the variation leaves out, so that no pole inflates it."""


class Size(NamedTuple):
    """The smaller of the law's magnitude and its variation. Each is larger where the law is."""

    magnitude: arb
    """The median of the absolute values."""
    centre: arb
    """The median."""
    variation: arb
    """The range of the values; the magnitude, if the law is constant."""

    @classmethod
    def of_balls(cls, values: list[arb]) -> Size:
        ordered = sorted(value.mid() for value in values)
        return cls._of(quartile_and_median(values)[1], *_low_middle_high(ordered))

    @classmethod
    def of_floats(cls, values: Array) -> Size:
        magnitudes = np.sort(np.abs(values[values != 0]))
        magnitude = magnitudes[len(magnitudes) // 2] if len(magnitudes) else 1.0
        return cls._of(arb(magnitude), *map(arb, _low_middle_high(np.sort(values))))

    @classmethod
    def _of(cls, magnitude: arb, low: arb, centre: arb, high: arb) -> Size:
        varies = high - low > rounding_level() * magnitude
        return cls(magnitude, centre, (high - low).mid() if varies else magnitude)

    def at(self, value: arb) -> arb:
        """The size where the law has this value."""
        magnitude = abs(value).max(self.magnitude)
        return magnitude.min(abs(value - self.centre).max(self.variation)).mid()

    def at_each(self, values: Array) -> Array:
        magnitudes = np.maximum(np.abs(values), float(self.magnitude))
        variations = np.maximum(np.abs(values - float(self.centre)), float(self.variation))
        sizes: Array = np.minimum(magnitudes, variations)
        return sizes


def _low_middle_high(ordered: Any) -> tuple[Any, Any, Any]:
    clipped = int(_CLIPPED * len(ordered))
    return ordered[clipped], ordered[len(ordered) // 2], ordered[-clipped - 1]


def quartile_and_median(values: list[arb]) -> tuple[arb, arb]:
    """The lower quartile and the median of the magnitudes that are not zero."""
    sizes = sorted(abs(value).mid() for value in values if not value.is_zero()) or [ONE]
    return sizes[len(sizes) // 4], sizes[len(sizes) // 2]
