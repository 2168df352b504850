"""The kinds of perturbation: what each does to a problem, its levels, and its words."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..errors import unknown_name
from ..problems import noise
from ..problems.conditions import Level
from ..problems.decoys import decoys_for
from ..problems.domain import Array, Variable, bounds
from ..problems.problem import Problem, each_sample
from ..problems.sampling import Infeasible, Sample, draw
from ..problems.windows import stretch

Ladder: TypeAlias = Sequence[Sequence[Level | None]]
"""Rungs from the mildest up. The levels on one rung are equally harsh, as 100 and 0.01 are."""


class Amount(NamedTuple):
    """How much of a change is made, and to which variable."""

    level: Any
    variable: int
    rng: np.random.Generator


def reorder_rows(problem: Problem, amount: Amount) -> Problem:
    X, y = problem.data.train
    if amount.level == "shuffled":
        order = amount.rng.permutation(len(y))
    elif amount.level.startswith("by-x"):
        column = _column(problem, int(amount.level.removeprefix("by-x")))
        order = np.argsort(X[:, column], kind="stable")
    else:
        order = np.argsort(y if amount.level == "by-y" else -y, kind="stable")
    return problem.with_training(X[order], y[order])


def reorder_columns(problem: Problem, amount: Amount) -> Problem:
    order = list(range(len(problem.data.columns)))
    orders = {
        "swapped": order[:2][::-1] + order[2:],
        "rotated": order[-1:] + order[:-1],
        "reversed": order[::-1],
    }
    return problem.with_columns(orders[amount.level])


def repeat_rows(problem: Problem, amount: Amount) -> Problem:
    X, y = problem.data.train
    return problem.with_training(np.tile(X, (amount.level, 1)), np.tile(y, amount.level))


def add_columns(problem: Problem, amount: Amount) -> Problem:
    """The new columns come last. Moving them is the job of `reorder_columns`."""
    data = problem.data
    decoys = [number % len(data.window) for number in range(amount.level)]

    def widened(sample: Sample) -> Sample:
        real = sample.X[:, [_column(problem, variable) for variable in range(len(data.window))]]
        irrelevant = decoys_for(problem.case, data.window, decoys, real, amount.rng)
        return Sample(np.hstack([sample.X, irrelevant]), sample.y)

    columns = [*data.columns, *(None for _ in decoys)]
    wider = replace(each_sample(data, widened), columns=columns, decoys=data.decoys + decoys)
    return replace(problem, data=wider)


def scale_input(problem: Problem, amount: Amount) -> Problem:
    _column(problem, amount.variable)
    factors = dict(problem.rescaling.factors)
    factors[amount.variable] = factors.get(amount.variable, 1) * _exact(amount.level)
    scaled = replace(problem, rescaling=replace(problem.rescaling, factors=factors))
    equation = problem.case.equation
    is_own_state = equation.system and amount.variable == equation.state
    return scale_target(scaled, amount) if is_own_state else scaled  # its rate has its unit


def flip_sign(problem: Problem, amount: Amount) -> Problem:
    return scale_input(problem, amount._replace(level=-1))


def shift_input(problem: Problem, amount: Amount) -> Problem:
    _column(problem, amount.variable)
    offsets = {**problem.rescaling.offsets, amount.variable: _exact(amount.level)}
    return replace(problem, rescaling=replace(problem.rescaling, offsets=offsets))


def scale_target(problem: Problem, amount: Amount) -> Problem:
    target = problem.rescaling.target * _exact(amount.level)
    return replace(problem, rescaling=replace(problem.rescaling, target=target))


def add_noise(problem: Problem, amount: Amount) -> Problem:
    noisy = problem.with_training(*noise.rms_noise(*problem.data.train, amount.level, amount.rng))
    return replace(noisy, added_noise=math.hypot(problem.added_noise, amount.level))


def add_outliers(problem: Problem, amount: Amount) -> Problem:
    return problem.with_training(*noise.outliers(*problem.data.train, amount.level, amount.rng))


def round_values(problem: Problem, amount: Amount) -> Problem:
    X, y = (_rounded(values, amount.level) for values in problem.data.train)
    relative_rms = 10.0 ** (1 - amount.level) / math.sqrt(12)  # of a value that starts with 1
    return replace(
        problem.with_training(X, y), added_noise=math.hypot(problem.added_noise, relative_rms)
    )


def keep_rows(problem: Problem, amount: Amount) -> Problem:
    X, y = problem.data.train
    if amount.level >= len(y):
        raise Infeasible(f"there are only {len(y)} rows")
    return problem.with_training(X[: amount.level], y[: amount.level])


def narrow(problem: Problem, amount: Amount) -> Problem:
    """Draws anew, so it comes before every other change."""
    case, margin = problem.case, (1 - amount.level) / 2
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


class Levels(NamedTuple):
    """The levels that a kind accepts, on its ladder or not."""

    wanted: str
    accepts: Callable[[Any], object]


@dataclass(frozen=True)
class Kind:
    name: str
    change: Callable[[Problem, Amount], Problem]
    ladder: Callable[[Sequence[Variable], int], Ladder]
    """From the equation's variables, and the one that is changed."""
    levels: Levels
    words: Callable[[Any, str], str]
    """From the level and the variable's name, a clause that can follow "when"."""
    stage: int
    """Steps are applied in the order of their stages."""
    has_variable: bool = False
    loses_information: bool = False

    @property
    def suits_systems(self) -> bool:
        """Whether the rows are still trajectories afterwards, and the target their derivative."""
        return self.has_variable or self.change in (reorder_columns, scale_target)


