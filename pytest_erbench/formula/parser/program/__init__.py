"""A Python function as a tape. Its syntax tree is read, and nothing of it is run."""

from __future__ import annotations

import ast
import re
import reprlib
import textwrap
import warnings
from typing import Any

import numpy as np

from ....errors import FormulaError, shorten
from ...operators import Node
from ..scope import Scope, check_cost
from .sequences import MAX_ITEMS, AllColumns, UnknownParams
from .syntax import Closure, LineError, SyntaxReader
from .values import Arithmetic, Term, Unreadable

_MAX_LENGTH = 50_000

is_program = re.compile(
    r"^[ \t]*(?:def[ \t]+\w+[ \t]*\(|(?:\w+ *= *)?lambda\b[^:\n]*:(?!=))|\bparams\[", re.MULTILINE
).search
_FENCE = re.compile(r"^[ \t]*```\w*[ \t]*$", re.MULTILINE)


def with_params(text: str, params: Any) -> str:
    """A program that holds its own params, in a last line. Other text has no use for them."""
    try:
        values = np.asarray(params, dtype=np.float64)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        values = np.empty(())
    if values.ndim != 1 or len(values) > MAX_ITEMS:
        raise FormulaError(
            f"params is a list of up to {MAX_ITEMS:,} numbers, not {reprlib.repr(params)}"
        )
    return f"{_source(text)}\nparams = {values.tolist()}" if is_program(text) else text


def read_program(text: str, variables: Scope, functions: Scope) -> list[Node]:
    """An element of `params` that has no value becomes a node `param`, with its index."""
    if len(text) > _MAX_LENGTH:
        raise FormulaError(f"the program is too long: it has more than {_MAX_LENGTH:,} characters")
    source = _source(text)
    try:
        nodes = _read(_statements(source), variables, Arithmetic(functions, variables))
    except LineError as error:
        code = shorten(source.split("\n")[error.line - 1].strip(), 80)
        raise FormulaError(f"line {error.line} of the program, `{code}`: {error}") from None
    check_cost(nodes)
    return nodes


def _source(text: str) -> str:
    """Fences leave empty lines, so that the others keep their numbers."""
    lines = re.sub(r"\r\n?", "\n", text.lstrip("\ufeff"))
    return textwrap.dedent(_FENCE.sub("", lines)).rstrip()


def _statements(source: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Docstrings often have LaTeX's backslashes.
            return ast.parse(source).body
    except SyntaxError as error:
        line = min(error.lineno or 1, source.count("\n") + 1)
        raise LineError(f"this is not Python ({error.msg})", line) from None
    except ValueError as error:
        raise FormulaError(f"the program is not Python: {error}") from None
    except (RecursionError, MemoryError):  # How Python's parser says that its stack is full.
        raise FormulaError("the program is nested too deep") from None


def _read(statements: list[ast.stmt], variables: Scope, arithmetic: Arithmetic) -> list[Node]:
    reader = SyntaxReader(variables, arithmetic)
    answer = _answer(statements)
    if isinstance(answer, ast.FunctionDef):
        reader.run(statements)
        value = reader.names[answer.name]
        if answer.name != "equation":
            value = _last_formula(statements[statements.index(answer) :], reader) or value
    else:
        others = [statement for statement in statements if statement is not answer]
        value = reader.run([*others, ast.copy_location(ast.Return(answer.value), answer)])
    with reader.at(answer):
        if isinstance(value, Closure):
            value = reader.call(value, [], _arguments(value, reader, variables))
        term = arithmetic.term(value)
        if term.mask is not None:
            raise FormulaError("the result holds only a selection of the rows")
    return list(term.nodes)


def _answer(statements: list[ast.stmt]) -> Any:
    """The function that no other calls or, if there is no function, the last statement."""
    functions = {s.name: s for s in statements if isinstance(s, ast.FunctionDef)}
    if not functions:
        last = next((s for s in reversed(statements) if _assigned_name(s) != "params"), None)
        if not isinstance(last, (ast.Expr, ast.Assign, ast.Return)):
            raise FormulaError("the program has no function; write def equation(x0, x1, params)")
        return last
    if "equation" in functions:
        return functions["equation"]
    of_data = [function for function in functions.values() if function.args.args]
    names = (node for function in of_data for node in ast.walk(function))
    used = {node.id for node in names if isinstance(node, ast.Name)}
    outermost = [function for function in of_data if function.name not in used]
    if len(functions) > 1 and len(outermost) != 1:
        listed = shorten(", ".join(functions))
        raise FormulaError(f"the program has several functions ({listed}); call one `equation`")
    return (outermost or list(functions.values()))[0]


def _last_formula(statements: list[ast.stmt], reader: SyntaxReader) -> Term | None:
    """After `y = 2*f(x0)`, the function is only a helper. After `y = f(1.5)`, it is the answer."""
    values = (reader.names.get(_assigned_name(statement)) for statement in reversed(statements))
    return next((value for value in values if isinstance(value, Term) and value.per_row), None)


def _assigned_name(statement: ast.stmt) -> str:
    return getattr(statement.targets[0], "id", "") if isinstance(statement, ast.Assign) else ""


def _arguments(function: Closure, reader: SyntaxReader, variables: Scope) -> dict[str, Any]:
    """Variables are matched by name. A function with one other argument may take all of X."""
    arguments: dict[str, Any] = {}
    required = [n for n in function.parameters if n not in function.defaults and n != "params"]
    for name in function.parameters:
        if variables.is_variable(name):
            arguments[name] = reader.sequences.variable(name)
        elif name == "params":
            if function.defaults.get(name) is None or reader.names[name] != UnknownParams():
                arguments[name] = reader.names[name]
        elif name in required:
            problem = f"arguments are matched by name: {variables.explain(name, called=False)}"
            arguments[name] = AllColumns(problem) if len(required) == 1 else Unreadable(problem)
    if len(required) == 1:
        reader.sequences.table = arguments[required[0]]
    return arguments
