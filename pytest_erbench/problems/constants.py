"""Fit a law's unknown constants: to measurements, or to a formula that is judged against it.

In a law with unknown constants, they are the columns that follow those of the variables.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

import numpy as np

from ..formula.expression import Expression
from ..formula.parser import parse
from .domain import Array
from .noise import rms

_STARTS = 60
_SEARCH_ROWS = 200
_DIGITS = 12  # fewer than float64 has, so that a fitted 1 is 1
_EXACT = 1e-13
_UNDEFINED_RESIDUAL = 1e30
_CALLS_PER_CONSTANT = 60


def open_names(n_variables: int, constants: Collection[str]) -> list[str]:
    """x0, x1, ... and then the constants. Beside a constant called x0, it is x_0, x_1, ..."""
    prefix = "x"
    while any(f"{prefix}{column}" in constants for column in range(n_variables)):
        prefix += "_"
    return [*(f"{prefix}{column}" for column in range(n_variables)), *constants]


def with_values(law: Expression, n_variables: int, values: Sequence[float]) -> Expression:
    return law.substitute({n_variables + i: parse(float(v)) for i, v in enumerate(values)})


def values_with(law: Expression, values: Sequence[float] | Array, X: Array) -> Array:
    """The law at each row of X, with these values for its constants."""
    return law.evaluate(np.hstack([X, np.broadcast_to(values, (len(X), len(values)))]))


def relative_residual(law: Expression, values: Sequence[float], X: Array, y: Array) -> float:
    """The RMS of the law's residuals over that of y, as noise levels are measured."""
    return rms(_residuals(np.array(values), law, X, y / rms(y), rms(y)))


def fit_constants(
    law: Expression, X: Array, y: Array, guess: Sequence[float], starts: int = _STARTS
) -> tuple[float, ...]:
    """The values with the least squared error, searched for from `guess` and from other starts."""
    if not len(guess):
        return ()
    rows = np.linspace(0, len(y) - 1, min(len(y), _SEARCH_ROWS)).astype(int)
    best, least = np.array(guess, dtype=float), np.inf
    for start in islice(_starts(guess, X, y), starts):
        values, error = _descend(law, X[rows], y[rows], start)
        if error < least * (1 - 1e-6):  # of equal fits, keep the one that is nearest the guess
            best, least = values, error
        if least < _EXACT:
            break
    return tuple(float(f"{value:.{_DIGITS}g}") for value in _descend(law, X, y, best)[0])


def _residuals(values: Array, law: Expression, X: Array, target: Array, size: float) -> Array:
    with np.errstate(all="ignore"):
        residuals = np.nan_to_num(values_with(law, values, X) / size - target, nan=np.inf)
    clipped: Array = np.clip(residuals, -_UNDEFINED_RESIDUAL, _UNDEFINED_RESIDUAL)
    return clipped


def _descend(law: Expression, X: Array, y: Array, start: Array) -> tuple[Array, float]:
    from scipy.optimize import leastsq

    size = rms(y) or 1.0
    values, _, report, *_ = leastsq(
        _residuals,
        start,
        args=(law, X, y / size, size),
        full_output=True,
        ftol=_EXACT,
        xtol=_EXACT,
        maxfev=_CALLS_PER_CONSTANT * (len(start) + 1),
    )
    if not np.isfinite(values).all():
        return start, np.inf
    return values, rms(report["fvec"])


def _starts(guess: Sequence[float], X: Array, y: Array) -> Iterator[Array]:
    """The guess, then values of the sizes that the data's own units suggest."""
    yield np.array(guess, dtype=float)
    rng = np.random.default_rng(0)
    logs = np.log10([rms(column) or 1.0 for column in (y, *X.T)])
    while True:
        of_target = rng.integers(0, 2, (len(guess), 1))
        of_inputs = rng.choice([-2, -1, -1, 0, 0, 0, 1], (len(guess), X.shape[1]))
        decades = np.hstack([of_target, of_inputs]) @ logs + rng.uniform(-1, 1, len(guess))
        yield rng.choice([1, 1, -1], len(guess)) * 10 ** np.clip(decades, -300, 300)
