"""Statements and expressions, read in the order in which Python would run them.

Each name stands for what was assigned to it, loops are unrolled, and an `if` on the data becomes
a `where`.
"""

from __future__ import annotations

import ast
from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

from ....errors import FormulaError
from ..scope import Scope
from .sequences import (
    LIST_FUNCTIONS,
    AllColumns,
    Sequences,
    UnknownParams,
    has_all_rows,
    selects_rows,
)
from .values import (
    ROW_COUNT,
    STEP,
    UNDEFINED,
    Arithmetic,
    Imported,
    Term,
    Unreadable,
    member,
    number,
)

_MAX_DEPTH = 100

_OPERATORS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "div",
    ast.FloorDiv: "floor_divide",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.USub: "neg",
    ast.UAdd: "identity",
    ast.Not: "not",
}
_LOGIC = {ast.BitAnd: "and", ast.And: "and", ast.BitOr: "or", ast.Or: "or", ast.Invert: "not"}
_HARMLESS_DECORATORS = ("jit", "njit", "vectorize", "evolve", "staticmethod")
_ONLY_PRINTING = ("print", "seterr", "filterwarnings", "simplefilter")


class LineError(FormulaError):
    def __init__(self, problem: str, line: int) -> None:
        super().__init__(problem)
        self.line = line


@dataclass(frozen=True)
class Closure:
    parameters: list[str]
    defaults: dict[str, Any]
    body: list[ast.stmt]
    closure: ChainMap[str, Any]


