"""Units of measurement, as exponents of base dimensions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import Any, TypeAlias

from .equation import Equation

Dimension: TypeAlias = dict[str, Fraction]
"""Such as `{"length": 1, "time": -2}`; empty for a pure number."""

_LARGEST_DENOMINATOR = 1000
_BARE_EXPONENT = re.compile(r"(?<![\d.])[^\W\d]+(?:-\d|\d(?!\w))|\s-\s*\d")
NUMBER = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
"""A key of `units` that stands for a number in the formula."""


@cache
def _registry() -> Any:
    import pint  # it takes half a second to start, which a run without hints must not pay

    registry: Any = pint.UnitRegistry()
    registry.define("solar_mass = 1.988e30 kg = M_sun")
    return registry


@cache
def dimension_of(unit: str) -> Dimension:
    """Raises a ValueError that says why, if the text is no unit."""
    if _BARE_EXPONENT.search(unit):
        raise ValueError("write an exponent with ^, as in m*s^-2")
    try:
        exponents = _registry().parse_units(unit).dimensionality
    except Exception as error:  # pint lets the errors of Python's tokenizer through
        undefined = getattr(error, "unit_names", None)
        cause = f"{undefined[0]!r} is unknown" if undefined else "it cannot be read"
        raise ValueError(f'{cause}; write it like "kg*m/s^2", or "1" for a pure number') from None
    return {
        name.strip("[]"): Fraction(exponent).limit_denominator(_LARGEST_DENOMINATOR)
        for name, exponent in sorted(exponents.items())
    }


def units_hint(
    equation: Equation, columns: Sequence[int | None], decoys: Sequence[int]
) -> dict[str, Any] | None:
    """What `fit` gets as `units`, for a case's `columns` and `decoys`; None if none are stated.

    An irrelevant column has the units of the variable that it imitates. The units of the law's
    constants are left out, because they would tell of its form.
    """
    units = dict(equation.units)
    if not units:
        return None
    imitated = iter(decoys)
    names = [equation.names[next(imitated) if held is None else held] for held in columns]
    return {
        "X": [_exponents(units.get(name)) for name in names],
        "y": _exponents(equation.target_unit),
    }


def _exponents(unit: str | None) -> dict[str, float] | None:
    if unit is None:
        return None
    return {
        name: int(exponent) if exponent.denominator == 1 else float(exponent)
        for name, exponent in dimension_of(unit).items()
    }
