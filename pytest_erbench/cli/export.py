"""`erbench export`."""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path

from tqdm import tqdm

from ..engine.configuration import read_settings
from ..engine.export import INDEX, export
from ..engine.plan import make_plan
from ..problems.conditions import BUILT_IN_AXES
from ..problems.protocols import PROTOCOLS
from ..reports.columns import counted
from ..running.specs import RegressorSpec
from .selecting import add_selection_arguments, named_suites, print_warnings
from .values import positive_int

_FILTERS = ("complexity", "variables", "field", "operators", "sample", "seed", "skip_bad_rows")
_OPTIONS = (*_FILTERS, "axis", "grid", "protocol", "seeds")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selection_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )
    parser.add_argument(
        "--axis",
        action="append",
        metavar="AXIS[=LEVEL,...]",
        help="quick (the default without a protocol), none, all, or an axis; repeatable",
    )
    parser.add_argument("--grid", action="store_true", help="cross the chosen axes")
    parser.add_argument("--protocol", choices=list(PROTOCOLS), help="a published set-up")
    parser.add_argument(
        "--seeds", type=positive_int, default=1, metavar="N", help="repeats of each condition (1)"
    )


def run(args: argparse.Namespace) -> int:
    values = {name: getattr(args, name) for name in _OPTIONS} | {"suite": named_suites(args)}
    given = {name: value for name, value in values.items() if value != []}
    settings = read_settings(given, [RegressorSpec("export", "export")])
    plan = make_plan(settings, BUILT_IN_AXES, Path())
    print_warnings(warning for suite in plan.suites for warning in suite.warnings)
    progress = partial(tqdm, unit=" cases", disable=None, leave=False)
    statuses = export(plan, settings, args.output, progress)
    written = counted(statuses["ok"], "case")
    if statuses["infeasible"]:
        written += f", and none for {counted(statuses['infeasible'], 'infeasible case')}"
    print(f"Wrote the data of {written}. {args.output / INDEX} lists every case.")
    return 0
