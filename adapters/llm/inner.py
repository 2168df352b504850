"""A regressor inside another one."""

from __future__ import annotations

import time
from typing import Any, Sequence

from pytest_erbench import parse
from pytest_erbench.adapting import Expression, Regressor, UsageError

from ..arguments import evaluation_budget, table

_NO_LIMIT = 1e6  # seconds; libraries want a finite number


class InnerMethod:
    """The outer regressor names it in its parameters `role` and `role_params`."""

    evaluations: int | None = None
    out_of_time = False

    def __init__(
        self,
        role: str,
        spec: Any,
        params: Any,
        seed: int | None,
        max_evaluations: int | None,
        max_seconds: float | None,
    ) -> None:
        params = table(f"{role}_params", params)
        budget = evaluation_budget(max_evaluations)
        try:
            self._regressor = Regressor(
                str(spec), params, max_evaluations=budget, max_seconds=max_seconds
            )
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
        started = time.monotonic()
        # The caller goes on to use the data, and some methods scale them in place.
        self._model = self._regressor.fit(X.copy(), y.copy(), self._seed, limit, names, description)
        self.evaluations = self._model.evaluations()
        self.out_of_time = self._model.ran_out_of_time(time.monotonic() - started)
        self._width, self._names = X.shape[1], names if self._model.took_names else None
        return self

    def formula(self) -> Expression | None:
        text = self._model.formula()
        return None if text is None else parse(text, self._width, self._names, self._model.dialect)

    def details(self) -> dict[str, Any]:
        return self._model.details()
