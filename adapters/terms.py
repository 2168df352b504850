"""The terms of `sparse`: products of powers and unary functions of single inputs."""

from __future__ import annotations

import itertools
from typing import Any, NamedTuple, Tuple

import numpy as np

from .least_squares import fit_terms

_FUNCTIONS = {
    "{}": lambda x: x,
    "sin({})": np.sin,
    "cos({})": np.cos,
    "log({})": np.log,
    "exp({})": np.exp,
    "exp(-{})": lambda x: np.exp(-x),
}
_POWERS = (1, 2, 3, 4, 5, 6, -1, -2, -3, 0.5, -0.5, 1.5)
_STEPS = (1, -1, 0.5, -0.5)


class Factor(NamedTuple):
    column: int
    function: str = "{}"
    power: float = 1

    def text(self) -> str:
        base = self.function.format(f"x{self.column}")
        return base if self.power == 1 else f"{base}**{self.power:g}"

    def cost(self) -> float:
        """Roughly the nats that it takes to name this factor."""
        return 1 + (self.function != "{}") + (self.power != 1) + (self.power % 1 != 0)


Term = Tuple[Factor, ...]  # sorted; the empty product is the constant


def evaluate(terms: list[Term], X: Any) -> Any:
    """A column for each term."""
    factors = {factor for term in terms for factor in term}
    values = {f: _FUNCTIONS[f.function](X[:, f.column]) ** f.power for f in factors}
    columns = np.ones((len(terms), len(X)))
    for column, term in zip(columns, terms):
        for factor in term:
            column *= values[factor]
    return columns.T


def generate_terms(X: Any, y: Any) -> list[Term]:
    """The constant, single factors, products of two inputs, and the power laws nearest to y."""
    columns = range(X.shape[1])
    terms: list[Term] = [()]
    terms += [(Factor(column, power=power),) for column in columns for power in _POWERS]
    terms += [(Factor(column, function),) for column in columns for function in _FUNCTIONS]
    terms += [
        (Factor(first, power=p), Factor(second, power=q))
        for first, second in itertools.combinations(columns, 2)
        for p, q in ((1, 1), (1, -1), (-1, 1))
    ]
    return terms + _power_laws(X, y)


def neighbours(term: Term, n_columns: int) -> list[Term]:
    """The terms that have one factor more or less, or one power changed."""
    changes = [Factor(column, power=step) for column in range(n_columns) for step in _STEPS]
    changes += [Factor(column, function) for column in range(n_columns) for function in _FUNCTIONS]
    shorter = [term[:index] + term[index + 1 :] for index in range(len(term))]
    swapped = [
        _times(rest, Factor(factor.column, function))
        for factor, rest in zip(term, shorter)
        for function in _FUNCTIONS
    ]
    return [*shorter, *swapped, *(_times(term, change) for change in changes)]


def _times(term: Term, factor: Factor) -> Term:
    power = factor.power + sum(own.power for own in term if own[:2] == factor[:2])
    others = [own for own in term if own[:2] != factor[:2]]
    return tuple(
        sorted([*others, Factor(factor.column, factor.function, power)] if power else others)
    )


def _power_laws(X: Any, y: Any) -> list[Term]:
    """Exponents from a fit of log|y| to log|x|, rounded to wholes, halves and hundredths."""
    rows = (y != 0) & (X != 0).all(axis=1)
    if rows.sum() <= X.shape[1] + 1:
        return []
    logs = np.column_stack([np.log(np.abs(X[rows])), np.ones(rows.sum())])
    target = np.log(np.abs(y[rows]))
    weights = np.abs(y[rows]) / np.abs(y).max()  # noise swamps the logarithm of a small target
    fits = [fit_terms(logs, target)[0], fit_terms(logs * weights[:, None], target * weights)[0]]
    return [
        tuple(
            Factor(column, power=float(power))
            for column, power in enumerate(np.round(exponents[:-1] * grid) / grid)
            if power
        )
        for exponents in fits
        for grid in (1, 2, 100)
    ]
