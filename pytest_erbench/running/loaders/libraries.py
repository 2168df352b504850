"""Estimators of known libraries, also inside a `Pipeline` or a search such as `GridSearchCV`."""

from __future__ import annotations

import time
from importlib import import_module
from typing import Any, Callable

import numpy as np

from .model import Model, Relay
from .shapes import Allowance, copy_instance, give

Adapt = Callable[[Any, Allowance], Model]

_LEAST_SHARE = 0.1  # of the time limit, for the last fit of a search that has used it up

# By package and class name, so that no library is imported to find out.
_ADAPTERS = {
    ("pysr", "PySRRegressor"): ("erbench_adapters.libraries.pysr", "PySR"),
    ("pyoperon", "SymbolicRegressor"): ("erbench_adapters.libraries.operon", "Operon"),
    ("gplearn", "SymbolicRegressor"): ("erbench_adapters.libraries.gplearn", "Gplearn"),
    ("pysindy", "SINDy"): ("erbench_adapters.libraries.pysindy", "PySindy"),
}


def _class_names(estimator: Any) -> list[tuple[str, str]]:
    """The package and the name of its class, and of each base class."""
    return [(base.__module__.partition(".")[0], base.__name__) for base in type(estimator).__mro__]


def adapter_class(estimator: Any) -> Any:
    """The class of the shipped adapter whose `around` takes this estimator, or None."""
    for name in _class_names(estimator):
        if name in _ADAPTERS:
            module, adapter = _ADAPTERS[name]
            return getattr(import_module(module), adapter)
    return None


def wrapper_for(estimator: Any) -> type[Composite] | None:
    names = _class_names(estimator)
    if ("sklearn", "Pipeline") in names:
        return Piped
    if ("sklearn", "BaseSearchCV") in names:
        return Searched
    return None


class Composite(Relay):
    """The estimator inside another, driven as it would be on its own."""

    why_no_formula: str | None = None
    _inner: Model

    def __init__(self, outer: Any, allowance: Allowance, adapt: Adapt) -> None:
        self._outer, self._allowance, self._adapt = outer, allowance, adapt
        for part in outer.get_params().values():
            if hasattr(part, "random_state"):
                part.random_state = allowance.random_state

    def __getattr__(self, name: str) -> Any:
        if name in ("dialect", "version", "warm_up", "details", "evaluations_", "out_of_time_"):
            return getattr(self._inner.estimator, name)
        raise AttributeError(name)

    def takes(self, name: str) -> bool:
        return self._inner.takes(name)

    def expression(self) -> str | None:
        return None if self.why_no_formula else self._inner.formula()

    def candidates(self) -> list[str] | None:
        return None if self.why_no_formula else self._inner.candidates()

    def _inner_model(self, estimator: Any, allowance: Allowance) -> Model:
        give(estimator, allowance)
        return self._adapt(estimator, allowance)


class Piped(Composite):
    def __init__(self, outer: Any, allowance: Allowance, adapt: Adapt) -> None:
        super().__init__(outer, allowance, adapt)
        *earlier, (_, last) = outer.steps
        self._steps = [step for _, step in earlier if step not in (None, "passthrough")]
        self._inner = self._inner_model(last, allowance)

    def fit(self, X: Any, y: Any, **extras: Any) -> None:
        given = X.copy()
        for step in self._steps:
            X = step.fit(X, y).transform(X)
        if not np.array_equal(X, given):
            names = ", ".join(type(step).__name__ for step in self._steps)
            self.why_no_formula = (
                f"there is no formula in the data's own units, since the Pipeline changes the "
                f"inputs ({names}). Remove those steps, or add an `expression` that undoes them."
            )
            extras = {"description": extras.get("description")}
        self._inner.fit(X, y, **extras)

    def predict(self, X: Any) -> Any:
        for step in self._steps:
            X = step.transform(X)
        return self._inner.predict(X)


class Searched(Composite):
    """The search picks the parameters. The last fit, with those, is ours, so it is watched."""

    def __init__(self, outer: Any, allowance: Allowance, adapt: Adapt) -> None:
        super().__init__(outer, allowance, adapt)
        self._inner = self._inner_model(copy_instance(outer.estimator), allowance)

    def fit(self, X: Any, y: Any, **extras: Any) -> None:
        search, started = self._outer, time.monotonic()
        if search.refit is True:  # any other value also says how the best is chosen
            search.refit = False
        search.fit(X, y)
        best = copy_instance(search.estimator).set_params(**search.best_params_)
        limit = self._allowance.time_limit
        left = max(limit - (time.monotonic() - started), _LEAST_SHARE * limit)
        self._inner = self._inner_model(best, self._allowance._replace(time_limit=left))
        self._inner.fit(X, y, **extras)
        self.why_no_formula = getattr(self._inner.estimator, "why_no_formula", None)

    def predict(self, X: Any) -> Any:
        return self._inner.predict(X)
