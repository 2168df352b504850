"""Formulas and their curves, in the compact forms that the page's script draws."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from dataclasses import replace
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from typing import Any

import numpy as np

from ....formula.expression import Expression
from ....formula.operators import ARITY
from ....formula.printing import decimal_text
from ....problems.domain import Array, Variable, from_unit

_MOST_NODES = 400
_ROUNDING = Context(prec=5, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
_POINTS = 121
_MARGIN = 0.25
"""How far a plot reaches past the domain, and past the law's values, as a share of their span."""
_STEPS = 2**16 - 1
_OVERSHOOT = 4
"""In heights of the plot. A curve is kept this far outside it, so that it leaves at its slope."""


def tape(expression: Expression) -> str | None:
    """Words in post-order: `#2.5`, `$0` for a variable, and `name/arity`. None if too long."""
    if expression.size > _MOST_NODES:
        return None
    words = []
    for op, value in expression.nodes:
        if op == "var":
            words.append(f"${value}")
        elif op in ("int", "dec"):
            words.append(f"#{_rounded(value)}")
        else:
            words.append(f"{op}/{ARITY[op]}")
    return " ".join(words)


def _rounded(number: int | Decimal) -> str:
    if isinstance(number, int) and number < 10**12:
        return str(number)
    # Trailing zeros stay where they show that digits were cut: 1.0000 is not 1.
    return decimal_text(_ROUNDING.plus(Decimal(number)))


class Plot:
    """The frame in which a law of one variable and its formulas are drawn."""

    def __init__(self, truth: Expression, variable: Variable) -> None:
        self._x = np.unique(_widened(variable).from_unit(np.linspace(0, 1, _POINTS)))
        self._across = np.linspace(0, 1, len(self._x))
        self._law = truth.evaluate(self._x[:, None])
        inside = truth.evaluate(variable.from_unit(np.linspace(0, 1, _POINTS))[:, None])
        self._low, self._high = _frame(inside[np.isfinite(inside)])
        self._is_log = variable.scale == "log"

    def frame(self) -> dict[str, Any]:
        x = self._x
        return {
            "x": [f"{value:.3g}" for value in x[[0, len(x) // 2, -1]]],
            "y": [f"{value:.4g}" for value in (self._low, self._high)],
            "log": self._is_log,
            "truth": self._packed(self._law),
        }

    def places(self, x: Sequence[float]) -> tuple[float, ...]:
        """Where these values lie, from 0 at the left edge to 1 at the right."""
        return tuple(round(place, 3) for place in np.interp(x, self._x, self._across).tolist())

    def curve(self, formula: Expression, irrelevant: Sequence[Variable]) -> str:
        """Irrelevant columns are held at the middle of their ranges."""
        held = from_unit(irrelevant, np.full((len(self._x), len(irrelevant)), 0.5))
        return self._packed(formula.evaluate(np.column_stack([self._x, held])))

    def _packed(self, values: Array) -> str:
        return packed(values, self._low, self._high)


def packed(values: Array, low: float, high: float) -> str:
    """Base64 of 16-bit heights between the two ends, with 0 where a value is undefined."""
    heights = (values - low) / (high - low)
    shares = np.clip((heights + _OVERSHOOT) / (2 * _OVERSHOOT + 1), 0, 1)
    steps = np.nan_to_num(1 + shares * (_STEPS - 1)).round()
    return base64.b64encode(steps.astype("<u2").tobytes()).decode()


def _widened(variable: Variable) -> Variable:
    low, high = variable.low, variable.high
    if variable.scale == "log":
        factor = (high / low) ** _MARGIN
        low, high = low / factor, high * factor
    else:
        low, high = low - _MARGIN * (high - low), high + _MARGIN * (high - low)
    if variable.integer or variable.sign != "positive":  # such a range means nothing further down
        low = variable.low
    return replace(variable, low=low, high=high) if np.isfinite(high - low) else variable


def _frame(values: Array) -> tuple[float, float]:
    if not len(values):
        return -1.0, 1.0
    low, high = np.quantile(values, [0.02, 0.98])  # a pole must not flatten the rest
    reach = 2 * _MARGIN * (high - low) or abs(high) or 1.0
    return float(low - reach), float(high + reach)
