"""What each kind of perturbation does to a problem."""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ..problems import noise
from ..problems.decoys import twins_for
from ..problems.domain import Array
from ..problems.problem import Problem, each_sample
from ..problems.sampling import Infeasible, Sample, draw
from ..problems.windows import stretch


class Dose(NamedTuple):
    """How much of a change is made, and to which variable."""

    level: Any
    variable: int
    rng: np.random.Generator


def reorder_rows(problem: Problem, dose: Dose) -> Problem:
    X, y = problem.data.train
    if dose.level == "shuffled":
        order = dose.rng.permutation(len(y))
    elif dose.level.startswith("by-x"):
        column = _column(problem, int(dose.level.removeprefix("by-x")))
        order = np.argsort(X[:, column], kind="stable")
    else:
        order = np.argsort(y if dose.level == "by-y" else -y, kind="stable")
    return problem.with_training(X[order], y[order])


def reorder_columns(problem: Problem, dose: Dose) -> Problem:
    order = list(range(len(problem.data.columns)))
    orders = {
        "swapped": order[:2][::-1] + order[2:],
        "rotated": order[-1:] + order[:-1],
        "reversed": order[::-1],
    }
    return problem.with_columns(orders[dose.level])


def repeat_rows(problem: Problem, dose: Dose) -> Problem:
    X, y = problem.data.train
    return problem.with_training(np.tile(X, (dose.level, 1)), np.tile(y, dose.level))


def add_columns(problem: Problem, dose: Dose) -> Problem:
    """The new columns come last. Moving them is the job of `reorder_columns`."""
    data = problem.data
    decoys = [number % len(data.window) for number in range(dose.level)]

    def widened(sample: Sample) -> Sample:
        real = sample.X[:, [_column(problem, variable) for variable in range(len(data.window))]]
        twins = twins_for(problem.case, data.window, decoys, real, dose.rng)
        return Sample(np.hstack([sample.X, twins]), sample.y)

    columns = [*data.columns, *(None for _ in decoys)]
    wider = replace(each_sample(data, widened), columns=columns, decoys=data.decoys + decoys)
    return replace(problem, data=wider)


def scale_input(problem: Problem, dose: Dose) -> Problem:
    _column(problem, dose.variable)
    factors = dict(problem.rescaling.factors)
    factors[dose.variable] = factors.get(dose.variable, 1) * _exact(dose.level)
    return replace(problem, rescaling=replace(problem.rescaling, factors=factors))


def flip_sign(problem: Problem, dose: Dose) -> Problem:
    return scale_input(problem, dose._replace(level=-1))


def shift_input(problem: Problem, dose: Dose) -> Problem:
    _column(problem, dose.variable)
    offsets = {**problem.rescaling.offsets, dose.variable: _exact(dose.level)}
    return replace(problem, rescaling=replace(problem.rescaling, offsets=offsets))


def scale_target(problem: Problem, dose: Dose) -> Problem:
    return replace(problem, rescaling=replace(problem.rescaling, target=_exact(dose.level)))


def add_noise(problem: Problem, dose: Dose) -> Problem:
    noisy = problem.with_training(*noise.rms_noise(*problem.data.train, dose.level, dose.rng))
    return replace(noisy, added_noise=math.hypot(problem.added_noise, dose.level))


def add_outliers(problem: Problem, dose: Dose) -> Problem:
    return problem.with_training(*noise.outliers(*problem.data.train, dose.level, dose.rng))


def round_values(problem: Problem, dose: Dose) -> Problem:
    X, y = (_rounded(values, dose.level) for values in problem.data.train)
    relative_rms = 10.0 ** (1 - dose.level) / math.sqrt(12)  # of a value that starts with 1
    return replace(
        problem.with_training(X, y), added_noise=math.hypot(problem.added_noise, relative_rms)
    )


def keep_rows(problem: Problem, dose: Dose) -> Problem:
    X, y = problem.data.train
    if dose.level >= len(y):
        raise Infeasible(f"there are only {len(y)} rows")
    return problem.with_training(X[: dose.level], y[: dose.level])


def narrow(problem: Problem, dose: Dose) -> Problem:
    """Draws anew, so it comes before every other change."""
    case, margin = problem.case, (1 - dose.level) / 2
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
