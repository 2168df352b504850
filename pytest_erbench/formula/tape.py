"""Walking a tape, and how large one may be. `operators` describes its nodes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Sized
from typing import Callable, TypeVar

from ..errors import FormulaError
from .operators import ARITY, Node

MAX_NODES = 20_000
MAX_SERIES = 100  # Of `binomial` and `harmonic`, which loop over their terms for every row.
TOO_LARGE = f"the formula is too large: it has more than {MAX_NODES:,} nodes"

T = TypeVar("T")


def check_size(tape: Sized) -> None:
    if len(tape) > MAX_NODES:
        raise FormulaError(TOO_LARGE)


def check_cost(tape: Sequence[Node]) -> None:
    check_size(tape)
    if (
        len(tape) > MAX_SERIES
        and sum(op in ("binomial", "harmonic") for op, _ in tape) > MAX_SERIES
    ):
        raise FormulaError(
            f"the formula is too large: it has more than {MAX_SERIES} of binomial and harmonic"
        )


def fold(tape: Iterable[Node], visit: Callable[..., T]) -> T:
    """Call `visit(node, *results of its operands)` from the leaves up, and return the root's."""
    stack: list[T] = []
    for node in tape:
        arity = ARITY[node[0]]
        if arity == 0:
            stack.append(visit(node))
        elif arity == 2:  # The usual case is much faster without slices.
            last = stack.pop()
            stack[-1] = visit(node, stack[-1], last)
        else:
            stack[-arity:] = (visit(node, *stack[-arity:]),)
    return stack[0]
