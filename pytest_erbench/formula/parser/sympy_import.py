"""A SymPy object as tokens of the default dialect, so that one reader checks everything."""

from __future__ import annotations

from typing import Any

from ...errors import FormulaError
from .scope import MAX_NODES, TOO_LARGE
from .tokens import MAX_DIGITS, spelling

# With the module's prefix, these stay constants even where a variable is called E or pi.
_CONSTANTS = {"Pi": "sympy.pi", "Exp1": "sympy.E", "ImaginaryUnit": "sympy.I"}
_MAX_TOKENS = 10 * MAX_NODES  # Shared branches can make a small object a vast tree.
_MAX_BITS = 3 * MAX_DIGITS  # Python refuses to print a much longer integer.
_SEPARATORS = {"Add": "+", "Mul": "*", "Tuple": ",", "ExprCondPair": ","}


def sympy_tokens(root: Any) -> list[str]:
    tokens: list[str] = []
    pending = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            tokens.append(item)
        else:
            pending += reversed(_spell(item))
        if len(tokens) > _MAX_TOKENS:
            raise FormulaError(TOO_LARGE)
    return tokens


def _spell(item: Any) -> list[Any]:
    """One level of the tree: tokens, and the objects between them."""
    kind = type(item).__name__
    if getattr(item, "is_Symbol", False):
        return [spelling(str(item.name)) or "?"]
    if getattr(item, "is_Rational", False):
        return ["(", *_integer(item.p), *(["/", *_integer(item.q)] if item.q != 1 else []), ")"]
    if getattr(item, "is_Float", False):
        return ["(", "-" if item < 0 else "+", _decimal(abs(item)), ")"]
    if not getattr(item, "args", ()):
        return [_CONSTANTS.get(kind) or f"sympy.{item}"]
    if kind == "Pow":
        return _power(*item.args)
    parts = [part for argument in item.args for part in (_SEPARATORS.get(kind, ","), argument)]
    return [*([] if kind in _SEPARATORS else [f"sympy.{kind}"]), "(", *parts[1:], ")"]


def _power(base: Any, exponent: Any) -> list[Any]:
    if exponent.is_Rational and (exponent.p, exponent.q) == (1, 2):
        return ["sympy.sqrt", "(", base, ")"]
    return ["(", base, "**", exponent, ")"]


def _integer(number: int) -> list[str]:
    if number.bit_length() > _MAX_BITS:
        raise FormulaError("an integer is beyond the range of float64")
    return ["-", str(-number)] if number < 0 else [str(number)]


def _decimal(number: Any) -> str:
    """Every digit of a number, where `str` would give only 15 of a float64."""
    return repr(float(number)) if float(number) == number else str(number)
