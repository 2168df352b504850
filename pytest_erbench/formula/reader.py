"""Tokens to a tape, by operator precedence and without recursion."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from ..errors import FormulaError
from .operators import TESTS, Node
from .tokens import is_number, shorten

if TYPE_CHECKING:
    from .scope import Scope

MAX_NODES = 20_000
MAX_DEPTH = 10_000

_BRACKET, _IF, _ELSE, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGN, _POWER = range(11)


def _waiting(precedence: int, *ops: str) -> tuple[int, tuple[Node, ...]]:
    """An operator that waits for its last operand: how tightly it binds, and what it emits."""
    return precedence, tuple(Node(op) for op in ops)


_INFIX = {
    token: _waiting(precedence, *ops.split())
    for tokens, precedence, ops in [
        ("+", _SUM, "add"),
        ("-", _SUM, "sub"),
        ("* .*", _PRODUCT, "mul"),
        ("/ ./", _PRODUCT, "div"),
        ("//", _PRODUCT, "div floor"),
        ("%", _PRODUCT, "mod"),
        ("** ^ .^", _POWER, "pow"),
        ("<", _COMPARISON, "lt"),
        ("<=", _COMPARISON, "le"),
        (">", _COMPARISON, "gt"),
        (">=", _COMPARISON, "ge"),
        ("==", _COMPARISON, "eq"),
        ("!=", _COMPARISON, "ne"),
        ("& && and", _AND, "and"),
        ("or", _OR, "or"),
    ]
    for token in tokens.split()
}
_PREFIX = {
    "-": _waiting(_SIGN, "neg"),
    "+": _waiting(_SIGN),
    "~": _waiting(_SIGN, "not"),
    "not": _waiting(_NOT, "not"),
    "√": _waiting(_SIGN, "sqrt"),
    "∛": _waiting(_SIGN, "cbrt"),
}
_CLOSERS = {"(": ")", "[": "]", "|": "|"}
_END = ""
_RAISED = frozenset("sin cos tan sec csc cot sinh cosh tanh sech ln log".split())  # noqa: SIM905
# After these, it is unclear how far a product without a sign reaches: 1/2x, √2x.
_GREEDY = [_INFIX["/"], _INFIX["//"], _INFIX["%"], _PREFIX["√"], _PREFIX["∛"]]


class _Group:
    """An open bracket: what closes it, whose call it is, and where its items begin on the tape."""

    __slots__ = ("branch", "closer", "function", "starts")

    def __init__(self, closer: str, function: str | None, start: int) -> None:
        self.closer = closer
        self.function = function
        self.starts = [start]
        self.branch = start  # where the `a` of an `a if c else b` would begin


def check_size(tape: list[Node]) -> None:
    if len(tape) > MAX_NODES:
        raise FormulaError(f"the formula is too large: it has more than {MAX_NODES:,} nodes")


class Reader:
    """Reads one list of tokens. Methods that take a token return whether an operand is due next."""

    def __init__(self, tokens: list[str], scope: Scope) -> None:
        self._tokens = [*tokens, _END]
        self._scope = scope
        self._next = 0
        self._tape: list[Node] = []
        self._groups = [_Group(_END, None, 0)]
        self._waiting: list[tuple[int, Any]] = [(_BRACKET, ())]

    def read(self) -> list[Node]:
        tokens, groups = self._tokens, self._groups
        operand_due = True
        while groups:
            token = tokens[self._next]
            self._next += 1
            operand_due = self._operand(token) if operand_due else self._operator(token)
        check_size(self._tape)
        return self._tape

    def _operand(self, token: str) -> bool:
        if token in _CLOSERS:
            return self._open(_CLOSERS[token], None)
        if token == _END:
            raise self._error("the formula ends too early")
        following = self._tokens[self._next]
        if following == "(" and token != "not" and self._scope.is_function(token):
            self._next += 1
            return self._open(")", token)
        if token in _PREFIX and token not in self._scope.columns:
            self._waiting.append(_PREFIX[token])
            return True
        if following in ("**", "^") and token in _RAISED and self._power_of_call(token):
            return self._open(")", token)
        nodes = self._scope.leaf(token, following == "(")
        if nodes is None:
            raise self._error(f"unexpected {token!r}")
        self._tape += nodes
        return False

    def _power_of_call(self, function: str) -> bool:
        """Take the `^2(` of `sin^2(x)`, if that is what follows."""
        ahead = "".join(self._tokens[self._next + 1 : self._next + 5])
        match = re.match(r"([2-9])\(|\(([2-9])\)\(", ahead)
        if match is None or function in self._scope.columns:
            return False
        self._next += 1 + len(match[0])
        self._waiting.append((_POWER, (Node("int", int(match[1] or match[2])), Node("pow"))))
        return True

    def _operator(self, token: str) -> bool:
        if token in _INFIX:
            return self._infix(_INFIX[token])
        if token == self._groups[-1].closer:
            return self._close()
        if token == ",":
            return self._comma()
        if token in ("if", "else"):
            return self._if() if token == "if" else self._else()
        if token == "!":
            self._tape.append(Node("factorial"))
            return False
        if token == "|" and self._is_or():
            return self._infix(_INFIX["or"])
        if token == _END:
            raise self._error(f"a closing {self._groups[-1].closer!r} is missing")
        return self._juxtapose(token)

    def _emit(self, weakest: int) -> None:
        """Emit the waiting operators that bind at least this tightly."""
        waiting = self._waiting
        while waiting[-1][0] >= weakest:
            self._tape += waiting.pop()[1]

    def _infix(self, operator: tuple[int, Any]) -> bool:
        precedence = operator[0]
        if precedence == _COMPARISON:
            self._emit(_SUM)
            if self._waiting[-1][0] == _COMPARISON:
                raise self._error("write a chain of comparisons as (a < b) & (b < c)")
        elif precedence != _POWER:
            self._emit(precedence)
        self._waiting.append(operator)
        return True

    def _is_or(self) -> bool:
        """Whether this bar joins two conditions, rather than opens an absolute value."""
        if self._tokens[self._next] == "|" and self._waiting[-1][0] == _COMPARISON:
            self._next += 1
            return True
        if self._tape[-1].op not in TESTS and self._waiting[-1] != _PREFIX["~"]:
            return False
        self._next += self._tokens[self._next] == "|"
        return True

    def _juxtapose(self, token: str) -> bool:
        if is_number(token):
            raise self._error(f"an operator is missing before {shorten(token)}")
        if not (token in _CLOSERS or token in "√∛" or self._scope.is_word(token)):
            raise self._error(f"unexpected {token!r}")
        # x0^2x1 is a product, but e^2x0 is mostly meant as exp(2*x0).
        follows_e = is_number(self._tokens[self._next - 2]) and self._tape[-2:-1] == [Node("e")]
        for operator in reversed(self._waiting):
            if operator in _GREEDY or (follows_e and operator[0] == _POWER):
                raise self._error("a product without a sign is ambiguous here; add * or brackets")
            if operator[0] < _SIGN:
                break
        self._infix(_INFIX["*"])
        return self._operand(token)

    def _if(self) -> bool:
        self._end_item()
        start = self._groups[-1].branch
        self._waiting.append((_IF, self._tape[start:]))  # `where` wants its condition first
        del self._tape[start:]
        return True

    def _else(self) -> bool:
        self._emit(_OR)
        if self._waiting[-1][0] != _IF:
            raise self._error("'else' has no 'if'")
        self._tape += self._waiting.pop()[1]
        self._groups[-1].branch = len(self._tape)
        self._waiting.append(_waiting(_ELSE, "where"))
        return True

    def _end_item(self, weakest: int = _OR) -> None:
        self._emit(weakest)
        if self._waiting[-1][0] == _IF:
            raise self._error("'if' has no 'else'")

    def _open(self, closer: str, function: str | None) -> bool:
        if len(self._groups) > MAX_DEPTH:
            raise FormulaError(f"the formula is nested more than {MAX_DEPTH:,} deep")
        self._groups.append(_Group(closer, function, len(self._tape)))
        self._waiting.append((_BRACKET, ()))
        return True

    def _comma(self) -> bool:
        self._end_item(_ELSE)
        group = self._groups[-1]
        if group.function is None and not self._in_piece():
            raise self._error("unexpected ','; give one formula")
        if self._tokens[self._next] != ")":  # as in Python, a comma may close a list
            group.starts.append(len(self._tape))
            group.branch = len(self._tape)
            return True
        return False

    def _in_piece(self) -> bool:
        """Whether the innermost bracket is the (value, condition) of a Piecewise."""
        return (
            len(self._groups) > 2
            and (self._groups[-2].function or "").lower().endswith("piecewise")
            and self._groups[-1].closer == ")"
            and self._waiting[-2][0] == _BRACKET
        )

    def _close(self) -> bool:
        self._end_item(_ELSE)
        self._waiting.pop()
        group = self._groups.pop()
        if group.function is not None:
            self._scope.call(group.function, self._tape, group.starts)
            check_size(self._tape)
        elif group.closer == "|":
            self._tape.append(Node("abs"))
        elif len(group.starts) > 1:
            if len(group.starts) > 2 or self._tokens[self._next] not in (",", ")"):
                raise self._error("each piece of a Piecewise is a pair (value, condition)")
            self._groups[-1].starts.append(-group.starts[1])  # the sign marks a condition
        return False

    def _error(self, problem: str) -> FormulaError:
        near = " ".join(self._tokens[max(self._next - 6, 0) : self._next + 3]).strip()
        return FormulaError(f"{problem}, near `{shorten(near)}`")
