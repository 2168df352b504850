"""What a program may index, unpack or loop over: lists, `params`, and the columns of X."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ....errors import FormulaError
from ...operators import Node
from ..scope import Scope
from .values import ROW_COUNT, STEP, Arithmetic, Term, Unreadable, number

MAX_ITEMS = 1000  # Of a range, and of `params`.
LIST_FUNCTIONS = ("len", "range", "enumerate", "zip")


@dataclass(frozen=True)
class UnknownParams:
    """`params[start:]`, where neither the values nor their number is given."""

    start: int = 0

    def item(self, index: int) -> Term:
        if not 0 <= index < MAX_ITEMS - self.start:
            raise FormulaError(f"without the values of params, an index is 0 to {MAX_ITEMS - 1}")
        return Term((Node("param", self.start + index),))


class AllColumns(Unreadable):
    """All of X as one argument. Only its columns are numbers."""


class Sequences:
    def __init__(self, variables: Scope, arithmetic: Arithmetic) -> None:
        self._variables, self._arithmetic = variables, arithmetic
        self._columns: dict[tuple[Node, ...], Term] = {}
        self.table: Any = AllColumns("")
        """The argument that `[:, i]` may follow, even if it has a variable's name."""
        self._index_lengths: set[int] = set()

    def variable(self, name: str) -> Term:
        return self._column(self._variables.leaf(name, called=False) or ())

    def _column(self, nodes: tuple[Node, ...]) -> Term:
        return self._columns.setdefault(nodes, Term(nodes, per_row=True))

    def _column_at(self, index: int) -> Term:
        width = self._variables.n_features
        column = index + width if index < 0 and width else index
        if column < 0 or (width is not None and column >= width):
            raise FormulaError(f"there is no column {index}")
        return self._column((Node("var", column),))

    def _all_columns(self, guess: int) -> tuple[Term, ...]:
        return tuple(map(self._column_at, range(self._variables.n_features or guess)))

    def items(self, value: Any) -> tuple[Any, ...]:
        if isinstance(value, UnknownParams):
            raise FormulaError("this depends on how many params there are; give their values")
        if not isinstance(value, tuple):
            raise FormulaError("this goes over the rows of the data, or over no fixed list")
        self._arithmetic.spend(STEP * len(value))
        return value

    def unpacked(self, value: Any, count: int, starred: bool) -> Sequence[Any]:
        """The first `count` items and, for a starred name, the others as one."""
        if isinstance(value, UnknownParams):
            return [*map(value.item, range(count)), UnknownParams(value.start + count)]
        items = self._all_columns(count) if isinstance(value, AllColumns) else self.items(value)
        if len(items) < count or (len(items) > count and not starred):
            raise FormulaError(f"{len(items)} values are unpacked into {count} names")
        return [*items[:count], items[count:]]

    def call(self, function: str, arguments: list[Any]) -> Any:
        """One of `LIST_FUNCTIONS`."""
        if function == "zip":
            return tuple(zip(*map(self.items, arguments)))
        first, *others = arguments
        if function == "len":
            return ROW_COUNT if has_all_rows(first) else number(len(self.items(first)))
        if function == "enumerate":
            start = self._arithmetic.whole(others[0]) if others else 0
            return tuple((number(i), item) for i, item in enumerate(self.items(first), start))
        ends = [self._arithmetic.whole(end) for end in arguments]
        if ends[2:] == [0] or len(ends) > 3 or range(*ends)[MAX_ITEMS:]:
            raise FormulaError(f"a range is read if it has at most {MAX_ITEMS:,} steps")
        return self.items(tuple(map(number, range(*ends))))

    def item(self, owner: Any, index: Any) -> Any:
        """`owner[index]`"""
        if owner is self.table and isinstance(owner, AllColumns):
            self._index_lengths.add(len(index) if isinstance(index, tuple) else 1)
            if len(self._index_lengths) > 1:
                raise FormulaError("beside X[:, i], X[i] is a row; write X[:, i] for a column")
        if isinstance(index, tuple) and owner is self.table:
            if len(index) == 2 and index[0] in (slice(None), ...):
                return self._column_at(self._arithmetic.whole(index[1]))
        elif isinstance(owner, (tuple, UnknownParams)) and isinstance(index, slice):
            return self._sliced(owner, index)
        elif isinstance(owner, UnknownParams):
            return owner.item(self._arithmetic.whole(index))
        elif isinstance(owner, tuple):
            if not -len(owner) <= (position := self._arithmetic.whole(index)) < len(owner):
                raise FormulaError(f"there is no item {position} among {len(owner)} value(s)")
            return owner[position]
        elif isinstance(owner, AllColumns) and isinstance(index, Term):
            return self._column_at(self._arithmetic.whole(index))
        elif selects_rows(owner, index):
            return self._arithmetic.selected(owner, index)
        self._arithmetic.term(owner)
        raise FormulaError("this picks among the rows, so it is no formula of one row")

    def _sliced(self, items: Any, part: slice) -> Any:
        if part.step == 0:
            raise FormulaError("the step of a slice cannot be zero")
        if (
            isinstance(items, UnknownParams)
            and min(part.start or 0, part.stop or 0, part.step or 0) >= 0
        ):
            if part.stop is part.step is None:
                return UnknownParams(items.start + (part.start or 0))
            if part.stop is not None:
                indices = range(part.start or 0, part.stop, part.step or 1)
                return self.items(tuple(map(items.item, indices)))
        return self.items(items)[part]


def has_all_rows(value: Any) -> bool:
    return isinstance(value, AllColumns) or (
        isinstance(value, Term) and value.per_row and not value.mask
    )


def selects_rows(value: Any, index: Any) -> bool:
    return all(isinstance(v, Term) and v.per_row for v in (value, index)) and index.is_condition
