"""FFX (fast function extraction). It is deterministic, and rounds its own weights to 3 digits."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from ..deadline import Deadline
from ..least_squares import sum_text
from ..library import require, version_of

# Whether to use a denominator, unary functions and hinges, cheapest first; never all three.
_APPROACHES = sorted(itertools.product((0, 1), repeat=3), key=lambda use: (use[2], sum(use)))[:-1]


class Ffx:
    """Tries FFX's sets of terms one by one, because `FFXRegressor` has no time limit."""

    def __init__(self, time_limit: float | None = None) -> None:
        self._core = require("ffx.core", "ffx", "ffx")
        self.time_limit = time_limit
        self.version = version_of("ffx")

    def fit(self, X: Any, y: Any) -> Ffx:
        core = self._core
        deadline = Deadline(self.time_limit)
        names = [f"x{column}" for column in range(X.shape[1])]
        models: list[Any] = []
        self.out_of_time_ = False
        for approach in _APPROACHES:
            denominator, unary, hinges = approach
            strategy = core.FFXBuildStrategy(core.Approach(1, denominator, 0, unary, hinges))
            models += core.FFXModelFactory().build(X, y, strategy, names) or []
            if approach != _APPROACHES[-1] and not deadline.allows_another_step():
                self.out_of_time_ = True
                break
        self.front_ = _front(models, X, y) or [core.ConstantModel(y.mean(), X.shape[1])]
        return self

    def expression(self) -> str:
        return self._text(self.front_[-1])

    def candidates(self) -> list[str]:
        return [self._text(model) for model in self.front_]

    def predict(self, X: Any) -> Any:
        return self.front_[-1].predict(X)

    def _text(self, model: Any) -> str:
        if not hasattr(model, "bases_n"):
            return repr(model.constant)
        above = sum_text(model.coefs_n, ["", *map(self._base_text, model.bases_n)])
        below = sum_text([1, *model.coefs_d], ["", *map(self._base_text, model.bases_d)])
        return f"({above})/({below})" if model.bases_d else above

    def _base_text(self, base: Any) -> str:
        """The text of a term. `str` would round the threshold of a hinge."""
        if isinstance(base, self._core.ProductBase):
            return f"{self._base_text(base.base1)}*{self._base_text(base.base2)}"
        operator = getattr(base, "nonlin_op", None)
        if operator == self._core.OP_GTH:
            return f"max(0, {float(base.thr)!r} - {base.simple_base})"
        if operator == self._core.OP_LTH:
            return f"max(0, {base.simple_base} - ({float(base.thr)!r}))"
        return str(base)


def _front(models: list[Any], X: Any, y: Any) -> list[Any]:
    """The models that no smaller one beats, ending with the most accurate, which FFX picks."""
    with np.errstate(all="ignore"):
        errors = [float(np.mean((model.predict(X) - y) ** 2)) for model in models]
    front, least = [], np.inf
    ranked = [(m.numBases(), e, i) for i, (m, e) in enumerate(zip(models, errors)) if e < np.inf]
    for _, error, index in sorted(ranked):
        if error < least:
            front.append(models[index])
            least = error
    return front
