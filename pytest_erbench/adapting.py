"""The public names for writing a regressor. They need only Python 3.8 and NumPy."""

from __future__ import annotations

from .errors import ErbenchError, UsageError
from .formula.expression import Expression
from .running.loaders.answers import InvalidAnswer, Unavailable
from .running.loaders.project import project_path
from .running.loaders.regressors import Regressor
from .running.loaders.shapes import check_names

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
