"""`erbench export`."""

from __future__ import annotations

import argparse
from pathlib import Path

from tqdm import tqdm

from ..engine.export import INDEX, export
from ..engine.plan import cases_of
from ..options import Settings
from ..problems.conditions import BUILT_IN_AXES
from ..problems.protocols import PROTOCOLS
from ..reports.columns import counted
from .selecting import add_selection_arguments, selected_suites
from .values import positive_int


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
    settings = Settings(
        axes=tuple(args.axis or ["none" if args.protocol else "quick"]),
        grid=args.grid,
        protocol=args.protocol,
        seeds=args.seeds,
        seed=args.seed,
    )
    cases = list(cases_of(selected_suites(args), settings, BUILT_IN_AXES))
    statuses = export(tqdm(cases, unit=" cases", disable=None, leave=False), args.output)
    written = counted(statuses["ok"], "case")
    if statuses["infeasible"]:
        written += f", and none for {counted(statuses['infeasible'], 'infeasible case')}"
    print(f"Wrote the data of {written}. {args.output / INDEX} lists every case.")
    return 0
