"""RILS-ROLS: iterated local search, with least squares for the weights of the terms."""

from __future__ import annotations

from importlib import import_module
from typing import Any, ClassVar, Mapping

from ..library import ENDLESS, LibraryAdapter, OnCandidate, only_changes

_SEARCH_SHARE = 0.8  # it looks at the clock only between rounds, and simplifies afterwards


class RilsRols(LibraryAdapter):
    """Up to 1.3 the search is Python. Later it is C++, with other names and no way to look in."""

    package = "rils-rols"
    extra = "rils-rols"
    estimator_class = "rils_rols.rils_rols:RILSROLSRegressor"
    caps: ClassVar = {"max_fit_calls": 2**31 - 1}

    def defaults(self, known: list[str], params: Mapping[str, Any]) -> dict[str, Any]:
        """Lift the library's own 100 seconds, so that only the run's limit or the user's holds."""
        return {clock: ENDLESS for clock in ("max_seconds", "max_time") if clock in known}

    def prepare(self) -> None:
        estimator = self.estimator
        self._is_native = hasattr(estimator, "max_time")
        self._seconds = estimator.max_time if self._is_native else estimator.max_seconds
        if self.time_limit is not None:
            self._seconds = min(self._seconds, _SEARCH_SHARE * self.time_limit)
        if self._is_native:
            self._seconds = estimator.max_time = max(1, int(self._seconds))
        else:
            estimator.max_seconds = self._seconds
        if self.max_evaluations is not None:
            estimator.max_fit_calls = self.max_evaluations

    def fit(self, X: Any, y: Any, on_candidate: OnCandidate | None = None) -> RilsRols:
        estimator = self.estimator
        if self._is_native:
            # Its own last step gives SymPy two seconds to simplify, so the machine would decide
            # the formula's spelling, and a slow simplification would run on into the next fit.
            estimator.call_model_symplify = lambda: None
            estimator.fit(X, y)
            estimator.model_simp = import_module("sympy").sympify(estimator.model)
            self.evaluations_, elapsed = estimator.fit_calls, estimator.total_time
        else:
            self._watch(only_changes(on_candidate))
            estimator.fit(X, y)
            self.evaluations_, elapsed = estimator.model.fit_calls, estimator.time_elapsed
        self.out_of_time_ = elapsed >= self._seconds
        return self

    def _watch(self, report: OnCandidate) -> None:
        """Report each new best. After a local search, the next comparison is with the best."""
        estimator = self.estimator
        search, compare = estimator.LS_best, estimator.compare_fitness
        finished: list[Any] = []

        def watched_search(*arguments: Any) -> Any:
            finished.append(search(*arguments))
            return finished[-1]

        def watched_compare(new: Any, old: Any) -> Any:
            order = compare(new, old)
            if finished:
                solution = finished.pop()
                if order < 0:
                    report(str(solution), solution.fit_calls)
            return order

        estimator.LS_best, estimator.compare_fitness = watched_search, watched_compare

    def expression(self) -> Any:
        return self.estimator.model_simp
