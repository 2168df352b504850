"""Variables, and the map from the unit cube onto the domain that they span."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Range: TypeAlias = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Variable:
    """One input of an equation.

    With a `sign` other than positive, `low` and `high` bound the magnitude. With a `tie`, they
    bound a factor on the untied variable of that name.
    """

    name: str
    low: float
    high: float
    scale: Literal["linear", "log"] = "linear"
    integer: bool = False
    sign: Literal["positive", "negative", "both"] = "positive"
    tie: str | None = None

    @property
    def is_plain(self) -> bool:
        return self.scale == "linear" and self.sign == "positive" and not (self.integer or self.tie)

    @property
    def signed_range(self) -> Range:
        """The least and the greatest value (for a tied variable, factor)."""
        return (
            self.low if self.sign == "positive" else -self.high,
            -self.low if self.sign == "negative" else self.high,
        )

    def from_unit(self, unit: Array) -> Array:
        """The values (for a tied variable, the factors) at these quantiles, which lie in [0, 1]."""
        signs: Array | float = -1.0 if self.sign == "negative" else 1.0
        if self.sign == "both":
            signs, unit = np.where(unit < 0.5, -1.0, 1.0), np.abs(2 * unit - 1)
        low, high = self.low, self.high
        if self.integer:  # each integer owns a cell of width one
            low, high = np.ceil(low), np.floor(high) + 1
        if self.scale == "log":
            values = np.exp(np.log(low) * (1 - unit) + np.log(high) * unit)
        else:
            values = low * (1 - unit) + high * unit
        if self.integer:
            values, high = np.floor(values), high - 1
        signed: Array = signs * np.minimum(np.maximum(values, low), high)
        return signed + 0.0  # turns -0.0 into 0.0

    def to_json(self) -> dict[str, Any]:
        """The name and range, and whatever else differs from a plain variable."""
        spec: dict[str, Any] = {"name": self.name, "range": [float(self.low), float(self.high)]}
        if self.scale != "linear":
            spec["scale"] = self.scale
        if self.integer:
            spec["integer"] = True
        if self.sign != "positive":
            spec["sign"] = self.sign
        if self.tie is not None:
            spec["tie"] = self.tie
        return spec

    @classmethod
    def from_json(cls, spec: Mapping[str, Any]) -> Variable:
        low, high = spec["range"]
        return cls(low=low, high=high, **{k: v for k, v in spec.items() if k != "range"})


def apply_ties(variables: Sequence[Variable], points: Array) -> Array:
    """Turn the factors in the tied columns into values, in place."""
    names = [variable.name for variable in variables]
    for column, variable in enumerate(variables):
        if variable.tie is not None:
            points[:, column] *= points[:, names.index(variable.tie)]
    return points


def from_unit(variables: Sequence[Variable], unit: Array) -> Array:
    """Map rows of the unit cube to points of the domain, honouring scale, sign and ties."""
    if variables and all(v.is_plain for v in variables):  # the common case, all columns at once
        low, high = np.array([(v.low, v.high) for v in variables], dtype=np.float64).T
        values: Array = low * (1 - unit) + high * unit
        np.minimum(np.maximum(values, low, out=values), high, out=values)
        return values
    points = np.empty_like(unit)
    for column, variable in enumerate(variables):
        points[:, column] = variable.from_unit(unit[:, column])
    return apply_ties(variables, points)


def bounds(variables: Sequence[Variable]) -> list[Range]:
    """The smallest box that holds the domain."""
    signed = {variable.name: variable.signed_range for variable in variables}
    box = []
    for variable in variables:
        factors = (1.0,) if variable.tie is None else signed[variable.tie]
        corners = [end * factor for end in signed[variable.name] for factor in factors]
        box.append((float(min(corners)), float(max(corners))))
    return box
