"""`parse`: from what a method or a suite gives to an Expression. Text is read, never run."""

from __future__ import annotations

import numbers
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from ...errors import FormulaError
from ..dialects import DEFAULT, Dialect, SetupError, resolve
from ..expression import Expression
from ..operators import TESTS, Node
from .program import is_program, read_program, with_params
from .reader import Reader
from .scope import Scope
from .sympy_import import sympy_tokens
from .tokens import Tokens
from .wrapping import tokens_of, unwrap

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["is_program", "parse", "parse_open", "with_params"]

MAX_LENGTH = 500_000
_LONGEST_CACHED = 2000

_LATEX = re.compile(r"\\[a-zA-Z(\[]|[_^]\{")


def parse(
    text: Any,
    n_features: int | None = None,
    names: Iterable[str] | None = None,
    dialect: Any = None,
    params: ArrayLike | None = None,
) -> Expression:
    """Read text, a Python program, a SymPy expression or a number. Raise FormulaError if it is bad.

    Variables are `x0, x1, ...` or the given `names`, in the order of the columns, of which there
    are `n_features`. `dialect` names the tool that printed the text, or is a dict such as
    `{"base": "deap", "operators": {"lf(x)": "1/(1 + exp(-x))"}, "index_base": 0}`.
    `params` are the values of a program's `params[0]`, `params[1]`, ...
    """
    formula = _parse(text, n_features, names, dialect, params)
    if any(op == "param" for op, _ in formula.nodes):
        raise FormulaError("the program uses params, but their values are not given")
    return formula


def parse_open(
    text: Any,
    n_features: int,
    names: Iterable[str] | None = None,
    dialect: Any = None,
    params: ArrayLike | None = None,
) -> Expression:
    """Like `parse`, but a `params[i]` that has no value becomes the column `n_features + i`."""
    formula = _parse(text, n_features, names, dialect, params)
    if not any(op == "param" for op, _ in formula.nodes):
        return formula
    return Expression(
        Node("var", n_features + node.value) if node.op == "param" else node
        for node in formula.nodes
    )


def _parse(
    text: Any, n_features: int | None, names: Iterable[str] | None, dialect: Any, params: Any
) -> Expression:
    given = _checked_names(names, n_features)
    scope = _scope(
        len(given) if n_features is None and given else n_features, given, resolve(dialect)
    )
    if isinstance(text, str):
        text = text if params is None else with_params(text, params)
        return (_read_cached if len(text) <= _LONGEST_CACHED else _read)(text, scope)
    if isinstance(text, Expression):
        if n_features is not None and max(text.variables, default=-1) >= n_features:
            raise FormulaError(f"x{max(text.variables)} is beyond the {n_features} column(s)")
        return text
    if hasattr(text, "is_Symbol") and not isinstance(text, type):
        return Expression(Reader(Tokens(sympy_tokens(text)), scope).read())
    if isinstance(text, numbers.Real) and not isinstance(text, bool):
        return _read(_spell_number(text), _scope(0, (), DEFAULT))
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
def _read_body(parameters: tuple[str, ...], body: str) -> tuple[Node, ...]:
    scope = _scope(len(parameters), parameters, DEFAULT)
    return tuple(Reader(scope.tokenize(unwrap(body)), scope, numbers_as_conditions=True).read())


def _spell_number(number: numbers.Real) -> str:
    try:
        rounded = float(number)
    except OverflowError:
        raise FormulaError("the number is beyond the range of float64") from None
    return str(number) if isinstance(number, numbers.Rational) else repr(rounded)


def _read(text: str, scope: Scope) -> Expression:
    if len(text) > MAX_LENGTH:
        raise FormulaError(f"the formula is too long: it has more than {MAX_LENGTH:,} characters")
    if is_program(text):
        return Expression(read_program(text, scope, _scope(0, (), DEFAULT)))
    try:
        expression = Expression(Reader(tokens_of(text, scope), scope).read())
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


def _refuse_exclusive_or(expression: Expression) -> None:
    """SymPy prints Xor with a caret, which must not pass for a power."""
    nodes = expression.nodes
    for node, operands in zip(nodes, expression.operands):
        if node.op == "pow" and all(nodes[index].op in TESTS for index in operands):
            raise FormulaError("^ between two conditions is ambiguous; write Xor(a, b)")
