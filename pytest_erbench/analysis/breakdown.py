"""Sort the records that count into the rows of a table.

Pass the records of all regressors at once, so that they share their rows, and split each row
with `by_regressor`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias, TypeVar

from ..grouping import grouped
from ..problems.conditions import BASE, BUILT_IN_AXES, Level
from ..results.record import Record

Groups: TypeAlias = dict[str, list[Record]]
_Condition: TypeAlias = frozenset[tuple[str, Level]]
_Key = TypeVar("_Key")

_MOST_ROWS = 8
_BIN_STARTS = (0, 3, 5, 7, 10, 15, 20, 30)
"""Fixed, so that the tables of two runs can be laid side by side."""
UNKNOWN = "unknown"


def counted_by(
    records: Iterable[Record], key: Callable[[Record], _Key]
) -> dict[_Key, list[Record]]:
    """The records that count, by key, in order of appearance."""
    return grouped((record for record in records if record.counts), key)


def by_regressor(records: Iterable[Record]) -> Groups:
    return counted_by(records, lambda record: record.regressor)


def by_suite(records: Iterable[Record]) -> Groups:
    return dict(sorted(counted_by(records, lambda record: record.suite).items()))


def in_suite(suite: str) -> Callable[[Record], bool]:
    return lambda record: record.suite == suite


def by_axis(records: Iterable[Record]) -> dict[str, Groups]:
    """For each axis that was moved, its base (if that was run) and then its levels.

    An axis's base is the conditions that it was moved from: the base condition where axes move
    one at a time, and all conditions that leave it alone in a grid.
    """
    suites = [
        grouped(own, lambda record: frozenset(record.condition.items()))
        for own in by_suite(records).values()
    ]
    moved = {axis for conditions in suites for condition in conditions for axis, _ in condition}
    paired = {
        axis: [each for own in suites if _is_paired(axis, own) for each in own.items()]
        for axis in sorted(moved, key=axis_order)
    }
    return {axis: _levels(axis, conditions) for axis, conditions in paired.items() if conditions}


def _is_paired(axis: str, of_suite: dict[_Condition, list[Record]]) -> bool:
    """Whether any problem was posed at two of its levels.

    A protocol may instead draw one level for each problem. The rows would then hold different
    equations, and their difference would look like an effect of the axis.
    """
    seen: set[object] = set()
    for condition, records in of_suite.items():
        others = frozenset(each for each in condition if each[0] != axis)
        problems = {(record.equation, record.seed, others) for record in records}
        if not seen.isdisjoint(problems):
            return True
        seen |= problems
    return False


def axis_order(axis: str) -> tuple[int, str]:
    """A sort key: the built-in axes, then a user's own."""
    return _place(axis, list(BUILT_IN_AXES)), axis


def _levels(axis: str, conditions: Sequence[tuple[_Condition, list[Record]]]) -> Groups:
    levels: dict[Level, list[Record]] = {}
    origins = set()
    for condition, records in conditions:
        level = dict(condition).get(axis)
        if level is not None:
            levels.setdefault(level, []).extend(records)
            origins.add(condition - {(axis, level)})
    base = [each for key, records in conditions if key in origins for each in records]
    ordered = sorted(levels, key=lambda level: _natural_order(axis, level))
    return ({BASE: base} if base else {}) | {str(level): levels[level] for level in ordered}


def _natural_order(axis: str, level: Level) -> tuple[float, str]:
    if not isinstance(level, str):
        return level, ""
    return _place(level, BUILT_IN_AXES[axis].levels if axis in BUILT_IN_AXES else ()), level


def _place(name: str, known: Sequence[Level]) -> int:
    return known.index(name) if name in known else len(known)


def by_complexity(records: Iterable[Record]) -> Groups:
    """By the truth's number of operators."""
    return _binned(counted_by(records, lambda record: record.complexity))


def by_variables(records: Iterable[Record]) -> Groups:
    """By the truth's number of variables."""
    return _binned(counted_by(records, lambda record: len(record.domain)))


def _binned(groups: dict[int | None, list[Record]]) -> Groups:
    """A row for each number or, if they are many, for each range; named as in `1-5` and `8-`."""
    numbers = sorted(number for number in groups if number is not None)
    rows: Groups = {}
    for number in numbers:
        name = str(number) if len(numbers) <= _MOST_ROWS else _bin_name(number)
        rows.setdefault(name, []).extend(groups[number])
    return rows | ({UNKNOWN: groups[None]} if None in groups else {})


def _bin_name(number: int) -> str:
    start = max((each for each in _BIN_STARTS if each <= number), default=0)
    return f"{start}-{next((each - 1 for each in _BIN_STARTS if each > number), '')}"
