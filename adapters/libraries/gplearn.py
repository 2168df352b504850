"""gplearn's `SymbolicRegressor`."""

from __future__ import annotations

from typing import Any, ClassVar, Mapping

from ..deadline import Deadline
from ..library import ENDLESS, LibraryAdapter, OnCandidate, only_changes
from .prefix import prefix_text

_ROUNDING = 1e-14  # a mean error this small, relative to the target, cannot be improved


class Gplearn(LibraryAdapter):
    package = "gplearn"
    extra = "gplearn"
    estimator_class = "gplearn.genetic:SymbolicRegressor"
    dialect = "gplearn"
    caps: ClassVar = {"generations": ENDLESS}
    search_settings: ClassVar = {
        "generations": 30,
        "const_range": (-2.0, 2.0),
        "init_depth": (1, 4),
        "p_crossover": 0.7,
        "p_subtree_mutation": 0.1,
        "p_hoist_mutation": 0.05,
        "p_point_mutation": 0.1,
    }

    def defaults(self, known: list[str], params: Mapping[str, Any]) -> dict[str, Any]:
        operators = ("add", "sub", "mul", "div", "sqrt", "log", "sin", "cos")
        return {"function_set": operators, "low_memory": True}

    def prepare(self) -> None:
        estimator = self.estimator
        # The names are for display only, but gplearn refuses data with another number of columns.
        estimator.feature_names = None
        if self.max_evaluations is not None:
            affordable = max(1, self.max_evaluations // estimator.population_size)
            estimator.generations = min(estimator.generations, affordable)

    def fit(self, X: Any, y: Any, on_candidate: OnCandidate | None = None) -> Gplearn:
        """Evolve one generation at a time, because gplearn has no time limit and no callback."""
        estimator, report = self.estimator, only_changes(on_candidate)
        deadline, last = Deadline(self.time_limit), estimator.generations
        rounding = _ROUNDING * float(abs(y).mean())
        for generation in range(1, last + 1):
            estimator.generations, estimator.warm_start = generation, generation > 1
            estimator.fit(X, y)
            self.evaluations_ = generation * estimator.population_size
            report(self.expression(), self.evaluations_)
            if generation == last or self._has_converged(rounding):
                break
            if not deadline.allows_another_step():
                self.out_of_time_ = True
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
        return prefix_text([_token(node) for node in self.estimator._program.program])


def _token(node: Any) -> tuple[str, int]:
    """A node is a function, the number of a column, or a constant."""
    if hasattr(node, "arity"):
        return node.name, node.arity
    return f"X{node}" if isinstance(node, int) else repr(float(node)), 0
