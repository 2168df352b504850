"""`erbench merge`: join the results files of shards, and apply a gate."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import cast

from ..analysis.merge import merge_shards
from ..engine.configuration import read_group
from ..engine.gating import Renewal
from ..engine.regrade import read_current
from ..engine.saving import write_results
from ..errors import UsageError
from ..gate import Gate, Mode
from ..options import RunOptions
from ..reports.gate_lists import update_lines
from ..reports.gate_text import with_verdict
from ..reports.report import summary_lines
from ..results.file import refuse_outdated
from ..results.results import Results
from ..results.writing import check_writable
from .arguments import add_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("shards", nargs="+", type=Path, metavar="SHARD", help="the results file of each shard")
    add("--output", type=Path, metavar="FILE", help="write the joined results to this file")
    add_options(parser, "baseline", "update_baseline", "gate", "min_recovery", "max_slowdown")


def run(args: argparse.Namespace) -> int:
    options = read_group(RunOptions, vars(args))
    if args.update_baseline and not args.baseline:
        raise UsageError("--update-baseline needs the file to write: add --baseline=FILE.")
    if args.output:
        check_writable(args.output)
    results = merge_shards([(str(path), _read_shard(path)) for path in args.shards])
    gate = _gate(options, results)
    planned = ((record.regressor, record.case, record.fingerprint) for record in results.records)
    gate.check_comparable(results.settings, planned)
    outcome = gate.decide(results)
    is_gated = gate.is_set or not outcome.passed
    if is_gated:
        results = with_verdict(results, outcome)

    lines = summary_lines(results)
    if args.update_baseline and outcome.passed:
        update = Renewal(args.baseline, gates_time=args.max_slowdown is not None).write(results)
        lines += ["", *update_lines(update, str(args.baseline))]
    if args.output and not outcome.passed and _is_baseline(args):
        lines += ["", f"{args.output} is the baseline, and is kept because the gate failed."]
    elif args.output:
        lines += ["", *write_results(results, args.output)]
    print("\n".join(lines))
    return 0 if outcome.passed else 1


def _read_shard(path: Path) -> Results:
    refuse_outdated(path)
    results = read_current(path)
    if results.settings.budget is not None:
        raise UsageError(
            f"{path} has only the cases that a gate chose within its budget, so it is no whole run "
            "and no shard. `erbench report` shows the verdict that it was given."
        )
    return results


def _gate(options: RunOptions, results: Results) -> Gate:
    against = results.settings.against
    if options.baseline and against is not None:
        raise UsageError(
            f"these results hold the code at {against} too, and are gated against that. Leave out "
            "--baseline, or run again without --erbench-against."
        )
    if options.update_baseline:
        return Gate(options.min_recovery)
    baseline = read_current(options.baseline) if options.baseline else None
    name = options.baseline.name if options.baseline else None
    return Gate(
        options.min_recovery,
        baseline,
        cast(Mode, options.gate or "paired"),
        options.max_slowdown,
        name,
        against,
    )


def _is_baseline(args: argparse.Namespace) -> bool:
    return bool(
        args.baseline
        and args.output.exists()
        and args.baseline.exists()
        and args.output.samefile(args.baseline)
    )
