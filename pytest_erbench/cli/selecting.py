"""The options with which commands choose equations."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable

from ..problems.equation import Suite
from ..reports.text import printable
from ..suites.catalog import DEFAULT_SUITE, load_suites
from ..suites.selection import select

SPANS = "such as 3, 1-5, 8- or 2,4"


def add_selection_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("choosing equations")
    what = "a suite's name, a TOML or CSV file, or fresh:N"
    group.add_argument("suites", nargs="*", metavar="SUITE", help=what)
    group.add_argument(
        "--suite",
        action="append",
        default=[],
        metavar="NAME_OR_FILE",
        help=f"{what}; repeatable or comma-separated",
    )
    group.add_argument("--complexity", metavar="RANGE", help=f"number of operators, {SPANS}")
    group.add_argument("--variables", metavar="RANGE", help=f"number of variables, {SPANS}")
    group.add_argument(
        "--field",
        action="append",
        default=[],
        metavar="NAME",
        help="field of science; repeatable or comma-separated",
    )
    group.add_argument(
        "--operators",
        action="append",
        default=[],
        metavar="NAMES",
        help="keep the laws that need no other operators, such as add,mul,div,sin",
    )
    group.add_argument(
        "--sample", type=int, metavar="N", help="N equations, spread over suites and complexity"
    )
    group.add_argument("--seed", type=int, default=0, metavar="S", help="the master seed (0)")
    group.add_argument(
        "--skip-bad-rows",
        action="store_true",
        help="leave out a file's bad equations, with a warning for each",
    )


def named_suites(args: argparse.Namespace) -> list[str]:
    return [*args.suites, *args.suite]


def selected_suites(args: argparse.Namespace) -> list[Suite]:
    """The chosen equations, of the default suite if none is named. Warnings go to stderr."""
    suites = load_suites(named_suites(args) or [DEFAULT_SUITE], args.seed, args.skip_bad_rows)
    for suite in suites:
        print_warnings(suite.warnings)
    filters = (args.complexity, args.variables, args.field)
    return select(suites, *filters, args.sample, args.seed, args.operators)


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"erbench: warning: {printable(warning)}", file=sys.stderr)
