"""`srbench:DIR`: a `regressor.py` with `est`, `model` and `eval_kwargs`, run on raw data."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from types import ModuleType
from typing import Any, Callable, Sequence

import numpy as np

from ...errors import UsageError
from .importing import import_file
from .parameters import Signature, copy_instance, set_parameters, shorter_limit
from .project import PROJECT, working_in

_TIME_ATTRIBUTES = ("max_time", "timeout_in_seconds", "timeout", "stop_time", "time_limit")


def srbench_factory(folder: str, params: dict[str, Any]) -> Callable[[int, float], Method]:
    path = PROJECT.path(folder)
    path = path if path.endswith(".py") else os.path.join(path, "regressor.py")
    if not os.path.isfile(path):
        raise UsageError(f"there is no {path}. Name the folder that holds `regressor.py`.")
    module = _import_method(path)
    if not hasattr(module, "est"):
        raise UsageError(f"{path} does not define `est`, the estimator instance.")

    def build(seed: int, time_limit: float) -> Method:
        try:
            source, estimator = module, copy_instance(module.est)
        except Exception:  # SRBench never copies `est`, so it may hold a native handle
            source = _import_method(path)
            estimator = source.est
        _set_seed_and_limit(estimator, seed, time_limit)
        set_parameters(estimator, params)
        return Method(source, estimator, seed)

    return build


def _import_method(path: str) -> ModuleType:
    """Import the file two packages deep, where SRBench has it, for its relative imports."""
    folder = os.path.dirname(path)
    methods = f"srbench_methods_{abs(hash(folder))}"
    for name, location in ((methods, os.path.dirname(folder)), (f"{methods}.method", folder)):
        sys.modules.setdefault(name, ModuleType(name)).__path__ = [location]
    with working_in(PROJECT.directory):
        return import_file(path, f"{methods}.method.regressor")


def _set_seed_and_limit(estimator: Any, seed: int, time_limit: float) -> None:
    if hasattr(estimator, "random_state"):
        estimator.random_state = seed
    name = next((name for name in _TIME_ATTRIBUTES if hasattr(estimator, name)), None)
    if name is not None:
        own = getattr(estimator, name)
        limit = shorter_limit(own, time_limit)
        # SRBench gives whole seconds, and native code often takes nothing else.
        setattr(estimator, name, limit if isinstance(own, float) else max(1, int(limit)))


class Method:
    def __init__(self, module: ModuleType, estimator: Any, seed: int) -> None:
        self._estimator, self._seed = estimator, seed
        self._model = getattr(module, "model", None)
        self._options = getattr(module, "eval_kwargs", None) or {}
        self._pandas = _pandas() if self._options.get("use_dataframe", True) else None
        self.dialect = getattr(module, "dialect", None)

    def fit(self, X: Any, y: Any, variable_names: Sequence[str] | None = None) -> None:
        # `model` functions rename by replacing text, so with columns called x0, x1, ... one that
        # counts from 1 would rename twice. The parser reads x_0 just as well.
        self._columns = list(variable_names or (f"x_{i}" for i in range(X.shape[1])))
        most = self._options.get("max_train_samples") or len(y)
        if 0 < most < len(y):
            rows = np.random.default_rng(self._seed).choice(len(y), most, replace=False)
            X, y = X[rows], y[rows]
        self._X = self._table(X)
        if self._options.get("pre_train"):
            self._options["pre_train"](self._estimator, self._X, y)
        self._estimator.fit(self._X, y)

    def expression(self) -> Any:
        if self._model is None:
            return None
        return self._model(self._estimator, **Signature(self._model).offer(X=self._X))

    def predict(self, X: Any) -> Any:
        return self._estimator.predict(self._table(X))

    def _table(self, X: Any) -> Any:
        return X if self._pandas is None else self._pandas.DataFrame(X, columns=self._columns)


def _pandas() -> ModuleType:
    try:
        return import_module("pandas")
    except ModuleNotFoundError:
        raise UsageError(
            f"SRBench methods get a DataFrame, and pandas is not installed for {sys.executable}. "
            "Install it, or set `use_dataframe` to False in `eval_kwargs`."
        ) from None
