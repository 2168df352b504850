"""`erbench compare`: rates and tests for the regressors of results files."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..engine.regrade import read_current
from ..reports.report import comparison_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="a results file of one or more regressors",
    )
    add(
        "--suite",
        action="append",
        default=[],
        metavar="NAME",
        help="only these suites; repeatable or comma-separated",
    )
    add("--by-suite", action="store_true", help="compare on each suite by itself")
    add_opponents(parser)


def add_opponents(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--against", metavar="LABEL", help="test each regressor against this one, not all pairs")
    add(
        "--reference",
        action=argparse.BooleanOptionalAction,
        help="rank among the shipped results; the default for runs with --erbench-reference",
    )


def run(args: argparse.Namespace) -> int:
    files = [(str(path), read_current(path)) for path in args.files]
    suites = [name.strip() for names in args.suite for name in names.split(",")]
    lines = comparison_lines(
        files, suites, by_suite=args.by_suite, against=args.against, with_reference=args.reference
    )
    print("\n".join(lines))
    return 0
