"""A tape as a SymPy object, in bounded work.

SymPy simplifies as it builds, and for some operands that never ends: `9**9**9`, `gamma(10**9)`, or
the real part of a high power of a sum, which it wants whenever it asks if `tanh(...)` is zero. So
an operand that could be costly is hidden behind a symbol, and SymPy only ever sees small pieces.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Callable, NamedTuple

import sympy

from ..errors import FormulaError
from .operators import UNGUARDED, Node, fold

_MAX_COUNTED_NODES = 1000

# An operand is hidden if it passes one of these.
_MAX_HEIGHT = 24  # SymPy recurses several frames for each level.
_MAX_TERMS = 16  # Its terms, if it were multiplied out over complex variables.
_MAX_WHOLE = 100  # An exponent, or the argument of a factorial.
_MAX_CONSTANT_HEIGHT = 5  # Each level of an exact constant doubles the work to evaluate it.
_MAX_EXACT_ROOTS = 12  # SymPy factors the number under each, and under each product of them.
_MAX_CONSTANT = 1e15  # A function of a larger constant needs ever more digits of it.
_MAX_BITS = 1100  # A number may be a little beyond the range of float64.

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "neg": operator.neg,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "pow": operator.pow,
    "abs": sympy.Abs,
    "ceil": sympy.ceiling,
    "expm1": lambda a: sympy.exp(a) - 1,
    "log1p": lambda a: sympy.log(a + 1),
    "cbrt": lambda a: sympy.sign(a) * sympy.cbrt(sympy.Abs(a)),
}
# To evaluate these, SymPy compares or factors their operands, which is slow and seldom helps.
_UNEVALUATED = {
    "min": sympy.Min,
    "max": sympy.Max,
    "mod": sympy.Mod,
    "lt": sympy.Lt,
    "le": sympy.Le,
    "gt": sympy.Gt,
    "ge": sympy.Ge,
    "eq": sympy.Eq,
    "ne": sympy.Ne,
}
_LOGIC = {"and": sympy.And, "or": sympy.Or, "not": sympy.Not}
_COMBINATORIAL = frozenset(["gamma", "loggamma", "factorial", "harmonic", "binomial"])
_CONSTANTS = {"pi": sympy.pi, "e": sympy.E, "nan": sympy.nan}

_SYMPY_FAILURES = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)
"""How SymPy reports what it cannot do, such as to order two complex numbers."""


class Builder:
    """Builds SymPy objects from nodes, with all of SymPy's automatic simplification."""

    def __init__(self, keep_guards: bool) -> None:
        self._keep_guards = keep_guards

    def convert(self, tape: Iterable[Node]) -> Any:
        return self._as_number(fold(tape, self.visit))

    def visit(self, node: Node, *operands: Any) -> Any:
        op, value = node
        if not operands:
            return _leaf(op, value)
        if op in _LOGIC:
            return _LOGIC[op](*map(_as_condition, operands), evaluate=False)
        if op == "where":
            return self._choose(_as_condition(operands[0]), *map(self._as_number, operands[1:]))
        numbers = [self._as_number(operand) for operand in operands]
        if op == "guarded_abs":
            needed = self._keep_guards or numbers[0].is_number
            return self._apply("abs", numbers) if needed else numbers[0]
        plain = self._apply(UNGUARDED.get(op) or op, numbers)
        if value is None or not self._keep_guards:
            return plain
        size, threshold = self._apply("abs", numbers[-1:]), _leaf("dec", value.threshold)
        fires = sympy.Le(size, threshold, evaluate=size.is_Number)
        return self._choose(fires, sympy.Rational(*value.fallback.as_integer_ratio()), plain)

    def _apply(self, op: str, operands: list[Any]) -> Any:
        if op in _ARITHMETIC:
            return _ARITHMETIC[op](*operands)
        if op in _UNEVALUATED:
            return _UNEVALUATED[op](*operands, evaluate=all(a.is_Number for a in operands))
        if op == "cbrt" and not (self._keep_guards or operands[0].is_number):
            return sympy.cbrt(operands[0])
        return (_FUNCTIONS.get(op) or getattr(sympy, op))(*operands)

    def _as_number(self, operand: Any) -> Any:
        if isinstance(operand, sympy.Expr):
            return operand
        return self._choose(operand, sympy.S.One, sympy.S.Zero)

    def _choose(self, condition: Any, chosen: Any, otherwise: Any) -> Any:
        if condition in (sympy.true, sympy.false):
            return chosen if condition else otherwise
        rest = otherwise.args if otherwise.is_Piecewise else [(otherwise, True)]
        return sympy.Piecewise((chosen, condition), *rest, evaluate=False)


