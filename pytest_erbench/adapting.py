"""The public names for writing a regressor. They need only Python 3.8 and NumPy."""

from __future__ import annotations

from .errors import ErbenchError, UsageError
from .formula.expression import Expression
from .running.child.failures import InvalidAnswer, Unavailable
from .running.child.parameters import check_names
from .running.child.project import project_path
from .running.child.regressors import Regressor

__all__ = [
    "ErbenchError",
    "Expression",
    "InvalidAnswer",
    "Regressor",
    "Unavailable",
    "UsageError",
    "check_names",
    "project_path",
]
