"""The neural baseline: it predicts, and has no formula."""

from __future__ import annotations

import functools
from importlib import import_module
from typing import Any, Sequence

import numpy as np

from pytest_erbench.adapting import UsageError

from ..arguments import evaluation_budget, number, whole_number
from ..deadline import Deadline
from ..least_squares import magnitudes
from ..library import require


class Mlp:
    """scikit-learn's perceptron on standardised data, trained by full-batch Adam."""

    def __init__(
        self,
        layers: Sequence[int] = (128, 64, 32),
        epochs: int = 300,
        learning_rate: float = 1e-3,
        random_state: int | None = None,
        time_limit: float | None = None,
        max_evaluations: int | None = None,
    ) -> None:
        self._library = require("sklearn.neural_network", "scikit-learn", "mlp")
        self.version = require("sklearn", "scikit-learn", "mlp").__version__
        if not isinstance(layers, (list, tuple)):
            raise UsageError(f"layers must list the widths, as in layers=[64,32], not {layers!r}.")
        self.layers = tuple(whole_number("each of the layers", width) for width in layers)
        self.epochs = whole_number("epochs", epochs)
        # An epoch evaluates the network once on the training data.
        self.epochs = min(self.epochs, evaluation_budget(max_evaluations) or self.epochs)
        self.learning_rate = number("learning_rate", learning_rate, 1e-9, 1)
        self.random_state = random_state
        self.time_limit = time_limit

    def fit(self, X: Any, y: Any) -> Mlp:
        deadline = Deadline(self.time_limit)
        self._inputs, self._target = _Scale(X), _Scale(y)
        inputs, target = self._inputs.apply(X), self._target.apply(y)
        self._network = self._library.MLPRegressor(
            hidden_layer_sizes=self.layers,
            batch_size=len(y),
            learning_rate_init=self.learning_rate,
            shuffle=False,
            random_state=self.random_state,
        )
        # On matrices this small, threads only wait for each other, above all on a busy host.
        with _thread_pools().limit(limits=1):
            for _ in range(self.epochs):  # one at a time, since `fit` knows no time limit
                self._network.partial_fit(inputs, target)
                if not deadline.left:
                    break
        self.evaluations_ = len(self._network.loss_curve_)
        self.out_of_time_ = self.evaluations_ < self.epochs
        return self

    def predict(self, X: Any) -> Any:
        return self._target.undo(self._network.predict(self._inputs.apply(X)))

    def details(self) -> dict[str, Any]:
        return {"epochs": self.evaluations_}


@functools.lru_cache(maxsize=None)
def _thread_pools() -> Any:
    return import_module("threadpoolctl").ThreadpoolController()  # comes with scikit-learn


class _Scale:
    """Zero mean and unit variance, also for values whose squares float64 cannot hold."""

    def __init__(self, values: Any) -> None:
        self._size = magnitudes(values)
        self._mean = (values / self._size).mean(axis=0)
        spread = (values / self._size).std(axis=0)
        self._spread = np.where(spread > 1e-14, spread, 1.0)

    def apply(self, values: Any) -> Any:
        return (values / self._size - self._mean) / self._spread

    def undo(self, scaled: Any) -> Any:
        return (scaled * self._spread + self._mean) * self._size