class _BoundedBuilder(Builder):
    def __init__(self, keep_guards: bool) -> None:
        super().__init__(keep_guards)
        self._stand_ins: dict[Any, Any] = {}
        self.hidden: dict[Any, Any] = {}
        """What each stand-in symbol hides. A part refers only to the stand-ins before it."""
        self._measured: dict[Any, _Measure] = {}
        self._exact_roots: set[Any] = set()

    def visit(self, node: Node, *operands: Any) -> Any:
        built = super().visit(node, *operands)
        if not operands:
            return built
        measure = self._measure(built)
        if measure.height > _MAX_HEIGHT or measure.bits > _MAX_BITS:
            return self._hide(self._as_number(built))
        return built

    def _choose(self, condition: Any, chosen: Any, otherwise: Any) -> Any:
        # SymPy multiplies out the cases of a Piecewise that it finds in a condition.
        choice = super()._choose(condition, chosen, self._more_pieces(otherwise))
        return self._hide(choice) if choice.is_Piecewise else choice

    def _apply(self, op: str, operands: list[Any]) -> Any:
        if op in _ARITHMETIC:
            return super()._apply(op, operands)
        if op == "pow" and operands[1].is_Integer and abs(operands[1].p) <= _MAX_WHOLE:
            return operands[0] ** operands[1]
        operands = [self._tame(operand) for operand in operands]
        if op in ("pow", "sqrt", "cbrt") and self._is_one_root_too_many(operands[0]):
            operands[0] = self._hide(operands[0])
        if op == "pow" or op in _COMBINATORIAL or (op == "exp" and operands[0].has(sympy.log)):
            first = 1 if op == "pow" else 0
            operands[first:] = [self._without_large_numbers(a) for a in operands[first:]]
        return super()._apply(op, operands)

    def _is_one_root_too_many(self, radicand: Any) -> bool:
        number = radicand.as_coeff_Mul()[0]
        if not number.is_Rational or abs(number) == 1:
            return False
        if len(self._exact_roots) < _MAX_EXACT_ROOTS:
            self._exact_roots.add(number)
        return number not in self._exact_roots

    def _more_pieces(self, otherwise: Any) -> Any:
        part = self.hidden.get(otherwise, otherwise)
        return part if part.is_Piecewise and len(part.args) < _MAX_TERMS else otherwise

    def _tame(self, operand: Any) -> Any:
        """The operand, with its costly factors hidden, so that signs and roots still come out."""
        if operand.is_number and not operand.is_Atom and not self._is_plain_constant(operand):
            return self._hide(operand)
        if self._measure(operand).terms <= _MAX_TERMS:
            return operand
        factors = [factor.as_base_exp() for factor in sympy.Mul.make_args(operand)]
        return sympy.Mul(*[self._tame_power(base, exponent) for base, exponent in factors])

    def _is_plain_constant(self, constant: Any) -> bool:
        if self._measure(constant).height > _MAX_CONSTANT_HEIGHT:
            return False
        value = complex(constant.n(2))
        return value.imag == 0 and abs(value.real) < _MAX_CONSTANT

    def _tame_power(self, base: Any, exponent: Any) -> Any:
        if exponent.is_Rational and abs(exponent) <= _MAX_TERMS:
            return (base if base.is_Atom else self._hide(base)) ** exponent
        sign = -1 if exponent.as_coeff_Mul()[0] < 0 else 1  # A divisor must stay a divisor.
        return self._hide(base ** (sign * exponent)) ** sign

    def _without_large_numbers(self, operand: Any) -> Any:
        large = any(max(abs(n.p), n.q) > _MAX_WHOLE for n in operand.atoms(sympy.Rational))
        large = large or any(abs(n) > _MAX_WHOLE for n in operand.atoms(sympy.Float))
        return self._hide(operand) if large else operand

    def _hide(self, part: Any) -> Any:
        if part not in self._stand_ins:
            self._stand_ins[part] = sympy.Symbol(f"part{len(self._stand_ins)}")
            self.hidden[self._stand_ins[part]] = part
        return self._stand_ins[part]

    def _measure(self, part: Any) -> _Measure:
        if part not in self._measured:
            self._measured[part] = _measure(part, [self._measure(a) for a in part.args])
        return self._measured[part]


