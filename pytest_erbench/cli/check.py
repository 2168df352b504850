"""`erbench check`: whether a regressor keeps its contract, before a long run."""

from __future__ import annotations

import argparse
import textwrap
from collections import Counter
from functools import partial
from pathlib import Path

from ..engine.check import Outcome, check_regressor
from ..running.runner import Limits, Runner
from .values import add_regressor_arguments, positive_float, positive_int, read_regressor


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "regressor",
        metavar="REGRESSOR",
        help="a registered name, module:Object, file.py:Object, srbench:DIR or cmd:COMMAND",
    )
    add_regressor_arguments(parser)
    parser.add_argument(
        "--timeout",
        type=positive_float,
        default=10.0,
        metavar="SECONDS",
        help="the hard limit on one fit, of which the regressor is told 0.8 (default: 10)",
    )
    parser.add_argument(
        "--evaluations", type=positive_int, metavar="N", help="the budget of each fit (none)"
    )
    parser.add_argument(
        "--hints", action="store_true", help="pass variable names and a description to fit"
    )


def run(args: argparse.Namespace) -> int:
    spec = read_regressor(args)
    limits = Limits(timeout=args.timeout, evaluations=args.evaluations)
    counts: Counter[str] = Counter()
    with Runner(spec, limits, Path.cwd(), notify=partial(print, flush=True)) as runner:
        version = runner.load().version
        print(f"Checking {spec.label}" + (f" {version}" if version else ""), flush=True)
        for outcome in check_regressor(runner, args.hints):
            counts[outcome.status] += 1
            print(_lines(outcome), flush=True)
    print(f"{counts['pass']} passed, {counts['fail']} failed, {counts['skip']} skipped")
    return int(counts["fail"] > 0)


def _lines(outcome: Outcome) -> str:
    if outcome.status == "fail":
        explanation = textwrap.indent(f"{outcome.found}\nFix: {outcome.fix}", " " * 6)
        return f"FAIL  {outcome.name}\n{explanation}"
    return f"{outcome.status}  {outcome.name}" + (f" ({outcome.found})" if outcome.found else "")
