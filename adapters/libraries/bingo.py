"""NASA's bingo."""

from __future__ import annotations

import functools
import math
import os
from typing import Any, Callable, ClassVar, Mapping
from unittest import mock

from ..deadline import shorter_limit
from ..library import ENDLESS, LibraryAdapter, OnCandidate, only_changes

_SEARCH_SHARE = 0.7  # after its search, bingo refits up to a hundred equations


class Bingo(LibraryAdapter):
    package = "bingo-nasa"
    extra = "bingo"
    estimator_class = "bingo.symbolic_regression.symbolic_regressor:SymbolicRegressor"
    dialect = "bingo"
    caps: ClassVar = {"generations": ENDLESS}
    search_settings: ClassVar = {
        "population_size": 100,
        "stack_size": 16,
        "use_simplification": True,
        "generations": 500,
    }

    def defaults(self, known: list[str], params: Mapping[str, Any]) -> dict[str, Any]:
        return {"operators": ["+", "-", "*", "/", "sqrt", "exp", "log", "sin", "cos"]}

    def prepare(self) -> None:
        if self.time_limit is not None:
            limit = _SEARCH_SHARE * self.time_limit
            self.estimator.max_time = shorter_limit(self.estimator.max_time, limit)
        if self.max_evaluations is not None:
            self.estimator.max_evals = self.max_evaluations
            self.estimator.scale_max_evals = False

    def fit(self, X: Any, y: Any, on_candidate: OnCandidate | None = None) -> Bingo:
        estimator, report = self.estimator, only_changes(on_candidate)
        build_island = estimator._get_archipelago

        def build_watched_island(*arguments: Any) -> Any:
            island = build_island(*arguments)
            step = island._execute_generational_step
            island._execute_generational_step = functools.partial(self._step, island, step, report)
            return island

        watched = mock.patch.object(estimator, "_get_archipelago", build_watched_island)
        # bingo reads this variable as a number of processes, and starts a pool for each generation.
        with watched, mock.patch.dict(os.environ, OMP_NUM_THREADS="0"):
            estimator.fit(X, y)
        island = estimator.archipelago
        self.evaluations_ = island.get_fitness_evaluation_count()
        self.out_of_time_ = not (
            island.generational_age >= estimator.generations
            or self.evaluations_ >= estimator.max_evals
            or island._best_fitness <= estimator.fitness_threshold
        )
        return self

    def _step(self, island: Any, evolve: Callable[[], None], report: OnCandidate) -> None:
        """Run one generation if the budget allows it. bingo itself checks only every tenth."""
        if island.get_fitness_evaluation_count() >= (self.max_evaluations or math.inf):
            return
        evolve()
        usable = [equation for equation in island.population if math.isfinite(equation.fitness)]
        if usable:
            best = min(usable, key=lambda equation: equation.fitness)
            report(_text(best), island.get_fitness_evaluation_count())

    def expression(self) -> str:
        return _text(self.estimator.get_best_individual().equation)

    def candidates(self) -> list[str]:
        return [_text(member.equation) for member in self.estimator.get_pareto_front()]


def _text(equation: Any) -> str:
    return str(equation.get_formatted_string("sympy"))
