"""Deep symbolic regression (DSR), through the PyTorch port of the `dso` package."""

from __future__ import annotations

import copy
import sys
from collections import abc
from importlib import import_module, util
from typing import Any, Mapping, Sequence
from unittest import mock

import numpy as np

from pytest_erbench.adapting import UsageError

from ..arguments import evaluation_budget, table, whole_number
from ..deadline import Deadline
from ..library import ENDLESS, OnCandidate, only_changes, version_of
from .prefix import prefix_text

_SOURCE = "https://github.com/dso-org/deep-symbolic-optimization-pytorch"
_SEED_RANGE = 2**31  # DSO adds a checksum to the seed, and the sum must fit in 32 bits
_FUNCTIONS = ("add", "sub", "mul", "div", "sqrt", "exp", "log", "sin", "cos")

# With `protected` in the config, DSO has the guards of gplearn.
_GUARDED = {
    "base": "gplearn",
    "index_base": 1,
    "operators": {"n2(a)": "a**2", "n3(a)": "a**3", "n4(a)": "a**4", "expneg(a)": "exp(-a)"},
}


class Dsr:
    def __init__(
        self,
        random_state: int = 0,
        time_limit: float | None = None,
        max_evaluations: int | None = None,
        max_seconds: float | None = None,
        function_set: Sequence[str] | str = _FUNCTIONS,
        batch_size: int = 1000,
        config: Mapping[str, Any] | None = None,
    ) -> None:
        self._optimizer_class = _optimizer_class()
        self.version = version_of("dso")
        self.time_limit, self.max_evaluations = time_limit, evaluation_budget(max_evaluations)
        self.out_of_time_ = False

        self._config = copy.deepcopy(table("config", config))
        task, training, experiment = (
            self._config.setdefault(part, {}) for part in ("task", "training", "experiment")
        )
        if isinstance(function_set, str):
            function_set = function_set.replace(",", " ").split()
        task.setdefault("function_set", list(function_set))
        task["task_type"] = "regression"
        training.setdefault("batch_size", whole_number("batch_size", batch_size))
        training.update(n_cores_batch=1, verbose=False)
        if max_seconds is not None:
            training.setdefault("n_samples", ENDLESS * training["batch_size"])
        if self.max_evaluations is not None:  # DSO looks at its budget only after a batch
            batch = min(training["batch_size"], self.max_evaluations)
            training.update(batch_size=batch, n_samples=self.max_evaluations // batch * batch)
        experiment.update(seed=random_state % _SEED_RANGE, logdir=None)
        self.dialect = _GUARDED if task.get("protected") else "dso"

    def warm_up(self) -> None:
        """Have Numba compile, on data that mean nothing. A bad config then fails only once."""
        inputs = np.array([[1.0], [2.0], [4.0]])
        Dsr(max_evaluations=20, config=self._config).fit(inputs, inputs[::-1, 0])

    def fit(self, X: Any, y: Any, on_candidate: OnCandidate | None = None) -> Dsr:
        deadline, report = Deadline(self.time_limit), only_changes(on_candidate)
        task = {**self._config["task"], "dataset": (X, y)}
        # DSO merges its configs with a name that Python 3.10 removed.
        with mock.patch("collections.Mapping", abc.Mapping, create=True):
            optimizer = self._optimizer_class({**self._config, "task": task})
        optimizer.setup()
        trainer = optimizer.trainer
        while not trainer.done and not self.out_of_time_:
            trainer.run_one_step()
            self.program_, self.evaluations_ = trainer.p_r_best, int(trainer.nevals)
            report(self.expression(), self.evaluations_)
            self.out_of_time_ = not trainer.done and not deadline.allows_another_step()
        return self

    def expression(self) -> str:
        return prefix_text([(repr(token), token.arity) for token in self.program_.traversal])

    def predict(self, X: Any) -> Any:
        return self.program_.execute(X)


def _optimizer_class() -> Any:
    found = util.find_spec("dso") and getattr(import_module("dso"), "DeepSymbolicOptimizer", None)
    if not found:
        raise UsageError(
            f"DSR is not installed for {sys.executable}, and the `dso` on PyPI is something else. "
            f"Install it from {_SOURCE}, and name that environment with --regressor-python."
        )
    return found