def _rungs(*levels: Level | None) -> Callable[[Sequence[Variable], int], Ladder]:
    return lambda *_: [[level] for level in levels]


def _factors(*_: object) -> Ladder:
    return [[10**power, float(f"1e-{power}")] for power in range(1, 7)]


def _offsets(variables: Sequence[Variable], variable: int) -> Ladder:
    """Round numbers, from at most the width of the range to at most a thousand times that.

    Not powers of ten: in `c*x0 - 1000*c` both constants would be rounded alike, and still cancel.
    """
    low, high = bounds(variables)[variable]
    first = math.floor(math.log10((high - low) / 3)) if 1e-290 < high - low < math.inf else 0
    sizes = (float(f"3e{power}") for power in range(first, min(first + 4, 300)))
    return [[plain_level(size), plain_level(-size)] for size in sizes]


def _row_orders(variables: Sequence[Variable], _: int) -> Ladder:
    return [["shuffled", "by-y", "by-y-descending", *(f"by-x{v}" for v in range(len(variables)))]]


def _column_orders(variables: Sequence[Variable], _: int) -> Ladder:
    if len(variables) > 2:
        return [["swapped", "rotated", "reversed"]]
    return [["swapped"]] if len(variables) == 2 else []


def _row_words(level: str, _: str) -> str:
    key = level.replace("-y", " the target").replace("-descending", ", largest first")
    return f"the rows are {'' if level == 'shuffled' else 'sorted '}{key.replace('-', ' ')}"


_COLUMN_WORDS = {
    "swapped": "the first two columns are swapped",
    "rotated": "the last column is moved to the front",
    "reversed": "the columns are in reverse order",
}


def _shift_words(level: float, name: str) -> str:
    return f"{level_text(abs(level))} is {'added to' if level > 0 else 'taken from'} {name}"


def _column_words(count: int, _: str) -> str:
    return f"{count} irrelevant {'column is' if count == 1 else 'columns are'} added"


def _whole(low: int, high: int) -> Levels:
    wanted = f"a whole number from {low} to {high}"
    return Levels(wanted, lambda level: isinstance(level, int) and low <= level <= high)


def _number(wanted: str, accepts: Callable[[float], bool]) -> Levels:
    return Levels(wanted, lambda level: isinstance(level, int | float) and accepts(level))