class SyntaxReader:
    def __init__(self, variables: Scope, arithmetic: Arithmetic) -> None:
        self._variables, self._arithmetic = variables, arithmetic
        self.sequences = Sequences(variables, arithmetic)
        self._depth = 0
        self._inverts = self._tests_one_row = False
        self.names: ChainMap[str, Any] = ChainMap({"params": UnknownParams()})

    @contextmanager
    def at(self, node: Any) -> Iterator[None]:
        """Counts the work and the depth, and gives an error the innermost line."""
        self._depth += 1
        try:
            self._arithmetic.spend(STEP)
            if self._depth > _MAX_DEPTH:
                raise FormulaError(f"the program is nested more than {_MAX_DEPTH} deep")
            yield
        except LineError:
            raise
        except FormulaError as error:
            raise LineError(str(error), node.lineno) from None
        finally:
            self._depth -= 1

    def run(self, statements: Sequence[Any]) -> Any:
        """What the statements return, or None."""
        pending = list(reversed(statements))
        while pending:
            statement = pending.pop()
            if isinstance(statement, tuple):  # A loop's variable, and its next value.
                self._assign(*statement)
                continue
            with self.at(statement):
                if isinstance(statement, ast.Return):
                    return statement.value and self._value(statement.value)
                if isinstance(statement, ast.Raise):
                    return UNDEFINED
                if not isinstance(statement, ast.If):
                    pending += reversed(self._statement(statement))
                elif (condition := self._condition(statement.test)).is_constant:
                    holds = self._arithmetic.constant(condition)
                    pending += reversed(statement.body if holds else statement.orelse)
                elif _may_leave(statement):
                    return self._branch(condition, statement, pending[::-1])
                else:
                    self._branch(condition, statement, [])
        return None

    def _statement(self, node: ast.stmt) -> Sequence[Any]:
        """Read it, and return the statements that it holds."""
        if isinstance(node, (ast.Assign, ast.AnnAssign)):
            if node.value is not None:
                value = self._value(node.value)
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    self._assign(target, value)
        elif isinstance(node, ast.AugAssign):
            old = self._value(node.target)
            self._assign(node.target, self._operate(node.op, old, self._value(node.value)))
            if old.per_row:
                self._arithmetic.overwritten.add(old)
        elif isinstance(node, ast.FunctionDef):
            self.names[node.name] = self._function(node, node.body)
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            self._import(node)
        elif isinstance(node, ast.For):
            items = self.sequences.items(self._value(node.iter))
            self._arithmetic.spend(len(items) * len(node.body))
            return [s for item in items for s in ((node.target, item), *node.body)] + node.orelse
        elif isinstance(node, ast.With) and all(map(_silences_warnings, node.items)):
            return node.body
        elif isinstance(node, ast.While):
            raise FormulaError("a while loop is not read; a loop must be over a fixed range")
        elif not (isinstance(node, ast.Pass) or _is_remark(node)):
            raise FormulaError("this kind of statement is not read")
        return []

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        self._arithmetic.spend(STEP * len(node.names))
        for alias in node.names:
            if isinstance(node, ast.ImportFrom):
                module = Imported("." * node.level + (node.module or ""))
                if alias.name == "*" and module.path not in ("math", "numpy"):
                    raise FormulaError("only from math and numpy may everything be imported")
                # Of all that NumPy exports, only these would be taken for Python's own.
                is_all_of_numpy = (module.path, alias.name) == ("numpy", "*")
                for name in ("sum", "min", "max") if is_all_of_numpy else [alias.name]:
                    self.names[alias.asname or name] = member(module, name)
            else:
                path = alias.name if alias.asname else alias.name.partition(".")[0]
                self.names[alias.asname or path] = Imported(path)

    def _condition(self, test: ast.expr) -> Term:
        if isinstance(test, ast.Compare) and getattr(test.left, "id", "") == "__name__":
            return number(False)  # A script's own trial is no part of its formula.
        condition = self._arithmetic.term(self._value(test))
        self._tests_one_row |= condition.per_row  # An `if` cannot test an array.
        self._check_inversions()
        return condition

    def _check_inversions(self, of_number: bool = False) -> None:
        if self._inverts and (of_number or self._tests_one_row):
            raise FormulaError("~ is `not` only for arrays, since ~True is -2; write not")

    def _branch(self, condition: Term, node: ast.If, rest: list[Any]) -> Any:
        """Read both branches, each followed by `rest`, and join their names or their results."""
        names, overwritten = self.names.maps[0], self._arithmetic.overwritten
        before, results, after = dict(names), [], []
        self._arithmetic.spend(STEP * len(names) + len(overwritten) + len(rest))
        changed: set[Term] = set()
        for block in node.body, node.orelse:
            self._arithmetic.overwritten = set(overwritten)
            results.append(self.run([*block, *rest]))
            changed |= self._arithmetic.overwritten
            after.append(dict(names))
            names.clear()
            names.update(before)
        self._arithmetic.overwritten = overwritten
        returns = any(result is not None for result in results)
        result = self._choose(condition, *results) if returns else None
        for name in () if returns else {**after[0], **after[1]}:
            unset = Unreadable(f"{name} is set in only one branch of an `if`")
            try:
                names[name] = self._choose(condition, *[each.get(name, unset) for each in after])
            except FormulaError as error:
                names[name] = Unreadable(str(error))
        if not condition.per_row:  # Otherwise they are plain numbers, which nothing changes.
            overwritten |= changed
        return result

    def _choose(self, condition: Term, chosen: Any, otherwise: Any) -> Any:
        if chosen is otherwise:
            return chosen
        if type(chosen) is type(otherwise) is tuple and len(chosen) == len(otherwise):
            pairs = zip(chosen, otherwise)
            return tuple(self._arithmetic.apply("where", condition, *pair) for pair in pairs)
        return self._arithmetic.apply("where", condition, chosen, otherwise)

    def _assign(self, target: ast.expr, value: Any) -> None:
        with self.at(target):
            if isinstance(target, ast.Name):
                self.names[target.id] = value
            elif isinstance(target, (ast.Tuple, ast.List)):
                parts = target.elts
                starred = bool(parts) and isinstance(parts[-1], ast.Starred)
                if any(isinstance(part, ast.Starred) for part in parts[:-1]):
                    raise FormulaError("only the last name may have a star")
                items = self.sequences.unpacked(value, len(parts) - starred, starred)
                for part, item in zip(parts, items):
                    self._assign(part, item)
            elif isinstance(target, ast.Starred):
                self._assign(target.value, value)
            elif isinstance(target, ast.Subscript) and isinstance(target.value, ast.Name):
                old, mask = self._value(target.value), self._index(target.slice)
                if not selects_rows(old, mask):
                    raise FormulaError("only rows that a condition selects may be assigned to")
                self.names[target.value.id] = self._arithmetic.updated(old, mask, value)
                self._arithmetic.overwritten.add(old)
            else:
                raise FormulaError("this kind of assignment is not read")

    def _function(self, node: ast.FunctionDef | ast.Lambda, body: list[ast.stmt]) -> Any:
        decorators = getattr(node, "decorator_list", [])
        if any(_last_name(each) not in _HARMLESS_DECORATORS for each in decorators):
            return Unreadable("a decorator may change what the function does; leave it out")
        signature = node.args
        if signature.vararg or signature.kwarg:
            return Unreadable("arguments are matched by name, so * and ** are not read")
        positional = [argument.arg for argument in (*signature.posonlyargs, *signature.args)]
        named = [argument.arg for argument in signature.kwonlyargs]
        self._arithmetic.spend(STEP * len(positional + named))
        given = [
            *zip(positional[::-1], signature.defaults[::-1]),
            *zip(named, signature.kw_defaults),
        ]
        defaults = {name: self._value(default) for name, default in given if default is not None}
        return Closure(positional + named, defaults, body, self.names)

    def call(self, function: Closure, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
        bound = {**function.defaults, **dict(zip(function.parameters, arguments)), **keywords}
        if len(arguments) > len(function.parameters) or bound.keys() != set(function.parameters):
            raise FormulaError(f"the function takes {', '.join(function.parameters) or 'nothing'}")
        outer, self.names = self.names, function.closure.new_child(bound)
        result = self.run(function.body)
        self.names = outer
        return result

    def _value(self, node: Any) -> Any:
        with self.at(node):
            read = getattr(self, f"_read_{type(node).__name__.lower()}", None)
            if read is None:
                raise FormulaError("this kind of expression is not read")
            return read(node)

    def _read_constant(self, node: ast.Constant) -> Any:
        if isinstance(node.value, (int, float)):
            return number(node.value)
        if isinstance(node.value, complex):
            raise FormulaError("a formula must be real")
        return node.value

    def _read_name(self, node: ast.Name) -> Any:
        if node.id in self.names:
            value = self.names[node.id]
            if type(value) is Unreadable and value is not ROW_COUNT:
                raise FormulaError(value.problem)
            return value
        if self._variables.is_variable(node.id):
            return self.sequences.variable(node.id)
        return member(Imported(""), node.id)

    def _read_attribute(self, node: ast.Attribute) -> Any:
        owner = self._value(node.value)
        if isinstance(owner, Imported):
            return member(owner, node.attr)
        if node.attr == "T" and isinstance(owner, AllColumns):
            return AllColumns(owner.problem)  # Not `self.table`, whose second index is the column.
        if node.attr == "shape" and has_all_rows(owner):
            return (ROW_COUNT,)
        raise FormulaError(f"the attribute {node.attr!r} is not read")

    def _read_tuple(self, node: ast.Tuple | ast.List) -> tuple[Any, ...]:
        return tuple([self._value(item) for item in node.elts])

    _read_list = _read_tuple

    def _read_listcomp(self, node: ast.ListComp | ast.GeneratorExp) -> tuple[Any, ...]:
        loop, *nested = node.generators
        if nested or loop.ifs:
            raise FormulaError("a comprehension is read only with one `for` and no `if`")
        items, values = self.sequences.items(self._value(loop.iter)), []
        self.names = self.names.new_child()
        for item in items:
            self._assign(loop.target, item)
            values.append(self._value(node.elt))
        self.names = self.names.parents
        return tuple(values)

    def _read_lambda(self, node: ast.Lambda) -> Any:
        return self._function(node, [ast.copy_location(ast.Return(node.body), node)])

    def _read_ifexp(self, node: ast.IfExp) -> Any:
        condition = self._condition(node.test)
        if condition.is_constant:
            return self._value(node.body if self._arithmetic.constant(condition) else node.orelse)
        return self._choose(condition, self._value(node.body), self._value(node.orelse))

    def _read_unaryop(self, node: ast.UnaryOp) -> Any:
        operand = self._value(node.operand)
        if isinstance(operand, float) and isinstance(node.op, ast.USub):
            return -operand
        if isinstance(node.op, ast.Invert):
            self._inverts = True
            self._check_inversions(of_number=not self._arithmetic.term(operand).per_row)
        return self._operate(node.op, operand)

    def _read_binop(self, node: Any) -> Any:
        steps = []
        while isinstance(node, ast.BinOp):  # A long sum is a deep tree, but no deep nesting.
            steps.append(node)
            node = node.left
        value = self._value(node)
        for step in reversed(steps):
            value = self._operate(step.op, value, self._value(step.right))
        return value

    def _read_boolop(self, node: ast.BoolOp) -> Any:
        return reduce(lambda a, b: self._operate(node.op, a, b), map(self._value, node.values))

    def _read_compare(self, node: ast.Compare) -> Term:
        sides = [self._value(side) for side in (node.left, *node.comparators)]
        tests = [self._operate(*test) for test in zip(node.ops, sides, sides[1:])]
        return reduce(lambda a, b: self._arithmetic.logic("and", a, b), tests)

    def _operate(self, operator: ast.AST, *operands: Any) -> Term:
        kind = type(operator)
        if kind in _LOGIC:
            return self._arithmetic.logic(_LOGIC[kind], *operands)
        if kind in (ast.Is, ast.IsNot) and operands[1] is None:
            return number((operands[0] is None) == (kind is ast.Is))
        if kind is ast.BitXor:
            raise FormulaError("^ is no power in Python; write **")
        if kind not in _OPERATORS:
            raise FormulaError("this operator is not read")
        return self._arithmetic.apply(_OPERATORS[kind], *operands)

    def _read_call(self, node: ast.Call) -> Any:
        # A generator is read late by Python, so it is safe only where it is used at once.
        arguments = [
            self._read_listcomp(a) if isinstance(a, ast.GeneratorExp) else self._value(a)
            for a in node.args
        ]
        keywords = {str(keyword.arg): self._value(keyword.value) for keyword in node.keywords}
        if isinstance(node.func, ast.Attribute):
            owner = self._value(node.func.value)
            if not isinstance(owner, Imported):  # A method is NumPy's function of that name.
                if node.func.attr == "where":
                    raise FormulaError("the method where is not read; write np.where(c, a, b)")
                owner, arguments = Imported("np"), [owner, *arguments]
            function = member(owner, node.func.attr)
        else:
            function = self._value(node.func)
        if isinstance(function, Closure):
            return self.call(function, arguments, keywords)
        if not isinstance(function, Imported):
            self._arithmetic.term(function)
            raise FormulaError("a number cannot be called; write * for a product")
        if function.path in LIST_FUNCTIONS and arguments and not keywords:
            return self.sequences.call(function.path, arguments)
        return self._arithmetic.call(function.path, arguments, keywords)

    def _index(self, node: Any) -> Any:
        """What stands in square brackets. Python 3.8 wraps it in Index or ExtSlice."""
        if isinstance(node, ast.Slice):
            ends = [end and self._value(end) for end in (node.lower, node.upper, node.step)]
            return slice(*[None if end is None else self._arithmetic.whole(end) for end in ends])
        if type(node).__name__ == "Index":
            return self._index(node.value)
        if type(node).__name__ in ("ExtSlice", "Tuple"):
            return tuple(map(self._index, getattr(node, "elts", None) or node.dims))
        return self._value(node)

    def _read_subscript(self, node: ast.Subscript) -> Any:
        return self.sequences.item(self._value(node.value), self._index(node.slice))


@lru_cache(maxsize=256)  # A loop meets the same statement many times.
def _may_leave(statement: ast.stmt) -> bool:
    return any(isinstance(node, (ast.Return, ast.Raise)) for node in ast.walk(statement))


def _last_name(node: ast.expr) -> str:
    """`jit` for `numba.jit(cache=True)`."""
    called = node.func if isinstance(node, ast.Call) else node
    return getattr(called, "attr", None) or getattr(called, "id", "")


def _silences_warnings(item: ast.withitem) -> bool:
    return _last_name(item.context_expr) in ("errstate", "no_grad") and not item.optional_vars


def _is_remark(node: ast.stmt) -> bool:
    """A docstring, or a call that changes only what is printed."""
    return isinstance(node, ast.Expr) and (
        isinstance(node.value, ast.Constant) or _last_name(node.value) in _ONLY_PRINTING
    )
