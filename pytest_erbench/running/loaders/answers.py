"""What a regressor returns, checked and turned into plain data, and the ways in which it fails."""

from __future__ import annotations

import functools
import json
import math
import numbers
import reprlib
import sys
from typing import Any, Mapping

import numpy as np

from ...errors import ErbenchError, FormulaError

MAX_FORMULA_LENGTH = 200_000
MAX_DATA_LENGTH = 200_000
MAX_MESSAGE_LENGTH = 2000
_LARGEST_COUNT = 2**63


class CaseFailure(ErbenchError):
    """A fault of the regressor that the harness found itself, so no traceback would help."""

    status = "error"


class InvalidAnswer(CaseFailure):
    """The regressor returned something that the contract does not allow."""

    status = "invalid"


class Unavailable(CaseFailure):
    """Something that the regressor depends on, such as a server, is down.

    That says nothing about the method, so the case is `ungraded`, and a resumed run fits it again.
    """

    status = "ungraded"


class ProgramCrash(CaseFailure):
    """A `cmd:` program was ended by a signal."""

    status = "crash"

    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(message)
        self.exit_code = exit_code


def clipped(text: str, limit: int = MAX_MESSAGE_LENGTH) -> str:
    """Text that is short enough, and that can be written as UTF-8."""
    short = text if len(text) <= limit else text[:limit] + " ..."
    return short.encode("utf-8", "backslashreplace").decode()


def formula_text(formula: Any) -> str:
    text = formula if type(formula) is str else _as_text(formula)
    if len(text) > MAX_FORMULA_LENGTH:
        raise InvalidAnswer(
            f"the formula has {len(text):,} characters, and the limit is {MAX_FORMULA_LENGTH:,}"
        )
    if not text.strip():
        raise InvalidAnswer("the formula is empty")
    if not text.isascii() and clipped(text, MAX_FORMULA_LENGTH) != text:
        raise InvalidAnswer(f"the formula is not valid Unicode: {reprlib.repr(text)}")
    return text


def _as_text(formula: Any) -> str:
    if isinstance(formula, str):
        return str(formula)
    if isinstance(formula, tuple) and len(formula) == 2 and isinstance(formula[0], str):
        from ...formula.parser import with_params  # the parser slows every start

        try:
            return with_params(*formula)
        except FormulaError as error:
            raise InvalidAnswer(str(error)) from None
    if hasattr(formula, "_sympy_"):  # SymEngine
        formula = formula._sympy_()
    sympy = sys.modules.get("sympy")
    if sympy is not None and isinstance(formula, sympy.Basic):
        return str(_printer().doprint(formula.rhs if isinstance(formula, sympy.Eq) else formula))
    if isinstance(formula, numbers.Real) and not isinstance(formula, bool):
        return str(formula) if isinstance(formula, numbers.Rational) else repr(float(formula))
    if type(formula).__module__.startswith("pytest_erbench.formula."):  # from `parse`
        return str(formula.text())
    raise InvalidAnswer(
        f"the formula must be text or a SymPy expression, not {_shown(formula)}. "
        "Return something like '2.5*x0*x1'"
    )


@functools.lru_cache(maxsize=None)
def _printer() -> Any:
    from sympy.printing.str import StrPrinter

    class ExactPrinter(StrPrinter):  # type: ignore[misc]
        def _print_Float(self, number: Any) -> str:  # `str` stops at 15 digits
            value = float(number)
            return repr(value) if math.isfinite(value) else str(number)

        def _print_Exp1(self, _: Any) -> str:  # a variable may be called E
            return "exp(1)"

        def _print_Dummy(self, symbol: Any) -> str:
            return str(symbol.name)

    return ExactPrinter({"order": "none"})


def count(value: Any) -> int | None:
    """A number of evaluations."""
    if value is None or (type(value) is int and 0 <= value < _LARGEST_COUNT):
        return value
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not is_number or not 0 <= float(value) < _LARGEST_COUNT:
        raise InvalidAnswer(f"evaluations must be a count, not {_shown(value)}")
    return int(value)


def predictions(values: Any, rows: int) -> Any:
    array = np.asarray(values)
    if array.dtype.kind == "c":
        array = np.where(array.imag == 0, array.real, np.nan)
    try:
        if values is None or array.dtype.kind in "SU":
            raise TypeError
        array = array.astype(np.float64)
    except (TypeError, ValueError):
        raise InvalidAnswer(f"it must return numbers, not {_shown(values)}") from None
    if array.ndim == 0:  # a constant model
        return np.full(rows, array)
    if array.shape not in ((rows,), (rows, 1)):
        raise InvalidAnswer(f"it must return shape ({rows},) for {rows} rows, not {array.shape}")
    return array.reshape(rows)


def plain_data(value: Any) -> Any:
    """The value in JSON's types, with None for a number that is not finite."""
    plain = _plain(value)
    if len(json.dumps(plain)) > MAX_DATA_LENGTH:
        raise InvalidAnswer(f"it must take at most {MAX_DATA_LENGTH:,} characters as JSON")
    return plain


def _plain(value: Any) -> Any:
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if isinstance(value, str):
        return clipped(value, MAX_DATA_LENGTH)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, Mapping):
        return {clipped(str(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    raise InvalidAnswer(f"it must be plain JSON data, but holds {_shown(value)}")


def _shown(value: Any) -> str:
    return "None" if value is None else f"{type(value).__name__} {reprlib.repr(value)}"
