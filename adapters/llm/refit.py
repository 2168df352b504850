"""Measure how well a formula fits, and fit its constants while keeping its form."""

from __future__ import annotations

import contextlib
import math
from typing import Any

import numpy as np

from pytest_erbench import parse
from pytest_erbench.adapting import Expression

from ..deadline import Deadline
from ..least_squares import fit_terms, magnitudes

_GOOD_ENOUGH = 0.9  # an R² at which the slower attempts are left out
_DECADES = 3  # how far the global search moves a constant
_POPULATION, _GENERATIONS = 100, 40
_DESCENT = {"ftol": 1e-14, "xtol": 1e-14, "gtol": 1e-14, "max_nfev": 200}  # to full precision
_UNDEFINED = 1e100  # the residual where a formula has no value


class _OutOfTime(Exception):
    pass


def fit_quality(y: Any, predicted: Any) -> float:
    """R² in any units; minus infinity unless every prediction is finite."""
    size = magnitudes(y)
    with np.errstate(all="ignore"):
        error = np.mean(np.square(predicted / size - y / size))
        r2 = 1 - error / np.var(y / size) if error else 1.0
    return float(r2) if np.isfinite(r2) else -math.inf


def training_r2(formula: Expression, X: Any, y: Any) -> float:
    return fit_quality(y, formula.evaluate(X))


def subtrees(formula: Expression) -> list[range]:
    """For each node, the positions of its subtree on the tape."""
    spans: list[range] = []
    for position, operands in enumerate(formula.operands):
        spans.append(range(spans[operands[0]].start if operands else position, position + 1))
    return spans


def load_optimizers() -> Any:
    """Import SciPy's optimisers. Do so in the warm-up, as it takes longer than most refits."""
    from scipy import optimize

    return optimize


def refit(formula: Expression, X: Any, y: Any, seed: int | None, seconds: float) -> Expression:
    """The formula with better constants, or the formula itself if none were found."""
    deadline = Deadline(seconds)
    plain = _Constants(formula, X, y, deadline)
    attempts = [plain]
    with contextlib.suppress(_OutOfTime), np.errstate(all="ignore"):
        plain.descend()
        if plain.r2 < _GOOD_ENOUGH or not plain.count:
            attempts.append(_Constants(_rescaled(formula, X, y), X, y, deadline))
            attempts[-1].descend()
        if max(attempt.r2 for attempt in attempts) < _GOOD_ENOUGH:
            plain.explore(seed)
            plain.descend()
    best = max((attempt.best() for attempt in attempts), key=lambda f: training_r2(f, X, y))
    return best if training_r2(best, X, y) > training_r2(formula, X, y) else formula


def _rescaled(formula: Expression, X: Any, y: Any) -> Expression:
    """Put the best factor in front, for a formula that lacks one or is many decades off."""
    values = formula.evaluate(X)
    if not np.isfinite(values).all():
        return formula
    factor = float(fit_terms(values[:, None], y)[0][0])
    if not math.isfinite(factor):
        return formula
    return parse("x0*x1").substitute({0: parse(factor), 1: formula})


def _free_positions(formula: Expression) -> list[int]:
    """Where the constants are. Whole numbers in a constant exponent belong to the form."""
    nodes, spans = formula.nodes, subtrees(formula)
    exponents = [spans[pair[1]] for node, pair in zip(nodes, formula.operands) if node.op == "pow"]
    constant = [span for span in exponents if all(nodes[index].op != "var" for index in span)]
    fixed = {index for span in constant for index in span if nodes[index].op == "int"}
    return [i for i, node in enumerate(nodes) if node.op in ("int", "dec") and i not in fixed]


class _Constants:
    """A formula's constants, as multiples of their first sizes. It remembers the best ones seen."""

    def __init__(self, formula: Expression, X: Any, y: Any, deadline: Deadline) -> None:
        nodes, positions = list(formula.nodes), _free_positions(formula)
        values = np.array([float(nodes[position].value) for position in positions])
        self.count, self._width = len(positions), X.shape[1]
        for column, position in enumerate(positions, self._width):
            nodes[position] = nodes[position]._replace(op="var", value=column)
        self._template, self._deadline = Expression(nodes), deadline
        self._points = np.column_stack([X, np.empty((len(y), self.count))])
        self._y, self._size = y, magnitudes(y)
        self._spread = np.std(y / self._size) or 1.0
        self._units = np.where(values != 0, values, 1.0)
        self._best, self._error = values / self._units, math.inf

    @property
    def r2(self) -> float:
        return 1 - self._error

    def best(self) -> Expression:
        values = (self._best * self._units).tolist()
        return self._template.substitute(dict(enumerate(map(parse, values), self._width)))

    def descend(self) -> None:
        if self.count:
            with contextlib.suppress(np.linalg.LinAlgError, ValueError):  # on overflow
                load_optimizers().least_squares(self._residuals, self._best, **_DESCENT)

    def explore(self, seed: int | None) -> None:
        """Search by differential evolution, over both signs and evenly over the decades."""

        def cost(point: Any) -> float:
            multiples = np.sign(point) * 10.0 ** (_DECADES * (2 * np.abs(point) - 1))
            return math.log1p(np.mean(self._residuals(multiples) ** 2))

        if self.count:
            load_optimizers().differential_evolution(
                cost,
                [(-1, 1)] * self.count,
                popsize=math.ceil(_POPULATION / self.count),
                maxiter=_GENERATIONS,
                seed=seed,
                polish=False,
            )

    def _residuals(self, multiples: Any) -> Any:
        if not self._deadline.left:
            raise _OutOfTime
        constants = multiples * self._units
        self._points[:, self._width :] = constants
        errors = (self._template.evaluate(self._points) - self._y) / self._size / self._spread
        errors = np.where(np.abs(errors) < _UNDEFINED, errors, _UNDEFINED)
        error = float(np.mean(errors**2))
        if error < self._error and np.isfinite(constants).all():
            self._best, self._error = multiples.copy(), error
        return errors
