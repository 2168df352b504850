"""gplearn's `SymbolicRegressor`."""

from __future__ import annotations

import time
from typing import Any, Mapping

from .library import LibraryAdapter, has_time_to_double


class Gplearn(LibraryAdapter):
    package = "gplearn"
    extra = "gplearn"
    estimator_class = "gplearn.genetic:SymbolicRegressor"
    dialect = "gplearn"

    def defaults(self, known: list[str], params: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "function_set": ("add", "sub", "mul", "div", "sqrt", "log", "sin", "cos"),
            "population_size": 1000,
            "generations": 30,
            "const_range": (-2.0, 2.0),
            "init_depth": (1, 4),
            "p_crossover": 0.7,
            "p_subtree_mutation": 0.1,
            "p_hoist_mutation": 0.05,
            "p_point_mutation": 0.1,
            "low_memory": True,
        }

    def fit(self, X: Any, y: Any) -> Gplearn:
        """Evolve one generation at a time, because gplearn has no time limit of its own."""
        estimator = self.estimator
        deadline = time.monotonic() + (self.time_limit or float("inf"))
        rounding = 1e-14 * float(abs(y).mean())
        for generation in range(1, estimator.generations + 1):
            started = time.monotonic()
            estimator.generations, estimator.warm_start = generation, generation > 1
            estimator.fit(X, y)
            if self._has_converged(rounding) or not has_time_to_double(started, deadline):
                break
        return self

    def _has_converged(self, rounding: float) -> bool:
        estimator = self.estimator
        fitness = estimator.run_details_["best_fitness"][-1]
        if estimator._metric.greater_is_better:
            return bool(fitness >= estimator.stopping_criteria)
        if estimator.metric == "mean absolute error" and fitness <= rounding:
            return True
        return bool(fitness <= estimator.stopping_criteria)

    def expression(self) -> str:
        """The program as `str` would give it, but with all the digits of its constants."""
        stack: list[str] = []
        for node in reversed(self.estimator._program.program):
            if hasattr(node, "arity"):
                arguments = [stack.pop() for _ in range(node.arity)]
                stack.append(f"{node.name}({', '.join(arguments)})")
            else:
                stack.append(f"X{node}" if isinstance(node, int) else repr(float(node)))
        return stack.pop()
