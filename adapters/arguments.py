"""Checks on constructor arguments, which arrive as whatever the user typed."""

from __future__ import annotations

import numbers
from typing import Any, Mapping

from pytest_erbench.adapting import UsageError


def switch(name: str, value: Any) -> bool:
    """Refuse anything but a bool: a typed `false` is text, and would count as true."""
    if value not in (True, False):
        raise UsageError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def whole_number(name: str, value: Any, lowest: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < lowest:
        raise UsageError(f"{name} must be a whole number from {lowest}, not {value!r}.")
    return int(value)


def evaluation_budget(value: Any) -> int | None:
    """None means no budget. A count may be typed as 1e6, which Python reads as a float."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if value is None else whole_number("max_evaluations", value)


def number(name: str, value: Any, lowest: float, highest: float) -> float:
    real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not real or not lowest <= value <= highest:
        raise UsageError(f"{name} must be a number from {lowest:g} to {highest:g}, not {value!r}.")
    return float(value)


def table(name: str, value: Any) -> dict[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise UsageError(
            f"{name} must be a Python dict, quoted for the shell, as in "
            f"--regressor-param=\"{name}={{'name': 'value'}}\"."
        )
    return dict(value or {})
