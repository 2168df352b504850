"""`erbench check`: whether a regressor keeps its contract, before a long run."""

from __future__ import annotations

import argparse
import textwrap
from collections import Counter
from functools import partial
from pathlib import Path

from ..engine.check import CheckResult, check_regressor
from ..engine.harness import limits_of
from ..running.runner import Runner
from .arguments import REGRESSOR_OPTIONS, add_options, fit_settings

_TIMEOUT = 10


def add_check(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("regressor", metavar="REGRESSOR", help="As --regressor takes it.")
    timeout = f"Hard limit on one fit, of which the regressor is told 0.8. Default: {_TIMEOUT}."
    add_options(parser, *REGRESSOR_OPTIONS, "seconds", "evaluations", "hints", timeout=timeout)


def run_check(args: argparse.Namespace) -> int:
    if args.timeout is None and args.seconds is None:
        args.timeout = _TIMEOUT
    settings = fit_settings(args)
    (spec,), limits = settings.regressors, limits_of(settings)
    counts: Counter[str] = Counter()
    with Runner(spec, limits, Path.cwd(), notify=partial(print, flush=True)) as runner:
        version = runner.load().version
        print(f"Checking {spec.label}" + (f" {version}" if version else ""), flush=True)
        for outcome in check_regressor(runner, settings.hints):
            counts[outcome.status] += 1
            print(_lines(outcome), flush=True)
    print(f"{counts['pass']} passed, {counts['fail']} failed, {counts['skip']} skipped")
    return int(counts["fail"] > 0)


def _lines(outcome: CheckResult) -> str:
    if outcome.status == "fail":
        explanation = textwrap.indent(f"{outcome.found}\nFix: {outcome.fix}", " " * 6)
        return f"FAIL  {outcome.name}\n{explanation}"
    return f"{outcome.status}  {outcome.name}" + (f" ({outcome.found})" if outcome.found else "")
