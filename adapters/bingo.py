"""NASA's bingo."""

from __future__ import annotations

import os
from typing import Any, Mapping
from unittest import mock

from pytest_erbench.running.child.parameters import shorter_limit

from .library import LibraryAdapter

_SEARCH_SHARE = 0.7  # after its search, bingo refits up to a hundred equations


class Bingo(LibraryAdapter):
    package = "bingo-nasa"
    extra = "bingo"
    estimator_class = "bingo.symbolic_regression.symbolic_regressor:SymbolicRegressor"
    dialect = "bingo"

    def defaults(self, known: list[str], params: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "operators": ["+", "-", "*", "/", "sqrt", "exp", "log", "sin", "cos"],
            "population_size": 100,
            "stack_size": 16,
            "use_simplification": True,
            "generations": 500,
        }

    def prepare(self) -> None:
        if self.time_limit is not None:
            limit = _SEARCH_SHARE * self.time_limit
            self.estimator.max_time = shorter_limit(self.estimator.max_time, limit)

    def fit(self, X: Any, y: Any) -> Bingo:
        # bingo reads this as a number of processes, and starts a pool for each generation.
        with mock.patch.dict(os.environ, OMP_NUM_THREADS="0"):
            self.estimator.fit(X, y)
        return self

    def expression(self) -> str:
        return _text(self.estimator.get_best_individual())

    def candidates(self) -> list[str]:
        return [_text(member) for member in self.estimator.get_pareto_front()]


def _text(member: Any) -> str:
    return str(member.equation.get_formatted_string("sympy"))