class _Measure(NamedTuple):
    height: int
    terms: int
    bits: int


def _measure(part: Any, below: list[_Measure]) -> _Measure:
    if not below:
        return _Measure(0, 2 if part.is_Symbol else 1, _bits(part))
    heights, counts, bits = zip(*below)
    if part.is_Add:
        terms = sum(counts)
    elif part.is_Mul:
        terms = math.prod(counts)
    elif part.is_Pow and part.exp.is_Integer:
        terms = counts[0] ** min(abs(part.exp.p) + (part.exp.p < 0), _MAX_TERMS)
    else:
        terms = 1 if max(counts) == 1 else 4 * sum(counts)
    return _Measure(max(heights) + 1, min(terms, _MAX_TERMS + 1), max(bits))


def _bits(atom: Any) -> int:
    if getattr(atom, "is_Rational", False):
        return int(max(abs(atom.p), atom.q).bit_length())
    if getattr(atom, "is_Float", False):
        return abs(int(atom.num.exp + atom.num.bc))
    return 0


def _leaf(op: str, value: Any) -> Any:
    if op == "var":
        return sympy.Symbol(f"x{value}")
    if op == "int":
        return sympy.Integer(value)
    if op == "dec":
        digits = len(value.as_tuple().digits)
        return sympy.Float(float(value)) if digits <= 15 else sympy.Float(str(value), digits)
    return _CONSTANTS[op]


def _as_condition(operand: Any) -> Any:
    if not isinstance(operand, sympy.Expr):
        return operand
    return sympy.Ne(operand, 0, evaluate=operand.is_Number)


def to_sympy(tape: Iterable[Node]) -> Any:
    builder = _BoundedBuilder(keep_guards=True)
    try:
        root = builder.convert(tape)
        shown: dict[Any, Any] = {}
        for symbol, part in builder.hidden.items():
            shown[symbol] = _reveal(part, shown)
        return _reveal(root, shown)
    except _SYMPY_FAILURES as error:
        raise FormulaError(f"SymPy cannot represent this formula: {error}") from None


def _reveal(part: Any, shown: dict[Any, Any]) -> Any:
    """Put the hidden parts back, without giving SymPy the chance to work on them."""
    if not (part.args and shown):
        return shown.get(part, part)
    operands = [_reveal(operand, shown) for operand in part.args]
    if all(new is old for new, old in zip(operands, part.args)):
        return part
    if isinstance(part, (sympy.Piecewise, sympy.Tuple)):  # Their constructors always simplify.
        return sympy.Basic.__new__(type(part), *operands)
    return part.func(*operands, evaluate=False)


@lru_cache(maxsize=1024)
def count_ops(tape: tuple[Node, ...]) -> int | None:
    """Guarded operators count as plain ones. None for a long tape, or if SymPy fails.

    Hidden parts are counted on their own, so a deep formula may be an operation or two off.
    """
    if len(tape) > _MAX_COUNTED_NODES:
        return None
    counts: dict[Any, int] = {}

    def count(part: Any) -> int:
        inside = sum(counts.get(a, 0) for a in sympy.preorder_traversal(part)) if counts else 0
        return int(sympy.count_ops(part)) + inside

    builder = _BoundedBuilder(keep_guards=False)
    try:
        root = builder.convert(tape)
        for symbol, part in builder.hidden.items():
            counts[symbol] = count(part)
        return count(root)
    except _SYMPY_FAILURES:
        return None
