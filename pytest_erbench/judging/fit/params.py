"""The search for values of a program's `params` that bring it close to the law, in float64.

Params that enter linearly are solved for by least squares (variable projection). The others start
at values that the law's own constants suggest, are exchanged one at a time for better ones of
those, and are then refined by a local fit. The search restarts while work is left.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

import numpy as np

from ...formula.expression import Expression
from ...formula.operators import Node
from ...problems.domain import Array
from ..numeric import points
from ..numeric.graph import Graph
from ..numeric.law import Law
from ..numeric.limits import WorkLimit
from .rough_fit import SOLVED, levenberg_marquardt

MOST_PARAMS = 40
_STEPS = 2_500_000
_RESTARTS_PER_PARAM = 4
_ROWS = 48
_RANDOM_STARTS = 64
_TINY, _HUGE = 1e-30, 1e15
"""These switch a term off. Zero itself may not be divided by, though float64 lets that pass."""
_SIMPLE = (_TINY, 1.0, -1.0, 2.0, -2.0, 3.0, 0.5, 1 / 3, math.pi / 2)
_MOST_CONSTANTS = 16
_PROGRESS = 0.9
"""The search goes on from a point while each round leaves less than this share of its residual."""
_RIDGE = 1e-14
_STEPS_PER_SOLVE, _SAVED_BY_BROADCASTING = 200, 8
_PIECEWISE_LINEAR = frozenset({"min", "max", "abs"})


def close_params(law: Law, formula: Expression, limit: float) -> Iterator[dict[int, float]]:
    """Values by column that bring the formula within `limit` of the law, as a share of its size.

    Its params are the columns after the law's. Each result is closer than those before it, or is
    exact as far as float64 can tell. Raises Undecided when its work is spent.
    """
    columns = sorted(column for column in formula.variables if column >= len(law.variables))
    rows = np.vstack([sample[:_ROWS] for sample in law.samples])
    work, suggested, seen = WorkLimit(_STEPS), _suggested_values(law, rows), set()
    for restart in range(_RESTARTS_PER_PARAM * len(columns) if len(rows) else 0):
        work.spend(formula.size * len(columns))
        draws = points.uniform(len(columns) * (_RANDOM_STARTS + 1), restart)
        order, *starts = draws.reshape(-1, len(columns))
        shuffled = [columns[index] for index in np.argsort(order)]
        through_guards = restart % 4 != 2  # Most guards never fire, but a law may have them too.
        linear = _linear_params(formula, shuffled, through_guards)
        fit = _ProjectedFit(law, formula, rows, columns, linear, work)
        with np.errstate(all="ignore"):
            values, error = fit.search(np.array(starts), suggested)
            values = fit.simplified(values, error) if error < limit else values
        if error < limit and tuple(values) not in seen:
            seen.add(tuple(values))
            limit = max(error * _PROGRESS, SOLVED)
            yield dict(zip(columns, values.tolist(), strict=True))
        elif not fit.others and not through_guards:
            return  # With linear params alone, every restart ends at the same values.


def _suggested_values(law: Law, rows: Array) -> Array:
    """Simple numbers, the variables' sizes, and the law's constants as a program may spell them."""
    written = dict.fromkeys(abs(float(value)) for value in law.graph.constants.values())
    sizes = np.array([size for size in written if 0 < size < math.inf][:_MOST_CONSTANTS])
    typical = [np.median(np.abs(rows[:, column])) for column in law.truth.variables if len(rows)]
    plain = np.concatenate([sizes, typical])
    with np.errstate(all="ignore"):
        spelled = [plain, 1 / plain, np.log(sizes)]
        positive = [np.sqrt(sizes), sizes / math.tau, math.tau / sizes, [_HUGE]]
    values = np.concatenate([_SIMPLE, *spelled, *map(np.negative, spelled), *positive])
    return np.array(list(dict.fromkeys(values[np.isfinite(values)].tolist())))


def _linear_params(formula: Expression, columns: Sequence[int], through_guards: bool) -> list[int]:
    """As many of these params as the formula is linear in together, the first ones by preference.

    `through_guards` assumes that `clip`, `abs` and the like leave their operand as it is.
    """

    def degree(node: Node, *operands: float) -> float:
        if not operands:
            return node.op == "var" and node.value in linear
        if node.op == "mul":
            return sum(operands)
        if node.op in ("div", "guarded_div") and not operands[1]:
            return operands[0]
        if node.op == "where":
            return max(operands[1:]) if through_guards or not operands[0] else math.inf
        if node.op in ("add", "sub", "neg") or (through_guards and node.op in _PIECEWISE_LINEAR):
            return max(operands)
        return math.inf if any(operands) else 0

    linear: list[int] = []
    for column in columns:
        linear.append(column)
        if formula.fold(degree) > 1:
            linear.pop()
    return linear


class _ProjectedFit:
    """A row of `values` has one for each param, and a row of `choices` for each nonlinear one."""

    def __init__(
        self,
        law: Law,
        formula: Expression,
        rows: Array,
        columns: list[int],
        linear: Collection[int],
        work: WorkLimit,
    ) -> None:
        self._formula, self._columns, self._work = formula, columns, work
        self._cost = Graph.of(formula).cost
        self._inputs, self._targets = dict(enumerate(rows.T[:-1])), rows[:, -1]
        self._scales = law.size.at_each(self._targets) * math.sqrt(len(rows))
        self._linear = [index for index, column in enumerate(columns) if column in linear]
        self.others = [index for index, column in enumerate(columns) if column not in linear]

    def search(self, draws: Array, suggested: Array) -> tuple[Array, float]:
        """The values at a local minimum, and their RMS residual. `draws` pick the starts."""
        # Squaring the draws favours the simple numbers, which come first.
        picks = (draws[:, self.others] ** 2 * len(suggested)).astype(int)
        choice, error = self._best(suggested[picks])
        before = math.inf
        while self.others and SOLVED < error < _PROGRESS * before:
            before = error
            for index in range(len(choice)):
                choices = np.tile(choice, (len(suggested) + 1, 1))
                choices[1:, index] = suggested
                choice, error = self._best(choices)
            if not error < _PROGRESS * before:
                choice, error = levenberg_marquardt(self._projected_residuals, choice)
        return self._completed(choice[None])[0], error

    def simplified(self, values: Array, error: float) -> Array:
        """With zero for each param that has no effect."""
        for index in range(len(values)):
            changed = np.where(np.arange(len(values)) == index, 0.0, values)
            with suppress(FloatingPointError), np.errstate(divide="raise"):
                if np.linalg.norm(self._residuals(changed[None])) <= max(error / _PROGRESS, SOLVED):
                    values = changed
        return values

    def _best(self, choices: Array) -> tuple[Array, float]:
        errors = np.linalg.norm(self._projected_residuals(choices), axis=1)
        errors[np.isnan(errors)] = np.inf
        return choices[errors.argmin()], float(errors.min())

    def _projected_residuals(self, choices: Array) -> Array:
        return self._residuals(self._completed(choices))

    def _completed(self, choices: Array) -> Array:
        """Each choice with the best values of the linear params."""
        count = len(self._linear)
        values = np.zeros((len(choices), len(self._columns)))
        values[:, self.others] = choices
        params = self._broadcast(values)
        for index, unit in zip(self._linear, np.eye(count, count + 1, k=1), strict=True):
            params[index] = unit[:, None]
        table = self._evaluate(params, len(choices), count + 1)
        terms = (table[:, 1:] - table[:, :1]) / self._scales
        rest = (self._targets - table[:, 0]) / self._scales
        self._work.spend(_STEPS_PER_SOLVE + len(choices) * count**2 / 2)
        values[:, self._linear] = _least_squares(terms, rest)
        return values

    def _residuals(self, values: Array) -> Array:
        results = self._evaluate(self._broadcast(values), len(values), 1)[:, 0]
        residuals: Array = (results - self._targets) / self._scales
        return residuals

    def _broadcast(self, values: Array) -> list[Array]:
        """A param that is the same in every row is given once, which saves most of the work."""
        is_fixed = (values == values[0]).all(axis=0)
        return [values[: 1 if fixed else None, [i], None] for i, fixed in enumerate(is_fixed)]

    def _evaluate(self, params: list[Array], choices: int, variants: int) -> Array:
        shape = choices, variants, len(self._targets)
        self._work.spend_on_floats(self._cost, math.prod(shape) // _SAVED_BY_BROADCASTING)
        columns = self._inputs | dict(zip(self._columns, params, strict=True))
        return np.broadcast_to(self._formula.evaluate_columns(columns), shape)


def _least_squares(terms: Array, targets: Array) -> Array:
    """The weights of the terms for each of a stack of problems, by the normal equations."""
    norms = np.linalg.norm(terms, axis=2, keepdims=True)
    is_usable = (norms > 0) & (norms < np.inf)
    scaled = np.where(is_usable, terms / norms, 0.0)
    across = scaled.transpose(0, 2, 1)
    square = scaled @ across + _RIDGE * np.eye(terms.shape[1])
    weights = np.zeros(norms.shape)
    for _ in range(2):  # The second pass regains the digits that the normal equations lose.
        weights += np.linalg.solve(square, scaled @ (targets[:, :, None] - across @ weights))
    return np.where(is_usable, weights / norms, 0.0)[:, :, 0]