_NOT_ZERO = _number("a number other than 0", lambda level: 1e-300 <= abs(level) <= 1e300)
_SHARE = _number("a share above 0 and below 1", lambda level: 0 < level < 1)
_NO_LEVEL = Levels("no level", lambda level: level is None)
_ROW_ORDER = Levels(
    "shuffled, by-y, by-y-descending, by-x0, by-x1, ...",
    lambda level: re.fullmatch(r"shuffled|by-y(-descending)?|by-x[0-9]{1,4}", str(level)),
)
_COLUMN_ORDER = Levels("swapped, rotated or reversed", _COLUMN_WORDS.__contains__)

# In the order of the search: what a method should mind least comes first.
# fmt: off
KINDS = {kind.name: kind for kind in (
    Kind("reorder-rows", reorder_rows, _row_orders, _ROW_ORDER, _row_words, stage=7),
    Kind("reorder-columns", reorder_columns, _column_orders, _COLUMN_ORDER,
         lambda level, _: _COLUMN_WORDS[level], stage=12),
    Kind("repeat-rows", repeat_rows, _rungs(2, 3, 5, 10), _whole(2, 1000),
         lambda level, _: f"each row occurs {level} times", stage=6),
    Kind("add-columns", add_columns, _rungs(1, 2, 3, 5, 10), _whole(1, 1000),
         _column_words, stage=4),
    Kind("flip-sign", flip_sign, _rungs(None), _NO_LEVEL,
         lambda _, name: f"the sign of {name} is flipped", stage=10, has_variable=True),
    Kind("scale-target", scale_target, _factors, _NOT_ZERO,
         lambda level, _: f"the target is multiplied by {level_text(level)}", stage=11),
    Kind("scale-input", scale_input, _factors, _NOT_ZERO,
         lambda level, name: f"{name} is multiplied by {level_text(level)}", stage=9,
         has_variable=True),
    Kind("shift-input", shift_input, _offsets, _NOT_ZERO, _shift_words, stage=8,
         has_variable=True),
    Kind("fewer-rows", keep_rows, _rungs(50, 30, 20, 10), _whole(2, 1_000_000),
         lambda level, _: f"only {level} rows are kept", stage=1, loses_information=True),
    Kind("narrow", narrow, _rungs(0.5, 0.2, 0.1, 0.03, 0.01), _SHARE,
         lambda level, _: f"the data cover only the middle {100 * level:g}% of each range",
         stage=0, loses_information=True),
    Kind("round", round_values, _rungs(6, 5, 4, 3, 2), _whole(1, 16),
         lambda level, _: f"the data are rounded to {level} significant digits",
         stage=5, loses_information=True),
    Kind("noise", add_noise, _rungs(0.0001, 0.001, 0.01, 0.03, 0.1), _SHARE,
         lambda level, _: f"the target has noise of {100 * level:g}% of its RMS",
         stage=2, loses_information=True),
    Kind("outliers", add_outliers, _rungs(0.01, 0.02, 0.05, 0.1), _SHARE,
         lambda level, _: f"{100 * level:g}% of the targets are outliers",
         stage=3, loses_information=True),
)}
# fmt: on
_GROUPS = {
    "default": [name for name, kind in KINDS.items() if not kind.loses_information],
    "all": list(KINDS),
}


def plain_level(number: float) -> int | float:
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def level_text(level: Level) -> str:
    """Short, and with every digit."""
    if isinstance(level, str):
        return level
    short = f"{level:g}"
    return re.sub(r"e\+?(-?)0*", r"e\1", short if float(short) == level else repr(level))


def chosen_kinds(names: Sequence[str]) -> list[Kind]:
    """The kinds with these names or in these groups; with no names, the default ones."""
    for name in names:
        if name not in KINDS and name not in _GROUPS:
            raise unknown_name("perturbation kind", name, [*KINDS, *_GROUPS])
    wanted = {each for name in names or ["default"] for each in _GROUPS.get(name, [name])}
    return [kind for name, kind in KINDS.items() if name in wanted]
