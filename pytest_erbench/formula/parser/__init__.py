"""`parse`: from what a method or a suite gives to an Expression. Text is read, never run."""

from __future__ import annotations

import numbers
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ...errors import FormulaError, shorten
from ..dialects import DEFAULT, Dialect, SetupError, resolve
from ..expression import Expression
from ..operators import TESTS
from . import ambiguity
from .reader import Reader
from .scope import FunctionBody, Scope
from .sympy_import import sympy_tokens
from .tokens import END, Tokens
from .wrapping import split_equation, unwrap

MAX_LENGTH = 500_000
_LONGEST_CACHED = 2000

_LATEX = re.compile(r"\\[a-zA-Z(\[]|[_^]\{")


def parse(
    text: Any,
    n_features: int | None = None,
    names: Iterable[str] | None = None,
    dialect: Any = None,
) -> Expression:
    """Read a formula: text, a SymPy expression or a number. Raise FormulaError if it is bad.

    Variables are `x0, x1, ...` or the given `names`, in the order of the columns, of which there
    are `n_features`. `dialect` names the tool that printed the text, or is a dict such as
    `{"base": "deap", "operators": {"lf(x)": "1/(1 + exp(-x))"}, "index_base": 0}`.
    """
    given = _checked_names(names, n_features)
    scope = _scope(
        len(given) if n_features is None and given else n_features, given, resolve(dialect)
    )
    if isinstance(text, str):
        return (_read_cached if len(text) <= _LONGEST_CACHED else _read)(text, scope)
    if isinstance(text, Expression):
        if n_features is not None and max(text.variables, default=-1) >= n_features:
            raise FormulaError(f"x{max(text.variables)} is beyond the {n_features} column(s)")
        return text
    if hasattr(text, "is_Symbol") and not isinstance(text, type):
        return Expression(Reader(Tokens(sympy_tokens(text)), scope).read())
    if isinstance(text, numbers.Real) and not isinstance(text, bool):
        return _read(_spell_number(text), _scope(0, (), resolve(None)))
    raise FormulaError(f"a formula is text or a SymPy expression, not {type(text).__name__}")


def _checked_names(names: Iterable[str] | None, n_features: int | None) -> tuple[str, ...]:
    if isinstance(names, str):
        raise SetupError(f"names is a list with one name for each column, not the text {names!r}")
    given = () if names is None else tuple(map(str, names))
    if n_features is not None and len(given) > n_features:
        raise SetupError(f"there are {len(given)} names for {n_features} column(s)")
    return given


@lru_cache(maxsize=256)
def _scope(n_features: int | None, names: tuple[str, ...], dialect: Dialect) -> Scope:
    return Scope(n_features, names, dialect, _read_body)


@lru_cache(maxsize=512)
def _read_body(parameters: tuple[str, ...], body: str) -> FunctionBody:
    scope = _scope(len(parameters), parameters, DEFAULT)
    tape = Reader(scope.tokenize(unwrap(body)), scope, numbers_as_conditions=True).read()
    return FunctionBody.of(tape, len(parameters))


def _spell_number(number: numbers.Real) -> str:
    try:
        rounded = float(number)
    except OverflowError:
        raise FormulaError("the number is beyond the range of float64") from None
    return str(number) if isinstance(number, numbers.Rational) else repr(rounded)


def _read(text: str, scope: Scope) -> Expression:
    if len(text) > MAX_LENGTH:
        raise FormulaError(f"the formula is too long: it has more than {MAX_LENGTH:,} characters")
    try:
        expression = Expression(Reader(_tokens(text, scope), scope).read())
    except FormulaError:
        if _LATEX.search(text):
            raise FormulaError(
                "LaTeX is not read; write plain text, such as x0/(1 + x1**2)"
            ) from None
        raise
    if "^" in text:
        _refuse_exclusive_or(expression)
    return expression


_read_cached = lru_cache(maxsize=1024)(_read)


def _tokens(text: str, scope: Scope) -> Tokens:
    called, text = split_equation(unwrap(text))
    if called and scope.is_function(called):
        raise FormulaError(f"solve `{shorten(called)}(...) = ...` for the target")
    problem = ambiguity.other_sign(text)
    if problem:
        raise FormulaError(problem)
    if scope.dialect.name == "pysindy":
        text = text.replace("[k]", "")  # In discrete time, it prints each state as x0[k].
    tokens = scope.tokenize(text)
    if tokens[0] == END:
        raise FormulaError("the formula is empty")
    if scope.dialect.name == "dso" and "," in tokens and "(" not in tokens:
        return Tokens(_bracket_preorder(tokens[: tokens.index(END)], scope))
    return tokens


def _bracket_preorder(tokens: list[str], scope: Scope) -> list[str]:
    """Turn DSO's `add,x1,sin,x2` into `add(x1,sin(x2))`."""
    bracketed: list[str] = []
    missing: list[int] = []  # How many arguments each open call still lacks.
    for token in [*tokens, ","]:
        if token != ",":
            bracketed.append(token)
        elif bracketed and bracketed[-1] not in scope.columns and scope.arities(bracketed[-1]):
            missing.append(scope.arities(bracketed[-1])[0])
            bracketed.append("(")
        else:
            while missing and missing[-1] == 1:
                missing.pop()
                bracketed.append(")")
            if missing:
                missing[-1] -= 1
            bracketed.append(",")
    if missing:
        raise FormulaError("the list of tokens ends before every operator has its operands")
    return bracketed[:-1]


def _refuse_exclusive_or(expression: Expression) -> None:
    """SymPy prints Xor with a caret, which must not pass for a power."""
    nodes = expression.nodes
    if TESTS.isdisjoint([node.op for node in nodes]):
        return
    for node, operands in zip(nodes, expression.operands):
        if node.op == "pow" and all(nodes[index].op in TESTS for index in operands):
            raise FormulaError("^ between two conditions is ambiguous; write Xor(a, b)")
