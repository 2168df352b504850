"""The axes and their levels, and the conditions that result from choosing some of them."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias

import numpy as np

from ..errors import UsageError, unknown_name
from . import noise
from .domain import Array, Range

Level: TypeAlias = int | float | str
Condition: TypeAlias = dict[str, Level]
"""What differs from the base, as a level for each axis that was moved."""
DataChange: TypeAlias = Callable[[Array, Array, Any, np.random.Generator], tuple[Array, Array]]

BASE = "base"
TWIN = "twin"
TRAJECTORIES = "trajectories"
GAPS = "gaps"
MOST_TRAJECTORIES = 100
_WORD = re.compile(r"[A-Za-z][A-Za-z0-9_.-]*")
_RESERVED = frozenset({"quick", "none", "all", "perturb", BASE})


@dataclass(frozen=True)
class Axis:
    """A way to change the training data, at several levels.

    `apply(X, y, level, rng)` returns the changed `X` and `y`, with the same columns. Levels are
    all words or all numbers; a numeric axis takes any other number too, and 0 is its base. With
    `is_noise`, the level widens the judge's tolerance as a noise level does.
    """

    name: str
    levels: Sequence[Level]
    apply: DataChange | None
    _: KW_ONLY
    is_noise: bool = False

    def read_level(self, text: str) -> Level:
        words = [level for level in self.levels if isinstance(level, str)]
        if words:
            if text not in words:
                raise unknown_name(f"level of the axis {self.name!r}:", text, words)
            return text
        low, high = _NUMERIC_LIMITS.get(self.name, _NOT_NEGATIVE if self.name in AXES else _ANY)
        whole = self.name in _WHOLE
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not low <= number <= high or (whole and not number.is_integer()):
            kind = "whole number" if whole else "number"
            raise UsageError(
                f"{text!r} is no level of the axis {self.name!r}. Give a "
                f"{kind} from {low:g} to {high:g}, such as {self.levels[0]}."
            )
        return int(number) if number.is_integer() else number


def _by_name(*axes: Axis) -> dict[str, Axis]:
    return {axis.name: axis for axis in axes}


_NOISE_LEVELS = (0.001, 0.01, 0.1)
# The sampler itself reads the axes that have no `apply`, and a twin is chosen before it runs.
AXES = _by_name(
    Axis("dimension", (1, 2, 5, 10), None),
    Axis("samples", (10, 20, 50, 1000, 10000), None),
    Axis("distribution", ("mixture", "normal", "log-uniform", "grid"), None),
    Axis("domain", ("low", "middle", "high", "narrow", "wide"), None),
    Axis("noise", _NOISE_LEVELS, noise.rms_noise, is_noise=True),
    Axis("relative-noise", _NOISE_LEVELS, noise.relative_noise, is_noise=True),
    Axis("input-noise", _NOISE_LEVELS, noise.input_noise, is_noise=True),
    Axis("outliers", (0.01, 0.05, 0.1), noise.outliers),
    Axis(TRAJECTORIES, (1, 4, 8), None),
    Axis(GAPS, (0.2, 0.5), None),
    Axis(TWIN, (1, 2), None),
)
PROTOCOL_AXES = _by_name(
    Axis("hypatiax", ("core15", "feynman30", "defi"), None),
    Axis("std-noise", (0.05,), noise.std_noise, is_noise=True),
)
"""These axes are set by a protocol, and a user cannot choose them."""
BUILT_IN_AXES = AXES | PROTOCOL_AXES
QUICK: Condition = {
    "dimension": 2,
    "samples": 20,
    "distribution": "mixture",
    "domain": "low",
    "noise": 0.01,
}
_ANY: Range = (-1e15, 1e15)
_NOT_NEGATIVE: Range = (0, 1e9)
_WHOLE = frozenset({"dimension", "samples", TRAJECTORIES, TWIN})
_NUMERIC_LIMITS: dict[str, Range] = {
    "dimension": (0, 1000),
    "samples": (2, 1_000_000),
    "outliers": (0, 1),
    TRAJECTORIES: (1, MOST_TRAJECTORIES),
    GAPS: (0, 0.99),
    TWIN: (0, 100),
}


def with_user_axes(added: Iterable[object]) -> dict[str, Axis]:
    """The built-in axes, then a user's own, which are checked."""
    axes = dict(BUILT_IN_AXES)
    for axis in added:
        if not isinstance(axis, Axis) or not callable(axis.apply):
            raise UsageError(
                f"pytest_erbench_axes returned {axis!r}. Return a list of "
                "pytest_erbench.Axis(name, levels, apply), where apply is a function."
            )
        if axis.name in axes or axis.name in _RESERVED or not _WORD.fullmatch(axis.name):
            raise UsageError(
                f"an axis cannot be called {axis.name!r}. Choose a name that is not taken, "
                "of letters, digits, '-' and '_'."
            )
        words = all(isinstance(level, str) and _WORD.fullmatch(level) for level in axis.levels)
        numbers = all(
            isinstance(level, int | float) and math.isfinite(level) for level in axis.levels
        )
        if not len(axis.levels) or not (numbers or (words and not axis.is_noise)):
            raise UsageError(
                f"the axis {axis.name!r} has the levels {axis.levels!r}. Give one or more numbers "
                "or, unless it is noise, words of letters, digits, '-' and '_'."
            )
        axes[axis.name] = axis
    return axes


