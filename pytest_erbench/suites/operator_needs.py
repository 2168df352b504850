"""Which laws can be written with a given set of operators, and any constants."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..errors import FormulaError, unknown_name
from ..formula.expression import Expression
from ..formula.operators import ARITY, Node, apply, leaf_value
from ..formula.parser import parse

_SIGNS = {"+": "add", "-": "sub", "*": "mul", "/": "div", "^": "pow", "**": "pow"}
_FIXED_POWERS = {"square": 2, "cube": 3, "inv": -1, "sqrt": 1 / 2, "cbrt": 1 / 3}
_IGNORED = ("const", "constant", "variable")  # what libraries list beside their operators
# An operator can be done without if every operator of one of these sets is there.
_STAND_INS: dict[str, list[set[str]]] = {
    "add": [{"sub"}],
    "sub": [{"add", "mul"}, {"add", "neg"}],
    "neg": [{"sub"}, {"mul"}, {"div"}],
    "mul": [{"div"}],
    "div": [{"mul", "inv"}, {"mul", "pow"}],
    "sqrt": [{"pow"}],
    "cbrt": [{"pow"}],
    "expm1": [{"exp", "add"}, {"exp", "sub"}],
    "log1p": [{"log", "add"}, {"log", "sub"}],
}


def read_operators(names: Iterable[str]) -> frozenset[str]:
    """Our names for operators such as `add`, `*` or `ln`."""
    return frozenset(
        _our_name(name) for name in map(str.lower, names) if name and name not in _IGNORED
    )


def _our_name(name: str) -> str:
    if name in _SIGNS or name in _FIXED_POWERS:
        return _SIGNS.get(name, name)
    for arguments in ("x0", "x0, x1", "x0, x1, x2"):
        try:
            call = parse(f"{name}({arguments})")
        except FormulaError:
            continue
        if call.size == len(call.variables) + 1:
            return call.nodes[-1].op
        if name.startswith("log") and name[3:].isdecimal():  # it differs from log by a factor
            return "log"
        return name
    known = [op for op, arity in ARITY.items() if arity and not op.startswith("guarded")]
    raise unknown_name("operator", name, dict.fromkeys(["add", "sub", "mul", "div", "pow", *known]))


def can_write(law: Expression, operators: frozenset[str]) -> bool:
    missing = []

    def visit(node: Node, *operands: float | None) -> float | None:
        """The value of a part without variables, which needs no operator; otherwise None."""
        if not operands:
            return None if node.op == "var" else leaf_value(node)
        if None not in operands:
            return float(apply(node, *map(np.float64, operands)))
        if not _can_apply(node.op, operands, operators):
            missing.append(node.op)
        return None

    with np.errstate(all="ignore"):
        law.fold(visit)
    return not missing


def _has(op: str, operators: frozenset[str]) -> bool:
    return op in operators or any(others <= operators for others in _STAND_INS.get(op, ()))


def _can_apply(op: str, operands: tuple[float | None, ...], operators: frozenset[str]) -> bool:
    first, last = operands[0], operands[-1]
    if _has(op, operators):
        return True
    if op in ("div", "sub") and last is not None:
        return ("mul" if op == "div" else "add") in operators
    if op == "pow" and last is not None:
        return _can_raise_to(last, operators)
    return op == "pow" and first is not None and first > 0 and {"exp", "mul"} <= operators


def _can_raise_to(exponent: float, operators: frozenset[str]) -> bool:
    if exponent == 1 or any(_FIXED_POWERS.get(name) == exponent for name in operators):
        return True
    if exponent < 0:
        return bool({"div", "inv"} & operators) and _can_raise_to(-exponent, operators)
    steps = 1
    if "sqrt" in operators:
        steps *= 4
    if "cbrt" in operators:
        steps *= 3
    return _has("mul", operators) and float(round(exponent * steps, 9)).is_integer()
