"""A formula as a flat tape of nodes, so that no depth of nesting can exhaust the call stack."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Callable, TypeVar

import numpy as np

from .operators import Node, apply, fold, leaf_value
from .printing import to_latex, to_text

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

T = TypeVar("T")


class Expression:
    """An immutable formula over the columns of X. `parse` makes one."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self._nodes = tuple(nodes)

    @property
    def nodes(self) -> tuple[Node, ...]:
        """The tree in post-order, with the root last; `operators` describes the nodes."""
        return self._nodes

    @property
    def size(self) -> int:
        return len(self._nodes)

    @cached_property
    def variables(self) -> frozenset[int]:
        """The columns that occur."""
        return frozenset([column for op, column in self._nodes if op == "var"])

    @cached_property
    def operands(self) -> tuple[tuple[int, ...], ...]:
        """For each node, the positions of its operands on the tape."""
        found: list[tuple[int, ...]] = []

        def record(_: Node, *positions: int) -> int:
            found.append(positions)
            return len(found) - 1

        self.fold(record)
        return tuple(found)

    def fold(self, visit: Callable[..., T]) -> T:
        """Call `visit(node, *results of its operands)` from the leaves up; return the root's."""
        return fold(self._nodes, visit)

    def evaluate(self, X: ArrayLike) -> NDArray[np.float64]:
        """The value at each row of X; NaN where it is undefined, complex or beyond float64."""
        points = np.asarray(X, dtype=np.float64)
        needed = max(self.variables, default=-1) + 1
        if points.ndim != 2 or points.shape[1] < needed:
            raise ValueError(f"X must have the shape (rows, {needed} or more), not {points.shape}")
        values = np.empty(len(points))
        with np.errstate(all="ignore"):
            values[:] = self.evaluate_columns(points.T)
        values[np.isinf(values)] = np.nan
        return values

    def evaluate_columns(self, columns: Any) -> Any:
        """The raw result for `columns[i]` that broadcast together. The caller silences warnings."""

        def value(node: Node, *operands: Any) -> Any:
            return apply(node, *operands) if operands else leaf_value(node, columns)

        return self.fold(value)

    def substitute(self, replacements: Mapping[int, Expression]) -> Expression:
        """Put expressions in place of columns, all at once."""
        nodes: list[Node] = []
        for node in self._nodes:
            if node.op == "var" and node.value in replacements:
                nodes += replacements[node.value].nodes
            else:
                nodes.append(node)
        return Expression(nodes)

    def text(self, names: Sequence[str] | None = None) -> str:
        """Text in the default dialect that reads back as the same function, at full precision."""
        return to_text(self._nodes, names)

    def latex(self, names: Sequence[str] | None = None) -> str:
        return to_latex(self._nodes, names)

    def to_sympy(self) -> Any:
        """A SymPy expression over the symbols x0, x1, ..."""
        from .sympy_export import to_sympy  # SymPy is slow to import, and may be absent.

        return to_sympy(self._nodes)

    def complexity(self) -> int | None:
        """`sympy.count_ops` of the formula; None if it is too large to count."""
        from .sympy_export import count_ops

        return count_ops(self._nodes)

    @cached_property
    def _hash(self) -> int:
        return hash(self._nodes)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and self._nodes == other._nodes

    def __reduce__(self) -> tuple[Any, ...]:
        return Expression, (self._nodes,)  # The cached hash holds in one process only.

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"parse({self.text()!r})"