def choose_levels(choices: Sequence[str], axes: Mapping[str, Axis]) -> dict[str, list[Level]]:
    """The levels of each axis that values of `--erbench-axis` ask for."""
    offered = [name for name in axes if name not in PROTOCOL_AXES]
    chosen: dict[str, list[Level]] = {}
    for name, levels in _split_choices(choices):
        if name == "quick" and levels is None:
            asked = {axis: [str(level)] for axis, level in QUICK.items()}
        elif name in ("all", "none") and levels is None:
            # A twin is another law, where `all` means every change to the data.
            moved = [axis for axis in offered if name == "all" and axis != TWIN]
            asked = {axis: list(map(str, axes[axis].levels)) for axis in moved}
        elif name in offered:
            asked = {name: list(map(str, axes[name].levels)) if levels is None else levels}
        else:
            raise unknown_name("axis", name, [*offered, "quick", "none", "all"])
        for axis, texts in asked.items():
            chosen.setdefault(axis, []).extend(axes[axis].read_level(text) for text in texts)
    return {name: list(dict.fromkeys(chosen[name])) for name in axes if name in chosen}


def _split_choices(choices: Sequence[str]) -> Iterable[tuple[str, list[str] | None]]:
    for choice in choices:
        name, equals, levels = choice.partition("=")
        if equals:
            yield name.strip(), [level.strip() for level in levels.split(",")]
        else:
            yield from ((each.strip(), None) for each in name.split(","))


def span(base: Condition, levels: Mapping[str, Sequence[Level]], grid: bool) -> list[Condition]:
    """The base, and the conditions that move one axis from it or, in a grid, any of them."""
    moves = [[{axis: level} for level in levels[axis]] for axis in levels]
    if grid:
        crossed = itertools.product(*([{}, *along] for along in moves))
        changes = [{axis: move[axis] for move in each for axis in move} for each in crossed]
    else:
        changes = [{}, *itertools.chain.from_iterable(moves)]
    conditions = (normalized(base | change) for change in changes)
    return list({label(condition): condition for condition in conditions}.values())


def normalized(condition: Condition) -> Condition:
    """The condition with its axes in a fixed order, and without levels of zero (the base)."""
    order = {name: rank for rank, name in enumerate(BUILT_IN_AXES)} | {"hypatiax": -1}
    moved = sorted(condition, key=lambda axis: (order.get(axis, len(order)), axis))
    return {axis: condition[axis] for axis in moved if condition[axis] != 0}


def label(condition: Mapping[str, Level]) -> str:
    """The condition as it stands in a case's id, such as `samples-20+noise-0.01`."""
    return "+".join(f"{axis}-{level}" for axis, level in condition.items()) or BASE


def read_label(text: str, axes: Mapping[str, Axis]) -> Condition:
    """The inverse of `label`."""
    condition: Condition = {}
    for part in text.split("+") if text != BASE else ():
        fitting = [name for name in axes if part.startswith(f"{name}-")]
        if not fitting:
            raise unknown_name("axis", part.rpartition("-")[0] or part, [*axes, BASE])
        name = max(fitting, key=len)
        condition[name] = axes[name].read_level(part[len(name) + 1 :])
    return normalized(condition)


def noise_level(condition: Condition, axes: Mapping[str, Axis]) -> float:
    """The joint level of the condition's independent sources of noise."""
    return math.hypot(*(float(level) for axis, level in condition.items() if axes[axis].is_noise))
