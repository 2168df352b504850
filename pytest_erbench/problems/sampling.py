"""Draw a case's data, which depend on the case alone.

Users' baselines rely on them. If you change some cases' data, change their fingerprints too.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import ErbenchError, UsageError
from . import windows
from .case import Case
from .conditions import (
    BUILT_IN_AXES,
    GAPS,
    TRAJECTORIES,
    TWIN,
    Axis,
    Condition,
    Level,
    label,
    noise_level,
)
from .decoys import decoys_for, redraw_decoys, with_decoys
from .distributions import PointSource, independent, point_source
from .domain import Array
from .equation import Equation, stable_hash
from .observation import FEWEST_TIMES, Experiment, Trajectory, derivative, observe
from .protocols import layout_of
from .system import NoTrajectory, System
from .windows import Window

ROWS_PER_COLUMN = 100
_BATCH_GROWTH = (1, 2, 4, 16, 64, 256)
"""Multiples of the row count to try in turn, when some targets are invalid."""
_LARGEST_BATCH = 2_000_000
_LARGEST_TARGET = 1e300  # leaves room for noise
_ROUNDING = 1e-14  # values that differ by less than this share differ by rounding alone
_FEWEST_HELD_OUT = 10
_FEWEST_IN_A_WINDOW = 10
_DRAWS = 5
"""A mixture or a small sample can be constant or invalid by bad luck, and gets more tries."""
_MOST_OBSERVATIONS = 2_000_000
_AXES_OF_SYSTEMS = ("noise", "samples", TRAJECTORIES, GAPS, TWIN)


class Infeasible(ErbenchError):
    """No method could solve the case; the message says why."""


class Sample(NamedTuple):
    X: Array
    y: Array


def to_csv(sample: Sample) -> str:
    """At full precision, with the columns x0, x1, ..., then y."""
    names = [*(f"x{column}" for column in range(sample.X.shape[1])), "y"]
    rows = (map(repr, row) for row in np.column_stack(sample).tolist())
    return "".join(",".join(row) + "\n" for row in (names, *rows))


def from_csv(text: str) -> Sample:
    """Raises ValueError for any text that `to_csv` cannot have written."""
    rows = text.strip().splitlines()[1:]
    table = np.loadtxt(rows, delimiter=",", comments=None, ndmin=2) if rows else np.empty((0, 0))
    if table.shape[1] < 2 or not np.isfinite(table).all():
        raise ValueError("a table lacks rows of finite numbers for x0, x1, ..., y")
    return Sample(table[:, :-1], table[:, -1])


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
    """For each irrelevant column in turn, the variable that it imitates."""
    digest: str | None = None
    """Under a user's axis, whose code no fingerprint covers, a hash of the training set."""
    times: tuple[Array, ...] = ()
    """For a system, when each trajectory was observed. The training rows are in that order."""

    @property
    def column_names(self) -> list[str]:
        """What a formula over the data calls each of the truth's variables."""
        return [f"x{self.columns.index(variable)}" for variable in range(len(self.window))]


def draw(case: Case, axes: Mapping[str, Axis] = BUILT_IN_AXES) -> CaseData:
    rng = np.random.default_rng(case.seed_for("data"))
    equation, condition, layout = case.equation, case.condition, layout_of(case.condition)
    if TWIN in condition and equation.twin_of is None:
        which = "twin" if condition[TWIN] == 1 else "further twin"
        why = "its rows are measured" if equation.measurements else "no change is fair"
        raise Infeasible(f"the law has no {which}, as {why}")
    window, beyond = _windows(case)
    decoys = rng.integers(len(window), size=int(condition.get("dimension", 0))).tolist()
    for axis, level in condition.items():
        if reason := _why_unsuited(equation, axis, level):
            raise Infeasible(reason)
    observed: tuple[Trajectory, ...] = ()
    if equation.system:
        observed = _observations(case, equation.system)
        train = _observed_rows(case, equation.system, observed)
    elif equation.measurements:
        train = _measured_rows(case, equation.measurements.rows, window, decoys, rng)
    else:
        train = _sampled_rows(case, window, decoys, rng)
    test = _valid_rows(equation, independent(with_decoys(window, decoys), rng), layout.test)
    if len(test.y) < _FEWEST_HELD_OUT:
        raise Infeasible("the law is finite on too little of the training range to test a formula")
    far_points = independent(with_decoys(beyond, decoys), rng)
    far = _valid_rows(equation, far_points, layout.extrapolation, avoid=window)

    order = list(range(len(window)))
    if decoys:
        order = rng.permutation(len(window) + len(decoys)).tolist()
        train, test, far = (Sample(X.take(order, axis=1), y) for X, y in (train, test, far))
    for axis, level in () if observed else condition.items():  # observations have their own noise
        train = _changed(train, axes[axis], level, rng)
    return CaseData(
        train=train,
        test=test,
        extrapolation=far if len(far.y) >= _FEWEST_HELD_OUT else None,
        window=window,
        columns=[source if source < len(window) else None for source in order],
        decoys=[decoys[source - len(window)] for source in order if source >= len(window)],
        digest=None if condition.keys() <= BUILT_IN_AXES.keys() else _digest(train, case, axes),
        times=tuple(times for times, _ in observed),
    )


def _digest(train: Sample, case: Case, axes: Mapping[str, Axis]) -> str:
    """Of the leading 24 bits of each value, since the last ones depend on the machine."""
    fractions, exponents = np.frexp(np.column_stack(train) + 0.0)
    rounded = np.ldexp(fractions.astype(np.float32).astype(np.float64), exponents)
    rows = hashlib.sha256(np.where(np.isnan(rounded), np.inf, rounded).astype("<f8").tobytes())
    return stable_hash(rows.hexdigest(), noise_level(case.condition, axes))


