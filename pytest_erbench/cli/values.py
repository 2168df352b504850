"""Arguments that several commands share."""

from __future__ import annotations

import argparse
import math
import sys
from pathlib import Path

from ..running.specs import RegressorSpec, resolve_regressors
from .pytest_path import pytest_pythonpath


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def positive_float(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
    return number


def add_regressor_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--regressor-param",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a constructor argument; VALUE is a Python literal, else a string (repeatable)",
    )
    parser.add_argument(
        "--regressor-python",
        action="append",
        default=[],
        metavar="COMMAND",
        help="run the regressor under another interpreter",
    )
    parser.add_argument(
        "--regressor-dialect",
        action="append",
        default=[],
        metavar="NAME",
        help="read its formulas in this dialect, such as operon or gplearn",
    )


def read_regressor(args: argparse.Namespace) -> RegressorSpec:
    """The regressor of these arguments, which will be found wherever pytest would find it."""
    sys.path[:0] = pytest_pythonpath(Path.cwd())
    (spec,) = resolve_regressors(
        [args.regressor],
        args.regressor_param,
        args.regressor_python,
        dialects=args.regressor_dialect,
    )
    return spec
