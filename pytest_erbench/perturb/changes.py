"""What each kind of perturbation does to a problem."""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ..problems import noise
from ..problems.domain import Array
from ..problems.sampling import Infeasible, Sample, draw
from ..problems.windows import stretch
from .problem import Problem, each_sample


class Change(NamedTuple):
    level: Any
    variable: int
    rng: np.random.Generator


def reorder_rows(problem: Problem, change: Change) -> Problem:
    X, y = problem.data.train
    if change.level == "shuffled":
        order = change.rng.permutation(len(y))
    elif change.level.startswith("by-x"):
        column = _column(problem, int(change.level.removeprefix("by-x")))
        order = np.argsort(X[:, column], kind="stable")
    else:
        order = np.argsort(y if change.level == "by-y" else -y, kind="stable")
    return problem.with_training(X[order], y[order])


def reorder_columns(problem: Problem, change: Change) -> Problem:
    data = problem.data
    order = list(range(len(data.columns)))
    order = {
        "swapped": order[:2][::-1] + order[2:],
        "rotated": order[-1:] + order[:-1],
        "reversed": order[::-1],
    }[change.level]
    spare = (column for column, variable in enumerate(data.columns) if variable is None)
    sources = dict(zip(spare, data.decoys, strict=True))
    moved = replace(
        each_sample(data, lambda s: Sample(np.ascontiguousarray(s.X[:, order]), s.y)),
        columns=[data.columns[column] for column in order],
        decoys=[sources[column] for column in order if column in sources],
    )
    return replace(problem, data=moved)


def repeat_rows(problem: Problem, change: Change) -> Problem:
    X, y = problem.data.train
    return problem.with_training(np.tile(X, (change.level, 1)), np.tile(y, change.level))


def add_columns(problem: Problem, change: Change) -> Problem:
    data = problem.data
    sources = [number % len(data.window) for number in range(change.level)]

    def widened(sample: Sample) -> Sample:
        extra = (change.rng.permutation(sample.X[:, _column(problem, v)]) for v in sources)
        return Sample(np.column_stack([sample.X, *extra]), sample.y)

    columns = [*data.columns, *[None] * len(sources)]
    wider = replace(each_sample(data, widened), columns=columns, decoys=data.decoys + sources)
    return replace(problem, data=wider)


def scale_input(problem: Problem, change: Change) -> Problem:
    _column(problem, change.variable)
    factors = dict(problem.rescaling.factors)
    factors[change.variable] = factors.get(change.variable, 1) * _exact(change.level)
    return replace(problem, rescaling=replace(problem.rescaling, factors=factors))


def flip_sign(problem: Problem, change: Change) -> Problem:
    return scale_input(problem, change._replace(level=-1))


def shift_input(problem: Problem, change: Change) -> Problem:
    _column(problem, change.variable)
    offsets = {**problem.rescaling.offsets, change.variable: _exact(change.level)}
    return replace(problem, rescaling=replace(problem.rescaling, offsets=offsets))


def scale_target(problem: Problem, change: Change) -> Problem:
    return replace(problem, rescaling=replace(problem.rescaling, target=_exact(change.level)))


def add_noise(problem: Problem, change: Change) -> Problem:
    noisy = problem.with_training(*noise.rms_noise(*problem.data.train, change.level, change.rng))
    return replace(noisy, noise=math.hypot(problem.noise, change.level))


def add_outliers(problem: Problem, change: Change) -> Problem:
    return problem.with_training(*noise.outliers(*problem.data.train, change.level, change.rng))


def round_values(problem: Problem, change: Change) -> Problem:
    X, y = (_rounded(values, change.level) for values in problem.data.train)
    relative_rms = 10.0 ** (1 - change.level) / math.sqrt(12)  # of a value that starts with 1
    return replace(problem.with_training(X, y), noise=math.hypot(problem.noise, relative_rms))


def keep_rows(problem: Problem, change: Change) -> Problem:
    X, y = problem.data.train
    if change.level >= len(y):
        raise Infeasible(f"there are only {len(y)} rows")
    return problem.with_training(X[: change.level], y[: change.level])


def narrow(problem: Problem, change: Change) -> Problem:
    """Draws anew, so it comes before every other change."""
    case, margin = problem.case, (1 - change.level) / 2
    window = tuple(stretch(variable, margin, 1 - margin) for variable in case.equation.variables)
    inner = replace(case, equation=replace(case.equation, variables=window))
    return replace(problem, data=draw(inner, problem.axes))


def _column(problem: Problem, variable: int) -> int:
    if variable not in problem.data.columns:
        raise Infeasible(f"the equation has no x{variable}")
    return problem.data.columns.index(variable)


def _exact(level: float) -> Fraction:
    """The number as it is written, so that 0.001 is one thousandth."""
    return Fraction(str(level))


def _rounded(values: Array, digits: int) -> Array:
    flat = [float(f"{value:.{digits}g}") for value in values.flat]
    return np.reshape(flat, values.shape)