def conditions_for(
    equation: Equation, conditions: Iterable[Condition], most_columns: int | None = None
) -> list[Condition]:
    """The conditions, each once, without the levels that this equation or method cannot have."""

    def applies(axis: str, level: Level) -> bool:
        if axis == "dimension" and most_columns is not None:
            return len(equation.variables) + int(level) <= most_columns
        return _why_unsuited(equation, axis, level) is None

    kept = ({a: level for a, level in each.items() if applies(a, level)} for each in conditions)
    return list({label(condition): condition for condition in kept}.values())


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


def _why_unsuited(equation: Equation, axis: str, level: Level) -> str | None:
    """Why this level does not apply to this kind of equation; None if it does."""
    if equation.system:
        return None if axis in _AXES_OF_SYSTEMS else f"the axis {axis} does not apply to a system"
    if axis in (TRAJECTORIES, GAPS):
        return "only a system has trajectories"
    if equation.measurements is None:
        return None
    rows = equation.measurements.rows
    if axis == "distribution" or (axis, level) == ("domain", "wide"):
        return "measured rows cannot be drawn in another way"
    if axis == "samples" and int(level) >= len(rows):
        return f"there are only {len(rows)} measured rows"
    if axis == "domain":
        count = len(_inside(windows.domain_window(equation, str(level)), rows))
        if count < _FEWEST_IN_A_WINDOW:
            return f"only {count} measured rows lie in that window"
    return None


def _sampled_rows(
    case: Case, window: Window, decoys: list[int], rng: np.random.Generator
) -> Sample:
    """Random points of the window, and then of the decoys, with the law's values."""
    condition, columns = case.condition, with_decoys(window, decoys)
    stated = condition.get("samples") or layout_of(condition).train
    # Irrelevant columns count too, or the number of rows would tell how many there are.
    rows = int(stated or ROWS_PER_COLUMN * len(columns))
    usable = None
    for _ in range(_DRAWS):
        source = point_source(condition, columns, rng)
        train = _valid_rows(case.equation, source, rows)
        if len(train.y) == rows and not is_constant(train.y):
            redraw_decoys(case.equation, window, decoys, train.X, source)
            varies = (train.X[0] != train.X).any(axis=0)  # a constant column hides its part
            if usable is None or not decoys or varies[: len(window)].all():
                usable = train
            if varies.all():
                break
    if usable is not None:
        return usable
    if len(train.y) < rows:
        raise Infeasible(f"too few finite rows: found {len(train.y)} of the {rows} needed")
    raise Infeasible(f"the target is constant ({train.y[0]:.6g}) on the training range")


def _measured_rows(
    case: Case, rows: Array, window: Window, decoys: list[int], rng: np.random.Generator
) -> Sample:
    """Those that lie inside the window, in random order, and then with the decoys' columns."""
    table = rng.permutation(_inside(window, rows))
    wanted = int(case.condition.get("samples", len(table)))
    if len(table) < max(wanted, min(len(rows), _FEWEST_IN_A_WINDOW)):
        raise Infeasible(f"only {len(table)} measured rows lie in the training range")
    X, y = table[:wanted, :-1], table[:wanted, -1].copy()
    if is_constant(y):
        raise Infeasible(f"the target is constant ({y[0]:.6g}) on the training range")
    return Sample(np.hstack([X, decoys_for(case, window, decoys, X, rng)]), y)


def _inside(window: Window, rows: Array) -> Array:
    return rows[~windows.outside(window, rows[:, :-1])]


def _observed_rows(case: Case, system: System, observed: tuple[Trajectory, ...]) -> Sample:
    """The observed states, with the derivative of one of them as they show it."""
    state, is_noisy = case.equation.state, "noise" in case.condition
    if not system.moves(state):
        raise Infeasible(f"{system.states[state]} never moves")
    slopes = [derivative(times, states[:, state], is_noisy) for times, states in observed]
    return Sample(np.vstack([system.columns(*each) for each in observed]), np.hstack(slopes))


def _observations(case: Case, system: System) -> tuple[Trajectory, ...]:
    experiment = Experiment.of(system, case.condition, case.repeat, case.master_seed)
    if experiment.kept_times < FEWEST_TIMES:
        raise Infeasible(f"a derivative needs {FEWEST_TIMES} times, not {experiment.kept_times}")
    if experiment.starts * experiment.times > _MOST_OBSERVATIONS:
        raise Infeasible(f"a system is observed at {_MOST_OBSERVATIONS:,} times at most, in all")
    try:
        return observe(experiment)
    except NoTrajectory as why:
        raise Infeasible(f"the system {why}") from None


def _valid_rows(
    equation: Equation, source: PointSource, rows: int, avoid: Window | None = None
) -> Sample:
    """Up to `rows` points with a finite target. All come from one batch, to keep a grid whole."""
    for growth in _BATCH_GROWTH if avoid is None else _BATCH_GROWTH[2:]:
        X = source(max(rows, min(rows * growth, _LARGEST_BATCH)))
        if avoid is not None:
            X = X[windows.outside(avoid, X[:, : len(avoid)])]
        y = equation.truth.evaluate(X)
        valid = np.abs(y) < _LARGEST_TARGET
        if np.count_nonzero(valid) >= rows:
            break
    kept = np.flatnonzero(valid)[:rows]
    return Sample(X[kept], y[kept])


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
