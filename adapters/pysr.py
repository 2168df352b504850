"""PySR's `PySRRegressor`, from version 0.16 on."""

from __future__ import annotations

import os
import tempfile
import time
from typing import Any, Mapping

import numpy as np

from pytest_erbench.running.child.parameters import copy_instance, shorter_limit

from .library import LibraryAdapter


class PySR(LibraryAdapter):
    package = "pysr"
    extra = "pysr"
    estimator_class = "pysr:PySRRegressor"
    _overhead = 0.0  # seconds of each fit that PySR's own timeout does not count

    def defaults(self, known: list[str], params: Mapping[str, Any]) -> dict[str, Any]:
        operators = {
            "binary_operators": ["+", "-", "*", "/"],
            "unary_operators": ["square", "sqrt", "exp", "log", "sin", "cos"],
        }
        return {
            **({} if "operators" in params else operators),
            "precision": 64,
            "verbosity": 0,
        }

    def prepare(self) -> None:
        estimator = self.estimator
        if hasattr(estimator, "parallelism"):
            settings: dict[str, Any] = {"parallelism": "serial", "procs": None}
        else:  # before 1.0
            settings = {"procs": 0, "multithreading": False}
        settings.update(deterministic=True, cluster_manager=None, progress=False, warm_start=False)
        if self.time_limit is not None:
            search = max(self.time_limit - PySR._overhead, self.time_limit / 4)
            limit = shorter_limit(estimator.timeout_in_seconds, search)
            settings["timeout_in_seconds"] = float(limit)
        if estimator.random_state is None:  # a deterministic search insists on a seed
            settings["random_state"] = 0
        vars(estimator).update(settings)

    def warm_up(self) -> None:
        """Have Julia compile the search for these operators, on data that mean nothing."""
        rng = np.random.default_rng(0)
        X, y = rng.uniform(1, 2, (40, 2)), rng.uniform(1, 2, 40)
        for iterations in (2, 1):  # the first compiles, and the second shows what any fit costs
            started = time.monotonic()
            trial = self.around(copy_instance(self.estimator), 0, None)
            vars(trial.estimator).update(niterations=iterations, timeout_in_seconds=600.0)
            trial.fit(X, y)
            trial.expression()
        PySR._overhead = time.monotonic() - started

    def fit(self, X: Any, y: Any) -> PySR:
        estimator = self.estimator
        with tempfile.TemporaryDirectory(dir=os.getcwd()) as folder:
            vars(estimator).update(temp_equation_file=True, tempdir=folder)
            if hasattr(estimator, "output_directory"):
                estimator.output_directory = None
            estimator.fit(X, y)
        return self

    def expression(self) -> Any:
        return self.estimator.sympy()

    def candidates(self) -> list[Any]:
        return list(self.estimator.equations_["sympy_format"])
