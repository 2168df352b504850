"""Tokens to a tape, by operator precedence and without recursion."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...errors import FormulaError, shorten
from ..operators import TESTS, Node
from . import ambiguity
from .scope import Scope, check_cost, check_size
from .tokens import END, Tokens, is_number, literal

MAX_DEPTH = 10_000

BRACKET, IF, ELSE, OR, AND, NOT, COMPARISON, SUM, PRODUCT, FRACTION, SIGN, TILDE, POWER = range(13)


class Operator(NamedTuple):
    precedence: int
    nodes: tuple[Node, ...]
    """What it puts on the tape after its last operand."""


def operator(precedence: int, ops: str = "") -> Operator:
    return Operator(precedence, tuple(Node(op) for op in ops.split()))


INFIX = {
    token: operator(precedence, ops)
    for tokens, precedence, ops in [
        ("+", SUM, "add"),
        ("-", SUM, "sub"),
        ("* .*", PRODUCT, "mul"),
        ("/ ./", PRODUCT, "div"),
        ("//", PRODUCT, "div floor"),
        ("%", PRODUCT, "mod"),
        ("** ^ .^", POWER, "pow"),
        ("<", COMPARISON, "lt"),
        ("<=", COMPARISON, "le"),
        (">", COMPARISON, "gt"),
        (">=", COMPARISON, "ge"),
        ("==", COMPARISON, "eq"),
        ("!=", COMPARISON, "ne"),
        ("& && and", AND, "and"),
        ("or", OR, "or"),
    ]
    for token in tokens.split()
}
_WORDS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "pow": "**"}
INFIX_OF_DIALECT = {
    "pysr": {**INFIX, "//": operator(FRACTION, "div")},
    "e2e": {**INFIX, **{word: INFIX[sign] for word, sign in _WORDS.items()}},
}
PREFIX = {
    "-": operator(SIGN, "neg"),
    "+": operator(SIGN),
    "~": operator(TILDE, "not"),
    "not": operator(NOT, "not"),
    "√": operator(SIGN, "sqrt"),
    "∛": operator(SIGN, "cbrt"),
}
_OPEN = operator(BRACKET)
_CARETS = ("^", ".^")
_CLOSERS = {"(": ")", "[": "]", "|": "|"}
_RAISED = frozenset("sin cos tan sec csc cot sinh cosh tanh sech ln log".split())  # noqa: SIM905
# After these, it is unclear how far a product without a sign reaches: 1/2x, √2x.
_GREEDY = [INFIX["/"], INFIX["//"], INFIX["%"], PREFIX["√"], PREFIX["∛"]]
_LOGICAL = frozenset([OR, AND, TILDE])
_TRUTH_VALUES = (Node("int", 0), Node("int", 1))


class _Group:
    """An open bracket: what closes it, whose call it is, and where its items begin on the tape."""

    def __init__(self, closer: str, function: str | None, first: int, start: int) -> None:
        self.closer = closer
        self.function = function
        self.first = first  # The index of its first token.
        self.starts = [start]
        self.branch = start  # Where the `a` of an `a if c else b` would begin.
        self.bar_sides = ""  # "(" once a product opened a bar, and ")" once one followed a bar.


class Reader:
    """Reads one list of tokens. Methods that take a token return whether an operand is due next."""

    def __init__(self, tokens: Tokens, scope: Scope, numbers_as_conditions: bool = False) -> None:
        self._tokens = tokens
        self._scope = scope
        self._infixes = INFIX_OF_DIALECT.get(scope.dialect.name, INFIX)
        self._numbers_as_conditions = numbers_as_conditions
        self._next = 0
        self._tape: list[Node] = []
        self._groups = [_Group(END, None, 0, 0)]
        self._waiting = [_OPEN]  # The operators that still lack their last operand.

    def read(self) -> list[Node]:
        operand_due = True
        while self._groups:
            token = self._tokens[self._next]
            self._next += 1
            operand_due = self._operand(token) if operand_due else self._operator(token)
        check_cost(self._tape)
        return self._tape

    def _operand(self, token: str) -> bool:
        if token in _CLOSERS:
            return self._open(_CLOSERS[token], None)
        if token == END:
            raise self._error("the formula ends too early")
        if is_number(token):
            self._tape.append(literal(token))
            return False
        following = self._tokens[self._next]
        if following == "(" and token != "not" and self._scope.is_function(token):
            self._next += 1
            return self._open(")", token)
        if token in PREFIX and token not in self._scope.columns:
            self._waiting.append(PREFIX[token])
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
        self._waiting.append(Operator(POWER, (Node("int", int(match[1] or match[2])), Node("pow"))))
        return True

    def _operator(self, token: str) -> bool:
        if token in self._infixes:
            if token in ("^", "pow") and self._waiting[-1] is PREFIX["-"]:
                self._raise_negative(token)
            elif self._infixes[token] is INFIX["//"] and self._after_whole_number():
                self._refuse(ambiguity.julia_fraction(self._tokens, self._next - 1))
            if token in _CARETS and self._in_exponent() and not self._scope.dialect.chains_carets:
                raise self._error("MATLAB reads a^b^c from the left; write (a^b)^c or a^(b^c)")
            return self._infix(self._infixes[token])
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
            return self._infix(INFIX["or"])
        if token == END:
            raise self._error(f"a closing {self._groups[-1].closer!r} is missing")
        return self._juxtapose(token)

    def _raise_negative(self, token: str) -> None:
        """PySR and E2E print (-1.5)**2 without its brackets, as `-1.5 ^ 2` and `-1.5 pow 2`."""
        index, from_pysr = self._next - 1, self._scope.dialect.name == "pysr"
        before, spaced = self._tokens[index - 1], bool(self._tokens.gap(index))
        if is_number(before) and spaced and (from_pysr or token == "pow"):
            self._tape += self._waiting.pop().nodes
        elif (is_number(before) and (spaced or from_pysr)) or (from_pysr and spaced):
            raise self._error("the minus may belong to the base; write (-a)^b or -(a^b)")

    def _in_exponent(self) -> bool:
        """Whether the last operand follows a caret, with at most signs between."""
        last = next(each for each in reversed(self._waiting) if each.precedence != SIGN)
        return any(last is INFIX[caret] for caret in _CARETS)

    def _after_whole_number(self) -> bool:
        last = self._tape[-2] if self._tape[-1].op == "neg" else self._tape[-1]
        return last.op == "int" and self._waiting[-1].precedence != POWER

    def _emit(self, weakest: int) -> None:
        """Emit the waiting operators that bind at least this tightly."""
        waiting = self._waiting
        while waiting[-1].precedence >= weakest:
            precedence, nodes = waiting.pop()
            if precedence in _LOGICAL:
                self._require_condition()
            self._tape += nodes

    def _require_condition(self) -> None:
        """Between numbers, `&` and `~` may work on bits, and `or` may offer a second formula."""
        last = self._tape[-1]
        is_condition = last.op in TESTS or last.op == "where" or last in _TRUTH_VALUES
        if not (is_condition or self._numbers_as_conditions):
            raise self._error("logic needs conditions such as x0 > 0; give one formula")

    def _infix(self, infix: Operator) -> bool:
        precedence = infix.precedence
        if precedence == COMPARISON:
            self._emit(SUM)
            if self._waiting[-1].precedence == COMPARISON:
                raise self._error("write a chain of comparisons as (a < b) & (b < c)")
        elif precedence != POWER:
            self._emit(precedence)
        if precedence in _LOGICAL:
            self._require_condition()
        self._waiting.append(infix)
        return True

    def _is_or(self) -> bool:
        """Whether this bar joins two conditions, rather than opens an absolute value."""
        doubled, waiting = self._tokens[self._next] == "|", self._waiting[-1]
        after_condition = self._tape[-1].op in TESTS or waiting == PREFIX["~"]
        is_or = after_condition or (doubled and waiting.precedence == COMPARISON)
        if is_or and doubled:
            self._next += 1
        return is_or

    def _juxtapose(self, token: str) -> bool:
        """Read an operand that follows another as a product, unless it may be something else."""
        tokens, index = self._tokens, self._next - 1
        # PySINDy prints its constant term as a coefficient and a 1.
        if is_number(token) and (token, self._scope.dialect.name) != ("1", "pysindy"):
            raise self._error(f"an operator is missing before {shorten(token)}")
        if not (token in _CLOSERS or token in ("√", "∛", "1") or self._scope.is_word(token)):
            raise self._error(f"unexpected {token!r}")
        self._refuse(ambiguity.implied_product(tokens, index, self._scope))
        for waiting in reversed(self._waiting):
            if waiting in _GREEDY or waiting.precedence == FRACTION:
                raise self._error(ambiguity.ADD_A_SIGN)
            if waiting is INFIX["**"] or waiting is INFIX["^"]:
                base = self._tape[-2].op
                self._refuse(ambiguity.product_in_exponent(tokens, index, base, self._scope))
            if waiting.precedence < SIGN:
                break
        group = self._groups[-1]
        if tokens.gap(index):
            self._refuse(ambiguity.prefix_notation(tokens, group.first))
        if "|" in (token, tokens[index - 1]):
            group.bar_sides += "(" if token == "|" else ")"
            if len(set(group.bar_sides[-2:])) == 2:  # As in a|b|c, or |a|b|c|.
                raise self._error(ambiguity.BARS)
        self._next -= 1  # The token is read again, as an operand.
        return self._infix(INFIX["*"])

    def _if(self) -> bool:
        self._end_item()
        start = self._groups[-1].branch
        # `where` takes its condition first.
        self._waiting.append(Operator(IF, tuple(self._tape[start:])))
        del self._tape[start:]
        return True

    def _else(self) -> bool:
        self._emit(OR)
        if self._waiting[-1].precedence != IF:
            raise self._error("'else' has no 'if'")
        self._tape += self._waiting.pop().nodes
        self._groups[-1].branch = len(self._tape)
        self._waiting.append(operator(ELSE, "where"))
        return True

    def _end_item(self, weakest: int = OR) -> None:
        self._emit(weakest)
        if self._waiting[-1].precedence == IF:
            raise self._error("'if' has no 'else'")

    def _open(self, closer: str, function: str | None) -> bool:
        if len(self._groups) > MAX_DEPTH:
            raise FormulaError(f"the formula is nested more than {MAX_DEPTH:,} deep")
        self._groups.append(_Group(closer, function, self._next, len(self._tape)))
        self._waiting.append(_OPEN)
        return True

    def _comma(self) -> bool:
        self._end_item(ELSE)
        group = self._groups[-1]
        if group.function is None and not self._in_piece():
            raise self._error("unexpected ','; give one formula")
        if self._tokens[self._next] != ")":  # As in Python, a comma may end a list.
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
            and self._waiting[-2].precedence == BRACKET
        )

    def _close(self) -> bool:
        self._end_item(ELSE)
        self._waiting.pop()
        group = self._groups.pop()
        if group.function is not None:
            is_sum = len(group.starts) == 1 and self._tape[-1].op in ("add", "sub")
            if is_sum and group.function in self._scope.columns:
                self._refuse(ambiguity.variable_as_function(group.function, self._scope))
            self._scope.call(group.function, self._tape, group.starts)
            check_size(self._tape)
        elif group.closer == "|":
            self._tape.append(Node("abs"))
        elif len(group.starts) > 1:
            if len(group.starts) > 2 or self._tokens[self._next] not in (",", ")"):
                raise self._error("each piece of a Piecewise is a pair (value, condition)")
            self._groups[-1].starts.append(-group.starts[1])  # The minus marks a condition.
        return False

    def _refuse(self, problem: str | None) -> None:
        if problem is not None:
            raise self._error(problem)

    def _error(self, problem: str) -> FormulaError:
        near = " ".join(self._tokens[max(self._next - 6, 0) : self._next + 3]).strip()
        return FormulaError(f"{problem}, near `{shorten(near)}`")
