"""Operon, through pyoperon's `SymbolicRegressor`."""

from __future__ import annotations

import os
import re
import time
import warnings
from typing import Any, Mapping

import numpy as np

from pytest_erbench.running.child.parameters import shorter_limit

from .library import LibraryAdapter, has_time_to_double

_DECIMALS = 80  # Operon prints a fixed number of them, and its constants go down to 1e-45
_FIRST_BUDGET = 4000
_NUMBER = re.compile(r"\d+\.\d+")


class Operon(LibraryAdapter):
    package = "pyoperon"
    extra = "operon"
    estimator_class = "pyoperon.sklearn:SymbolicRegressor"
    dialect = "operon"

    def defaults(self, known: list[str], params: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "allowed_symbols": "add,sub,mul,div,square,sqrt,exp,log,sin,cos,constant,variable",
            "objectives": ["r2", "length"],
            # The default criterion takes the noise to be 1, whatever the units of y.
            "model_selection_criterion": "bayesian_information_criterion",
            "optimizer_iterations": 5,
            "max_length": 25,
            "population_size": 500,
            "generations": 10_000,
            "max_evaluations": 500_000,
        }

    def prepare(self) -> None:
        if self.time_limit is not None:  # Operon takes whole seconds only
            name = "max_time" if hasattr(self.estimator, "max_time") else "time_limit"
            limit = shorter_limit(getattr(self.estimator, name), self.time_limit)
            setattr(self.estimator, name, max(1, int(limit)))
        cap = os.environ.get("OMP_NUM_THREADS", "")
        if cap.isdecimal():  # Operon has a pool of its own, where 0 means every core
            self.estimator.n_threads = min(self.estimator.n_threads or int(cap), int(cap))

    def fit(self, X: Any, y: Any) -> Operon:
        if self.time_limit is None or self.time_limit >= 1:
            self.estimator.fit(X, y)
            return self
        # Less than a second cannot be asked for, so double the budget while a run would still fit.
        deadline = time.monotonic() + self.time_limit
        most, budget = self.estimator.max_evaluations, _FIRST_BUDGET
        while True:
            started = time.monotonic()
            self.estimator.max_evaluations = min(budget, most)
            self.estimator.fit(X, y)
            if budget >= most or not has_time_to_double(started, deadline):
                return self
            budget *= 2

    def expression(self) -> str:
        return self._text(self.estimator.model_)

    def candidates(self) -> list[str]:
        front = sorted(self.estimator.pareto_front_, key=lambda member: member["length"])
        return list(dict.fromkeys(self._text(member["tree"]) for member in front))

    def _text(self, tree: Any) -> str:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Model contains no variables")
            text = self.estimator.get_model_string(tree, _DECIMALS)
        return _NUMBER.sub(lambda number: _shortest(float(number[0])), text)


def _shortest(value: float) -> str:
    """The fewest digits that give this number back, in single precision if it is one."""
    with np.errstate(over="ignore"):
        single = np.float32(value)
    return str(single) if float(single) == value else repr(value)
