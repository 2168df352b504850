"""A deterministic baseline: greedy sparse regression over generated terms."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import numpy as np

from ..arguments import evaluation_budget
from ..deadline import Deadline
from ..least_squares import fit_terms, magnitudes, sum_text
from ..library import OnCandidate
from .terms import Factor, Term, evaluate, monomials, neighbours, other_terms

_SEARCH_ROWS = 300  # terms are chosen on this many rows, and then fitted on all
_EXACT = 1e-22  # a mean squared error, relative to the target, that is only rounding
_INDEPENDENT = 1e-13  # a term with less than this outside the chosen ones adds only rounding
_CANCELLATION = 1e-12  # of an error; a smaller remainder is lost in the subtraction
_LEAST_GAIN = 1e-6  # in the score, so that equal models are not swapped for ever
_EXCHANGE_ROUNDS = 3
_LARGEST_LIBRARY = 1500  # it stops growing here, which bounds the work
_PATIENCE = 2  # terms that may be added in vain, since some only help together


class Sparse:
    """A sum of at most `max_terms` products of powers and unary functions of the inputs."""

    def __init__(
        self,
        max_terms: int = 6,
        time_limit: float | None = None,
        max_evaluations: int | None = None,
    ) -> None:
        if not isinstance(max_terms, int) or max_terms < 1:
            raise ValueError(f"max_terms must be a whole number from 1, not {max_terms!r}")
        self.max_terms = max_terms
        self.time_limit = time_limit
        self.max_evaluations = evaluation_budget(max_evaluations)

    def fit(self, X: Any, y: Any, on_candidate: OnCandidate | None = None) -> Sparse:
        deadline = Deadline(self.time_limit)
        rows = np.random.default_rng(0).permutation(len(y))[:_SEARCH_ROWS]
        self.out_of_time_ = False
        with np.errstate(all="ignore"), contextlib.suppress(_BudgetSpent):
            search = _Search(X[rows], y[rows] / magnitudes(y), self.max_terms, self.max_evaluations)
            best = search.best_terms()
            for terms in search.steps(X, y):
                if on_candidate is not None and terms != best:
                    self._fit_coefficients(terms, X, y)
                    on_candidate(self.expression(), evaluations=search.evaluations)
                best = terms
                if not deadline.left:
                    self.out_of_time_ = True
                    break
        self._fit_coefficients(best, X, y)
        self.evaluations_ = search.evaluations
        return self

    def _fit_coefficients(self, terms: list[Term], X: Any, y: Any) -> None:
        with np.errstate(all="ignore"):
            self.terms_ = [term for term in terms if np.isfinite(evaluate([term], X)).all()] or [()]
        self.coefficients_, _ = fit_terms(evaluate(self.terms_, X), y)

    def expression(self) -> str:
        texts = ["*".join(factor.text() for factor in term) for term in self.terms_]
        return sum_text(self.coefficients_, texts)

    def predict(self, X: Any) -> Any:
        with np.errstate(all="ignore"):
            return evaluate(self.terms_, X) @ self.coefficients_


class _BudgetSpent(Exception):
    pass


class _Search:
    """Forward selection with exchanges and pruning. A model is a list of indices of terms."""

    def __init__(self, X: Any, y: Any, max_terms: int, budget: int | None) -> None:
        self._X, self._y, self._budget = X, y, budget or np.inf
        self.evaluations = 0  # models scored
        self._max_terms = max_terms
        self._floor = _EXACT * float(y @ y) + 1e-300
        self._terms: list[Term] = []
        self._seen: set[Term] = set()
        self._grown: set[int] = set()
        self._factors: dict[Factor, Any] = {}
        self._columns = np.empty((0, len(y)))  # a row of unit length for each term
        self._costs = np.empty(0)
        self._errors: dict[frozenset[int], float] = {}
        self._add([()])
        self._best = [0]

    def best_terms(self) -> list[Term]:
        return [self._terms[index] for index in sorted(self._best)]

    def steps(self, all_X: Any, all_y: Any) -> Iterator[list[Term]]:
        """Search, and yield the terms of the best model after each step."""
        # Plain terms go first, because look-alikes crowd them out of a rich library.
        self._add(monomials(all_X.shape[1]))
        yield from self._select(grow=False)
        self._add(other_terms(all_X, all_y))
        yield from self._select(grow=False)
        yield from self._select(grow=True)

    def _count(self, models: int) -> None:
        if self.evaluations + models > self._budget:
            raise _BudgetSpent
        self.evaluations += models

    def _add(self, terms: list[Term]) -> None:
        new = [term for term in dict.fromkeys(terms) if term not in self._seen]
        self._seen.update(new)
        columns = evaluate(new, self._X, self._factors)
        columns /= magnitudes(columns)
        columns /= np.linalg.norm(columns, axis=0)
        usable = np.isfinite(columns).all(axis=0)
        kept = [term for term, keep in zip(new, usable) if keep]
        self._terms += kept
        self._columns = np.vstack([self._columns, columns.T[usable]])
        self._costs = np.append(self._costs, [sum(f.cost() for f in term) for term in kept])

    def _select(self, grow: bool) -> Iterator[list[Term]]:
        """With `grow`, the neighbours of each chosen term join the library."""
        chosen: list[int] = []
        least, in_vain = np.inf, 0
        longest = self._max_terms if grow else self._max_terms + _PATIENCE
        for _ in range(min(longest, len(self._y) // 2, len(self._terms))):
            if self._is_exact(self._best):
                return
            chosen = self._exchange([*chosen, self._best_addition(chosen)], grow)
            self._best = min(self._best, self._prune(chosen), key=self._score)
            yield self.best_terms()
            in_vain = 0 if self._score(chosen) < least else in_vain + 1
            least = min(least, self._score(chosen))
            if in_vain == _PATIENCE:
                return

    def _project(self, chosen: list[int]) -> tuple[Any, Any]:
        """An orthonormal basis of the chosen terms, and what they leave of the target."""
        basis = np.linalg.qr(self._columns[chosen].T)[0] if chosen else np.empty((len(self._y), 0))
        return basis, self._y - basis @ (basis.T @ self._y)

    def _error(self, chosen: list[int]) -> float:
        key = frozenset(chosen)
        if key not in self._errors:
            self._count(1)
            residual = self._project(chosen)[1]
            self._errors[key] = max(float(residual @ residual), self._floor)
        return self._errors[key]

    def _is_exact(self, chosen: list[int]) -> bool:
        return self._error(chosen) <= self._floor

    def _score(self, chosen: list[int]) -> float:
        """An information criterion: a term must gain more than the best of many would by luck."""
        rows, size = len(self._y), len(chosen)
        price = 2 * np.log(rows) * size + 2 * self._costs[chosen].sum()
        return float(rows * np.log(self._error(chosen)) + price * rows / max(rows - size, 1))

    def _best_addition(self, chosen: list[int]) -> int:
        self._count(len(self._terms))
        basis, residual = self._project(chosen)
        left = float(residual @ residual)
        products = self._columns @ np.column_stack([basis, residual])
        outside = 1 - np.square(products[:, :-1]).sum(axis=1)
        gains = np.where(outside > _INDEPENDENT, products[:, -1] ** 2 / outside, 0.0)
        errors = np.maximum(left - gains, _CANCELLATION * left + self._floor)
        scores = len(self._y) * np.log(errors) + 2 * self._costs
        scores[chosen] = np.inf
        return int(np.argmin(scores))

    def _exchange(self, chosen: list[int], grow: bool) -> list[int]:
        """Replace one term at a time with the best other, for as long as that helps."""
        for _ in range(_EXCHANGE_ROUNDS):
            before = chosen
            for index in reversed(before):
                if self._is_exact(chosen):
                    return chosen
                if grow and index not in self._grown and len(self._terms) < _LARGEST_LIBRARY:
                    self._grown.add(index)
                    self._add(neighbours(self._terms[index], self._X.shape[1]))
                others = [other for other in chosen if other != index]
                trial = [*others, self._best_addition(others)]
                if self._score(trial) < self._score(chosen) - _LEAST_GAIN:
                    chosen = trial
            if chosen is before:
                break
        return chosen

    def _prune(self, chosen: list[int]) -> list[int]:
        while len(chosen) > 1:
            without = ([other for other in chosen if other != index] for index in chosen)
            shorter = min(without, key=self._score)
            if len(chosen) <= self._max_terms and self._score(shorter) > self._score(chosen):
                break
            chosen = shorter
        return chosen
