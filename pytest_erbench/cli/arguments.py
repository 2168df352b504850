"""Arguments that several commands share. Those that a run has too come from `options.py`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path

from ..analysis.subset import FILTERS
from ..engine.configuration import read_regressors, read_settings
from ..engine.plan import chosen_equations
from ..engine.pytest_ini import pytest_pythonpath
from ..options import OPTIONS, Settings
from ..problems.equation import Suite
from ..running.specs import RegressorSpec
from ..suites.catalog import open_suites
from ..text import printable

FILTER_OPTIONS = [option.name for option in OPTIONS.values() if option.field in FILTERS]
REGRESSOR_OPTIONS = ("regressor_param", "regressor_python", "regressor_dialect")


def add_options(parser: argparse._ActionsContainer, *names: str, **helps: str) -> None:
    """Add options of a run, without their prefix. A keyword gives one another help text."""
    for name in (*names, *helps):
        option = OPTIONS[name]
        flag, help = (t.replace("--erbench-", "--") for t in (option.flag, option.help))
        parser.add_argument(flag, help=helps.get(name, help), **option.argparse_keywords)


def add_selection_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("choosing equations")
    group.add_argument("suites", nargs="*", metavar="SUITE", help="The same as --suite.")
    add_options(group, "suite", *FILTER_OPTIONS, "seed", "skip_bad_rows")


def named_suites(args: argparse.Namespace) -> list[str]:
    return [*args.suites, *(args.suite or ())]


def selection_settings(args: argparse.Namespace, *regressors: RegressorSpec) -> Settings:
    return read_settings(vars(args) | {"suite": named_suites(args) or None}, regressors)


def selected_suites(args: argparse.Namespace) -> list[Suite]:
    """The chosen equations, of the default suite if none is named. Warnings go to stderr."""
    settings = selection_settings(args)
    suites = open_suites(settings.suites, settings.seed, settings.skip_bad_rows)
    print_warnings(warning for suite in suites for warning in suite.warnings)
    return chosen_equations(suites, settings)


def fit_settings(args: argparse.Namespace) -> Settings:
    """The one regressor and its limits. It will be found wherever pytest would find it."""
    sys.path[:0] = pytest_pythonpath(Path.cwd())
    return read_settings(vars(args), read_regressors(vars(args)))


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"erbench: warning: {printable(warning)}", file=sys.stderr)
