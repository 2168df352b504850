"""Apply a function to its arguments, which are already at the end of the tape."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from ..errors import FormulaError
from .operators import ARITY, Guard, Node
from .tape import check_size

_TRUE = [Node("int", 1)]


class FunctionBody(NamedTuple):
    """A function's body, in which the variables stand for its arguments."""

    nodes: tuple[Node, ...]
    suffix: tuple[Node, ...] | None
    """What to append, if the body begins with each argument in turn and uses none again.

    Such a call copies no argument, so deeply nested ones stay cheap.
    """

    @classmethod
    def of(cls, nodes: Sequence[Node], arity: int) -> FunctionBody:
        in_turn = list(nodes[:arity]) == [Node("var", index) for index in range(arity)]
        rest = tuple(nodes[arity:])
        return cls(tuple(nodes), rest if in_turn and all(n.op != "var" for n in rest) else None)

    def expand(self, tape: list[Node], starts: list[int]) -> None:
        if self.suffix is not None:
            tape += self.suffix
            return
        arguments = _take(tape, starts)
        for node in self.nodes:
            tape += arguments[node.value] if node.op == "var" else (node,)
            check_size(tape)


def _take(tape: list[Node], starts: list[int]) -> list[list[Node]]:
    """Remove the arguments from the tape."""
    arguments = [tape[start:end] for start, end in zip(starts, [*starts[1:], len(tape)])]
    del tape[starts[0] :]
    return arguments


def chain(op: str, tape: list[Node], starts: list[int]) -> None:
    """Apply an associative operator to any number of arguments."""
    tape += [Node(op)] * (len(starts) - 1)


def piecewise(tape: list[Node], starts: list[int]) -> None:
    """Apply SymPy's Piecewise. The reader marks a condition by negating its start."""
    if [start < 0 for start in starts] != [False, True] * (len(starts) // 2):
        raise FormulaError("each piece of a Piecewise is a pair (value, condition)")
    arguments = _take(tape, [abs(start) for start in starts])
    pieces = list(zip(arguments[::2], arguments[1::2]))
    otherwise = pieces.pop()[0] if pieces[-1][1] == _TRUE else [Node("nan")]
    for value, condition in pieces:
        tape += condition + value
    tape += otherwise + [Node("where")] * len(pieces)


def guarded(op: str, tape: list[Node], starts: list[int]) -> None:
    """Apply a guarded operator, whose last two arguments are its threshold and its fallback."""
    threshold, fallback = (_number(op, nodes) for nodes in _take(tape, starts[ARITY[op] :]))
    tape.append(Node(op, Guard(threshold, fallback)))


def _number(op: str, nodes: list[Node]) -> Decimal:
    if [node.op for node in nodes] not in (["int"], ["dec"], ["int", "neg"], ["dec", "neg"]):
        raise FormulaError(f"the threshold and the fallback of {op} must be plain numbers")
    number = Decimal(nodes[0].value)
    return number.copy_negate() if len(nodes) == 2 else number
