"""`erbench export`."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..engine.export import INDEX, export
from ..engine.plan import make_plan
from ..problems.conditions import BUILT_IN_AXES
from ..running.specs import RegressorSpec
from ..text import counted
from .arguments import (
    add_options,
    add_selection_arguments,
    print_warnings,
    selection_settings,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )
    add_options(parser, "axis", "grid", "protocol", "seeds")


def run(args: argparse.Namespace) -> int:
    settings = selection_settings(args, RegressorSpec("export", "export"))
    plan = make_plan(settings, BUILT_IN_AXES, Path())
    print_warnings(warning for suite in plan.suites for warning in suite.warnings)
    statuses = export(plan, settings, args.output)
    written = counted(statuses["ok"], "case")
    if statuses["infeasible"]:
        written += f", and none for {counted(statuses['infeasible'], 'infeasible case')}"
    print(f"Wrote the data of {written}. {args.output / INDEX} lists every case.")
    return 0
