"""What the regressors that hold a parsed formula share."""

from __future__ import annotations

import math
from typing import Any, Sequence

import numpy as np

from pytest_erbench import parse
from pytest_erbench.adapting import Expression, Regressor, UsageError

from .arguments import table
from .least_squares import magnitudes

_NO_LIMIT = 1e6  # seconds; libraries want a finite number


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


class InnerMethod:
    """A regressor inside another, named by the parameters `role` and `role_params`."""

    def __init__(self, role: str, spec: Any, params: Any, seed: int | None) -> None:
        params = table(f"{role}_params", params)
        try:
            self._regressor = Regressor(str(spec), params)
        except UsageError as error:
            raise UsageError(
                f"in {role}={spec}: {error} (Parameters for it go in the dict {role}_params.)"
            ) from None
        self._seed = seed or 0

    def warm_up(self) -> None:
        self._regressor.warm_up()

    def fit(
        self,
        X: Any,
        y: Any,
        seconds: float | None,
        names: Sequence[str] | None = None,
        description: str | None = None,
    ) -> InnerMethod:
        limit = _NO_LIMIT if seconds is None else min(seconds, _NO_LIMIT)
        # Copies, because the caller goes on to use the data and some methods scale them in place.
        self._model = self._regressor.fit(X.copy(), y.copy(), self._seed, limit, names, description)
        self._width, self._names = X.shape[1], names if self._model.took_names else None
        return self

    def formula(self) -> Expression | None:
        text = self._model.formula()
        return None if text is None else parse(text, self._width, self._names, self._model.dialect)

    def details(self) -> dict[str, Any]:
        return self._model.details()
