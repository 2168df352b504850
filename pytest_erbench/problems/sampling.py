"""Draw a case's data. They depend on the case alone; see `SAMPLER_VERSION` before any change."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import ErbenchError, UsageError
from . import windows
from .case import Case
from .conditions import BUILT_IN_AXES, Axis, Level
from .distributions import DISTRIBUTIONS, PointSource, independent
from .domain import Array
from .equation import Equation
from .protocols import layout_of
from .windows import Window

ROWS_PER_VARIABLE = 100
_BATCH_GROWTH = (1, 2, 4, 16, 64, 256)
"""Multiples of the row count to try in turn, when some targets are invalid."""
_LARGEST_BATCH = 2_000_000
_LARGEST_TARGET = 1e300  # leaves room for noise
_ROUNDING = 1e-14
_FEWEST_HELD_OUT = 10
_DRAWS = 5
"""A mixture or a small sample can be constant or invalid by bad luck, and gets more tries."""


class Infeasible(ErbenchError):
    """No method could solve the case; the message says why."""


class Sample(NamedTuple):
    X: Array
    y: Array


@dataclass(frozen=True)
class CaseData:
    train: Sample
    test: Sample
    """Clean, and drawn as at the base, over the training window."""
    extrapolation: Sample | None
    """Clean, and outside the training window; None where the law is not defined there."""
    window: Window
    columns: list[int | None]
    """The truth's variable for each column, or None for an irrelevant one."""
    decoys: list[int]
    """For each irrelevant column in turn, the variable whose values it resamples."""

    @property
    def column_names(self) -> list[str]:
        """What a formula over the data calls each of the truth's variables."""
        return [f"x{self.columns.index(variable)}" for variable in range(len(self.window))]


def draw(case: Case, axes: Mapping[str, Axis] = BUILT_IN_AXES) -> CaseData:
    rng = np.random.default_rng(case.seed_for("data"))
    equation, condition, layout = case.equation, case.condition, layout_of(case.condition)
    window, beyond = _windows(case)
    rows = condition.get("samples") or layout.train or ROWS_PER_VARIABLE * len(window)
    train = _training_set(case, window, int(rows), rng)
    test = _valid_rows(equation, independent(window, rng), layout.test)
    if len(test.y) < _FEWEST_HELD_OUT:
        raise Infeasible("the law is finite on too little of the training range to test a formula")
    far = _valid_rows(equation, independent(beyond, rng), layout.extrapolation, avoid=window)

    decoys = rng.integers(len(window), size=int(condition.get("dimension", 0))).tolist()
    order = rng.permutation(len(window) + len(decoys)).tolist() if decoys else range(len(window))
    if decoys:
        train, test, far = (_with_decoys(each, decoys, order, rng) for each in (train, test, far))
    for axis, level in condition.items():
        train = _changed(train, axes[axis], level, rng)
    return CaseData(
        train=train,
        test=test,
        extrapolation=far if len(far.y) >= _FEWEST_HELD_OUT else None,
        window=window,
        columns=[source if source < len(window) else None for source in order],
        decoys=[decoys[source - len(window)] for source in order if source >= len(window)],
    )


def is_constant(y: Array) -> bool:
    return bool(y.max() - y.min() <= _ROUNDING * np.abs(y).max())


def _windows(case: Case) -> tuple[Window, Window]:
    """The training window, and the box whose other points are the extrapolation set."""
    equation, level = case.equation, case.condition.get("domain")
    lower_share = layout_of(case.condition).lower_share
    if level is not None:
        window = windows.domain_window(equation, str(level))
        whole = level == "wide" or window == equation.variables
        return window, windows.doubled(window) if whole else equation.variables
    if lower_share is not None:
        return windows.lower_part(equation, lower_share), equation.variables
    stated = windows.stated_extrapolation(equation)
    return equation.variables, stated or windows.doubled(equation.variables)


def _training_set(case: Case, window: Window, rows: int, rng: np.random.Generator) -> Sample:
    level = case.condition.get("distribution")
    distribution = DISTRIBUTIONS[None if level is None else str(level)]
    usable = None
    for _ in range(_DRAWS):
        train = _valid_rows(case.equation, distribution(window, rng), rows)
        if len(train.y) == rows and not is_constant(train.y):
            usable = train
            if (train.X[0] != train.X).any(axis=0).all():  # a constant column hides its part
                break
    if usable is not None:
        return usable
    if len(train.y) < rows:
        raise Infeasible(f"too few finite rows: found {len(train.y)} of the {rows} needed")
    raise Infeasible(f"the target is constant ({train.y[0]:.6g}) on the training range")


def _valid_rows(
    equation: Equation, source: PointSource, rows: int, avoid: Window | None = None
) -> Sample:
    """Up to `rows` points with a finite target, from one batch so that a lattice stays one."""
    for growth in _BATCH_GROWTH if avoid is None else _BATCH_GROWTH[2:]:
        X = source(max(rows, min(rows * growth, _LARGEST_BATCH)))
        if avoid is not None:
            X = X[windows.outside(avoid, X)]
        y = equation.truth.evaluate(X)
        valid = np.abs(y) < _LARGEST_TARGET
        if np.count_nonzero(valid) >= rows:
            break
    kept = np.flatnonzero(valid)[:rows]
    return Sample(X[kept], y[kept])


def _with_decoys(
    sample: Sample, decoys: list[int], order: list[int] | range, rng: np.random.Generator
) -> Sample:
    extra = [rng.choice(sample.X[:, source], size=len(sample.y)) for source in decoys]
    return Sample(np.ascontiguousarray(np.column_stack([sample.X, *extra])[:, order]), sample.y)


def _changed(train: Sample, axis: Axis, level: Level, rng: np.random.Generator) -> Sample:
    if axis.apply is None:
        return train
    try:
        X, y = (np.asarray(part, np.float64) for part in axis.apply(*train, level, rng))
    except Exception as error:  # a user's own axis may raise anything
        raise UsageError(
            f"the axis {axis.name!r} failed at level {level}: {error!r}. "
            "Its apply(X, y, level, rng) must return the changed X and y."
        ) from error
    if y.ndim != 1 or not len(y) or X.shape != (len(y), train.X.shape[1]):
        raise UsageError(
            f"the axis {axis.name!r} returned X of shape {X.shape} and y of shape {y.shape}. "
            f"Keep the {train.X.shape[1]} columns, and one target for each row."
        )
    return Sample(X, y)
