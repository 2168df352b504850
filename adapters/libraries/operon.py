"""Operon, through pyoperon's `SymbolicRegressor`."""

from __future__ import annotations

import math
import re
from importlib import import_module
from typing import Any, ClassVar, Mapping

import numpy as np

from ..deadline import Deadline, shorter_limit
from ..library import ENDLESS, LibraryAdapter, OnCandidate, only_changes, thread_cap
from .operon_search import OperonSearch

_DECIMALS = 80  # Operon prints a fixed number of them, and its constants go down to 1e-45
_NUMBER = re.compile(r"\d+\.\d+")


class Operon(LibraryAdapter):
    package = "pyoperon"
    extra = "operon"
    estimator_class = "pyoperon.sklearn:SymbolicRegressor"
    dialect = "operon"
    caps: ClassVar = {"generations": ENDLESS, "max_evaluations": 10**15}
    search_settings: ClassVar = {
        "objectives": ["r2", "length"],
        # The default criterion takes the noise to be 1, whatever the units of y.
        "model_selection_criterion": "bayesian_information_criterion",
        "optimizer_iterations": 5,
        "max_length": 25,
        "population_size": 500,
        "generations": 10_000,
        "max_evaluations": 500_000,
    }

    def defaults(self, known: list[str], params: Mapping[str, Any]) -> dict[str, Any]:
        return {"allowed_symbols": "add,sub,mul,div,square,sqrt,exp,log,sin,cos,constant,variable"}

    def prepare(self) -> None:
        estimator = self.estimator
        if self.max_evaluations is not None:
            estimator.max_evaluations = self.max_evaluations
        if self.time_limit is not None:  # Operon takes whole seconds; `fit` keeps the exact limit
            name = "max_time" if hasattr(estimator, "max_time") else "time_limit"
            limit = shorter_limit(getattr(estimator, name), self.time_limit)
            setattr(estimator, name, math.ceil(limit))
        if cap := thread_cap():  # to Operon, 0 means every core
            estimator.n_threads = min(estimator.n_threads or cap, cap)

    def fit(self, X: Any, y: Any, on_candidate: OnCandidate | None = None) -> Operon:
        report = only_changes(on_candidate)

        def on_best(tree: Any, evaluations: int) -> None:
            report(self._text(tree), evaluations)

        search = OperonSearch(self.estimator, Deadline(self.time_limit), on_candidate and on_best)
        search.fit(X, y)
        self.evaluations_, self.out_of_time_ = search.evaluations, search.out_of_time
        return self

    def expression(self) -> str:
        return self._text(self.estimator.model_)

    def candidates(self) -> list[str]:
        front = sorted(self.estimator.pareto_front_, key=lambda member: member["length"])
        return list(dict.fromkeys(self._text(member["tree"]) for member in front))

    def _text(self, tree: Any) -> str:
        formatter = import_module("pyoperon").InfixFormatter
        text = formatter.Format(tree, self.estimator.variables_, _DECIMALS)
        return _NUMBER.sub(lambda number: _shortest(float(number[0])), text)


def _shortest(value: float) -> str:
    """The fewest digits that give this number back, in single precision if it is one."""
    with np.errstate(over="ignore"):
        single = np.float32(value)
    return str(single) if float(single) == value else repr(value)
