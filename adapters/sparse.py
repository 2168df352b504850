"""A deterministic baseline: greedy sparse regression over generated terms."""

from __future__ import annotations

import time
from typing import Any

import numpy as np

from .least_squares import fit_terms, magnitudes, sum_text
from .terms import Term, evaluate, generate_terms, neighbours

_SEARCH_ROWS = 400  # terms are chosen on this many rows, and then fitted on all
_EXACT = 1e-22  # a mean squared error, relative to the target, that is only rounding
_EXCHANGE_ROUNDS = 4


class Sparse:
    """A sum of at most `max_terms` products of powers and unary functions of the inputs."""

    def __init__(self, max_terms: int = 6, time_limit: float | None = None) -> None:
        if not isinstance(max_terms, int) or max_terms < 1:
            raise ValueError(f"max_terms must be a whole number from 1, not {max_terms!r}")
        self.max_terms = max_terms
        self.time_limit = time_limit

    def fit(self, X: Any, y: Any) -> Sparse:
        deadline = time.monotonic() + (self.time_limit or np.inf)
        rows = np.random.default_rng(0).permutation(len(y))[:_SEARCH_ROWS]
        with np.errstate(all="ignore"):
            search = _Search(X[rows], y[rows] / magnitudes(y), generate_terms(X, y))
            terms = search.run(self.max_terms, deadline)
            self.terms_ = [term for term in terms if np.isfinite(evaluate([term], X)).all()]
        self.terms_ = self.terms_ or [()]
        self.coefficients_, _ = fit_terms(evaluate(self.terms_, X), y)
        return self

    def expression(self) -> str:
        texts = ["*".join(factor.text() for factor in term) for term in self.terms_]
        return sum_text(self.coefficients_, texts)

    def predict(self, X: Any) -> Any:
        with np.errstate(all="ignore"):
            return evaluate(self.terms_, X) @ self.coefficients_


class _Search:
    """Forward selection with exchanges, over a library that grows around the chosen terms."""

    def __init__(self, X: Any, y: Any, terms: list[Term]) -> None:
        self._X, self._y = X, y
        self._floor = _EXACT * float(y @ y) + 1e-300
        self._terms: list[Term] = []
        self._seen: set[Term] = set()
        self._grown: set[int] = set()
        self._columns = np.empty((0, len(y)))  # a row of unit length for each term
        self._costs = np.empty(0)
        self._add(terms)

    def run(self, max_terms: int, deadline: float) -> list[Term]:
        chosen: list[int] = []
        best = [0]  # the constant
        for _ in range(min(max_terms + 2, len(self._y) // 2)):
            chosen = self._exchange([*chosen, self._best_addition(chosen)])
            pruned = self._prune(chosen, max_terms)
            best = min(best, pruned, key=self._score)
            if self._error(best) <= self._floor or time.monotonic() > deadline:
                break
        return [self._terms[index] for index in sorted(best)]

    def _add(self, terms: list[Term]) -> None:
        new = [term for term in dict.fromkeys(terms) if term not in self._seen]
        self._seen.update(new)
        columns = evaluate(new, self._X)
        usable = np.isfinite(columns).all(axis=0) & columns.any(axis=0)
        columns = columns[:, usable] / magnitudes(columns[:, usable])
        kept = [term for term, keep in zip(new, usable) if keep]
        self._terms += kept
        self._columns = np.vstack([self._columns, (columns / np.linalg.norm(columns, axis=0)).T])
        self._costs = np.append(self._costs, [sum(f.cost() for f in term) for term in kept])

    def _basis(self, chosen: list[int]) -> tuple[Any, Any]:
        """An orthonormal basis of the chosen terms, and what they leave of the target."""
        basis = np.linalg.qr(self._columns[chosen].T)[0] if chosen else np.empty((len(self._y), 0))
        return basis, self._y - basis @ (basis.T @ self._y)

    def _error(self, chosen: list[int]) -> float:
        residual = self._basis(chosen)[1]
        return max(float(residual @ residual), self._floor)

    def _score(self, chosen: list[int]) -> float:
        """An information criterion: a term must gain more than picking it from many would."""
        rows = len(self._y)
        price = 2 * np.log(rows) * len(chosen) + 2 * self._costs[chosen].sum()
        return float((rows - len(chosen)) * np.log(self._error(chosen) / self._floor) + price)

    def _best_addition(self, chosen: list[int]) -> int:
        basis, residual = self._basis(chosen)
        left = float(residual @ residual)
        products = self._columns @ np.column_stack([basis, residual])
        outside = 1 - np.square(products[:, :-1]).sum(axis=1)
        gains = np.where(outside > 1e-13, products[:, -1] ** 2 / outside, 0.0)
        errors = np.maximum(left - gains, 1e-12 * left + self._floor)
        scores = len(self._y) * np.log(errors) + 2 * self._costs
        scores[chosen] = np.inf
        return int(np.argmin(scores))

    def _exchange(self, chosen: list[int]) -> list[int]:
        """Replace one term at a time with the best other, for as long as that helps."""
        score = self._score(chosen)
        for _ in range(_EXCHANGE_ROUNDS):
            before = score
            for index in list(chosen):
                if self._error(chosen) <= self._floor:
                    return chosen
                if index not in self._grown:
                    self._grown.add(index)
                    self._add(neighbours(self._terms[index], self._X.shape[1]))
                others = [other for other in chosen if other != index]
                trial = [*others, self._best_addition(others)]
                if trial[-1] != index and (new := self._score(trial)) < score - 1e-6:
                    chosen, score = trial, new
            if score == before:
                break
        return chosen

    def _prune(self, chosen: list[int], max_terms: int) -> list[int]:
        while len(chosen) > 1:
            without = ([other for other in chosen if other != index] for index in chosen)
            shorter = min(without, key=self._score)
            if len(chosen) <= max_terms and self._score(shorter) > self._score(chosen):
                break
            chosen = shorter
        return chosen
