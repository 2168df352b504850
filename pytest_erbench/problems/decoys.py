"""Irrelevant columns that only the target can tell from the real ones.

Each of these decoys imitates a real variable: it is drawn in the same way, and where the law or a
tie rules out some values of the variable, the decoy avoids them too.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .case import Case
from .distributions import PointSource, point_source
from .domain import Array
from .equation import Equation
from .windows import Window, outside

_REDRAWS = 50


def with_decoys(window: Window, decoys: Sequence[int]) -> Window:
    """The window, followed by a copy of each variable that `decoys` names."""
    copies = (replace(window[like], name=f"irrelevant {n}") for n, like in enumerate(decoys))
    return (*window, *copies)


def decoys_for(
    case: Case, window: Window, decoys: Sequence[int], real: Array, rng: np.random.Generator
) -> Array:
    """Irrelevant columns for rows that exist already."""
    if case.equation.measurements:  # nobody knows how to draw more values like measured ones
        return rng.permuted(real[:, list(decoys)], axis=0)
    source = point_source(case.condition, with_decoys(window, decoys), rng)
    X = np.hstack([real, np.full((len(real), len(decoys)), np.nan)])
    redraw_decoys(case.equation, window, decoys, X, source)
    return X[:, len(window) :]


def redraw_decoys(
    equation: Equation,
    window: Window,
    decoys: Sequence[int],
    X: Array,
    source: PointSource,
) -> None:
    """Draw again, in place, each decoy's value that could not stand in for the real one.

    `X` and the points of `source` have the columns of `with_decoys`. NaN marks a value to draw.
    """
    names = [variable.name for variable in window]
    for column, like in enumerate(decoys, start=len(window)):
        rows, tie = np.arange(len(X)), window[like].tie
        follower = next((i for i, v in enumerate(window) if v.tie == names[like]), None)
        if follower is not None:  # the decoy must rise and fall with it, as the real variable does
            fresh = source(len(X))
            X[np.argsort(X[:, follower]), column] = fresh[np.argsort(fresh[:, follower]), like]
        for _ in range(_REDRAWS):
            swapped = X[rows, : len(window)]
            swapped[:, like] = X[rows, column]
            is_valid = np.isfinite(swapped[:, like] + equation.truth.evaluate(swapped))
            rows = rows[outside(window, swapped) | ~is_valid]
            if not len(rows):
                break
            fresh = source(len(X))[: len(rows)]  # a lattice depends on how many are asked for
            X[rows, column] = fresh[:, column]
            if tie is not None:
                base = fresh[:, names.index(tie)]
                X[rows, column] *= X[rows, names.index(tie)] / np.where(base == 0, 1, base)
