"""Equation-recovery tests for symbolic-regression methods."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import FormulaError, UsageError

if TYPE_CHECKING:
    from .api import load_datasets, load_results, run
    from .formula.parser import parse
    from .judging.judge import judge
    from .problems.conditions import Axis

__all__ = [
    "Axis",
    "FormulaError",
    "UsageError",
    "judge",
    "load_datasets",
    "load_results",
    "parse",
    "run",
]

# Every pytest run imports this package, so NumPy and SymPy must wait until a name is used.
_HOMES = {
    "Axis": ".problems.conditions",
    "judge": ".judging.judge",
    "load_results": ".api",
    "load_datasets": ".api",
    "run": ".api",
    "parse": ".formula.parser",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
