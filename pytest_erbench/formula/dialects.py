"""How each tool's text differs from the default dialect, and dialects that a method describes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..errors import FormulaError, UsageError, did_you_mean, unknown_name
from .tokens import NAME


class SetupError(FormulaError, UsageError):
    """A bad dialect or bad names: misuse to a caller of `parse`, an invalid formula in a run."""


class Dialect(NamedTuple):
    name: str
    index_base: int = 0
    prefix: str = ""
    """What the tool itself puts before a column's number."""
    operators: tuple[tuple[str, str], ...] = ()
    """Signatures and their definitions in the default dialect, as in `vocabulary`."""


def _dialect(name: str, index_base: int, prefix: str, operators: dict[str, str]) -> Dialect:
    return Dialect(name, index_base, prefix, tuple(operators.items()))


_PYSR = {
    "cond(a, b)": "where(a > 0, b, 0)",
    "logical_or(a, b)": "(a > 0) | (b > 0)",
    "logical_and(a, b)": "(a > 0) & (b > 0)",
    "log2_abs(a)": "log2(abs(a))",
    "log10_abs(a)": "log10(abs(a))",
    "log1p_abs(a)": "log1p(abs(a))",
    "acosh_abs(a)": "acosh(abs(a) + 1)",
    "atanh_clip(a)": "atanh((a + 1) % 2 - 1)",
    "safe_pow(a, b)": "a**b",
    **{
        f"safe_{name}(a)": f"{name}(a)"
        for name in ["log", "log2", "log10", "log1p", "sqrt", "asin", "acos", "acosh", "atanh"]
    },
}
_GPLEARN = {
    "div(a, b)": "guarded_div(a, b, 0.001, 1)",
    "inv(a)": "guarded_div(1, a, 0.001, 0)",
    "log(a)": "guarded_log(guarded_abs(a), 0.001, 0)",
    "sqrt(a)": "sqrt(guarded_abs(a))",
    "sig(a)": "sigmoid(a)",
}
_DSO = {"n2(a)": "a**2", "n3(a)": "a**3", "n4(a)": "a**4", "expneg(a)": "exp(-a)"}
_BINGO = {"log(a)": "log(guarded_abs(a))", "sqrt(a)": "sqrt(guarded_abs(a))"}
_DEAP = {
    "protectedDiv|protected_div|safeDiv(a, b)": "guarded_div(a, b, 0, 1)",
    "if_then_else(c, a, b)": "where(c, a, b)",
    "and_(a, b)": "And(a, b)",
    "or_(a, b)": "Or(a, b)",
    "not_(a)": "Not(a)",
}
_E2E = {"pow2(a)": "a**2", "pow3(a)": "a**3", "id(a)": "a"}

DEFAULT = Dialect("default")
DIALECTS = {
    dialect.name: dialect
    for dialect in [
        DEFAULT,
        _dialect("pysr", 0, "x", _PYSR),
        _dialect("operon", 1, "X", {}),
        _dialect("gplearn", 0, "X", _GPLEARN),
        _dialect("dso", 1, "x", _DSO),
        _dialect("bingo", 0, "X_", _BINGO),
        _dialect("deap", 0, "ARG", _DEAP),
        _dialect("e2e", 0, "x_", _E2E),
        _dialect("pysindy", 0, "x", {}),
    ]
}

_KEYS = ("base", "operators", "index_base")
_SIGNATURE = re.compile(rf"{NAME}(?:\({NAME}(?:,{NAME})*\))?")


def resolve(dialect: object) -> Dialect:
    """The dialect for None, a name, or {"base": ..., "operators": {...}, "index_base": ...}."""
    if not isinstance(dialect, Mapping):
        return _by_name(dialect)
    for key in dialect:
        if key not in _KEYS:
            raise SetupError(
                f"a dialect has no key {key!r}.{did_you_mean(str(key), _KEYS)}"
                f" Its keys are: {', '.join(_KEYS)}."
            )
    if not isinstance(dialect.get("base") or "", str):
        raise SetupError(f"a dialect's base is the name of another: {', '.join(DIALECTS)}")
    base = _by_name(dialect.get("base"))
    index_base = dialect.get("index_base", base.index_base)
    if index_base not in (0, 1):
        raise SetupError(f"a dialect's index_base is 0 or 1, not {index_base!r}")
    operators = base.operators + _own_operators(dialect.get("operators", {}))
    return base._replace(index_base=int(index_base), operators=operators)


def _by_name(name: object) -> Dialect:
    if name is None:
        return DEFAULT
    if not isinstance(name, str):
        raise SetupError(f"a dialect is a name or a dict, not of type {type(name).__name__}")
    if name.lower() not in DIALECTS:
        raise SetupError(str(unknown_name("dialect", name, DIALECTS)))
    return DIALECTS[name.lower()]


def _own_operators(operators: Any) -> tuple[tuple[str, str], ...]:
    example = '{"lf(x)": "1/(1 + exp(-x))"}'
    if not isinstance(operators, Mapping):
        raise SetupError(f"a dialect's operators are a dict such as {example}")
    for signature, body in operators.items():
        texts = isinstance(signature, str) and isinstance(body, str)
        if not (texts and _SIGNATURE.fullmatch(signature.replace(" ", ""))):
            raise SetupError(f"cannot read the operator {signature!r}; write it like {example}")
    return tuple(operators.items())
