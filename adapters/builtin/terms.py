"""The terms of `sparse`: products of powers and unary functions of single inputs."""

from __future__ import annotations

import itertools
from typing import Any, Callable, NamedTuple, Tuple

import numpy as np

from ..least_squares import fit_terms

_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "{}": lambda x: x,
    "sin({})": np.sin,
    "cos({})": np.cos,
    "log({})": np.log,
    "exp({})": np.exp,
    "exp(-{})": lambda x: np.exp(-x),
}
_POWERS = (-1, -2, -3, 0.5, -0.5, 1.5)
_STEPS = (1, -1, 0.5, -0.5)


class Factor(NamedTuple):
    column: int
    function: str = "{}"
    power: float = 1

    def text(self) -> str:
        base = self.function.format(f"x{self.column}")
        return base if self.power == 1 else f"{base}**{self.power:.12g}"

    def cost(self) -> float:
        """Roughly the nats that it takes to name this factor."""
        fraction = (self.power % 1 != 0) + 3 * (self.power % 0.5 != 0)
        return 1 + (self.function != "{}") + (self.power != 1) + fraction


Term = Tuple[Factor, ...]  # sorted; the empty product is the constant


def evaluate(terms: list[Term], X: Any, cache: dict[Factor, Any] | None = None) -> Any:
    """A column for each term. The cache holds the values of factors on this X."""
    values = {} if cache is None else cache
    columns = np.ones((len(terms), len(X)))
    for column, term in zip(columns, terms):
        for factor in term:
            if factor not in values:
                values[factor] = _FUNCTIONS[factor.function](X[:, factor.column]) ** factor.power
            column *= values[factor]
    return columns.T


def monomials(n_columns: int) -> list[Term]:
    """Whole powers of one input, and products of two."""
    columns = range(n_columns)
    terms: list[Term] = [(Factor(column, power=p),) for column in columns for p in range(1, 7)]
    return terms + [(Factor(a), Factor(b)) for a, b in itertools.combinations(columns, 2)]


def other_terms(X: Any, y: Any) -> list[Term]:
    """Other powers and functions of one input, ratios of two, and the power laws nearest to y."""
    columns = range(X.shape[1])
    terms: list[Term] = [(Factor(column, power=p),) for column in columns for p in _POWERS]
    terms += [(Factor(column, function),) for column in columns for function in _FUNCTIONS]
    terms += [
        _times((Factor(a),), Factor(b, power=-1)) for a, b in itertools.permutations(columns, 2)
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
